/* The cluster's gangs and pods, and the holds that follow from them. */
#include <assert.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/timestamp.h"
#include "model/cluster.h"
#include "model/ledger.h"

void cluster_touch_gang(struct cluster *cluster, struct gang *gang)
{
    if (!gang || gang->changed || !cluster->watched)
        return;
    gang->changed = true;
    list_add(&cluster->changed_gangs, gang);
}

static int64_t end_of(const struct pod_facts *facts)
{
    if (facts->gone_by)
        return facts->gone_by;
    return time_earlier(facts->ends_by, facts->gang ? facts->gang->ends_at : 0);
}

void cluster_retime_gang(struct cluster *cluster, struct gang *gang, int64_t ends_at)
{
    if (gang->ends_at == ends_at)
        return;
    gang->ends_at = ends_at;
    for (size_t i = 0; i < gang->pods.count; i++) {
        struct pod *pod = gang->pods.items[i];

        if (pod->hold)
            ledger_set_until(cluster->ledger, pod->hold, end_of(&pod->facts));
    }
}

/* Returns the hold that the pod's facts call for; its node is NULL if they call for none. */
static struct hold wanted_hold(const struct pod *pod)
{
    const struct pod_facts *facts = &pod->facts;
    struct hold wanted = {
        .kind = facts->gone_by ? HOLD_TERMINATING : HOLD_BOUND,
        .node = pod_is_finished(pod) ? NULL : pod->node,
        .shape = facts->shape,
        .pod = pod,
        .gang = facts->gang,
        .until = end_of(facts),
        .exclusive = facts->gang && facts->gang->facts.rules.exclusive,
    };
    bool planned =
        pod->hold && (pod->hold->kind == HOLD_PREPARING || pod->hold->kind == HOLD_BINDING);

    if (planned && pod_is_unbound(pod)) {
        wanted.kind = pod->hold->kind;
        wanted.node = pod->hold->node;
    }
    if (pod->hold && pod->hold->node == wanted.node)
        wanted.grant = pod->hold->grant;
    return wanted;
}

static void update_hold(struct cluster *cluster, struct pod *pod, bool renewed)
{
    struct hold wanted = wanted_hold(pod);
    struct hold *old = pod->hold;

    if (old && !renewed && old->node == wanted.node && old->shape == wanted.shape &&
        old->gang == wanted.gang && old->exclusive == wanted.exclusive) {
        ledger_set_kind(cluster->ledger, old, wanted.kind);
        ledger_set_until(cluster->ledger, old, wanted.until);
        return;
    }
    if (old && old->gang == wanted.gang)
        wanted.tab = old->tab;
    pod->hold = wanted.node ? ledger_add(cluster->ledger, &wanted) : NULL;
    if (old)
        ledger_remove(cluster->ledger, old);
}

struct gang *cluster_add_gang(struct cluster *cluster, const struct gang_facts *facts)
{
    struct gang *gang = xcalloc(1, sizeof(*gang));

    gang->facts = *facts;
    gang->index = list_add(&cluster->gangs, gang);
    map_put(&cluster->gangs_by_key, facts->key, gang);
    cluster_touch_gang(cluster, gang);
    return gang;
}

struct gang *cluster_find_gang(const struct cluster *cluster, const char *key)
{
    return map_get(&cluster->gangs_by_key, key);
}

void cluster_update_gang(struct cluster *cluster, struct gang *gang, const struct gang_facts *facts)
{
    bool same = gang_facts_equal(&gang->facts, facts);

    gang->facts = *facts;
    if (same)
        return;
    cluster_touch_gang(cluster, gang);
    for (size_t i = 0; i < gang->pods.count; i++)
        update_hold(cluster, gang->pods.items[i], false);
}

void cluster_free_gang(struct gang *gang)
{
    while (gang->departed.count)
        free(list_pop(&gang->departed));
    list_free(&gang->departed);
    list_free(&gang->pods);
    free(gang);
}

void cluster_remove_gang(struct cluster *cluster, struct gang *gang)
{
    struct gang *moved = list_swap_out(&cluster->gangs, gang->index);

    assert(gang->pods.count == 0);
    map_remove(&cluster->gangs_by_key, gang->facts.key);
    if (moved)
        moved->index = gang->index;
    if (!cluster->watched) {
        cluster_free_gang(gang);
        return;
    }
    gang->facts = (struct gang_facts){0};
    gang->record = NULL;
    gang->removed = true;
    cluster_touch_gang(cluster, gang);
}

static void leave_gang(struct cluster *cluster, struct pod *pod)
{
    struct gang *gang = pod->facts.gang;
    struct pod *moved = gang ? list_swap_out(&gang->pods, pod->index) : NULL;

    if (moved)
        moved->index = pod->index;
    cluster_touch_gang(cluster, gang);
}

static void change_pod(struct cluster *cluster, struct pod *pod, const struct pod_facts *facts)
{
    struct node *old_node = pod->node;
    /* Other pods' placements depend on these, so they count as a change to the ledger. */
    bool renewed = !labels_equal(&pod->facts.labels, &facts->labels) ||
                   !mounts_equal(&pod->facts.mounts, &facts->mounts) ||
                   !device_claims_equal(&pod->facts.claims, &facts->claims);

    if (facts->gang != pod->facts.gang) {
        if (cluster->watched && pod->node && pod->facts.gang && !pod->origin)
            pod->origin = xstrdup(pod->facts.gang->facts.key);
        leave_gang(cluster, pod);
        pod->doomed = false;
        if (facts->gang)
            pod->index = list_add(&facts->gang->pods, pod);
        /* Room planned for its old gang is void, unless the bind may have gone out. */
        if (pod->hold && pod->hold->kind == HOLD_PREPARING) {
            ledger_remove(cluster->ledger, pod->hold);
            pod->hold = NULL;
        }
    }
    pod->facts = *facts;
    pod->node = facts->node ? cluster_hold_node(cluster, facts->node) : NULL;
    update_hold(cluster, pod, renewed);
    cluster_drop_node(cluster, old_node);
    cluster_touch_gang(cluster, facts->gang);
}

struct pod *cluster_add_pod(struct cluster *cluster, const struct pod_facts *facts)
{
    struct pod *pod = xcalloc(1, sizeof(*pod));

    change_pod(cluster, pod, facts);
    return pod;
}

void cluster_update_pod(struct cluster *cluster, struct pod *pod, const struct pod_facts *facts)
{
    if (pod_facts_equal(&pod->facts, facts))
        pod->facts = *facts;
    else
        change_pod(cluster, pod, facts);
}

void cluster_remove_pod(struct cluster *cluster, struct pod *pod)
{
    if (cluster->watched && pod->facts.gang && pod->facts.phase == POD_SUCCEEDED)
        list_add(&pod->facts.gang->departed, xstrdup(pod->facts.name));
    leave_gang(cluster, pod);
    if (pod->hold)
        ledger_remove(cluster->ledger, pod->hold);
    cluster_drop_node(cluster, pod->node);
    free(pod->origin);
    free(pod);
}
