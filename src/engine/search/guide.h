/* The guide: the best nodes in a scope for the problem's units, found by the knapsack. */
#pragma once

#include "engine/search/problem.h"

struct guide {
    int *nodes;  /* Positions, with neighbours next to each other. */
    int *quotas; /* Units for each of them. */
    int count;
    struct cost cost;
    struct cost floor; /* Looking for a placement of the pods below this is not worth the steps. */
};

/* Returns the steps that one guide, or the comparison of many, may take. */
int64_t guide_budget(const struct problem *problem);

/* Finds the guide for a scope. Returns false if it finds no way to fit the units there. */
bool guide_find(struct problem *problem, struct scope scope, struct guide *guide);
