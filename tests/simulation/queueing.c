#include "simulation/queueing.h"

#include <string.h>

#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "simulation/workloads.h"

#define CLUSTER_QUEUES "clusterqueues.kueue.x-k8s.io"
#define LOCAL_QUEUES "localqueues.kueue.x-k8s.io"

static const struct team cluster_queue = {.name = "all", .weight = 1, .ceiling = 1000};

static void make_queues(struct server *server)
{
    struct arena *arena = server->world->arena;

    server_put(server, "resourceflavors.kueue.x-k8s.io",
               tree_of(arena, "{'metadata':{'name':'any'},"
                              "'spec':{'tolerations':[{'key':'gpu','operator':'Exists'}]}}"));
    server_put(server, CLUSTER_QUEUES,
               tree_of(arena, "{'metadata':{'name':'all'},'spec':{'namespaceSelector':{},"
                              "'resourceGroups':[{'coveredResources':['nvidia.com/gpu'],"
                              "'flavors':[{'name':'any','resources':[{'name':'nvidia.com/gpu',"
                              "'nominalQuota':1000}]}]}]}}"));
    server_put(server, LOCAL_QUEUES,
               tree_of(arena, "{'metadata':{'namespace':'" TENANT "','name':'line'},"
                              "'spec':{'clusterQueue':'all'}}"));
}

void queueing_draw(struct stage *stage)
{
    if (!world_chance(stage->world, 35))
        return;
    stage->take_over |= TAKE_OVER_KUEUE;
    make_queues(stage->server);
    for (int i = 0; i < stage->workload_count; i++) {
        struct workload *workload = &stage->workloads[i];

        workload->queued = workload->dialect == DIALECT_OWN && workload->minimum == workload->size;
        if (!workload->queued)
            continue;
        workload->team = &cluster_queue;
        world_trace(stage->world, "scenario", "%s is in Kueue's queue", workload->name);
    }
}

static bool says(const struct json *object, const char *type)
{
    const struct json *one = json_first(json_at(object, "status.conditions"));

    while (one && !tree_is(one, "type", type))
        one = json_next(one);
    return tree_is(one, "status", "True");
}

static const char *owner_of(const struct json *object)
{
    return tree_text(json_first(json_at(object, "metadata.ownerReferences")), "uid");
}

static struct map_entry *first_object(struct stage *stage)
{
    return map_first(&server_collection(stage->server, KUEUE_WORKLOADS)->objects);
}

static const struct json *object_at(const struct map_entry *entry)
{
    return ((const struct change *)map_value(entry))->after;
}

static const struct json *object_of(const struct workload *workload)
{
    if (workload->owner != OWNER_JOB)
        return server_get(workload->stage->server, KUEUE_WORKLOADS, TENANT, workload->name);
    for (struct map_entry *at = first_object(workload->stage); at; at = map_next(at)) {
        if (strcmp(owner_of(object_at(at)), workload->uid) == 0)
            return object_at(at);
    }
    return NULL;
}

void queueing_check_change(struct stage *stage, const struct change *change)
{
    const struct json *object = change->after;
    bool was_admitted = says(change->before, "Admitted");

    if (!object)
        return;
    world_trace(stage->world, tree_text(object, "metadata.name"), "has the conditions %s",
                tree_print(stage->world->arena, json_at(object, "status.conditions")));
    stage->verdict.tallies[TALLY_ADMISSIONS] += says(object, "Admitted") && !was_admitted;
    stage->verdict.tallies[TALLY_REQUEUES] += !says(object, "Admitted") && was_admitted;
    for (struct map_entry *at = first_object(stage); at && *owner_of(object); at = map_next(at)) {
        if (object_at(at) != object && strcmp(owner_of(object_at(at)), owner_of(object)) == 0)
            stage_fail(stage, "%s is a duplicate", tree_text(object, "metadata.name"));
    }
}

static size_t count_tolerations(const struct json *job)
{
    return json_count(json_at(job, "spec.template.spec.tolerations"));
}

void queueing_check_start(struct workload *workload, const struct json *job)
{
    if (!says(object_of(workload), "Admitted"))
        stage_fail(workload->stage, "%s was resumed without being admitted", workload->name);
    if (count_tolerations(job) != 1)
        stage_fail(workload->stage, "%s was resumed with %zu tolerations", workload->name,
                   count_tolerations(job));
}

static const char *workload_unsettled(const struct workload *workload)
{
    const struct json *object = object_of(workload);
    const struct json *job = workload_job(workload);
    bool runs = workload_count(workload).holding > 0;

    if (workload->ended)
        return object && !says(object, "Finished") && workload->members.count + !!job > 0
                   ? "has ended, and its Workload is not finished"
                   : NULL;
    if (!object || says(object, "Finished"))
        return "has no Workload";
    if (runs != says(object, "Admitted") || runs != !!json_at(object, "status.admission"))
        return runs ? "runs without admission" : "has quota and no nodes";
    if (job && !runs && (!json_is_true(json_at(job, "spec.suspend")) || count_tolerations(job)))
        return "waits, and is not as it was before admission";
    return NULL;
}

static bool counts(const struct json *queue, int pending, int admitted)
{
    int64_t told_pending = -1;
    int64_t told_admitted = -1;

    return json_int(json_at(queue, "status.pendingWorkloads"), &told_pending) &&
           json_int(json_at(queue, "status.admittedWorkloads"), &told_admitted) &&
           told_pending == pending && told_admitted == admitted;
}

const char *queueing_unsettled(struct stage *stage)
{
    int pending = 0;
    int admitted = 0;

    if (!(stage->take_over & TAKE_OVER_KUEUE))
        return NULL;
    for (int i = 0; i < stage->workload_count; i++) {
        const struct workload *workload = &stage->workloads[i];
        bool runs = workload_count(workload).holding > 0;

        if (!workload->queued)
            continue;
        if (workload_unsettled(workload))
            return arena_printf(stage->world->arena, "%s %s", workload->name,
                                workload_unsettled(workload));
        pending += !workload->ended && !runs;
        admitted += !workload->ended && runs;
    }
    if (!counts(server_get(stage->server, CLUSTER_QUEUES, "", "all"), pending, admitted) ||
        !counts(server_get(stage->server, LOCAL_QUEUES, TENANT, "line"), pending, admitted))
        return "a queue's counters are wrong";
    return NULL;
}
