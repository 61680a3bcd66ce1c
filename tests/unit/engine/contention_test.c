/* Random gangs contend in random trees of queues, with rounds only when the engine asks for them.
 * Whatever happens, evictions come to an end, and then there is nothing that a successor
 * would do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/admission.h"
#include "model/ledger.h"
#include "support/dice.h"
#include "support/fleet.h"
#include "support/unit.h"

enum {
    SEEDS = 60,
    EVENTS = 24,
    QUEUES = 4,
    NODES = 6,
    STORY_MAX = 40000,
};

#define CALM (6 * HOUR)

struct game {
    struct fleet *fleet;
    struct dice dice;
    int seed;
    int64_t begun;
    struct list gangs;
    struct buffer story;
};

static bool one_in(struct game *game, int count)
{
    return dice_roll(&game->dice, 1, count) == 1;
}

static const char *queue_name(struct game *game, int index)
{
    return arena_printf(game->fleet->arena, "q%d", index);
}

static const char *tell(struct game *game, const char *news)
{
    if (*news)
        buffer_printf(&game->story, "%6d s: %s\n", (int)((game->fleet->now - game->begun) / SECOND),
                      news);
    return news;
}

static void require(struct game *game, bool holds, const char *what)
{
    if (holds)
        return;
    for (size_t i = 0; i < game->gangs.count; i++) {
        struct gang *gang = game->gangs.items[i];

        buffer_printf(&game->story, "%s on %s: %s\n", gang->facts.name,
                      fleet_nodes_of(game->fleet, gang), fleet_explain(game->fleet, gang));
    }
    (void)fputs(buffer_text(&game->story), stderr);
    fail_msg("seed %d: %s", game->seed, what);
}

static int64_t maybe_gpus(struct game *game, int odds, int least, int most)
{
    return one_in(game, odds) ? 8 * dice_roll(&game->dice, least, most) : QUOTA_UNSET;
}

/* Makes it a pool in a cohort, with quota in two flavors, which are the zones. */
static void make_pool(struct game *game, struct queue_facts *facts)
{
    struct fleet *fleet = game->fleet;
    const char *flavors[] = {fleet_text(fleet, "a"), fleet_text(fleet, "b")};
    const char *resources[] = {fleet_text(fleet, FLEET_GPU), fleet_text(fleet, RESOURCE_CPU)};
    const char **kept = arena_copy(fleet->arena, resources, 2, sizeof(*resources));
    struct flavor_group group = {kept, 1, arena_copy(fleet->arena, flavors, 2, sizeof(void *)), 2};
    struct quota *quotas = arena_alloc(fleet->arena, 2, sizeof(*quotas));

    for (int i = 0; i < 2; i++) {
        struct label zone = {FLEET_ZONE, flavors[i]};
        struct flavor_facts flavor = {
            .labels = labels_make(fleet->cluster->strings, fleet->arena, &zone, 1)};

        cluster_put_flavor(fleet->cluster, flavors[i], &flavor);
        quotas[i] = quota_unset(flavors[i], resources[0]);
        quotas[i].deserved = maybe_gpus(game, 1, 0, 2);
        quotas[i].lending_limit = maybe_gpus(game, 6, 0, 0);
        quotas[i].borrowing_limit = maybe_gpus(game, 4, 1, 2);
        buffer_printf(&game->story, "%s has of %s %d, lends %d, borrows %d\n", facts->name,
                      flavors[i], (int)quotas[i].deserved, (int)quotas[i].lending_limit,
                      (int)quotas[i].borrowing_limit);
    }
    facts->pools = true;
    facts->reclaimable = true;
    facts->parent = facts->parent ? facts->parent : fleet_text(fleet, "cohort");
    facts->parent_title = facts->parent;
    facts->quotas = quotas;
    facts->quota_count = 2;
    facts->groups = arena_copy(fleet->arena, &group, 1, sizeof(group));
    facts->group_count = 1;
    facts->unmetered = &kept[1];
    facts->unmetered_count = 1;
    facts->flavoring = (struct flavor_policy){one_in(game, 3), one_in(game, 3)};
}

