/* activeDeadlineSeconds, of pods and of their Jobs: the time limits that Kubernetes enforces. */
#pragma once

#include "api/record.h"

struct gang_timing;
struct group;
struct pod_record;

/* Zero is "none" in both. */
struct deadline {
    int64_t after; /* How long it may run. */
    int64_t at;    /* When that is over, once its clock runs. */
};

/* Reads the deadline of a pod, template or Job whose clock has run `since`, which may be 0. */
struct deadline deadline_read(const struct reading *reading, int64_t since);

/* Returns the earlier of a pod's own deadline and its Job's. */
struct deadline deadline_of_pod(const struct store *store, const struct pod_record *pod);

/* Sets `run_limit` and `deadline`, each to the latest of the members' if all of them have one. */
void deadlines_apply(const struct group *group, struct gang_timing *timing);
