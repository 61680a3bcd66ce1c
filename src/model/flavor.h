/* A flavor is a kind of node, of which a queue has a quota. Every string here is interned. */
#pragma once

#include "model/shape.h"

struct cluster;

struct flavor_facts {
    struct labels labels;                 /* Its nodes have all of these. */
    const struct toleration *tolerations; /* Pods that get it have these as well as their own. */
    size_t toleration_count;
    const struct taint *taints; /* A pod must tolerate these to get it. */
    size_t taint_count;
};

/* Returns whether the engine would treat two sets of facts alike. */
bool flavor_facts_equal(const struct flavor_facts *a, const struct flavor_facts *b);

/* Returns a copy in `arena`, which also holds their strings. */
struct toleration *tolerations_copy(struct strings *strings, struct arena *arena,
                                    const struct toleration *tolerations, size_t count);

/* Returns the shape of a pod that has got the flavor called `name`, held by `owner`. */
const struct shape *flavor_apply(struct cluster *cluster, struct arena *owner,
                                 const struct shape *shape, const char *name,
                                 const struct flavor_facts *flavor);
