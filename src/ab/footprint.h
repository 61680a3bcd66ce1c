/* Where the pinned pods of a run are, or would be. */
#pragma once

#include "base/list.h"
#include "model/topology.h"

struct berth {
    const char *pod;
    const char *node;
};

struct footprint {
    const struct topology *topology;
    const struct berth *berths; /* By rank, or by name. */
    size_t berth_count;
    struct list nodes; /* Each `struct node` once, of those that the topology has. */
    int fewest_pods;   /* On one of these nodes. */
    int most_pods;
    /* At each level, the name of each domain; NULL for a node that has none. */
    struct list domains[LEVELS_MAX];
};

/* Measures `count` berths, which it borrows. The result lives in `arena`. */
struct footprint footprint_of(struct arena *arena, struct cluster *cluster,
                              const struct berth *berths, size_t count);

/* Returns the widest level at which `far` has more domains than `near`, or NO_LEVEL. */
int footprint_wider_at(const struct footprint *far, const struct footprint *near);

/* Returns the narrowest level at which one domain holds it all. */
int footprint_within(const struct footprint *footprint);
