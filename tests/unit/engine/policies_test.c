/* The edges of the rules on who may evict whom, and of the timers around that. */
#include "base/arena.h"
#include "base/timestamp.h"
#include "support/fleet.h"
#include "support/unit.h"

static struct queue_facts deserving(struct fleet *fleet, const char *name, int gpus)
{
    struct quota quota = quota_unset(NULL, NULL);

    quota.deserved = gpus;
    return fleet_queue_facts(fleet, name, NULL, quota);
}

static void test_the_service_band_begins_at_its_priority(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.preemption.protected_priority = 5;
    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "service", 5, 8, "n0");
    fleet_resident(fleet, "batch", 4, 8, "n1");
    fleet_urgent(fleet, "first", 1, 8, 9);
    fleet_urgent(fleet, "second", 1, 8, 9);
    assert_string_equal(fleet_settle(fleet), "preempts first, released batch, evict batch-0");
}

static void test_a_borrower_evicts_only_up_to_its_queues_threshold(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts own = deserving(fleet, "q", 0);

    own.preemption.borrowing = PREY_LOWER;
    own.preemption.borrowing_up_to = 3;
    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, own);
    fleet_queue(fleet, deserving(fleet, "default", 0));
    fleet_resident(fleet, "at", 3, 8, "n0");
    fleet_resident(fleet, "above", 4, 8, "n1");
    fleet_enqueue(fleet, fleet_urgent(fleet, "first", 1, 8, 9), "q");
    fleet_enqueue(fleet, fleet_urgent(fleet, "second", 1, 8, 9), "q");
    assert_string_equal(fleet_settle(fleet), "preempts first, released at, evict at-0");
}

static void test_the_victim_is_the_gang_that_has_just_checkpointed(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "old", 0, 8, "n0");
    fleet_after(fleet, DAY);
    fleet_resident(fleet, "young", 0, 8, "n1");
    fleet_after(fleet, HOUR);
    fleet_checkpoint(fleet, fleet_pod(fleet, "old-0"), fleet->now - MINUTE);
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released old, evict old-0");
}

static void test_surplus_is_not_taken_from_a_role_at_its_minimum(void **state)
{
    struct fleet *fleet = *state;
    struct role_minimum server = {fleet_text(fleet, "server"), 1};

    fleet_nodes(fleet, "8 | 8");

    struct gang *gang = fleet_resident(fleet, "elastic", 0, 8, "n0 n1");

    gang->facts.minimum = 1;
    gang->facts.roles = arena_copy(fleet->arena, &server, 1, sizeof(server));
    gang->facts.role_count = 1;
    fleet_pod(fleet, "elastic-1")->facts.role = server.role;
    fleet_after(fleet, HOUR);

    struct gang *urgent = fleet_urgent(fleet, "urgent", 1, 8, 5);

    urgent->facts.rules.pin_level = fleet_text(fleet, "rack");
    urgent->facts.rules.pin_domain = fleet_text(fleet, "r1");
    assert_string_equal(fleet_settle(fleet),
                        "preempts urgent, released elastic, evict elastic-0, evict elastic-1");
}

static void test_a_budgets_status_is_trusted_again_after_a_while(void **state)
{
    struct fleet *fleet = *state;
    struct budget_facts budget = {.namespace = fleet_text(fleet, "default"), .allowed = 1};

    cluster_put_budget(fleet->cluster, "all", &budget);
    fleet_nodes(fleet, "8 8");
    fleet_resident(fleet, "a", 0, 8, "n0");
    fleet_resident(fleet, "b", 1, 8, "n1");
    fleet_urgent(fleet, "first", 1, 8, 5);
    fleet_settle(fleet);
    fleet_reap(fleet, false);
    fleet_urgent(fleet, "second", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "started first");
    assert_string_equal(fleet_after(fleet, 2 * MINUTE), "preempts second, released b, evict b-0");
    cluster_remove_budget(fleet->cluster, "default", "all");
}

