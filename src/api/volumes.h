/* Claims and their volumes. A bound claim ties a pod to the nodes that reach its volume; any other
 * claim keeps the pod waiting. */
#pragma once

#include "api/record.h"
#include "model/reason.h"

struct pod_record;
struct shape;

/* A claim that a pod mounts. */
struct claim_use {
    const char *name; /* The claim's; or, if `ephemeral`, that of the pod's volume. */
    bool ephemeral;   /* Its claim is made for the pod, and is called POD-VOLUME. */
};

struct claim_uses {
    const struct claim_use *items;
    size_t count;
};

extern const struct record_type claim_type;
extern const struct record_type volume_type;

/* Returns the claims of a pod or template, and ties the record to them. */
struct claim_uses claim_uses_read(const struct reading *reading);

/* Narrows `*shape` to where the pod's volumes are, and returns what keeps it waiting, if anything
 * does. Both are held by `arena`. */
struct obstacle volumes_apply(struct store *store, struct arena *arena,
                              const struct pod_record *pod, const struct shape **shape);
