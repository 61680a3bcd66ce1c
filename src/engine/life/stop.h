/* Stopping a gang: it lets go of all that it holds, and keeps its place in line. */
#pragma once

#include "engine/engine.h"

struct life;
struct roster;

struct stop {
    enum cause cause;
    const char *why;
    const struct gang *beneficiary; /* May be NULL. */
    bool back_off;                  /* The gang waits a while before it tries again. */
};

/* Begins to stop a gang. */
void stop_gang(struct engine *engine, struct life *life, struct stop stop);

/* Asks for the eviction of each bound member that a controller will make again, or of each if the
 * gang has ended. Asks once. */
void stop_members(struct engine *engine, struct life *life);

/* Goes on stopping a gang, also members whose binds land late, and returns whether that is done. */
bool stop_is_done(struct engine *engine, struct life *life, const struct roster *roster);
