/* The purses of a tree that is being made, from its branches' quotas. */
#pragma once

struct cluster;
struct tree;

/* Gives each branch its purses: a pool those of its own and its children's quotas, and any other
 * one for each resource. */
void purses_create(struct tree *tree, struct cluster *cluster);

/* Gives a problem to each branch whose guarantees, or whose children's, are above its ceiling. */
void purses_check(struct tree *tree);

/* Works out the pools' shares and limits, and the load that guarantees make. */
void purses_sum_up(struct tree *tree);
