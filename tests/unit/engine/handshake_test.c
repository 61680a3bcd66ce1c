/* What changes while victims are asked to checkpoint, or are on their way out. */
#include "base/timestamp.h"
#include "support/fleet.h"
#include "support/unit.h"

static struct gang *with_grace(struct gang *gang, int64_t grace)
{
    gang->facts.manners.grace = grace;
    return gang;
}

static void answer(struct fleet *fleet, const char *pod)
{
    fleet_checkpoint(fleet, fleet_pod(fleet, pod), fleet->now);
}

static void end_node(struct fleet *fleet, const char *name)
{
    struct node_facts facts = cluster_find_node(fleet->cluster, name)->facts;

    facts.ending = fleet_text(fleet, "example.com/reclaimed");
    cluster_put_node(fleet->cluster, name, &facts);
}

static void test_an_ending_node_is_named_as_such(void **state)
{
    struct fleet *fleet = *state;
    const char *want = "the end that the taint example.com/reclaimed announces";

    fleet_nodes(fleet, "8");
    end_node(fleet, "n0");

    struct gang *gang = fleet_job(fleet, "g", 1, 8);

    fleet_settle(fleet);
    assert_string_equal(fleet_says(fleet, gang, want), want);
}

static void add_queue(struct fleet *fleet, const char *name, int deserved)
{
    struct quota quota = quota_unset(NULL, NULL);

    quota.deserved = deserved;
    fleet_queue(fleet, fleet_queue_facts(fleet, name, NULL, quota));
}

static void test_each_new_sign_of_the_end_is_a_new_request(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    with_grace(fleet_resident(fleet, "g", 0, 8, "n0 n1"), 10 * MINUTE)->facts.timing.limit =
        3 * HOUR;
    end_node(fleet, "n0");
    assert_string_equal(fleet_settle(fleet), "warned g, ask g-0, ask g-1");
    fleet_after(fleet, HOUR);
    end_node(fleet, "n1");
    assert_string_equal(fleet_settle(fleet), "warned g, ask g-0, ask g-1");
    answer(fleet, "g-0");
    assert_string_equal(fleet_after(fleet, 109 * MINUTE), "ending g");
    assert_string_equal(fleet_after(fleet, MINUTE), "warned g, ask g-0, ask g-1");
}

