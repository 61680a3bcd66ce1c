/* What is written to a ResourceClaim to give pods its devices, and to take them back. The order is
 * kube-scheduler's: the finalizer first, and then the allocation and the reservations together.
 * Every patch has the claim's version as its precondition. */
#pragma once

#include "api/kinds.h"

struct arena;
struct list;
struct pod;
struct store;

enum claim_need {
    CLAIM_NEEDS_NOTHING,
    CLAIM_NEEDS_TIME, /* Another event must come first. */
    CLAIM_NEEDS_PATCH,
    CLAIM_NEEDS_ANOTHER_TRY, /* The placement cannot go on. */
};

struct claim_step {
    enum claim_need need;
    const char *why; /* Of CLAIM_NEEDS_ANOTHER_TRY. */

    /* The merge patch. `claim` borrows from the store. */
    struct object_ref claim;
    const char *subresource; /* NULL in the patch that adds the finalizer. */
    const char *body;
};

/* Returns what must happen next for `pods`, which have room held, to have the claim with this key.
 * Unless it `protects`, the finalizer is left out. Its texts live in `arena`. */
struct claim_step claim_next_step(const struct store *store, struct arena *arena, const char *key,
                                  const struct list *pods, bool protects);

/* Adds to `steps`, in `arena`, a patch for each claim that is reserved for a pod which is Muster's
 * to place and has no room held. It takes such pods off, and frees the devices if no other is left.
 * So it does for a claim that was allocated without the finalizer. The store must be synced. */
void claims_list_releases(const struct store *store, struct arena *arena, struct list *steps);

/* Returns the resourceVersion of the claim with this key, or NULL if there is none. */
const char *claim_version(const struct store *store, const char *key);
