/* How the cost of a replay grows with the trace. Fails if ten times the jobs cost more than fifteen
 * times as much. */
#include "sim/replay.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/arena.h"
#include "base/error.h"
#include "sim/site.h"
#include "support/workload.h"

enum {
    JOBS = 10000,
    LOAD_PERCENT = 75,
    REPEATS = 3,
    RATIO_MAX = 15,
};

/* Returns the least CPU time of a few replays, in seconds. */
static double measure(const struct policy *policy, size_t jobs)
{
    static const struct site_layout layout = {.nodes = 64, .node_gpus = 8, .nodes_per_rack = 16};
    double least = INFINITY;

    for (int i = 0; i < REPEATS; i++) {
        struct arena *arena = arena_create();
        struct site site = site_make(arena, &layout);
        struct trace trace = workload_make(arena, &site, jobs, LOAD_PERCENT, 1);
        struct schedule schedule;
        struct error err;
        clock_t began = clock();

        if (replay_run(arena, &trace, &site, policy, NULL, &schedule, &err) < 0) {
            (void)fprintf(stderr, "%s\n", err.message);
            exit(EXIT_FAILURE);
        }
        least = fmin(least, (double)(clock() - began) / CLOCKS_PER_SEC);
        arena_destroy(arena);
    }
    return least;
}

int main(void)
{
    const struct policy *policy = policy_find("muster");
    double small = measure(policy, JOBS);
    double large = measure(policy, 10 * JOBS);

    printf("A generated trace on 64 nodes, at a load of %d%% (CPU ms).\n\n", LOAD_PERCENT);
    printf("%8s %10s\n%8d %10.0f\n%8d %10.0f\n", "jobs", "replay", JOBS, small * 1e3, 10 * JOBS,
           large * 1e3);
    printf("\nTen times the jobs cost %.1f times as much; the bar is %d.\n", large / small,
           RATIO_MAX);
    return large / small <= RATIO_MAX ? EXIT_SUCCESS : EXIT_FAILURE;
}
