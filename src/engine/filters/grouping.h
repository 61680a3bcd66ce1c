/* A grouping numbers the nodes' values of one label, or their domains at one level, so that a
 * filter can keep its counts in a plain array. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"

struct cluster;

/* Some nodes, each with how many pods it has room for. */
struct supply {
    const int *positions;
    const int *slots;
    int count;
};

struct grouping {
    struct arena *arena;
    int *group_at; /* By position; -1 for a node that lacks the label. */
    int count;
    int *next_at;  /* By position: the nodes of each label's group make a ring. */
    bool has_gaps; /* Some node lacks the label. */

    /* What grouping_sum() found. */
    int *sums;     /* By group. */
    int *supplied; /* The groups whose sum is above zero. */
    int supplied_count;
};

/* The groupings that searches have asked for since a node last changed. Zeroed, it is empty. */
struct groupings {
    struct map by_key;
    uint64_t node_revision;
};

/* Returns the grouping by the node label `key`. It lasts for the search. */
struct grouping *grouping_by_label(struct groupings *groupings, struct cluster *cluster,
                                   const char *key);

/* Returns the grouping by domain, in which a node that lacks the level's label stands alone. */
struct grouping *grouping_by_level(struct groupings *groupings, struct cluster *cluster, int level);

/* Adds up the supply by group, and returns the slots on nodes that are in none. */
int grouping_sum(struct grouping *grouping, struct supply supply);

/* Returns the largest sum that grouping_sum() found. */
int grouping_largest_sum(const struct grouping *grouping);

/* Frees every grouping. */
void groupings_clear(struct groupings *groupings);
