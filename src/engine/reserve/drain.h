/* Draining: where the gangs in the way declare no limits, no start can be promised, and the blocked
 * gang gets the nodes that are expected to be free soonest. */
#pragma once

#include "engine/reserve/outlook.h"

/* Chooses the nodes. A gang that is draining some already keeps them, but for those that a node
 * which has lost a job since then clearly beats. */
struct outlook drain_choose(struct engine *engine, const struct life *life,
                            const struct demand *demand);
