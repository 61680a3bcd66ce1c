/* From a pod's record to the model's pod. */
#include <string.h>

#include "api/gangs/groups.h"
#include "api/guards/allotments.h"
#include "api/jobs/jobs.h"
#include "api/jobs/templates.h"
#include "api/pods/pods.h"
#include "api/runs.h"
#include "api/take_over.h"
#include "api/volcano/implied.h"
#include "base/arena.h"

bool scheduler_is_own(const struct store *store, const char *scheduler)
{
    for (size_t i = 0; i < store->own_names.count; i++) {
        if (strcmp(scheduler, store->own_names.items[i]) == 0)
            return true;
    }
    return false;
}

/* Returns whether Muster would choose a node for the pod, or has done so. */
static bool is_placed_here(const struct store *store, const struct pod_record *pod)
{
    return pod->served || (store->mode == STORE_PLAN && !pod->node);
}

struct link pod_resolve_link(const struct store *store, const struct pod_record *pod)
{
    const struct job_record *queued = kueue_job_of(store, pod);
    struct link link = pod->spec.link;

    /* What is admitted as one Workload is one gang, whatever groups its pods name. */
    if (queued && queued->can_suspend)
        return (struct link){.dialect = &queued->kind->dialect, .name = queued->group.record.name};
    if (link.dialect && (!link.dialect->resolve || link.dialect->resolve(store, pod, &link)))
        return link;
    link = implied_link(store, pod);
    if (link.dialect)
        return link;
    if (is_placed_here(store, pod) && (!pod_record_is_finished(pod) || pod->refused))
        return (struct link){.dialect = &single_dialect, .name = pod->record.name};
    return (struct link){0};
}

static struct obstacle find_obstacle(struct arena *arena, const struct pod_record *pod,
                                     const struct job_record *suspended)
{
    const char *name = pod->record.name;

    if (pod->record.fault)
        return (struct obstacle){REASON_INVALID, pod->record.fault};
    if (pod->spec.gate)
        return (struct obstacle){
            REASON_SCHEDULING_GATED,
            arena_printf(arena, "pod %s has the scheduling gate %s", name, pod->spec.gate),
        };
    if (suspended)
        return (struct obstacle){
            REASON_SCHEDULING_GATED,
            arena_printf(arena, "%s %s is suspended", suspended->kind->dialect.object,
                         suspended->group.record.name),
        };
    return (struct obstacle){0};
}

/* Most pods have nothing to add to their spec, and get no second arena. */
static void constrain(struct store *store, struct pod_record *pod)
{
    const struct pod_spec *spec = &pod->spec;
    bool placed_here = is_placed_here(store, pod);
    bool has_defaults = spec->sizes && store_count(store, &kinds[KIND_LIMIT_RANGE]) > 0;
    bool waits = placed_here && !pod->node;
    const struct job_record *suspended = waits ? job_holding_back(store, pod) : NULL;
    bool hindered = waits && (pod->record.fault || spec->gate || suspended);

    pod->shape = spec->shape;
    pod->mounts = (struct mounts){0};
    pod->claims = (struct device_claims){0};
    pod->obstacle = (struct obstacle){0};
    if (!hindered && !spec->runtime_class && !spec->claims.count && !spec->devices.count &&
        !has_defaults)
        return;

    struct arena *arena = record_renew(store, &pod->record);

    pod->shape = template_complete(store, pod->record.namespace, spec, arena).shape;

    struct obstacle of_volumes = mounts_derive(store, arena, pod);
    struct obstacle of_devices = device_uses_derive(store, arena, pod);
    struct obstacle of_claims = of_devices.message ? of_devices : of_volumes;

    if (placed_here)
        pod->shape = mounts_narrow(store, arena, &pod->mounts, pod->shape);
    if (waits)
        pod->obstacle = hindered ? find_obstacle(arena, pod, suspended) : of_claims;
}

void pod_await_publishing(struct store *store, struct pod_record *pod)
{
    if (!pod->unpublished)
        list_add(&store->unpublished, pod);
    pod->unpublished = true;
}

