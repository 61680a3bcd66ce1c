#include "engine/life/stop.h"

#include "base/arena.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "model/cluster.h"

static void evict_members(struct engine *engine, struct life *life, const struct gang *beneficiary)
{
    const struct list *pods = &life->gang->pods;
    const char *why = life->setback ? life->setback : "its gang is below its minimum";

    for (size_t i = 0; i < pods->count && !engine->settings.paused; i++) {
        struct pod *pod = pods->items[i];

        if (!pod_is_active(pod) || !pod->facts.evictable ||
            (!pod->facts.controlled && !life->record.ended) || pod->eviction_asked)
            continue;
        pod->eviction_asked = true;
        engine_act(engine, (struct action){
                               .kind = ACTION_EVICT,
                               .gang = life->gang,
                               .pod = pod,
                               .node = pod->node,
                               .cause = life->record.ended ? CAUSE_TIME_LIMIT : life->cause,
                               .beneficiary = beneficiary,
                               .message = arena_strdup(engine->arena, why),
                           });
    }
}

void stop_members(struct engine *engine, struct life *life)
{
    evict_members(engine, life, NULL);
}

void stop_gang(struct engine *engine, struct life *life, struct stop stop)
{
    life_set_back(life, stop.why);
    life->cause = stop.cause;
    life_withdraw(engine, life);
    commit_cancel(engine, life);
    life_start_over(engine, life);
    berth_forget(engine, life);
    cluster_retime_gang(engine->cluster, life->gang, engine->now);
    life->state = GANG_STOPPING;
    life->attempt.unannounced = false;
    life->record.queued = life->standing.queued;
    if (stop.back_off)
        life_back_off(engine, life);
    life_save(engine, life);
    engine_act(engine, (struct action){
                           .kind = ACTION_RELEASED,
                           .gang = life->gang,
                           .cause = stop.cause,
                           .beneficiary = stop.beneficiary,
                           .message = arena_strdup(engine->arena, life->setback),
                       });
    evict_members(engine, life, stop.beneficiary);
}

bool stop_is_done(struct engine *engine, struct life *life, const struct roster *roster)
{
    stop_members(engine, life);
    for (size_t i = 0; i < life->gang->pods.count; i++) {
        const struct pod *pod = life->gang->pods.items[i];

        if (pod_is_active(pod) && (pod->eviction_asked || engine->settings.paused))
            return false;
    }
    return roster->binding == 0;
}
