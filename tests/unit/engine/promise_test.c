/* Backfill never delays a promised start: on random histories of gangs with limits, most of which
 * end early, a promise only ever comes forward, and its holder has started by then. */
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "support/dice.h"
#include "support/fleet.h"
#include "support/unit.h"

enum {
    HISTORIES = 60,
    MINUTES = 300,
};

struct audit {
    const struct gang *holder;
    int64_t promised;
    int kept;       /* Promises. */
    int backfilled; /* Gangs that started ahead of a holder. */
};

static void arrive(struct fleet *fleet, struct dice *dice, int number)
{
    static const int sizes[][2] = {{1, 1}, {1, 2}, {1, 4}, {1, 8}, {2, 4}, {2, 8}, {3, 8}, {7, 8}};
    const int *size = sizes[dice_roll(dice, 0, 7)];
    struct gang_rules rules = {.required = size[0] <= 3 && dice_roll(dice, 0, 1) ? "rack" : NULL};
    struct gang *gang =
        fleet_gang(fleet, arena_printf(fleet->arena, "g%d", number), size[0], rules);
    int minutes = dice_roll(dice, 1, 40);

    fleet_pods(fleet, gang, size[0],
               fleet_shape(fleet, size[1], dice_roll(dice, 1, 2) * 30, (struct shape){0}));
    fleet_set_timing(fleet, gang, (struct gang_timing){.run_limit = minutes * MINUTE});
    fleet->now--; /* Back onto the minute, from which adding the gang moved it. */
}

static void end_some(struct fleet *fleet, struct dice *dice)
{
    for (size_t i = fleet->cluster->gangs.count; i > 0; i--) {
        struct gang *gang = fleet->cluster->gangs.items[i - 1];

        if (engine_state(gang) == GANG_RUNNING &&
            (gang->ends_at <= fleet->now || dice_roll(dice, 0, 40) == 0))
            fleet_delete_gang(fleet, gang);
    }
}

static void check(struct audit *audit, struct fleet *fleet, bool any_started, int seed)
{
    struct reservation reservation = engine_reservation(fleet->engine);

    if (audit->holder && engine_state(audit->holder) == GANG_RUNNING) {
        audit->kept++;
    } else if (audit->holder) {
        if (reservation.gang != audit->holder || reservation.start > audit->promised ||
            fleet->now >= audit->promised)
            fail_msg("seed %d: the promise to %s was broken", seed, audit->holder->facts.name);
        audit->backfilled += any_started;
    }
    audit->holder = reservation.gang;
    audit->promised = reservation.start;
}

static void test_backfill_never_delays_a_promised_start(void **state)
{
    struct audit audit = {0};

    (void)state;
    for (int seed = 0; seed < HISTORIES; seed++) {
        struct dice dice = {(uint64_t)seed};
        struct fleet *fleet = fleet_create();

        audit.holder = NULL;
        fleet->settings.by_age_alone = true; /* So that every later gang is later in the order. */
        fleet_nodes(fleet, "8 8 8 | 8 8 8 / 8 8 8 4");
        for (int minute = 0; minute < MINUTES; minute++) {
            fleet->now += MINUTE;
            end_some(fleet, &dice);
            if (dice_roll(&dice, 0, 3) == 0)
                arrive(fleet, &dice, minute);
            check(&audit, fleet, fleet_settle(fleet)[0] != '\0', seed);
        }
        fleet_destroy(fleet);
    }
    assert_true(audit.kept > 10 * HISTORIES);
    assert_true(audit.backfilled > 10 * HISTORIES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_backfill_never_delays_a_promised_start),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
