/* Who has the room that a gang waits for, and until when. */
#pragma once

#include "engine/explain/inquiry.h"

/* Lists in the inquiry the others that hold its `resource` on the nodes that are `chosen`, by
 * position. */
void occupants_find(struct inquiry *inquiry, struct engine *engine, const struct gang *gang,
                    const bool *chosen, struct arena *arena);
