/* Fairness between queues: what each deserves, and how much of the cluster each has. */
#pragma once

#include "model/shape.h"

struct branch;
struct engine;
struct tree;

/* Brings the capacity and every purse's `share` up to date. It costs nothing if they are. */
void shares_update(struct engine *engine);

/* Counts a gang that begins (+1) or ceases (-1) to be work for a branch. */
void shares_count_work(struct tree *tree, struct branch *branch, int sign);

/* Returns the largest part of any of the cluster's resources that the branch uses. */
double share_dominant(const struct branch *branch);

/* Returns that and its past use, over its weight. The lowest goes first. */
double share_weighted(const struct branch *branch);

/* Returns whether `size` more would take the branch above its share, in whichever flavor. */
bool share_is_exceeded(const struct branch *branch, struct amount size);
