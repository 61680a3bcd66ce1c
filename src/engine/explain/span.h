/* How far a gang reaches: over its pods that are bound or have room held, and of those only over
 * the ones that use accelerators, if any do. */
#pragma once

#include "model/devices/links.h"
#include "model/topology.h"

struct gang;

struct span {
    const struct topology *topology;
    int pods;                      /* All that have a node; if there are none, the rest is unset. */
    int within;                    /* The narrowest level at which one domain holds them. */
    int counts[LEVELS_MAX];        /* Domains at each level. */
    const int *firsts[LEVELS_MAX]; /* For each of those domains, the position of one node. */
    int links[LINK_COUNT];         /* Domains inside nodes; 0 where they are not known. */
};

/* Measures a gang. The result lives in `arena`. */
struct span span_measure(struct cluster *cluster, const struct gang *gang, struct arena *arena);

/* Returns the name of the narrowest level that holds the gang, which may lie inside a node. */
const char *span_within(const struct span *span);

/* Returns "4 pods in rack r1", in `arena`. */
const char *span_summary(struct cluster *cluster, const struct gang *gang, struct arena *arena);
