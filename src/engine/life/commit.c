#include "engine/life/commit.h"

#include "base/arena.h"
#include "engine/choose.h"
#include "engine/devices/pick.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/life/review.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "engine/verify.h"
#include "engine/volumes/matcher.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* So many refusals in a row are not the nodes' fault, and the gang backs off. */
enum {
    REBUFFS_MAX = 4
};

static bool has_hold(const struct pod *pod, enum hold_kind kind)
{
    return pod->hold && pod->hold->kind == kind;
}

static void drop_hold(struct engine *engine, struct pod *pod)
{
    ledger_remove(engine->cluster->ledger, pod->hold);
    pod->hold = NULL;
}

void commit_drop_holds(struct engine *engine, struct life *life, bool binding)
{
    const struct list *pods = &life->gang->pods;

    for (size_t i = 0; i < pods->count; i++) {
        struct pod *pod = pods->items[i];

        if (has_hold(pod, HOLD_PREPARING) || (binding && has_hold(pod, HOLD_BINDING)))
            drop_hold(engine, pod);
        if (binding) { /* The engine is going, and another must ask anew. */
            pod->eviction_asked = false;
            pod->removal_asked = false;
            pod->asked_at = 0;
        }
    }
    life->attempt.planned = 0;
}

void commit_cancel(struct engine *engine, struct life *life)
{
    if (!life->attempt.fresh)
        engine_act(engine, (struct action){.kind = ACTION_CANCEL, .gang = life->gang});
    commit_drop_holds(engine, life, false);
}

void commit_reserve(struct engine *engine, struct life *life, const struct choice *choice)
{
    struct gang *gang = life->gang;

    line_leave(life);
    berth_leave(engine, life);
    berth_hand_over(engine, life, choice);
    if (life->attempt.fresh)
        commit_drop_holds(engine, life, false);
    else
        list_add(&engine->placed, life);
    seats_release(&life->seats, engine->cluster);
    if (engine->promise.holder == life)
        promise_drop(engine);
    limit_begin(engine, life);
    for (int i = 0; i < choice->count; i++) {
        struct pod *pod = demand_pod(&choice->members[i]);
        struct hold hold = {
            .kind = HOLD_PREPARING,
            .node = choice->answer.nodes[i],
            .shape = pod->facts.shape,
            .pod = pod,
            .gang = gang,
            .tab = choice->members[i].tab,
            .until = gang->ends_at,
            .exclusive = gang->facts.rules.exclusive,
        };

        pod->hold = ledger_add(engine->cluster->ledger, &hold);
    }
    volumes_pick(engine->searcher, gang);
    devices_pick(engine->cluster->ledger, gang, engine->scratch);
    life->attempt = (struct attempt){
        .planned = choice->count,
        .planned_minimum = gang->facts.minimum,
        .fresh = true,
        .unannounced = life->attempt.unannounced,
    };
    if (life->state != GANG_RUNNING)
        life->state = GANG_PREPARING;
}

static void reject(struct engine *engine, struct life *life, const char *fault)
{
    commit_drop_holds(engine, life, false);
    life_set_back(life, fault);
    life_back_off(engine, life);
    engine_act(engine,
               (struct action){.kind = ACTION_REJECTED, .gang = life->gang, .message = fault});
    review(engine, life);
    engine->plan.unfinished = true; /* Others may use its room. */
}

void commit_placements(struct engine *engine)
{
    for (size_t i = 0; i < engine->placed.count; i++) {
        struct life *life = engine->placed.items[i];

        line_leave(life);
        life->attempt.fresh = false;
        if (life->attempt.planned == 0)
            continue;

        const char *fault = verify_placement(engine, life, engine->arena);

        if (fault)
            reject(engine, life, fault);
        else
            engine_act(engine, (struct action){.kind = ACTION_PREPARE, .gang = life->gang});
        review_admission(engine, life);
    }
    engine->placed.count = 0;
}

