/* What single members mean for a life: those that succeeded and were deleted, those that a kubelet
 * refused, and those that linger or are stuck in terminating. */
#pragma once

#include <stdbool.h>

struct engine;
struct life;
struct pod;

/* Takes note of them, and holds a restored record against them. */
void members_review(struct engine *engine, struct life *life);

/* Returns whether a pod is terminating, with more grace left than is honoured. */
bool members_lingers(const struct engine *engine, const struct pod *pod);
