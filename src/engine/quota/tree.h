/* The queues as a tree of branches with purses. It is made afresh whenever a queue, a flavor or the
 * set of resources changes, and borrows nothing, so it outlasts changes to the model.
 *
 *                     root                  the cluster
 *              /       |        \
 *        default      org       cohort      a pool's purses stop at the top of its own tree
 *                    /   \      /    \
 *                   a     b    c      d
 *
 * A branch that is at fault hangs from the root, holds no guarantee, and admits nothing. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/purse.h"
#include "model/queue.h"

struct cluster;

struct branch {
    const struct tree *tree;
    const char *key;
    struct queue_facts facts; /* With its parents' `problem` and `state`, if they are worse. */
    struct branch *parent;    /* NULL for the root. */
    int depth;
    size_t index;
    struct list purses;
    struct map tabs;

    int workers; /* Gangs in it or below it that wait in line or hold room. */
    double past; /* Its mean dominant share so far, where that counts. */
};

struct tree {
    struct arena *arena;
    struct branch *root;
    struct list branches; /* Parents before their children, without the root. */
    struct map by_key;
    struct map flavors;    /* Name to its struct flavor_facts. */
    struct list resources; /* By the purses' `column`. */
    int64_t *capacity;     /* Likewise. */
    uint64_t node_revision;
    bool shares_are_stale;
};

/* Returns the tree of the cluster's queues, with nothing used. */
struct tree *tree_create(struct cluster *cluster);

/* Frees the tree, to which no hold may be charged. Accepts NULL. */
void tree_destroy(struct tree *tree);

/* Returns the branch with this key, or NULL. A NULL key is the default's, and `tree` may
 * be NULL. */
struct branch *tree_find(const struct tree *tree, const char *key);

/* Returns a branch's purse, or NULL. */
struct purse *branch_purse(const struct branch *branch, const char *flavor, const char *resource);

/* Moves two branches up to the children of their nearest common ancestor. Returns false, having
 * moved them, if one is the other or lies below it. */
bool branches_part(const struct branch **a, const struct branch **b);
