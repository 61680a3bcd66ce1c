/* Holds placement to a slow, obvious search: on small random clusters, every assignment of pods to
 * nodes is tried and judged by the rules as the docs state them. The engine must start the gang
 * exactly if some assignment is valid, and choose a valid one that is as close as the best. */
#include <string.h>

#include "base/arena.h"
#include "model/ledger.h"
#include "support/dice.h"
#include "support/fleet.h"
#include "support/unit.h"

enum {
    NODES = 7,
    PODS = 5,
    PUZZLES = 4000,
};

enum {
    ZONE,
    SPINE,
    RACK,
    CLIQUE,
    NODE,
    LEVELS
};

enum rule {
    RULE_NONE,
    RULE_REQUIRED,
    RULE_SEGMENTS,
    RULE_SPREAD,
    RULE_PORT,
    RULE_ANTI_AFFINITY,
    RULE_AFFINITY,
    RULE_SKEW,
    RULES
};

struct puzzle {
    int node_count;
    int domains[NODES][LEVELS];
    int free[NODES][2]; /* GPUs and CPUs. */
    int pod_count;
    int wants[PODS][2]; /* In rank order, so pods without GPUs come last. */
    int counted;
    enum rule rule;
    int level;
    bool has_cliques;
};

static const char *const level_names[] = {"zone", "spine", "rack", "clique", "node"};

static void roll_nodes(struct dice *dice, struct puzzle *puzzle)
{
    puzzle->node_count = dice_roll(dice, 3, NODES);
    puzzle->has_cliques = dice_roll(dice, 0, 2) == 0;
    for (int n = 0; n < puzzle->node_count; n++) {
        int parts_at = n == 0 ? 0 : dice_roll(dice, 0, 5);

        for (int level = ZONE; level <= RACK; level++)
            puzzle->domains[n][level] = level >= parts_at ? n : puzzle->domains[n - 1][level];
        puzzle->domains[n][CLIQUE] = puzzle->has_cliques ? dice_roll(dice, 0, 2) : n;
        puzzle->domains[n][NODE] = n;
        puzzle->free[n][0] = dice_roll(dice, 0, 6);
        puzzle->free[n][1] = dice_roll(dice, 2, 10);
    }
}

static struct puzzle roll_puzzle(struct dice *dice)
{
    struct puzzle puzzle = {.pod_count = dice_roll(dice, 2, PODS)};

    roll_nodes(dice, &puzzle);
    puzzle.counted = puzzle.pod_count - (dice_roll(dice, 0, 3) == 0);
    for (int p = 0; p < puzzle.pod_count; p++) {
        bool is_like_last = p > 0 && dice_roll(dice, 0, 2) > 0;

        puzzle.wants[p][0] = is_like_last ? puzzle.wants[p - 1][0] : dice_roll(dice, 1, 4);
        puzzle.wants[p][1] = is_like_last ? puzzle.wants[p - 1][1] : dice_roll(dice, 1, 4);
        if (p >= puzzle.counted)
            puzzle.wants[p][0] = 0;
    }
    puzzle.rule = dice_roll(dice, 0, RULES - 1);
    puzzle.level = dice_roll(dice, SPINE, puzzle.has_cliques ? CLIQUE : RACK);
    if (puzzle.rule == RULE_SEGMENTS && puzzle.counted % 2)
        puzzle.rule = RULE_NONE;
    return puzzle;
}

static int count_domains(const struct puzzle *puzzle, const int *at, int count, int level)
{
    unsigned seen = 0;

    for (int p = 0; p < count; p++)
        seen |= 1U << puzzle->domains[at[p]][level];
    return __builtin_popcount(seen);
}

static int zone_skew(const struct puzzle *puzzle, const int *at)
{
    int most = 0;
    int least = PODS;

    for (int n = 0; n < puzzle->node_count; n++) {
        int there = 0;

        for (int p = 0; p < puzzle->pod_count; p++)
            there += puzzle->domains[at[p]][ZONE] == puzzle->domains[n][ZONE];
        most = there > most ? there : most;
        least = there < least ? there : least;
    }
    return most - least;
}

static bool obeys_rule(const struct puzzle *puzzle, const int *at)
{
    int all = puzzle->pod_count;

    switch (puzzle->rule) {
    case RULE_REQUIRED:
        return count_domains(puzzle, at, all, puzzle->level) == 1;
    case RULE_SEGMENTS:
        return count_domains(puzzle, at, 2, puzzle->level) == 1 &&
               (puzzle->counted < 4 || count_domains(puzzle, at + 2, 2, puzzle->level) == 1);
    case RULE_PORT:
    case RULE_ANTI_AFFINITY:
        return count_domains(puzzle, at, all, NODE) == all;
    case RULE_AFFINITY:
        return count_domains(puzzle, at, all, ZONE) == 1;
    case RULE_SKEW:
        return zone_skew(puzzle, at) <= 1;
    default:
        return true;
    }
}

static bool is_valid(const struct puzzle *puzzle, const int *at)
{
    int used[NODES][2] = {{0}};

    for (int p = 0; p < puzzle->pod_count; p++) {
        for (int r = 0; r < 2; r++) {
            used[at[p]][r] += puzzle->wants[p][r];
            if (used[at[p]][r] > puzzle->free[at[p]][r])
                return false;
        }
    }
    return obeys_rule(puzzle, at);
}

