/* Moves: a movable gang is stopped only if it can start again elsewhere at once, and that room is
 * then held for it. */
#pragma once

#include "engine/evict/clearing.h"
#include "engine/evict/toll.h"

/* What movers must keep to, and what they are told. */
struct move_terms {
    const struct list *shunned; /* Nodes to keep off; may be NULL. */
    bool heeds_bookings;
    const char *purpose; /* Follows "it is moved to n3". */
};

/* Places each of the victims anew, under the caller's mark and with their old room lifted. It
 * writes a sentence for each, and returns NULL; or else the first that fits nowhere. */
const struct victim *moves_place(struct engine *engine, struct list *movers,
                                 struct move_terms terms, struct sentence *sentences);

/* Completes the clearing with the cheapest moves that make room for its way, if there are any. */
void moves_find(struct toll *toll, const struct life *hunter, struct clearing *clearing);
