#include "engine/search/order.h"

#include <stdlib.h>

#include "base/arena.h"

/* The searcher's marks say which domains the guide uses and, at the node level, which nodes are
 * listed already. */
static void mark(struct problem *problem, int position, bool value)
{
    for (int level = 0; level < problem->topology->level_count; level++)
        problem->searcher->marks[level][problem->topology->levels[level].domain_at[position]] =
            value;
}

static int compare_nearness(const void *first, const void *second, void *context)
{
    const struct problem *problem = context;

    for (int level = CLUSTER_LEVEL + 1; level < problem->topology->level_count; level++) {
        const bool *marks = problem->searcher->marks[level];
        const int *slots = problem->room->slots[level];
        int a = problem->topology->levels[level].domain_at[*(const int *)first];
        int b = problem->topology->levels[level].domain_at[*(const int *)second];
        bool near_a = marks[a] || problem->use[level][a];
        bool near_b = marks[b] || problem->use[level][b];

        if (near_a != near_b)
            return near_a ? -1 : 1;
        if (a != b)
            return slots[a] != slots[b] ? compare64(slots[b], slots[a]) : compare64(a, b);
    }
    return 0;
}

static bool has_room(struct problem *problem, int position, bool for_counted)
{
    const struct shape *tried = NULL;

    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];

        if (set->shape == tried || (set->counted && !for_counted))
            continue;
        problem->steps++;
        if (problem_slots(problem, set, position) > 0)
            return true;
        tried = set->shape;
    }
    return false;
}

static void add_nodes(struct problem *problem, struct order *order, struct scope scope,
                      bool for_counted)
{
    bool *listed = problem->searcher->marks[problem->topology->node_level];

    for (int i = 0; i < scope.count; i++) {
        if (!listed[scope.nodes[i]] && has_room(problem, scope.nodes[i], for_counted)) {
            listed[scope.nodes[i]] = true;
            order->nodes[order->count++] = scope.nodes[i];
        }
    }
}

static bool has_uncounted_pods(const struct problem *problem)
{
    for (int i = 0; i < problem->set_count; i++) {
        if (!problem->sets[i].counted)
            return true;
    }
    return false;
}

struct order order_nodes(struct problem *problem, struct scope scope, const struct guide *guide)
{
    const struct topology *topology = problem->topology;
    int outermost = has_uncounted_pods(problem) ? problem->widest : topology->node_level;
    int most = scope.count;

    for (int level = outermost; level < topology->node_level; level++)
        most += topology_domain(topology, level, scope.nodes[0])->count;

    struct order order = {.nodes = arena_alloc(problem->arena, most, sizeof(int))};
    int guided = guide ? guide->count : 0;

    for (; order.count < guided; order.count++) {
        order.nodes[order.count] = guide->nodes[order.count];
        mark(problem, guide->nodes[order.count], true);
    }
    add_nodes(problem, &order, scope, true);
    qsort_r(order.nodes + guided, order.count - guided, sizeof(int), compare_nearness, problem);
    order.scope_count = order.count;
    for (int level = topology->node_level - 1; level >= outermost; level--) {
        const struct domain *domain = topology_domain(topology, level, scope.nodes[0]);

        add_nodes(problem, &order, (struct scope){domain->nodes, domain->count}, false);
    }
    for (int i = 0; i < order.count; i++)
        mark(problem, order.nodes[i], false);
    return order;
}
