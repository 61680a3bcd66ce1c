/* The cluster itself, its levels, nodes and namespaces. Gangs and pods are in cluster_members.c. */
#include "model/cluster.h"

#include <assert.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/intern.h"
#include "base/text.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"
#include "model/topology.h"

struct cluster *cluster_create(void)
{
    struct cluster *cluster = xcalloc(1, sizeof(*cluster));

    cluster->strings = strings_create();
    cluster->ledger = ledger_create(cluster);
    return cluster;
}

static void free_node(struct cluster *cluster, struct node *node)
{
    map_remove(&cluster->nodes_by_name, node->name);
    cluster->nodes.items[node->id] = NULL;
    strings_drop(node->name);
    node->name = NULL;
    list_add(&cluster->spare_nodes, node);
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    assert(cluster->gangs.count == 0 && !cluster->watched);
    ledger_destroy(cluster->ledger);
    cluster_set_levels(cluster, NULL, 0);
    topology_destroy(cluster->topology);
    for (size_t id = 0; id < cluster->nodes.count; id++) {
        if (cluster->nodes.items[id])
            free_node(cluster, cluster->nodes.items[id]);
    }
    while (cluster->spare_nodes.count)
        free(list_pop(&cluster->spare_nodes));
    map_clear(&cluster->namespaces, free);
    map_clear(&cluster->queues, free);
    map_clear(&cluster->flavors, free);
    map_clear(&cluster->devices.answers, free);
    storage_free(&cluster->storage);
    list_free(&cluster->nodes);
    list_free(&cluster->spare_nodes);
    list_free(&cluster->ledgers);
    list_free(&cluster->gangs);
    list_free(&cluster->changed_gangs);
    strings_destroy(cluster->strings);
    free(cluster);
}

static void outdate_topology(struct cluster *cluster)
{
    topology_destroy(cluster->topology);
    cluster->topology = NULL;
    cluster->topology_revision++;
    cluster->node_revision++;
}

const struct topology *cluster_topology(struct cluster *cluster)
{
    if (!cluster->topology)
        cluster->topology = topology_create(cluster);
    return cluster->topology;
}

static bool has_levels(const struct cluster *cluster, const struct level_name *levels, size_t count)
{
    if (count != cluster->level_count)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (text_compare(levels[i].name, cluster->levels[i].name) != 0 ||
            text_compare(levels[i].alias, cluster->levels[i].alias) != 0)
            return false;
    }
    return true;
}

void cluster_set_levels(struct cluster *cluster, const struct level_name *levels, size_t count)
{
    assert(count <= TREE_LEVELS_MAX);
    if (has_levels(cluster, levels, count))
        return;
    for (size_t i = 0; i < TREE_LEVELS_MAX; i++) {
        struct level_name old = cluster->levels[i];
        struct level_name next = i < count ? levels[i] : (struct level_name){0};

        cluster->levels[i].name = strings_hold(cluster->strings, next.name);
        cluster->levels[i].alias = strings_hold(cluster->strings, next.alias);
        strings_drop(old.name);
        strings_drop(old.alias);
    }
    cluster->level_count = count;
    outdate_topology(cluster);
}

void cluster_announce_node(struct cluster *cluster, const struct node *node)
{
    for (size_t i = 0; i < cluster->ledgers.count; i++)
        ledger_follow_node(cluster->ledgers.items[i], node);
}

struct node *cluster_find_node(const struct cluster *cluster, const char *name)
{
    return map_get(&cluster->nodes_by_name, name);
}

static struct node *add_node(struct cluster *cluster, const char *name)
{
    struct node *node = list_pop(&cluster->spare_nodes);
    size_t id = node ? node->id : list_add(&cluster->nodes, NULL);

    if (!node)
        node = xcalloc(1, sizeof(*node));
    *node = (struct node){.name = strings_hold(cluster->strings, name), .id = id};
    cluster->nodes.items[id] = node;
    map_put(&cluster->nodes_by_name, name, node);
    cluster_announce_node(cluster, node);
    return node;
}

struct node *cluster_hold_node(struct cluster *cluster, const char *name)
{
    struct node *node = cluster_find_node(cluster, name);

    if (!node)
        node = add_node(cluster, name);
    node->references++;
    return node;
}

void cluster_drop_node(struct cluster *cluster, struct node *node)
{
    if (node && --node->references == 0 && !node->present)
        free_node(cluster, node);
}

/* A gang's life cycle looks at the nodes under it, for one to see that they no longer answer. */
void cluster_touch_gangs_on(struct cluster *cluster, const struct node *node)
{
    const struct list *holds = &cluster->ledger->accounts[node->id].holds;

    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        if (hold->gang)
            cluster_touch_gang(cluster, (struct gang *)hold->gang);
    }
}

static void change_node(struct cluster *cluster, struct node *node, const struct node_facts *facts,
                        bool present)
{
    bool same = node->present == present && node_facts_equal(&node->facts, facts);

    if (node->present != present || !node_places_equal(&node->facts, facts))
        outdate_topology(cluster);
    cluster->devices.linked_nodes += (facts->nvlinks.count > 0) - (node->facts.nvlinks.count > 0);
    node->facts = *facts;
    node->present = present;
    if (same)
        return;
    inventory_link(node);
    cluster->node_revision++;
    cluster_announce_node(cluster, node);
    cluster_touch_gangs_on(cluster, node);
}

void cluster_put_node(struct cluster *cluster, const char *name, const struct node_facts *facts)
{
    struct node *node = cluster_hold_node(cluster, name);

    change_node(cluster, node, facts, true);
    cluster_drop_node(cluster, node);
}

void cluster_remove_node(struct cluster *cluster, const char *name)
{
    struct node *node = cluster_hold_node(cluster, name);

    change_node(cluster, node, &(struct node_facts){0}, false);
    cluster_drop_node(cluster, node);
}

void cluster_avoid_node(struct cluster *cluster, struct node *node, bool avoided)
{
    node->avoided = avoided;
    cluster->node_revision++;
    cluster_announce_node(cluster, node);
}

void cluster_put_namespace(struct cluster *cluster, const char *name, const struct labels *labels)
{
    struct labels *old = map_remove(&cluster->namespaces, name);

    if (!old != !labels || (old && !labels_equal(old, labels)))
        cluster->ledger->revision++; /* Pod affinity may select namespaces by their labels. */
    free(old);
    if (labels) {
        struct labels *copy = xcalloc(1, sizeof(*copy));

        *copy = *labels;
        map_put(&cluster->namespaces, name, copy);
    }
}
