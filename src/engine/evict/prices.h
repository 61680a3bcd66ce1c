/* Prices: what it would cost to make room for one more of the demand's largest pods on each node.
 * They go by resources alone, and so only suggest an order in which to try victims. */
#pragma once

#include "engine/evict/hunt.h"

/* What a victim that is on several nodes costs on one of them. */
enum pricing {
    PRICING_SHARED,   /* Its part of the loss, which is right if its other nodes are of use too. */
    PRICING_FULL,     /* The whole loss. */
    PRICING_BY_COUNT, /* Its part of one gang, whatever the loss. */
};

/* Victims by the price of the room that they make. One may be there several times. */
struct lineup {
    struct list victims; /* In the scratch arena. */
    size_t enough;       /* How many of them should do. */
};

enum {
    LINEUPS_MAX = 3
};

struct lineups {
    struct lineup items[LINEUPS_MAX];
    int count;
};

/* Returns an order for each of the cheapest domains that the demand could be confined to. */
struct lineups prices_order(struct hunt *hunt, const struct list *victims, enum pricing pricing);
