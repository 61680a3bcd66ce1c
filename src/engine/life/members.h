/* What single members mean for a life: those that succeeded and were deleted, those that a kubelet
 * refused, and those that are stuck terminating. */
#pragma once

struct engine;
struct life;

/* Takes note of them, and holds a restored record against them. */
void members_review(struct engine *engine, struct life *life);
