/* A tally counts, for each value of a term's topology key, the pods that the term is about. The
 * filters for affinity, anti-affinity, spread and preferences are all made of tallies. */
#pragma once

#include "base/list.h"
#include "engine/filters/filter.h"

struct cluster;
struct hold;
struct pod;
struct pod_term;
struct pod_terms;
struct shape;

struct tally {
    const struct shape *owner; /* The shape whose term this is. */
    const struct pod_term *term;
    struct grouping *grouping;
    int *counts;   /* By group. */
    bool *matches; /* By member. */
    bool matches_any;
};

/* Returns whether the pod is in one of the term's namespaces, and its labels match. */
bool term_matches(const struct cluster *cluster, const struct pod_term *term,
                  const struct pod *pod);

/* Returns whether that holds for each of the terms. */
bool terms_all_match(const struct cluster *cluster, const struct pod_terms *terms,
                     const struct pod *pod);

/* Begins a tally that has counted nothing. */
void tally_open(struct tally *tally, struct problem *problem, const struct shape *owner,
                const struct pod_term *term);

/* Returns the next hold from `*cursor` on whose pod the term matches, and its position; or NULL.
 * The cursor starts at 0. */
const struct hold *tally_next_hold(struct problem *problem, const struct pod_term *term,
                                   size_t *cursor, int *position);

/* Counts every held pod that the term matches. */
void tally_count_holds(struct tally *tally, struct problem *problem);

/* Adds `count` at a node, if it has the key. Returns whether it has. */
bool tally_add(struct tally *tally, int position, int count);

/* Returns the count at a node, or -1 if it lacks the key. */
int tally_at(const struct tally *tally, int position);

/* Returns whether the tally's term is one of `member`'s own. */
bool tally_is_of(const struct tally *tally, const struct problem *problem, int member);

/* Returns the members' distinct shapes for which `has_terms` holds, as a list to free. */
struct list member_shapes(const struct problem *problem, bool (*has_terms)(const struct shape *));
