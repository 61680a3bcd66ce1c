/* The cap on the free GPUs that may be held for one queue's gangs while they wait. */
#pragma once

#include "engine/demand.h"

/* Returns how many more the branch may have held, or INT64_MAX. `branch` may be NULL. */
int64_t idle_allowance(const struct engine *engine, const struct branch *branch);

/* Returns whether all that a demand needs may be held. */
bool idle_allows(const struct engine *engine, const struct demand *demand);
