#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "kube/follower.h"
#include "support/sim/rig.h"
#include "support/unit.h"

#define THINGS "things.example.com"

/* The handlers write "[" and "]" around a list, "+a" for a put, "-a" and "absent". */
struct fixture {
    struct rig *rig;
    struct follower *follower;
    struct buffer calls;
    const char *relist_at; /* The name whose put asks for a fresh list. */
};

static void on_begin(void *context)
{
    buffer_add(&((struct fixture *)context)->calls, "[");
}

static void on_end(void *context)
{
    buffer_add(&((struct fixture *)context)->calls, "]");
}

static void on_absent(void *context)
{
    buffer_add(&((struct fixture *)context)->calls, "absent");
}

static void on_put(void *context, const struct json *object)
{
    struct fixture *fixture = context;

    buffer_printf(&fixture->calls, "+%s", tree_text(object, "metadata.name"));
    if (fixture->relist_at && tree_is(object, "metadata.name", fixture->relist_at)) {
        fixture->relist_at = NULL;
        follower_relist(fixture->follower);
    }
}

static void on_remove(void *context, const struct json *object)
{
    buffer_printf(&((struct fixture *)context)->calls, "-%s", tree_text(object, "metadata.name"));
}

static const struct follow_handlers handlers = {on_begin, on_put, on_remove, on_end, on_absent};

static const struct json *put(struct fixture *fixture, const char *name)
{
    return server_put(fixture->rig->server, THINGS,
                      tree_of(fixture->rig->world->arena, "{'metadata':{'name':'%s'}}", name));
}

static void expect_within(struct fixture *fixture, int64_t duration, const char *calls)
{
    world_run(fixture->rig->world, duration);
    assert_string_equal(buffer_text(&fixture->calls), calls);
    buffer_clear(&fixture->calls);
}

static int set_up(void **state)
{
    static const char *const versions[] = {"v2", "v1", NULL};
    struct follow_target target = {"example.com", versions, .resource = "things"};
    struct rig *rig = rig_connect(rig_create(NULL));
    struct fixture *fixture = arena_alloc(rig->world->arena, 1, sizeof(*fixture));

    fixture->rig = rig;
    fixture->follower = follower_create(rig->client, &target, &handlers, fixture);
    rig->server->page_max = 2;
    put(fixture, "a");
    put(fixture, "b");
    put(fixture, "c");
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    follower_destroy(fixture->follower);
    buffer_free(&fixture->calls);
    rig_destroy(fixture->rig);
    return 0;
}

static void test_lists_in_pages_and_then_watches(void **state)
{
    struct fixture *fixture = *state;

    assert_false(follower_is_loaded(fixture->follower));
    expect_within(fixture, SECOND, "[+a+b+c]");
    assert_true(follower_is_loaded(fixture->follower));
    server_remove(fixture->rig->server, THINGS, put(fixture, "d"));
    expect_within(fixture, SECOND, "+d-d");
}

static void test_bookmarks_outrun_compaction(void **state)
{
    struct fixture *fixture = *state;

    expect_within(fixture, SECOND, "[+a+b+c]");
    server_compact(fixture->rig->server);
    expect_within(fixture, 10 * MINUTE, "");
    assert_in_range(fixture->rig->requests, 12, 23);
}

static void test_410_in_a_watch_lists_again(void **state)
{
    struct fixture *fixture = *state;

    expect_within(fixture, SECOND, "[+a+b+c]");
    server_end_watches(fixture->rig->server, NULL, 0);
    put(fixture, "d");
    server_compact(fixture->rig->server);
    expect_within(fixture, SECOND, "[+a+b+c+d]");
    assert_int_equal(fixture->rig->logged.length, 0);
}

static void test_an_expired_token_starts_over(void **state)
{
    struct fixture *fixture = *state;

    while (fixture->calls.length == 0)
        world_step(fixture->rig->world, TIME_NEVER);
    server_compact(fixture->rig->server);
    expect_within(fixture, SECOND, "[+a+b[+a+b+c]");
}

static void test_a_silent_watch_is_replaced(void **state)
{
    struct fixture *fixture = *state;

    expect_within(fixture, SECOND, "[+a+b+c]");
    host_stall_watches(fixture->rig->host, NULL, DAY);
    put(fixture, "d");
    expect_within(fixture, 71 * SECOND, "+d");
}

