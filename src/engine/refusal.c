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
        .missing = choice->answer.missing,
        .particular = choice->answer.particular,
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
    int slots = 0;

    for (size_t i = 0; node && i < refusal->shapes.count && slots == 0; i++) {
        const struct shape *shape = refusal->shapes.items[i];

        slots = fit_resources(ledger, shape, node);
        if (slots > 0 && !node_admits(node, shape->rules))
            slots = 0;
    }
    return slots;
}

bool refusal_stands(struct refusal *refusal, const struct ledger *ledger)
{
    const struct recency *freed = &ledger->freed;
    int missing = refusal->missing;

    if (refusal->shapes.count == 0 ||
        refusal->topology_revision != ledger->cluster->topology_revision)
        return false;
    if (refusal->particular)
        return refusal->revision == ledger->revision;
    for (size_t id = recency_first(freed, refusal->freed_clock); id != RECENCY_END && missing > 0;
         id = recency_next(freed, id, refusal->freed_clock))
        missing -= slots_on(refusal, ledger, ledger->cluster->nodes.items[id]);
    if (missing <= 0)
        return false;
    refusal->missing = missing;
    refusal->freed_clock = freed->clock;
    return true;
}
