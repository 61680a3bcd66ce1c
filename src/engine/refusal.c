#include "engine/refusal.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "engine/bid.h"
#include "engine/quota/shares.h"
#include "engine/search/fit.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

void refusal_forget(struct refusal *refusal)
{
    while (refusal->shapes.count)
        sharing_drop(&((const struct shape *)list_pop(&refusal->shapes))->sharing);
    list_free(&refusal->shapes);
    free(refusal->lacks);
    refusal->lacks = NULL;
    refusal->lack_count = 0;
    refusal->is_of_quota = false;
}

static void add_lack(struct refusal *refusal, const struct lack *lack)
{
    refusal->lacks = xreallocarray(refusal->lacks, refusal->lack_count + 1, sizeof(*lack));
    refusal->lacks[refusal->lack_count++] = *lack;
}

static void add_no_room(struct refusal *refusal, const struct way *way)
{
    const struct demand *demand = &way->demand;
    const struct answer *answer = &way->choice.answer;

    refusal->gang = demand->request.anchor_count ? demand->request.gang : NULL;
    refusal->missing =
        refusal->shapes.count ? (int)min64(refusal->missing, answer->missing) : answer->missing;
    refusal->fragile |= answer->particular || answer->fragile;
    refusal->heeded_bookings = demand->request.access.heeds_bookings;
    for (int i = 0; i < demand->ready_count; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;

        if (!list_has(&refusal->shapes, shape)) {
            sharing_hold(&shape->sharing);
            list_add(&refusal->shapes, (void *)shape);
        }
    }
}

void refusal_remember(struct refusal *refusal, const struct ledger *ledger, const struct bid *bid)
{
    refusal_forget(refusal);
    *refusal = (struct refusal){
        .is_of_quota = !bid_wants_room(bid),
        .freed_clock = ledger->freed.clock,
        .revision = ledger->revision,
        .topology_revision = ledger->cluster->topology_revision,
    };
    for (int i = 0; i < bid->count; i++) {
        if (bid->ways[i].choice.lack.kind)
            add_lack(refusal, &bid->ways[i].choice.lack);
        else
            add_no_room(refusal, &bid->ways[i]);
    }
}

bool refusal_is_known(const struct refusal *refusal)
{
    return refusal->shapes.count > 0 || refusal->lack_count > 0;
}

/* Counts all that fits on the node, not only what is new there, and so never too little. */
static int slots_on(const struct refusal *refusal, const struct ledger *ledger,
                    const struct node *node)
{
    /* A gang may join its own exclusive pods, which an asker that holds nothing may not. */
    struct asker asker = {.gang = refusal->gang, .access.heeds_bookings = refusal->heeded_bookings};
    int slots = 0;

    for (size_t i = 0; node && i < refusal->shapes.count && slots == 0; i++)
        slots = fit_slots(ledger, refusal->shapes.items[i], node, asker);
    return slots;
}

static int still_missing(const struct refusal *refusal, const struct ledger *ledger)
{
    const struct recency *freed = &ledger->freed;
    int missing = refusal->missing;

    for (size_t id = recency_first(freed, refusal->freed_clock); id != RECENCY_END && missing > 0;
         id = recency_next(freed, id, refusal->freed_clock))
        missing -= slots_on(refusal, ledger, ledger->cluster->nodes.items[id]);
    return missing;
}

static bool lacks_stand(const struct refusal *refusal, struct engine *engine, bool heeds_bookings)
{
    shares_update(engine);
    for (size_t i = 0; i < refusal->lack_count; i++) {
        if (!lack_stands(engine, &refusal->lacks[i], heeds_bookings))
            return false;
    }
    return true;
}

bool refusal_stands(const struct refusal *refusal, struct engine *engine, bool heeds_bookings,
                    int slack)
{
    const struct ledger *ledger = engine->cluster->ledger;

    if (!refusal_is_known(refusal) || !lacks_stand(refusal, engine, heeds_bookings))
        return false;
    if (refusal->shapes.count == 0)
        return true;
    if (refusal->topology_revision != ledger->cluster->topology_revision ||
        (refusal->heeded_bookings && !heeds_bookings))
        return false;
    if (refusal->revision == ledger->revision)
        return true;
    return !refusal->fragile && still_missing(refusal, ledger) > slack;
}

void refusal_catch_up(struct refusal *refusal, const struct ledger *ledger)
{
    refusal->missing = still_missing(refusal, ledger);
    refusal->freed_clock = ledger->freed.clock;
}
