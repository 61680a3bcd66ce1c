/* What Kueue's label, gates and finalizer on a pod mean. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "api/kueue/state.h"

struct group;
struct job_record;
struct json;
struct pod_record;
struct reading;

#define GATE_ADMISSION KUEUE_PREFIX "admission"
#define GATE_TOPOLOGY KUEUE_PREFIX "topology"
#define FINALIZER_MANAGED KUEUE_PREFIX "managed"
#define ANNOTATION_ROLE_HASH KUEUE_PREFIX "role-hash"

/* The LocalQueue that takes the jobs of its namespace that name none. */
#define LOCAL_QUEUE_DEFAULT "default"

struct kueue_marks {
    bool queued;           /* It has the queue's label. */
    bool gated;            /* It has one of Kueue's scheduling gates. */
    bool only_gate;        /* And no other gate. */
    int finalizer;         /* The index of FINALIZER_MANAGED, or -1. */
    const char *role_hash; /* Its ANNOTATION_ROLE_HASH, interned; or NULL. */
    const char *text; /* A pod as compact JSON of a template, if it is queued or gated; or NULL. */
};

/* Reads the marks of a pod or template. */
struct kueue_marks kueue_marks_read(const struct reading *reading);

/* Returns whether an item of `schedulingGates` is one of Kueue's. */
bool kueue_owns_gate(const struct json *gate);

/* Returns the top job of a pod if Muster admits that in Kueue's place, or NULL. */
const struct job_record *kueue_job_of(const struct store *store, const struct pod_record *pod);

/* Likewise for the job that declares a group. */
const struct job_record *kueue_job_of_group(const struct group *group);

/* Returns whether the pod is Muster's, whichever scheduler it names, since Kueue was its keeper. */
bool kueue_adopts(const struct store *store, const struct pod_record *pod);

/* In a plan, gives a job the queue that the webhook would if it has none. */
void kueue_default_queue(const struct store *store, struct job_record *job);
