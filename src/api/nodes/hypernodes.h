/* Volcano's HyperNodes as levels. The lowest tier is called rack, the next spine, and each other
 * tier-N; a tier's `tierName` is its alias. Where several HyperNodes select one member, it is in
 * that of the lowest tier, and then in the first by name. */
#pragma once

#include "api/record.h"

struct hypernode;

/* An index of all HyperNodes, which lasts until one of them changes. */
struct hypernodes {
    struct arena *arena;                        /* Holds all of it. */
    struct level_name levels[INNER_LEVELS_MAX]; /* Widest first. */
    int tiers[INNER_LEVELS_MAX];
    size_t level_count;
    struct map by_node;    /* Those that name a node exactly, by that name. */
    struct list selecting; /* Those that select nodes by a pattern or labels, in order. */
};

extern const struct record_type hypernode_type;

/* Returns a new index, or NULL if there are no HyperNodes. */
struct hypernodes *hypernodes_index(struct store *store);

/* Returns the HyperNode that a node is in, or NULL. `index` may be NULL. */
const struct hypernode *hypernodes_find(const struct hypernodes *index, const char *node,
                                        const struct labels *labels);

/* Writes a HyperNode, and those that it is in, at their levels in `path`. Accepts NULL. */
void hypernode_write_path(const struct hypernode *hypernode, struct place *path);

/* Returns the name of the outermost HyperNode that this one is in. */
const char *hypernode_root(const struct hypernode *hypernode);
