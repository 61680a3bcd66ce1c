#include "engine/filters/grouping.h"

#include "base/arena.h"
#include "base/number.h"
#include "model/cluster.h"
#include "model/topology.h"

static void destroy(void *grouping)
{
    arena_destroy(((struct grouping *)grouping)->arena);
}

void groupings_clear(struct groupings *groupings)
{
    map_clear(&groupings->by_key, destroy);
}

static struct grouping *find(struct groupings *groupings, const struct cluster *cluster,
                             const char *key)
{
    if (groupings->node_revision != cluster->node_revision)
        groupings_clear(groupings);
    groupings->node_revision = cluster->node_revision;
    return map_get(&groupings->by_key, key);
}

static struct grouping *add(struct groupings *groupings, const char *key, int node_count)
{
    struct arena *arena = arena_create();
    struct grouping *grouping = arena_alloc(arena, 1, sizeof(*grouping));

    grouping->arena = arena;
    grouping->group_at = arena_alloc(arena, node_count, sizeof(int));
    grouping->sums = arena_alloc(arena, node_count, sizeof(int));
    grouping->supplied = arena_alloc(arena, node_count, sizeof(int));
    map_put(&groupings->by_key, key, grouping);
    return grouping;
}

struct grouping *grouping_by_label(struct groupings *groupings, struct cluster *cluster,
                                   const char *key)
{
    const struct topology *topology = cluster_topology(cluster);
    struct grouping *grouping = find(groupings, cluster, key);
    struct map numbers = {0}; /* A value to its first node's entry in `group_at`. */

    if (grouping)
        return grouping;
    grouping = add(groupings, key, topology->node_count);
    grouping->next_at = arena_alloc(grouping->arena, topology->node_count, sizeof(int));
    for (int position = 0; position < topology->node_count; position++) {
        const char *value = labels_find(&topology->nodes[position]->facts.labels, key);
        const int *known = value ? map_get(&numbers, value) : NULL;

        grouping->group_at[position] = known ? *known : -1;
        grouping->next_at[position] = position;
        grouping->has_gaps |= !value;
        if (known) {
            int *after_first = &grouping->next_at[known - grouping->group_at];

            grouping->next_at[position] = *after_first;
            *after_first = position;
        } else if (value) {
            grouping->group_at[position] = grouping->count++;
            map_put(&numbers, value, &grouping->group_at[position]);
        }
    }
    map_clear(&numbers, NULL);
    return grouping;
}

struct grouping *grouping_by_level(struct groupings *groupings, struct cluster *cluster, int level)
{
    const struct topology *topology = cluster_topology(cluster);
    const char key[] = {' ', (char)('a' + level), '\0'}; /* No label has a space in it. */
    struct grouping *grouping = find(groupings, cluster, key);

    if (grouping)
        return grouping;
    grouping = add(groupings, key, topology->node_count);
    for (int position = 0; position < topology->node_count; position++) {
        const struct domain *domain = topology_domain(topology, level, position);
        bool is_new = !domain->name || domain->nodes[0] == position;

        grouping->group_at[position] =
            is_new ? grouping->count++ : grouping->group_at[domain->nodes[0]];
    }
    return grouping;
}

int grouping_sum(struct grouping *grouping, struct supply supply)
{
    int outside = 0;

    while (grouping->supplied_count > 0)
        grouping->sums[grouping->supplied[--grouping->supplied_count]] = 0;
    for (int i = 0; i < supply.count; i++) {
        int group = grouping->group_at[supply.positions[i]];

        if (group < 0 || supply.slots[i] == 0) {
            outside += supply.slots[i];
            continue;
        }
        if (grouping->sums[group] == 0)
            grouping->supplied[grouping->supplied_count++] = group;
        grouping->sums[group] += supply.slots[i];
    }
    return outside;
}

int grouping_largest_sum(const struct grouping *grouping)
{
    int64_t largest = 0;

    for (int i = 0; i < grouping->supplied_count; i++)
        largest = max64(largest, grouping->sums[grouping->supplied[i]]);
    return (int)largest;
}
