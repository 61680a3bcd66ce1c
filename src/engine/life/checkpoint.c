#include "engine/life/checkpoint.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/gang.h"
#include "model/node.h"
#include "model/pod.h"

int64_t checkpoint_grace(const struct engine *engine, const struct life *life)
{
    return min64(life->gang->facts.manners.grace, engine->settings.preemption.max_grace);
}

int64_t checkpoint_last(const struct life *life)
{
    const struct gang *gang = life->gang;
    int64_t oldest = 0;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_active(pod))
            oldest = time_earlier(oldest, pod->facts.checkpointed);
    }
    return max64(oldest, gang->facts.manners.checkpointed);
}

bool checkpoint_is_answered(const struct life *life)
{
    const struct gang *gang = life->gang;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];
        int64_t last = max64(pod->facts.checkpointed, gang->facts.manners.checkpointed);

        if (pod->doomed && pod_is_active(pod) && last < life->record.asked)
            return false;
    }
    return true;
}

void checkpoint_ask(struct engine *engine, struct life *life, const struct stop *stop)
{
    for (size_t i = 0; i < life->gang->pods.count; i++) {
        struct pod *pod = life->gang->pods.items[i];
        bool is_doomed = pod->doomed && life->record.asked;
        struct action action = {
            .gang = life->gang,
            .pod = pod,
            .node = pod->node,
            .time = is_doomed ? life->record.asked : life->pleaded,
        };

        if (!pod_is_active(pod) || !pod->facts.evictable || pod->eviction_asked ||
            pod->asked_at == action.time || (is_doomed && !stop))
            continue;
        action.kind = action.time ? ACTION_CHECKPOINT : ACTION_REPRIEVE;
        if (is_doomed) {
            action.deadline = life->notice.deadline;
            action.cause = stop->cause;
            action.beneficiary = stop->beneficiary;
            action.message = arena_strdup(engine->arena, stop->why);
        }
        pod->asked_at = action.time;
        engine_act(engine, action);
    }
}

static const char *ending_node(struct engine *engine, const struct gang *gang)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_active(pod) && pod->facts.evictable && pod->node->facts.ending) {
            return arena_printf(engine->scratch, "its node %s announces its end with the taint %s",
                                pod->node->name, pod->node->facts.ending);
        }
    }
    return NULL;
}

/* The grace comes out of the gang's own time, and is at most half of it. */
static const char *ending_time(struct engine *engine, struct life *life)
{
    int64_t end = life->gang->ends_at;
    int64_t grace = min64(checkpoint_grace(engine, life), (end - life->record.started) / 2);

    if (!end || !life->record.started || grace <= 0)
        return NULL;
    if (engine->now >= end - grace)
        return "its time is nearly up";
    life_wake_by(engine, life, end - grace);
    return NULL;
}

void checkpoint_review(struct engine *engine, struct life *life)
{
    if (life->state == GANG_STOPPING || engine->settings.paused)
        return;

    const char *why = ending_node(engine, life->gang);
    bool had_pleaded = life->pleaded;

    why = why ? why : ending_time(engine, life);
    if (!why) {
        life->pleaded = 0;
    } else if (!had_pleaded) {
        life->pleaded = engine->now - engine->now % SECOND;
        engine_act(engine,
                   (struct action){
                       .kind = ACTION_WARNED,
                       .gang = life->gang,
                       .message = arena_printf(engine->arena, "%s; it is asked to checkpoint", why),
                   });
    }
    if (why || had_pleaded)
        checkpoint_ask(engine, life, NULL);
}
