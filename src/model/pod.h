/* A pod: one that holds room on a node, or a member of a gang, or both. */
#pragma once

#include "model/devices/claim.h"
#include "model/reason.h"
#include "model/shape.h"
#include "model/storage.h"

struct gang;
struct hold;
struct node;

enum pod_phase {
    POD_PENDING,
    POD_RUNNING,
    POD_SUCCEEDED,
    POD_FAILED,
};

/* Members are ranked by `leads`, then role, job index, pod index and name. */
struct rank {
    bool leads; /* Its role is the master, chief, leader or head. */
    int job_index;
    int pod_index;
};

struct pod_facts {
    const char *namespace; /* Interned. */
    const char *name;
    const char *uid; /* Empty, never NULL, if it has none. */
    struct labels labels;
    const struct shape *shape;
    struct mounts mounts;
    struct device_claims claims;
    struct gang *gang; /* NULL for a pod that is only counted. */
    const char *role;  /* Interned, or NULL. */
    struct rank rank;
    /* Interned, or NULL. Where some members have one, each subgroup is a segment and the other
     * members are in none. */
    const char *subgroup;
    const char *node; /* The name of the node that it is bound to, or NULL. */
    enum pod_phase phase;
    int64_t created;
    int64_t started;      /* When its kubelet took it, or else `created`. */
    int64_t gone_by;      /* The deadline of its deletion, or 0 if it is not terminating. */
    int64_t ends_by;      /* When its kubelet will end it at the latest, or 0. */
    int64_t checkpointed; /* The last checkpoint that it has reported, or 0. */
    bool evictable;       /* It is Muster's to stop. */
    bool controlled;      /* A controller makes it again if it is deleted. */
    bool refused;         /* It failed because the kubelet did not admit it. */
    bool inseparable;     /* It can only be stopped together with its whole gang. */
    /* While it is unbound: REASON_INVALID stops its whole gang, any other reason only the pod. */
    struct obstacle obstacle;
};

struct pod {
    struct pod_facts facts;
    struct node *node; /* The node that `facts.node` names. */
    struct hold *hold; /* Its room in the cluster's ledger, which may precede the bind; or NULL. */
    size_t index;      /* Among its gang's pods. */
    void *record;      /* For whoever added the pod. */
    char *origin; /* The key of the gang that it left, while bound, since the engine last looked. */

    /* The engine's, to do each thing once. */
    bool eviction_asked;
    bool removal_asked;
    bool hurry_asked;
    bool refusal_counted;
    bool doomed;      /* It is evicted once the notice that its gang has is up. */
    int64_t asked_at; /* The time of the checkpoint that it was last asked for, or 0. */
};

/* Returns whether the engine would treat two sets of facts alike. */
bool pod_facts_equal(const struct pod_facts *a, const struct pod_facts *b);

/* Returns whether the pod has succeeded or failed, and so holds no room. */
bool pod_is_finished(const struct pod *pod);

/* Returns whether the pod is bound, and neither finished nor terminating. */
bool pod_is_active(const struct pod *pod);

/* Returns whether the pod waits for a node: unbound, and neither finished nor terminating. */
bool pod_is_unbound(const struct pod *pod);

/* Orders two members of a gang by subgroup, and then by rank with those that have accelerators
 * first. A list_order. */
int pod_compare_rank(const void *a, const void *b);
