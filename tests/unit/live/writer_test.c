#include "support/unit.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "kube/lease.h"
#include "live/writer.h"
#include "support/sim/rig.h"

struct bench {
    struct rig *rig;
    struct lease *lease;
    struct writer *writer;
    struct buffer order; /* The lane of each write, as it is composed. */
};

struct probe {
    struct bench *bench;
    struct write write;
};

static void ignore_election(void *context, bool leading)
{
    (void)context;
    (void)leading;
}

static int set_up(void **state)
{
    struct bench *bench = xcalloc(1, sizeof(*bench));
    struct lease_options options = {"ns", "lease", "me", ignore_election, NULL, NULL};

    bench->rig = rig_connect(rig_create(NULL));
    bench->lease = lease_create(bench->rig->client, &options);
    bench->writer = writer_create(bench->rig->client, bench->lease);
    world_run(bench->rig->world, SECOND);
    assert_true(lease_is_held(bench->lease));
    *state = bench;
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;

    writer_destroy(bench->writer);
    lease_destroy(bench->lease);
    rig_destroy(bench->rig);
    buffer_free(&bench->order);
    free(bench);
    return 0;
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct probe *probe = context;

    (void)arena;
    buffer_printf(&probe->bench->order, "%d", (int)probe->write.lane);
    *request = (struct request){.verb = REQUEST_DELETE,
                                .version = "v1",
                                .resource = "pods",
                                .namespace = "ns",
                                .name = "p"};
    return true;
}

static void ignore_reply(void *context, const struct reply *reply)
{
    (void)context;
    (void)reply;
}

static struct write *add(struct bench *bench, enum lane lane)
{
    struct probe *probe = arena_alloc(bench->rig->world->arena, 1, sizeof(*probe));

    probe->bench = bench;
    probe->write = (struct write){
        .lane = lane, .compose = compose, .answered = ignore_reply, .context = probe};
    writer_add(bench->writer, &probe->write);
    return &probe->write;
}

static void test_lanes_go_in_order_of_priority(void **state)
{
    struct bench *bench = *state;

    for (int lane = LANE_COUNT - 1; lane >= 0; lane--)
        add(bench, (enum lane)lane);
    world_run(bench->rig->world, SECOND);
    assert_string_equal(buffer_text(&bench->order), "012345");
}

static void test_reports_get_one_place_during_a_burst(void **state)
{
    struct bench *bench = *state;

    for (int i = 0; i < 2 * CLIENT_WRITES_IN_FLIGHT; i++) {
        add(bench, LANE_EVENT);
        add(bench, LANE_BIND);
    }
    rig_spoil(bench->rig, 1000, (struct mishap){.reply_delay = 400});
    world_run(bench->rig->world, 300);
    assert_int_equal(count_occurrences(&bench->order, "1"), CLIENT_WRITES_IN_FLIGHT);
    assert_int_equal(count_occurrences(&bench->order, "5"), 1);
    world_run(bench->rig->world, MINUTE);
    assert_int_equal(bench->order.length, 4 * CLIENT_WRITES_IN_FLIGHT);
}

static void test_reports_pause_while_binds_are_queued(void **state)
{
    struct bench *bench = *state;

    for (int i = 0; i < 400 * CLIENT_WRITES_IN_FLIGHT; i++)
        add(bench, LANE_BIND);
    for (int i = 0; i < 100; i++)
        add(bench, LANE_EVENT);
    world_run(bench->rig->world, SECOND);
    assert_true(writer_count(bench->writer, LANE_BIND) > CLIENT_WRITES_IN_FLIGHT);
    assert_int_equal(count_occurrences(&bench->order, "5"), 4);
    world_run(bench->rig->world, 3 * SECOND);
    assert_int_equal(count_occurrences(&bench->order, "5"), 100);
}

static void test_a_throttled_event_does_not_hold_up_a_bind(void **state)
{
    struct bench *bench = *state;

    rig_spoil(bench->rig, 1,
              (struct mishap){.kind = MISHAP_REFUSED, .status = 429, .retry_after = 5 * SECOND});
    add(bench, LANE_EVENT);
    world_run(bench->rig->world, 200);
    add(bench, LANE_EVENT);
    add(bench, LANE_BIND);
    world_run(bench->rig->world, 4 * SECOND);
    assert_string_equal(buffer_text(&bench->order), "51");
    world_run(bench->rig->world, 2 * SECOND);
    assert_string_equal(buffer_text(&bench->order), "515");
}

static void test_nothing_is_sent_after_a_freeze(void **state)
{
    struct bench *bench = *state;
    struct write *write = add(bench, LANE_BIND);

    host_freeze(bench->rig->host);
    world_run(bench->rig->world, LEASE_RENEW_DEADLINE);
    rig_spoil(bench->rig, 1000, (struct mishap){.kind = MISHAP_UNREACHABLE});
    host_thaw(bench->rig->host);
    world_run(bench->rig->world, SECOND);
    assert_string_equal(buffer_text(&bench->order), "");
    write_cancel(write);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_lanes_go_in_order_of_priority, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_reports_get_one_place_during_a_burst, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_reports_pause_while_binds_are_queued, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_throttled_event_does_not_hold_up_a_bind, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_nothing_is_sent_after_a_freeze, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
