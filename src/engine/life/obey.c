#include "engine/life/obey.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/life/life.h"
#include "engine/life/stop.h"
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

void obey_requeue(struct engine *engine, struct life *life, const struct roster *roster)
{
    const struct decree *decree = cluster_find_decree(engine->cluster, life->gang, DECREE_REQUEUE);

    if (!decree || roster->bare > 0 || life->state == GANG_STOPPING || life->record.ended ||
        engine->settings.paused)
        return;
    stop_gang(engine, life,
              (struct stop){
                  .cause = CAUSE_REQUEUE,
                  .why = arena_printf(engine->scratch, "it was requeued %s", decree->note),
              });
}

int64_t obey_extension(const struct engine *engine, const struct life *life, int64_t limit)
{
    const struct decree *decree = cluster_find_decree(engine->cluster, life->gang, DECREE_EXTEND);

    return decree && limit ? max64(limit, decree->limit) : limit;
}