void pod_derive(struct store *store, struct record *record)
{
    struct pod_record *pod = (struct pod_record *)record;
    const char *scheduler = pod->spec.scheduler;

    pod->served = scheduler_is_own(store, scheduler) ||
                  (take_over_of_scheduler(scheduler) & store->take_over) ||
                  kueue_adopts(store, pod);
    constrain(store, pod);
    allotments_outdate(store, record);

    struct link link = pod_resolve_link(store, pod);

    group_move(pod, link.dialect ? group_touch(store, record->namespace, &link) : NULL);
    if (pod->rival && !list_has(&store->rivals, pod)) {
        list_add(&store->rivals, pod);
        store->all_groups_stale = true;
    }
    pod_await_publishing(store, pod);
}

static struct pod_facts facts_of(const struct store *store, const struct pod_record *pod,
                                 struct gang *gang)
{
    return (struct pod_facts){
        .namespace = pod->record.namespace,
        .name = pod->record.name,
        .uid = pod->record.uid,
        .labels = pod->spec.labels,
        .shape = gang ? group_narrow(pod->group, pod->shape) : pod->shape,
        .mounts = pod->mounts,
        .claims = pod->claims,
        .gang = gang,
        .role = pod->spec.role,
        .rank = pod->spec.rank,
        .subgroup = gang ? subgroup_of(pod->group, &pod->spec) : NULL,
        .node = pod->node,
        .phase = pod->phase,
        .created = pod->record.created,
        .started = pod->started,
        .gone_by = pod->record.gone_by,
        .ends_by = pod->node ? deadline_of_pod(store, pod).at : 0,
        .checkpointed = pod->handshake.answered,
        .evictable = pod->served,
        .controlled = pod->controller.name,
        .refused = pod->refused,
        .inseparable = job_counts_eviction(store, pod),
        .obstacle = pod->obstacle,
    };
}

static void unpublish(struct store *store, struct pod_record *pod)
{
    if (!pod->pod)
        return;

    struct pod_facts last = pod->pod->facts;

    /* It may have succeeded and been deleted since the last sync, and its gang has to know. */
    if (pod->phase == POD_SUCCEEDED && last.gang) {
        last.phase = POD_SUCCEEDED;
        cluster_update_pod(store->cluster, pod->pod, &last);
    }
    cluster_remove_pod(store->cluster, pod->pod);
    pod->pod = NULL;
}

void pod_publish(struct store *store, struct pod_record *pod)
{
    struct pod_facts facts = facts_of(store, pod, pod->group ? pod->group->gang : NULL);
    bool holds_room = pod->node && !pod_record_is_finished(pod);
    bool is_member = facts.gang && (pod->node || is_placed_here(store, pod));

    pod->unpublished = false;
    runs_note_pod(store, pod);
    handshake_note(store, pod);
    if (!holds_room && !is_member) {
        unpublish(store, pod);
    } else if (pod->pod) {
        cluster_update_pod(store->cluster, pod->pod, &facts);
    } else {
        pod->pod = cluster_add_pod(store->cluster, &facts);
        pod->pod->record = pod;
    }
}

void pod_inherit(struct record *record, struct record *old)
{
    struct pod_record *pod = (struct pod_record *)record;
    struct pod_record *before = (struct pod_record *)old;

    if (strcmp(record->uid, old->uid) != 0)
        return;
    pod->pod = before->pod;
    pod->group = before->group;
    pod->index = before->index;
    before->pod = NULL;
    before->group = NULL;
    if (pod->pod)
        pod->pod->record = pod;
    if (pod->group)
        pod->group->members.items[pod->index] = pod;
}

void pod_forget(struct store *store, struct record *record)
{
    struct pod_record *pod = (struct pod_record *)record;

    unpublish(store, pod);
    allotments_outdate(store, record);
    runs_forget_pod(store, pod);
    handshake_forget(store, pod);
    group_move(pod, NULL);
    if (pod->rival && list_remove(&store->rivals, pod))
        store->all_groups_stale = true;
}
