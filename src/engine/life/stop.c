#include "engine/life/stop.h"

#include "base/arena.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "model/cluster.h"

void stop_members(struct engine *engine, struct life *life)
{
    const struct list *pods = &life->gang->pods;
    const char *why = life->setback ? life->setback : "its gang is below its minimum";

    for (size_t i = 0; i < pods->count && !engine->settings.paused; i++) {
        struct pod *pod = pods->items[i];

        if (!pod_is_active(pod) || !pod->facts.evictable || !pod->facts.controlled ||
            pod->eviction_asked)
            continue;
        pod->eviction_asked = true;
        engine_act(engine, (struct action){
                               .kind = ACTION_EVICT,
                               .gang = life->gang,
                               .pod = pod,
                               .node = pod->node,
                               .cause = CAUSE_ROLLBACK,
                               .message = arena_strdup(engine->arena, why),
                           });
    }
}

void stop_gang(struct engine *engine, struct life *life, const char *why, bool back_off)
{
    life_set_back(life, why);
    life_withdraw(engine, life);
    commit_cancel(engine, life);
    life_start_over(engine, life);
    life->state = GANG_STOPPING;
    life->attempt.unannounced = false;
    life->record.queued = life->standing.queued;
    if (back_off)
        life_back_off(engine, life);
    life_save(engine, life);
    engine_act(engine, (struct action){
                           .kind = ACTION_RELEASED,
                           .gang = life->gang,
                           .cause = CAUSE_ROLLBACK,
                           .message = arena_strdup(engine->arena, life->setback),
                       });
    stop_members(engine, life);
}

bool stop_is_done(struct engine *engine, struct life *life, const struct roster *roster)
{
    stop_members(engine, life);
    return roster->bound == roster->bare && roster->binding == 0;
}
