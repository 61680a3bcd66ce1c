/* The life cycle, one story a test: what is asked for when a commit or a running gang goes
 * wrong. */
#include <string.h>

#include "base/timestamp.h"
#include "model/ledger.h"
#include "support/fleet.h"
#include "support/unit.h"

static void set_minimum(struct fleet *fleet, struct gang *gang, int minimum)
{
    struct gang_facts facts = gang->facts;

    facts.minimum = minimum;
    cluster_update_gang(fleet->cluster, gang, &facts);
}

static void cordon(struct fleet *fleet, const char *name)
{
    fleet_node(fleet, (struct node_spec){name, 8, .taint = {"cordon", "", EFFECT_NO_SCHEDULE}});
}

static void replace(struct fleet *fleet, const char *name)
{
    struct pod *pod = fleet_pod(fleet, name);
    struct pod_facts facts = pod->facts;

    fleet_delete(fleet, pod);
    fleet_pods(fleet, facts.gang, 1, facts.shape);
}

/* Leaves a gang of two with job-0 running on n0, and the bind of job-1 to n1 refused. */
static struct gang *refuse_second_bind(struct fleet *fleet, const char *nodes)
{
    struct gang *gang = fleet_job(fleet, "job", 2, 8);

    fleet_nodes(fleet, nodes);
    assert_string_equal(fleet_step(fleet), "prepare job");
    engine_permit(fleet->engine, gang);
    assert_string_equal(fleet_step(fleet), "bind job-0 n0, bind job-1 n1");
    fleet_run(fleet, fleet_pod(fleet, "job-0"), "n0");
    engine_bind_failed(fleet->engine, fleet_pod(fleet, "job-1"), "denied by policy");
    return gang;
}

static void test_room_is_held_until_the_watch_confirms(void **state)
{
    struct fleet *fleet = *state;
    struct gang *first = fleet_job(fleet, "a", 1, 8);

    fleet_job(fleet, "b", 1, 8);
    fleet_nodes(fleet, "8");
    assert_string_equal(fleet_step(fleet), "prepare a");
    engine_permit(fleet->engine, first);
    assert_string_equal(fleet_step(fleet), "bind a-0 n0");
    assert_string_equal(fleet_after(fleet, HOUR), "");
    fleet_run(fleet, fleet_pod(fleet, "a-0"), "n0");
    assert_string_equal(fleet_settle(fleet), "started a");
    fleet_set_phase(fleet, fleet_pod(fleet, "a-0"), POD_SUCCEEDED);
    assert_string_equal(fleet_settle(fleet), "started b");
    assert_int_equal(engine_state(first), GANG_ENDED);
}

static void test_a_minimum_that_rises_voids_the_permit(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 2, 1);

    fleet_nodes(fleet, "8");
    assert_string_equal(fleet_step(fleet), "prepare job");
    set_minimum(fleet, gang, 3);
    engine_permit(fleet->engine, gang);
    assert_string_equal(fleet_step(fleet), "cancel job");
    assert_string_equal(fleet_nodes_of(fleet, gang), "");
}

static void test_room_taken_by_another_scheduler_voids_the_permit(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 1, 8);

    fleet_nodes(fleet, "8 8");
    assert_string_equal(fleet_step(fleet), "prepare job");
    fleet_run(fleet, fleet_job(fleet, "theirs", 1, 1)->pods.items[0], "n0");
    engine_permit(fleet->engine, gang);
    assert_string_equal(fleet_step(fleet), "cancel job, prepare job");
    assert_string_equal(fleet_nodes_of(fleet, gang), "n1");
}

static void test_a_denied_permit_backs_off(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 1, 8);

    fleet_nodes(fleet, "8");
    for (int64_t wait = MINUTE; wait <= 4 * MINUTE; wait *= 2) {
        assert_string_equal(fleet_step(fleet), "prepare job");
        engine_deny(fleet->engine, gang, NULL, "no");
        assert_string_equal(fleet_step(fleet), "");
        assert_non_null(strstr(fleet_explain(fleet, gang), "Wait BackingOff"));
        assert_int_equal(fleet->plan->wake, fleet->now + wait);
        fleet->now += wait;
    }
}

