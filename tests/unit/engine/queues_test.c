/* Quota, the order between queues, reclaim, flavors, and gangs that have no pods yet. */
#include "base/arena.h"
#include "base/timestamp.h"
#include "engine/admission.h"
#include "support/fleet.h"
#include "support/unit.h"

static void expect(struct fleet *fleet, struct gang *gang, const char *part)
{
    assert_string_equal(fleet_says(fleet, gang, part), part);
}

static struct quota unset(void)
{
    return quota_unset(NULL, NULL);
}

static struct queue_facts plain(struct fleet *fleet, const char *name)
{
    return fleet_queue_facts(fleet, name, NULL, unset());
}

static struct queue_facts capped(struct fleet *fleet, const char *name, const char *parent,
                                 int gpus)
{
    struct quota quota = unset();

    quota.ceiling = gpus;
    return fleet_queue_facts(fleet, name, parent, quota);
}

static struct gang *job_in(struct fleet *fleet, const char *name, int pods, const char *queue)
{
    return fleet_enqueue(fleet, fleet_job(fleet, name, pods, 8), queue);
}

static struct gang *resident_in(struct fleet *fleet, const char *name, const char *nodes,
                                const char *queue)
{
    return fleet_enqueue(fleet, fleet_resident(fleet, name, 0, 8, nodes), queue);
}

static struct gang *outlined(struct fleet *fleet, const char *name, struct member_set set,
                             bool guessed)
{
    struct gang *gang = fleet_gang(fleet, name, set.count, (struct gang_rules){0});

    set.shape = fleet_gpus(fleet, 8);
    gang->facts.outline = (struct gang_outline){
        .sets = arena_copy(fleet->arena, &set, 1, sizeof(set)),
        .set_count = 1,
        .guessed = guessed,
    };
    return gang;
}

/* A pool with `each` GPUs of the flavors za and zb, which are the zones of those names. */
static struct queue_facts pool(struct fleet *fleet, const char *name, int each)
{
    const char *names[] = {fleet_text(fleet, "za"), fleet_text(fleet, "zb")};
    const char *resources[] = {fleet_text(fleet, FLEET_GPU), fleet_text(fleet, RESOURCE_CPU)};
    struct quota quotas[2] = {quota_unset(names[0], resources[0]),
                              quota_unset(names[1], resources[0])};
    struct queue_facts facts = plain(fleet, name);
    struct flavor_group group = {arena_copy(fleet->arena, resources, 1, sizeof(void *)), 1,
                                 arena_copy(fleet->arena, names, 2, sizeof(void *)), 2};

    for (int i = 0; i < 2; i++) {
        struct label label = {FLEET_ZONE, names[i]};
        struct flavor_facts flavor = {
            .labels = labels_make(fleet->cluster->strings, fleet->arena, &label, 1)};

        cluster_put_flavor(fleet->cluster, names[i], &flavor);
        quotas[i].deserved = each;
    }
    facts.pools = true;
    facts.parent = fleet_text(fleet, "cohort");
    facts.parent_title = facts.parent;
    facts.quotas = arena_copy(fleet->arena, quotas, 2, sizeof(*quotas));
    facts.quota_count = 2;
    facts.groups = arena_copy(fleet->arena, &group, 1, sizeof(group));
    facts.group_count = 1;
    facts.unmetered = arena_copy(fleet->arena, &resources[1], 1, sizeof(void *));
    facts.unmetered_count = 1;
    return facts;
}

static void two_zones(struct fleet *fleet)
{
    static const char *const names[] = {"a0", "a1", "b0", "b1"};

    for (int i = 0; i < 4; i++)
        fleet_node(fleet,
                   (struct node_spec){.name = names[i], .gpus = 8, .zone = i < 2 ? "za" : "zb"});
}

static void test_a_gang_that_waits_for_quota_reserves_nothing_and_starts_when_it_comes(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    fleet_queue(fleet, capped(fleet, "q", NULL, 16));

    struct gang *running = resident_in(fleet, "running", "n0", "q");
    struct gang *big = job_in(fleet, "big", 2, "q");

    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, big, "QuotaExceeded: it needs 16 example.com/gpu, but queue q uses 8 of the 16");
    assert_null(engine_reservation(fleet->engine).gang);
    assert_int_equal(fleet_round(fleet)->searches, 0);
    fleet_delete_gang(fleet, running);
    assert_string_equal(fleet_settle(fleet), "started big");
}

