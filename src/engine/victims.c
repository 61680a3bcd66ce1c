#include "engine/victims.h"

#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

bool victims_is_leaving(const struct engine *engine, const struct hold *hold)
{
    if (hold->kind == HOLD_TERMINATING)
        return hold->pod->facts.gone_by > engine->now;
    return hold->kind == HOLD_BOUND && hold->pod->eviction_asked;
}

void victims_lift(struct engine *engine, const struct life *life)
{
    for (size_t i = 0; i < life->gang->pods.count; i++) {
        const struct pod *pod = life->gang->pods.items[i];

        if (pod_is_active(pod) && !pod->eviction_asked)
            ledger_remove(engine->cluster->ledger, pod->hold);
    }
    seats_lift(&life->seats, engine->cluster);
}

static struct choice choose_without(struct engine *engine, const struct demand *demand,
                                    const struct list *lives, const struct life *spared)
{
    size_t mark = ledger_mark(engine->cluster->ledger);

    for (size_t i = 0; i < lives->count; i++) {
        if (lives->items[i] != spared)
            victims_lift(engine, lives->items[i]);
    }

    struct choice choice = choose_if(engine, demand);

    ledger_undo(engine->cluster->ledger, mark);
    return choice;
}

struct choice victims_choose(struct engine *engine, const struct demand *demand, struct list *lives)
{
    struct choice best = choose_without(engine, demand, lives, NULL);

    for (size_t i = 0; i < lives->count && best.answer.verdict == VERDICT_FITS;) {
        struct choice choice = choose_without(engine, demand, lives, lives->items[i]);

        if (choice.answer.verdict == VERDICT_FITS) {
            best = choice;
            list_remove(lives, lives->items[i]);
        } else {
            i++;
        }
    }
    return best;
}

void victims_stop(struct engine *engine, const struct list *lives, struct stop stop)
{
    for (size_t i = 0; i < lives->count; i++) {
        stop_gang(engine, lives->items[i], stop);
        review(engine, lives->items[i]);
    }
}
