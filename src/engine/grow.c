#include "engine/grow.h"

#include "engine/bid.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/serve.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

void grow_later(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);

    if (roster.ready > 0)
        line_join(&engine->growing, engine, life, &roster);
}

static struct bid bid_afresh(struct engine *engine, const struct demand *demand)
{
    struct ledger *ledger = engine->cluster->ledger;
    size_t mark = ledger_mark(ledger);

    for (int i = 0; i < demand->ready_count; i++) {
        if (demand->ready[i].pod->hold)
            ledger_remove(ledger, demand->ready[i].pod->hold);
    }
    berth_lift(engine, demand->request.gang->life);

    struct bid bid = bid_for_most(engine, demand);

    ledger_undo(ledger, mark);
    return bid;
}

static void grow(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);
    struct demand demand = demand_make(engine, life, &roster, FOR_GROWTH);

    if (demand.obstacle.reason != REASON_NONE) {
        line_leave(life);
        return;
    }

    struct bid bid = bid_afresh(engine, &demand);

    if (bid.won)
        commit_reserve(engine, life, &bid.won->choice);
    else
        line_refuse(&engine->growing, engine, life, &demand, &bid);
}

bool grow_gangs(struct engine *engine)
{
    uint64_t freed = engine->cluster->ledger->freed.clock;

    lines_serve(&engine->growing, engine, grow, false);
    return engine->cluster->ledger->freed.clock != freed;
}
