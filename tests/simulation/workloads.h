/* Stand-ins for the ReplicaSet, StatefulSet and Job controllers, and for a user who makes bare pods
 * again under the same names. Each acts a moment after a change, on what the server holds then. */
#pragma once

#include "simulation/stage.h"

/* Lets the workload arrive when its time comes. */
void workload_schedule(struct workload *workload);

/* Deletes it with its pods, and at once creates another of the same name. */
void workload_make_anew(struct workload *workload);

/* Makes its controller look at it soon. */
void workload_notice(struct workload *workload);

/* Has a pod answer soon, if it is asked for a checkpoint and is one that does. */
void member_notice_request(struct member *member);

/* Creates or updates its PodGroup, if its dialect has one. */
void workload_publish_group(struct workload *workload);

/* Returns its Job, or NULL. */
const struct json *workload_job(const struct workload *workload);
