/* What a batch/v1 Job means for its pods, whichever gang they are in. */
#pragma once

#include "api/deadlines.h"
#include "api/dialects/dialect.h"

/* Returns whether the pod's Job is suspended, so that the pod is about to be deleted. */
bool job_holds_back(const struct store *store, const struct pod_record *pod);

/* Returns the deadline of the pod's Job, if it has both. */
struct deadline job_deadline(const struct store *store, const struct pod_record *pod);

/* Returns whether deleting the pod would spend one of a Job's retries. */
bool job_counts_eviction(const struct store *store, const struct pod_record *pod);
