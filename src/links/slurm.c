#include "links/slurm.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"
#include "links/patch.h"
#include "links/slurm_conf.h"

struct vertex {
    const struct slurm_unit *unit;
    struct vertex *parent; /* The first switch that lists it. */
    size_t node_count;     /* Of those that it was the first to list. */
    const char *tiers[PATCH_TIERS_MAX];
};

struct tree {
    struct patch *patch;
    const struct slurm_conf *conf;
    struct vertex *vertices; /* One for each unit. */
    size_t count;
    struct map by_name;
    struct map homes; /* A node's name to the vertex that listed it first. */
};

static int index_units(struct tree *tree, struct error *err)
{
    for (size_t i = 0; i < tree->count; i++) {
        const struct slurm_unit *unit = tree->conf->units.items[i];
        const struct vertex *other = map_put(&tree->by_name, unit->name, &tree->vertices[i]);

        tree->vertices[i].unit = unit;
        if (other)
            return error_set(err, "line %d: %s is declared on line %d too", unit->line, unit->name,
                             other->unit->line);
    }
    return 0;
}

static int link_switches(struct tree *tree, struct error *err)
{
    bool noted = false;

    for (struct vertex *vertex = tree->vertices; vertex < tree->vertices + tree->count; vertex++) {
        const struct slurm_unit *unit = vertex->unit;

        for (size_t i = 0; i < unit->switches.count; i++) {
            const char *name = unit->switches.items[i];
            struct vertex *child = map_get(&tree->by_name, name);

            if (!child)
                return error_set(err, "line %d: Switches: no line declares the switch \"%.100s\"",
                                 unit->line, name);
            if (child == vertex)
                return error_set(err, "line %d: the switch %s is under itself", unit->line, name);
            if (!child->parent)
                child->parent = vertex;
            if (child->parent != vertex && !noted) {
                patch_note(tree->patch,
                           "%s is under both %s and %s; of the switches above one, "
                           "the first gives the label",
                           name, child->parent->unit->name, unit->name);
                noted = true;
            }
        }
    }
    return 0;
}

static int climb_switches(struct tree *tree, struct error *err)
{
    for (struct vertex *vertex = tree->vertices; vertex < tree->vertices + tree->count; vertex++) {
        int tier = 0;

        for (const struct vertex *above = vertex; above; above = above->parent) {
            if (tier == PATCH_TIERS_MAX)
                return error_set(err,
                                 "line %d: the switches above %s run in a circle, or make "
                                 "more than %d tiers",
                                 vertex->unit->line, vertex->unit->name, PATCH_TIERS_MAX);
            vertex->tiers[tier++] = above->unit->name;
        }
    }
    return 0;
}

/* Gives each run of `width` blocks a name at `tier`: that of its first and its last. */
static void name_runs(struct tree *tree, int tier, size_t width)
{
    struct error too_long;

    for (size_t first = 0; first < tree->count; first += width) {
        size_t end = width < tree->count - first ? first + width : tree->count;
        const char *from = tree->vertices[first].unit->name;
        const char *name =
            arena_printf(tree->patch->arena, "%s-%s", from, tree->vertices[end - 1].unit->name);

        if (end == first + 1 || patch_check_label(name, &too_long) < 0)
            name = from;
        for (size_t i = first; i < end; i++)
            tree->vertices[i].tiers[tier] = name;
    }
}

/* A larger block is a run of the file's blocks, as many as its size is times the first size. */
static int group_blocks(struct tree *tree, struct error *err)
{
    const char *sizes = tree->conf->block_sizes ? tree->conf->block_sizes : "1";
    const char *next = sizes;
    long base = 0;
    long previous = 0;

    for (int tier = 0; tier == 0 || *next; tier++) {
        char *end = NULL;
        long size = strtol(next, &end, 10);

        if (size <= previous || (previous && size % previous) || (*end && *end != ',') ||
            tier == PATCH_TIERS_MAX)
            return error_set(err,
                             "line %d: BlockSizes: \"%.100s\" is not up to %d rising sizes, "
                             "each a multiple of the one before",
                             tree->conf->block_sizes_line, sizes, PATCH_TIERS_MAX);
        base = base ? base : size;
        previous = size;
        next = end + (*end == ',');
        name_runs(tree, tier, (size_t)(size / base));
    }
    return 0;
}

