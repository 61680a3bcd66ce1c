/* What a round costs on a large fleet. Every figure is a ratio of CPU times from this one run.
 * Fails if one misses its bar. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "support/dice.h"
#include "timing.h"

enum {
    FLEET_NODES = 50000,
    NODES_PER_WAITING_GANG = 5,
    ENDINGS = 500,
    REPEATS = 3,
    GROWTH_BAR = 30,
    CHEAPER_BAR = 100,
};

/* Every node runs one pod, which takes all of it. The waiting gangs have `shapes` CPU requests. */
static struct fleet *full_fleet(int node_count, int shapes)
{
    static const int sizes[][2] = {{1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 8}, {4, 8}, {8, 4}, {16, 8}};
    struct fleet *fleet = large_fleet(node_count);
    struct dice dice = {1};

    for (int n = 0; n < node_count; n++) {
        const char *name = arena_printf(fleet->arena, "n%d", n);

        fleet_run(fleet, fleet_job(fleet, name, 1, 8)->pods.items[0], name);
    }
    for (int g = 0; g < node_count / NODES_PER_WAITING_GANG; g++) {
        const int *size = sizes[dice_roll(&dice, 0, ARRAY_LEN(sizes) - 1)];
        struct gang *gang = fleet_gang(fleet, arena_printf(fleet->arena, "g%d", g), size[0],
                                       (struct gang_rules){0});

        fleet_pods(fleet, gang, size[0],
                   fleet_shape(fleet, size[1], dice_roll(&dice, 1, shapes), (struct shape){0}));
    }
    return fleet;
}

/* Returns the mean cost of the round after a pod has ended, in which waiting gangs take
 * its room. */
static double round_after_an_ending(struct fleet *fleet, int node_count)
{
    double total = 0;

    for (int i = 0; i < ENDINGS; i++) {
        fleet_set_phase(fleet, fleet->pods.items[i * (node_count / ENDINGS)], POD_SUCCEEDED);
        total += timed_round(fleet, NULL);
    }
    return total / ENDINGS;
}

struct costs {
    double first;
    double later;
};

/* Prints one row, of the least costs among a few fleets, and returns them. */
static struct costs measure(int node_count, int shapes)
{
    struct costs least = {INFINITY, INFINITY};

    for (int i = 0; i < REPEATS; i++) {
        struct fleet *fleet = full_fleet(node_count, shapes);

        least.first = fmin(least.first, timed_round(fleet, NULL));
        least.later = fmin(least.later, round_after_an_ending(fleet, node_count));
        fleet_destroy(fleet);
    }
    printf("%6d %8d %9d %12.1f %12.3f %9s%.0f\n", node_count, node_count / NODES_PER_WAITING_GANG,
           shapes, least.first * 1e3, least.later * 1e3, "1/", least.first / least.later);
    return least;
}

int main(void)
{
    printf("A full fleet: the first round, and the mean round after one pod ends (CPU ms).\n\n");
    printf("%6s %8s %9s %12s %12s %12s\n", "nodes", "waiting", "requests", "first", "after",
           "ratio");

    struct costs small = measure(FLEET_NODES / 10, 1);
    struct costs large = measure(FLEET_NODES, 1);
    double growth = large.first / small.first;

    measure(FLEET_NODES, 30);
    measure(FLEET_NODES, 500);
    printf("\nTen times the fleet costs %.1f times as much in the first round; the bar is %d.\n",
           growth, GROWTH_BAR);
    return growth <= GROWTH_BAR && large.first >= CHEAPER_BAR * large.later ? EXIT_SUCCESS
                                                                            : EXIT_FAILURE;
}
