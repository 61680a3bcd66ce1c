/* Muster's promises, checked against what the server holds and what leaves each replica:
 *
 *   - A replica writes only while the Lease names it, and after a long freeze it reads that first.
 *   - No write lands on a pod that the sender had not heard of, which is a namesake.
 *   - No node is overcommitted, and no gang leaves its required rack, but by a straggling bind.
 *   - No bare pod is deleted but for a rival, no Job spends a retry, and no user's suspension is
 * undone.
 *   - A gang that has long been running whole is left alone, unless it has a rival.
 *   - Once the faults stop, a gang is soon whole or holds nothing, and every gang that fits
 * starts. */
#pragma once

#include "simulation/stage.h"

/* Checks a request that is leaving a replica. */
void check_request(struct process *process, const struct exchange *exchange);

/* Takes note of what a replica is told. */
void check_note_answer(struct process *process, const struct exchange *exchange, int status,
                       const char *text);

/* Checks a replica's change to a pod: `before` is the member as it was. */
void check_pod_write(const struct member *before, struct member *member,
                     const struct exchange *cause);

/* Checks a replica's change to a Job. */
void check_job_write(struct workload *workload, const struct change *change);

/* Checks what a replica has counted against itself. */
void check_replica(struct process *process);

/* Checks that no gang has been partly bound for too long. */
void check_wholeness(struct stage *stage);

/* Returns NULL if all that should happen has happened; else what has not. */
const char *check_settled(struct stage *stage);
