/* Dynamic Resource Allocation in the store. Slices become the nodes' inventories (slices.c);
 * classes, claims and templates become specs (wishes.c, claims.c); and those go into pods' shapes
 * (uses.c).
 */
#pragma once

#include <stdint.h>

#include "base/map.h"

struct record_type;
struct store;

/* The store's. Zeroed, it is empty, as it is again when every record has gone. */
struct device_records {
    uint64_t sieve_revision; /* The cluster's, as of the last sync. */
    struct map suspects;     /* The claims that Muster may have to release. */
};

extern const struct record_type device_class_type;
extern const struct record_type device_claim_type;
extern const struct record_type device_template_type;
extern const struct record_type slice_type;

/* Derives the slices, claims and templates that are stale, ahead of the nodes and pods. */
void devices_prepare(struct store *store);