/* One decimal digit for each thing that counts, the weightiest first. */
static int distance(const struct puzzle *puzzle, const int *at)
{
    int counted = puzzle->counted;
    int score = count_domains(puzzle, at, counted, CLIQUE) > 1;

    if (puzzle->rule == RULE_SPREAD)
        return counted - count_domains(puzzle, at, counted, puzzle->level);
    for (int level = ZONE; level < LEVELS; level++)
        score = 10 * score + count_domains(puzzle, at, counted, level);
    return score;
}

static int best_distance(const struct puzzle *puzzle, int *at, int placed)
{
    int best = INT32_MAX;

    if (placed == puzzle->pod_count)
        return is_valid(puzzle, at) ? distance(puzzle, at) : best;
    for (at[placed] = 0; at[placed] < puzzle->node_count; at[placed]++) {
        int found = best_distance(puzzle, at, placed + 1);

        best = found < best ? found : best;
    }
    return best;
}

static struct shape constraints(struct fleet *fleet, enum rule rule)
{
    struct spread_rule spread = {
        .term = fleet_term(fleet, "job", rule == RULE_ANTI_AFFINITY ? FLEET_HOST : FLEET_ZONE),
        .max_skew = 1,
        .min_domains = 1,
    };
    struct host_port port = {.protocol = fleet_text(fleet, "TCP"), .port = 22};
    const struct spread_rule *kept = arena_copy(fleet->arena, &spread, 1, sizeof(spread));

    return (struct shape){
        .ports = arena_copy(fleet->arena, &port, 1, sizeof(port)),
        .port_count = rule == RULE_PORT,
        .affinity = {&kept->term, rule == RULE_AFFINITY},
        .anti_affinity = {&kept->term, rule == RULE_ANTI_AFFINITY},
        .spreads = kept,
        .spread_count = rule == RULE_SKEW,
    };
}

static struct gang *build(struct fleet *fleet, const struct puzzle *puzzle)
{
    static const char *const numbers[] = {"0", "1", "2", "3", "4", "5", "6"};
    const char *level = level_names[puzzle->level];
    struct gang_rules rules = {
        .required = puzzle->rule == RULE_REQUIRED ? level : NULL,
        .spread = puzzle->rule == RULE_SPREAD ? level : NULL,
        .segment_level = puzzle->rule == RULE_SEGMENTS ? level : NULL,
        .segment_size = puzzle->rule == RULE_SEGMENTS ? 2 : 0,
    };
    struct gang *gang = fleet_gang(fleet, "job", puzzle->pod_count, rules);

    for (int n = 0; n < puzzle->node_count; n++) {
        const int *domains = puzzle->domains[n];

        fleet_node(fleet, (struct node_spec){
                              .name = numbers[n],
                              .gpus = puzzle->free[n][0],
                              .cpus = puzzle->free[n][1],
                              .zone = numbers[domains[ZONE]],
                              .spine = numbers[domains[SPINE]],
                              .rack = numbers[domains[RACK]],
                              .clique = puzzle->has_cliques ? numbers[domains[CLIQUE]] : NULL,
                          });
    }
    for (int p = 0; p < puzzle->pod_count; p++) {
        fleet_pods(fleet, gang, 1,
                   fleet_shape(fleet, puzzle->wants[p][0], puzzle->wants[p][1],
                               constraints(fleet, puzzle->rule)));
    }
    return gang;
}

/* Returns the distance of the engine's placement, -1 if it is not valid, or INT32_MAX for none. */
static int engine_distance(const struct puzzle *puzzle)
{
    struct fleet *fleet = fleet_create();
    struct gang *gang = build(fleet, puzzle);
    int at[PODS] = {0};
    int found = -1;
    const char *actions = fleet_step(fleet);

    if (strcmp(actions, "prepare job") == 0) {
        for (int p = 0; p < puzzle->pod_count; p++)
            at[p] = ((const struct pod *)gang->pods.items[p])->hold->node->name[0] - '0';
        found = is_valid(puzzle, at) ? distance(puzzle, at) : -1;
    } else if (!actions[0] && !strstr(fleet_explain(fleet, gang), "SearchBudgetSpent")) {
        found = INT32_MAX;
    }
    fleet_destroy(fleet);
    return found;
}

static void test_placement_is_the_best_there_is(void **state)
{
    int fitting = 0;

    (void)state;
    for (uint64_t seed = 0; seed < PUZZLES; seed++) {
        struct puzzle puzzle = roll_puzzle(&(struct dice){seed});
        int at[PODS] = {0};
        int want = best_distance(&puzzle, at, 0);
        int got = engine_distance(&puzzle);

        if (got != want) {
            fail_msg("seed %d, rule %d at %s: got %d, want %d", (int)seed, puzzle.rule,
                     level_names[puzzle.level], got, want);
        }
        fitting += want != INT32_MAX;
    }
    assert_in_range(fitting, PUZZLES / 4, PUZZLES * 3 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_placement_is_the_best_there_is)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
