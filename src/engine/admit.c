#include "engine/admit.h"

#include "base/arena.h"
#include "engine/arrive.h"
#include "engine/bid.h"
#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/quota/idle.h"
#include "engine/quota/tree.h"
#include "engine/reserve/backfill.h"
#include "engine/serve.h"
#include "engine/state.h"
#include "model/cluster.h"

static void refuse(struct engine *engine, struct life *life, const struct demand *demand,
                   const struct bid *bid)
{
    line_refuse(&engine->waiting, engine, life, demand, bid);
    if (!life->line) {
        promise_check_holder(engine);
    } else if (life == engine->promise.holder || promise_is_wanted(engine, life->line)) {
        promise_make(engine, life, demand, bid);
        /* Its own bookings are no reason to try it again. */
        refusal_remember(&life->line->refusal, engine->cluster->ledger, bid);
    }
}

/* Nothing is evicted or reserved on a guess. Where only room is lacking, the gang's pods are asked
 * for: they say what it needs, to Muster and to autoscalers. */
static void admit_on_a_guess(struct engine *engine, struct life *life, const struct demand *demand,
                             const struct bid *bid)
{
    if (bid->won && idle_allows(engine, demand)) {
        arrive_start(engine, life, bid);
    } else if (bid->won || bid_wants_room(bid) || preempt_is_possible(engine, life, demand, bid)) {
        berth_grant(engine, life, NULL, 0);
        review_berthed(engine, life);
    } else {
        refuse(engine, life, demand, bid);
    }
}

/* Patience is for a domain that may come free. */
static bool is_patient_in_vain(struct engine *engine, const struct life *life,
                               const struct demand *demand, const struct bid *bid)
{
    return !bid->won && demand->patient_until && !promise_ever_fits(engine, life->line, demand);
}

/* Returns whether the gang's queue would rather evict than have it take a later flavor. */
static bool preempts_first(const struct life *life, const struct bid *bid)
{
    return bid->won != bid->ways && life->branch && life->branch->facts.flavoring.preempts_first;
}

static void admit(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);
    struct demand demand = demand_make(engine, life, &roster, FOR_ADMISSION);

    if (demand.obstacle.reason != REASON_NONE) {
        line_leave(life);
        promise_check_holder(engine);
        return;
    }

    struct bid bid = demand.is_outline ? bid_for_most(engine, &demand) : bid_make(engine, &demand);

    if (is_patient_in_vain(engine, life, &demand, &bid)) {
        life->impatient = true;
        line_leave(life);
        line_join(&engine->waiting, engine, life, &roster);
        admit(engine, life);
    } else if (demand.is_outline && life->gang->facts.outline.guessed) {
        admit_on_a_guess(engine, life, &demand, &bid);
    } else if (bid.won || backfill_make_way(engine, &bid)) {
        if (!preempts_first(life, &bid) || !preempt_in_line(engine, life, &demand, &bid))
            arrive_start(engine, life, &bid);
    } else if (!preempt_in_line(engine, life, &demand, &bid)) {
        refuse(engine, life, &demand, &bid);
    }
}

/* The promise lasts from round to round, and the holder's turn renews it. */
void admit_gangs(struct engine *engine)
{
    if (engine->promise.holder)
        lines_serve(&engine->waiting, engine, admit, true);
    if (engine->promise.holder && promise_is_stale(engine) && !engine->plan.unfinished) {
        admit(engine, engine->promise.holder);
        arena_reset(engine->scratch);
    }
    /* A gang may have affinity to one that comes after it, and so fit once that is placed. */
    for (size_t placed = SIZE_MAX; placed != engine->placed.count;) {
        placed = engine->placed.count;
        lines_serve(&engine->waiting, engine, admit, false);
    }
    promise_settle(engine);
}
