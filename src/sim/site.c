#include "sim/site.h"

#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
#include "model/topology.h"

static const char *group_name(struct arena *arena, char letter, int member, int members_each)
{
    return members_each ? arena_printf(arena, "%c%d", letter, member / members_each) : NULL;
}

struct site site_make(struct arena *arena, const struct site_layout *layout)
{
    struct site_node *nodes = arena_alloc(arena, layout->nodes, sizeof(*nodes));

    for (int i = 0; i < layout->nodes; i++) {
        int rack = layout->nodes_per_rack ? i / layout->nodes_per_rack : -1;

        nodes[i] = (struct site_node){
            .name = group_name(arena, 'n', i, 1),
            .gpus = layout->node_gpus,
            .rack = rack,
            .places = {{.name = group_name(arena, 's', rack, layout->racks_per_spine)},
                       {.name = group_name(arena, 'r', i, layout->nodes_per_rack)}},
        };
    }
    return (struct site){
        .nodes = nodes,
        .node_count = layout->nodes,
        .node_gpus = layout->node_gpus,
        .most_gpus = layout->node_gpus,
        .gpus = (int64_t)layout->nodes * layout->node_gpus,
        .levels = {{.name = "spine"}, {.name = "rack"}},
        .level_count = 2,
    };
}

static struct site_node copy_node(struct arena *arena, const struct topology *topology,
                                  int position)
{
    const struct node *node = topology->nodes[position];
    int racks = topology_find_level(topology, "rack");
    bool in_rack = racks != NO_LEVEL && topology_domain(topology, racks, position)->name;
    struct site_node copy = {
        .name = arena_strdup(arena, node->name),
        .rack = in_rack ? topology->levels[racks].domain_at[position] : -1,
        .clique = arena_strdup(arena, node->facts.clique),
    };

    for (size_t i = 0; i < TREE_LEVELS_MAX; i++) {
        copy.places[i].name = arena_strdup(arena, node->facts.places[i].name);
        copy.places[i].scope = arena_strdup(arena, node->facts.places[i].scope);
    }
    return copy;
}

static int usual_size(const struct site *site)
{
    int64_t gpus[SITE_NODE_GPUS_MAX + 1] = {0};
    int usual = 0;

    for (int i = 0; i < site->node_count; i++) {
        int size = site->nodes[i].gpus;

        gpus[size] += size;
        if (gpus[size] > gpus[usual])
            usual = size;
    }
    return usual;
}

int site_copy(struct arena *arena, struct cluster *cluster, site_accelerator *accelerator,
              int node_gpus, struct site *site, struct error *err)
{
    const struct topology *topology = cluster_topology(cluster);
    struct site_node *nodes = arena_alloc(arena, topology->node_count, sizeof(*nodes));

    *site = (struct site){.nodes = nodes, .level_count = cluster->level_count};
    for (size_t i = 0; i < cluster->level_count; i++)
        site->levels[i].name = arena_strdup(arena, cluster->levels[i].name);
    for (int i = 0; i < topology->node_count; i++) {
        const struct amounts *allocatable = &topology->nodes[i]->facts.allocatable;
        const char *resource = accelerator(allocatable);
        int64_t gpus = resource ? amounts_get(allocatable, resource) : 0;

        if (gpus > SITE_NODE_GPUS_MAX || site->node_count == SITE_NODES_MAX)
            return error_set(err, "node %s: a replay takes at most %d nodes of at most %d GPUs",
                             topology->nodes[i]->name, SITE_NODES_MAX, SITE_NODE_GPUS_MAX);
        if (gpus == 0)
            continue;
        nodes[site->node_count] = copy_node(arena, topology, i);
        nodes[site->node_count++].gpus = (int)gpus;
        site->most_gpus = (int)max64(site->most_gpus, gpus);
        site->gpus += gpus;
    }
    if (site->node_count == 0)
        return error_set(err, "the manifests have no Node with GPUs in status.allocatable");
    if (node_gpus > site->most_gpus)
        return error_set(err, "--gpus-per-node: no node has more than %d", site->most_gpus);
    site->node_gpus = node_gpus ? node_gpus : usual_size(site);
    return 0;
}

