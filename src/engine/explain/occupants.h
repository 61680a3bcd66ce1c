/* Who has the room that a gang waits for, and until when. */
#pragma once

#include "engine/explain/inquiry.h"

struct branch;

/* Lists in the inquiry the others that hold its `resource` on the nodes that are `chosen`, by
 * position. With `queue`, only the gangs in it or below it. */
void occupants_find(struct inquiry *inquiry, struct engine *engine, const struct gang *gang,
                    const bool *chosen, const struct branch *queue, struct arena *arena);