static void test_a_refused_pod_is_placed_elsewhere(void **state)
{
    struct gang *gang = refuse_second_bind(*state, "8 8 8");

    assert_string_equal(fleet_settle(*state), "started job");
    assert_string_equal(fleet_nodes_of(*state, gang), "n0 n2");
}

static void test_a_gang_that_stays_partial_is_rolled_back_and_keeps_its_place(void **state)
{
    struct fleet *fleet = *state;

    refuse_second_bind(fleet, "8 8");
    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_after(fleet, MINUTE - 1), "");
    assert_string_equal(fleet_after(fleet, 1), "released job, evict job-0");

    /* Its pods, and with them the gang, go and come again while another leader takes over. */
    fleet_delete_gang(fleet, fleet_pod(fleet, "job-0")->facts.gang);
    fleet_settle(fleet);
    fleet_restart(fleet);
    fleet_run(fleet, fleet_job(fleet, "busy", 1, 8)->pods.items[0], "n0");
    fleet_job(fleet, "other", 2, 8);
    fleet_job(fleet, "job", 2, 8);
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    fleet_delete_gang(fleet, fleet_pod(fleet, "busy-0")->facts.gang);
    assert_string_equal(fleet_settle(fleet), "started job");
}

static void test_a_node_is_forgiven_if_the_gang_comes_apart_at_its_deadline(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = refuse_second_bind(fleet, "8 8");

    fleet_settle(fleet);
    fleet->now += MINUTE;
    fleet_delete(fleet, fleet_pod(fleet, "job-0"));
    fleet_pods(fleet, gang, 1, fleet_gpus(fleet, 8));
    fleet_settle(fleet);
    fleet_after(fleet, HOUR);
    assert_string_equal(fleet_nodes_of(fleet, gang), "n0 n1");
}

static void test_a_successor_finishes_what_was_begun(void **state)
{
    struct fleet *fleet = *state;

    refuse_second_bind(fleet, "8 8");
    fleet->now += DAY;
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "started job");
}

static void test_pods_without_a_controller_stay(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 2, 8);
    struct pod *pod = gang->pods.items[0];

    fleet_nodes(fleet, "8");
    pod->facts.controlled = false;
    fleet_run(fleet, pod, "n0");
    fleet_settle(fleet);
    assert_string_equal(fleet_after(fleet, MINUTE), "stranded job");
    assert_non_null(strstr(fleet_explain(fleet, gang), "first claim"));
    assert_string_equal(fleet_after(fleet, DAY), "");
    fleet_nodes(fleet, "8 8");
    assert_string_equal(fleet_settle(fleet), "started job");
}

static void test_a_deadlock_frees_only_what_the_first_needs(void **state)
{
    struct fleet *fleet = *state;
    struct gang *first = fleet_job(fleet, "a", 2, 8);

    fleet_nodes(fleet, "8 8 8");
    fleet_run(fleet, first->pods.items[0], "n0");
    fleet_run(fleet, fleet_job(fleet, "b", 3, 8)->pods.items[0], "n1");
    fleet_run(fleet, fleet_job(fleet, "c", 3, 8)->pods.items[0], "n2");
    fleet_job(fleet, "thief", 1, 8);
    assert_string_equal(fleet_settle(fleet), "released c, evict c-0");
    assert_non_null(strstr(fleet_explain(fleet, first), "Preempt"));
    replace(fleet, "c-0");
    assert_string_equal(fleet_settle(fleet), "started a");
}

/* Puts a gang first in line, without the right to preempt. */
static void outrank(struct gang *gang)
{
    gang->facts.priority = 100;
    gang->facts.manners.meek = true;
}

static void test_a_replacement_goes_first_and_stays_in_the_rack(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 3, 8);

    fleet_nodes(fleet, "8 8 8 8 8 | 8");
    fleet_settle(fleet);
    cordon(fleet, "n0");
    cordon(fleet, "n1");
    replace(fleet, "job-0");
    replace(fleet, "job-1");
    outrank(fleet_job(fleet, "other", 2, 8));
    assert_string_equal(fleet_settle(fleet), "changed job");
    assert_string_equal(fleet_nodes_of(fleet, gang), "n3 n4 n2");
}

