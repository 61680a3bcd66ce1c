/* The one table of the kinds of object that Muster reads or writes. It gives the store its readers,
 * `run` its watches and paths, and `install` its RBAC. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct buffer;
struct record_type;

enum kind_id {
    KIND_NODE,
    KIND_POD,
    KIND_NAMESPACE,
    KIND_PRIORITY_CLASS,
    KIND_RUNTIME_CLASS,
    KIND_LIMIT_RANGE,
    KIND_RESOURCE_QUOTA,
    KIND_CLAIM,
    KIND_VOLUME,
    KIND_STORAGE_CLASS,
    KIND_CSI_DRIVER,
    KIND_CSI_CAPACITY,
    KIND_CSI_NODE,
    KIND_SLICE,
    KIND_DEVICE_CLASS,
    KIND_DEVICE_CLAIM,
    KIND_DEVICE_TEMPLATE,
    KIND_JOB,
    KIND_JOBSET,
    KIND_TRAIN_JOB,
    KIND_MPI_JOB,
    KIND_PYTORCH_JOB,
    KIND_TF_JOB,
    KIND_XGBOOST_JOB,
    KIND_PADDLE_JOB,
    KIND_JAX_JOB,
    KIND_RAY_CLUSTER,
    KIND_RAY_JOB,
    KIND_LEADER_WORKER_SET,
    KIND_TRAINING_RUNTIME,
    KIND_CLUSTER_RUNTIME,
    KIND_VOLCANO_GROUP,
    KIND_VOLCANO_JOB,
    KIND_VOLCANO_QUEUE,
    KIND_VOLCANO_COMMAND,
    KIND_HYPERNODE,
    KIND_COSCHEDULING_GROUP,
    KIND_OLD_COSCHEDULING_GROUP,
    KIND_UPSTREAM_WORKLOAD,
    KIND_UPSTREAM_GROUP,
    KIND_CLUSTER_QUEUE,
    KIND_COHORT,
    KIND_LOCAL_QUEUE,
    KIND_FLAVOR,
    KIND_KUEUE_TOPOLOGY,
    KIND_ADMISSION_CHECK,
    KIND_WORKLOAD_CLASS,
    KIND_KUEUE_WORKLOAD,
    KIND_BUDGET,
    KIND_RESERVATION,
    KIND_POD_TEMPLATE,
    KIND_PROVISIONING_REQUEST,
    KIND_REPLICA_SET,
    KIND_STATEFUL_SET,
    KIND_SERVICE,
    KIND_NETWORK_POLICY,
    KIND_EVENT,
    KIND_LEASE,
    KIND_CONFIG_MAP,
    KIND_VALIDATING_WEBHOOKS,
    KIND_MUTATING_WEBHOOKS,
    KIND_SECRET,
    KIND_COUNT,
};

enum verb {
    VERB_GET = 1 << 0,
    VERB_LIST = 1 << 1,
    VERB_WATCH = 1 << 2,
    VERB_CREATE = 1 << 3,
    VERB_UPDATE = 1 << 4,
    VERB_PATCH = 1 << 5,
    VERB_DELETE = 1 << 6,
};

#define VERB_COUNT 7

enum reach {
    REACH_CLUSTER,       /* Every object of the kind. */
    REACH_OWN_NAMESPACE, /* Those in Muster's namespace. */
    REACH_RIVAL_LEASES,  /* In any namespace, those that `leases` of a system taken over names. */
};

/* Something that `run` may do to a kind. */
struct right {
    unsigned verbs;          /* A mask of enum verb; 0 ends a list of rights. */
    const char *subresource; /* NULL for the object itself. */
    enum reach reach;
    unsigned take_over; /* It is needed only with one of these take-overs; 0 for always. */
    const char *name;   /* It is for the object of this name alone; NULL for any. */
};

#define KIND_VERSIONS_MAX 4
#define KIND_RIGHTS_MAX 4

struct kind {
    enum kind_id id;
    const char *name;  /* "PodGroup". */
    const char *group; /* Empty for the core group. */
    /* Those that can be read, ending with NULL. `run` uses the first that the server has. */
    const char *versions[KIND_VERSIONS_MAX + 1];
    const char *plural;
    bool namespaced;
    bool watched; /* `run` lists and watches it in all namespaces, and feeds it to the store. */
    bool custom;  /* It comes from a CRD, so a cluster may lack it. */
    struct right rights[KIND_RIGHTS_MAX + 1];
    const struct record_type *type; /* How the store reads it; NULL if it does not. */
};

/* Indexed by enum kind_id. */
extern const struct kind kinds[KIND_COUNT];

/* Names one object. The strings are borrowed. */
struct object_ref {
    const struct kind *kind; /* NULL if there is no such object. */
    const char *namespace;   /* NULL for a kind that has none. */
    const char *name;
    const char *uid;     /* Empty if it has none. */
    const char *version; /* Its resourceVersion, or empty. */
    const char *served;  /* One of the kind's `versions`, to write it in; NULL for the first. */
};

/* Returns the kind with this name in the group of `api_version`, at any version, or NULL. */
const struct kind *kind_find(const char *api_version, const char *name);

/* Returns whether the version in `api_version` is one that can be read. */
bool kind_has_version(const struct kind *kind, const char *api_version);

/* Returns whether `run` follows a kind: `install` with the same take-overs grants the right to. */
bool kind_is_followed(const struct kind *kind, unsigned take_over);

/* Returns the API version in which to write an object: "v1beta1". */
const char *ref_served(const struct object_ref *ref);

/* Appends its apiVersion: "v1", "batch/v1". */
void ref_write_api_version(struct buffer *out, const struct object_ref *ref);

/* Appends the apiVersion of the kind's first version. */
void kind_write_api_version(struct buffer *out, const struct kind *kind);

/* Returns the name that RBAC gives to one verb: "patch". */
const char *verb_name(enum verb verb);
