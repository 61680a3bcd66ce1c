/* Storage: the claims that pods mount, and what the cluster can give to those that have no volume.
 *
 * A claim goes from open, through settling, to bound. Once it is not open, where it can be reached
 * is part of its pods' shapes. Every string here is interned. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "model/shape.h"

struct cluster;
struct node;

enum access_mode {
    ACCESS_ONE_NODE = 1 << 0,
    ACCESS_MANY_READERS = 1 << 1,
    ACCESS_MANY_WRITERS = 1 << 2,
    ACCESS_ONE_POD = 1 << 3,
};

/* What a claim asks for, or what a volume is. */
struct volume_traits {
    const char *class;      /* NULL for none. */
    const char *attributes; /* Its class of attributes, or NULL. */
    int64_t size;
    unsigned modes; /* A mask of enum access_mode. */
    bool block;
};

struct volume_need {
    struct volume_traits traits;
    struct selector selector;  /* Of volumes, by their labels. */
    const char *selector_text; /* Stands for it in comparisons. */
    /* Where a volume can be made for it, as choices only; NULL if none can. */
    const struct node_rules *provisioning;
    bool needs_capacity; /* And there, only where some offer of capacity is large enough. */
};

enum claim_stage {
    CLAIM_OPEN,     /* It binds only when the scheduler has chosen a volume or a node for it. */
    CLAIM_SETTLING, /* That choice is made. */
    CLAIM_BOUND,
};

/* One claim of one pod. */
struct mount {
    const char *claim;  /* "NAMESPACE/NAME". */
    const char *volume; /* The same for mounts that take one attachment between them. */
    const char *driver; /* Whose attach limit it counts against, or NULL. */
    enum claim_stage stage;
    const struct node_rules *reach; /* Where it ties the pod to, as choices only; may be NULL. */
    struct volume_need need;
};

struct mounts {
    const struct mount *items;
    size_t count;
};

/* A volume that no claim has, or capacity in which volumes can be made. */
struct volume_offer {
    const char *name;            /* The volume's; NULL for capacity. */
    struct volume_traits traits; /* Capacity has only a class, and the largest size. */
    struct labels labels;
    const struct node_rules *reach; /* Choices only. */
    size_t index;                   /* The cluster's. */
};

/* How many volumes each driver can attach to one node. Unlike other amounts, some may be zero. */
struct attach_limits {
    const struct amount *items;
    size_t count;
};

/* The cluster's. Zeroed, it is empty. */
struct storage {
    struct list offers;
    uint64_t offer_revision;    /* Rises with each that comes or goes. */
    struct map limits;          /* By the node's name. */
    struct map limited_drivers; /* On how many nodes each has a limit. */
    /* By open claim: the name of the volume that the engine chose, which is empty if one is to be
     * made. It counts only while a pod with that claim has a HOLD_PREPARING. */
    struct map picks;
};

/* Frees what the storage owns. No offer or limit may be left. */
void storage_free(struct storage *storage);

/* Adds an offer, which it borrows until cluster_remove_offer(). */
void cluster_add_offer(struct cluster *cluster, struct volume_offer *offer);

/* Takes an offer back. */
void cluster_remove_offer(struct cluster *cluster, const struct volume_offer *offer);

/* Sets a node's limits, which it borrows, or with NULL forgets them. */
void cluster_put_attach_limits(struct cluster *cluster, const char *node,
                               const struct attach_limits *limits);

/* Returns how many volumes of `driver` a node can have attached, which may be INT64_MAX. */
int64_t storage_attach_limit(const struct storage *storage, const struct node *node,
                             const char *driver);

/* Returns whether some node limits the mount's driver. */
bool storage_limits_mount(const struct storage *storage, const struct mount *mount);

/* Returns whether other pods have a say in where a pod with this mount may go. */
bool storage_is_contended(const struct storage *storage, const struct mount *mount);

/* Returns whether a node meets every choice of `reach`. Its taints do not matter. */
bool reach_includes(const struct node_rules *reach, const struct node *node);

/* Returns whether a volume is what the claim asks for, wherever it is. */
bool offer_meets_need(const struct volume_offer *offer, const struct volume_need *need);

/* Returns whether the claim is for pods on several nodes at once. */
bool need_spans_nodes(const struct volume_need *need);

/* Returns whether two claims ask for the same. */
bool needs_equal(const struct volume_need *a, const struct volume_need *b);

/* Returns whether the engine would treat two lists of mounts alike. */
bool mounts_equal(const struct mounts *a, const struct mounts *b);

/* Returns the claim's name, without its namespace. */
const char *mount_name(const struct mount *mount);
