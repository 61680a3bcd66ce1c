/* What a gang's owner could change so that it starts sooner. Nothing is guessed: each change is
 * made in a copy of the process, the engine runs a whole round there, and only a change that did
 * better than none is kept. */
#pragma once

#include "engine/engine.h"

/* One annotation under muster.dev/. "min-members" stands for the minimum in any dialect, and
 * "topology-label" for a node label that another system's field has the pods share. */
struct change {
    const char *key;   /* "time-limit". */
    const char *value; /* NULL to turn it off. */
};

/* How the gang stands after a round. */
struct outcome {
    enum decision decision;
    enum reason reason;
    struct expected_start expected;
};

struct suggestion {
    struct change changes[4];
    size_t change_count;
    struct outcome outcome;
};

struct suggestions {
    const struct suggestion *items; /* The earliest start first. */
    size_t count;
    bool tried;          /* The gang waits for something that a change could get it past. */
    const char *trouble; /* Why not all changes could be tried, or NULL. */
};

/* Tries changes as of the engine's next round, at `now`, and leaves the engine and the model as
 * they are. It costs up to a few dozen such rounds. The result lives in `arena`. */
struct suggestions suggestions_find(struct arena *arena, struct cluster *cluster,
                                    struct engine *engine, struct gang *gang, int64_t now);

/* Returns what to do, as a sentence: "set muster.dev/time-limit to 2h or less". */
const char *suggestion_advice(struct arena *arena, const struct suggestion *suggestion);

/* Returns what comes of it: "starts now". */
const char *suggestion_effect(struct arena *arena, const struct suggestion *suggestion,
                              int64_t now);
