/* The cluster's free volumes and capacity, arranged so that those within a node's reach are found
 * without a look at the rest. Built for a few local volumes on each of 50,000 nodes. */
#pragma once

#include "base/list.h"
#include "model/storage.h"

struct shelves;
struct wish;

/* A free volume. */
struct stock {
    const struct volume_offer *offer;
    /* The matcher's. */
    struct wish *taker;
    uint64_t tried;
};

/* The offers that have one reach. */
struct shelf {
    const struct node_rules *reach;
    struct list stocks;     /* The smallest first, and then by name. */
    struct list capacities; /* Each a `struct volume_offer`. */
};

/* Returns the shelves with no volume taken: `old`, which may be NULL, unless an offer or a node has
 * changed since it was made, in which case it is freed. */
struct shelves *shelves_renew(struct shelves *old, const struct cluster *cluster);

/* Frees the shelves. Accepts NULL. */
void shelves_destroy(struct shelves *shelves);

/* Returns each `struct shelf` that the node reaches. */
const struct list *shelves_at(struct shelves *shelves, const struct node *node);

/* Returns the free volume with this name, or NULL. */
struct stock *shelves_find(const struct shelves *shelves, const char *name);

/* Returns whether a volume can be made for the need at a node. Each claim is held against the
 * capacity on its own, since nothing says how the driver would add them up. */
bool shelves_can_provision(struct shelves *shelves, const struct volume_need *need,
                           const struct node *node);

/* Orders two stocks as a shelf does. A list_order. */
int stock_compare(const void *a, const void *b);
