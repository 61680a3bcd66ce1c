/* The part of the config that the engine obeys. Durations are in milliseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct settings {
    bool paused;
    int64_t permit_timeout;
    int64_t recovery_timeout;
    int64_t ready_timeout;
    int64_t force_delete_after; /* Counts from the deletion deadline; may be TIME_NEVER. */
};

/* Returns the settings of an empty config. */
struct settings settings_default(void);
