/* When and where a blocked gang will fit: holds are lifted from the ledger in the order in which
 * they are expected to go, until the one search says Fits, and are then put back. */
#pragma once

#include "engine/choose.h"

struct heap;

struct outlook {
    bool found;
    struct choice choice;
    int64_t start; /* TIME_NEVER if it waits for holds whose end is not known. */
    bool imminent; /* It only waits for pods that are on their way out. */
};

/* Returns whether a movable gang must give its room back to `holder`, having started after
 * it came. */
bool outlook_is_filler(const struct life *life, const struct life *holder);

/* Finds the earliest time, from `not_before` on, by which enough holds are sure to have ended. */
struct outlook outlook_by_time(struct engine *engine, const struct life *life,
                               const struct demand *demand, int64_t not_before);

/* Finds a placement at `time`, if there is one then. */
struct outlook outlook_at(struct engine *engine, const struct life *life,
                          const struct demand *demand, int64_t time);

/* Finds the fewest of `nodes`, taken in their order, whose jobs must end. */
struct outlook outlook_by_draining(struct engine *engine, const struct life *life,
                                   const struct demand *demand, struct heap *nodes);

/* A node that could be drained. */
struct drainable {
    struct node *node;
    int position;
    int64_t wait; /* How long it is expected to take; only the order matters. */
};
