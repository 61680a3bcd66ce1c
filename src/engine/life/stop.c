#include "engine/life/stop.h"

#include "base/arena.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "model/cluster.h"

static void evict(struct engine *engine, struct pod *pod, const struct stop *stop)
{
    pod->eviction_asked = true;
    pod->facts.gang->life->evicted_at = engine->now;
    engine_act(engine, (struct action){
                           .kind = ACTION_EVICT,
                           .gang = pod->facts.gang,
                           .pod = pod,
                           .node = pod->node,
                           .cause = stop->cause,
                           .beneficiary = stop->beneficiary,
                           .message = arena_strdup(engine->arena, stop->why),
                       });
}

static bool spares_nobody(enum cause cause)
{
    return cause == CAUSE_TIME_LIMIT || cause == CAUSE_PREEMPTION || cause == CAUSE_RECLAIM ||
           cause == CAUSE_DRAIN;
}

static void evict_members(struct engine *engine, struct life *life, const struct gang *beneficiary)
{
    const struct list *pods = &life->gang->pods;
    struct stop stop = {
        .cause = life->record.ended ? CAUSE_TIME_LIMIT : life->cause,
        .why = life->setback ? life->setback : "its gang is below its minimum",
        .beneficiary = beneficiary,
    };

    for (size_t i = 0; i < pods->count && !engine->settings.paused; i++) {
        struct pod *pod = pods->items[i];

        if (pod_is_active(pod) && pod->facts.evictable && !pod->eviction_asked &&
            (pod->facts.controlled || spares_nobody(stop.cause)))
            evict(engine, pod, &stop);
    }
}

void stop_surplus(struct engine *engine, struct life *life, const struct list *pods,
                  struct stop stop)
{
    notice_drop(engine, life);
    engine_act(engine, (struct action){
                           .kind = ACTION_SHRUNK,
                           .gang = life->gang,
                           .cause = stop.cause,
                           .beneficiary = stop.beneficiary,
                           .message = arena_printf(engine->arena,
                                                   "it loses %zu pod%s above its minimum: %s",
                                                   pods->count, plural((int)pods->count), stop.why),
                       });
    for (size_t i = 0; i < pods->count; i++)
        evict(engine, pods->items[i], &stop);
}

/* Start times are in whole seconds, and the record may be older than a new set of pods. */
void stop_resume(struct life *life)
{
    const struct list *pods = &life->gang->pods;

    for (size_t i = 0; life->record.stopping && i < pods->count; i++) {
        const struct pod *pod = pods->items[i];

        if (pod_is_active(pod) && pod->facts.started <= life->record.evicted - SECOND) {
            life->state = GANG_STOPPING;
            life->cause = life->record.cause;
            life_set_back(life, "it was being stopped to make room for another gang");
            return;
        }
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
    notice_drop(engine, life);
    cluster_retime_gang(engine->cluster, life->gang, engine->now);
    life->state = GANG_STOPPING;
    life->attempt.unannounced = false;
    life->record.owns_room = false;
    life->plea = (struct plea){0};
    life->record.queued = life->standing.queued;
    if (stop.is_metered) {
        life->record.evicted = engine->now;
        life->record.reclaimed |= stop.cause == CAUSE_RECLAIM;
        life->record.stopping = true;
        life->record.cause = stop.cause;
    }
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
