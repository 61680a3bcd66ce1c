/* What the benchmarks of the engine share. */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "support/fleet.h"

/* Returns the CPU time of the process so far. */
static inline double cpu_seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Runs a round to its end, and returns its cost. `*longest`, unless that is NULL, is raised to the
 * longest stretch for which the round did not yield. */
static inline double timed_round(struct fleet *fleet, double *longest)
{
    double began = cpu_seconds();

    for (bool unfinished = true; unfinished;) {
        double resumed = cpu_seconds();

        unfinished = fleet_round(fleet)->unfinished;
        if (longest && cpu_seconds() - resumed > *longest)
            *longest = cpu_seconds() - resumed;
    }
    return cpu_seconds() - began;
}

/* Returns a fleet of empty nodes n0, n1, ... of 8 GPUs: 16 to a rack, 256 to a spine, in 4
 * zones. */
static inline struct fleet *large_fleet(int node_count)
{
    struct fleet *fleet = fleet_create();

    for (int n = 0; n < node_count; n++) {
        fleet_node(fleet, (struct node_spec){
                              .name = arena_printf(fleet->arena, "n%d", n),
                              .gpus = 8,
                              .cpus = 4096,
                              .rack = arena_printf(fleet->arena, "r%d", n / 16),
                              .spine = arena_printf(fleet->arena, "s%d", n / 256),
                              .zone = arena_printf(fleet->arena, "z%d", n / 256 % 4),
                          });
    }
    return fleet;
}
