/* Time limits, the promise, backfill and windows. */
#include <string.h>

#include "base/arena.h"
#include "base/timestamp.h"
#include "support/fleet.h"
#include "support/unit.h"

static struct gang *timed_job(struct fleet *fleet, const char *name, int pods,
                              struct gang_timing timing)
{
    struct gang *gang = fleet_job(fleet, name, pods, 8);

    fleet_set_timing(fleet, gang, timing);
    return gang;
}

/* Of `nodes`, two are busy for this long, and `big` needs four. */
static struct gang *block(struct fleet *fleet, const char *nodes, int64_t limit)
{
    fleet_nodes(fleet, nodes);
    timed_job(fleet, "running", 2, (struct gang_timing){.limit = limit});
    fleet_settle(fleet);

    struct gang *big = timed_job(fleet, "big", 4, (struct gang_timing){.limit = HOUR});

    assert_string_equal(fleet_settle(fleet), "");
    return big;
}

static void test_only_a_gang_that_ends_in_time_fills_the_gap(void **state)
{
    struct fleet *fleet = *state;
    struct gang *big = block(fleet, "8 8 8 8", HOUR);
    int64_t promised = engine_reservation(fleet->engine).start;
    struct gang *too_long = timed_job(fleet, "long", 1, (struct gang_timing){.limit = HOUR});

    timed_job(fleet, "short", 1, (struct gang_timing){.run_limit = 59 * MINUTE});
    assert_string_equal(fleet_settle(fleet), "started short");
    assert_non_null(
        strstr(fleet_explain(fleet, too_long), "Wait Reserved: the room is held for default/big"));
    assert_int_equal(promised, fleet_pod(fleet, "running-0")->facts.started + HOUR);
    assert_int_equal(engine_expected_start(fleet->engine, big).certainty, START_PROMISE);
    assert_int_equal(engine_expected_start(fleet->engine, too_long).certainty, START_ESTIMATE);
    assert_int_equal(engine_expected_start(fleet->engine, too_long).time, promised + HOUR);
}

/* A gang has two of the nodes, another needs `wanted`, and then the first asks for `more` pods. */
static bool gets_more(const char *nodes, int wanted, int more, bool is_staged)
{
    struct fleet *fleet = fleet_create();

    fleet_nodes(fleet, nodes);

    struct gang *early = fleet_job(fleet, "early", 2, 8);
    struct gang_facts facts = early->facts;

    fleet_settle(fleet);
    fleet_urgent(fleet, "big", wanted, 8, 1)->facts.manners.meek = true;
    fleet_settle(fleet);
    facts.minimum += more;
    facts.is_staged = is_staged;
    cluster_update_gang(fleet->cluster, early, &facts);
    fleet_pods(fleet, early, more, fleet_gpus(fleet, 8));

    bool got = strcmp(fleet_settle(fleet), "changed early") == 0;

    fleet_destroy(fleet);
    return got;
}

static void test_a_small_later_stage_passes_a_holder_that_waits_for_its_gang(void **state)
{
    (void)state;
    assert_true(gets_more("8 8 8", 3, 1, true));
    assert_false(gets_more("8 8 8", 3, 1, false));
    assert_false(gets_more("8 8 8 8 8", 5, 3, true));
}

static void test_a_gang_that_is_not_preemptible_gets_only_room_that_is_not_needed(void **state)
{
    struct fleet *fleet = *state;
    struct gang_timing brief = {.limit = MINUTE};

    block(fleet, "8 8 8 8 8", HOUR);
    timed_job(fleet, "first", 1, (struct gang_timing){0})->facts.manners.unpreemptible = true;

    struct gang *second = timed_job(fleet, "second", 1, brief);

    second->facts.manners.unpreemptible = true;
    timed_job(fleet, "willing", 1, brief);
    assert_string_equal(fleet_settle(fleet), "started first, started willing");
    assert_string_equal(fleet_explain(fleet, second),
                        "Wait Reserved: the room is held for default/big, and is not lent to a "
                        "gang that is not preemptible");
}