static void test_later_gangs_leave_the_holder_its_quota(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 4");
    fleet_queue(fleet, capped(fleet, "q", NULL, 16));
    fleet_resident(fleet, "other", 0, 8, "n0")->facts.manners.unpreemptible = true;
    job_in(fleet, "big", 2, "q");

    struct gang *small = fleet_enqueue(fleet, fleet_job(fleet, "small", 1, 4), "q");

    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, small, "for the gang that is first in line 16");
}

static void test_growth_and_repair_stay_within_quota(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, capped(fleet, "q", NULL, 24));

    struct gang *gang = job_in(fleet, "elastic", 4, "q");

    gang->facts.minimum = 2;
    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, gang), "n0 n1 n2");
    fleet_queue(fleet, capped(fleet, "q", NULL, 8));
    fleet_delete(fleet, fleet_pod(fleet, "elastic-1"));
    fleet_delete(fleet, fleet_pod(fleet, "elastic-2"));
    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, gang, "QuotaExceeded");
}

static void test_a_running_gang_stays_charged_to_the_queue_it_started_in(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    fleet_queue(fleet, capped(fleet, "q", NULL, 16));

    struct gang *first = job_in(fleet, "first", 2, "q");

    job_in(fleet, "second", 1, "q");
    assert_string_equal(fleet_settle(fleet), "started first");
    fleet_enqueue(fleet, first, "default");
    fleet_restart(fleet);
    assert_string_equal(fleet_settle(fleet), "");
}

static void test_a_fault_in_the_tree_stops_only_its_part(void **state)
{
    struct fleet *fleet = *state;
    struct quota greedy = unset();

    greedy.guarantee = 16;
    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, capped(fleet, "x", "y", 8));
    fleet_queue(fleet, capped(fleet, "y", "x", 8));
    fleet_queue(fleet, capped(fleet, "orphan", "nobody", 8));
    fleet_queue(fleet, capped(fleet, "org", NULL, 8));
    fleet_queue(fleet, fleet_queue_facts(fleet, "team", "org", greedy));

    struct gang *in_cycle = job_in(fleet, "a", 1, "x");
    struct gang *in_orphan = job_in(fleet, "b", 1, "orphan");
    struct gang *in_team = job_in(fleet, "c", 1, "team");

    job_in(fleet, "fine", 2, "default");
    assert_string_equal(fleet_settle(fleet), "started fine");
    expect(fleet, in_cycle,
           "QueueUnavailable: queue x cannot be used: it and its parent y are in a cycle");
    expect(fleet, in_orphan, "its parent nobody does not exist");
    expect(fleet, in_team, "guarantee of 16 example.com/gpu is above its ceiling of 8");
}

static void test_nobody_passes_the_head_of_a_strict_queue(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts strict = capped(fleet, "q", NULL, 16);

    strict.strict = true;
    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, strict);
    resident_in(fleet, "running", "n0", "q");

    struct gang *big = job_in(fleet, "big", 2, "q");
    struct gang *small = job_in(fleet, "small", 1, "q");

    job_in(fleet, "elsewhere", 1, "default");
    assert_string_equal(fleet_settle(fleet), "started elsewhere");
    expect(fleet, small, "Queued: it waits behind default/big");
    fleet_delete_gang(fleet, big);
    assert_string_equal(fleet_settle(fleet), "started small");
}

static void test_a_queue_of_higher_priority_goes_first(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts first = plain(fleet, "first");

    first.priority = 1;
    first.reclaimable = false;
    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, first);
    resident_in(fleet, "running", "n0", "first");
    job_in(fleet, "older", 1, "default");
    job_in(fleet, "newer", 1, "first");
    assert_string_equal(fleet_settle(fleet), "started newer");
}

static void test_past_use_counts_across_a_restart(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.half_life = DAY;
    fleet->settings.preemption.victims = VICTIMS_NONE;
    fleet_nodes(fleet, "8");
    fleet_queue(fleet, plain(fleet, "busy"));

    struct gang *hog = resident_in(fleet, "hog", "n0", "busy");

    fleet_settle(fleet);
    fleet_after(fleet, DAY);
    fleet_delete_gang(fleet, hog);
    fleet_settle(fleet);
    fleet_restart(fleet);
    job_in(fleet, "older", 1, "busy");
    job_in(fleet, "newer", 1, "default");
    assert_string_equal(fleet_settle(fleet), "started newer");

    size_t index = (size_t)engine_find_queue(fleet->engine, "busy");

    assert_float_equal(engine_queue(fleet->engine, index, fleet->arena).weighted, 0.5, 0.001);
}