static void test_a_gang_that_was_to_shrink_has_all_its_grace_to_go_whole(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    with_grace(fleet_resident(fleet, "low", 0, 8, "n0 n1"), 5 * MINUTE)->facts.minimum = 1;

    struct gang *urgent = fleet_urgent(fleet, "urgent", 1, 8, 5);

    assert_string_equal(fleet_after(fleet, HOUR), "preempts urgent, warned low, ask low-1");
    fleet_after(fleet, 4 * MINUTE);
    urgent->facts.minimum = 2;
    fleet_pods(fleet, urgent, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "warned low, ask low-0, ask low-1");
    assert_string_equal(fleet_after(fleet, 4 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "released low, evict low-0, evict low-1");
}

static void test_a_second_preemptor_waits_for_surplus_that_is_being_asked(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    with_grace(fleet_resident(fleet, "elastic", 0, 8, "n0 n1 n2"), 5 * MINUTE)->facts.minimum = 1;
    fleet_resident(fleet, "rigid", 1, 8, "n3");
    fleet_after(fleet, DAY);
    fleet_urgent(fleet, "first", 1, 8, 5);
    fleet_urgent(fleet, "second", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts first, warned elastic, ask elastic-2");
    fleet->now += MINUTE;
    answer(fleet, "elastic-2");
    assert_string_equal(
        fleet_settle(fleet),
        "shrunk elastic, evict elastic-2, preempts second, warned elastic, ask elastic-1");
}

static void test_a_reclaim_is_not_given_up_because_its_last_victim_answers_first(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    add_queue(fleet, "borrower", 8);
    add_queue(fleet, "owner", 24);
    fleet_enqueue(fleet, with_grace(fleet_resident(fleet, "large", 0, 8, "n0 n1"), HOUR),
                  "borrower");
    fleet_enqueue(fleet, with_grace(fleet_resident(fleet, "small", 0, 8, "n2"), HOUR), "borrower");
    fleet_after(fleet, HOUR);
    fleet_enqueue(fleet, fleet_job(fleet, "all", 3, 8), "owner");
    assert_string_equal(
        fleet_settle(fleet),
        "preempts all, warned large, ask large-0, ask large-1, warned small, ask small-0");
    answer(fleet, "large-0");
    answer(fleet, "large-1");
    fleet_settle(fleet);
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    answer(fleet, "small-0");
    fleet_settle(fleet);
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started all");
}

static void test_a_borrower_does_not_void_a_reclaim_for_its_own_queue(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 1");
    add_queue(fleet, "other", 0);
    add_queue(fleet, "own", 9);
    fleet_enqueue(fleet, fleet_resident(fleet, "bystander", 0, 1, "n3"), "own");
    fleet_enqueue(fleet, with_grace(fleet_resident(fleet, "victim", 0, 8, "n0 n1 n2"), MINUTE),
                  "other");
    fleet_enqueue(fleet, fleet_job(fleet, "within", 1, 8), "own");
    assert_string_equal(fleet_settle(fleet),
                        "preempts within, warned victim, ask victim-0, ask victim-1, ask victim-2");
    fleet_enqueue(fleet, fleet_urgent(fleet, "beyond", 2, 8, 5), "own");
    for (int i = 0; i < 10; i++)
        assert_string_equal(fleet_after(fleet, 5 * SECOND), "");
    assert_string_equal(fleet_after(fleet, 10 * SECOND),
                        "released victim, evict victim-0, evict victim-1, evict victim-2");
}

static void test_a_repair_outlasts_the_longest_grace(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.max_grace = HOUR;
    fleet_nodes(fleet, "8 8 8");

    struct gang *high = fleet_resident(fleet, "high", 5, 8, "n0 n1");

    with_grace(fleet_resident(fleet, "low", 0, 8, "n2"), HOUR);
    fleet_settle(fleet);
    fleet_delete(fleet, fleet_pod(fleet, "high-1"));
    cluster_remove_node(fleet->cluster, "n1");
    fleet_pods(fleet, high, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "preempts high, warned low, ask low-0");
    assert_string_equal(fleet_after(fleet, 59 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "released low, evict low-0");
    assert_string_equal(fleet_after(fleet, 20 * SECOND), "");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "changed high");
}

static void test_a_repair_waits_for_the_kubelet_to_remove_its_victim(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");

    struct gang *high = fleet_resident(fleet, "high", 5, 8, "n0 n1");

    with_grace(fleet_resident(fleet, "low", 0, 8, "n2"), 20 * MINUTE);
    fleet_settle(fleet);
    fleet_delete(fleet, fleet_pod(fleet, "high-1"));
    cluster_remove_node(fleet->cluster, "n1");
    fleet_pods(fleet, high, 1, fleet_gpus(fleet, 8));
    fleet_settle(fleet);
    assert_string_equal(fleet_after(fleet, 20 * MINUTE), "released low, evict low-0");
    assert_string_equal(fleet_after(fleet, 35 * SECOND), "");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "changed high");
}

static void test_a_lower_cap_shortens_a_grace_that_has_begun(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    with_grace(fleet_resident(fleet, "low", 0, 8, "n0"), 30 * MINUTE);
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    fleet_settle(fleet);
    fleet->settings.preemption.max_grace = 2 * MINUTE;
    engine_configure(fleet->engine, &fleet->settings);
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "released low, evict low-0");
}

static void test_a_victim_that_nobody_deletes_is_not_waited_for_again(void **state)
{
    struct fleet *fleet = *state;
    struct buffer story = {0};

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "deaf", 0, 8, "n0");
    fleet_resident(fleet, "next", 1, 8, "n1");
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_step(fleet),
                        "preempts urgent, cancel deaf, released deaf, evict deaf-0");
    for (int minute = 0; minute < 75; minute++) {
        fleet->now += MINUTE;
        buffer_add(&story, fleet_step(fleet));
    }
    assert_string_equal(buffer_finish(&story, fleet->arena),
                        "preempts urgent, cancel next, released next, evict next-0");
}

static void test_a_successor_goes_on_with_a_periodic_move(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.defrag_interval = DAY;
    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "fixed", 0, 4, "n0");
    with_grace(fleet_resident(fleet, "mover", 0, 4, "n1"), 5 * MINUTE)->facts.timing.movable = true;
    assert_string_equal(fleet_settle(fleet), "warned mover, ask mover-0");
    fleet_restart(fleet);
    assert_string_equal(fleet_after(fleet, MINUTE), "ask mover-0");
    assert_string_equal(fleet_after(fleet, 4 * MINUTE), "released mover, evict mover-0");
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_an_ending_node_is_named_as_such),
        STORY(test_each_new_sign_of_the_end_is_a_new_request),
        STORY(test_a_gang_that_was_to_shrink_has_all_its_grace_to_go_whole),
        STORY(test_a_second_preemptor_waits_for_surplus_that_is_being_asked),
        STORY(test_a_reclaim_is_not_given_up_because_its_last_victim_answers_first),
        STORY(test_a_borrower_does_not_void_a_reclaim_for_its_own_queue),
        STORY(test_a_repair_outlasts_the_longest_grace),
        STORY(test_a_repair_waits_for_the_kubelet_to_remove_its_victim),
        STORY(test_a_lower_cap_shortens_a_grace_that_has_begun),
        STORY(test_a_victim_that_nobody_deletes_is_not_waited_for_again),
        STORY(test_a_successor_goes_on_with_a_periodic_move),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
