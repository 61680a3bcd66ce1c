/* The choice of victims, held to a search of every set. */
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "support/dice.h"
#include "support/fleet.h"
#include "support/unit.h"

enum {
    PUZZLES = 300,
    NODES = 6,
    NODES_PER_RACK = 3,
    GANGS_MAX = 10,
};

struct resident {
    struct gang *gang;
    int gpus[NODES];
    int total;
    int64_t started;
};

struct puzzle {
    struct fleet *fleet;
    int free[NODES];
    struct resident residents[GANGS_MAX];
    int count;
    int pods;
    int gpus;
    bool in_one_rack;
};

struct price {
    int priority;
    int64_t work;
    int gpus;
};

static void add_resident(struct puzzle *puzzle, struct dice *dice)
{
    struct fleet *fleet = puzzle->fleet;
    struct resident *resident = &puzzle->residents[puzzle->count];
    struct buffer nodes = {0};
    int gpus = 1 << dice_roll(dice, 0, 3);

    for (int tries = dice_roll(dice, 1, 3); tries > 0; tries--) {
        int node = dice_roll(dice, 0, NODES - 1);

        if (puzzle->free[node] < gpus)
            continue;
        puzzle->free[node] -= gpus;
        resident->gpus[node] += gpus;
        resident->total += gpus;
        buffer_printf(&nodes, "%sn%d", nodes.length ? " " : "", node);
    }
    if (nodes.length > 0) {
        fleet->now += dice_roll(dice, 0, 3) * HOUR;
        resident->gang = fleet_resident(fleet, arena_printf(fleet->arena, "g%d", puzzle->count++),
                                        dice_roll(dice, 0, 2), gpus, buffer_text(&nodes));
        resident->started = fleet->now;
    }
    buffer_free(&nodes);
}

static bool fits_without(const struct puzzle *puzzle, unsigned set)
{
    int slots[2] = {0};

    for (int node = 0; node < NODES; node++) {
        int left = puzzle->free[node];

        for (int i = 0; i < puzzle->count; i++)
            left += set >> i & 1 ? puzzle->residents[i].gpus[node] : 0;
        slots[puzzle->in_one_rack ? node / NODES_PER_RACK : 0] += left / puzzle->gpus;
    }
    return max64(slots[0], slots[1]) >= puzzle->pods;
}

static struct price price_of(const struct puzzle *puzzle, unsigned set)
{
    struct price price = {.priority = -1};

    for (int i = 0; i < puzzle->count; i++) {
        const struct resident *resident = &puzzle->residents[i];

        if (set >> i & 1) {
            price.priority = (int)max64(price.priority, resident->gang->facts.priority);
            price.work += resident->total * (puzzle->fleet->now - resident->started);
            price.gpus += resident->total;
        }
    }
    return price;
}

static bool is_cheaper(struct price a, struct price b)
{
    if (a.priority != b.priority)
        return a.priority < b.priority;
    return a.work != b.work ? a.work < b.work : a.gpus < b.gpus;
}

/* Returns whether the puzzle took a victim. */
static bool check(struct puzzle *puzzle)
{
    unsigned best = (1U << puzzle->count) - 1;
    unsigned chosen = 0;

    for (unsigned set = 0; set < 1U << puzzle->count; set++) {
        if (fits_without(puzzle, set) && is_cheaper(price_of(puzzle, set), price_of(puzzle, best)))
            best = set;
    }
    fleet_round(puzzle->fleet);
    for (int i = 0; i < puzzle->count; i++)
        chosen |= (unsigned)(engine_state(puzzle->residents[i].gang) == GANG_STOPPING) << i;
    assert_true(fits_without(puzzle, chosen));
    assert_false(is_cheaper(price_of(puzzle, best), price_of(puzzle, chosen)));
    return chosen != 0;
}

static void test_the_victims_are_the_cheapest_set(void **state)
{
    struct dice dice = {7};
    int with_victims = 0;

    (void)state;
    for (int n = 0; n < PUZZLES; n++) {
        struct puzzle puzzle = {.fleet = fleet_create(), .free = {8, 8, 8, 8, 8, 8}};

        fleet_nodes(puzzle.fleet, "8 8 8 | 8 8 8");
        for (int tries = 0; tries < 2 * GANGS_MAX && puzzle.count < GANGS_MAX; tries++)
            add_resident(&puzzle, &dice);
        puzzle.pods = dice_roll(&dice, 1, NODES_PER_RACK);
        puzzle.gpus = 2 << dice_roll(&dice, 0, 2);
        puzzle.in_one_rack = dice_roll(&dice, 0, 1);

        struct gang *urgent = fleet_urgent(puzzle.fleet, "urgent", puzzle.pods, puzzle.gpus, 9);

        urgent->facts.rules.required = puzzle.in_one_rack ? fleet_text(puzzle.fleet, "rack") : NULL;
        with_victims += check(&puzzle);
        fleet_destroy(puzzle.fleet);
    }
    assert_true(with_victims > PUZZLES / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_victims_are_the_cheapest_set),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
