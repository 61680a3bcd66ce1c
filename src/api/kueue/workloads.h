/* The record of a Kueue Workload: what one gang asks of its queue, and what it was given. */
#pragma once

#include "api/kueue/objects.h"

/* What admission adds to the templates of a job. */
#define ANNOTATION_WORKLOAD KUEUE_PREFIX "workload"
#define LABEL_POD_SET KUEUE_PREFIX "podset"
#define LABEL_LOCAL_QUEUE KUEUE_PREFIX "local-queue-name"
#define LABEL_CLUSTER_QUEUE KUEUE_PREFIX "cluster-queue-name"

/* On a Workload: it is that of a group of pods, and has no owner to be deleted with. */
#define ANNOTATION_OF_GROUP KUEUE_PREFIX "is-group-workload"

/* On a Workload: a hash of the pod sets that Muster last wrote. */
#define ANNOTATION_SETS_HASH NOTE_PREFIX "pod-sets-hash"

struct workload_set {
    const char *name;
    int count;
    int least;            /* Its minCount, or 0. */
    const char *template; /* As compact JSON: the job's, before admission changed it. */
    const struct shape *shape;
};

/* What a pod set has of one resource. The strings are interned. */
struct grant {
    const char *set;
    const char *resource;
    const char *flavor;
    int64_t amount;
};

struct workload_record {
    struct kueue_record kueue;
    struct controller owner;
    bool of_group;     /* It has ANNOTATION_OF_GROUP. */
    const char *queue; /* May be empty. */
    bool active;
    bool has_priority;
    int priority;
    const char *priority_class; /* The name of its WorkloadPriorityClass, or NULL. */
    int limit;                  /* In seconds, or 0. */
    const struct workload_set *sets;
    size_t set_count;
    const char *sets_hash; /* Its ANNOTATION_SETS_HASH, or NULL. */

    const char *cluster_queue; /* Where it has quota reserved; NULL if it has none. */
    const struct grant *grants;
    size_t grant_count;
    bool admitted;
    bool evicted;
    bool resting; /* It is evicted, and not back in line yet. */
    bool finished;

    bool tallied;
};

extern const struct record_type kueue_workload_type;

/* Returns the name that Kueue gives the Workload of an object, in `arena`. */
const char *workload_name(struct arena *arena, const struct object_ref *owner);

/* Returns the set with this name, or NULL. Accepts NULL. */
const struct workload_set *workload_find_set(const struct workload_record *workload,
                                             const char *name);

/* Appends the first `digits` hexadecimal digits of the SHA-1 of `text`. */
void kueue_write_hash(struct buffer *out, const char *text, size_t digits);
