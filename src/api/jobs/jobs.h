/* The record of a job of any kind in api/jobs/job_kinds.h, and what it means for its pods.
 *
 * Jobs nest: a TrainJob has a JobSet, which has Jobs. The pods under one top job are one gang,
 * unless they name a group. Every job is kept, since any gang is stopped by suspending its job. */
#pragma once

#include "api/jobs/job_kinds.h"
#include "api/pods/pods.h"

struct job_set {
    struct set_plan plan;
    const char *template;         /* As compact JSON. NULL unless the job has Kueue's label. */
    struct pod_spec spec;         /* With its shape, labels and role. */
    const struct pod_spec *apart; /* In a plan: one for each Job or group that wants a domain. */
};

struct job_record {
    struct group_record group;
    const struct job_kind *kind;
    struct job_link parent;
    struct labels labels;
    const char *queue; /* The value of LABEL_KUEUE_QUEUE, or NULL. */
    bool shuns_queues; /* It runs on what another job was given, and so has no `queue`. */

    struct job_set *sets; /* In the order of their ranks. */
    size_t set_count;
    int minimum;     /* What it asks for itself, or 0 for what its sets need. */
    int groups;      /* With a `group_label`: how many gangs it has. */
    int completions; /* Those that can still be reached, or -1 if it counts none. */
    struct deadline deadline;
    const void *own; /* For the functions of its kind. */

    const char *given_scheduler; /* The one that it has its operator give its pods, or NULL. */
    bool ignores_disruptions;    /* A pod that is evicted spends none of its retries. */
    bool can_suspend;
    bool suspended;           /* Its suspend flag is set. */
    bool suspended_by_muster; /* It carries ANNOTATION_SUSPENDED. */
    bool ended_by_muster;     /* It carries ANNOTATION_ENDED. */
    bool suspension_seen;     /* Its operator reports it as suspended. */
    bool started;             /* It has `status.startTime`. */
    bool finished;            /* It has succeeded, has failed or is being deleted. */
    bool succeeded;
    bool failed;
    const char *finish_message; /* What its operator says of that; may be empty. */

    struct group *fed; /* The group that its templates name, if it keeps that a gang. */
};

/* How the store reads every job kind. */
extern const struct record_type job_type;

/* How it reads the runtimes of TrainJobs. */
extern const struct record_type train_runtime_type;

/* Traces a pod that is being read to the job that made it, and ties it to that. */
void job_trace(const struct reading *reading, struct pod_record *pod);

/* Returns the job that `link` names, and not a later one of its name; or NULL. */
const struct job_record *job_find(const struct store *store, const char *namespace,
                                  const struct job_link *link);

/* Returns the highest job above `job` that the store has, which may be itself. Accepts NULL. */
const struct job_record *job_top(const struct store *store, const struct job_record *job);

/* Returns whether Muster admits the job in Kueue's place. While such a job is suspended, its gang
 * waits in line with an outline. */
bool job_is_queued(const struct store *store, const struct job_record *job);

/* Returns whether `gangs.allGpuJobs` has the webhook give a job, if it is new, to Muster. */
bool job_is_routed(const struct store *store, const struct job_record *job, struct arena *scratch);

/* Returns whether the set's operator has yet to begin with the pods that it makes later. */
bool job_set_is_to_come(const struct group *group, const struct job_set *set);

/* Returns how many pods the job's spec has its group need now, whatever its annotations say. */
int job_minimum(const struct group *group, const struct job_record *job);

/* The pods under a job, at any depth. */
struct job_census {
    int pods;
    int unfinished;
    int running;
    int64_t gone_by; /* As `pods_gone_by` in struct job_view. */
};

/* Counts them, at the cost of a look at each. */
struct job_census job_census(const struct store *store, const struct job_record *job);

/* Returns the suspended job that the pod is under, and so is about to delete it; or NULL. */
const struct job_record *job_holding_back(const struct store *store, const struct pod_record *pod);

/* Returns whether deleting the pod would spend one of a job's retries. */
bool job_counts_eviction(const struct store *store, const struct pod_record *pod);

/* Returns the deadline of the pod's job, if it has both. */
struct deadline job_deadline(const struct store *store, const struct pod_record *pod);
