/* A knapsack over a tree: which leaves take how many of N equal units, at the least cost.
 *
 * Taking the largest branch first gives the fewest branches, but not the fewest below them:
 *
 *     spine A: racks of 3 3 3      spine B: racks of 4 4      for 8 units, B needs a rack less
 *
 * So each branch gets a table of what every count of units would cost in it, and its parent merges
 * those tables. That takes about N steps for each unit of capacity. Past the budget, the smallest
 * branches are left out, and then the largest are filled outright, until the rest can be
 * afforded. */
#pragma once

#include "base/list.h"
#include "engine/search/cost.h"

/* What is weighed, in order. */
struct price {
    struct cost cost;
    int64_t spare;    /* Summed over the branches that are used, so that tight ones win. */
    int64_t distaste; /* Summed over the units. */
};

struct branch {
    struct branch **children;
    int child_count;    /* 0 for a leaf. */
    int capacity;       /* At most that of its children together. */
    int stride;         /* It takes only multiples of this. */
    struct price price; /* Of using it at all; `distaste` is for each unit. */
    int position;       /* The caller's. */
    int taken;          /* The result. */

    struct price *table; /* By count of units. */
    int *shares;         /* By child and count of units: how many of them that child takes. */
    int table_size;
};

/* Sets `taken` throughout the tree for `units`, which the root must have the capacity for. Adds
 * the work done to `steps`. */
void knapsack_solve(struct arena *arena, struct branch *root, int units, int64_t budget,
                    int64_t *steps);