static void bind_members(struct engine *engine, struct life *life)
{
    const struct list *pods = &life->gang->pods;

    for (size_t i = 0; i < pods->count; i++) {
        struct pod *pod = pods->items[i];

        if (!has_hold(pod, HOLD_PREPARING))
            continue;
        ledger_set_kind(engine->cluster->ledger, pod->hold, HOLD_BINDING);
        engine_act(engine, (struct action){
                               .kind = ACTION_BIND,
                               .gang = life->gang,
                               .pod = pod,
                               .node = pod->hold->node,
                           });
    }
    if (!life->record.admitted)
        life->record.admitted = life->gang->facts.minimum;
    life->attempt = (struct attempt){.unannounced = true};
}

static bool still_holds(struct engine *engine, const struct life *life)
{
    return !engine->settings.paused && life->attempt.planned_minimum == life->gang->facts.minimum &&
           life->attempt.planned == roster_take(life, engine->now).preparing &&
           !verify_placement(engine, life, engine->scratch);
}

/* A gang whose time is up is rolled back before it tries a node that refused it. */
static bool may_forgive(const struct engine *engine, const struct life *life)
{
    const struct shortfall *shortfall = &life->shortfall;
    bool is_overdue =
        shortfall->since && !shortfall->stranded_at && engine->now >= shortfall->deadline;

    return life->shunned.count && engine->now >= life->shunned_until && !is_overdue;
}

static void review_refusals(struct engine *engine, struct life *life)
{
    if (life->attempt.rebuffed) {
        life->shunned_until = engine->now + life_next_back_off(engine, life);
        life->rebuffs++;
    }
    if (life->attempt.denied && (!life->attempt.rebuffed || life->rebuffs >= REBUFFS_MAX)) {
        life_back_off(engine, life);
    } else if (may_forgive(engine, life)) {
        life->record.failures++;
        life_forgive_nodes(engine, life);
    }
    if (life->shunned.count && life->shunned_until > engine->now)
        life_wake_by(engine, life, life->shunned_until);
    life->attempt.rebuffed = false;
    life->attempt.denied = false;
}

void commit_review(struct engine *engine, struct life *life)
{
    if (life->attempt.denied)
        commit_drop_holds(engine, life, false);
    review_refusals(engine, life);
    if (life->attempt.planned == 0 || life->attempt.fresh)
        return;
    if (!still_holds(engine, life))
        commit_cancel(engine, life);
    else if (life->attempt.permitted)
        bind_members(engine, life);
}

void engine_permit(struct engine *engine, struct gang *gang)
{
    if (!gang->life || gang->life->attempt.planned == 0)
        return;
    gang->life->attempt.permitted = true;
    cluster_touch_gang(engine->cluster, gang);
}

static void shun(struct engine *engine, struct life *life, const char *name)
{
    struct node *node = cluster_hold_node(engine->cluster, name);

    if (list_has(&life->shunned, node))
        cluster_drop_node(engine->cluster, node);
    else
        list_add(&life->shunned, node);
    life->attempt.rebuffed = true;
}

void engine_deny(struct engine *engine, struct gang *gang, const char *node, const char *why)
{
    struct life *life = gang->life;

    if (!life || life->attempt.planned == 0)
        return;
    life->attempt.denied = true;
    life_set_back(life, why);
    if (node)
        shun(engine, life, node);
    cluster_touch_gang(engine->cluster, gang);
}

void engine_bind_failed(struct engine *engine, struct pod *pod, const char *why)
{
    struct gang *gang = pod->facts.gang;

    if (!has_hold(pod, HOLD_BINDING))
        return;
    if (why && gang && gang->life && gang->life->state != GANG_STOPPING) {
        life_set_back(gang->life, why);
        shun(engine, gang->life, pod->hold->node->name);
    }
    drop_hold(engine, pod);
    cluster_touch_gang(engine->cluster, gang);
}
