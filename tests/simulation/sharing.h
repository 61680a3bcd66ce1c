/* Muster's promises about queues and preemption:
 *
 *   - No bind takes a queue past its ceiling, but a straggling one.
 *   - Once the faults stop, evictions do: no gang is stopped again and again.
 *   - No room stays held, and no request for a checkpoint stands, for nobody.
 */
#pragma once

#include "simulation/stage.h"

/* Returns whether a gang that could have a claim on the workload's room has lately had a pod
 * waiting. */
bool has_rival(const struct workload *workload);

/* Returns whether its queue has room for the pods that it lacks. */
bool has_quota(const struct workload *workload);

/* Returns the GPUs on a machine that the workload is sure to be allowed to preempt. */
int prey_gpus(const struct workload *workload, const struct machine *machine);

/* Checks a pod that has just been bound. */
void check_ceiling(const struct member *member);

/* Counts a write that stops a workload's pods. */
void check_loop(struct workload *workload);

/* Returns what is still held for nobody, or NULL. */
const char *sharing_unsettled(struct stage *stage);
