#include "engine/reserve/backfill.h"

#include "engine/life/life.h"
#include "engine/quota/flavors.h"
#include "engine/reserve/outlook.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

static struct outlook outlook_beside(struct engine *engine, const struct demand *demand,
                                     const struct choice *choice)
{
    struct ledger *ledger = engine->cluster->ledger;
    struct life *holder = engine->promise.holder;
    struct roster roster = roster_take(holder, engine->now);
    struct demand plain = demand_make(engine, holder, &roster, FOR_ADMISSION);
    struct menu menu = menu_make(engine, holder, &plain);

    if (plain.obstacle.reason != REASON_NONE || engine->promise.way >= menu.count)
        return (struct outlook){0};

    struct demand held = menu_variant(engine, &menu, engine->promise.way);
    size_t mark = ledger_mark(ledger);

    choice_suppose(engine, demand, choice);

    struct outlook outlook = outlook_at(engine, holder, &held, engine->promise.start);

    ledger_undo(ledger, mark);
    return outlook;
}

static bool make_way(struct engine *engine, struct demand *demand, struct choice *choice)
{
    if (!demand->request.access.heeds_bookings || choice->lack.kind ||
        choice->answer.missing > promise_slack(engine, demand->ready[0].pod->facts.shape))
        return false;
    demand->request.access.heeds_bookings = false;

    struct choice heedless = choose_if(engine, demand);

    if (heedless.answer.verdict != VERDICT_FITS) {
        *choice = heedless;
        return false;
    }

    struct outlook outlook = outlook_beside(engine, demand, &heedless);

    if (!outlook.found) {
        demand->request.access.heeds_bookings = true;
        choice->answer.fragile = true;
        return false;
    }
    promise_book(engine, &outlook);
    *choice = heedless;
    return true;
}

bool backfill_make_way(struct engine *engine, struct bid *bid)
{
    for (int i = 0; i < bid->count && !bid->won; i++) {
        if (make_way(engine, &bid->ways[i].demand, &bid->ways[i].choice))
            bid->won = &bid->ways[i];
    }
    return bid->won != NULL;
}
