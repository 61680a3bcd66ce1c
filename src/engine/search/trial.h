/* A placement in the making. Its pods are holds in the ledger, and the filters count them, so that
 * each next pod sees the ones before it. Steps are taken back in reverse order. */
#pragma once

#include "engine/search/problem.h"

struct trial {
    struct problem *problem;
    int *positions; /* By member. */
    struct cost cost;
};

/* Some pods of one set on one node. */
struct step {
    const struct pod_set *set;
    int first; /* The index in the set of the first of them. */
    int count;
    int position;
    size_t mark;
};

/* Returns a trial that has placed nothing. */
struct trial trial_begin(struct problem *problem);

/* Returns how many more pods of a set may go on a node now. */
int trial_room(const struct trial *trial, const struct pod_set *set, int position);

/* Takes a step, and returns whether the filters still allow the rest to be placed. */
bool trial_take(struct trial *trial, struct step *step);

/* Takes back the latest step. */
void trial_undo(struct trial *trial, const struct step *step);

/* Returns the finished trial as a solution, with each set's ranks on neighbouring nodes if
 * `sort`. */
struct solution trial_solution(const struct trial *trial, bool sort);
