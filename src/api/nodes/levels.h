/* The levels of the topology, and where each node is in them. They come from the config if it names
 * any, else from a Kueue Topology, else from HyperNodes, else from the labels of known fabrics. The
 * zone stays on top, unless those levels take its place. */
#pragma once

#include "base/list.h"
#include "model/cluster.h"

struct arena;
struct config;
struct hypernodes;
struct node_record;
struct store;

#define ZONE_LABEL "topology.kubernetes.io/zone"
#define REGION_LABEL "topology.kubernetes.io/region"

/* The most levels under the zone. */
#define INNER_LEVELS_MAX (TREE_LEVELS_MAX - 1)

struct levels {
    /* From the config, or else from a Topology. Each level's alias is its label. */
    struct level_name configured[INNER_LEVELS_MAX];
    size_t configured_count;
    bool of_config;
    const char *clique_label;

    struct hypernodes *hypernodes; /* NULL unless they give the levels. */
    bool zoned;                    /* The zone is the first level. */

    /* The work of the next sync. */
    bool stale;              /* The config or a HyperNode has changed. */
    bool moved;              /* A node has come, gone or been relabelled. */
    struct list unpublished; /* The nodes that were derived. */
};

/* Takes the levels of `config`, copying them into `arena`. */
void levels_configure(struct levels *levels, struct arena *arena, const struct config *config);

/* Settles what the levels are, before nodes are derived. */
void levels_prepare(struct store *store);

/* Finds the node's place, and has levels_publish() put it into the cluster. */
void levels_place(struct store *store, struct node_record *node);

/* Gives the cluster its levels, and the nodes that were placed. */
void levels_publish(struct store *store);

/* Returns the name of the widest level whose tier, as Volcano counts them, is at most `tier`. */
const char *levels_name_of_tier(const struct levels *levels, int tier);

/* Frees what is left once the store is empty and synced. */
void levels_free(struct levels *levels);
