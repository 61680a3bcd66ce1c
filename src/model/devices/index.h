/* What the cluster keeps about devices, besides its nodes' inventories. */
#pragma once

#include <stdint.h>

#include "base/map.h"

/* Zeroed, it is empty. */
struct device_index {
    struct map sieves;
    struct map specs;
    struct map homes;   /* By id: where a device is, and how many claims have it. */
    struct map answers; /* The engine's cache, of values to free(). */
    uint64_t doubts;    /* Rises whenever the engine takes "no room" for an answer it lacks. */
    uint64_t serials;
    uint64_t sieve_revision;   /* Rises when an old sieve learns something of the devices. */
    const char *homeless_pool; /* A pool whose slices name no node, or NULL. Borrowed. */
    size_t linked_nodes;       /* Those that have NVLink groups. */
};
