/* The nodes that a trace is replayed on: made to measure, or copied from a cluster. */
#pragma once

#include "model/history.h"

struct error;

#define SITE_NODES_MAX 200000
#define SITE_NODE_GPUS_MAX 1024

struct site_layout {
    int nodes;
    int node_gpus;
    int nodes_per_rack;  /* 0 for no racks. */
    int racks_per_spine; /* 0 for no spines. */
};

/* Returns equal nodes n0, n1 and so on, in racks r0, r1 and spines s0, s1. */
struct site site_make(struct arena *arena, const struct site_layout *layout);

/* Returns which of a node's resources is its GPUs, or NULL. */
typedef const char *site_accelerator(const struct amounts *allocatable);

/* Copies the names, GPUs and places of the nodes that have GPUs; it is an error if none has.
 * Where `node_gpus` is 0, it becomes the size of the nodes that together hold the most GPUs. */
int site_copy(struct arena *arena, struct cluster *cluster, site_accelerator *accelerator,
              int node_gpus, struct site *site, struct error *err);

/* Copies the queues of a cluster. It is an error if there are none, or if one has flavors. */
int site_copy_queues(struct arena *arena, const struct cluster *cluster,
                     site_accelerator *accelerator, struct site *site, struct error *err);

/* Returns whether any node is in a domain of the level called `level`. */
bool site_has_level(const struct site *site, const char *level);

/* Returns whether no one domain of a level that the site has holds all these nodes. */
bool site_is_crossed(const struct site *site, const char *level, const int *nodes, int count);

/* Returns whether the empty site has room for so many pods. */
bool site_holds(const struct site *site, int pods, int pod_gpus);
