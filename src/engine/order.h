/* The order of waiting gangs: by their queues, then by priority, and then by urgency.
 *
 * Two queues are compared where their paths in the tree part: by priority, then a gang that stays
 * within its queue's share before one that borrows, then by the lower weighted share.
 *
 * A gang's urgency is its wait multiplied by the square of its GPUs, so that a large gang, for
 * which room comes rarely, soon gets to the front and has room held for it. But the head start that
 * this gives is capped, at so many hours for each doubling of the GPUs, so that a small gang is
 * passed only by gangs that came at most that much later. Equal sizes are first come, first
 * served. */
#pragma once

#include "engine/demand.h"

/* Sets the demand's terms of order, going by the members that it would place first. */
void order_measure(struct demand *demand, const struct engine *engine, const struct life *life);

/* Orders two gangs by their terms at `now`, the first to be served first. Across queues this is
 * not transitive: put many in order with turns.h, and never with a sort. */
int order_compare(const struct terms *a, const struct terms *b, int64_t now);
