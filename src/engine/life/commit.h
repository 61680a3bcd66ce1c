/* The engine's side of the commit: Reserve, Permit, Bind.
 *
 *     a step of the round   commit_reserve()      holds room: HOLD_PREPARING
 *     the end of the round  commit_placements()   verifies, and asks for the permit
 *     a later review        commit_review()       verifies again, and binds: HOLD_BINDING
 *
 * The driver's reports only leave a note, and the next round acts on it. */
#pragma once

#include <stdbool.h>

struct choice;
struct engine;
struct life;

/* Holds room for the chosen pods, in place of what was kept or planned for the gang. */
void commit_reserve(struct engine *engine, struct life *life, const struct choice *choice);

/* Verifies each placement of this round, and asks for its permit or sets it aside. */
void commit_placements(struct engine *engine);

/* Acts on what the driver has reported of a gang's attempt, and on changes that void it. */
void commit_review(struct engine *engine, struct life *life);

/* Ends the gang's attempt. Room for binds that may have gone out stays held until they are
 * known. */
void commit_cancel(struct engine *engine, struct life *life);

/* Gives back the room that is planned for unbound members, and with `binding` that of binds too. */
void commit_drop_holds(struct engine *engine, struct life *life, bool binding);
