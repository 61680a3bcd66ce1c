#include "api/nodes/levels.h"

#include <string.h>

#include "api/config.h"
#include "api/kueue/objects.h"
#include "api/nodes/fabrics.h"
#include "api/nodes/hypernodes.h"
#include "api/nodes/nodes.h"
#include "base/alloc.h"
#include "base/arena.h"

static const struct level_name detected[] = {{.name = "spine"}, {.name = "rack"}};

void levels_configure(struct levels *levels, struct arena *arena, const struct config *config)
{
    levels->configured_count = 0;
    levels->clique_label = NULL;
    levels->stale = true;
    for (size_t i = 0; i < config->level_count; i++) {
        struct level_name level = {arena_strdup(arena, config->levels[i].name),
                                   arena_strdup(arena, config->levels[i].label)};

        if (strcmp(level.name, "clique") == 0)
            levels->clique_label = level.alias;
        else if (levels->configured_count < INNER_LEVELS_MAX)
            levels->configured[levels->configured_count++] = level;
    }
    levels->of_config = levels->configured_count > 0;
}

/* Returns the levels under the zone, widest first. */
static const struct level_name *inner_levels(const struct levels *levels, size_t *count)
{
    if (levels->hypernodes) {
        *count = levels->hypernodes->level_count;
        return levels->hypernodes->levels;
    }
    *count = levels->configured_count ? levels->configured_count : ARRAY_LEN(detected);
    return levels->configured_count ? levels->configured : detected;
}

void levels_prepare(struct store *store)
{
    struct levels *levels = &store->levels;
    const struct map *nodes = &store->tables[KIND_NODE].records;

    if (!levels->stale)
        return;
    if (!levels->of_config)
        levels->configured_count = kueue_topology_levels(store, levels->configured);
    if (levels->hypernodes)
        list_add(&store->old_arenas, levels->hypernodes->arena);
    levels->hypernodes = levels->configured_count ? NULL : hypernodes_index(store);
    levels->moved = true;
    for (struct map_entry *entry = map_first(nodes); entry; entry = map_next(entry))
        ((struct node_record *)map_value(entry))->matched = false;
    record_touch_all(store, KIND_NODE);
    store->all_groups_stale = true;
}

void levels_place(struct store *store, struct node_record *node)
{
    struct levels *levels = &store->levels;
    const struct labels *labels = &node->facts.labels;

    if (!node->matched) {
        node->hypernode = hypernodes_find(levels->hypernodes, node->record.name, labels);
        node->matched = true;
        levels->moved = true;
    }
    memset(node->path, 0, sizeof(node->path));
    node->zone = fabric_zone(labels);
    node->facts.clique =
        levels->clique_label ? fabric_label(labels, levels->clique_label) : fabric_clique(labels);
    for (size_t i = 0; i < levels->configured_count; i++)
        node->path[i].name = fabric_label(labels, levels->configured[i].alias);
    if (levels->hypernodes)
        hypernode_write_path(node->hypernode, node->path);
    else if (!levels->configured_count)
        fabric_detect(store, node, &node->path[0], &node->path[1]);
    list_add(&levels->unpublished, node);
}

/* A HyperNode is one domain, so if one spans zones, the zone cannot be above it. */
static bool hypernodes_span_zones(const struct store *store)
{
    const struct map *nodes = &store->tables[KIND_NODE].records;
    struct map zones = {0};
    bool spans = false;

    for (struct map_entry *entry = map_first(nodes); entry && !spans; entry = map_next(entry)) {
        const struct node_record *node = map_value(entry);
        const struct node_record *other =
            node->hypernode ? map_put(&zones, hypernode_root(node->hypernode), (void *)node) : NULL;

        spans =
            other && (other->zone.name != node->zone.name || other->zone.scope != node->zone.scope);
    }
    map_clear(&zones, NULL);
    return spans;
}

static bool keeps_zone(const struct store *store)
{
    static const char *const replacements[] = {"zone", "region", ZONE_LABEL, REGION_LABEL, NULL};
    size_t count = 0;
    const struct level_name *inner = inner_levels(&store->levels, &count);

    for (size_t i = 0; i < count; i++) {
        if (word_index(inner[i].name, replacements) >= 0 ||
            (inner[i].alias && word_index(inner[i].alias, replacements) >= 0))
            return false;
    }
    return !store->levels.hypernodes || !hypernodes_span_zones(store);
}

static void publish_names(struct store *store)
{
    struct level_name names[TREE_LEVELS_MAX] = {{.name = "zone"}};
    size_t count = 0;
    const struct level_name *inner = inner_levels(&store->levels, &count);

    memcpy(names + store->levels.zoned, inner, count * sizeof(*inner));
    cluster_set_levels(store->cluster, names, count + store->levels.zoned);
}

static void publish_node(struct store *store, const struct node_record *node)
{
    struct node_facts facts = node->facts;

    facts.places[0] = node->zone;
    memcpy(facts.places + store->levels.zoned, node->path, sizeof(node->path));
    cluster_put_node(store->cluster, node->record.name, &facts);
}

void levels_publish(struct store *store)
{
    struct levels *levels = &store->levels;
    const struct map *nodes = &store->tables[KIND_NODE].records;
    bool was_zoned = levels->zoned;

    if (levels->moved) {
        levels->zoned = keeps_zone(store);
        publish_names(store);
    }
    if (levels->zoned != was_zoned) {
        for (struct map_entry *entry = map_first(nodes); entry; entry = map_next(entry))
            publish_node(store, map_value(entry));
    } else {
        for (size_t i = 0; i < levels->unpublished.count; i++)
            publish_node(store, levels->unpublished.items[i]);
    }
    levels->unpublished.count = 0;
    levels->stale = false;
    levels->moved = false;
}

const char *levels_name_of_tier(const struct levels *levels, int tier)
{
    size_t count = 0;
    const struct level_name *inner = inner_levels(levels, &count);

    if (!levels->hypernodes && (size_t)tier > count)
        return "cluster";
    for (size_t i = 0; i < count; i++) {
        if ((levels->hypernodes ? levels->hypernodes->tiers[i] : (int)(count - i)) <= tier)
            return inner[i].name;
    }
    return "node";
}

void levels_free(struct levels *levels)
{
    list_free(&levels->unpublished);
}
