/* PodDisruptionBudgets. Only whom they select counts, and not how many disruptions they allow just
 * now: a gang that was lent room on that word might be unable to give it back. */
#pragma once

#include "api/record.h"

struct group;

extern const struct record_type budget_type;

/* Returns the name of the first budget that selects an unfinished member of the group, or NULL. */
const char *budget_over(const struct group *group);
