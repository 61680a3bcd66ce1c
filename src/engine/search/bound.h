/* Quick lower bounds on what a placement costs, with which most domains need no closer look. */
#pragma once

#include "engine/search/problem.h"

/* Returns a cost that no placement inside any one domain of `level` is below. */
struct cost bound_of_level(const struct problem *problem, int level);

/* Returns a cost that no placement inside `domain`, of `level`, is below. */
struct cost bound_of_domain(struct problem *problem, int level, const struct domain *domain);
