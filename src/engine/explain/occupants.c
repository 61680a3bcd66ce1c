#include "engine/explain/occupants.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

static struct occupant *occupant_of(struct map *found, const struct hold *hold, struct arena *arena)
{
    struct buffer key = {0};

    buffer_add_key_of(&key, hold->gang ? (const void *)hold->gang : hold->pod);

    struct occupant *occupant = map_get(found, buffer_text(&key));

    if (!occupant) {
        occupant = arena_alloc(arena, 1, sizeof(*occupant));
        *occupant = (struct occupant){
            .gang = hold->gang,
            .namespace = hold->gang ? hold->gang->facts.namespace : hold->pod->facts.namespace,
            .name = hold->gang ? hold->gang->facts.name : hold->pod->facts.name,
            .is_sure = true,
        };
        map_put(found, buffer_text(&key), occupant);
    }
    buffer_free(&key);
    return occupant;
}

/* A pod that is asked to checkpoint goes when the grace ends, unless it is spared. */
static int64_t expected_end(const struct engine *engine, const struct hold *hold)
{
    const struct life *life = hold->gang ? hold->gang->life : NULL;
    bool is_doomed = life && hold->pod && hold->pod->doomed;

    return time_earlier(limit_expected_end(engine, hold), is_doomed ? life->notice.deadline : 0);
}

static void add_hold(struct occupant *occupant, const struct engine *engine,
                     const struct hold *hold, int64_t amount)
{
    int64_t end = expected_end(engine, hold);

    occupant->amount = add_saturating(occupant->amount, amount);
    occupant->until = max64(occupant->until, end ? end : TIME_NEVER);
    occupant->is_sure &= end && end == hold->until;
}

static int compare_occupants(const void *first, const void *second)
{
    const struct occupant *a = first;
    const struct occupant *b = second;

    if (a->until != b->until)
        return compare64(a->until, b->until);
    if (a->amount != b->amount)
        return compare64(b->amount, a->amount);
    if (text_compare(a->namespace, b->namespace) != 0)
        return text_compare(a->namespace, b->namespace);
    return text_compare(a->name, b->name);
}

static void list_occupants(struct inquiry *inquiry, const struct map *found, struct arena *arena)
{
    struct occupant *occupants = arena_alloc(arena, map_count(found), sizeof(*occupants));
    size_t count = 0;

    for (struct map_entry *entry = map_first(found); entry; entry = map_next(entry))
        occupants[count++] = *(struct occupant *)map_value(entry);
    qsort(occupants, count, sizeof(*occupants), compare_occupants);
    for (size_t i = 0; i < count; i++) {
        if (occupants[i].until == TIME_NEVER)
            occupants[i].until = 0;
    }
    inquiry->occupants = occupants;
    inquiry->occupant_count = count;
}

static bool is_in(const struct gang *gang, const struct branch *queue)
{
    const struct branch *branch = gang && gang->life ? gang->life->branch : NULL;

    while (branch && branch != queue)
        branch = branch->parent;
    return branch != NULL;
}

void occupants_find(struct inquiry *inquiry, struct engine *engine, const struct gang *gang,
                    const bool *chosen, const struct branch *queue, struct arena *arena)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    const struct ledger *ledger = engine->cluster->ledger;
    struct map found = {0};

    for (int position = 0; position < topology->node_count; position++) {
        const struct list *holds = &ledger->accounts[topology->ids[position]].holds;

        for (size_t i = 0; chosen[position] && i < holds->count; i++) {
            const struct hold *hold = holds->items[i];
            int64_t amount = amounts_get(&hold->shape->requests, inquiry->resource);

            if (amount > 0 && hold->gang != gang && (hold->gang || hold->pod) &&
                (!queue || is_in(hold->gang, queue)))
                add_hold(occupant_of(&found, hold, arena), engine, hold, amount);
        }
    }
    list_occupants(inquiry, &found, arena);
    map_clear(&found, NULL);
}