static void test_a_deleted_node_does_not_free_a_gang_from_its_rack(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_gang(fleet, "job", 2, (struct gang_rules){.required = "rack"});

    fleet_nodes(fleet, "8 | 4");
    fleet_pods(fleet, gang, 2, fleet_gpus(fleet, 4));
    fleet_settle(fleet);
    cluster_remove_node(fleet->cluster, "n0");
    replace(fleet, "job-1");
    assert_string_equal(fleet_settle(fleet), "");
    fleet_nodes(fleet, "8 | 4");
    assert_string_equal(fleet_settle(fleet), "changed job");
    assert_string_equal(fleet_nodes_of(fleet, gang), "n0 n0");
}

static void test_a_gang_that_cannot_recover_lets_go(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_gang(fleet, "job", 2, (struct gang_rules){.required = "rack"});

    fleet_nodes(fleet, "8 8 | 8");
    fleet_pods(fleet, gang, 2, fleet_gpus(fleet, 8));
    fleet_settle(fleet);
    cordon(fleet, "n1");
    fleet_terminate(fleet, fleet_pod(fleet, "job-1"), HOUR);
    fleet_pods(fleet, gang, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_after(fleet, HOUR), "");
    assert_string_equal(fleet_after(fleet, 5 * MINUTE - 1), "");
    assert_string_equal(fleet_after(fleet, 1), "released job, evict job-0");
}

static void test_a_gang_restarted_whole_keeps_its_nodes_for_a_while(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 2, 8);

    fleet_nodes(fleet, "8 8");
    fleet_settle(fleet);
    outrank(fleet_job(fleet, "other", 1, 8));
    for (int restart = 0; restart < 2; restart++) {
        fleet_delete(fleet, fleet_pod(fleet, "job-0"));
        fleet_delete(fleet, fleet_pod(fleet, "job-1"));
        assert_string_equal(fleet_settle(fleet), "");
        assert_string_equal(fleet_after(fleet, 4 * MINUTE), "");
        if (restart == 0) {
            fleet_pods(fleet, gang, 2, fleet_gpus(fleet, 8));
            assert_string_equal(fleet_settle(fleet), "changed job");
        }
    }
    assert_string_equal(fleet_after(fleet, MINUTE), "started other");
}

static void test_a_succeeded_member_counts_once_deleted(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 2, 8);

    fleet_nodes(fleet, "8 8");
    fleet_settle(fleet);
    fleet_set_phase(fleet, fleet_pod(fleet, "job-0"), POD_SUCCEEDED);
    fleet_delete(fleet, fleet_pod(fleet, "job-0"));
    fleet_settle(fleet);
    fleet_restart(fleet);
    fleet_settle(fleet);
    assert_string_equal(fleet_after(fleet, DAY), "");
    assert_int_equal(engine_state(gang), GANG_RUNNING);
}

static void test_a_raised_minimum_waits_its_turn(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 2, 8);

    fleet_nodes(fleet, "8 8 8");
    fleet_settle(fleet);
    set_minimum(fleet, gang, 4);
    fleet_pods(fleet, gang, 2, fleet_gpus(fleet, 8));
    fleet_settle(fleet);
    assert_string_equal(fleet_after(fleet, DAY), "");
    assert_string_equal(fleet_nodes_of(fleet, gang), "n0 n1");
    fleet_nodes(fleet, "8 8 8 8");
    assert_string_equal(fleet_settle(fleet), "changed job");
}

static void test_pods_that_never_start_are_released(void **state)
{
    struct fleet *fleet = *state;

    fleet_job(fleet, "job", 2, 8);
    fleet_nodes(fleet, "8 8");
    fleet_settle(fleet);
    fleet_set_phase(fleet, fleet_pod(fleet, "job-1"), POD_PENDING);
    assert_string_equal(fleet_after(fleet, 29 * MINUTE), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "released job, evict job-0, evict job-1");
}

