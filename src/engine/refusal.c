#include "engine/refusal.h"

#include "engine/choose.h"
#include "engine/search/fit.h"
#include "model/cluster.h"
#include "model/ledger.h"

void refusal_forget(struct refusal *refusal)
{
    while (refusal->shapes.count)
        sharing_drop(&((const struct shape *)list_pop(&refusal->shapes))->sharing);
    list_free(&refusal->shapes);
}

void refusal_remember(struct refusal *refusal, const struct ledger *ledger,
                      const struct demand *demand, const struct choice *choice)
{
    refusal_forget(refusal);
    *refusal = (struct refusal){
        .gang = demand->request.anchor_count ? demand->request.gang : NULL,
        .missing = choice->answer.missing,
        .fragile = choice->answer.particular || choice->answer.fragile,
        .heeded_bookings = demand->request.access.heeds_bookings,
        .freed_clock = ledger->freed.clock,
        .revision = ledger->revision,
        .topology_revision = ledger->cluster->topology_revision,
    };
    for (int i = 0; i < demand->ready_count; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;

        if (!list_has(&refusal->shapes, shape)) {
            sharing_hold(&shape->sharing);
            list_add(&refusal->shapes, (void *)shape);
        }
    }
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

bool refusal_stands(const struct refusal *refusal, const struct ledger *ledger, int slack)
{
    if (refusal->shapes.count == 0 ||
        refusal->topology_revision != ledger->cluster->topology_revision)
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
