/* PodDisruptionBudgets. */
#pragma once

#include "api/record.h"

struct group;

extern const struct record_type budget_type;

/* Returns the name of the first budget that selects an unfinished member of the group, or NULL.
 * How many disruptions it allows just now does not count: a gang that was lent room on that word
 * might be unable to give it back. */
const char *budget_over(const struct group *group);

/* In a plan, works out from the pods what each budget allows that has no status to say so. */
void budgets_estimate(struct store *store);
