#include "engine/life/seats.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/number.h"
#include "model/cluster.h"
#include "model/ledger.h"

void seats_lift(const struct seats *seats, struct cluster *cluster)
{
    for (size_t i = 0; i < seats->kept.count; i++)
        ledger_remove(cluster->ledger, seats->kept.items[i]);
}

void seats_release(struct seats *seats, struct cluster *cluster)
{
    seats_lift(seats, cluster);
    list_free(&seats->kept);
}

void seats_clear(struct seats *seats, struct cluster *cluster)
{
    seats_release(seats, cluster);
    for (size_t i = 0; i < seats->count; i++) {
        cluster_drop_node(cluster, seats->items[i].node);
        sharing_drop(&seats->items[i].shape->sharing);
    }
    free(seats->items);
    *seats = (struct seats){0};
}

void seats_remember(struct seats *seats, struct cluster *cluster, const struct gang *gang)
{
    seats_clear(seats, cluster);
    seats->items = xcalloc(gang->pods.count, sizeof(*seats->items));
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (!pod_is_active(pod))
            continue;
        pod->node->references++;
        sharing_hold(&pod->facts.shape->sharing);
        seats->items[seats->count++] = (struct seat){.node = pod->node, .shape = pod->facts.shape};
        seats->controlled |= pod->facts.controlled;
    }
}

void seats_keep(struct seats *seats, struct cluster *cluster, const struct gang *gang,
                struct seat seat)
{
    struct hold kept = {
        .kind = HOLD_KEPT,
        .is_claim = seat.is_claim,
        .node = seat.node,
        .shape = seat.shape,
        .gang = gang,
        .exclusive = gang->facts.rules.exclusive,
    };

    list_add(&seats->kept, ledger_add(cluster->ledger, &kept));
}

static int compare_seats(const void *first, const void *second)
{
    const struct seat *a = first;
    const struct seat *b = second;

    return compare64((int64_t)a->node->id, (int64_t)b->node->id);
}

/* Returns whether the gang holds less on a node than its seats up to this one took there. */
static bool is_vacant(const struct seats *seats, size_t index, const struct ledger *ledger,
                      const struct gang *gang)
{
    const struct seat *seat = &seats->items[index];
    const struct list *holds = &ledger->accounts[seat->node->id].holds;
    int lack = 0;

    for (size_t i = index + 1; i > 0 && seats->items[i - 1].node == seat->node; i--)
        lack += seats->items[i - 1].shape == seat->shape;
    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        lack -= hold->gang == gang && hold->shape == seat->shape;
    }
    return lack > 0;
}

void seats_keep_vacant(struct seats *seats, struct cluster *cluster, const struct gang *gang,
                       int most)
{
    seats_release(seats, cluster);
    if (seats->count == 0)
        return;
    qsort(seats->items, seats->count, sizeof(*seats->items), compare_seats);
    for (size_t i = 0; i < seats->count && (int)seats->kept.count < most; i++) {
        if (is_vacant(seats, i, cluster->ledger, gang))
            seats_keep(seats, cluster, gang, seats->items[i]);
    }
}

struct list seats_haunts(const struct seats *seats)
{
    struct list nodes = {0};
    bool by_accelerators = false;

    for (size_t i = 0; i < seats->count; i++)
        by_accelerators |= seats->items[i].shape->accelerator != NULL;
    for (size_t i = 0; i < seats->count; i++) {
        const struct seat *seat = &seats->items[i];

        if ((seat->shape->accelerator || !by_accelerators) &&
            node_admits(seat->node, seat->shape->rules))
            list_add(&nodes, seat->node);
    }
    return nodes;
}
