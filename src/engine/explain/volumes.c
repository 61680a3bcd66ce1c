#include "engine/explain/volumes.h"

#include "base/arena.h"
#include "engine/choose.h"
#include "engine/state.h"
#include "engine/volumes/usage.h"
#include "model/cluster.h"
#include "model/ledger.h"

static bool some_node_meets(const struct cluster *cluster, const struct node_choice *choice)
{
    for (size_t id = 0; id < cluster->nodes.count; id++) {
        const struct node *node = cluster->nodes.items[id];

        if (node && node->present && node_meets_choice(node, choice))
            return true;
    }
    return false;
}

/* Returns why a mount rules out every node, or NULL. */
static const char *check_mount(struct engine *engine, const struct usage *usage,
                               const struct mount *mount)
{
    const struct pod *holder = usage_of(usage, mount)->example;

    if (holder && (mount->need.traits.modes & ACCESS_ONE_POD)) {
        return arena_printf(engine->scratch, "the claim %s is ReadWriteOncePod, and pod %s uses it",
                            mount_name(mount), holder->facts.name);
    }
    for (size_t i = 0; mount->reach && i < mount->reach->choice_count; i++) {
        if (!some_node_meets(engine->cluster, &mount->reach->choices[i])) {
            return arena_printf(engine->scratch, "for the claim %s, no node matches its %s",
                                mount_name(mount), mount->reach->choices[i].what);
        }
    }
    return NULL;
}

/* Returns why one member can go nowhere, if more cannot than the gang can spare; else NULL. */
static const char *check_members(struct engine *engine, const struct demand *demand)
{
    const struct usage *usage =
        usage_create(engine->scratch, engine->cluster->ledger, demand->request.gang, demand->ready,
                     demand->ready_count);
    int spare = demand->ready_count - demand->need;

    for (int i = 0; i < demand->ready_count; i++) {
        const struct mounts *mounts = &demand->ready[i].pod->facts.mounts;
        const char *why = NULL;

        for (size_t j = 0; j < mounts->count && !why; j++)
            why = check_mount(engine, usage, &mounts->items[j]);
        if (why && spare-- == 0)
            return why;
    }
    return NULL;
}

static struct demand without_mounts(const struct demand *demand, struct arena *arena)
{
    struct demand bare = *demand;

    bare.ready = arena_copy(arena, demand->ready, demand->ready_count, sizeof(*bare.ready));
    for (int i = 0; i < bare.ready_count; i++) {
        bare.ready[i].pod = arena_copy(arena, demand->ready[i].pod, 1, sizeof(struct pod));
        bare.ready[i].pod->facts.mounts = (struct mounts){0};
    }
    return bare;
}

/* Returns what to blame if the demand fits only without its mounts, or NULL. */
static const char *compare(struct searcher *searcher, const struct demand *demand,
                           struct arena *arena)
{
    struct answer answer = choose(searcher, demand, demand->need, arena).answer;

    if (answer.verdict == VERDICT_FITS || !answer.particular || !answer.blame)
        return NULL;

    struct demand bare = without_mounts(demand, arena);

    return choose(searcher, &bare, bare.need, arena).answer.verdict == VERDICT_FITS ? answer.blame
                                                                                    : NULL;
}

static const char *check_searches(struct engine *engine, struct demand demand)
{
    const char *blame = compare(engine->searcher, &demand, engine->scratch);

    if (blame)
        return arena_printf(engine->scratch, "it would fit but for %s", blame);
    demand.request.hopeful = true;
    demand.request.shunned = NULL;
    blame = compare(engine_if_empty(engine), &demand, engine->scratch);
    return blame ? arena_printf(engine->scratch, "even empty nodes would not do, for %s", blame)
                 : NULL;
}

struct obstacle volumes_diagnose(struct engine *engine, const struct demand *demand)
{
    bool is_tied = false;
    bool is_contended = false;

    for (int i = 0; i < demand->ready_count; i++) {
        const struct mounts *mounts = &demand->ready[i].pod->facts.mounts;

        for (size_t j = 0; j < mounts->count; j++) {
            is_tied |= mounts->items[j].reach != NULL;
            is_contended |= storage_is_contended(&engine->cluster->storage, &mounts->items[j]);
        }
    }

    const char *why = is_tied || is_contended ? check_members(engine, demand) : NULL;

    if (!why && is_contended)
        why = check_searches(engine, *demand);
    return (struct obstacle){why ? REASON_VOLUME_UNAVAILABLE : REASON_NONE, why};
}
