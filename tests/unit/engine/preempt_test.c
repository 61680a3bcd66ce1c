/* Preemption, the checkpoint handshake, and moves. */
#include <string.h>

#include "base/arena.h"
#include "base/timestamp.h"
#include "support/fleet.h"
#include "support/unit.h"

static void expect(struct fleet *fleet, struct gang *gang, const char *part)
{
    assert_string_equal(fleet_says(fleet, gang, part), part);
}

static struct gang *with_grace(struct gang *gang, int64_t grace)
{
    gang->facts.manners.grace = grace;
    return gang;
}

static struct gang *movable(struct gang *gang)
{
    gang->facts.timing.movable = true;
    return gang;
}

static void test_freed_room_is_held_for_the_preemptor_across_a_restart(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "a", 0, 8, "n0");
    fleet_resident(fleet, "b", 0, 8, "n1");
    fleet_urgent(fleet, "urgent", 2, 8, 5);
    assert_string_equal(fleet_settle(fleet),
                        "preempts urgent, released a, evict a-0, released b, evict b-0");
    fleet_delete(fleet, fleet_pod(fleet, "a-0"));
    fleet_urgent(fleet, "thief", 1, 8, 9)->facts.manners.meek = true;
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started urgent");
}

static void test_a_gang_is_told_whose_claim_keeps_it_off_an_idle_node(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "low", 0, 8, "n0");
    fleet_urgent(fleet, "urgent", 2, 8, 5);

    struct gang *small = fleet_job(fleet, "small", 1, 8);
    struct gang *large = fleet_job(fleet, "large", 2, 8);

    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
    expect(fleet, small,
           "Wait Reserved: the room is held for default/urgent, which starts as soon");
    expect(fleet, large, "Wait InsufficientCapacity");
}

static void test_a_successor_finishes_stopping_a_victim(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "low", 0, 8, "n0 n1");
    fleet_after(fleet, HOUR);

    struct gang *urgent = fleet_urgent(fleet, "urgent", 1, 8, 5);

    fleet_round(fleet);
    fleet_terminate(fleet, fleet_pod(fleet, "low-0"), MINUTE);
    fleet_delete_gang(fleet, urgent);
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "evict low-1");
}

static void test_a_higher_priority_takes_over_a_claim(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "low", 0, 8, "n0");
    fleet_urgent(fleet, "middle", 1, 8, 5);
    fleet_settle(fleet);
    fleet_urgent(fleet, "top", 1, 8, 9);
    assert_string_equal(fleet_settle(fleet), "preempts top, released middle");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started top");
}

static void test_a_victim_that_is_stuck_is_replaced_after_its_deadline(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "stuck", 0, 8, "n0");
    fleet_resident(fleet, "next", 1, 8, "n1");
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released stuck, evict stuck-0");
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "preempts urgent, released next, evict next-0");
}

static void test_a_victim_sets_off_no_cascade(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 | 8");
    fleet_resident(fleet, "middle", 5, 8, "n0");
    fleet_resident(fleet, "low", 0, 8, "n1");

    struct gang *urgent = fleet_urgent(fleet, "urgent", 1, 8, 9);

    urgent->facts.rules.pin_level = fleet_text(fleet, "rack");
    urgent->facts.rules.pin_domain = fleet_text(fleet, "r0");
    fleet_settle(fleet);
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started urgent");
    assert_string_equal(fleet_after(fleet, 9 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "preempts middle, released low, evict low-0");
}

static void test_a_victim_leaves_movable_gangs_alone_while_it_rests(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "low", 0, 8, "n0");
    fleet->now += HOUR;
    movable(fleet_resident(fleet, "filler", 1, 8, "n1"));
    fleet->now += HOUR;
    fleet_urgent(fleet, "urgent", 1, 8, 9);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started urgent");
    assert_string_equal(fleet_after(fleet, 9 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE),
                        "preempts low, released filler, evict filler-0");
}

