/* Seeded traces for tests and benchmarks of the replay. */
#pragma once

#include "model/history.h"

/* Returns `count` jobs of mixed sizes, most with a limit, that ask for about `load` percent of a
 * site of at least four nodes. A longer trace of one seed begins with the shorter one. */
struct trace workload_make(struct arena *arena, const struct site *site, size_t count, int load,
                           uint64_t seed);
