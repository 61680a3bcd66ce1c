#include "engine/verify.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/devices/check.h"
#include "engine/devices/span.h"
#include "engine/filters/tally.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/quota/flavors.h"
#include "engine/search/fit.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

static bool is_planned(const struct pod *pod)
{
    return pod->hold && pod->hold->kind == HOLD_PREPARING;
}

static bool is_or_will_be_bound(const struct pod *pod)
{
    return pod->hold && pod->hold->kind != HOLD_TERMINATING;
}

/* Room that is only kept may overlap pods that are leaving, and so is left out. */
static const char *overcommitted_resource(const struct list *holds, const struct hold *own)
{
    for (size_t r = 0; r < own->shape->requests.count; r++) {
        const char *resource = own->shape->requests.items[r].resource;
        int64_t used = 0;

        for (size_t i = 0; i < holds->count; i++) {
            const struct hold *hold = holds->items[i];

            if (hold->kind != HOLD_KEPT)
                used = add_saturating(used, amounts_get(&hold->shape->requests, resource));
        }
        if (used == INT64_MAX || used > amounts_get(&own->node->facts.allocatable, resource))
            return resource;
    }
    return NULL;
}

static bool repels(const struct cluster *cluster, const struct hold *a, const struct hold *b)
{
    for (size_t i = 0; i < a->shape->anti_affinity.count; i++) {
        const struct pod_term *term = &a->shape->anti_affinity.items[i];

        if (labels_get(&a->node->facts.labels, term->topology_key) &&
            term_matches(cluster, term, b->pod))
            return true;
    }
    return false;
}

static bool clash(const struct cluster *cluster, const struct hold *own, const struct hold *other)
{
    if (other == own || other->kind == HOLD_KEPT)
        return false;
    if (other->gang != own->gang &&
        (other->exclusive || (own->exclusive && hold_is_of_a_job(other))))
        return true;
    return fit_ports_clash(own->shape, other->shape) || repels(cluster, own, other) ||
           repels(cluster, other, own);
}

static const char *check_pod(struct engine *engine, const struct pod *pod, struct arena *arena)
{
    const struct cluster *cluster = engine->cluster;
    const struct node *node = pod->hold->node;
    const struct list *holds = &cluster->ledger->accounts[node->id].holds;
    const char *resource = overcommitted_resource(holds, pod->hold);

    if (!pod_is_unbound(pod) || pod->facts.obstacle.reason != REASON_NONE)
        return arena_printf(arena, "pod %s is not waiting for a node", pod->facts.name);
    if (!node_admits(node, flavors_dress(engine, pod->facts.shape, pod->hold->tab)->rules))
        return arena_printf(arena, "pod %s may not go on node %s", pod->facts.name, node->name);
    if (resource)
        return arena_printf(arena, "node %s has too little %s", node->name, resource);
    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *other = holds->items[i];

        if (clash(cluster, pod->hold, other)) {
            return arena_printf(arena, "pod %s may not share node %s with pod %s", pod->facts.name,
                                node->name, other->pod->facts.name);
        }
    }
    return devices_check(cluster, pod, arena);
}

/* Bound pods may span more already, if their node's groups have changed. */
static const char *check_links(const struct cluster *cluster, const struct gang *gang,
                               struct arena *arena)
{
    int link = link_find(gang->facts.rules.required);

    for (size_t i = 0; link != NO_LINK && i < gang->pods.count; i++) {
        if (pod_is_active(gang->pods.items[i]))
            return NULL;
    }
    if (link == NO_LINK || devices_span(cluster->ledger, gang, (enum link_level)link) <= 1)
        return NULL;
    return arena_printf(arena, "it would span more than one %s",
                        link_domain_name((enum link_level)link));
}

static const char *check_minimum(const struct life *life, struct arena *arena)
{
    const struct gang_facts *facts = &life->gang->facts;
    struct roster roster = roster_take(life, 0);
    int count = roster.bound + roster.binding + roster.preparing + roster.succeeded;
    int minimum = roster_owed_minimum(life);

    if (count < minimum)
        return arena_printf(arena, "it would have %d of its %d pods", count, minimum);
    for (size_t i = 0; minimum == facts->minimum && i < facts->role_count; i++) {
        if (roster_role_lack(life, facts->roles[i].role, facts->roles[i].count,
                             is_or_will_be_bound))
            return arena_printf(arena, "role %s would be below its minimum", facts->roles[i].role);
    }
    return NULL;
}

/* Returns the domain of a planned pod at the named level, or NULL if there is no such level. */
static const struct domain *domain_of(const struct topology *topology, const char *name,
                                      const struct pod *pod)
{
    int level = name ? topology_find_level(topology, name) : NO_LEVEL;

    if (level == NO_LEVEL)
        return NULL;
    return topology_domain(topology, level, topology_position(topology, pod->hold->node->id));
}

static const char *check_place(const struct topology *topology, const struct gang_rules *rules,
                               const struct pod *first, const struct pod *pod, struct arena *arena)
{
    const struct domain *pinned = domain_of(topology, rules->pin_level, pod);
    const struct labels *labels = &pod->hold->node->facts.labels;

    if (domain_of(topology, rules->required, first) != domain_of(topology, rules->required, pod))
        return arena_printf(arena, "it would span more than one %s", rules->required);
    if (pinned && text_compare(pinned->name, rules->pin_domain) != 0)
        return arena_printf(arena, "it would leave %s %s", rules->pin_level, rules->pin_domain);
    if (rules->required_label &&
        labels_get(labels, rules->required_label) !=
            labels_get(&first->hold->node->facts.labels, rules->required_label))
        return arena_printf(arena, "it would span more than one %s", rules->required_label);
    return NULL;
}

const char *verify_placement(struct engine *engine, const struct life *life, struct arena *arena)
{
    struct cluster *cluster = engine->cluster;
    const struct gang *gang = life->gang;
    const struct pod *first = NULL;
    const char *fault = gang->facts.obstacle.reason != REASON_NONE ? "it may not start"
                                                                   : check_minimum(life, arena);

    for (size_t i = 0; i < gang->pods.count && !fault; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (!is_planned(pod))
            continue;
        first = first ? first : pod;
        fault = check_pod(engine, pod, arena);
        if (!fault)
            fault = check_place(cluster_topology(cluster), &gang->facts.rules, first, pod, arena);
    }
    return fault ? fault : check_links(cluster, gang, arena);
}
