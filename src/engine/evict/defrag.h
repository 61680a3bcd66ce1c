/* Periodic defragmentation: while no gang is blocked, movable gangs are moved off a node, or out of
 * a domain above it, where that leaves one more of its kind wholly free. */
#pragma once

#include "engine/engine.h"

/* Zeroed, it has never run. */
struct defrag {
    struct figure last; /* The GPUs that were moved since the interval began, and when that was. */
    bool is_due;        /* The reminder of its notices. */
    bool is_inherited;  /* A predecessor's pass may be waiting for checkpoints. */
};

/* Takes back a figure, if it is this one. */
void defrag_restore(struct engine *engine, const char *key, struct figure figure);

/* Moves gangs, if the config asks for it and the time has come. */
void defrag_gangs(struct engine *engine);

/* Returns when the time next comes, or TIME_NEVER. */
int64_t defrag_next_time(const struct engine *engine);
