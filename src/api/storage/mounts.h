/* From the claims that a pod names to the model's mounts. A claim that has a volume or a node ties
 * the pod's shape to it, an open one is left to the engine, and any other keeps the pod waiting. */
#pragma once

#include "api/storage/volumes.h"
#include "model/reason.h"

struct pod_record;

/* A claim that a pod mounts. */
struct claim_use {
    const char *name; /* The claim's; or, if `ephemeral`, that of the pod's volume. */
    bool ephemeral;   /* Its claim is made for the pod, and is called POD-VOLUME. */
    /* In a plan, what that claim will ask for once it is made; else NULL. */
    const struct claim_spec *template;
};

struct claim_uses {
    const struct claim_use *items;
    size_t count;
};

/* Returns the claims of a pod or template, and ties the record to them. */
struct claim_uses claim_uses_read(const struct reading *reading);

/* Sets the pod's mounts, and returns what keeps it waiting, if anything does. Both are held by
 * `arena`. */
struct obstacle mounts_derive(struct store *store, struct arena *arena, struct pod_record *pod);

/* Returns `shape`, narrowed to where the mounts can be reached, and held by `arena`. */
const struct shape *mounts_narrow(struct store *store, struct arena *arena,
                                  const struct mounts *mounts, const struct shape *shape);
