/* The records of the objects with which an operator sets Kueue up, in v1beta2 or v1beta1. Each
 * ClusterQueue and Cohort is one of the model's queues, and each ResourceFlavor a flavor. */
#pragma once

#include "api/gangs/findings.h"
#include "api/record.h"
#include "model/queue.h"

/* Kueue puts this on its objects, and so whoever takes its place must take it off. */
#define FINALIZER_IN_USE KUEUE_PREFIX "resource-in-use"

#define LABEL_HOSTNAME "kubernetes.io/hostname"

/* The most pod sets in a Workload. */
#define POD_SETS_MAX 18

/* The record of each of Kueue's kinds begins with this. */
struct kueue_record {
    struct record record;
    const char *spec;   /* As compact JSON. A Workload's is not kept. */
    const char *status; /* Likewise; "{}" if it has none. */
    int generation;
    int finalizer;            /* The index of FINALIZER_IN_USE, or -1. */
    struct findings findings; /* What is not honoured, to tell its gangs. */
    bool active;              /* Its condition Active is true. */
    bool heeded;              /* Gangs were derived with this spec. */
};

/* In the order of the words in `stopPolicy`. */
enum stop_policy {
    STOP_NONE,
    STOP_HOLD,
    STOP_DRAIN,
};

/* An AdmissionCheck that a ClusterQueue asks for. */
struct check_rule {
    const char *name;
    const char *const *flavors; /* With none, it is for all. */
    size_t flavor_count;
};

/* A ClusterQueue or a Cohort. */
struct pool_record {
    struct kueue_record kueue;
    const char *key; /* Of its queue in the model. Interned. */
    struct queue_facts facts;
    struct selector namespaces;
    const struct check_rule *checks;
    size_t check_count;

    /* Derived: the reason in its Active condition, and unless that is Ready the problem. */
    const char *reason;
    const char *problem;
};

struct local_queue_record {
    struct kueue_record kueue;
    const char *cluster_queue;
    enum stop_policy stop;
};

struct flavor_record {
    struct kueue_record kueue;
    struct flavor_facts facts;
    const char *topology; /* The name of its Topology, or NULL. */
};

struct topology_record {
    struct kueue_record kueue;
    const char *const *labels; /* Widest first. */
    size_t label_count;
};

struct workload_class_record {
    struct kueue_record kueue;
    int value;
};

extern const struct record_type cluster_queue_type;
extern const struct record_type cohort_type;
extern const struct record_type local_queue_type;
extern const struct record_type flavor_type;
extern const struct record_type kueue_topology_type;
extern const struct record_type admission_check_type;
extern const struct record_type workload_class_type;

/* Returns a record as one of Kueue's, or NULL if it is of another kind. Accepts NULL. */
const struct kueue_record *kueue_record_of(const struct record *record);

/* Reads what all of them have, and warns of each field of the spec that is not among `known`, which
 * ends with NULL. */
void kueue_record_read(const struct reading *reading, const char *const *known);

/* These three have all gangs derived again when a spec changes, and not when only a status does. */
void kueue_record_inherit(struct record *record, struct record *old);
void kueue_record_derive(struct store *store, struct record *record);
void kueue_record_forget(struct store *store, struct record *record);

/* Returns a value as compact JSON that lasts as long as the record; "{}" for NULL. */
const char *reading_keep_json(const struct reading *reading, const struct json *value);

/* Returns the index of a finalizer of the object that is being read, or -1. */
int reading_finalizer(const struct reading *reading, const char *name);

/* Reads `spec.stopPolicy`. */
enum stop_policy stop_policy_read(const struct reading *reading);

/* Writes the levels that the Topology with the most of them has, and returns how many: at most
 * INNER_LEVELS_MAX. They last until a Topology changes. */
size_t kueue_topology_levels(const struct store *store, struct level_name *levels);
