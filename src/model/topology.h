/* The topology: the present nodes in one fixed order, and their domains at each level.
 *
 *     level 0   cluster  [---------------------------]
 *     ...       spine    [-------------][------------]
 *               rack     [-----][------][-----][-----]
 *               clique   [--]  [----]      [---]        a partition of its own
 *     last      node      0 1 2 3 4 5 6  7 8 9 ...      positions
 *
 * The order is by path and then by name, so it does not depend on the order of events, and a
 * domain of the tree is a run of positions. Every node is in one domain at every level: where it
 * lacks a label, that domain is nameless and holds only the next narrower one. */
#pragma once

#include "model/node.h"

struct cluster;

#define LEVELS_MAX (TREE_LEVELS_MAX + 3)
#define NO_LEVEL (-1)
#define CLUSTER_LEVEL 0

struct domain {
    const char *name; /* NULL where its nodes lack the level's label. */
    const int *nodes; /* Positions, in rising order. */
    int count;
};

struct level {
    const char *name;
    const char *alias;
    const struct domain *domains; /* In the order of their first nodes. */
    int domain_count;
    const int *domain_at; /* By position. */
};

struct topology {
    struct arena *arena;
    struct node **nodes; /* By position. */
    const int *ids;      /* By position, each node's id. */
    int node_count;
    const int *positions; /* By node id, up to `id_count`; use topology_position(). */
    size_t id_count;
    struct level levels[LEVELS_MAX]; /* Widest first, without those that no node carries. */
    int level_count;
    int node_level;
    int clique_level;  /* NO_LEVEL if no node is in a clique. */
    int clique_parent; /* The narrowest level of the tree that splits no clique. */
};

/* Returns the topology of the cluster's present nodes. It borrows their names. */
struct topology *topology_create(const struct cluster *cluster);

/* Frees the topology. Accepts NULL. */
void topology_destroy(struct topology *topology);

/* Returns the position of the node with this id, or -1 if it is not present. */
int topology_position(const struct topology *topology, size_t id);

/* Returns the index of the level with this name or alias, or NO_LEVEL. */
int topology_find_level(const struct topology *topology, const char *name);

/* Returns the domain that holds `position` at `level`. */
const struct domain *topology_domain(const struct topology *topology, int level, int position);

/* Returns whether every domain of `inner` lies inside one domain of `outer`. */
bool topology_nests(const struct topology *topology, int inner, int outer);
