#include "engine/demand.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/hindrance.h"
#include "engine/layout.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/life/obey.h"
#include "engine/order.h"
#include "engine/outline.h"
#include "engine/quota/queues.h"
#include "engine/quota/tree.h"
#include "engine/ranks.h"
#include "engine/reserve/promise.h"
#include "engine/reserve/windows.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

int64_t terms_end(const struct terms *terms, int64_t start)
{
    return time_earlier(terms->duration ? add_saturating(start, terms->duration) : 0,
                        terms->deadline);
}

static void count_need(struct demand *demand, const struct life *life, const struct roster *roster,
                       int minimum, struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;
    int by_roles = 0;

    demand->roles = arena_alloc(arena, facts->role_count, sizeof(*demand->roles));
    for (size_t i = 0; minimum == facts->minimum && i < facts->role_count; i++) {
        int lack =
            roster_role_lack(life, facts->roles[i].role, facts->roles[i].count, roster_has_node);

        if (lack > 0)
            demand->roles[demand->role_count++] = (struct role_minimum){facts->roles[i].role, lack};
        by_roles += lack;
    }
    demand->need = minimum - roster->bound - roster->binding - roster->succeeded;
    demand->need = (int)max64(max64(demand->need, by_roles), roster->preparing + 1);
}

static int64_t end_of_patience(const struct engine *engine, const struct life *life,
                               const struct roster *roster)
{
    const struct gang_rules *rules = &life->gang->facts.rules;
    int64_t end = add_saturating(life->standing.queued, rules->patience);
    bool has_begun = roster->bound > 0 || life->record.started;

    return rules->preferred && end > engine->now && !life->impatient && !has_begun ? end : 0;
}

static struct obstacle first_of(struct obstacle a, struct obstacle b)
{
    return a.reason != REASON_NONE && (b.reason == REASON_NONE || a.reason <= b.reason) ? a : b;
}

/* A Node that is deleted may register again, with its pods still running. */
static bool has_lost_its_domain(const struct request *request)
{
    for (int i = 0; i < request->anchor_count; i++) {
        if (request->anchors[i].node->present)
            return false;
    }
    return request->anchor_count > 0 &&
           (request->layout.fence_count > 0 || request->layout.fence_label);
}

static int minimum_for(const struct life *life, enum purpose purpose)
{
    return purpose == FOR_ADMISSION ? life->gang->facts.minimum : roster_owed_minimum(life);
}

static bool is_small_stage(const struct demand *demand, const struct life *life)
{
    const struct request *request = &demand->request;
    const struct amount *size = &demand->terms.size;

    return life->gang->facts.is_staged && life->record.started && request->anchor_count > 0 &&
           size->value <= demand_sum(request->anchors, request->anchor_count, size->resource);
}

static void take_turn(struct demand *demand, const struct engine *engine, const struct life *life,
                      enum purpose purpose)
{
    struct terms *terms = &demand->terms;

    terms->is_growth = purpose == FOR_GROWTH;
    terms->branch = life->branch;
    terms->unpreemptible = !life_is_preemptible(life);
    terms->must_own = terms->unpreemptible && life->branch && life->branch->facts.reclaimable &&
                      purpose != FOR_REPAIR && purpose != FOR_MOVE;
    terms->meek = life->gang->facts.manners.meek || engine->now < life_rests_until(life);
    order_measure(demand, engine, life);
    if (purpose == FOR_ADMISSION && is_small_stage(demand, life))
        terms->earlier_stage = life->gang;
    demand->request.access = windows_access(engine, terms, engine->now);
    demand->request.access.heeds_bookings =
        purpose != FOR_REPAIR && life != engine->promise.holder && promise_binds(engine, terms);
}

static void draw_up(struct demand *demand, struct engine *engine, const struct life *life,
                    const struct roster *roster, enum purpose purpose)
{
    const struct gang *gang = life->gang;
    struct arena *arena = engine->scratch;
    struct list pods = gang->pods;

    if (demand->is_outline)
        pods = outline_stand_ins(life->gang, arena);
    else if (purpose == FOR_MOVE)
        pods = outline_of_running(life->gang, arena);

    int ranked = ranks_list(demand, &pods, arena);

    if (demand->is_outline)
        outline_count_need(demand, &gang->facts.outline, arena);
    else if (purpose == FOR_MOVE)
        demand->need = (int)max64(1, demand->ready_count);
    else
        count_need(demand, life, roster, minimum_for(life, purpose), arena);
    if (demand->need > demand->ready_count)
        demand->obstacle =
            (struct obstacle){REASON_WAITING_FOR_PODS, "it has no more pods to place"};
    else if (has_lost_its_domain(&demand->request))
        demand->obstacle = (struct obstacle){
            REASON_WAITING_FOR_PODS,
            "its bound pods are on nodes that have gone, so its required domain is not known"};
    else if (demand->request.layout.segment_level != NO_LEVEL)
        demand->obstacle = ranks_check_segments(demand, gang, ranked, arena);
}

struct demand demand_make(struct engine *engine, const struct life *life,
                          const struct roster *roster, enum purpose purpose)
{
    const struct gang *gang = life->gang;
    struct arena *arena = engine->scratch;
    struct demand demand = {
        .request = {.gang = gang, .shunned = &life->shunned},
        .terms = limit_terms(engine, life, roster, purpose),
        .patient_until = end_of_patience(engine, life, roster),
    };
    struct obstacle of_layout =
        layout_resolve(&demand.request.layout, &gang->facts.rules,
                       cluster_topology(engine->cluster), demand.patient_until != 0, arena);
    struct obstacle of_members =
        hindrance_of_members(life, roster, minimum_for(life, purpose), arena);
    bool awaits_admission =
        of_members.reason == REASON_WAITING_FOR_PODS ||
        (of_members.reason == REASON_SCHEDULING_GATED && gang->facts.outline.gated);

    demand.is_outline =
        purpose == FOR_ADMISSION && awaits_admission && outline_applies(engine, life, roster);
    /* A guess does not say which of its members are in which segment. */
    if (demand.is_outline && gang->facts.outline.guessed) {
        demand.request.layout.segment_level = NO_LEVEL;
        demand.request.layout.segment_size = 0;
    }
    demand.obstacle = first_of(hindrance_of_gang(life, roster, arena), of_layout);
    if (!demand.is_outline)
        demand.obstacle = first_of(demand.obstacle, of_members);
    demand.obstacle = first_of(demand.obstacle, queues_check(engine, life, purpose));
    demand.obstacle = first_of(demand.obstacle, obey_hold(engine, life, purpose));
    demand.obstacle = first_of(demand.obstacle, hindrance_of_time(engine, life));
    demand.obstacle = first_of(demand.obstacle, windows_check(engine, gang));
    demand.obstacle = hindrance_explain_absence(demand.obstacle, &gang->facts, arena);
    if (demand.obstacle.reason == REASON_NONE)
        draw_up(&demand, engine, life, roster, purpose);
    if (demand.obstacle.reason == REASON_NONE)
        take_turn(&demand, engine, life, purpose);
    return demand;
}

struct pod *demand_pod(const struct member *member)
{
    return member->pod->facts.gang->pods.items[member->pod->index];
}

int64_t demand_sum(const struct member *members, int count, const char *resource)
{
    int64_t sum = 0;

    for (int i = 0; i < count; i++)
        sum = add_saturating(sum, amounts_get(&members[i].pod->facts.shape->requests, resource));
    return sum;
}
