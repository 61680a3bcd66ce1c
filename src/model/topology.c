#include "model/topology.h"

#include <string.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "model/cluster.h"

/* Returns the widest level of the tree at which two nodes part, or TREE_LEVELS_MAX. */
static size_t first_difference(const struct node *a, const struct node *b)
{
    size_t tier = 0;

    while (tier < TREE_LEVELS_MAX && a->facts.places[tier].name == b->facts.places[tier].name &&
           a->facts.places[tier].scope == b->facts.places[tier].scope)
        tier++;
    return tier;
}

static int compare_nodes(const void *first, const void *second)
{
    const struct node *a = first;
    const struct node *b = second;
    size_t tier = first_difference(a, b);

    if (tier == TREE_LEVELS_MAX && a->facts.clique == b->facts.clique)
        return text_compare(a->name, b->name);
    if (tier == TREE_LEVELS_MAX)
        return text_compare(a->facts.clique, b->facts.clique);
    if (a->facts.places[tier].scope != b->facts.places[tier].scope)
        return text_compare(a->facts.places[tier].scope, b->facts.places[tier].scope);
    return text_compare(a->facts.places[tier].name, b->facts.places[tier].name);
}

static void order_nodes(struct topology *topology, const struct cluster *cluster)
{
    struct list present = {0};
    int *positions = arena_alloc(topology->arena, cluster->nodes.count, sizeof(int));

    for (size_t id = 0; id < cluster->nodes.count; id++) {
        struct node *node = cluster->nodes.items[id];

        positions[id] = -1;
        if (node && node->present)
            list_add(&present, node);
    }
    list_sort(&present, compare_nodes);

    int *ids = arena_alloc(topology->arena, present.count, sizeof(int));

    topology->nodes = arena_copy(topology->arena, present.items, present.count, sizeof(void *));
    topology->node_count = (int)present.count;
    for (int position = 0; position < topology->node_count; position++) {
        ids[position] = (int)topology->nodes[position]->id;
        positions[ids[position]] = position;
    }
    topology->ids = ids;
    topology->positions = positions;
    topology->id_count = cluster->nodes.count;
    list_free(&present);
}

/* A level in the making: for each position, its domain's number and name. */
struct partition {
    int *domain_at;
    const char **names;
    int count;
};

static void add_level(struct topology *topology, struct level_name name,
                      const struct partition *parts)
{
    struct domain *domains = arena_alloc(topology->arena, parts->count, sizeof(*domains));
    int *members = arena_alloc(topology->arena, topology->node_count, sizeof(int));
    int *next = arena_alloc(topology->arena, parts->count, sizeof(int));
    int used = 0;

    for (int position = 0; position < topology->node_count; position++) {
        domains[parts->domain_at[position]].name = parts->names[position];
        domains[parts->domain_at[position]].count++;
    }
    for (int i = 0; i < parts->count; i++) {
        domains[i].nodes = members + used;
        next[i] = used;
        used += domains[i].count;
    }
    for (int position = 0; position < topology->node_count; position++)
        members[next[parts->domain_at[position]]++] = position;
    topology->levels[topology->level_count++] = (struct level){
        .name = name.name,
        .alias = name.alias,
        .domains = domains,
        .domain_count = parts->count,
        .domain_at = arena_copy(topology->arena, parts->domain_at, used, sizeof(int)),
    };
}

static bool share_domain(const struct node *a, const struct node *b, size_t tier)
{
    while (tier < TREE_LEVELS_MAX && !b->facts.places[tier].name)
        tier++;
    return tier < TREE_LEVELS_MAX && first_difference(a, b) > tier;
}

/* Returns whether any node carries the tier. */
static bool part_by_tier(const struct topology *topology, size_t tier, struct partition *parts)
{
    bool carried = false;

    parts->count = 0;
    for (int position = 0; position < topology->node_count; position++) {
        const struct node *node = topology->nodes[position];

        if (position == 0 || !share_domain(topology->nodes[position - 1], node, tier))
            parts->count++;
        parts->domain_at[position] = parts->count - 1;
        parts->names[position] = node->facts.places[tier].name;
        carried |= parts->names[position] != NULL;
    }
    return carried;
}