static double past_use_to_a_successor(struct fleet *fleet, const char *queue)
{
    fleet_restart(fleet);
    fleet_settle(fleet);

    size_t index = (size_t)engine_find_queue(fleet->engine, queue);

    return engine_queue(fleet->engine, index, fleet->arena).weighted;
}

static void test_past_use_is_right_after_a_time_with_no_rounds(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.half_life = DAY;
    fleet_nodes(fleet, "8");
    fleet_queue(fleet, plain(fleet, "busy"));

    struct gang *first = resident_in(fleet, "first", "n0", "busy");

    fleet_settle(fleet);
    fleet->now += DAY;
    assert_float_equal(past_use_to_a_successor(fleet, "busy"), 1 + 0.5, 0.001);
    fleet_delete_gang(fleet, first);
    fleet_settle(fleet);
    assert_int_equal(fleet->plan->wake, fleet->now + MINUTE);
    fleet_after(fleet, 30 * DAY);
    fleet->now += 30 * DAY;
    resident_in(fleet, "second", "n0", "busy");
    fleet_settle(fleet);
    assert_float_equal(past_use_to_a_successor(fleet, "busy"), 1 + 0, 0.001);
}

static void test_reclaim_stops_at_the_shares(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, plain(fleet, "a"));
    for (int i = 0; i < 4; i++) {
        resident_in(fleet, arena_printf(fleet->arena, "a%d", i),
                    arena_printf(fleet->arena, "n%d", i), "a");
    }
    for (int i = 0; i < 4; i++)
        job_in(fleet, arena_printf(fleet->arena, "b%d", i), 1, "default");
    assert_string_equal(fleet_settle(fleet), "preempts b0, released a3, evict a3-0, "
                                             "preempts b1, released a2, evict a2-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started b0, started b1");
    assert_string_equal(fleet_after(fleet, DAY), "");
}

static void test_priority_does_not_reach_into_another_queue(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, plain(fleet, "a"));
    resident_in(fleet, "modest", "n0", "a");
    fleet_urgent(fleet, "urgent", 2, 8, 100);
    assert_string_equal(fleet_settle(fleet), "");
}

static void test_quota_is_freed_by_preempting_in_the_same_queue(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    fleet_queue(fleet, capped(fleet, "q", NULL, 8));
    resident_in(fleet, "low", "n0", "q");
    fleet_resident(fleet, "other", -5, 8, "n1");
    job_in(fleet, "urgent", 1, "q")->facts.priority = 5;
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started urgent");
}

static int64_t gpus_used(struct fleet *fleet, const char *queue)
{
    int index = engine_find_queue(fleet->engine, fleet_text(fleet, queue));
    struct queue_view view = engine_queue(fleet->engine, index, fleet->arena);

    for (size_t i = 0; i < view.use_count; i++) {
        if (view.uses[i].resource == fleet_text(fleet, FLEET_GPU))
            return view.uses[i].used;
    }
    return -1;
}

static void test_room_that_changes_hands_is_shown_as_used_once(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    fleet_queue(fleet, capped(fleet, "q", NULL, 8));
    resident_in(fleet, "low", "n0", "q");
    job_in(fleet, "urgent", 1, "q")->facts.priority = 5;

    struct gang *later = job_in(fleet, "later", 1, "q");

    fleet_settle(fleet);
    expect(fleet, later, "uses 8 of the 8 that it may have, and holds 8 for gangs that wait");
    assert_int_equal(gpus_used(fleet, "q"), 8);
    fleet_reap(fleet, false);
    assert_string_equal(fleet_settle(fleet), "started urgent");
    assert_int_equal(gpus_used(fleet, "q"), 8);
}

static void test_a_gang_that_is_not_preemptible_does_not_borrow(void **state)
{
    struct fleet *fleet = *state;
    struct quota quota = unset();

    quota.deserved = 8;
    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, fleet_queue_facts(fleet, "q", NULL, quota));

    struct gang *gang = job_in(fleet, "job", 2, "q");

    gang->facts.manners.unpreemptible = true;
    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, gang, "may not borrow");
}