static void test_room_is_not_lent_while_the_last_pods_leave(void **state)
{
    struct fleet *fleet = *state;

    block(fleet, "8 8 8 8", HOUR);
    fleet_terminate(fleet, fleet_pod(fleet, "running-0"), MINUTE);
    fleet_terminate(fleet, fleet_pod(fleet, "running-1"), MINUTE);

    struct gang *brief = timed_job(fleet, "brief", 1, (struct gang_timing){.limit = SECOND});

    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_explain(fleet, brief),
                        "Wait Reserved: the room is held for default/big, which starts as soon as "
                        "the pods that are leaving have gone");
}

static void test_the_promise_moves_to_other_nodes_for_a_later_gang(void **state)
{
    struct fleet *fleet = *state;

    block(fleet, "8 8 8 8 8", HOUR);
    fleet_job(fleet, "a", 1, 8);
    fleet_job(fleet, "b", 1, 8);
    assert_string_equal(fleet_settle(fleet), "started a");
}

static void test_the_promise_honours_topology(void **state)
{
    struct fleet *fleet = *state;
    struct gang *big = fleet_gang(fleet, "big", 2, (struct gang_rules){.required = "rack"});

    fleet_nodes(fleet, "8 8 | 8 8");
    fleet_run(fleet, timed_job(fleet, "late", 1, (struct gang_timing){.limit = DAY})->pods.items[0],
              "n0");
    fleet_run(fleet,
              timed_job(fleet, "soon", 1, (struct gang_timing){.limit = HOUR})->pods.items[0],
              "n2");
    fleet_pods(fleet, big, 2, fleet_gpus(fleet, 8));
    fleet_settle(fleet);
    assert_int_equal(engine_reservation(fleet->engine).start, fleet->now + HOUR);

    struct gang *other = fleet_job(fleet, "other", 1, 8);

    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, other), "n1");
}

static void test_without_limits_the_node_with_fewest_jobs_is_drained(void **state)
{
    struct fleet *fleet = *state;
    static const char *const nodes[] = {"n0", "n0", "n0", "n1"};

    fleet_nodes(fleet, "8 8");
    for (int i = 0; i < 4; i++)
        fleet_run(fleet,
                  fleet_job(fleet, arena_printf(fleet->arena, "busy%d", i), 1, 2)->pods.items[0],
                  nodes[i]);

    struct gang *big = fleet_job(fleet, "big", 1, 8);

    fleet_settle(fleet);
    assert_int_equal(engine_reservation(fleet->engine).start, TIME_NEVER);
    assert_string_equal(engine_reservation(fleet->engine).nodes[0]->name, "n1");
    assert_int_equal(engine_expected_start(fleet->engine, big).certainty, START_UNKNOWN);
    fleet_job(fleet, "a", 1, 2);
    fleet_job(fleet, "b", 1, 2);
    assert_string_equal(fleet_settle(fleet), "started a");
    fleet_delete_gang(fleet, fleet_pod(fleet, "busy3-0")->facts.gang);
    assert_string_equal(fleet_settle(fleet), "started big");
}

