#include "engine/demand.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/layout.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/life/obey.h"
#include "engine/order.h"
#include "engine/outline.h"
#include "engine/quota/queues.h"
#include "engine/quota/tree.h"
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

/* A demand is made only when no attempt is under way, or to enlarge one from this very round. */
static bool is_choosable(const struct pod *pod)
{
    return roster_is_ready(pod) || (pod->hold && pod->hold->kind == HOLD_PREPARING);
}

static bool has_node(const struct pod *pod)
{
    return pod_is_active(pod) || (pod->hold && pod->hold->kind == HOLD_BINDING);
}

static bool has_node_or_may_get_one(const struct pod *pod)
{
    return has_node(pod) || is_choosable(pod);
}

static bool exists(const struct pod *pod)
{
    return pod_is_active(pod) || pod_is_unbound(pod);
}

/* Returns whether a pod is among the ranks of the gang whose first pod is `first`. */
static bool has_rank(const struct pod *pod, const struct pod *first)
{
    if (!exists(pod) && pod->facts.phase != POD_SUCCEEDED)
        return false;
    if (first->facts.subgroup)
        return pod->facts.subgroup;
    return pod->facts.shape->accelerator || !first->facts.shape->accelerator;
}

/* Lists the members, and returns how many have a rank. */
static int list_members(struct demand *demand, const struct list *all, struct arena *arena)
{
    const struct gang *gang = demand->request.gang;
    struct list pods = {
        .items = arena_copy(arena, all->items, all->count, sizeof(void *)),
        .count = all->count,
    };
    struct member *anchors = arena_alloc(arena, pods.count, sizeof(*anchors));
    int size =
        demand->request.layout.segment_level == NO_LEVEL ? 0 : gang->facts.rules.segment_size;
    int rank = 0;
    int subgroup = 0;

    list_sort(&pods, pod_compare_rank);
    demand->ready = arena_alloc(arena, pods.count, sizeof(*demand->ready));
    demand->request.anchors = anchors;
    for (size_t i = 0; i < pods.count; i++) {
        struct pod *pod = pods.items[i];
        const struct pod *previous = pods.items[i ? i - 1 : 0];
        bool is_ranked = has_rank(pod, pods.items[0]);
        struct member member = {.pod = pod, .segment = -1};

        subgroup += pod->facts.subgroup != previous->facts.subgroup;
        if (is_ranked && size)
            member.segment = pod->facts.subgroup ? subgroup : rank / size;
        rank += is_ranked;
        if (has_node(pod)) {
            member.node = pod->hold->node;
            anchors[demand->request.anchor_count++] = member;
        } else if (is_choosable(pod)) {
            demand->ready[demand->ready_count++] = member;
        }
    }
    return rank;
}

int demand_whole_segments(const struct demand *demand, int need)
{
    int size = demand->request.layout.segment_size;
    int ranked = 0;
    int placed = 0;

    while (ranked < demand->ready_count && demand->ready[ranked].segment >= 0)
        ranked++;

    int count = (int)max64(0, need - (demand->ready_count - ranked));

    for (size_t i = 0; i < demand->role_count; i++) {
        for (int at = 0, lack = demand->roles[i].count; at < ranked && lack > 0; at++) {
            lack -= demand->ready[at].pod->facts.role == demand->roles[i].role;
            count = (int)max64(
                count, demand->ready[at].pod->facts.role == demand->roles[i].role ? at + 1 : 0);
        }
    }
    for (int i = 0; i < demand->request.anchor_count; i++)
        placed += demand->request.anchors[i].segment >= 0;
    /* Replacements only fill the gaps in segments that have begun. */
    if (placed % size != 0 && count <= ranked)
        return (int)min64(count + (size - (placed + count) % size) % size, ranked);
    return count + (size - count % size) % size;
}

static struct obstacle check_segments(const struct demand *demand, const struct gang *gang,
                                      int ranked, struct arena *arena)
{
    int size = gang->facts.rules.segment_size;
    int members = demand->ready_count + demand->request.anchor_count;
    int unranked = (int)max64(0, members - ranked);
    int wanted = demand_whole_segments(demand, demand->need);

    if (ranked % size != 0 && (gang->facts.minimum - unranked) % size != 0) {
        return (struct obstacle){REASON_INVALID,
                                 arena_printf(arena,
                                              "its %d ranks do not divide into segments of \"%d\"",
                                              ranked, size)};
    }
    if (wanted > demand->ready_count || (wanted > 0 && demand->ready[wanted - 1].segment < 0)) {
        return (struct obstacle){
            REASON_WAITING_FOR_PODS,
            arena_printf(arena, "it has too few pods for a whole segment of %d", size)};
    }
    return (struct obstacle){0};
}

