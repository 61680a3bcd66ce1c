/* The breaker: no more GPUs are evicted in an hour than the config allows. The count is kept in
 * slots of five minutes, as figures, and so a slot counts for up to that much longer. */
#pragma once

#include "engine/engine.h"

struct life;

enum {
    BREAKER_SLOTS = 13
};

/* Zeroed, nothing was evicted. */
struct breaker {
    struct figure slots[BREAKER_SLOTS]; /* GPUs, and when the last of them were evicted. */
};

/* Takes back a figure, if it is one of these. */
void breaker_restore(struct engine *engine, const char *key, struct figure figure);

/* Counts the gang's doomed pods, which are evicted now, also against their disruption budgets. */
void breaker_count(struct engine *engine, const struct life *life);

/* Returns how many more GPUs may be evicted now. */
int64_t breaker_allowance(const struct engine *engine);

/* Returns when that next rises, or TIME_NEVER. */
int64_t breaker_next_time(const struct engine *engine);
