#include "live/held/held.h"

#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/engine.h"
#include "live/term.h"
#include "model/cluster.h"
#include "model/ledger.h"

static int64_t gpus_among(const struct amounts *amounts, const char *accelerator)
{
    return accelerator ? amounts_get(amounts, accelerator) : 0;
}

int64_t node_gpus(const struct node *node)
{
    return gpus_among(&node->facts.allocatable, requests_accelerator(&node->facts.allocatable));
}

int64_t pod_gpus(const struct pod *pod)
{
    return gpus_among(&pod->facts.shape->requests, pod->facts.shape->accelerator);
}

static void add(struct map *nodes, struct arena *arena, struct held_node held)
{
    if (held.node->present && !map_get(nodes, held.node->name))
        map_put(nodes, held.node->name, arena_copy(arena, &held, 1, sizeof(held)));
}

static struct held_node held_for_gang(const struct ledger *ledger, const struct node *node,
                                      int64_t start)
{
    const struct list *booked = &ledger->accounts[node->id].booked;
    struct held_node held = {.node = node, .from = start == TIME_NEVER ? 0 : start};

    for (size_t i = 0; i < booked->count; i++) {
        const struct hold *hold = booked->items[i];

        held.gpus =
            add_saturating(held.gpus, gpus_among(&hold->shape->requests, hold->shape->accelerator));
        held.wholly |= hold->exclusive;
    }
    held.wholly |= held.gpus > 0 && held.gpus >= node_gpus(node);
    if (held.wholly)
        held.gpus = node_gpus(node);
    return held;
}

struct map held_nodes(const struct term *term, struct arena *arena)
{
    const struct cluster *cluster = term->replica.cluster;
    struct reservation reservation = engine_reservation(term->engine);
    struct map nodes = {0};

    for (struct map_entry *entry = map_first(&cluster->windows); entry; entry = map_next(entry)) {
        const struct window *window = map_value(entry);
        int64_t start = window->facts.start;

        if (term_now(term) < start - window->facts.drain_before)
            continue;
        for (size_t i = 0; i < window->nodes.count; i++) {
            const struct node *node = window->nodes.items[i];

            add(&nodes, arena, (struct held_node){node, window, node_gpus(node), start, true});
        }
    }
    for (size_t i = 0; i < reservation.node_count; i++)
        add(&nodes, arena, held_for_gang(cluster->ledger, reservation.nodes[i], reservation.start));
    return nodes;
}
