/* Past use: each queue's dominant share, averaged over time with a half-life. It is kept by the
 * queue's key, and so outlasts the tree and, as a figure, the process. */
#pragma once

#include "engine/engine.h"

/* Takes back a figure, if it is one of these. */
void past_restore(struct engine *engine, const char *key, struct figure figure);

/* Adds the time since the last round to every queue's past, and sets the branches' `past`. */
void past_advance(struct engine *engine);

/* Notes what each queue has from now on, and saves what has moved. Returns when a save that had to
 * wait is due, or TIME_NEVER. */
int64_t past_note(struct engine *engine);
