/* The solver's answers, remembered by all that they depend on. A fleet has few kinds of machine and
 * of claim, so most sites were solved before, on another node. A key names no object, so nothing
 * can make an answer stale. */
#pragma once

#include "engine/devices/solver.h"
#include "engine/search/search.h"

typedef enum verdict site_solver(const struct site *site, struct picks *picks);

/* Returns whether `solve` would find a solution, and sets `picks` as it would unless that is NULL.
 * An answer that is not known counts among the cluster's `doubts`. */
bool memo_solve(const struct site *site, struct picks *picks, site_solver *solve);
