/* No gang gains room, quota or time by way of a berth, a claim or a notice. */
#include "base/arena.h"
#include "base/timestamp.h"
#include "engine/admission.h"
#include "support/fleet.h"
#include "support/unit.h"

static struct queue_facts walled(struct fleet *fleet, const char *name)
{
    struct queue_facts facts = fleet_queue_facts(fleet, name, NULL, quota_unset(NULL, NULL));

    facts.reclaimable = false;
    facts.priority = -1;
    return facts;
}

/* n0 runs for good, "big" holds n1, and "low" runs on n2 in a queue that "big" cannot reach. */
static void hold_room_beside_a_victim(struct fleet *fleet)
{
    fleet_nodes(fleet, "8 8 | 8");
    fleet_queue(fleet, walled(fleet, "q"));
    fleet_resident(fleet, "fixed", 9, 8, "n0");
    fleet_enqueue(fleet, fleet_resident(fleet, "low", 0, 8, "n2"), "q");
    fleet_job(fleet, "big", 2, 8)->facts.rules.required = fleet_text(fleet, "rack");
    assert_string_equal(fleet_settle(fleet), "");
}

static struct gang *let_in(struct fleet *fleet, const char *name, const char *queue)
{
    struct gang *gang = fleet_gang(fleet, name, 1, (struct gang_rules){0});
    struct member_set set = {.shape = fleet_gpus(fleet, 8), .count = 1};

    gang->facts.outline = (struct gang_outline){
        .sets = arena_copy(fleet->arena, &set, 1, sizeof(set)),
        .set_count = 1,
        .guessed = true,
    };
    fleet_enqueue(fleet, gang, queue);
    fleet_settle(fleet);
    assert_int_equal(engine_admission_state(gang), ADMISSION_HELD);
    return gang;
}

static struct gang *warn_a_victim(struct fleet *fleet, const char *layout)
{
    fleet_nodes(fleet, layout);

    struct gang *low = fleet_resident(fleet, "low", 0, 8, "n0");

    low->facts.manners.grace = 10 * MINUTE;
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, warned low, ask low-0");
    assert_string_equal(fleet_after(fleet, 5 * MINUTE), "");
    return low;
}

static void test_a_preemptor_waits_for_its_victim_and_leaves_held_room_alone(void **state)
{
    struct fleet *fleet = *state;

    hold_room_beside_a_victim(fleet);

    struct gang *urgent = fleet_enqueue(fleet, fleet_urgent(fleet, "urgent", 1, 8, 5), "q");

    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
    assert_string_equal(fleet_after(fleet, 10 * SECOND), "");
    fleet_reap(fleet, false);
    assert_string_equal(fleet_settle(fleet), "started urgent");
    assert_string_equal(fleet_nodes_of(fleet, urgent), "n2");
}

static void test_a_movable_gang_does_not_make_held_room_its_own_by_preempting(void **state)
{
    struct fleet *fleet = *state;

    hold_room_beside_a_victim(fleet);
    fleet_enqueue(fleet, fleet_urgent(fleet, "urgent", 2, 8, 5), "q")->facts.timing.movable = true;
    assert_string_equal(fleet_settle(fleet), "");
}