static struct site_queue copy_queue(struct arena *arena, const struct queue_facts *facts,
                                    site_accelerator *accelerator)
{
    struct site_queue copy = {.facts = *facts, .gpus = quota_unset(NULL, NULL)};

    for (size_t i = 0; i < facts->quota_count; i++) {
        struct amount one = {facts->quotas[i].resource, 1};

        if (accelerator(&(struct amounts){&one, 1}))
            copy.gpus = facts->quotas[i];
    }
    copy.gpus.resource = NULL;
    copy.facts.name = arena_strdup(arena, facts->name);
    copy.facts.parent = arena_strdup(arena, facts->parent);
    copy.facts.title = NULL;
    copy.facts.quotas = NULL;
    copy.facts.quota_count = 0;
    return copy;
}

int site_copy_queues(struct arena *arena, const struct cluster *cluster,
                     site_accelerator *accelerator, struct site *site, struct error *err)
{
    struct site_queue *queues = arena_alloc(arena, map_count(&cluster->queues), sizeof(*queues));

    site->queues = queues;
    for (struct map_entry *entry = map_first(&cluster->queues); entry; entry = map_next(entry)) {
        const struct queue_facts *facts = map_value(entry);

        if (facts->pools)
            return error_set(err, "%s: a replay takes only Volcano's Queues", facts->title);
        if (facts->problem)
            return error_set(err, "%s: %s", facts->title, facts->problem);
        queues[site->queue_count++] = copy_queue(arena, facts, accelerator);
    }
    return site->queue_count ? 0 : error_set(err, "the manifests have no Queue");
}

/* Returns the depth of a level of the tree, or -1. */
static int depth_of(const struct site *site, const char *level)
{
    int depth = (int)site->level_count - 1;

    while (depth >= 0 && strcmp(site->levels[depth].name, level) != 0)
        depth--;
    return depth;
}

/* Returns the name of the node's domain, or NULL if it has none. */
static const char *domain_of(const struct site_node *node, const char *level, int depth)
{
    if (depth >= 0)
        return node->places[depth].name;
    if (strcmp(level, "clique") == 0)
        return node->clique;
    return strcmp(level, "node") == 0 ? node->name : NULL;
}

bool site_has_level(const struct site *site, const char *level)
{
    int depth = depth_of(site, level);

    for (int i = 0; i < site->node_count; i++) {
        if (domain_of(&site->nodes[i], level, depth))
            return true;
    }
    return false;
}

/* A domain of the tree is its whole path. */
static bool share_path(const struct site_node *a, const struct site_node *b, int depth)
{
    for (; depth >= 0; depth--) {
        if (text_compare(a->places[depth].name, b->places[depth].name) != 0 ||
            text_compare(a->places[depth].scope, b->places[depth].scope) != 0)
            return false;
    }
    return true;
}

bool site_is_crossed(const struct site *site, const char *level, const int *nodes, int count)
{
    int depth = depth_of(site, level);
    const struct site_node *first = &site->nodes[nodes[0]];
    const char *domain = domain_of(first, level, depth);

    for (int i = 1; i < count; i++) {
        const struct site_node *other = &site->nodes[nodes[i]];

        if (other != first &&
            (!domain || text_compare(domain, domain_of(other, level, depth)) != 0 ||
             !share_path(first, other, depth)))
            return true;
    }
    return false;
}

bool site_holds(const struct site *site, int pods, int pod_gpus)
{
    if (pods == 1)
        return pod_gpus <= site->most_gpus;
    for (int i = 0; i < site->node_count && pods > 0; i++)
        pods -= site->nodes[i].gpus / pod_gpus;
    return pods <= 0;
}