static void test_a_queue_holds_no_more_idle_room_than_its_cap(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.idle_cap = 8;
    fleet_nodes(fleet, "8 8 8");
    fleet_resident(fleet, "running", 0, 8, "n0");
    fleet_job(fleet, "big", 3, 8);
    fleet_job(fleet, "a", 1, 8);
    fleet_job(fleet, "b", 1, 8);
    assert_string_equal(fleet_settle(fleet), "started a");
}

static void test_a_draining_queue_stops_its_gangs(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts facts = plain(fleet, "q");

    fleet_nodes(fleet, "8");
    facts.state = QUEUE_CLOSED;
    fleet_queue(fleet, facts);
    resident_in(fleet, "job", "n0", "q");
    assert_string_equal(fleet_settle(fleet), "");
    facts.state = QUEUE_DRAINING;
    fleet_queue(fleet, facts);
    assert_string_equal(fleet_settle(fleet), "released job, evict job-0");
}

static void test_flavors_are_taken_in_order_or_to_avoid_borrowing(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts own = pool(fleet, "q", 8);

    two_zones(fleet);
    own.flavoring.shuns_borrowing = true;
    fleet_queue(fleet, own);
    fleet_queue(fleet, pool(fleet, "lender", 8));

    struct gang *first = job_in(fleet, "first", 1, "q");
    struct gang *second = job_in(fleet, "second", 1, "q");
    struct gang *third = job_in(fleet, "third", 1, "q");

    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, first), "a0");
    assert_string_equal(fleet_nodes_of(fleet, second), "b0");
    assert_string_equal(fleet_nodes_of(fleet, third), "a1");
    assert_string_equal(engine_admission(second, fleet->arena).sets[0].flavors[0], "zb");
}

static void test_an_outline_holds_room_for_pods_that_come_in_time(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");

    struct gang *gang = outlined(fleet, "job", (struct member_set){.count = 2}, false);

    fleet_settle(fleet);
    fleet_job(fleet, "thief", 1, 8);
    fleet_restart(fleet);
    assert_string_equal(fleet_after(fleet, 29 * MINUTE), "");
    assert_int_equal(engine_admission(gang, fleet->arena).sets[0].count, 2);
    fleet_pods(fleet, gang, 2, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "started job");
    assert_string_equal(fleet_after(fleet, HOUR), "");
    assert_int_equal(engine_admission_state(gang), ADMISSION_HELD);
}

static void test_an_outline_whose_pods_never_come_lets_go(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");

    struct gang *templated = outlined(fleet, "templated", (struct member_set){.count = 1}, false);
    struct gang *guessed = outlined(fleet, "guessed", (struct member_set){.count = 1}, true);

    fleet_settle(fleet);
    fleet_job(fleet, "next", 2, 8);
    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_after(fleet, 30 * MINUTE), "released templated, started next");
    assert_int_equal(engine_admission_state(templated), ADMISSION_NONE);
    assert_int_equal(engine_admission_state(guessed), ADMISSION_INVITED);
}

static void test_a_guess_is_invited_for_lack_of_nodes_and_not_of_quota(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8");
    fleet_queue(fleet, capped(fleet, "q", NULL, 16));

    struct gang *two = outlined(fleet, "two", (struct member_set){.count = 2}, true);
    struct gang *three = outlined(fleet, "three", (struct member_set){.count = 3}, true);

    fleet_enqueue(fleet, two, "q");
    fleet_enqueue(fleet, three, "q");
    job_in(fleet, "one", 1, "q");
    assert_string_equal(fleet_settle(fleet), "started one");
    assert_int_equal(engine_admission_state(two), ADMISSION_INVITED);
    assert_int_equal(engine_admission_state(three), ADMISSION_NONE);
    expect(fleet, three, "WaitingForPods: it has 0 of the 3 pods that it needs, and is not let in");
}

