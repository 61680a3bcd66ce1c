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

/* Which gangs may be preempted. */
enum victims {
    VICTIMS_ANY,
    VICTIMS_CHECKPOINTING, /* Those that ask for a grace, report a checkpoint, or are movable. */
    VICTIMS_NONE,
};

struct preemption_settings {
    enum victims victims;
    int protected_priority; /* At or above it, nothing is evicted. */
    int max_victim_gangs;   /* For one preemptor. */
    int64_t min_runtime;
    int64_t max_grace;
    int64_t max_gpus_per_hour; /* INT64_MAX for no limit. */
    bool by_priority_alone;    /* Lost work is not weighed: a policy to compare Muster's with. */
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

    struct preemption_settings preemption;
    int64_t half_life;       /* Of the past use that counts in a queue's share; 0 if none does. */
    int64_t idle_cap;        /* For queues that set none, or QUOTA_UNSET. */
    int64_t defrag_interval; /* Between moves that no gang waits for; 0 for none. */
    int64_t defrag_gpus;     /* The most that are moved each time. */
};

/* Returns the settings of an empty config. */
struct settings settings_default(void);
