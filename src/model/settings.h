/* The part of the config that the engine obeys. Durations are in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What the first gang that does not fit does to those after it. */
enum blocking {
    BLOCKING_RESERVES, /* It is promised a start, and they may only start if that holds. */
    BLOCKING_NOBODY,
    BLOCKING_ALL,
};

struct settings {
    /* The defaults of these two are Muster's policy; the others are there to compare it with. */
    enum blocking blocking;
    bool by_age_alone; /* The wait is not weighted by size. */

    bool paused;
    bool taint_held_nodes; /* For a driver that has a cluster to write to. */
    int64_t permit_timeout;
    int64_t recovery_timeout;
    int64_t ready_timeout;
    int64_t force_delete_after; /* Counts from the deletion deadline; may be TIME_NEVER. */
};

/* Returns the settings of an empty config. */
struct settings settings_default(void);
