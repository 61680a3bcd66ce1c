/* What `muster topology` shows: the tree with its free GPUs, and the flaws in the nodes' labels. */
#pragma once

#include "base/list.h"
#include "model/topology.h"

struct buffer;
struct json_writer;

/* The GPUs of a node or a domain. */
struct gpu_stock {
    int nodes;
    int idle_nodes; /* All their GPUs are free. */
    int64_t gpus;
    int64_t free;    /* No bound pod has them, and their node is in service. */
    int64_t offline; /* No bound pod has them, but their node takes no pods. */
};

struct atlas_options {
    /* Returns which of a node's resources are its GPUs, or NULL. */
    const char *(*accelerator)(const struct amounts *allocatable);
    /* Returns the key of the label by which a node's fabric names its rack, or NULL. */
    const char *(*fabric_rack)(const struct labels *labels);
    bool all_nodes; /* Else those with GPUs, if there are any. */
};

struct atlas {
    struct arena *arena;
    const struct cluster *cluster;
    const struct topology *topology;
    struct atlas_options options;
    const struct gpu_stock *stocks; /* By position. That of a node which is left out is zeroed. */
    struct list flaws;              /* Each a `struct flaw`. */
};

/* Surveys the cluster. The atlas lives in `arena`, and lasts until the cluster changes. */
const struct atlas *atlas_make(struct arena *arena, struct cluster *cluster,
                               const struct atlas_options *options);

/* Returns the sum of a domain's nodes. */
struct gpu_stock atlas_stock(const struct atlas *atlas, const struct domain *domain);

/* Returns the domains directly under one at `level` of the tree, leaving out those with no node to
 * show, and sets `*below` to their level. Cliques are not in the tree. */
struct list atlas_children(const struct atlas *atlas, int level, const struct domain *domain,
                           int *below);

/* Returns why a node takes no pods, in a word or two; or NULL. */
const char *atlas_outage(const struct node *node);

/* Appends the tree for a person to read, down to the level `deepest`. */
void atlas_write_text(struct buffer *out, const struct atlas *atlas, int deepest);

/* Writes the members "levels", "tree", "cliques" and "problems" into an open object. */
void atlas_write_json(struct json_writer *json, const struct atlas *atlas, int deepest);
