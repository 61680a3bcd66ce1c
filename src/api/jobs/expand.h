/* In a plan, a job that has no pods yet is given those that its controller would make. They are
 * made afresh by each sync, since any change may have brought real ones. */
#pragma once

#include "api/pods/pods.h"

/* The most pods that are made for all jobs together. */
#define EXPANDED_MAX 1000000

/* Some pods that a job would make: PREFIX-0, PREFIX-1 and so on. */
struct pod_set {
    const char *prefix;
    int count;
    int first_index;
    bool unnumbered; /* Pod 0 is called PREFIX. */
    bool names_job;  /* Its pods have their rank's `job_index` in LABEL_JOB_INDEX. */
    struct pod_spec spec;
};

/* Takes back the pods of the last sync. */
void expand_undo(struct store *store);

/* Makes the pods of each job that has none, once real pods are in their groups. */
void expand_jobs(struct store *store);

/* Makes the pods of one job. If they are too many it makes none, and sets `too_large`. */
void expand_job(struct store *store, struct group_record *job, const struct pod_set *sets,
                size_t count);
