/* Lines. Gangs that ask for the same thing stand in one line, in order, and one No answers them
 * all. A round merges the lines by their heads, so it costs as much as there are kinds of gang, and
 * admissions, however many gangs wait. */
#pragma once

#include "base/heap.h"
#include "base/map.h"
#include "engine/demand.h"
#include "engine/evict/preempt.h"
#include "engine/refusal.h"

/* Whether a line's gangs could be promised a start. It holds until a node changes. */
struct prospect {
    bool known;
    bool ever_fits;
    uint64_t node_revision;
    int64_t
        hopeless_until; /* They would fit an empty cluster, but no way to get there was found. */
};

struct line {
    char *key;
    struct heap lives;

    bool shared; /* Other gangs may join it. */
    struct refusal refusal;
    struct terms terms; /* Those of its head. */
    const int64_t *now; /* The engine's, for ordering lines. */
    struct prospect prospect;
    struct appetite appetite;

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

/* Puts a life in the line for its demand, unless something other than room is in its way. */
void line_join(struct lines *lines, struct engine *engine, struct life *life,
               const struct roster *roster);

/* Takes a life out of its line, if it is in one. */
void line_leave(struct life *life);

/* Remembers a No for the life's line; or, if it holds for that gang alone, gives it its own. */
void line_refuse(struct lines *lines, struct engine *engine, struct life *life,
                 const struct demand *demand, const struct bid *bid);

/* Orders two lines that are not empty by their heads. */
int line_compare(const struct line *a, const struct line *b);

/* Returns whether the line is in a queue where no gang passes a blocked one. */
bool line_is_strict(const struct line *line);

/* Returns the gang that a life in such a line waits behind, or NULL. It looks at every line. */
const struct life *line_blocker(const struct lines *lines, const struct life *life);

/* Has every refusal take what was freed in this round into account. */
void lines_catch_up(struct lines *lines, struct engine *engine);

/* Frees the lines that are empty. */
void lines_sweep(struct lines *lines);

/* Frees everything; no life may be left in a line. */
void lines_clear(struct lines *lines);