static void test_surplus_goes_first_and_never_below_the_minimum(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_resident(fleet, "elastic", 0, 8, "n0 n1 n2")->facts.minimum = 2;
    fleet_resident(fleet, "rigid", 0, 8, "n3");
    fleet_after(fleet, HOUR);
    fleet_urgent(fleet, "first", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts first, shrunk elastic, evict elastic-2");
    fleet_urgent(fleet, "second", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts second, released rigid, evict rigid-0");
}

static void test_a_gang_with_segments_loses_its_last_whole_segment(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 | 8 8");

    struct gang *gang = fleet_resident(fleet, "elastic", 0, 8, "n0 n1 n2 n3");

    gang->facts.minimum = 2;
    gang->facts.rules.segment_size = 2;
    gang->facts.rules.segment_level = fleet_text(fleet, "rack");
    fleet_after(fleet, HOUR);
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet),
                        "preempts urgent, shrunk elastic, evict elastic-2, evict elastic-3");
}

static void test_a_preemptor_spares_the_pods_that_it_must_be_beside(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "elsewhere", 0, 8, "n1");
    fleet_resident(fleet, "cache", 0, 4, "n0");
    fleet_resident(fleet, "neighbour", 1, 4, "n0");

    struct gang *urgent = fleet_gang(fleet, "urgent", 1, (struct gang_rules){0});
    struct pod_term term = fleet_term(fleet, "cache", FLEET_HOST);

    urgent->facts.priority = 5;
    fleet_pods(fleet, urgent, 1, fleet_shape(fleet, 4, 1, (struct shape){.affinity = {&term, 1}}));
    assert_string_equal(fleet_settle(fleet),
                        "preempts urgent, released neighbour, evict neighbour-0");
    fleet_reap(fleet, false);
    assert_string_equal(fleet_settle(fleet), "started urgent");
}

static void test_a_replacement_preempts_as_its_gang_could(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");

    struct gang *high = fleet_resident(fleet, "high", 5, 8, "n0 n1");

    fleet_resident(fleet, "low", 0, 8, "n2");
    fleet_settle(fleet);
    fleet_delete(fleet, fleet_pod(fleet, "high-1"));
    cluster_remove_node(fleet->cluster, "n1");
    fleet_pods(fleet, high, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "preempts high, released low, evict low-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "changed high");
}

static void test_a_gang_is_no_victim_before_its_least_run_time(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.min_runtime = 10 * MINUTE;
    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "low", 0, 8, "n0");

    int64_t started = fleet->now;
    struct gang *urgent = fleet_urgent(fleet, "urgent", 1, 8, 5);

    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, urgent, "preemption.minRuntime");
    assert_int_equal(fleet->plan->wake, started + 10 * MINUTE);
    assert_string_equal(fleet_after(fleet, 10 * MINUTE),
                        "preempts urgent, released low, evict low-0");
}

static void test_a_limit_is_named_only_if_it_is_in_the_way(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.min_runtime = HOUR;
    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "high", 9, 4, "n0");
    fleet_resident(fleet, "young", 0, 4, "n0");

    struct gang *whole = fleet_urgent(fleet, "whole", 1, 8, 5);
    struct gang *half = fleet_urgent(fleet, "half", 1, 4, 6);

    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, half, "preemption.minRuntime");
    assert_null(strstr(fleet_explain(fleet, whole), "preemption.minRuntime"));
}

static void test_a_first_checkpoint_makes_a_victim_where_only_those_are(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.victims = VICTIMS_CHECKPOINTING;
    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "low", 0, 8, "n0");
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "");
    fleet_checkpoint(fleet, fleet_pod(fleet, "low-0"), fleet->now);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
}

static void test_the_breaker_holds_across_a_restart(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.max_gpus_per_hour = 12;
    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "a", 0, 8, "n0");
    fleet_resident(fleet, "b", 1, 8, "n1");
    fleet_urgent(fleet, "first", 1, 8, 5);
    fleet_settle(fleet);
    fleet_reap(fleet, false);
    fleet_settle(fleet);
    fleet_restart(fleet);

    struct gang *second = fleet_urgent(fleet, "second", 1, 8, 5);

    assert_string_equal(fleet_after(fleet, 59 * MINUTE), "");
    expect(fleet, second, "preemption.maxGpusPerHour");
    assert_string_equal(fleet_after(fleet, MINUTE), "preempts second, released b, evict b-0");
}