static void add_queue(struct game *game, int index)
{
    struct fleet *fleet = game->fleet;
    struct quota quota = quota_unset(NULL, NULL);
    const char *parent = index > 1 && one_in(game, 2) ? queue_name(game, 0) : NULL;

    quota.deserved = maybe_gpus(game, 3, 0, 3);
    quota.guarantee = maybe_gpus(game, 6, 1, 1);
    quota.ceiling = maybe_gpus(game, 4, 3, 5);

    struct queue_facts facts = fleet_queue_facts(fleet, queue_name(game, index), parent, quota);

    facts.weight *= dice_roll(&game->dice, 1, 3);
    facts.strict = one_in(game, 6);
    facts.reclaimable = !one_in(game, 6);
    facts.preemption.fair = game->seed % 4 == 0;
    facts.preemption.within = one_in(game, 5) ? PREY_LOWER_OR_NEWER : PREY_LOWER;
    facts.preemption.borrowing = one_in(game, 5) ? PREY_LOWER : PREY_NONE;
    facts.preemption.borrowing_up_to = 1;
    if (game->seed % 3 == 0)
        make_pool(game, &facts);
    fleet_queue(fleet, facts);
    buffer_printf(&game->story,
                  "%s in %s: weight %d, deserved %d, guarantee %d, ceiling %d, strict %d, "
                  "reclaimable %d, fair %d, within %d, borrowing %d\n",
                  facts.name, parent ? parent : "root", (int)facts.weight, (int)quota.deserved,
                  (int)quota.guarantee, (int)quota.ceiling, facts.strict, facts.reclaimable,
                  facts.preemption.fair, facts.preemption.within, facts.preemption.borrowing);
}

/* Its pods are made only once it is let in. */
static void outline(struct game *game, struct gang *gang)
{
    const struct pod *first = gang->pods.items[0];
    struct member_set set = {.shape = first->facts.shape, .count = gang->facts.minimum};

    gang->facts.outline.sets = arena_copy(game->fleet->arena, &set, 1, sizeof(set));
    gang->facts.outline.set_count = 1;
    while (gang->pods.count > 0)
        fleet_delete(game->fleet, gang->pods.items[0]);
}

static void make_pods(struct game *game)
{
    for (size_t i = 0; i < game->gangs.count; i++) {
        struct gang *gang = game->gangs.items[i];
        const struct member_set *set = gang->facts.outline.sets;

        if (set && gang->pods.count == 0 && engine_admission_state(gang) == ADMISSION_HELD)
            fleet_pods(game->fleet, gang, set->count, set->shape);
    }
}

/* A running pod reports a checkpoint, or is deleted. */
static void disturb_a_pod(struct game *game)
{
    struct fleet *fleet = game->fleet;
    struct pod *pod = fleet->pods.items[dice_roll(&game->dice, 0, (int)fleet->pods.count - 1)];
    const struct gang_facts *gang = &pod->facts.gang->facts;
    bool is_deleted = !gang->manners.unpreemptible && !gang->timing.movable && one_in(game, 2);

    if (!pod_is_active(pod))
        return;
    if (is_deleted)
        fleet_terminate(fleet, pod, MINUTE);
    else
        fleet_checkpoint(fleet, pod, fleet->now);
    tell(game, arena_printf(fleet->arena, "%s %s", pod->facts.name,
                            is_deleted ? "is deleted" : "checkpoints"));
}

static void add_gang(struct game *game, int number)
{
    struct fleet *fleet = game->fleet;
    int pods = dice_roll(&game->dice, 1, 3);
    int gpus = one_in(game, 3) ? 4 : 8;
    struct gang *gang = fleet_job(fleet, arena_printf(fleet->arena, "g%d", number), pods, gpus);
    struct gang_facts *facts = &gang->facts;

    fleet_enqueue(fleet, gang, queue_name(game, dice_roll(&game->dice, 1, QUEUES - 1)));
    facts->priority = dice_roll(&game->dice, 0, 2);
    facts->minimum = one_in(game, 4) ? 1 : pods;
    facts->rules.required = one_in(game, 4) ? fleet_text(fleet, "rack") : NULL;
    facts->manners.grace = one_in(game, 3) ? 5 * MINUTE : 0;
    facts->manners.unpreemptible = one_in(game, 10);
    facts->timing.movable = !facts->manners.unpreemptible && one_in(game, 4);
    facts->timing.limit = !facts->manners.unpreemptible && one_in(game, 6) ? HOUR : 0;
    if (one_in(game, 5))
        outline(game, gang);
    list_add(&game->gangs, gang);
    tell(game, arena_printf(fleet->arena,
                            "%s comes to %s: %d to %d pods of %d, priority %d, one rack %d, "
                            "grace %d, unpreemptible %d, movable %d, limit %d, outline %d",
                            facts->name, facts->queue, facts->minimum, pods, gpus, facts->priority,
                            facts->rules.required != NULL, facts->manners.grace != 0,
                            facts->manners.unpreemptible, facts->timing.movable,
                            facts->timing.limit != 0, (int)facts->outline.set_count));
}

static void end_gang(struct game *game, size_t index)
{
    struct gang *gang = game->gangs.items[index];

    tell(game, arena_printf(game->fleet->arena, "%s ends", gang->facts.name));
    list_swap_out(&game->gangs, index);
    fleet_delete_gang(game->fleet, gang);
}

