/* The rounds that are hard for a scheduler, each at its usual size and at ten times that. A name as
 * the argument runs only the rows that begin with it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/timestamp.h"
#include "support/dice.h"
#include "timing.h"

enum {
    NODES = 5000,
    GROWTH = 10,
    VICTIMS_BAR = 10,
};

struct trial {
    const char *name;
    /* Returns a fleet of `scale` times the usual size, whose next round is the hard one. */
    struct fleet *(*stage)(int scale);
};

static const char *numbered(struct fleet *fleet, const char *prefix, int number)
{
    return arena_printf(fleet->arena, "%s%d", prefix, number);
}

/* Fills every node with gangs of several sizes, priorities and ages. */
static struct fleet *full_fleet(int node_count)
{
    static const int sizes[][2] = {{1, 8}, {1, 8}, {1, 4}, {1, 2}, {2, 8}, {4, 8}, {8, 8}};
    struct fleet *fleet = large_fleet(node_count);
    struct dice dice = {1};

    for (int n = 0, count = 0; n < node_count;) {
        const int *size = sizes[dice_roll(&dice, 0, ARRAY_LEN(sizes) - 1)];
        int pods = size[0] < node_count - n ? size[0] : node_count - n;

        for (int left = 8; left > 0; left -= size[1]) {
            struct gang *gang = fleet_urgent(fleet, numbered(fleet, "low", count++), pods, size[1],
                                             dice_roll(&dice, 0, 2));
            int64_t now = fleet->now;

            fleet->now -= dice_roll(&dice, 1, 1000) * MINUTE;
            for (int i = 0; i < pods; i++)
                fleet_run(fleet, gang->pods.items[i], numbered(fleet, "n", n + i));
            fleet->now = now;
        }
        n += pods;
    }
    return fleet;
}

/* A gang may have 16,384 pods at most, so ten times the size is ten such gangs. */
static struct fleet *huge_gangs(int scale)
{
    struct fleet *fleet = large_fleet(NODES * scale);

    for (int g = 0; g < scale; g++)
        fleet_job(fleet, numbered(fleet, "g", g), 4096, 8);
    return fleet;
}

static struct fleet *constrained_gangs(int scale, bool spreads)
{
    struct fleet *fleet = large_fleet(NODES * scale / 5);

    for (int g = 0; g < 200 * scale; g++) {
        struct gang *gang = fleet_gang(fleet, numbered(fleet, "g", g), 4, (struct gang_rules){0});
        struct spread_rule rule = {
            .term = fleet_term(fleet, gang->facts.name, spreads ? FLEET_ZONE : FLEET_HOST),
            .max_skew = 1,
        };
        struct spread_rule *kept = arena_copy(fleet->arena, &rule, 1, sizeof(rule));
        struct shape draft = {.anti_affinity = {&kept->term, 1}};

        if (spreads)
            draft = (struct shape){.spreads = kept, .spread_count = 1};
        fleet_pods(fleet, gang, 4, fleet_shape(fleet, 4, 1, draft));
    }
    return fleet;
}

static struct fleet *anti_affinity(int scale)
{
    return constrained_gangs(scale, false);
}

static struct fleet *zone_spread(int scale)
{
    return constrained_gangs(scale, true);
}

static struct fleet *many_queues(int scale)
{
    struct fleet *fleet = large_fleet(NODES * scale);
    int queues = 1000 * scale;

    for (int q = 0; q < queues; q++) {
        fleet_queue(fleet, fleet_queue_facts(fleet, numbered(fleet, "q", q), NULL,
                                             quota_unset(NULL, NULL)));
    }
    for (int g = 0; g < 10 * queues; g++) {
        fleet_enqueue(fleet, fleet_job(fleet, numbered(fleet, "g", g), 1, 8),
                      numbered(fleet, "q", g % queues));
    }
    return fleet;
}

static struct fleet *all_preempt(int scale)
{
    struct fleet *fleet = full_fleet(NODES * scale / 5);

    for (int g = 0; g < 200 * scale; g++)
        fleet_urgent(fleet, numbered(fleet, "g", g), 1 + g % 4, 8, 10);
    return fleet;
}

/* Each asks for more CPU than any node has, and no two for the same. */
static struct fleet *never_fit(int scale)
{
    struct fleet *fleet = large_fleet(NODES * scale / 5);

    for (int g = 0; g < 2000 * scale; g++) {
        struct gang *gang = fleet_gang(fleet, numbered(fleet, "g", g), 2, (struct gang_rules){0});

        fleet_pods(fleet, gang, 2, fleet_shape(fleet, 8, 5000 + g, (struct shape){0}));
    }
    return fleet;
}

static const struct trial trials[] = {
    {"gangs of 4,096 pods", huge_gangs}, {"anti-affinity", anti_affinity},
    {"zone spread", zone_spread},        {"queues", many_queues},
    {"all preempt", all_preempt},        {"never fit", never_fit},
};

static double measure(const struct trial *trial, int scale, double *longest)
{
    struct fleet *fleet = trial->stage(scale);
    double cost = timed_round(fleet, longest);

    fleet_destroy(fleet);
    return cost;
}

/* Returns whether the choice is within its bar. */
static bool measure_victims(void)
{
    struct fleet *fleet = full_fleet(NODES);
    double first = timed_round(fleet, NULL);
    struct gang *gang = fleet_urgent(fleet, "urgent", 64, 8, 10);
    double hunt = timed_round(fleet, NULL);

    if (engine_explain(fleet->engine, gang, fleet->arena).decision != DECISION_PREEMPT)
        abort();
    printf("\nVictims for 512 GPUs on %d full nodes: %.1f ms, %.1f times the first round.\n", NODES,
           hunt * 1e3, hunt / first);
    fleet_destroy(fleet);
    return hunt <= VICTIMS_BAR * first;
}

static bool is_wanted(const char *name, const char *wanted)
{
    return !wanted || strncmp(name, wanted, strlen(wanted)) == 0;
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : NULL;

    printf("Hard rounds, and the longest stretch of the larger without a yield (CPU ms).\n\n");
    printf("%-22s %10s %10s %8s %10s\n", "round", "usual", "ten times", "ratio", "longest");
    for (size_t i = 0; i < ARRAY_LEN(trials); i++) {
        if (!is_wanted(trials[i].name, wanted))
            continue;

        double longest = 0;
        double usual = measure(&trials[i], 1, NULL);
        double large = measure(&trials[i], GROWTH, &longest);

        printf("%-22s %10.1f %10.1f %8.1f %10.1f\n", trials[i].name, usual * 1e3, large * 1e3,
               large / usual, longest * 1e3);
        (void)fflush(stdout);
    }
    return !is_wanted("victims", wanted) || measure_victims() ? EXIT_SUCCESS : EXIT_FAILURE;
}