static void test_a_movable_gang_fills_held_room_and_gives_it_back(void **state)
{
    struct fleet *fleet = *state;
    struct gang *big = block(fleet, "8 8 8 8", 0);
    struct gang *filler = timed_job(fleet, "filler", 1, (struct gang_timing){.movable = true});

    assert_string_equal(fleet_settle(fleet), "started filler");
    fleet_delete_gang(fleet, fleet_pod(fleet, "running-0")->facts.gang);
    assert_string_equal(fleet_settle(fleet), "preempts big, released filler, evict filler-0");
    fleet_pods(fleet, filler, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
    assert_non_null(strstr(fleet_explain(fleet, big), "Preempt"));
    fleet_delete(fleet, fleet_pod(fleet, "filler-0"));
    assert_string_equal(fleet_settle(fleet), "started big");
}

static void test_a_higher_priority_takes_the_promise(void **state)
{
    struct fleet *fleet = *state;

    block(fleet, "8 8 8 8", HOUR);

    struct gang *urgent = fleet_job(fleet, "urgent", 3, 8);

    urgent->facts.priority = 1;
    urgent->facts.manners.meek = true;
    fleet_settle(fleet);
    assert_ptr_equal(engine_reservation(fleet->engine).gang, urgent);
    fleet_delete_gang(fleet, fleet_pod(fleet, "running-0")->facts.gang);
    assert_string_equal(fleet_settle(fleet), "started urgent");
}

static void test_a_large_gang_passes_a_small_one_by_a_bounded_time(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_job(fleet, "running", 2, 8);
    fleet_settle(fleet);

    struct gang *small = fleet_job(fleet, "small", 1, 8);

    fleet_after(fleet, 3 * HOUR);

    struct gang *large = fleet_job(fleet, "large", 2, 8);

    fleet_settle(fleet);
    assert_ptr_equal(engine_reservation(fleet->engine).gang, small);
    fleet_after(fleet, 2 * HOUR);
    assert_ptr_equal(engine_reservation(fleet->engine).gang, large);
    fleet_delete_gang(fleet, large);
    fleet_job(fleet, "too-late", 2, 8);
    fleet_after(fleet, DAY);
    assert_ptr_equal(engine_reservation(fleet->engine).gang, small);
}

static void test_growth_leaves_held_room_alone(void **state)
{
    struct fleet *fleet = *state;

    block(fleet, "8 8 8 8", 0);
    fleet_pods(fleet, fleet_pod(fleet, "running-0")->facts.gang, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
}

static void test_room_that_growth_leaves_is_used_in_the_same_round(void **state)
{
    struct fleet *fleet = *state;
    struct gang_rules in_first_rack = {.pin_level = fleet_text(fleet, "rack"),
                                       .pin_domain = fleet_text(fleet, "r0")};

    fleet_nodes(fleet, "8 | 8 8");
    fleet_job(fleet, "elastic", 2, 8)->facts.minimum = 1;
    fleet_pods(fleet, fleet_gang(fleet, "pinned", 1, in_first_rack), 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_step(fleet), "prepare elastic, prepare pinned");
}

static void test_a_limit_is_frozen_announced_and_final(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = timed_job(fleet, "job", 1, (struct gang_timing){.limit = HOUR});

    fleet_nodes(fleet, "8");
    fleet_settle(fleet);
    fleet_set_timing(fleet, gang, (struct gang_timing){.limit = DAY});
    fleet_restart(fleet);
    assert_string_equal(fleet_after(fleet, 54 * MINUTE - 1), "");
    assert_string_equal(fleet_after(fleet, 1), "ending job");
    assert_string_equal(fleet_after(fleet, 6 * MINUTE), "released job, evict job-0");
    fleet_delete(fleet, fleet_pod(fleet, "job-0"));
    fleet_pods(fleet, gang, 1, fleet_gpus(fleet, 8));
    fleet_restart(fleet);
    assert_string_equal(fleet_after(fleet, DAY), "");
    assert_non_null(strstr(fleet_explain(fleet, gang), "Wait Ended"));
}

static const struct window *book(struct fleet *fleet, const char *name, int nodes,
                                 const char *required)
{
    static const char *const namespaces[] = {"default"};
    struct window_facts facts = {
        .start = fleet->now + HOUR,
        .end = fleet->now + 2 * HOUR,
        .drain_before = 10 * MINUTE,
        .node_count = nodes,
        .required = required,
        .namespaces = namespaces,
        .namespace_count = 1,
    };

    cluster_put_window(fleet->cluster, name, &facts);
    return map_get(&fleet->cluster->windows, name);
}

static void test_a_window_clears_its_nodes_for_its_members(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    book(fleet, "demo", 1, NULL);

    struct gang *limited = timed_job(fleet, "limited", 1, (struct gang_timing){.limit = 2 * HOUR});

    timed_job(fleet, "member", 1, (struct gang_timing){.window = "demo"});
    fleet_job(fleet, "endless", 1, 8);
    fleet->settings.blocking = BLOCKING_NOBODY;
    assert_string_equal(fleet_settle(fleet), "started endless");
    assert_string_equal(fleet_after(fleet, HOUR), "released endless, evict endless-0");
    fleet_delete(fleet, fleet_pod(fleet, "endless-0"));
    assert_string_equal(fleet_settle(fleet), "started member");
    assert_string_equal(fleet_after(fleet, HOUR), "released member, evict member-0");
    fleet_delete(fleet, fleet_pod(fleet, "member-0"));
    assert_string_equal(fleet_settle(fleet), "started limited");
    assert_int_equal(engine_state(limited), GANG_RUNNING);
}

static void test_a_windows_first_gang_keeps_its_turn_while_the_nodes_are_cleared(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    book(fleet, "demo", 2, NULL);

    struct gang *large = timed_job(fleet, "large", 2, (struct gang_timing){.window = "demo"});

    timed_job(fleet, "small", 1, (struct gang_timing){.window = "demo"});
    fleet_job(fleet, "endless", 1, 8);
    assert_string_equal(fleet_settle(fleet), "started endless");
    assert_string_equal(fleet_after(fleet, HOUR), "released endless, evict endless-0");
    assert_int_equal(engine_explain(fleet->engine, large, fleet->arena).decision, DECISION_PREEMPT);
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "");
    fleet_delete(fleet, fleet_pod(fleet, "endless-0"));
    assert_string_equal(fleet_settle(fleet), "started large");
}

static void test_a_gang_that_a_window_keeps_out_is_promised_its_end(void **state)
{
    struct fleet *fleet = *state;
    const struct window *window = book(fleet, "repairs", 0, NULL);
    struct gang *gang = timed_job(fleet, "job", 1, (struct gang_timing){.limit = 2 * HOUR});

    fleet_nodes(fleet, "8 8");
    assert_string_equal(fleet_settle(fleet), "");
    assert_non_null(strstr(fleet_explain(fleet, gang),
                           "Wait Reserved: the room is held for the reservation repairs"));
    assert_int_equal(engine_reservation(fleet->engine).start, window->facts.end);
    cluster_remove_window(fleet->cluster, "repairs");
    assert_string_equal(fleet_settle(fleet), "started job");
}

static void test_a_window_says_why_it_cannot_be_met(void **state)
{
    struct fleet *fleet = *state;
    const struct window *first = book(fleet, "a", 2, "rack");
    const struct window *second = book(fleet, "b", 2, NULL);

    fleet_nodes(fleet, "8 | 8 8");
    fleet_settle(fleet);
    assert_int_equal(first->nodes.count, 2);
    assert_string_equal(((const struct node *)first->nodes.items[0])->name, "n1");
    assert_string_equal(second->unmet,
                        "it needs 2 nodes, and selects 1 that no other reservation holds then");
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_only_a_gang_that_ends_in_time_fills_the_gap),
        STORY(test_a_small_later_stage_passes_a_holder_that_waits_for_its_gang),
        STORY(test_a_gang_that_is_not_preemptible_gets_only_room_that_is_not_needed),
        STORY(test_room_is_not_lent_while_the_last_pods_leave),
        STORY(test_the_promise_moves_to_other_nodes_for_a_later_gang),
        STORY(test_the_promise_honours_topology),
        STORY(test_without_limits_the_node_with_fewest_jobs_is_drained),
        STORY(test_a_movable_gang_fills_held_room_and_gives_it_back),
        STORY(test_a_higher_priority_takes_the_promise),
        STORY(test_a_large_gang_passes_a_small_one_by_a_bounded_time),
        STORY(test_growth_leaves_held_room_alone),
        STORY(test_room_that_growth_leaves_is_used_in_the_same_round),
        STORY(test_a_limit_is_frozen_announced_and_final),
        STORY(test_a_window_clears_its_nodes_for_its_members),
        STORY(test_a_windows_first_gang_keeps_its_turn_while_the_nodes_are_cleared),
        STORY(test_a_gang_that_a_window_keeps_out_is_promised_its_end),
        STORY(test_a_window_says_why_it_cannot_be_met),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
