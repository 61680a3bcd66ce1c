/* Kueue's part of a run. In some runs it is taken over, and Jobs and groups of pods go through one
 * queue, whose quota is ample. Whatever strikes between two writes of the controllers:
 *
 *   - A job never has two Workloads, and is resumed only with an admitted one.
 *   - Its template has what admission adds once while it runs, and not at all while it waits.
 *   - In the end what runs is admitted, what waits has no quota, what has ended is finished, and
 *     the queues count just that.
 */
#pragma once

#include "simulation/stage.h"

#define QUEUE_LABEL "'kueue.x-k8s.io/queue-name':'line'"

/* Chooses whether Kueue is taken over and which workloads are queued, and makes the queues. */
void queueing_draw(struct stage *stage);

/* Checks a change to a Workload. */
void queueing_check_change(struct stage *stage, const struct change *change);

/* Checks a Job that a replica has resumed. */
void queueing_check_start(struct workload *workload, const struct json *job);

/* Returns NULL if Kueue's objects say what is so; else what they do not. */
const char *queueing_unsettled(struct stage *stage);