static void test_a_pod_stuck_on_a_dead_node_is_removed(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.force_delete_after = MINUTE;
    fleet_job(fleet, "job", 1, 8);
    fleet_nodes(fleet, "8");
    fleet_settle(fleet);
    fleet_terminate(fleet, fleet_pod(fleet, "job-0"), 30 * SECOND);
    assert_string_equal(fleet_after(fleet, 2 * MINUTE), "");
    fleet_node(fleet, (struct node_spec){"n0", 8, .unreachable = true});
    assert_string_equal(fleet_settle(fleet), "remove job-0");
}

static void test_so_is_one_that_had_finished_before_its_node_died(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.force_delete_after = MINUTE;
    fleet_job(fleet, "job", 1, 8);
    fleet_nodes(fleet, "8");
    fleet_settle(fleet);
    fleet_terminate(fleet, fleet_pod(fleet, "job-0"), 30 * SECOND);
    fleet_set_phase(fleet, fleet_pod(fleet, "job-0"), POD_FAILED);
    assert_string_equal(fleet_after(fleet, 10 * MINUTE), "");
    fleet_node(fleet, (struct node_spec){"n0", 8, .unreachable = true});
    assert_string_equal(fleet_after(fleet, 10 * SECOND), "remove job-0");
}

static void test_a_node_that_refuses_pods_is_avoided_for_a_while(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 1, 8);

    fleet_nodes(fleet, "8");
    fleet_settle(fleet);
    for (int refusals = 1; refusals <= 3; refusals++) {
        struct pod *pod = gang->pods.items[gang->pods.count - 1];

        pod->facts.refused = true;
        fleet_set_phase(fleet, pod, POD_FAILED);
        fleet_pods(fleet, gang, 1, fleet_gpus(fleet, 8));
        assert_string_equal(fleet_settle(fleet), refusals < 3 ? "changed job" : "avoiding n0");
    }
    assert_non_null(strstr(fleet_explain(fleet, gang), "a kubelet that keeps refusing pods"));
    assert_string_equal(fleet_after(fleet, 10 * MINUTE), "changed job");
}

static void test_paused_binds_and_evicts_nothing(void **state)
{
    struct fleet *fleet = *state;
    struct gang *gang = fleet_job(fleet, "job", 1, 1);

    fleet->settings.paused = true;
    fleet_nodes(fleet, "8 1");
    fleet_run(fleet, fleet_job(fleet, "partial", 2, 8)->pods.items[0], "n0");
    fleet_settle(fleet);
    assert_string_equal(fleet_after(fleet, DAY), "");
    assert_non_null(strstr(fleet_explain(fleet, gang), "Wait Paused"));
    fleet->settings.paused = false;
    engine_configure(fleet->engine, &fleet->settings);
    assert_string_equal(fleet_settle(fleet), "started job");
    assert_string_equal(fleet_after(fleet, MINUTE), "released partial, evict partial-0");
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_room_is_held_until_the_watch_confirms),
        STORY(test_a_minimum_that_rises_voids_the_permit),
        STORY(test_room_taken_by_another_scheduler_voids_the_permit),
        STORY(test_a_denied_permit_backs_off),
        STORY(test_a_refused_pod_is_placed_elsewhere),
        STORY(test_a_gang_that_stays_partial_is_rolled_back_and_keeps_its_place),
        STORY(test_a_node_is_forgiven_if_the_gang_comes_apart_at_its_deadline),
        STORY(test_a_successor_finishes_what_was_begun),
        STORY(test_pods_without_a_controller_stay),
        STORY(test_a_deadlock_frees_only_what_the_first_needs),
        STORY(test_a_replacement_goes_first_and_stays_in_the_rack),
        STORY(test_a_deleted_node_does_not_free_a_gang_from_its_rack),
        STORY(test_a_gang_that_cannot_recover_lets_go),
        STORY(test_a_gang_restarted_whole_keeps_its_nodes_for_a_while),
        STORY(test_a_succeeded_member_counts_once_deleted),
        STORY(test_a_raised_minimum_waits_its_turn),
        STORY(test_pods_that_never_start_are_released),
        STORY(test_a_pod_stuck_on_a_dead_node_is_removed),
        STORY(test_so_is_one_that_had_finished_before_its_node_died),
        STORY(test_a_node_that_refuses_pods_is_avoided_for_a_while),
        STORY(test_paused_binds_and_evicts_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
