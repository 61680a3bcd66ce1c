/* The model: nodes, pods and gangs as the engine sees them. It persists and takes deltas.
 *
 * A driver describes each thing by its facts. The cluster copies the struct and borrows all that
 * it points to, so that memory must last until the next update or the removal has returned. An
 * update that changes nothing causes no work in the engine, and nor does a finished pod that is in
 * no gang. Nothing here may be called during a round. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/budget.h"
#include "model/decrees.h"
#include "model/devices/index.h"
#include "model/gang.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/queue.h"
#include "model/storage.h"
#include "model/window.h"

struct ledger;
struct topology;

/* A level of the tree. Rules may use either name; reports use the first. */
struct level_name {
    const char *name;
    const char *alias; /* May be NULL. */
};

/* Read these freely, and change them only through the functions below. */
struct cluster {
    struct strings *strings;
    struct shapes shapes;
    struct ledger *ledger; /* Who holds which room now. */
    struct list ledgers;   /* That one, and every other that follows the nodes. */

    struct map nodes_by_name;
    struct list nodes;       /* By id; NULL where an id is free. */
    struct list spare_nodes; /* Those that have gone, whose ids can be used again. */
    uint64_t node_revision;  /* Rises with every change to a node. */

    struct level_name levels[TREE_LEVELS_MAX];
    size_t level_count;
    struct topology *topology; /* NULL while it is out of date; use cluster_topology(). */
    uint64_t topology_revision;

    struct map namespaces; /* Name to its struct labels. */
    struct map windows;    /* By name. */
    uint64_t window_revision;
    struct map queues;       /* Key to its struct queue_facts. */
    struct map flavors;      /* Name to its struct flavor_facts. */
    uint64_t queue_revision; /* Rises with every change to either. */
    struct map budgets;      /* Namespace to a map of its struct disruption_budget, by name. */
    uint64_t budget_revision;
    struct storage storage;
    struct device_index devices;
    struct decrees decrees;
    struct list gangs;
    struct map gangs_by_key;
    struct list changed_gangs; /* Those that the engine knows and has to look at again, or new. */
    bool watched;              /* An engine takes `changed_gangs`. */
};

/* Returns an empty cluster with no levels. */
struct cluster *cluster_create(void);

/* Frees the cluster, after its engine, its pods and gangs, and whatever else holds its strings or
 * shapes have gone. Accepts NULL. */
void cluster_destroy(struct cluster *cluster);

/* Names the levels of the tree, widest first, at most TREE_LEVELS_MAX. The names are copied. */
void cluster_set_levels(struct cluster *cluster, const struct level_name *levels, size_t count);

/* Returns the topology, which lasts until a node or a level next changes. */
const struct topology *cluster_topology(struct cluster *cluster);

/* Adds or updates the node called `name`. */
void cluster_put_node(struct cluster *cluster, const char *name, const struct node_facts *facts);

/* Removes a node, if it is there. Pods that are bound to it stay so. */
void cluster_remove_node(struct cluster *cluster, const char *name);

/* Returns the node called `name`, which may not be `present`, or NULL. */
struct node *cluster_find_node(const struct cluster *cluster, const char *name);

/* Returns the node called `name`, present or not, and keeps it until cluster_drop_node(). */
struct node *cluster_hold_node(struct cluster *cluster, const char *name);

/* Lets go of a node from cluster_hold_node(). Accepts NULL. */
void cluster_drop_node(struct cluster *cluster, struct node *node);

/* Keeps new pods off a node, or lets them on again. */
void cluster_avoid_node(struct cluster *cluster, struct node *node, bool avoided);

/* Sets a namespace's labels, which it borrows as it does facts, or with NULL forgets them. */
void cluster_put_namespace(struct cluster *cluster, const char *name, const struct labels *labels);

/* Tells every ledger that something about a node has changed. */
void cluster_announce_node(struct cluster *cluster, const struct node *node);

/* Adds or updates the window called `name`. */
void cluster_put_window(struct cluster *cluster, const char *name,
                        const struct window_facts *facts);

/* Removes a window, if it is there. All must be removed before the cluster is destroyed. */
void cluster_remove_window(struct cluster *cluster, const char *name);

/* Has a window, whose `bit` is set, hold one more node. The engine calls this. */
void cluster_book_node(struct cluster *cluster, struct window *window, struct node *node);

/* Has a window hold no node. The engine calls this. */
void cluster_vacate_window(struct cluster *cluster, struct window *window);

/* Adds or updates the queue with this key. A change has every gang looked at again. */
void cluster_put_queue(struct cluster *cluster, const char *key, const struct queue_facts *facts);

/* Removes a queue, if it is there. */
void cluster_remove_queue(struct cluster *cluster, const char *key);

/* Adds or updates a flavor. A queue that names one that is not there has a problem. */
void cluster_put_flavor(struct cluster *cluster, const char *name,
                        const struct flavor_facts *facts);

/* Removes a flavor, if it is there. */
void cluster_remove_flavor(struct cluster *cluster, const char *name);

/* Adds or updates a disruption budget. */
void cluster_put_budget(struct cluster *cluster, const char *name,
                        const struct budget_facts *facts);

/* Removes a budget, if it is there. All must be removed before the cluster is destroyed. */
void cluster_remove_budget(struct cluster *cluster, const char *namespace, const char *name);

/* Adds a gang with no pods. No other gang may have its key. */
struct gang *cluster_add_gang(struct cluster *cluster, const struct gang_facts *facts);

/* Returns the gang with this key, or NULL. */
struct gang *cluster_find_gang(const struct cluster *cluster, const char *key);

/* Replaces a gang's facts. */
void cluster_update_gang(struct cluster *cluster, struct gang *gang,
                         const struct gang_facts *facts);

/* Removes a gang, which must have no pods left. */
void cluster_remove_gang(struct cluster *cluster, struct gang *gang);

/* Sets when a gang ends, and with it its holds. The engine calls this. */
void cluster_retime_gang(struct cluster *cluster, struct gang *gang, int64_t ends_at);

/* Has the engine look at a gang again. */
void cluster_touch_gang(struct cluster *cluster, struct gang *gang);

/* Has the engine look again at each gang that holds room on a node. */
void cluster_touch_gangs_on(struct cluster *cluster, const struct node *node);

/* Frees a gang that is `removed`. The engine calls this after its last look. */
void cluster_free_gang(struct gang *gang);

/* Adds a pod. A pod that is made again under its old name is a new pod. */
struct pod *cluster_add_pod(struct cluster *cluster, const struct pod_facts *facts);

/* Replaces a pod's facts, which may move it to another gang. Room that the engine gave it stays
 * held until it is bound, finished or removed. */
void cluster_update_pod(struct cluster *cluster, struct pod *pod, const struct pod_facts *facts);

/* Removes and frees a pod. */
void cluster_remove_pod(struct cluster *cluster, struct pod *pod);
