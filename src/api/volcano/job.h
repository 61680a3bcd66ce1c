/* The record of a Volcano Job. The Job and the PodGroup that is made for it are one gang, which is
 * the Job's: so it keeps its name, its place in line and its time limit through restarts. */
#pragma once

#include "api/jobs/expand.h"
#include "api/volcano/spec.h"

/* In the order of `job_phase_names`. From PHASE_ABORTING on, no pods are made. */
enum job_phase {
    PHASE_NEW,
    PHASE_PENDING,
    PHASE_RUNNING,
    PHASE_RESTARTING,
    PHASE_ABORTING,
    PHASE_ABORTED,
    PHASE_COMPLETING,
    PHASE_COMPLETED,
    PHASE_TERMINATING,
    PHASE_TERMINATED,
    PHASE_FAILED,
};

/* Ends with NULL. */
extern const char *const job_phase_names[];

struct volcano_job {
    struct group_record group;
    struct volcano_spec spec;
    struct pod_set *sets; /* One for each task. */
    enum job_phase phase;
    int version; /* It rises whenever all of its pods are to go. */
    int retries;
    const char *group_name; /* That of the PodGroup that is to be made for it. */

    /* As compact JSON, or NULL. */
    const char *labels;
    const char *annotations;
    const char *status;
};

/* Returns the Job that `owner` names, and not a later one of its name; or NULL. */
const struct volcano_job *volcano_job_find(const struct store *store, const char *namespace,
                                           const struct controller *owner);

/* Returns the Job's PodGroup, or NULL. */
const struct group_record *volcano_job_group(const struct store *store,
                                             const struct volcano_job *job);

/* Returns the Job's gang, or NULL. */
const struct gang *volcano_job_gang(const struct store *store, const struct volcano_job *job);

/* Returns whether a pod has failed and stays so, since no policy acts on that. */
bool volcano_job_writes_off(const struct volcano_job *job, const struct pod_record *pod);

/* Returns, for each task, how many of its pods are among the Job's minimum: the tasks' own minima
 * first, then any others; and each time those of the highest priority first. */
int *volcano_job_share_minimum(const struct store *store, const struct volcano_job *job,
                               struct arena *arena);
