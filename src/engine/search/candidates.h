/* The domains of one level that have room for the units, tightest first: by what they have to
 * spare, then by what the domains around them have, then by appeal, then by name. */
#pragma once

#include "base/heap.h"
#include "engine/search/problem.h"

struct candidate {
    const struct room *room;
    int level;
    int domain;
    int position; /* Of its first node. */
    int64_t spare;
    int64_t appeal;
};

struct candidates {
    struct problem *problem;
    int level;
    struct heap heap;
    int bucket; /* Nodes are too many to list at once, and are taken from the room's buckets. */
    int position;
};

/* Begins the candidates of a level. If the gang has anchors, that is only the one around them. */
void candidates_begin(struct candidates *candidates, struct problem *problem, int level);

/* Returns the next candidate, or NULL. It lasts as long as the problem. */
const struct candidate *candidates_next(struct candidates *candidates);

/* Returns whether no candidate can follow. */
bool candidates_are_over(const struct candidates *candidates);

/* Frees what is left. */
void candidates_end(struct candidates *candidates);

/* Orders two candidates of one level by tightness alone. */
int candidate_compare_tightness(const struct candidate *a, const struct candidate *b);