static void test_a_small_guess_is_no_way_to_jump_the_line(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");
    fleet_resident(fleet, "running", 0, 8, "n0");

    struct gang *cheat = outlined(fleet, "cheat", (struct member_set){.count = 1}, true);

    fleet_settle(fleet);
    fleet_urgent(fleet, "big", 3, 8, 1)->facts.manners.meek = true;
    fleet_settle(fleet);
    cheat->facts.minimum = 2;
    fleet_pods(fleet, cheat, 2, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
    expect(fleet, cheat, "Reserved");
}

static void test_an_outline_is_admitted_in_part_and_may_preempt(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8");

    struct gang *part = outlined(fleet, "part", (struct member_set){.count = 5, .least = 2}, false);

    fleet_settle(fleet);
    assert_int_equal(engine_admission(part, fleet->arena).sets[0].count, 3);

    struct gang *urgent = outlined(fleet, "urgent", (struct member_set){.count = 2}, false);

    urgent->facts.priority = 5;
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released part");
    fleet_after(fleet, 1);
    assert_int_equal(engine_admission_state(urgent), ADMISSION_HELD);
    assert_int_equal(engine_admission_state(part), ADMISSION_NONE);
}

#define STORY(test) cmocka_unit_test_setup_teardown(test, fleet_set_up, fleet_tear_down)

/* "large" is ahead of "small" in their queue, "small" is ahead of "other" by priority, and "other"
 * is ahead of "large", which is beyond its queue's share. */
static void test_the_promise_does_not_go_round_a_cycle_in_the_order(void **state)
{
    struct fleet *fleet = *state;
    struct quota two_nodes = unset();

    two_nodes.deserved = 16;
    fleet->settings.preemption.victims = VICTIMS_NONE;
    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, fleet_queue_facts(fleet, "a", NULL, two_nodes));
    fleet_queue(fleet, fleet_queue_facts(fleet, "b", NULL, two_nodes));
    fleet_resident(fleet, "old", 0, 8, "n0 n1 n2");
    fleet_enqueue(fleet, fleet_urgent(fleet, "large", 3, 8, 2), "a");
    fleet_enqueue(fleet, fleet_urgent(fleet, "small", 2, 8, 1), "a");
    job_in(fleet, "other", 2, "b");
    for (int round = 0; round < 3; round++) {
        assert_false(fleet_round(fleet)->unfinished);
        assert_string_equal(engine_reservation(fleet->engine).gang->facts.name, "other");
    }
}

static struct queue_facts guaranteed(struct fleet *fleet, const char *name, const char *parent,
                                     int gpus)
{
    struct quota quota = unset();

    quota.guarantee = gpus;
    return fleet_queue_facts(fleet, name, parent, quota);
}

static void test_places_in_line_keep_the_order_within_each_queue(void **state)
{
    struct fleet *fleet = *state;
    struct quota two_nodes = unset();
    struct gang *gangs[6];

    two_nodes.deserved = 16;
    fleet->settings.preemption.victims = VICTIMS_NONE;
    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, fleet_queue_facts(fleet, "a", NULL, two_nodes));
    fleet_queue(fleet, fleet_queue_facts(fleet, "b", NULL, two_nodes));
    fleet_resident(fleet, "old", 0, 8, "n0 n1 n2 n3");
    gangs[4] = fleet_enqueue(fleet, fleet_urgent(fleet, "small", 2, 8, 4), "a");
    gangs[1] = fleet_enqueue(fleet, fleet_urgent(fleet, "second", 1, 8, 2), "b");
    gangs[3] = fleet_enqueue(fleet, fleet_urgent(fleet, "large", 3, 8, 5), "a");
    gangs[0] = fleet_enqueue(fleet, fleet_urgent(fleet, "first", 1, 8, 3), "b");
    gangs[5] = fleet_enqueue(fleet, fleet_urgent(fleet, "tiny", 1, 8, 3), "a");
    gangs[2] = fleet_enqueue(fleet, fleet_urgent(fleet, "third", 1, 8, 1), "b");
    fleet_settle(fleet);
    for (int i = 0; i < 6; i++)
        assert_int_equal(engine_expected_start(fleet->engine, gangs[i]).place, i + 1);
}

static void test_what_an_idle_queue_is_guaranteed_is_in_no_other_share(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, plain(fleet, "org"));
    fleet_queue(fleet, guaranteed(fleet, "idle", "org", 16));
    fleet_queue(fleet, plain(fleet, "a"));
    resident_in(fleet, "a0", "n0", "a");
    resident_in(fleet, "a1", "n1", "a");
    job_in(fleet, "job", 1, "default");
    assert_string_equal(fleet_settle(fleet), "preempts job, released a1, evict a1-0");
}

