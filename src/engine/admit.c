#include "engine/admit.h"

#include "base/arena.h"
#include "engine/choose.h"
#include "engine/grow.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/reserve/backfill.h"
#include "engine/state.h"

static void start(struct engine *engine, struct life *life, const struct choice *choice)
{
    commit_reserve(engine, life, choice);
    grow_later(engine, life);
}

static void refuse(struct engine *engine, struct life *life, const struct demand *demand,
                   const struct choice *choice)
{
    line_refuse(&engine->waiting, engine, life, demand, choice);
    if (life != engine->promise.holder && !promise_is_wanted(engine, life->line))
        return;
    promise_make(engine, life, demand, choice->answer.verdict);
    /* Its own bookings are no reason to try it again. */
    line_refuse(&engine->waiting, engine, life, demand, choice);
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

    struct choice choice = choose_now(engine, &demand, demand.need);
    bool fits = choice.answer.verdict == VERDICT_FITS;

    if (!fits && demand.patient_until && !promise_ever_fits(engine, life->line, &demand)) {
        /* Patience is for a domain that may come free. It tries again at once, without. */
        life->impatient = true;
        line_leave(life);
        line_join(&engine->waiting, engine, life, &roster);
        admit(engine, life);
    } else if (fits || backfill_make_way(engine, &demand, &choice)) {
        start(engine, life, &choice);
    } else {
        refuse(engine, life, &demand, &choice);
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
