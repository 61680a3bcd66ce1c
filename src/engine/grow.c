#include "engine/grow.h"

#include "engine/choose.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

void grow_later(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);

    if (roster.ready > 0)
        line_join(&engine->growing, engine, life, &roster);
}

/* Returns the choice with the most pods, by bisection, or the No for the fewest. */
static struct choice choose_most(struct engine *engine, const struct demand *demand)
{
    struct choice best = choose_now(engine, demand, demand->need);
    int too_many = demand->ready_count + 1;

    for (int next = demand->ready_count; best.answer.verdict == VERDICT_FITS && next > best.count;
         next = (best.count + too_many) / 2) {
        struct choice choice = choose_now(engine, demand, next);

        if (choice.answer.verdict == VERDICT_FITS)
            best = choice;
        else
            too_many = next;
    }
    return best;
}

static struct choice choose_afresh(struct engine *engine, const struct demand *demand)
{
    struct ledger *ledger = engine->cluster->ledger;
    size_t mark = ledger_mark(ledger);

    for (int i = 0; i < demand->ready_count; i++) {
        if (demand->ready[i].pod->hold)
            ledger_remove(ledger, demand->ready[i].pod->hold);
    }

    struct choice choice = choose_most(engine, demand);

    ledger_undo(ledger, mark);
    return choice;
}

static void grow(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);
    struct demand demand = demand_make(engine, life, &roster, FOR_GROWTH);

    if (demand.obstacle.reason != REASON_NONE) {
        line_leave(life);
        return;
    }

    struct choice choice = choose_afresh(engine, &demand);

    if (choice.answer.verdict == VERDICT_FITS)
        commit_reserve(engine, life, &choice);
    else
        line_refuse(&engine->growing, engine, life, &demand, &choice);
}

void grow_gangs(struct engine *engine)
{
    lines_serve(&engine->growing, engine, grow, false);
}
