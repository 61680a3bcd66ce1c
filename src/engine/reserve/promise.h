/* The promise: the first gang that is blocked, and could ever fit, gets the earliest start that the
 * running gangs' limits allow, and a placement for that time is booked in the ledger.
 *
 *            now                start
 *     n0  [ running  ........... ][ booked ...
 *     n1       [ short ]          [ booked ...      a later gang ends in time,
 *     n2       [ long ..........................    or uses room that is not needed,
 *     n3       [ movable ........][ booked ...      or gives its room back
 *
 * Whenever the ledger changes, the start is worked out again, and so comes forward as gangs end. */
#pragma once

#include "engine/demand.h"

struct bid;
struct line;
struct outlook;
struct shape;

/* Zeroed, there is none. */
struct promise {
    struct life *holder;
    struct terms terms; /* The holder's. */
    int way;            /* In which its queue is to pay; see bid.h. */
    bool is_capped;     /* Its queue may not hold all that it needs, so the start is no promise. */
    int64_t start;      /* TIME_NEVER while nodes are drained for it. */
    bool imminent;
    struct list holds; /* Its bookings, by node and shape. */
    struct list nodes; /* Theirs, each once. */
    int64_t surplus;   /* What is left over at `start` of the resource that counts most to it. */

    /* When it was last worked out. */
    uint64_t revision;
    uint64_t freed_clock;
    int64_t check_at;
    int64_t timeline_at; /* While draining: when to look again for a start that can be promised. */
};

/* Returns whether there is a holder, and its turn comes before that of a gang on these terms. */
bool promise_is_before(const struct engine *engine, const struct terms *terms);

/* Returns whether a gang on these terms that starts now must leave the bookings alone. */
bool promise_binds(const struct engine *engine, const struct terms *terms);

/* Returns at most how many pods of a shape could take booked room that the holder can do
 * without. */
int promise_slack(const struct engine *engine, const struct shape *shape);

/* Returns whether the line's head would get the promise, were it blocked. */
bool promise_is_wanted(const struct engine *engine, const struct line *line);

/* Returns whether the line's demand would fit if every node were empty. */
bool promise_ever_fits(struct engine *engine, struct line *line, const struct demand *demand);

/* Returns whether that is known not to be so. */
bool promise_never_fits(const struct engine *engine, const struct line *line);

/* Gives the promise to a life whose bid has failed, or renews it; unless no way is found
 * for the demand to fit. */
void promise_make(struct engine *engine, struct life *life, const struct demand *demand,
                  const struct bid *bid);

/* Books an outlook for the holder, in place of what was booked. */
void promise_book(struct engine *engine, const struct outlook *outlook);

/* Drops the promise if its holder no longer waits for room. */
void promise_check_holder(struct engine *engine);

/* Returns whether it is time to try the holder again. */
bool promise_is_stale(const struct engine *engine);

/* Takes the ledger as it is now as known: the gangs that were admitted since have kept the
 * promise. */
void promise_settle(struct engine *engine);

/* Returns when the promise is next stale of itself, or TIME_NEVER. */
int64_t promise_next_time(const struct engine *engine);

/* Drops the promise, if there is one. */
void promise_drop(struct engine *engine);
