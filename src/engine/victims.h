/* Gangs that are stopped to make room for another: no more of them than it takes. */
#pragma once

#include "engine/choose.h"
#include "engine/life/stop.h"

struct hold;

/* Returns whether a hold's pod is on its way out, and not overdue. */
bool victims_is_leaving(const struct engine *engine, const struct hold *hold);

/* Removes what a gang holds from the ledger, but for pods that are leaving: for use under
 * a mark. */
void victims_lift(struct engine *engine, const struct life *life);

/* Looks for room for `demand` without these lives. If there is, it takes off the list each that the
 * demand can do without, trying the first first, and returns the placement without the rest. */
struct choice victims_choose(struct engine *engine, const struct demand *demand,
                             struct list *lives);

/* Stops each of the lives. */
void victims_stop(struct engine *engine, const struct list *lives, struct stop stop);
