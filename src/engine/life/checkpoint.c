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
            .time = is_doomed ? life->record.asked : life->plea.time,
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

static bool is_on_ending_node(const struct pod *pod)
{
    return pod_is_active(pod) && pod->facts.evictable && pod->node->facts.ending;
}

/* The grace comes out of the gang's own time, and is at most half of it. */
static bool time_is_nearly_up(struct engine *engine, struct life *life)
{
    int64_t end = life->gang->ends_at;
    int64_t grace = min64(checkpoint_grace(engine, life), (end - life->record.started) / 2);

    if (!end || !life->record.started || grace <= 0)
        return false;
    if (engine->now < end - grace)
        life_wake_by(engine, life, end - grace);
    return engine->now >= end - grace;
}

/* Brings the plea's causes up to date, and returns the one that is new, or NULL. */
static const char *take_causes(struct engine *engine, struct life *life)
{
    struct plea *plea = &life->plea;
    struct plea before = *plea;
    const struct node *node = NULL;

    plea->for_time = time_is_nearly_up(engine, life);
    plea->ending_pods = 0;
    for (size_t i = 0; i < life->gang->pods.count; i++) {
        const struct pod *pod = life->gang->pods.items[i];

        if (is_on_ending_node(pod) && plea->ending_pods++ == 0)
            node = pod->node;
    }
    if (!node || plea->ending_pods <= before.ending_pods)
        return plea->for_time && !before.for_time ? "its time is nearly up" : NULL;
    if (before.ending_pods > 0)
        return "another of its nodes announces its end";
    return arena_printf(engine->scratch, "its node %s announces its end with the taint %s",
                        node->name, node->facts.ending);
}

void checkpoint_review(struct engine *engine, struct life *life)
{
    if (life->state == GANG_STOPPING || engine->settings.paused)
        return;

    struct plea *plea = &life->plea;
    bool had_pleaded = plea->time;
    const char *news = take_causes(engine, life);

    if (news) {
        plea->time = engine->now - engine->now % SECOND;
        engine_act(engine, (struct action){
                               .kind = ACTION_WARNED,
                               .gang = life->gang,
                               .message = arena_printf(engine->arena,
                                                       "%s; it is asked to checkpoint", news),
                           });
    } else if (!plea->for_time && plea->ending_pods == 0) {
        plea->time = 0;
    }
    if (plea->time || had_pleaded)
        checkpoint_ask(engine, life, NULL);
}