static void test_a_guarantee_above_a_queues_weight_can_be_reclaimed(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, guaranteed(fleet, "q", NULL, 24));
    resident_in(fleet, "a0", "n0", "default");
    resident_in(fleet, "a1", "n1", "default");
    job_in(fleet, "job", 3, "q");
    assert_string_equal(fleet_settle(fleet), "preempts job, released a1, evict a1-0");
}

static void test_a_gang_preempts_and_reclaims_at_once_if_that_keeps_it_in_its_share(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, plain(fleet, "q"));
    resident_in(fleet, "own", "n0", "q");
    resident_in(fleet, "a", "n1 n2", "default");
    resident_in(fleet, "b", "n3", "default");
    job_in(fleet, "job", 2, "q")->facts.priority = 5;
    assert_string_equal(fleet_settle(fleet),
                        "preempts job, released own, evict own-0, released b, evict b-0");
    fleet_reap(fleet, true);
    assert_string_equal(fleet_settle(fleet), "started job");
    assert_string_equal(fleet_after(fleet, DAY), "");
}

static void test_a_gang_reclaims_once_its_share_has_grown(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8");
    fleet_queue(fleet, plain(fleet, "a"));
    fleet_queue(fleet, plain(fleet, "b"));
    fleet_enqueue(fleet, fleet_resident(fleet, "own", 0, 1, "n0"), "a");
    fleet_resident(fleet, "x", 0, 7, "n0");
    fleet_resident(fleet, "y", 0, 8, "n1");

    struct gang *hopeless = job_in(fleet, "hopeless", 3, "b");

    fleet_enqueue(fleet, fleet_urgent(fleet, "job", 1, 7, 5), "a");
    assert_string_equal(fleet_settle(fleet), "");
    assert_string_equal(fleet_after(fleet, MINUTE), "");
    fleet_delete_gang(fleet, hopeless);
    assert_string_equal(fleet_settle(fleet), "preempts job, released x, evict x-0");
}

static void test_growth_stops_at_another_queues_guarantee(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, guaranteed(fleet, "idle", NULL, 8));
    fleet_resident(fleet, "running", 0, 8, "n0");

    struct gang *elastic = fleet_job(fleet, "elastic", 3, 8);

    elastic->facts.minimum = 2;
    assert_string_equal(fleet_settle(fleet), "started elastic");
    assert_string_equal(fleet_nodes_of(fleet, elastic), "n1 n2");
}

static void test_fair_sharing_leaves_no_room_for_priority_between_queues(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts own = pool(fleet, "q", 4);

    own.preemption.fair = true;
    own.preemption.borrowing = PREY_LOWER;
    own.preemption.borrowing_up_to = 9;
    two_zones(fleet);
    fleet_queue(fleet, own);
    fleet_queue(fleet, pool(fleet, "other", 6));
    fleet_queue(fleet, pool(fleet, "lender", 6));
    resident_in(fleet, "a", "a0", "other");
    resident_in(fleet, "b", "b0", "other");
    job_in(fleet, "urgent", 2, "q")->facts.priority = 5;
    assert_string_equal(fleet_settle(fleet), "");
    own.preemption.fair = false;
    fleet_queue(fleet, own);
    assert_string_equal(fleet_after(fleet, SECOND), "preempts urgent, released a, evict a-0");
}

static void test_a_gang_that_has_cleared_its_share_lets_later_ones_borrow(void **state)
{
    struct fleet *fleet = *state;
    struct quota quota = unset();

    quota.deserved = 8;
    fleet_nodes(fleet, "8 8 8");
    fleet_queue(fleet, fleet_queue_facts(fleet, "q", NULL, quota));
    resident_in(fleet, "low", "n0", "q");

    struct gang *urgent = fleet_enqueue(fleet, fleet_urgent(fleet, "urgent", 1, 8, 5), "q");

    urgent->facts.manners.unpreemptible = true;
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
    job_in(fleet, "later", 1, "q");
    assert_string_equal(fleet_settle(fleet), "started later");
    fleet_reap(fleet, false);
    assert_string_equal(fleet_settle(fleet), "started urgent");
}

