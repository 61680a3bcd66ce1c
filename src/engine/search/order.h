/* The order in which the backtracking search tries nodes, so that its first answer is a
 * good one. */
#pragma once

#include "engine/search/guide.h"

struct order {
    int *nodes; /* Positions. */
    int count;
    int scope_count; /* Counted pods stay on the first so many; the others may go further. */
};

/* Returns the nodes that have room for any set: the guide's, then the rest of the scope, nearest
 * and roomiest first, then those around it. `guide` may be NULL. */
struct order order_nodes(struct problem *problem, struct scope scope, const struct guide *guide);