/* Returns when the next pod that is terminating goes. */
static int64_t check_pods(struct game *game)
{
    int64_t next = TIME_NEVER;

    for (size_t i = 0; i < game->fleet->pods.count; i++) {
        const struct pod *pod = game->fleet->pods.items[i];

        if (!pod->facts.gone_by)
            continue;
        require(game, !pod->facts.gang->facts.manners.unpreemptible, "a gang is not preemptible");
        next = min64(next, pod->facts.gone_by);
    }
    return next;
}

/* Returns whether anything was done. */
static bool play_for(struct game *game, int64_t duration)
{
    struct fleet *fleet = game->fleet;
    int64_t end = fleet->now + duration;
    size_t told = game->story.length;

    for (;;) {
        if (engine_has_news(fleet->engine) || fleet->plan->wake <= fleet->now) {
            const char *news = tell(game, fleet_settle(fleet));

            require(game, !strstr(news, "rejected"), "a placement is rejected");
            require(game, !strstr(news, "and so on"), "rounds do not end");
            require(game, game->story.length < STORY_MAX, "evictions do not end");
            require(game, fleet->plan->wake > fleet->now, "the engine never sleeps");
        }

        int64_t reaping = check_pods(game);

        fleet->now = min64(end, min64(reaping, fleet->plan->wake));
        if (fleet->now == end)
            return game->story.length > told;
        make_pods(game);
        if (fleet->now == reaping)
            fleet_reap(fleet, true);
    }
}

static void restart(struct game *game)
{
    fleet_restart(game->fleet);
    tell(game, "a successor takes over");
}

static void come_to_rest(struct game *game)
{
    play_for(game, CALM);
    require(game, !play_for(game, CALM), "evictions do not end");
    restart(game);

    /* It may drain other nodes for the first gang in line, and so let an elastic one grow. */
    const char *news = tell(game, fleet_settle(game->fleet));

    require(game, !strstr(news, "started") && !strstr(news, "preempts"),
            "a successor finds something to do");
}

static void play(struct game *game)
{
    struct fleet *fleet = game->fleet;

    fleet->settings.preemption.min_runtime = one_in(game, 4) ? 10 * MINUTE : 0;
    fleet->settings.preemption.max_gpus_per_hour = one_in(game, 6) ? 32 : INT64_MAX;
    fleet->settings.defrag_interval = one_in(game, 4) ? 20 * MINUTE : 0;
    for (int i = 0; i < NODES; i++) {
        const char *side = i < NODES / 2 ? "a" : "b";

        fleet_node(fleet, (struct node_spec){arena_printf(fleet->arena, "n%d", i), .gpus = 8,
                                             .zone = side, .rack = side});
    }
    for (int i = 0; i < QUEUES; i++)
        add_queue(game, i);
    fleet_settle(fleet);
    for (int event = 0; event < EVENTS; event++) {
        if (game->gangs.count > 0 && one_in(game, 3))
            end_gang(game, (size_t)dice_roll(&game->dice, 0, (int)game->gangs.count - 1));
        else
            add_gang(game, event);
        if (fleet->pods.count > 0 && one_in(game, 3))
            disturb_a_pod(game);
        if (one_in(game, 16))
            add_queue(game, dice_roll(&game->dice, 0, QUEUES - 1));
        if (one_in(game, 12))
            restart(game);
        if (one_in(game, 5))
            come_to_rest(game);
        else
            play_for(game, dice_roll(&game->dice, 1, 300) * SECOND);
    }
    come_to_rest(game);
    while (game->gangs.count > 0)
        end_gang(game, 0);
    fleet_settle(fleet);
    require(game, fleet->cluster->ledger->entry_count == 0, "room is held for nobody");
}

static void play_seed(int seed)
{
    struct game game = {.fleet = fleet_create(), .dice = {(uint64_t)seed}, .seed = seed};

    game.begun = game.fleet->now;
    play(&game);
    list_free(&game.gangs);
    buffer_free(&game.story);
    fleet_destroy(game.fleet);
}

static void test_evictions_end_and_no_wake_up_is_missed(void **state)
{
    static const int that_once_failed[] = {229, 260, 292, 346, 361, 477, 492};
    const char *only = getenv("SEED");

    (void)state;
    if (only) {
        play_seed((int)strtol(only, NULL, 10));
        return;
    }
    for (int seed = 1; seed <= SEEDS; seed++)
        play_seed(seed);
    for (size_t i = 0; i < ARRAY_LEN(that_once_failed); i++)
        play_seed(that_once_failed[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_evictions_end_and_no_wake_up_is_missed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
