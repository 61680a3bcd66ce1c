#include "engine/search/bound.h"

#include <limits.h>

static int divide_up(int units, int each)
{
    return (units + each - 1) / (int)max64(each, 1);
}

/* Returns the fewest of `count` domains whose slots hold the units: the largest ones. */
static int fewest(const int *slots, int count, int units)
{
    int used = 0;

    for (int below = INT_MAX; units > 0;) {
        int size = 0;
        int equal = 0;

        for (int i = 0; i < count; i++) {
            if (slots[i] < below && slots[i] > size) {
                size = slots[i];
                equal = 0;
            }
            equal += slots[i] == size;
        }
        if (size == 0)
            break;
        equal = (int)min64(equal, divide_up(units, size));
        used += equal;
        units -= equal * size;
        below = size;
    }
    return used;
}

static int most_slots(const struct problem *problem, int level)
{
    int most = 0;

    if (level == problem->topology->node_level)
        return problem->room->most_slots;
    for (int i = 0; i < problem->topology->levels[level].domain_count; i++)
        most = (int)max64(most, problem->room->slots[level][i]);
    return most;
}

struct cost bound_of_level(const struct problem *problem, int level)
{
    struct cost bound = {{0}};

    /* Domains where the gang is already cost nothing. */
    for (int at = CLUSTER_LEVEL + 1; !problem->post_count && at < problem->topology->level_count;
         at++)
        cost_count(&bound, at,
                   at <= level ? 1 : divide_up(problem->units, most_slots(problem, at)));
    return bound;
}

struct cost bound_of_domain(struct problem *problem, int level, const struct domain *domain)
{
    const struct topology *topology = problem->topology;
    bool is_run = domain->nodes[domain->count - 1] - domain->nodes[0] < domain->count;
    struct cost bound = {{0}};

    for (int at = CLUSTER_LEVEL + 1; !problem->post_count && at < topology->level_count; at++) {
        const int *domain_at = topology->levels[at].domain_at;
        int first = domain_at[domain->nodes[0]];
        int count = domain_at[domain->nodes[domain->count - 1]] - first + 1;

        /* Only domains that nest all the way have consecutive numbers. */
        if (at <= level || !is_run || !topology_nests(topology, at, at - 1)) {
            cost_count(&bound, at, 1);
            continue;
        }
        cost_count(&bound, at, fewest(problem->room->slots[at] + first, count, problem->units));
        problem->steps += count;
    }
    return bound;
}
