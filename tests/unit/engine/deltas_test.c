/* The engine takes deltas and remembers refusals. Whatever the history, it must then do just what
 * an engine would that sees the same cluster for the first time: nothing more. */
#include "base/arena.h"
#include "model/ledger.h"
#include "support/dice.h"
#include "support/fleet.h"
#include "support/unit.h"

enum {
    HISTORIES = 150,
    EVENTS = 60,
    NODES = 10,
};

static void roll_node(struct fleet *fleet, struct dice *dice, int n)
{
    struct node_spec spec = {
        .name = arena_printf(fleet->arena, "n%d", n),
        .gpus = 4 * dice_roll(dice, 1, 2),
        .zone = n < NODES / 2 ? "a" : "b",
        .rack = arena_printf(fleet->arena, "r%d", dice_roll(dice, 0, 1)),
        .taint = {dice_roll(dice, 0, 4) ? NULL : "cordon", "", EFFECT_NO_SCHEDULE},
    };

    fleet_node(fleet, spec);
}

static void roll_gang(struct fleet *fleet, struct dice *dice, int number)
{
    const char *rival = arena_printf(fleet->arena, "g%d", number + dice_roll(dice, -2, 2));
    struct pod_term *term = arena_alloc(fleet->arena, 1, sizeof(*term));
    int kind = dice_roll(dice, 0, 9);
    int size = dice_roll(dice, 1, 4);
    struct gang_rules rules = {.required = kind == 0 ? "rack" : NULL, .exclusive = kind == 1};
    struct shape draft = {.anti_affinity = {term, kind == 2}, .affinity = {term, kind == 3}};
    struct gang *gang = fleet_gang(fleet, arena_printf(fleet->arena, "g%d", number), size, rules);

    *term = fleet_term(fleet, rival, FLEET_ZONE);
    fleet_pods(fleet, gang, size, fleet_shape(fleet, 1 << dice_roll(dice, 1, 3), 1, draft));
    fleet_pods(fleet, gang, kind == 4 ? 2 : 0, fleet_gpus(fleet, 1));
}

static void test_nothing_that_fits_is_left_waiting(void **state)
{
    size_t searches = 0;
    size_t fresh_searches = 0;

    (void)state;
    for (uint64_t seed = 0; seed < HISTORIES; seed++) {
        struct dice dice = {seed};
        struct fleet *fleet = fleet_create();
        const struct list *gangs = &fleet->cluster->gangs;

        for (int n = 0; n < NODES; n++)
            roll_node(fleet, &dice, n);
        for (int event = 0, made = 0; event < EVENTS; event++) {
            int kind = dice_roll(&dice, 0, 9);

            if (kind == 0)
                roll_node(fleet, &dice, dice_roll(&dice, 0, NODES - 1));
            else if (kind <= 3 && gangs->count)
                fleet_delete_gang(fleet, gangs->items[dice_roll(&dice, 0, (int)gangs->count - 1)]);
            else
                roll_gang(fleet, &dice, made++);
            fleet_settle(fleet);
            if (event % 20 != 19)
                continue;
            searches += fleet_round(fleet)->searches;
            fleet_restart(fleet);

            const char *more = fleet_step(fleet);

            fresh_searches += fleet->plan->searches;
            if (more[0])
                fail_msg("seed %d, event %d: a fresh engine would %s", (int)seed, event, more);
        }
        fleet_destroy(fleet);
    }
    assert_true(fresh_searches > 10 * searches);
}

static void test_one_refusal_answers_a_whole_line(void **state)
{
    struct fleet *fleet = fleet_create();

    (void)state;
    fleet_nodes(fleet, "8 8 8 8");
    for (int i = 0; i < 4; i++)
        fleet_job(fleet, arena_printf(fleet->arena, "small%d", i), 1, 8);
    for (int i = 0; i < 100; i++)
        fleet_job(fleet, arena_printf(fleet->arena, "large%d", i), 3, 8);
    assert_int_equal(fleet_round(fleet)->searches, 4 + 1);
    for (int i = 0; i < 3; i++) {
        fleet_delete(fleet, fleet_pod(fleet, arena_printf(fleet->arena, "small%d-0", i)));
        assert_int_equal(fleet_round(fleet)->searches, i < 2 ? 0 : 1);
    }
    fleet_destroy(fleet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nothing_that_fits_is_left_waiting),
        cmocka_unit_test(test_one_refusal_answers_a_whole_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
