/* What an operator's decrees (model/decrees.h), and the draining of a queue, do to a
 * gang's life. */
#pragma once

#include "engine/demand.h"

/* Returns the obstacle if the gang is held. A hold does not keep a gang from being repaired. */
struct obstacle obey_hold(const struct engine *engine, const struct life *life,
                          enum purpose purpose);

/* Stops the gang, after its checkpoint, if it is to be requeued or its queue is being drained. */
void obey_stops(struct engine *engine, struct life *life, const struct roster *roster);

/* Returns a time limit of the gang as it is after any extension. 0, for none, stays so. */
int64_t obey_extension(const struct engine *engine, const struct life *life, int64_t limit);
