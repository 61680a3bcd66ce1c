/* The record of a ResourceSlice, and the inventories that are made of slices. */
#pragma once

#include "api/record.h"
#include "model/devices/device.h"

struct node_facts;

struct slice_record {
    struct record record;
    const char *pool; /* "DRIVER/POOL". */
    const char *node; /* Empty if it names none. */
    int64_t generation;
    int slice_count;
    const struct device *devices;
    size_t device_count;
    struct amounts counters;
    const char *omission; /* Why one of its devices is omitted, or NULL. */
};

/* Returns the ties of the slices of a pool, or of a node. Some may be of retired records. */
const struct tie *slices_of_pool(const struct store *store, const char *pool);
const struct tie *slices_of_node(const struct store *store, const char *node);

/* Ties the claim that is being read to a pool, "DRIVER/POOL", of which it has a device. */
void pool_tie_claim(const struct reading *reading, const char *pool);

/* Returns the ties of those claims. */
const struct tie *claims_of_pool(const struct store *store, const char *pool);

/* Gives each node whose slices have changed a new inventory, and has its record and the claims on
 * those pools derived again. */
void stocks_publish(struct store *store);

/* Sets a node's `allocatable` to `own` and the accelerators of its inventory, and `claimable`. */
void stocks_count(struct store *store, struct record *record, const struct amounts *own,
                  struct node_facts *facts);
