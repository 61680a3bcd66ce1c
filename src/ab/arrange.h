/* The changes that hold a job to one placement. They are node affinity and a spread constraint,
 * which every scheduler obeys, so the comparison can be made before Muster is installed. */
#pragma once

#include <stddef.h>

#include "base/list.h"

struct arena;
struct job_manifest;
struct job_object;
struct json;

/* On every object and pod of a run, with the run's ID. */
#define LABEL_AB_RUN "ab.muster.dev/run"

/* On the pods that are pinned: those with accelerators, if any have them. */
#define LABEL_AB_PINNED "ab.muster.dev/pinned"

#define LABEL_HOSTNAME "kubernetes.io/hostname"
#define NODE_TERMS_MAX 2

/* The nodes whose label `key` has one of the values. */
struct node_term {
    const char *key;
    struct list values;
};

struct arrangement {
    const char *id;
    const char *spread; /* The level over whose domains Muster is to spread it, or NULL. */
    struct node_term terms[NODE_TERMS_MAX];
    size_t term_count;
    int skew; /* If not 0, how many more pods another scheduler may put on one node than on any. */
};

/* Returns an object as it is to be created, in `arena`. What the job itself, its Namespace or the
 * config says of topology is lifted; its node selectors and affinities stay. */
const struct json *arrange(struct arena *arena, const struct job_manifest *manifest,
                           const struct job_object *object, const struct arrangement *arrangement);
