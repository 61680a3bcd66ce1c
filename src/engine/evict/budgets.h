/* Disruption budgets, with the evictions that their status does not show yet. */
#pragma once

#include "base/timestamp.h"

struct disruption_budget;
struct engine;
struct pod;

/* A budget's status is trusted to show an eviction after this long. */
#define BUDGET_LAG (2 * MINUTE)

/* Counts a pod as one that would be evicted (+1), or takes that back (-1). Returns a budget that
 * covers it and is overdrawn then, or NULL. */
const struct disruption_budget *budgets_take(struct engine *engine, const struct pod *pod,
                                             int sign);

/* Counts a pod that is evicted. */
void budgets_spend(struct engine *engine, const struct pod *pod);
