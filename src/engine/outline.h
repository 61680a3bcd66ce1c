/* Stand-ins: pods that exist only for one search, so that the engine can place pods that their
 * owner has yet to create as it places any others. */
#pragma once

#include "engine/demand.h"

/* Returns whether a gang that has too few pods is to be placed by its outline. */
bool outline_applies(const struct engine *engine, const struct life *life,
                     const struct roster *roster);

/* Returns a stand-in for each member of the gang's outline. All of it lives in `arena`. */
struct list outline_stand_ins(struct gang *gang, struct arena *arena);

/* Likewise an unbound stand-in for each pod that the gang has running. */
struct list outline_of_running(const struct gang *gang, struct arena *arena);

/* Sets how many of an outline's stand-ins the demand needs, in all and of each role. */
void outline_count_need(struct demand *demand, const struct gang_outline *outline,
                        struct arena *arena);