/* On a fabric of rails, several leaf switches have the very same nodes, and are one rack. */
static bool is_twin(const struct tree *tree, const struct vertex *vertex,
                    const struct vertex *first)
{
    const struct list *nodes = &vertex->unit->nodes;

    for (size_t i = 0; i < nodes->count; i++) {
        if (map_get(&tree->homes, nodes->items[i]) != first)
            return false;
    }
    return !tree->conf->of_blocks && nodes->count == first->node_count;
}

static int add_nodes(struct tree *tree, struct vertex *vertex, struct error *err)
{
    const struct slurm_unit *unit = vertex->unit;

    for (size_t i = 0; i < unit->nodes.count; i++) {
        const char *name = unit->nodes.items[i];
        const struct vertex *home = map_put(&tree->homes, name, vertex);

        if (home && home != vertex)
            return error_set(err,
                             "line %d: the node %s is in %s, and in %s on line %d; a node has "
                             "one rack",
                             unit->line, name, unit->name, home->unit->name, home->unit->line);
        if (!home) {
            patch_add_node(tree->patch, name)->tiers = vertex->tiers;
            vertex->node_count++;
        }
    }
    return 0;
}

static int place_nodes(struct tree *tree, struct error *err)
{
    size_t twins = 0;

    for (struct vertex *vertex = tree->vertices; vertex < tree->vertices + tree->count; vertex++) {
        const struct list *nodes = &vertex->unit->nodes;
        const struct vertex *first = nodes->count ? map_get(&tree->homes, nodes->items[0]) : NULL;

        if (!first || !is_twin(tree, vertex, first)) {
            if (add_nodes(tree, vertex, err) < 0)
                return -1;
        } else if (twins++ == 0) {
            patch_note(tree->patch,
                       "%s has the same nodes as %s; such switches are one rack, "
                       "named after the first",
                       vertex->unit->name, first->unit->name);
        }
    }
    return map_count(&tree->homes) ? 0 : error_set(err, "it lists no nodes");
}

/* A tier above the spine that has every node in one domain says nothing. */
static void drop_root(struct tree *tree)
{
    for (int tier = PATCH_NAMED_TIERS; tier < PATCH_TIERS_MAX; tier++) {
        const char *only = NULL;
        bool parts = false;

        for (size_t i = 0; i < tree->count; i++) {
            const char *name = tree->vertices[i].node_count ? tree->vertices[i].tiers[tier] : NULL;

            parts |= name && only && name != only;
            only = name ? name : only;
        }
        for (size_t i = 0; i < tree->count && !parts; i++)
            tree->vertices[i].tiers[tier] = NULL;
        if (parts)
            patch_note(tree->patch,
                       "the label muster.dev/tier-%d counts as a level once "
                       "topology.levels in the config names it",
                       tier + 1);
    }
}

static int build(struct tree *tree, struct error *err)
{
    if (index_units(tree, err) < 0)
        return -1;
    if (tree->conf->of_blocks) {
        if (group_blocks(tree, err) < 0)
            return -1;
    } else if (link_switches(tree, err) < 0 || climb_switches(tree, err) < 0) {
        return -1;
    }
    if (place_nodes(tree, err) < 0)
        return -1;
    if (tree->conf->block_sizes && !tree->conf->of_blocks)
        patch_note(tree->patch, "BlockSizes means nothing in a file of switches");
    drop_root(tree);
    return 0;
}

int slurm_import(struct patch *patch, const char *text, size_t length, struct error *err)
{
    struct tree tree = {.patch = patch, .conf = slurm_conf_read(patch->arena, text, length, err)};

    if (!tree.conf)
        return -1;
    tree.count = tree.conf->units.count;
    tree.vertices = arena_alloc(patch->arena, tree.count, sizeof(*tree.vertices));

    int rc = build(&tree, err);

    map_clear(&tree.by_name, NULL);
    map_clear(&tree.homes, NULL);
    return rc;
}
