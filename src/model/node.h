/* A node, and whether a pod's rules let it go there. */
#pragma once

#include "model/nvlinks.h"
#include "model/shape.h"

/* The most levels that may lie between a node and the whole cluster, the clique aside. */
#define TREE_LEVELS_MAX 8

/* Where a node is at one level of the tree. */
struct place {
    const char *name;  /* The domain's label value; NULL if the node has none at this level. */
    const char *scope; /* Tells apart equal names that the wider levels do not; often NULL. */
};

/* All strings are interned. A cordon, and a node that is not ready, come as their taints. */
struct node_facts {
    struct labels labels;
    struct amounts allocatable;
    struct amounts claimable; /* The part of it that only device claims can get. */
    const struct taint *taints;
    size_t taint_count;
    struct place places[TREE_LEVELS_MAX]; /* In the order of cluster_set_levels(). */
    const char *clique;                   /* Its NVLink domain across nodes, or NULL. */
    struct nvlinks nvlinks;
    bool unreachable; /* Its kubelet does not answer. */
    /* The key of the taint by which it announces its end, or NULL. It takes no new pods, whatever
     * they tolerate, and its gangs are asked to checkpoint. */
    const char *ending;
};

struct node {
    const char *name; /* Interned. */
    size_t id;        /* Small, and stable while the node lives: an index for dense arrays. */
    bool present;     /* False for a node that is known only because something still names it. */
    bool avoided;     /* The engine gives it no new pods for a while. */
    uint64_t windows; /* A bit for each window that holds it. */
    size_t references;
    struct node_facts facts;
    struct inventory *inventory; /* Its DRA devices, or NULL. */
};

/* Returns whether two nodes are at the same place in the topology. */
bool node_places_equal(const struct node_facts *a, const struct node_facts *b);

/* Returns whether the engine would treat two sets of facts alike. */
bool node_facts_equal(const struct node_facts *a, const struct node_facts *b);

/* Returns whether the node counts toward the cluster's capacity: it is there, ready and open. */
bool node_is_in_service(const struct node *node);

/* Returns whether a pod with these rules tolerates the taint. */
bool taint_is_tolerated(const struct taint *taint, const struct node_rules *rules);

/* Returns the first taint that keeps a pod with these rules off the node, or NULL. */
const struct taint *node_untolerated_taint(const struct node *node, const struct node_rules *rules);

/* Returns whether the node matches one of the choice's terms. */
bool node_meets_choice(const struct node *node, const struct node_choice *choice);

/* Returns whether a pod with these rules may go on the node, were it empty. */
bool node_admits(const struct node *node, const struct node_rules *rules);

/* Returns how much a pod with these rules likes the node; more is better. */
int64_t node_appeal(const struct node *node, const struct node_rules *rules);
