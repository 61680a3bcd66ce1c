#include "engine/life/obey.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/life/life.h"
#include "engine/life/stop.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"

struct obstacle obey_hold(const struct engine *engine, const struct life *life,
                          enum purpose purpose)
{
    const struct decree *decree = cluster_find_decree(engine->cluster, life->gang, DECREE_HOLD);

    if (!decree || purpose == FOR_REPAIR)
        return (struct obstacle){0};
    return (struct obstacle){REASON_HELD,
                             arena_printf(engine->scratch, "it is held %s", decree->note)};
}

/* Returns a stop with no `why` if none is ordered. A requeue needs pods that are made again. */
static struct stop ordered_stop(struct engine *engine, const struct life *life,
                                const struct roster *roster)
{
    const struct decree *decree = cluster_find_decree(engine->cluster, life->gang, DECREE_REQUEUE);
    const struct queue_facts *queue = life->branch ? &life->branch->facts : NULL;

    if (decree && roster->bare == 0) {
        return (struct stop){
            .cause = CAUSE_REQUEUE,
            .why = arena_printf(engine->scratch, "it was requeued %s", decree->note),
        };
    }
    if (queue && queue->state == QUEUE_DRAINING && roster->bound > roster->foreign) {
        return (struct stop){
            .cause = CAUSE_DRAIN,
            .why = arena_printf(engine->scratch, "%s is being drained", queue->title),
        };
    }
    return (struct stop){0};
}

void obey_stops(struct engine *engine, struct life *life, const struct roster *roster)
{
    struct issuer issuer = {.reminder = &life->must_obey};

    if (life->state == GANG_STOPPING || life->record.ended || engine->settings.paused)
        return;

    struct sentence sentence = {.life = life, .stop = ordered_stop(engine, life, roster)};

    if (sentence.stop.why && notice_give(engine, issuer, &sentence))
        notice_carry_out(engine, &sentence);
    else if (!sentence.stop.why && life->notice.issuer.reminder == issuer.reminder)
        notice_withdraw(engine, life);
}

int64_t obey_extension(const struct engine *engine, const struct life *life, int64_t limit)
{
    const struct decree *decree = cluster_find_decree(engine->cluster, life->gang, DECREE_EXTEND);

    return decree && limit ? max64(limit, decree->limit) : limit;
}
