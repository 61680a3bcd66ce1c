/* Stateful filters: constraints whose verdict on a node depends on where other pods are.
 *
 * A filter is opened for one search, and counts each pod that the search adds or takes back. Pods
 * are given as indexes into the request's members, and nodes as positions. Adding a filter takes
 * one file, and one row in filter.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/filters/grouping.h"

struct arena;
struct buffer;
struct pod_set;
struct problem;

#define FILTER_TYPES_MAX 12

/* Each filter's own state begins with this. */
struct filter {
    const struct filter_type *type;
    struct problem *problem;
    bool narrows; /* `limit` or `appeal` tells nodes apart, so the gang needs a room of its own. */
    bool particular; /* It looks at more than shapes and rules, so any change may void a No. */
};

/* Every hook but `open` may be NULL. */
struct filter_type {
    /* Returns the filter in the problem's arena, or NULL if it has nothing to say. */
    struct filter *(*open)(struct problem *problem);
    /* Returns whether it treats two members of one shape alike. */
    bool (*alike)(const struct filter *filter, int a, int b);
    /* Returns when a member's turn is: those of a lower stage are placed first. */
    int (*stage)(const struct filter *filter, int member);
    /* Returns the most pods like `member` that could ever go on a node, before any is placed. */
    int (*limit)(const struct filter *filter, int member, int position);
    /* Returns the `limit` on all nodes but the problem's `exceptions`, unless the filter
     * `narrows`. */
    int (*usual_limit)(const struct filter *filter, int member);
    /* Is told that the problem has its sets and its room. */
    void (*ready)(struct filter *filter);
    /* Returns how many more may go there now. */
    int (*allow)(const struct filter *filter, int member, int position);
    /* Counts pods that are added, or for a negative `count` the latest that were, taken back. */
    void (*count)(struct filter *filter, int member, int position, int count);
    /* Returns whether placing the other members could still satisfy it. */
    bool (*viable)(struct filter *filter);
    /* Returns false if the supply cannot hold `count` pods like `member`, before any is placed. */
    bool (*has_room)(const struct filter *filter, int member, int count, struct supply supply);
    /* Returns how much `member` prefers a node. */
    int64_t (*appeal)(const struct filter *filter, int member, int position);
    /* Appends what it enforces, for a message: "its pod anti-affinity over
     * kubernetes.io/hostname". */
    void (*describe)(const struct filter *filter, struct buffer *out);
};

extern const struct filter_type affinity_filter;
extern const struct filter_type allocated_claim_filter;
extern const struct filter_type anti_affinity_filter;
extern const struct filter_type confine_filter;
extern const struct filter_type preference_filter;
extern const struct filter_type shared_claim_filter;
extern const struct filter_type spread_filter;
extern const struct filter_type together_filter;
extern const struct filter_type volume_filter;

/* Opens every filter that has a say in the problem. */
void filters_open(struct problem *problem);

/* The next ten ask the hook of their name of all open filters, and combine the answers. */
bool filters_alike(const struct problem *problem, int a, int b);
int filters_stage(const struct problem *problem, int member);
int filters_limit(const struct problem *problem, int member, int position);
int filters_usual_limit(const struct problem *problem, int member);
void filters_ready(const struct problem *problem);
int filters_allow(const struct problem *problem, int member, int position);
void filters_count(const struct problem *problem, int member, int position, int count);
bool filters_viable(const struct problem *problem);
bool filters_have_room(const struct problem *problem, const struct pod_set *set,
                       struct supply supply);
int64_t filters_appeal(const struct problem *problem, int member, int position);

/* Returns whether any open filter `narrows`. */
bool filters_narrow(const struct problem *problem);

/* Returns whether any open filter is `particular`. */
bool filters_are_particular(const struct problem *problem);

/* Returns what the open filters enforce, as text in `arena`, or NULL if nothing. */
const char *filters_blame(const struct problem *problem, struct arena *arena);
