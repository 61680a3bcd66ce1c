#include "simulation/workloads.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/text.h"
#include "simulation/nodes.h"
#include "simulation/queueing.h"

static struct arena *arena_of(const struct workload *workload)
{
    return workload->stage->world->arena;
}

/* Returns the annotations that speak for the whole gang. */
static const char *wishes(const struct workload *workload)
{
    struct buffer text = {0};

    buffer_printf(&text, "'muster.dev/movable':'%s'", workload->movable ? "true" : "false");
    if (workload->one_rack)
        buffer_add(&text, ",'muster.dev/topology-required':'rack'");
    if (workload->team && !workload->queued)
        buffer_printf(&text, ",'scheduling.volcano.sh/queue-name':'%s'", workload->team->name);
    if (workload->grace)
        buffer_printf(&text, ",'muster.dev/checkpoint-grace':'%ds'", workload->grace);
    return buffer_finish(&text, arena_of(workload));
}

/* Returns the members of a pod's metadata that put it in its gang. */
static const char *membership(const struct workload *workload)
{
    struct arena *arena = arena_of(workload);

    if (workload->owner == OWNER_JOB)
        return arena_printf(arena, "'labels':{'batch.kubernetes.io/job-name':'%s'}",
                            workload->name);
    if (workload->queued)
        return arena_printf(arena,
                            "'labels':{" QUEUE_LABEL ",'kueue.x-k8s.io/pod-group-name':'%s'},"
                            "'annotations':{'kueue.x-k8s.io/pod-group-total-count':'%d',%s}",
                            workload->name, workload->minimum, wishes(workload));
    if (workload->dialect == DIALECT_VOLCANO)
        return arena_printf(arena, "'annotations':{'scheduling.k8s.io/group-name':'%s'}",
                            workload->name);
    if (workload->dialect == DIALECT_COSCHEDULING)
        return arena_printf(arena, "'labels':{'scheduling.x-k8s.io/pod-group':'%s'}",
                            workload->name);
    return arena_printf(arena,
                        "'labels':{'muster.dev/gang':'%s'},"
                        "'annotations':{'muster.dev/min-members':'%d',%s}",
                        workload->name, workload->minimum, wishes(workload));
}

static const char *pod_spec(const struct workload *workload)
{
    bool gated = workload->queued && workload->owner != OWNER_JOB;

    return arena_printf(arena_of(workload),
                        "{'schedulerName':'muster','priority':%d,'terminationGracePeriodSeconds':5,"
                        "'schedulingGates':[%s],"
                        "'containers':[{'resources':{'limits':{'nvidia.com/gpu':'%d'}}}]}",
                        workload->priority, gated ? "{'name':'kueue.x-k8s.io/admission'}" : "",
                        workload->gpus);
}

static const char *owner_reference(const struct workload *workload)
{
    static const char *const types[] = {
        [OWNER_REPLICA_SET] = "'apiVersion':'apps/v1','kind':'ReplicaSet'",
        [OWNER_STATEFUL_SET] = "'apiVersion':'apps/v1','kind':'StatefulSet'",
        [OWNER_JOB] = "'apiVersion':'batch/v1','kind':'Job'",
    };

    if (workload->owner == OWNER_NONE)
        return "";
    return arena_printf(arena_of(workload), "{%s,'name':'%s','uid':'%s','controller':true}",
                        types[workload->owner], workload->name, workload->uid);
}

static const char *pod_name(const struct workload *workload, int number)
{
    return arena_printf(arena_of(workload), "%s-%d", workload->name, number);
}

static void create_pod(struct workload *workload, const char *name)
{
    struct stage *stage = workload->stage;
    struct member *member = arena_alloc(arena_of(workload), 1, sizeof(*member));

    member->workload = workload;
    member->name = name;
    workload->created++;
    list_add(&workload->members, member);
    map_put(&stage->members, name, member);
    server_put(stage->server, "pods",
               tree_of(arena_of(workload),
                       "{'metadata':{'namespace':'" TENANT "','name':'%s',%s,"
                       "'ownerReferences':[%s]},'spec':%s,'status':{'phase':'Pending'}}",
                       name, membership(workload), owner_reference(workload), pod_spec(workload)));
}

/* Deletes the pods that are still going, or with `all` the finished ones too. */
static void dismiss_pods(struct workload *workload, bool all)
{
    for (size_t i = workload->members.count; i-- > 0;) {
        struct member *member = workload->members.items[i];

        if (all || member->phase <= MEMBER_RUNNING) {
            member->counted = true;
            server_delete_pod(workload->stage->server, member->object, -1);
        }
    }
}

/* Makes one pod at a time, so that a gang is often seen half made. */
static void keep_count(struct workload *workload, int wanted)
{
    struct headcount count = workload_count(workload);

    if (count.unbound + count.holding < wanted)
        create_pod(workload, pod_name(workload, workload->created));
}

static void keep_names(struct workload *workload)
{
    for (int i = 0; i < workload->size; i++) {
        const char *name = pod_name(workload, i);
        const struct member *member = map_get(&workload->stage->members, name);

        if (!member) {
            workload->stage->verdict.tallies[TALLY_NAMESAKES] +=
                workload->created >= workload->size;
            create_pod(workload, name);
            return;
        }
        if (member->phase == MEMBER_FAILED)
            server_delete_pod(workload->stage->server, member->object, -1);
    }
}

const struct json *workload_job(const struct workload *workload)
{
    return server_get(workload->stage->server, JOBS, TENANT, workload->name);
}

