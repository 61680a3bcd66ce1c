/* Why a gang crosses. Nothing records what was free when it started, so this goes by what can still
 * be shown: that no domain could ever hold it, or none beside the pods that were there before. */
#include "base/arena.h"
#include "engine/explain/exclusions.h"
#include "engine/explain/inquiry.h"
#include "engine/explain/sieve.h"
#include "engine/explain/span.h"
#include "engine/layout.h"
#include "engine/life/life.h"
#include "engine/search/fit.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

struct crossing {
    const struct gang *gang;
    const struct topology *topology;
    struct layout layout;
    int level;
    const struct shape *shape; /* That of most of its pods that count, */
    int pods;                  /* and how many have it. */
    struct arena *arena;
};

static int count_placed(const struct gang *gang, const struct shape *shape)
{
    int count = 0;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        count += pod->hold && pod->facts.shape == shape;
    }
    return count;
}

static bool counts_more(const struct crossing *crossing, const struct shape *shape, int count)
{
    if (!crossing->shape || !crossing->shape->accelerator != !shape->accelerator)
        return !crossing->shape || shape->accelerator;
    return count > crossing->pods;
}

static void choose_shape(struct crossing *crossing)
{
    const struct list *pods = &crossing->gang->pods;
    struct list seen = {0};

    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i];

        if (!pod->hold || list_has(&seen, pod->facts.shape))
            continue;
        list_add(&seen, (void *)pod->facts.shape);

        int count = count_placed(crossing->gang, pod->facts.shape);

        if (counts_more(crossing, pod->facts.shape, count)) {
            crossing->shape = pod->facts.shape;
            crossing->pods = count;
        }
    }
    list_free(&seen);
}

static struct roomiest find_roomiest(const struct crossing *crossing, const struct ledger *ledger)
{
    const struct topology *topology = crossing->topology;
    struct asker asker = {.gang = crossing->gang, .exclusive = crossing->layout.exclusive};
    int *slots = arena_alloc(crossing->arena, topology->node_count, sizeof(int));

    for (int position = 0; position < topology->node_count; position++) {
        if (exclusions_within_pin(topology, &crossing->layout, position))
            slots[position] = fit_slots(ledger, crossing->shape, topology->nodes[position], asker);
    }
    return sieve_roomiest(topology, crossing->level, slots);
}

static bool came_later(const struct hold *hold, int64_t started)
{
    return started && (!hold->pod || !hold->pod->node || hold->pod->facts.started > started);
}

static struct roomiest find_roomiest_then(const struct crossing *crossing, struct ledger *ledger)
{
    int64_t started = crossing->gang->life->record.started;
    size_t mark = ledger_mark(ledger);
    struct list lifted = {0};

    for (size_t i = 0; i < ledger->entry_count; i++) {
        struct hold *hold = ledger->entries[i].hold;

        if (hold->gang == crossing->gang || came_later(hold, started))
            list_add(&lifted, hold);
    }
    while (lifted.count)
        ledger_remove(ledger, list_pop(&lifted));

    struct roomiest best = find_roomiest(crossing, ledger);

    ledger_undo(ledger, mark);
    list_free(&lifted);
    return best;
}

static const char *tell(const struct crossing *crossing, struct engine *engine)
{
    const struct level *level = &crossing->topology->levels[crossing->level];

    engine_if_empty(engine);

    struct roomiest best = find_roomiest(crossing, engine->empty_ledger);

    if (best.room < crossing->pods)
        return arena_printf(crossing->arena,
                            "no %s could hold it: even empty, the largest has room for %d of its "
                            "%d pods",
                            level->name, best.room, crossing->pods);
    best = find_roomiest_then(crossing, engine->cluster->ledger);
    if (best.room < crossing->pods)
        return arena_printf(crossing->arena,
                            "no %s had room: beside the pods that were there first, the best, %s, "
                            "holds %d of its %d pods",
                            level->name, level->domains[best.domain].name, best.room,
                            crossing->pods);
    return arena_printf(crossing->arena,
                        "%s %s has the resources for it, but they were taken or held when it was "
                        "placed, or its other constraints keep it out",
                        level->name, level->domains[best.domain].name);
}

const char *engine_why_crossed(struct engine *engine, const struct gang *gang, struct arena *arena)
{
    struct span span = span_measure(engine->cluster, gang, arena);
    struct crossing crossing = {
        .gang = gang, .topology = span.topology, .level = span.within + 1, .arena = arena};

    if (!gang->life || span.pods == 0 || crossing.level >= span.topology->node_level)
        return NULL;
    if (gang->facts.rules.spread)
        return arena_printf(arena, "it asks to be spread over %ss", gang->facts.rules.spread);
    if (layout_resolve(&crossing.layout, &gang->facts.rules, span.topology, false, arena).reason)
        return NULL;
    choose_shape(&crossing);
    return tell(&crossing, engine);
}
