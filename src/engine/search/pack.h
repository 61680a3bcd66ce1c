/* The search that backtracks: set by set, it tries every way to share a set's pods out over the
 * nodes. It gives up on a branch when a later set has no room left, when a filter says so, or when
 * the branch already costs as much as the best placement. */
#pragma once

#include "engine/search/guide.h"

/* Looks in a scope for a placement that costs less than the problem's best, and makes it the best.
 * It stops at one that costs `floor` or less. Once there is a best, it spends only a few steps
 * more. Returns false if it ran out of steps. `guide` may be NULL. */
bool pack(struct problem *problem, struct scope scope, const struct guide *guide,
          struct cost floor);