static void test_two_claims_do_not_call_each_other_off(void **state)
{
    struct fleet *fleet = *state;

    fleet_nodes(fleet, "8 8 8 8");
    fleet_queue(fleet, plain(fleet, "q"));
    resident_in(fleet, "own", "n0", "q")->facts.manners.grace = 5 * MINUTE;
    resident_in(fleet, "guest", "n1 n2 n3", "default")->facts.manners.grace = 5 * MINUTE;

    struct gang *first = fleet_enqueue(fleet, fleet_urgent(fleet, "first", 1, 8, 5), "q");

    job_in(fleet, "second", 1, "q");
    fleet_settle(fleet);
    for (int check = 0; check < 4; check++)
        assert_string_equal(fleet_after(fleet, MINUTE), "");
    fleet_after(fleet, MINUTE);
    fleet_reap(fleet, false);
    fleet_settle(fleet);
    assert_int_equal(engine_state(first), GANG_RUNNING);
}

static void test_a_queue_may_rather_preempt_than_take_its_next_flavor(void **state)
{
    struct fleet *fleet = *state;
    struct queue_facts own = pool(fleet, "q", 8);

    own.flavoring.preempts_first = true;
    two_zones(fleet);
    fleet_queue(fleet, own);
    resident_in(fleet, "low", "a0", "q");
    job_in(fleet, "urgent", 1, "q")->facts.priority = 5;
    assert_string_equal(fleet_settle(fleet), "preempts urgent, released low, evict low-0");
}

static void test_room_for_pods_that_are_to_come_counts_toward_the_idle_cap(void **state)
{
    struct fleet *fleet = *state;

    fleet->settings.idle_cap = 8;
    fleet_nodes(fleet, "8 8");

    struct gang *first = outlined(fleet, "first", (struct member_set){.count = 1}, true);
    struct gang *second = outlined(fleet, "second", (struct member_set){.count = 1}, true);

    fleet_settle(fleet);
    assert_int_equal(engine_admission_state(first), ADMISSION_HELD);
    assert_int_equal(engine_admission_state(second), ADMISSION_INVITED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORY(test_a_gang_that_waits_for_quota_reserves_nothing_and_starts_when_it_comes),
        STORY(test_later_gangs_leave_the_holder_its_quota),
        STORY(test_growth_and_repair_stay_within_quota),
        STORY(test_a_running_gang_stays_charged_to_the_queue_it_started_in),
        STORY(test_a_fault_in_the_tree_stops_only_its_part),
        STORY(test_nobody_passes_the_head_of_a_strict_queue),
        STORY(test_a_queue_of_higher_priority_goes_first),
        STORY(test_past_use_counts_across_a_restart),
        STORY(test_past_use_is_right_after_a_time_with_no_rounds),
        STORY(test_reclaim_stops_at_the_shares),
        STORY(test_priority_does_not_reach_into_another_queue),
        STORY(test_quota_is_freed_by_preempting_in_the_same_queue),
        STORY(test_room_that_changes_hands_is_shown_as_used_once),
        STORY(test_a_gang_that_is_not_preemptible_does_not_borrow),
        STORY(test_a_queue_holds_no_more_idle_room_than_its_cap),
        STORY(test_a_draining_queue_stops_its_gangs),
        STORY(test_flavors_are_taken_in_order_or_to_avoid_borrowing),
        STORY(test_an_outline_holds_room_for_pods_that_come_in_time),
        STORY(test_an_outline_whose_pods_never_come_lets_go),
        STORY(test_a_guess_is_invited_for_lack_of_nodes_and_not_of_quota),
        STORY(test_a_small_guess_is_no_way_to_jump_the_line),
        STORY(test_an_outline_is_admitted_in_part_and_may_preempt),
        STORY(test_the_promise_does_not_go_round_a_cycle_in_the_order),
        STORY(test_places_in_line_keep_the_order_within_each_queue),
        STORY(test_what_an_idle_queue_is_guaranteed_is_in_no_other_share),
        STORY(test_a_guarantee_above_a_queues_weight_can_be_reclaimed),
        STORY(test_a_gang_preempts_and_reclaims_at_once_if_that_keeps_it_in_its_share),
        STORY(test_a_gang_reclaims_once_its_share_has_grown),
        STORY(test_growth_stops_at_another_queues_guarantee),
        STORY(test_fair_sharing_leaves_no_room_for_priority_between_queues),
        STORY(test_a_gang_that_has_cleared_its_share_lets_later_ones_borrow),
        STORY(test_two_claims_do_not_call_each_other_off),
        STORY(test_a_queue_may_rather_preempt_than_take_its_next_flavor),
        STORY(test_room_for_pods_that_are_to_come_counts_toward_the_idle_cap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
