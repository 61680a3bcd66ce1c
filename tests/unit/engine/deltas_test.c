/* The engine takes deltas and remembers refusals. Whatever the history, no gang may be left
 * waiting that a fresh search finds room for. */
#include <string.h>

#include "base/arena.h"
#include "base/timestamp.h"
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

    fleet_set_timing(fleet, gang, (struct gang_timing){.run_limit = dice_roll(dice, 0, 3) * HOUR});
    *term = fleet_term(fleet, rival, FLEET_ZONE);
    fleet_pods(fleet, gang, size, fleet_shape(fleet, 1 << dice_roll(dice, 1, 3), 1, draft));
    fleet_pods(fleet, gang, kind == 4 ? 2 : 0, fleet_gpus(fleet, 1));
}

static void roll_event(struct fleet *fleet, struct dice *dice, int number)
{
    const struct list *gangs = &fleet->cluster->gangs;
    int kind = dice_roll(dice, 0, 9);

    if (kind == 0)
        roll_node(fleet, dice, dice_roll(dice, 0, NODES - 1));
    else if (kind <= 3 && gangs->count)
        fleet_delete_gang(fleet, gangs->items[dice_roll(dice, 0, (int)gangs->count - 1)]);
    else
        roll_gang(fleet, dice, number);
}

/* An explanation searches afresh, and finds no reason for a gang that fits. */
static void check_all_have_reasons(struct fleet *fleet, int seed, int event)
{
    for (size_t i = 0; i < fleet->cluster->gangs.count; i++) {
        struct gang *gang = fleet->cluster->gangs.items[i];

        if (strstr(fleet_explain(fleet, gang), "its turn is coming"))
            fail_msg("seed %d, event %d: %s fits, and waits", seed, event, gang->facts.name);
    }
}

static void test_nothing_that_fits_is_left_waiting(void **state)
{
    (void)state;
    for (int seed = 0; seed < HISTORIES; seed++) {
        struct dice dice = {(uint64_t)seed};
        struct fleet *fleet = fleet_create();

        fleet->settings.blocking = seed % 2 ? BLOCKING_RESERVES : BLOCKING_NOBODY;
        for (int n = 0; n < NODES; n++)
            roll_node(fleet, &dice, n);
        for (int event = 0; event < EVENTS; event++) {
            roll_event(fleet, &dice, event);
            fleet_after(fleet, dice_roll(&dice, 0, 5) * MINUTE);
            check_all_have_reasons(fleet, seed, event);
        }
        fleet_destroy(fleet);
    }
}

static void test_one_refusal_answers_a_whole_line(void **state)
{
    struct fleet *fleet = fleet_create();

    (void)state;
    fleet->settings.blocking = BLOCKING_NOBODY;
    fleet_nodes(fleet, "8 8 8 8");
    for (int i = 0; i < 4; i++)
        fleet_job(fleet, arena_printf(fleet->arena, "small%d", i), 1, 8);
    fleet_settle(fleet);
    for (int i = 0; i < 100; i++)
        fleet_job(fleet, arena_printf(fleet->arena, "large%d", i), 3, 8);
    assert_int_equal(fleet_round(fleet)->searches, 1);
    for (int i = 0; i < 3; i++) {
        fleet_set_phase(fleet, fleet->pods.items[i], POD_SUCCEEDED);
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
