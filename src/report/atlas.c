#include "report/atlas.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"
#include "report/flaws.h"

const char *atlas_outage(const struct node *node)
{
    static const struct {
        const char *taint;
        const char *word;
    } outages[] = {
        {"node.kubernetes.io/unreachable", "unreachable"},
        {"node.kubernetes.io/not-ready", "not ready"},
        {"node.kubernetes.io/unschedulable", "cordoned"},
        {"muster.dev/unreadable", "unreadable"},
    };

    for (size_t i = 0; i < ARRAY_LEN(outages); i++) {
        for (size_t at = 0; at < node->facts.taint_count; at++) {
            if (strcmp(node->facts.taints[at].key, outages[i].taint) == 0)
                return outages[i].word;
        }
    }
    return node->facts.ending ? "going away" : NULL;
}

static struct gpu_stock count_gpus(const struct atlas *atlas, const struct node *node)
{
    const char *resource = atlas->options.accelerator(&node->facts.allocatable);
    struct gpu_stock stock = {0};
    int64_t unused = 0;

    if (resource) {
        stock.gpus = amounts_get(&node->facts.allocatable, resource);
        unused = max64(ledger_free(atlas->cluster->ledger, node, resource), 0);
    }
    if (atlas_outage(node))
        stock.offline = unused;
    else
        stock.free = unused;
    stock.idle_nodes = stock.gpus > 0 && stock.free == stock.gpus;
    return stock;
}

/* A node whose GPUs have gone missing is the one to look at. */
static bool should_have_gpus(const struct node *node)
{
    return node->facts.nvlinks.text || (node->inventory && node->inventory->stock.problem) ||
           text_compare(labels_find(&node->facts.labels, "nvidia.com/gpu.present"), "true") == 0;
}

static const struct gpu_stock *take_stock(const struct atlas *atlas)
{
    const struct topology *topology = atlas->topology;
    struct gpu_stock *stocks = arena_alloc(atlas->arena, topology->node_count, sizeof(*stocks));
    bool has_gpus = false;

    for (int position = 0; position < topology->node_count; position++) {
        stocks[position] = count_gpus(atlas, topology->nodes[position]);
        has_gpus |= stocks[position].gpus > 0;
    }
    for (int position = 0; position < topology->node_count; position++) {
        stocks[position].nodes = stocks[position].gpus > 0 || atlas->options.all_nodes ||
                                 !has_gpus || should_have_gpus(topology->nodes[position]);
    }
    return stocks;
}

const struct atlas *atlas_make(struct arena *arena, struct cluster *cluster,
                               const struct atlas_options *options)
{
    struct atlas *atlas = arena_alloc(arena, 1, sizeof(*atlas));

    *atlas = (struct atlas){
        .arena = arena,
        .cluster = cluster,
        .topology = cluster_topology(cluster),
        .options = *options,
    };
    atlas->stocks = take_stock(atlas);
    list_free_with(&atlas->flaws, arena);
    flaws_find(atlas, &atlas->flaws);
    return atlas;
}

struct gpu_stock atlas_stock(const struct atlas *atlas, const struct domain *domain)
{
    struct gpu_stock sum = {0};

    for (int i = 0; i < domain->count; i++) {
        const struct gpu_stock *stock = &atlas->stocks[domain->nodes[i]];

        sum.nodes += stock->nodes;
        sum.idle_nodes += stock->idle_nodes;
        sum.gpus = add_saturating(sum.gpus, stock->gpus);
        sum.free = add_saturating(sum.free, stock->free);
        sum.offline = add_saturating(sum.offline, stock->offline);
    }
    return sum;
}

struct list atlas_children(const struct atlas *atlas, int level, const struct domain *domain,
                           int *below)
{
    const struct topology *topology = atlas->topology;
    struct list children = {.items = arena_alloc(atlas->arena, domain->count, sizeof(void *))};

    *below = level + 1 + (level + 1 == topology->clique_level);
    for (int i = 0; i < domain->count;) {
        const struct domain *child = topology_domain(topology, *below, domain->nodes[i]);

        if (atlas_stock(atlas, child).nodes > 0)
            children.items[children.count++] = (void *)child;
        i += child->count;
    }
    return children;
}
