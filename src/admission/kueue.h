/* The hooks that stand in for Kueue's. */
#pragma once

#include "admission/admission.h"

/* Gives a new job that names no queue the LocalQueue "default", if its namespace has one; and
 * routes a child of a queued job to Muster. */
extern const struct hook kueue_default_hook;

/* Suspends a new job that names a queue, and routes its pods to Muster. */
extern const struct hook kueue_job_hook;

/* Passes the queue's label of a Deployment or StatefulSet on to its pods. */
extern const struct hook kueue_apps_hook;

/* Gates a new pod that names a queue, and routes it to Muster. */
extern const struct hook kueue_pod_hook;

/* Gives a ClusterQueue its cohort as each version spells it. */
extern const struct hook kueue_cohort_hook;

/* Refuses a job or pod whose labels and annotations of Kueue's make no sense. */
extern const struct hook kueue_job_rules_hook;

/* Refuses one of Kueue's own objects that the store could not use, and warns of what it would not
 * honour. */
extern const struct hook kueue_object_rules_hook;
