/* Decrees: what an operator has ordered of some gangs. They are no part of a gang's facts, which
 * its owner writes, and they outlast a gang that is away between two sets of pods. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/map.h"

struct cluster;
struct gang;

enum decree_kind {
    DECREE_HOLD,    /* It neither starts nor grows; nor does a gang to which one of `pods` moves. */
    DECREE_REQUEUE, /* The run that one of `pods` is part of is stopped. */
    DECREE_EXTEND,  /* Its time limit, if it has one, is at least `limit`. */
    DECREE_KIND_COUNT,
};

struct decree {
    enum decree_kind kind;
    const char *gang;        /* Its key. */
    const char *note;        /* Who gave it, and why: "by alice: the dataset is broken". */
    const char *const *pods; /* The UIDs of some of its members. */
    size_t pod_count;
    int64_t limit;
};

/* The decrees in force, indexed. Zeroed, there are none. */
struct decrees {
    struct map by_gang[DECREE_KIND_COUNT];
    struct map by_pod[DECREE_KIND_COUNT];
};

/* Replaces all decrees. They are borrowed until the next call, and the last call must give none. */
void cluster_set_decrees(struct cluster *cluster, const struct decree *decrees, size_t count);

/* Returns the decree of this kind that applies to a gang, or NULL. While there is any of the kind,
 * it may cost a look at the gang's pods. */
const struct decree *cluster_find_decree(const struct cluster *cluster, const struct gang *gang,
                                         enum decree_kind kind);