/* Returns whether any node is in a clique. */
static bool part_by_clique(const struct topology *topology, struct partition *parts)
{
    struct map numbers = {0}; /* A clique's name to its first node's entry in `domain_at`. */

    parts->count = 0;
    for (int position = 0; position < topology->node_count; position++) {
        const char *clique = topology->nodes[position]->facts.clique;
        const int *known = clique ? map_get(&numbers, clique) : NULL;

        parts->domain_at[position] = known ? *known : parts->count++;
        parts->names[position] = clique;
        if (clique && !known)
            map_put(&numbers, clique, &parts->domain_at[position]);
    }

    bool carried = map_count(&numbers) > 0;

    map_clear(&numbers, NULL);
    return carried;
}

static void part_as_one(const struct topology *topology, struct partition *parts)
{
    parts->count = 1;
    for (int position = 0; position < topology->node_count; position++) {
        parts->domain_at[position] = 0;
        parts->names[position] = "cluster";
    }
}

static void part_by_node(const struct topology *topology, struct partition *parts)
{
    parts->count = topology->node_count;
    for (int position = 0; position < topology->node_count; position++) {
        parts->domain_at[position] = position;
        parts->names[position] = topology->nodes[position]->name;
    }
}

static bool splits_a_clique(const struct topology *topology, int level)
{
    const int *domain_at = topology->levels[level].domain_at;

    for (int position = 0; position < topology->node_count; position++) {
        const struct domain *clique = topology_domain(topology, topology->clique_level, position);

        if (domain_at[position] != domain_at[clique->nodes[0]])
            return true;
    }
    return false;
}

static void add_clique_level(struct topology *topology, struct partition *parts)
{
    topology->clique_level = topology->level_count;
    topology->clique_parent = topology->level_count - 1;
    add_level(topology, (struct level_name){.name = "clique"}, parts);
    while (splits_a_clique(topology, topology->clique_parent))
        topology->clique_parent--;
}

struct topology *topology_create(const struct cluster *cluster)
{
    struct arena *arena = arena_create();
    struct arena *scratch = arena_create();
    struct topology *topology = arena_alloc(arena, 1, sizeof(*topology));
    struct partition parts = {
        .domain_at = arena_alloc(scratch, cluster->nodes.count, sizeof(int)),
        .names = arena_alloc(scratch, cluster->nodes.count, sizeof(char *)),
    };

    topology->arena = arena;
    topology->clique_level = NO_LEVEL;
    order_nodes(topology, cluster);
    part_as_one(topology, &parts);
    add_level(topology, (struct level_name){.name = "cluster"}, &parts);
    for (size_t tier = 0; tier < cluster->level_count; tier++) {
        if (part_by_tier(topology, tier, &parts))
            add_level(topology, cluster->levels[tier], &parts);
    }
    if (part_by_clique(topology, &parts))
        add_clique_level(topology, &parts);
    topology->node_level = topology->level_count;
    part_by_node(topology, &parts);
    add_level(topology, (struct level_name){.name = "node"}, &parts);
    arena_destroy(scratch);
    return topology;
}

void topology_destroy(struct topology *topology)
{
    if (topology)
        arena_destroy(topology->arena);
}

int topology_position(const struct topology *topology, size_t id)
{
    return id < topology->id_count ? topology->positions[id] : -1;
}

int topology_find_level(const struct topology *topology, const char *name)
{
    for (int i = 0; i < topology->level_count; i++) {
        if (strcmp(topology->levels[i].name, name) == 0)
            return i;
    }
    for (int i = 0; i < topology->level_count; i++) {
        if (text_compare(topology->levels[i].alias, name) == 0)
            return i;
    }
    return NO_LEVEL;
}

const struct domain *topology_domain(const struct topology *topology, int level, int position)
{
    return &topology->levels[level].domains[topology->levels[level].domain_at[position]];
}

bool topology_nests(const struct topology *topology, int inner, int outer)
{
    if (inner == outer || inner == topology->node_level)
        return true;
    if (inner == topology->clique_level)
        return outer <= topology->clique_parent;
    return outer < inner;
}
