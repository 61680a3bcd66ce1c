#include "engine/life/members.h"

#include <stdlib.h>

#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/life/suspects.h"
#include "engine/state.h"
#include "model/cluster.h"

/* A finished pod holds no room, so its gang is not told when its node stops answering. */
#define NODE_RECHECK (10 * SECOND)

/* A pod is waited for at least this long, however short the grace that the config honours. */
#define SHORTEST_WAIT (5 * MINUTE)

/* A gang is not told when another begins to wait. */
#define LINE_RECHECK (10 * SECOND)

/* A record may be older than the gang, whose key need not hold a UID. Its start counts only while
 * some member still shows it. */
static void check_record(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);

    life->restored = false;
    life->departed_before = (int)max64(0, life->record.succeeded - roster.succeeded);
    life->record.retry_at =
        min64(life->record.retry_at, engine->now + life_next_back_off(engine, life));
    if (roster.bound + roster.lost + roster.succeeded == 0)
        life_start_over(engine, life);
    stop_resume(life);
}

static void take_owners_count(struct engine *engine, struct life *life)
{
    int counted = life->gang->facts.succeeded;

    if (counted > 0)
        life->departed_before += (int)max64(0, counted - roster_take(life, engine->now).succeeded);
}

static void take_departures(struct engine *engine, struct life *life)
{
    struct gang *gang = life->gang;

    for (char *name; (name = list_pop(&gang->departed)); free(name)) {
        if (!gang->facts.minimum_excludes_succeeded &&
            (int)map_count(&life->departed) < gang->facts.minimum)
            map_put(&life->departed, name, life);
    }
    /* A member that is made again runs again. */
    for (size_t i = 0; i < gang->pods.count && map_first(&life->departed); i++)
        map_remove(&life->departed, ((const struct pod *)gang->pods.items[i])->facts.name);

    int departed = (int)map_count(&life->departed) + life->departed_before;

    /* Once a whole run has succeeded and gone, new pods are a new run. */
    if (departed >= gang->facts.minimum && roster_take(life, engine->now).bound == 0 &&
        (gang->pods.count == 0 || life->state == GANG_ENDED)) {
        map_clear(&life->departed, NULL);
        life->departed_before = 0;
        life_start_over(engine, life);
    }
}

static void remove_if_stuck(struct engine *engine, struct life *life, struct pod *pod)
{
    bool is_cut_off = !pod->node->present || pod->node->facts.unreachable;
    int64_t deadline = add_saturating(pod->facts.gone_by, engine->settings.force_delete_after);

    if (!pod->facts.evictable || pod->removal_asked || engine->settings.paused)
        return;
    if (!is_cut_off) {
        if (!pod->hold)
            life_wake_by(engine, life, max64(deadline, engine->now + NODE_RECHECK));
        return;
    }
    if (engine->now < deadline) {
        life_wake_by(engine, life, deadline);
        return;
    }
    pod->removal_asked = true;
    engine_act(engine,
               (struct action){
                   .kind = ACTION_FORCE_DELETE,
                   .gang = life->gang,
                   .pod = pod,
                   .node = pod->node,
                   .message = "it is past its deletion deadline, on a node that does not answer",
               });
}

bool members_lingers(const struct engine *engine, const struct pod *pod)
{
    return pod->facts.gone_by - engine->now >
           max64(engine->settings.preemption.max_grace, SHORTEST_WAIT);
}

/* A pod that is terminating is nobody's victim and has no time limit. So its owner could keep its
 * room for ever, by deleting it with an endless grace. */
static void hurry_if_lingering(struct engine *engine, struct life *life, struct pod *pod)
{
    if (!pod->hold || !members_lingers(engine, pod) || !pod->facts.evictable ||
        pod->eviction_asked || pod->hurry_asked || engine->snapshot ||
        life->standing.priority >= engine->settings.preemption.protected_priority)
        return;
    if (engine->waiting.all.count == 0 || engine->settings.paused) {
        life_wake_by(engine, life, engine->now + LINE_RECHECK);
        return;
    }
    pod->hurry_asked = true;
    engine_act(engine,
               (struct action){
                   .kind = ACTION_HURRY,
                   .gang = life->gang,
                   .pod = pod,
                   .node = pod->node,
                   .message = "gangs wait, and its grace is longer than preemption.maxGrace",
               });
}

void members_review(struct engine *engine, struct life *life)
{
    const struct list *pods = &life->gang->pods;

    if (life->restored)
        check_record(engine, life);
    take_departures(engine, life);
    take_owners_count(engine, life);
    for (size_t i = 0; i < pods->count; i++) {
        struct pod *pod = pods->items[i];

        if (pod->node && pod->facts.refused && !pod->refusal_counted) {
            pod->refusal_counted = true;
            suspects_blame(engine, pod);
        }
        if (pod->node && pod->facts.gone_by) {
            hurry_if_lingering(engine, life, pod);
            remove_if_stuck(engine, life, pod);
        }
    }
}