static void test_few_large_victims_do_where_many_small_are_too_many(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.max_victim_gangs = 1;
    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "old", 0, 8, "n0");
    fleet->now += HOUR;
    fleet_resident(fleet, "a", 0, 4, "n1");
    fleet_resident(fleet, "b", 0, 4, "n1");
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released old, evict old-0");
}

static void test_a_budget_counts_evictions_that_its_status_does_not_show_yet(void **state)
{
    struct fleet *fleet = *state;
    struct budget_facts budget = {.namespace = fleet_text(fleet, "default"), .allowed = 1};

    cluster_put_budget(fleet->cluster, "all", &budget);
    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "a", 0, 8, "n0");
    fleet_resident(fleet, "b", 1, 8, "n1");
    fleet_urgent(fleet, "first", 1, 8, 5);

    struct gang *second = fleet_urgent(fleet, "second", 1, 8, 5);

    assert_string_equal(fleet_settle(fleet), "preempts first, released a, evict a-0");
    expect(fleet, second, "PodDisruptionBudget default/all");
    cluster_remove_budget(fleet->cluster, "default", "all");
    assert_string_equal(fleet_settle(fleet), "preempts second, released b, evict b-0");
}

static void test_a_gang_cannot_take_back_that_it_is_preemptible(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");

    struct gang *low = fleet_resident(fleet, "low", 0, 8, "n0 n1");

    fleet_settle(fleet);
    low->facts.manners.unpreemptible = true;
    fleet_restart(fleet);
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet),
                        "preempts urgent, released low, evict low-0, evict low-1");
}

static void test_an_eviction_waits_for_every_answer_and_holds_back_the_others(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    with_grace(fleet_resident(fleet, "low", 0, 8, "n0 n1"), 5 * MINUTE);
    fleet_resident(fleet, "plain", 0, 8, "n2");
    fleet_urgent(fleet, "urgent", 3, 8, 5);
    assert_string_equal(fleet_after(fleet, HOUR),
                        "preempts urgent, warned low, ask low-0, ask low-1");
    fleet_checkpoint(fleet, fleet_pod(fleet, "low-0"), fleet->now);
    fleet_checkpoint(fleet, fleet_pod(fleet, "low-1"), fleet->now - MINUTE);
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    fleet_checkpoint(fleet, fleet_pod(fleet, "low-1"), fleet->now);
    assert_string_equal(fleet_settle(fleet),
                        "released low, evict low-0, evict low-1, released plain, evict plain-0");
}

static void test_the_grace_is_capped_and_a_restart_does_not_renew_it(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    with_grace(fleet_resident(fleet, "low", 0, 8, "n0"), DAY);
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    fleet_settle(fleet);
    fleet_after(fleet, 20 * MINUTE);
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, ask low-0");
    assert_string_equal(fleet_after(fleet, 10 * MINUTE), "released low, evict low-0");
}

static void test_an_eviction_is_called_off_when_the_need_passes(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    with_grace(fleet_resident(fleet, "low", 0, 8, "n0"), HOUR);

    struct gang *other = fleet_resident(fleet, "other", 9, 8, "n1");
    struct gang *first = fleet_urgent(fleet, "first", 1, 8, 5);

    fleet_settle(fleet);
    fleet_delete_gang(fleet, first);
    assert_string_equal(fleet_settle(fleet), "reprieve low-0, spared low");
    fleet_urgent(fleet, "second", 1, 8, 5);
    assert_string_equal(fleet_after(fleet, MINUTE), "preempts second, warned low, ask low-0");
    fleet_delete_gang(fleet, other);
    assert_string_equal(fleet_settle(fleet), "reprieve low-0, spared low, started second");
    assert_string_equal(fleet_after(fleet, DAY), "");
}

