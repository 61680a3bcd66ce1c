/* Lines. Gangs that ask for the same thing stand in one line, in order, and one No answers them
 * all. A round merges the lines by their heads, so it costs as much as there are kinds of gang, and
 * admissions, however many gangs wait. */
#pragma once

#include "base/heap.h"
#include "base/map.h"
#include "engine/demand.h"
#include "engine/refusal.h"

struct line {
    char *key;
    struct heap lives;
    bool shared; /* Other gangs may join it. */
    struct refusal refusal;

    /* Why its gangs wait, kept until the ledger changes. */
    enum reason reason;
    char *message;
    uint64_t explained_revision;
};

/* Zeroed, there are none. */
struct lines {
    struct map shared; /* By key. */
    struct list all;
};

/* Tries the gang at the head of a line. It leaves the line, or the line gets a refusal. */
typedef void line_server(struct engine *engine, struct life *life);

/* Puts a life in the line for its demand, unless something other than room is in its way. */
void line_join(struct lines *lines, struct engine *engine, struct life *life,
               const struct roster *roster);

/* Takes a life out of its line, if it is in one. */
void line_leave(struct life *life);

/* Remembers a No for the life's line; or, if it holds for that gang alone, gives it its own. */
void line_refuse(struct lines *lines, struct engine *engine, struct life *life,
                 const struct demand *demand, const struct choice *choice);

/* Serves, in order, every gang whose line has no refusal that stands, until the round must yield.
 */
void lines_serve(struct lines *lines, struct engine *engine, line_server *serve);

/* Frees the lines that are empty. */
void lines_sweep(struct lines *lines);

/* Frees everything; no life may be left in a line. */
void lines_clear(struct lines *lines);