/* Returns why the gang lacks the members for `minimum`, if it does. */
static struct obstacle check_members(const struct life *life, const struct roster *roster,
                                     int minimum, struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;
    int usable =
        roster->bound + roster->succeeded + roster->binding + roster->preparing + roster->ready;
    bool is_hindered = usable < minimum;

    if (usable + roster->hindered < minimum) {
        return (struct obstacle){REASON_WAITING_FOR_PODS,
                                 arena_printf(arena, "it has %d of the %d pod%s that it needs",
                                              usable + roster->hindered, minimum, plural(minimum))};
    }
    for (size_t i = 0; minimum == facts->minimum && i < facts->role_count; i++) {
        const struct role_minimum *role = &facts->roles[i];
        int lack = roster_role_lack(life, role->role, role->count, exists);

        if (lack > 0) {
            return (struct obstacle){
                REASON_WAITING_FOR_PODS,
                arena_printf(arena, "it has %d of the %d pod%s that role %s needs",
                             role->count - lack, role->count, plural(role->count), role->role)};
        }
        is_hindered |= roster_role_lack(life, role->role, role->count, has_node_or_may_get_one) > 0;
    }
    return is_hindered && roster->worst ? roster->worst->facts.obstacle : (struct obstacle){0};
}

static struct obstacle explain_absence(struct obstacle obstacle, const struct gang_facts *facts,
                                       struct arena *arena)
{
    if (obstacle.reason == REASON_WAITING_FOR_PODS && facts->absence)
        obstacle.message = arena_printf(arena, "%s; %s", obstacle.message, facts->absence);
    return obstacle;
}

static struct obstacle check_gang(const struct life *life, const struct roster *roster,
                                  struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;

    if (life->record.ended)
        return (struct obstacle){REASON_ENDED,
                                 "it ran past its time limit, and is not started again"};
    if (facts->obstacle.reason == REASON_INVALID)
        return facts->obstacle;
    if (roster->worst && roster->worst->facts.obstacle.reason == REASON_INVALID)
        return roster->worst->facts.obstacle;
    if (facts->minimum > GANG_SIZE_MAX || roster->ready > GANG_SIZE_MAX) {
        return (struct obstacle){
            REASON_INVALID,
            arena_printf(arena, "it asks for %d pods, and a gang may have at most %d",
                         (int)max64(facts->minimum, roster->ready), GANG_SIZE_MAX)};
    }
    return facts->obstacle;
}

static struct obstacle check_time(const struct engine *engine, const struct life *life)
{
    struct buffer message = {0};

    if (engine->settings.paused)
        return (struct obstacle){REASON_PAUSED, "Muster is paused by its config"};
    if (life->record.retry_at <= engine->now)
        return (struct obstacle){0};
    buffer_add(&message, "it tries again at ");
    timestamp_write(&message, life->record.retry_at);
    buffer_printf(&message, ", after a failed attempt%s%s", life->setback ? ": " : "",
                  life->setback ? life->setback : "");
    return (struct obstacle){REASON_BACKING_OFF, buffer_finish(&message, engine->scratch)};
}

static void count_need(struct demand *demand, const struct life *life, const struct roster *roster,
                       int minimum, struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;
    int by_roles = 0;

    demand->roles = arena_alloc(arena, facts->role_count, sizeof(*demand->roles));
    for (size_t i = 0; minimum == facts->minimum && i < facts->role_count; i++) {
        int lack = roster_role_lack(life, facts->roles[i].role, facts->roles[i].count, has_node);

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

static void take_turn(struct demand *demand, const struct engine *engine, const struct life *life,
                      enum purpose purpose)
{
    struct terms *terms = &demand->terms;

    terms->is_growth = purpose == FOR_GROWTH;
    terms->branch = life->branch;
    terms->must_own = !life_is_preemptible(life) && life->branch &&
                      life->branch->facts.reclaimable && purpose != FOR_REPAIR &&
                      purpose != FOR_MOVE;
    terms->meek = life->gang->facts.manners.meek || engine->now < life_rests_until(life);
    order_measure(demand, engine, life);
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

    int ranked = list_members(demand, &pods, arena);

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
        demand->obstacle = check_segments(demand, gang, ranked, arena);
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
    struct obstacle of_members = check_members(life, roster, minimum_for(life, purpose), arena);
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
    demand.obstacle = first_of(check_gang(life, roster, arena), of_layout);
    if (!demand.is_outline)
        demand.obstacle = first_of(demand.obstacle, of_members);
    demand.obstacle = first_of(demand.obstacle, queues_check(engine, life, purpose));
    demand.obstacle = first_of(demand.obstacle, obey_hold(engine, life, purpose));
    demand.obstacle = first_of(demand.obstacle, check_time(engine, life));
    demand.obstacle = first_of(demand.obstacle, windows_check(engine, gang));
    demand.obstacle = explain_absence(demand.obstacle, &gang->facts, arena);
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