static void report_job(struct workload *workload, bool suspended)
{
    struct arena *arena = arena_of(workload);
    const struct json *job = workload_job(workload);
    struct headcount count = workload_count(workload);
    const char *condition = suspended ? "Suspended" : NULL;
    const struct json *status;

    if (workload->ended)
        condition = workload->succeeded >= workload->size ? "Complete" : "Failed";
    status =
        tree_of(arena, "{'active':%d,'succeeded':%d,'failed':%d,'conditions':[%s]}",
                count.unbound + count.holding, workload->succeeded, workload->failed,
                condition ? arena_printf(arena, "{'type':'%s','status':'True'}", condition) : "");
    if (strcmp(tree_print(arena, status), tree_print(arena, json_get(job, "status"))) != 0)
        server_put(workload->stage->server, JOBS, tree_with(arena, job, "status", status));
}

static void sync_job(struct workload *workload)
{
    bool suspended = json_is_true(json_at(workload_job(workload), "spec.suspend"));

    workload->ended =
        workload->succeeded >= workload->size || workload->failed > workload->backoff_limit;
    if (workload->ended || suspended)
        dismiss_pods(workload, false);
    else
        keep_count(workload, workload->size - workload->succeeded);
    report_job(workload, suspended);
}

static void finish_if_done(struct workload *workload)
{
    struct world *world = workload->stage->world;

    if (workload->finishing || workload->running_since == TIME_NEVER ||
        world->now - workload->running_since < workload->run_time)
        return;
    world_trace(world, workload->name, "has done its work");
    workload->finishing = true;
    for (size_t i = 0; i < workload->members.count; i++) {
        struct member *member = workload->members.items[i];

        if (member->machine)
            kubelet_notice(member);
    }
}

static void sync(void *context)
{
    struct workload *workload = context;

    workload->sync_due = false;
    if (workload->ended)
        return;
    finish_if_done(workload);
    if (workload->owner == OWNER_JOB) {
        sync_job(workload);
    } else if (workload->finishing) {
        workload->ended = true;
        dismiss_pods(workload, true);
    } else if (workload->owner == OWNER_REPLICA_SET) {
        keep_count(workload, workload->size);
    } else {
        keep_names(workload);
    }
}

void workload_notice(struct workload *workload)
{
    struct world *world = workload->stage->world;
    int64_t longest = world_chance(world, 10) ? 2 * SECOND : 50;

    if (!workload->sync_due)
        world_after(world, world_between(world, 1, longest), sync, workload);
    workload->sync_due = true;
}

static void answer(void *context)
{
    struct member *member = context;
    struct stage *stage = member->workload->stage;
    const char *asked = member_note(member, "muster.dev/checkpoint-requested");

    if (!asked || member->machine->dead ||
        text_compare(asked, member_note(member, "muster.dev/last-checkpoint")) == 0)
        return;
    world_trace(stage->world, member->name, "has checkpointed");
    stage->verdict.tallies[TALLY_CHECKPOINTS]++;
    server_patch(stage->server, "pods", member->object,
                 tree_of(stage->world->arena,
                         "{'metadata':{'annotations':{'muster.dev/last-checkpoint':'%s'}}}",
                         asked));
}

void member_notice_request(struct member *member)
{
    struct world *world = member->workload->stage->world;

    if (member->workload->answers && member->phase == MEMBER_RUNNING &&
        member_note(member, "muster.dev/checkpoint-requested"))
        world_after(world, world_between(world, 100, 4 * SECOND), answer, member);
}

void workload_publish_group(struct workload *workload)
{
    struct server *server = workload->stage->server;
    const char *resource =
        workload->dialect == DIALECT_VOLCANO ? VOLCANO_GROUPS : COSCHEDULING_GROUPS;
    const struct json *group;

    if (workload->dialect == DIALECT_OWN)
        return;
    if (server_collection(server, resource)->only_version)
        server_serve(server, resource,
                     workload->dialect == DIALECT_VOLCANO ? "v1beta1" : "v1alpha1");
    group = tree_of(arena_of(workload),
                    "{'metadata':{'namespace':'" TENANT "','name':'%s','annotations':{%s}},"
                    "'spec':{'minMember':%d}}",
                    workload->name, wishes(workload), workload->minimum);
    if (server_get(server, resource, TENANT, workload->name))
        server_patch(server, resource, group, group);
    else
        server_put(server, resource, group);
}

static const struct json *create_job(const struct workload *workload)
{
    return server_put(workload->stage->server, JOBS,
                      tree_of(arena_of(workload),
                              "{'metadata':{'namespace':'" TENANT
                              "','name':'%s','labels':{%s},'annotations':{%s}},"
                              "'spec':{'parallelism':%d,'completions':%d,'backoffLimit':%d,"
                              "'suspend':%s,'template':{'spec':%s}}}",
                              workload->name, workload->queued ? QUEUE_LABEL : "", wishes(workload),
                              workload->size, workload->size, workload->backoff_limit,
                              workload->queued ? "true" : "false", pod_spec(workload)));
}

static void arrive(void *context)
{
    struct workload *workload = context;

    world_trace(workload->stage->world, workload->name, "arrives");
    workload->uid = workload->owner == OWNER_JOB ? tree_text(create_job(workload), "metadata.uid")
                                                 : workload->name;
    workload_publish_group(workload);
    workload_notice(workload);
}

void workload_make_anew(struct workload *workload)
{
    dismiss_pods(workload, true);
    if (workload->owner == OWNER_JOB)
        server_remove(workload->stage->server, JOBS, workload_job(workload));
    workload->succeeded = 0;
    workload->failed = 0;
    workload->finishing = false;
    workload->ended = false;
    workload->held_by_user = false;
    arrive(workload);
}

void workload_schedule(struct workload *workload)
{
    world_after(workload->stage->world, workload->arrival, arrive, workload);
}
