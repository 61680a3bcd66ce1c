#include "engine/repair.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/bid.h"
#include "engine/claim.h"
#include "engine/grow.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/shortfall.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

static struct bid bid_near_seats(struct engine *engine, const struct life *life,
                                 const struct demand *demand)
{
    struct ledger *ledger = engine->cluster->ledger;
    struct list haunts = seats_haunts(&life->seats);
    size_t mark = ledger_mark(ledger);

    seats_lift(&life->seats, engine->cluster);
    berth_lift(engine, life);

    struct bid bid = bid_near(engine, demand, &haunts);

    ledger_undo(ledger, mark);
    list_free(&haunts);
    return bid;
}

/* Returns whether a member is terminating on a node that its replacement could then have. */
static bool seat_is_coming_free(const struct engine *engine, const struct gang *gang)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod->hold && pod->facts.gone_by > engine->now &&
            node_admits(pod->node, pod->facts.shape->rules))
            return true;
    }
    return false;
}

static void complete(struct engine *engine, struct life *life, const struct choice *choice)
{
    struct shortfall *shortfall = &life->shortfall;

    commit_reserve(engine, life, choice);
    grow_later(engine, life);
    shortfall->blocked = false;
    shortfall->claiming = false;
    if (life->shunned.count == 0)
        shortfall->progress_at = engine->now;
    /* A round may come before its next review, and must not find the old deadline. */
    shortfall->deadline =
        max64(shortfall->deadline,
              add_saturating(shortfall->progress_at, engine->settings.permit_timeout));
    life_wake_by(engine, life, shortfall->deadline);
}

/* Returns whether the gang has its room, or is sure to get it. */
static bool try_to_complete(struct engine *engine, struct life *life, const struct roster *roster)
{
    struct demand demand = demand_make(engine, life, roster, FOR_REPAIR);

    refusal_forget(&life->shortfall.refusal);
    life->shortfall.blocked = demand.obstacle.reason == REASON_NONE;
    if (!life->shortfall.blocked) {
        claim_drop(engine, life);
        return false;
    }

    struct bid bid = bid_near_seats(engine, life, &demand);

    if (bid.won) {
        bool would_move = bid.won->choice.answer.widens || roster->bound == 0;

        if (!would_move || !life->record.started || !seat_is_coming_free(engine, life->gang))
            complete(engine, life, &bid.won->choice);
        return true;
    }

    bool claimed = bid.count > 0 && claim_room(engine, life, &bid, roster);

    refusal_remember(&life->shortfall.refusal, engine->cluster->ledger, &bid);
    return claimed;
}

static bool is_worth_trying(struct engine *engine, struct life *life, bool others_changed)
{
    struct shortfall *shortfall = &life->shortfall;
    const struct ledger *ledger = engine->cluster->ledger;

    /* A gang that nodes keep refusing must not go from one to the next for ever. */
    if (engine->now >= shortfall->deadline && life->shunned.count > 0)
        return false;
    if (shortfall->changed || !shortfall->blocked || others_changed)
        return shortfall->changed || shortfall->blocked;
    /* Room that comes free under the gang's own kept holds does not show as free. */
    if (life->seats.kept.count > 0 && shortfall->refusal.freed_clock != ledger->freed.clock)
        return true;
    return !refusal_stands(&shortfall->refusal, engine, false, 0);
}

static void repair(struct engine *engine, struct life *life, bool others_changed)
{
    struct roster roster = roster_take(life, engine->now);
    bool is_under_way = roster.preparing > 0 || roster.binding > 0;
    bool has_hope = life->shortfall.claiming && life->shunned.count == 0;

    if (is_under_way)
        life->shortfall.blocked = false;
    else if (is_worth_trying(engine, life, others_changed))
        has_hope = try_to_complete(engine, life, &roster);
    life->shortfall.changed = false;
    if (!has_hope && engine->now >= life->shortfall.deadline)
        shortfall_give_up(engine, life);
}

void repair_gangs(struct engine *engine)
{
    bool others_changed = engine->repairs_changed;
    size_t count = engine->repairs.count;

    list_sort(&engine->repairs, life_compare);

    struct life **lives = arena_copy(engine->arena, engine->repairs.items, count, sizeof(void *));

    for (size_t i = 0; i < count; i++) {
        struct shortfall *shortfall = &lives[i]->shortfall;
        bool is_due =
            shortfall->changed || shortfall->blocked || engine->now >= shortfall->deadline;

        if (lives[i]->in_repair && is_due)
            repair(engine, lives[i], others_changed);
        arena_reset(engine->scratch);
    }
    engine->repairs_changed = false;
}
