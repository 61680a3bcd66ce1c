/* The order of waiting gangs: by priority, and then by urgency.
 *
 * A gang's urgency is its wait multiplied by the square of its GPUs, so that a large gang, for
 * which room comes rarely, soon gets to the front and has room held for it. But the head start that
 * this gives is capped, at so many hours for each doubling of the GPUs, so that a small gang is
 * passed only by gangs that came at most that much later. Equal sizes are first come, first served.
 */
#pragma once

#include "engine/demand.h"

/* Sets the size in `terms` from the members that the demand would place first. */
void order_measure(struct terms *terms, const struct demand *demand);

/* Returns the urgency now of a life that has these terms. */
int64_t order_urgency(const struct engine *engine, const struct life *life,
                      const struct terms *terms);

/* Orders two gangs whose terms have their urgency, the first to be served first. */
int order_compare(const struct terms *a, const struct terms *b);
