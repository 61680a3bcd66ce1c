/* Stopping a gang: it lets go of all that it holds, and keeps its place in line. */
#pragma once

#include <stdbool.h>

struct engine;
struct life;
struct roster;

/* Begins to stop a gang, for the reason `why`. With `back_off` it then waits before it tries again.
 */
void stop_gang(struct engine *engine, struct life *life, const char *why, bool back_off);

/* Asks for the eviction of each bound member that a controller will make again, once. */
void stop_members(struct engine *engine, struct life *life);

/* Goes on stopping a gang, also members whose binds land late, and returns whether that is done. */
bool stop_is_done(struct engine *engine, struct life *life, const struct roster *roster);
