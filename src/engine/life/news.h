/* The first step of a round: every gang that has changed, come, gone or is due is reviewed. */
#pragma once

#include <stdint.h>

struct engine;

/* Reviews them. */
void news_take(struct engine *engine);

/* Returns when the next life is due, or TIME_NEVER. */
int64_t news_next_time(const struct engine *engine);