static void test_a_gang_is_asked_to_checkpoint_when_its_node_or_its_time_ends(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    fleet_resident(fleet, "spot", 0, 8, "n0 n1");
    with_grace(fleet_resident(fleet, "timed", 0, 8, "n2"), 30 * MINUTE)->facts.timing.limit =
        2 * HOUR;
    fleet_settle(fleet);

    struct node_facts facts = cluster_find_node(fleet->cluster, "n1")->facts;

    facts.ending = fleet_text(fleet, "example.com/reclaimed");
    cluster_put_node(fleet->cluster, "n1", &facts);
    assert_string_equal(fleet_settle(fleet), "warned spot, ask spot-0, ask spot-1");
    assert_string_equal(fleet_after(fleet, 89 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "warned timed, ask timed-0");
}

static void test_a_moved_gang_has_its_new_room_held(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "fixed", 0, 4, "n0");

    struct gang *mover = movable(fleet_resident(fleet, "mover", 0, 4, "n1"));

    fleet_job(fleet, "big", 1, 8);
    assert_string_equal(fleet_settle(fleet), "preempts big, released mover, evict mover-0");
    expect(fleet, mover, "their room is held");
    fleet_job(fleet, "thief", 1, 4);
    assert_string_equal(fleet_settle(fleet), "");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started mover, started big");
    assert_string_equal(fleet_nodes_of(fleet, mover), "n0");
}

static void test_a_gang_with_nowhere_to_go_is_passed_over_for_a_dearer_one(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    movable(fleet_resident(fleet, "small", 0, 3, "n0"));
    fleet_resident(fleet, "fixed", 0, 5, "n2");
    fleet->now += HOUR;
    movable(fleet_resident(fleet, "large", 0, 6, "n1"));
    fleet_job(fleet, "big", 1, 8);
    assert_string_equal(fleet_settle(fleet), "preempts big, released small, evict small-0");
}

static void test_two_movable_gangs_do_not_evict_each_other_for_ever(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    movable(fleet_job(fleet, "a", 1, 8));
    movable(fleet_job(fleet, "b", 1, 8));
    fleet_settle(fleet);
    fleet_reap(fleet, true);
    fleet_settle(fleet);
    fleet_reap(fleet, true);
    assert_string_equal(fleet_after(fleet, HOUR), "");
}

static void test_periodic_moves_free_nodes_and_then_racks_within_a_budget(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.defrag_interval = HOUR;
    fleet->settings.defrag_gpus = 8;
    fleet_nodes(fleet, "8 8 8 | 8");
    fleet_resident(fleet, "fixed", 0, 4, "n0");

    struct gang *far = movable(fleet_resident(fleet, "far", 0, 8, "n3"));

    fleet->now += HOUR;
    movable(fleet_resident(fleet, "near", 0, 4, "n1"));
    assert_string_equal(fleet_settle(fleet), "released near, evict near-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started near");
    fleet_restart(fleet);
    assert_string_equal(fleet_after(fleet, 59 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "released far, evict far-0");
    fleet_reap(fleet, true);
    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, far), "n1");
    assert_string_equal(fleet_after(fleet, DAY), "");
}

static void test_a_repair_may_evict_the_gang_that_has_the_promise(void **state)
{
    struct fleet *fleet = *state;
    struct gang *stranded = fleet_job(fleet, "stranded", 2, 8);

    fleet_nodes(fleet, "8 8 8");

    struct gang *high = fleet_resident(fleet, "high", 5, 8, "n1 n2");

    fleet_pod(fleet, "stranded-0")->facts.controlled = false;
    fleet_run(fleet, fleet_pod(fleet, "stranded-0"), "n0");
    fleet_settle(fleet);
    fleet_after(fleet, HOUR);
    fleet_after(fleet, HOUR);
    assert_ptr_equal(engine_reservation(fleet->engine).gang, stranded);

    fleet_delete(fleet, fleet_pod(fleet, "high-1"));
    fleet_pods(fleet, high, 1, fleet_gpus(fleet, 8));
    fleet_resident(fleet, "higher", 9, 8, "n2");
    fleet_settle(fleet);
    fleet_reap(fleet, false);
    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, high), "n1 n0");
}

