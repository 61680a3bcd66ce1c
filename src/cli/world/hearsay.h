/* The roll of a tenant, who may not read the nodes or others' pods: nothing is decided here, and
 * each gang's reason, message and expected start are those that the leader wrote on it. */
#pragma once

#include "report/roll.h"

/* Returns the roll of the gangs in `cluster`, in `arena`. It has no engine and no queues. */
struct roll hearsay_roll(struct arena *arena, struct cluster *cluster, int64_t now);