static void test_a_gang_that_was_moved_is_not_moved_again_at_once(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");

    struct gang *fixed = fleet_resident(fleet, "fixed", 0, 4, "n0");

    fleet_resident(fleet, "mover", 0, 4, "n1")->facts.timing.movable = true;

    struct gang *big = fleet_job(fleet, "big", 1, 8);

    fleet_settle(fleet);
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started mover, started big");
    fleet_delete_gang(fleet, fixed);
    fleet_delete_gang(fleet, big);
    fleet_resident(fleet, "other", 0, 4, "n1");
    fleet_job(fleet, "next", 1, 8);
    assert_string_equal(fleet_after(fleet, 9 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "preempts next, released mover, evict mover-0");
}

static void test_an_answer_in_the_second_of_the_request_counts(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "low", 0, 8, "n0")->facts.manners.grace = 5 * MINUTE;
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    fleet_after(fleet, HOUR);

    struct pod *pod = fleet_pod(fleet, "low-0");

    fleet_checkpoint(fleet, pod, pod->asked_at);
    assert_string_equal(fleet_settle(fleet), "released low, evict low-0");
}

static void test_a_claim_whose_victims_never_go_is_given_up(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "low", 0, 8, "n0");

    struct gang *urgent = fleet_urgent(fleet, "urgent", 1, 8, 5);

    fleet_round(fleet); /* The eviction is asked for, and nothing comes of it. */
    fleet_after(fleet, 69 * MINUTE);
    assert_string_equal(fleet_says(fleet, urgent, "Preempt"), "Preempt");
    fleet_after(fleet, MINUTE);
    assert_string_equal(fleet_says(fleet, urgent, "did not go"), "did not go");
}

static void test_a_pod_without_a_controller_can_be_preempted(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    fleet_resident(fleet, "bare", 0, 8, "n0");
    fleet_pod(fleet, "bare-0")->facts.controlled = false;
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released bare, evict bare-0");
}

static void test_a_queue_lends_no_more_than_its_limit(void **state)
{
    struct fleet *fleet = *state;
    struct quota quota = quota_unset(NULL, NULL);

    quota.deserved = 16;
    quota.lending_limit = 8;
    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, fleet_queue_facts(fleet, "lender", NULL, quota));
    fleet_job(fleet, "a", 1, 8);
    fleet_job(fleet, "b", 1, 8);
    assert_string_equal(fleet_settle(fleet), "started a");
}

static void test_a_heavier_queue_goes_first_with_more_in_use(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts heavy = deserving(fleet, "heavy", 32);

    heavy.weight *= 3;
    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, heavy);
    fleet_queue(fleet, deserving(fleet, "default", 32));
    fleet_enqueue(fleet, fleet_resident(fleet, "two", 0, 8, "n0 n1"), "heavy");
    fleet_resident(fleet, "one", 0, 8, "n2");
    fleet_job(fleet, "older", 1, 8);
    fleet_enqueue(fleet, fleet_job(fleet, "newer", 1, 8), "heavy");
    assert_string_equal(fleet_settle(fleet), "started newer");
}

static void test_a_closed_queue_closes_its_children(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts org = deserving(fleet, "org", 8);

    org.state = QUEUE_CLOSED;
    fleet_nodes(fleet, "8");
    fleet_queue(fleet, org);
    fleet_queue(fleet, fleet_queue_facts(fleet, "team", "org", quota_unset(NULL, NULL)));

    struct gang *gang = fleet_enqueue(fleet, fleet_job(fleet, "job", 1, 8), "team");

    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_says(fleet, gang, "is closed"), "is closed");
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_the_service_band_begins_at_its_priority),
        STORY(test_a_borrower_evicts_only_up_to_its_queues_threshold),
        STORY(test_the_victim_is_the_gang_that_has_just_checkpointed),
        STORY(test_surplus_is_not_taken_from_a_role_at_its_minimum),
        STORY(test_a_budgets_status_is_trusted_again_after_a_while),
        STORY(test_a_gang_that_was_moved_is_not_moved_again_at_once),
        STORY(test_an_answer_in_the_second_of_the_request_counts),
        STORY(test_a_claim_whose_victims_never_go_is_given_up),
        STORY(test_a_pod_without_a_controller_can_be_preempted),
        STORY(test_a_queue_lends_no_more_than_its_limit),
        STORY(test_a_heavier_queue_goes_first_with_more_in_use),
        STORY(test_a_closed_queue_closes_its_children),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
