/* Stopping a gang: it lets go of all that it holds, and keeps its place in line. */
#pragma once

#include "engine/engine.h"

struct life;
struct list;
struct roster;

struct stop {
    enum cause cause;
    const char *why;
    const struct gang *beneficiary; /* May be NULL. */
    bool back_off;                  /* The gang waits a while before it tries again. */
    bool is_metered;                /* It is Muster's choice, and counts toward the breaker. */
};

/* Begins to stop a gang. */
void stop_gang(struct engine *engine, struct life *life, struct stop stop);

/* Evicts some pods that a gang has above its minimum. */
void stop_surplus(struct engine *engine, struct life *life, const struct list *pods,
                  struct stop stop);

/* Goes on with a stop that a predecessor began, if a pod from before it is still there. */
void stop_resume(struct life *life);

/* Asks for the eviction of each bound member that a controller will make again, or of each if the
 * gang has ended or must make room. Asks once. */
void stop_members(struct engine *engine, struct life *life);

/* Goes on stopping a gang, also members whose binds land late, and returns whether that is done. */
bool stop_is_done(struct engine *engine, struct life *life, const struct roster *roster);
