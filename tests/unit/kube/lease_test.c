#include <string.h>

#include "base/arena.h"
#include "kube/lease.h"
#include "support/sim/rig.h"
#include "support/unit.h"

#define LEASES "leases.coordination.k8s.io"

struct candidate {
    struct rig *rig;
    struct lease *lease;
    struct buffer changes; /* "+" on leading, "-" on losing, "." on release. */
    bool is_unfit;
};

/* At first `a` leads, and `b` stands by with a clock that is an hour ahead. */
struct fixture {
    struct world *world;
    struct candidate a;
    struct candidate b;
};

static void on_changed(void *context, bool leading)
{
    buffer_add(&((struct candidate *)context)->changes, leading ? "+" : "-");
}

static bool is_fit(void *context)
{
    return !((const struct candidate *)context)->is_unfit;
}

static void on_released(void *context)
{
    buffer_add(&((struct candidate *)context)->changes, ".");
}

static void campaign(struct candidate *candidate, struct rig *rig, const char *identity)
{
    struct lease_options options = {"system", "muster", identity, on_changed, candidate, is_fit};

    candidate->rig = rig_connect(rig);
    candidate->lease = lease_create(rig->client, &options);
    world_run(rig->world, SECOND);
}

static void withdraw(struct candidate *candidate)
{
    lease_destroy(candidate->lease);
    buffer_free(&candidate->changes);
    rig_leave(candidate->rig);
}

static int set_up(void **state)
{
    struct rig *first = rig_create(NULL);
    struct rig *second = rig_create(first);
    struct fixture *fixture = arena_alloc(first->world->arena, 1, sizeof(*fixture));

    fixture->world = first->world;
    second->host->wall_skew = HOUR;
    campaign(&fixture->a, first, "a");
    campaign(&fixture->b, second, "b");
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    withdraw(&fixture->a);
    withdraw(&fixture->b);
    world_destroy(fixture->world);
    return 0;
}

static void run(struct fixture *fixture, int64_t duration)
{
    int64_t until = fixture->world->now + duration;

    while (world_step(fixture->world, until))
        assert_false(lease_is_held(fixture->a.lease) && lease_is_held(fixture->b.lease));
}

static void expect_changes(const struct fixture *fixture, const char *of_a, const char *of_b)
{
    assert_string_equal(buffer_text(&fixture->a.changes), of_a);
    assert_string_equal(buffer_text(&fixture->b.changes), of_b);
}

static void test_the_leader_stays(void **state)
{
    struct fixture *fixture = *state;

    run(fixture, 5 * MINUTE);
    expect_changes(fixture, "+", "");
    assert_true(lease_is_held(fixture->a.lease));
    assert_string_equal(lease_holder(fixture->b.lease), "a");
    assert_int_equal(count_occurrences(&fixture->b.rig->sent, "PUT"), 0);
}

static void test_one_lost_renewal_costs_nothing(void **state)
{
    struct fixture *fixture = *state;

    rig_spoil(fixture->a.rig, 1, (struct mishap){.kind = MISHAP_REPLY_LOST});
    run(fixture, MINUTE);
    expect_changes(fixture, "+", "");
}

static void test_a_woken_leader_only_reads(void **state)
{
    struct fixture *fixture = *state;
    struct rig *rig = fixture->a.rig;

    while (count_occurrences(&rig->sent, "GET") < 3) /* The answer will say that it leads. */
        world_step(fixture->world, TIME_NEVER);
    host_freeze(rig->host);
    run(fixture, 12 * SECOND);
    assert_false(lease_is_held(fixture->a.lease));
    expect_changes(fixture, "+", "");
    run(fixture, 5 * SECOND);
    expect_changes(fixture, "+", "+");

    buffer_clear(&rig->sent);
    host_thaw(rig->host);
    run(fixture, MINUTE);
    expect_changes(fixture, "+-", "+");
    assert_int_equal(count_occurrences(&rig->sent, "GET"), count_occurrences(&rig->sent, "\n"));
}

static void test_a_leader_outlasts_an_outage(void **state)
{
    struct fixture *fixture = *state;

    host_freeze(fixture->b.rig->host);
    rig_spoil(fixture->a.rig, 1000, (struct mishap){MISHAP_REFUSED, .status = 403});
    run(fixture, MINUTE);
    expect_changes(fixture, "+-", "");
    assert_non_null(strstr(lease_problem(fixture->a.lease), "cannot get " LEASES));
    fixture->a.rig->mishaps = 0;
    run(fixture, 3 * SECOND);
    expect_changes(fixture, "+-+", "");
    assert_null(lease_problem(fixture->a.lease));
}

static void test_release_hands_over_at_once(void **state)
{
    struct fixture *fixture = *state;

    lease_release(fixture->a.lease, on_released, &fixture->a);
    assert_false(lease_is_held(fixture->a.lease));
    run(fixture, 1100);
    expect_changes(fixture, "+.", "+");
    assert_true(tree_is(server_get(fixture->a.rig->server, LEASES, "system", "muster"),
                        "spec.holderIdentity", "b"));
}

static void test_a_standby_that_is_unfit_leaves_the_lease_free(void **state)
{
    struct fixture *fixture = *state;

    fixture->b.is_unfit = true;
    lease_release(fixture->a.lease, on_released, &fixture->a);
    run(fixture, MINUTE);
    assert_false(lease_is_held(fixture->b.lease));
    fixture->b.is_unfit = false;
    run(fixture, 2 * SECOND);
    assert_true(lease_is_held(fixture->b.lease));
}

static void test_release_ends_without_the_server(void **state)
{
    struct fixture *fixture = *state;

    rig_spoil(fixture->a.rig, 1000, (struct mishap){.kind = MISHAP_REQUEST_LOST});
    lease_release(fixture->a.lease, on_released, &fixture->a);
    lease_release(fixture->b.lease, on_released, &fixture->b);
    run(fixture, 3 * SECOND);
    expect_changes(fixture, "+.", ".");
}

static void test_a_deleted_lease_is_not_free(void **state)
{
    struct fixture *fixture = *state;
    struct server *server = fixture->a.rig->server;

    host_freeze(fixture->a.rig->host);
    server_remove(server, LEASES, server_get(server, LEASES, "system", "muster"));
    run(fixture, 17 * SECOND);
    expect_changes(fixture, "+", "+");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_the_leader_stays, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_one_lost_renewal_costs_nothing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_woken_leader_only_reads, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_leader_outlasts_an_outage, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_release_hands_over_at_once, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_standby_that_is_unfit_leaves_the_lease_free, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_release_ends_without_the_server, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_deleted_lease_is_not_free, set_up, tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
