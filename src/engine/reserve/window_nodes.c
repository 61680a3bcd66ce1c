#include "engine/reserve/window_nodes.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

struct option {
    int position;
    bool unreachable;
    bool held;
    size_t taints;
    int64_t free_at; /* Not before the window's start, since sooner is no better. */
};

static int compare_options(const void *first, const void *second)
{
    const struct option *a = first;
    const struct option *b = second;
    int order = compare64(a->unreachable, b->unreachable);

    if (order == 0)
        order = compare64(b->held, a->held);
    if (order == 0)
        order = compare64((int64_t)a->taints, (int64_t)b->taints);
    if (order == 0)
        order = compare64(a->free_at, b->free_at);
    return order ? order : compare64(a->position, b->position);
}

static int64_t free_at(const struct ledger *ledger, const struct node *node, int64_t earliest)
{
    const struct list *holds = &ledger->accounts[node->id].holds;

    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        if (hold_is_of_a_job(hold))
            earliest = max64(earliest, hold->until ? hold->until : TIME_NEVER);
    }
    return earliest;
}

static uint64_t overlapping(const struct window *window, const struct list *earlier)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < earlier->count && window->facts.node_count > 0; i++) {
        const struct window *other = earlier->items[i];

        if (other->facts.start < window->facts.end && window->facts.start < other->facts.end)
            bits |= other->bit;
    }
    return bits;
}

static bool *held_positions(struct engine *engine, const struct window *window)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    bool *held = arena_alloc(engine->scratch, topology->node_count, sizeof(bool));

    for (size_t i = 0; i < window->facts.held_count && !window->bit; i++) {
        const struct node *node = cluster_find_node(engine->cluster, window->facts.held[i]);

        if (node && node->present)
            held[topology_position(topology, node->id)] = true;
    }
    for (int position = 0; position < topology->node_count; position++)
        held[position] |= (topology->nodes[position]->windows & window->bit) != 0;
    return held;
}

/* Lists the nodes that the window may have, the best first, and returns how many there are. */
static int list_options(struct engine *engine, const struct window *window, uint64_t taken,
                        struct option *options)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    const bool *held = held_positions(engine, window);
    int count = 0;

    for (int position = 0; position < topology->node_count; position++) {
        const struct node *node = topology->nodes[position];

        if ((node->windows & taken) ||
            !selector_matches(&window->facts.selector, &node->facts.labels, node->name))
            continue;
        options[count++] = (struct option){
            .position = position,
            .unreachable = node->facts.unreachable,
            .held = held[position],
            .taints = node->facts.taint_count,
            .free_at = free_at(engine->cluster->ledger, node, window->facts.start),
        };
    }
    qsort(options, count, sizeof(*options), compare_options);
    return count;
}

/* Takes the best options from the first domain that has `wanted` of them. */
static bool take_options(struct engine *engine, int level, const struct option *options, int count,
                         int wanted, struct list *nodes)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    const int *domain_at = topology->levels[level].domain_at;
    int *counts = arena_alloc(engine->scratch, topology->levels[level].domain_count, sizeof(int));
    bool *seen = arena_alloc(engine->scratch, topology->node_count, sizeof(bool));

    for (int i = 0; i < count; i++) {
        const struct domain *domain = topology_domain(topology, level, options[i].position);

        seen[options[i].position] = true;
        if (++counts[domain_at[options[i].position]] < wanted || (!domain->name && wanted > 1))
            continue;
        for (int n = 0; n < domain->count; n++) {
            if (seen[domain->nodes[n]])
                list_add(nodes, topology->nodes[domain->nodes[n]]);
        }
        return true;
    }
    return false;
}

const char *window_nodes_choose(struct engine *engine, const struct window *window,
                                const struct list *earlier, struct list *nodes)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    const char *required = window->facts.required;
    int level = required ? topology_find_level(topology, required) : CLUSTER_LEVEL;
    uint64_t taken = overlapping(window, earlier);
    struct option *options = arena_alloc(engine->scratch, topology->node_count, sizeof(*options));
    int count = list_options(engine, window, taken, options);
    int wanted = window->facts.node_count > 0 ? window->facts.node_count : count;

    if (level == NO_LEVEL)
        return arena_printf(engine->scratch, "this cluster has no level \"%s\"", required);
    if (wanted == 0)
        return "it selects no node";
    if (count < wanted) {
        return arena_printf(engine->scratch, "it needs %d node%s, and selects %d%s", wanted,
                            plural(wanted), count,
                            taken ? " that no other reservation holds then" : "");
    }
    if (!take_options(engine, level, options, count, wanted, nodes))
        return arena_printf(engine->scratch, "no %s has %d of the nodes that it selects", required,
                            wanted);
    return NULL;
}