static void test_a_movable_preemptor_is_no_filler_to_a_successor(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "low", 0, 8, "n0");
    movable(fleet_urgent(fleet, "urgent", 1, 8, 5));
    fleet_settle(fleet);
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started urgent");
    fleet_restart(fleet);
    assert_string_equal(fleet_after(fleet, HOUR), "");
}

static void test_a_later_gangs_promise_does_not_call_off_a_move(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 | 8 8");
    fleet_resident(fleet, "fixed", 0, 8, "n0 n1");
    with_grace(movable(fleet_resident(fleet, "mover", 0, 8, "n3")), 5 * MINUTE);
    fleet_job(fleet, "first", 2, 8)->facts.rules.required = fleet_text(fleet, "rack");
    fleet_job(fleet, "second", 2, 8)->facts.rules.required = fleet_text(fleet, "rack");
    assert_string_equal(fleet_settle(fleet), "preempts first, warned mover, ask mover-0");
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    assert_string_equal(fleet_after(fleet, 4 * MINUTE), "released mover, evict mover-0");
}

static void test_periodic_moves_leave_an_elastic_gang_alone(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.defrag_interval = HOUR;
    fleet_nodes(fleet, "8 8 8 | 8 8 8");
    fleet_resident(fleet, "fixed", 0, 4, "n0 n0 n1 n1 n2");
    movable(fleet_resident(fleet, "elastic", 0, 4, "n3 n3 n4"))->facts.minimum = 1;
    assert_string_equal(fleet_settle(fleet), "");
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_freed_room_is_held_for_the_preemptor_across_a_restart),
        STORY(test_a_gang_is_told_whose_claim_keeps_it_off_an_idle_node),
        STORY(test_a_successor_finishes_stopping_a_victim),
        STORY(test_a_higher_priority_takes_over_a_claim),
        STORY(test_a_victim_that_is_stuck_is_replaced_after_its_deadline),
        STORY(test_a_victim_sets_off_no_cascade),
        STORY(test_a_victim_leaves_movable_gangs_alone_while_it_rests),
        STORY(test_surplus_goes_first_and_never_below_the_minimum),
        STORY(test_a_gang_with_segments_loses_its_last_whole_segment),
        STORY(test_a_preemptor_spares_the_pods_that_it_must_be_beside),
        STORY(test_a_replacement_preempts_as_its_gang_could),
        STORY(test_a_gang_is_no_victim_before_its_least_run_time),
        STORY(test_a_limit_is_named_only_if_it_is_in_the_way),
        STORY(test_a_first_checkpoint_makes_a_victim_where_only_those_are),
        STORY(test_the_breaker_holds_across_a_restart),
        STORY(test_few_large_victims_do_where_many_small_are_too_many),
        STORY(test_a_budget_counts_evictions_that_its_status_does_not_show_yet),
        STORY(test_a_gang_cannot_take_back_that_it_is_preemptible),
        STORY(test_an_eviction_waits_for_every_answer_and_holds_back_the_others),
        STORY(test_the_grace_is_capped_and_a_restart_does_not_renew_it),
        STORY(test_an_eviction_is_called_off_when_the_need_passes),
        STORY(test_a_gang_is_asked_to_checkpoint_when_its_node_or_its_time_ends),
        STORY(test_a_moved_gang_has_its_new_room_held),
        STORY(test_a_gang_with_nowhere_to_go_is_passed_over_for_a_dearer_one),
        STORY(test_two_movable_gangs_do_not_evict_each_other_for_ever),
        STORY(test_periodic_moves_free_nodes_and_then_racks_within_a_budget),
        STORY(test_a_repair_may_evict_the_gang_that_has_the_promise),
        STORY(test_a_movable_preemptor_is_no_filler_to_a_successor),
        STORY(test_a_later_gangs_promise_does_not_call_off_a_move),
        STORY(test_periodic_moves_leave_an_elastic_gang_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
