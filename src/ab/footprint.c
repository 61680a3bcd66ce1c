#include "ab/footprint.h"

#include "base/arena.h"
#include "base/number.h"
#include "model/cluster.h"

static struct list room_for(struct arena *arena, size_t count)
{
    return (struct list){.items = arena_alloc(arena, count, sizeof(void *)), .capacity = count};
}

/* Nodes that lack a level's label share it with none. */
static struct list name_domains(struct arena *arena, const struct footprint *footprint, int index)
{
    const struct level *level = &footprint->topology->levels[index];
    struct list names = room_for(arena, footprint->nodes.count);
    bool *seen = arena_alloc(arena, level->domain_count, sizeof(*seen));

    for (size_t i = 0; i < footprint->nodes.count; i++) {
        const struct node *node = footprint->nodes.items[i];
        int domain = level->domain_at[topology_position(footprint->topology, node->id)];

        if (!seen[domain] || !level->domains[domain].name)
            names.items[names.count++] = (void *)level->domains[domain].name;
        seen[domain] = true;
    }
    return names;
}

struct footprint footprint_of(struct arena *arena, struct cluster *cluster,
                              const struct berth *berths, size_t count)
{
    const struct topology *topology = cluster_topology(cluster);
    int *pods = arena_alloc(arena, topology->node_count, sizeof(*pods));
    struct footprint footprint = {
        .topology = topology,
        .berths = berths,
        .berth_count = count,
        .nodes = room_for(arena, count),
        .fewest_pods = (int)count,
    };

    for (size_t i = 0; i < count; i++) {
        const struct node *node = cluster_find_node(cluster, berths[i].node);

        if (node && node->present)
            pods[topology_position(topology, node->id)]++;
    }
    for (int position = 0; position < topology->node_count; position++) {
        if (pods[position] == 0)
            continue;
        footprint.nodes.items[footprint.nodes.count++] = topology->nodes[position];
        footprint.fewest_pods = (int)min64(footprint.fewest_pods, pods[position]);
        footprint.most_pods = (int)max64(footprint.most_pods, pods[position]);
    }
    for (int level = 0; level < topology->level_count; level++)
        footprint.domains[level] = name_domains(arena, &footprint, level);
    return footprint;
}

int footprint_wider_at(const struct footprint *far, const struct footprint *near)
{
    for (int level = 0; level < far->topology->level_count; level++) {
        if (far->domains[level].count > near->domains[level].count)
            return level;
    }
    return NO_LEVEL;
}

int footprint_within(const struct footprint *footprint)
{
    int level = footprint->topology->level_count - 1;

    while (level > CLUSTER_LEVEL && footprint->domains[level].count != 1)
        level--;
    return level;
}
