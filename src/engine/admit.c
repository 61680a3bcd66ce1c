#include "engine/admit.h"

#include "engine/choose.h"
#include "engine/grow.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/state.h"

static bool could_ever_fit(struct engine *engine, struct demand demand)
{
    demand.request.hopeful = true;

    struct answer answer =
        choose(engine_if_empty(engine), &demand, demand.need, engine->scratch).answer;

    engine->steps += answer.steps;
    return answer.verdict != VERDICT_NO;
}

static void admit(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);
    struct demand demand = demand_make(engine, life, &roster, FOR_ADMISSION);

    if (demand.obstacle.reason != REASON_NONE) {
        line_leave(life);
        return;
    }

    struct choice choice = choose_now(engine, &demand, demand.need);

    if (choice.answer.verdict == VERDICT_FITS) {
        commit_reserve(engine, life, &choice);
        grow_later(engine, life);
    } else if (demand.patient_until && !could_ever_fit(engine, demand)) {
        /* Patience is for a domain that may come free. It tries again at once, without. */
        life->impatient = true;
        line_leave(life);
        line_join(&engine->waiting, engine, life, &roster);
        admit(engine, life);
    } else {
        line_refuse(&engine->waiting, engine, life, &demand, &choice);
    }
}

void admit_gangs(struct engine *engine)
{
    lines_serve(&engine->waiting, engine, admit);
}