static void test_a_gang_that_was_let_in_small_waits_in_line_for_more(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");

    struct gang *cheat = let_in(fleet, "cheat", "default");

    fleet_pods(fleet, cheat, 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "started cheat");
    fleet_urgent(fleet, "big", 3, 8, 1)->facts.manners.meek = true;
    fleet_settle(fleet);
    cheat->facts.minimum = 3;
    fleet_pods(fleet, cheat, 2, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
}

static void test_a_gang_that_was_let_in_cannot_leave_its_queue(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts closed = walled(fleet, "closed");

    closed.state = QUEUE_CLOSED;
    fleet_nodes(fleet, "8 8 8");
    fleet_queue(fleet, closed);

    struct gang *gangs[] = {let_in(fleet, "a", "default"), let_in(fleet, "b", "default"),
                            let_in(fleet, "c", "default")};

    fleet_pods(fleet, fleet_enqueue(fleet, gangs[0], "nowhere"), 1, fleet_gpus(fleet, 8));
    fleet_pods(fleet, fleet_enqueue(fleet, gangs[1], "closed"), 1, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
    fleet_pods(fleet, fleet_enqueue(fleet, gangs[2], "nowhere"), 1, fleet_gpus(fleet, 8));
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "");
}

static void test_a_member_of_another_scheduler_is_no_shield(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");

    struct gang *low = fleet_resident(fleet, "low", 0, 8, "n0");
    struct pod *shield = fleet_pods(fleet, low, 1, fleet_gpus(fleet, 0));

    shield->facts.evictable = false;
    fleet_run(fleet, shield, "n0");
    fleet_urgent(fleet, "urgent", 1, 8, 5);
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started urgent");
}

static void test_growing_does_not_renew_a_grace(void **state)
{
    struct fleet *fleet = *state;
    struct gang *low = warn_a_victim(fleet, "8 4");

    fleet_pods(fleet, low, 1, fleet_gpus(fleet, 1));
    assert_string_equal(fleet_step(fleet), "prepare low");
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    fleet_after(fleet, 4 * MINUTE);
    assert_true(fleet_pod(fleet, "low-0")->eviction_asked);
}

static void test_relabelling_does_not_renew_a_grace(void **state)
{
    struct fleet *fleet = *state;
    struct gang *low = warn_a_victim(fleet, "8");
    struct pod *pod = fleet_pod(fleet, "low-0");
    struct pod_facts facts = pod->facts;

    facts.gang = fleet_gang(fleet, "alias", 1, (struct gang_rules){0});
    facts.gang->facts.manners = low->facts.manners;
    cluster_update_pod(fleet->cluster, pod, &facts);
    fleet_delete_gang(fleet, low);
    assert_string_equal(fleet_settle(fleet), "preempts urgent");
    assert_string_equal(fleet_after(fleet, 5 * MINUTE), "released alias, evict low-0");
}

static void test_a_claim_that_is_taken_over_does_not_renew_a_grace(void **state)
{
    struct fleet *fleet = *state;

    warn_a_victim(fleet, "8");
    fleet_urgent(fleet, "top", 1, 8, 9);
    assert_string_equal(fleet_settle(fleet), "preempts top, released urgent");
    assert_string_equal(fleet_after(fleet, 5 * MINUTE), "released low, evict low-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started top");
}

static void test_a_claim_is_not_taken_over_by_a_gang_that_could_not_make_it(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, fleet_queue_facts(fleet, "q", NULL, quota_unset(NULL, NULL)));
    fleet_resident(fleet, "guest", 0, 8, "n0 n1")->facts.manners.grace = 10 * MINUTE;
    fleet_enqueue(fleet, fleet_job(fleet, "modest", 1, 8), "q");
    fleet_settle(fleet);
    fleet_enqueue(fleet, fleet_urgent(fleet, "greedy", 2, 8, 9), "q");
    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "");
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_a_preemptor_waits_for_its_victim_and_leaves_held_room_alone),
        STORY(test_a_movable_gang_does_not_make_held_room_its_own_by_preempting),
        STORY(test_a_gang_that_was_let_in_small_waits_in_line_for_more),
        STORY(test_a_gang_that_was_let_in_cannot_leave_its_queue),
        STORY(test_a_member_of_another_scheduler_is_no_shield),
        STORY(test_growing_does_not_renew_a_grace),
        STORY(test_relabelling_does_not_renew_a_grace),
        STORY(test_a_claim_that_is_taken_over_does_not_renew_a_grace),
        STORY(test_a_claim_is_not_taken_over_by_a_gang_that_could_not_make_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