static void test_an_outage_is_reported_once_a_minute_and_outlasted(void **state)
{
    struct fixture *fixture = *state;
    struct rig *rig = fixture->rig;

    expect_within(fixture, SECOND, "[+a+b+c]");
    rig_spoil(rig, 1000, (struct mishap){.kind = MISHAP_UNREACHABLE});
    host_break_watches(rig->host);
    put(fixture, "d");
    expect_within(fixture, 100 * SECOND, "");
    assert_string_equal(follower_problem(fixture->follower),
                        "cannot watch things.example.com: connection refused");
    assert_in_range(rig->requests, 15, 30);
    assert_int_equal(count_occurrences(&rig->logged, "warning"), 2);
    rig->mishaps = 0;
    expect_within(fixture, 9 * SECOND, "+d");
    assert_null(follower_problem(fixture->follower));
}

static void test_retry_after_is_obeyed(void **state)
{
    struct fixture *fixture = *state;

    rig_spoil(fixture->rig, 1, (struct mishap){MISHAP_REFUSED, 429, .retry_after = 20 * SECOND});
    expect_within(fixture, 20 * SECOND, "");
    expect_within(fixture, SECOND, "[+a+b+c]");
}

static void test_watches_that_end_at_once_do_not_spin(void **state)
{
    static const int codes[] = {0, 410, 429, 500};
    struct fixture *fixture = *state;

    for (size_t i = 0; i < ARRAY_LEN(codes); i++) {
        fixture->rig->requests = 0;
        for (int step = 0; step < 6000; step++) {
            world_run(fixture->rig->world, 10);
            server_end_watches(fixture->rig->server, NULL, codes[i]);
        }
        assert_in_range(fixture->rig->requests, 5, 40);
    }
}

static void test_a_resource_comes_and_goes(void **state)
{
    struct fixture *fixture = *state;

    server_serve(fixture->rig->server, THINGS, "");
    expect_within(fixture, MINUTE, "absent");
    assert_true(follower_is_loaded(fixture->follower));
    assert_null(follower_version(fixture->follower));

    server_serve(fixture->rig->server, THINGS, "v1");
    put(fixture, "d");
    expect_within(fixture, 4 * SECOND, "[+d]");
    assert_string_equal(follower_version(fixture->follower), "v1");

    server_serve(fixture->rig->server, THINGS, "");
    expect_within(fixture, SECOND, "-dabsent");
}

static void test_503_and_403_are_not_absence(void **state)
{
    struct fixture *fixture = *state;

    rig_spoil(fixture->rig, 1000, (struct mishap){MISHAP_REFUSED, .status = 503});
    expect_within(fixture, MINUTE, "");
    fixture->rig->mishap.status = 403;
    expect_within(fixture, MINUTE, "");
    assert_false(follower_is_loaded(fixture->follower));
    assert_int_equal(follower_problem_status(fixture->follower), 403);
    assert_non_null(strstr(follower_problem(fixture->follower), "cannot list things.example.com"));
}

static void test_a_handler_may_ask_for_a_fresh_list(void **state)
{
    struct fixture *fixture = *state;

    fixture->relist_at = "a";
    expect_within(fixture, SECOND, "[+a[+a+b+c]");
    fixture->relist_at = "d";
    put(fixture, "d");
    put(fixture, "e");
    expect_within(fixture, SECOND, "+d[+a+b+c+d+e]");
}

static void test_an_unreadable_object_stops_no_other(void **state)
{
    struct fixture *fixture = *state;
    struct arena *arena = fixture->rig->world->arena;
    const struct json *deep = tree_of(arena, "1");

    for (int depth = 0; depth < 1100; depth++)
        deep = tree_with(arena, NULL, "x", deep);
    expect_within(fixture, SECOND, "[+a+b+c]");
    server_put(fixture->rig->server, THINGS,
               tree_with(arena, server_get(fixture->rig->server, THINGS, "", "b"), "spec", deep));
    put(fixture, "d");
    expect_within(fixture, SECOND, "+d");
    expect_within(fixture, 10 * MINUTE, "[+a+c+d]");
    assert_int_equal(count_occurrences(&fixture->rig->logged, "skipping an object"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_lists_in_pages_and_then_watches, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_bookmarks_outrun_compaction, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_410_in_a_watch_lists_again, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_an_expired_token_starts_over, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_silent_watch_is_replaced, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_an_outage_is_reported_once_a_minute_and_outlasted,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_retry_after_is_obeyed, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_watches_that_end_at_once_do_not_spin, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(test_a_resource_comes_and_goes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_503_and_403_are_not_absence, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_handler_may_ask_for_a_fresh_list, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_an_unreadable_object_stops_no_other, set_up,
                                        tear_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
