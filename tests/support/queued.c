#include "support/queued.h"

#include <stdarg.h>
#include <string.h>

#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"

#define FLAVORS "resourceflavors.kueue.x-k8s.io"
#define CONTAINERS "'containers':[{'name':'main','resources':{'limits':{'nvidia.com/gpu':'1'}}}]"

enum {
    TURN = 100
};

static struct arena *arena_of(const struct scene *scene)
{
    return scene->rig->world->arena;
}

const struct json *queued_put(struct scene *scene, const char *resource, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    const char *text = arena_vprintf(arena_of(scene), format, args);

    va_end(args);
    return server_put(scene->rig->server, resource, tree_of(arena_of(scene), "%s", text));
}

struct scene *queued_create(int nodes)
{
    struct scene *scene = scene_create(NULL);

    scene->options.take_over = TAKE_OVER_KUEUE;
    for (int i = 0; i < nodes; i++)
        queued_put(
            scene, "nodes",
            "{'metadata':{'name':'n%d','labels':{'kind':'%s'}},'status':{'allocatable':{"
            "'pods':'9','nvidia.com/gpu':'1'},'conditions':[{'type':'Ready','status':'True'}]}}",
            i, i % 2 ? "fixed" : "spot");
    queued_put(scene, FLAVORS, "{'metadata':{'name':'any'}}");
    queued_put(scene, FLAVORS,
               "{'metadata':{'name':'fixed'},'spec':{'nodeLabels':{'kind':'fixed'}}}");
    queued_put(scene, FLAVORS,
               "{'metadata':{'name':'spot'},'spec':{'nodeLabels':{'kind':'spot'},"
               "'tolerations':[{'key':'spot','operator':'Exists'}]}}");
    return scene;
}

struct scene *queued_restart(struct scene *scene)
{
    struct scene *next = scene_create(scene);

    next->options.take_over = scene->options.take_over;
    next->config = scene->config;
    scene_leave(scene);
    scene_start(next);
    return next;
}

void queued_add_queue(struct scene *scene, const char *name, int gpus, const char *const *flavors,
                      const char *more)
{
    struct buffer quotas = {0};

    for (; *flavors; flavors++)
        buffer_printf(&quotas,
                      "%s{'name':'%s','resources':[{'name':'nvidia.com/gpu','nominalQuota':%d}]}",
                      quotas.length ? "," : "", *flavors, gpus);
    queued_put(scene, CLUSTER_QUEUES,
               "{'metadata':{'name':'%s'},'spec':{%s'namespaceSelector':{},'resourceGroups':[{"
               "'coveredResources':['nvidia.com/gpu'],'flavors':[%s]}]}}",
               name, more, buffer_finish(&quotas, arena_of(scene)));
    queued_put(scene, LOCAL_QUEUES,
               "{'metadata':{'namespace':'default','name':'%s'},'spec':{'clusterQueue':'%s'}}",
               name, name);
}

void queued_add_job(struct scene *scene, const char *name, const char *queue, int size)
{
    queued_put(scene, JOBS,
               "{'metadata':{'namespace':'default','name':'%s','labels':{'" KUEUE_KEY
               "queue-name':'%s'}},"
               "'spec':{'suspend':true,'parallelism':%d,'completions':%d,'template':{'metadata':{"
               "'labels':{'own':'label'}},'spec':{'schedulerName':'muster'," CONTAINERS "}}}}",
               name, queue, size, size);
}

void queued_add_group(struct scene *scene, const char *name, const char *queue, int size)
{
    for (int i = 0; i < size; i++)
        queued_put(scene, "pods",
                   "{'metadata':{'namespace':'default','name':'%s-%d','labels':{'" KUEUE_KEY
                   "queue-name':'%s','" KUEUE_KEY "pod-group-name':'%s'},'annotations':{'" KUEUE_KEY
                   "pod-group-total-count':'%d'}},'spec':{'schedulerName':'muster',"
                   "'schedulingGates':[{'name':'" KUEUE_KEY "admission'}]," CONTAINERS "},"
                   "'status':{'phase':'Pending'}}",
                   name, i, queue, name, size);
}

/* Returns the objects whose names begin with `prefix`. The caller frees the list. */
static struct list objects_of(struct scene *scene, const char *resource, const char *prefix)
{
    struct map_entry *at = map_first(&server_collection(scene->rig->server, resource)->objects);
    struct list objects = {0};

    for (; at; at = map_next(at)) {
        const struct json *object = ((const struct change *)map_value(at))->after;

        if (strncmp(tree_text(object, "metadata.name"), prefix, strlen(prefix)) == 0)
            list_add(&objects, (void *)object);
    }
    return objects;
}

static void set_phase(struct scene *scene, const struct json *pod, const char *phase)
{
    server_patch(scene->rig->server, "pods", pod,
                 tree_of(arena_of(scene), "{'status':{'phase':'%s'}}", phase));
}

static void play_kubelets(struct scene *scene)
{
    struct list pods = objects_of(scene, "pods", "");

    for (size_t i = 0; i < pods.count; i++) {
        const struct json *pod = pods.items[i];

        if (json_at(pod, "metadata.deletionTimestamp"))
            server_remove(scene->rig->server, "pods", pod);
        else if (json_at(pod, "spec.nodeName") && tree_is(pod, "status.phase", "Pending"))
            set_phase(scene, pod, "Running");
    }
    list_free(&pods);
}

static void make_pod(struct scene *scene, const struct json *job)
{
    struct arena *arena = arena_of(scene);
    const char *name = tree_text(job, "metadata.name");
    const struct json *own = tree_of(
        arena,
        "{'metadata':{'namespace':'default','name':'%s-%d','ownerReferences':[{'apiVersion':'batch/"
        "v1',"
        "'kind':'Job','name':'%s','uid':'%s','controller':true}]},'status':{'phase':'Pending'}}",
        name, (int)scene->rig->server->revision, name, tree_text(job, "metadata.uid"));

    server_put(scene->rig->server, "pods",
               tree_merge(arena, json_at(job, "spec.template"), own, false));
}

static void report_job(struct scene *scene, const struct json *job, const char *condition,
                       int64_t succeeded)
{
    struct arena *arena = arena_of(scene);
    const struct json *status =
        tree_of(arena, "{'succeeded':%d,'conditions':[{'type':'%s','status':'True'}]}",
                (int)succeeded, condition);
    const struct json *start = json_at(job, "status.startTime");

    if (!start && !json_is_true(json_at(job, "spec.suspend")))
        start = tree_of(arena, "'%s'", world_timestamp(scene->rig->world, 0));
    status = tree_with(arena, status, "startTime", start);
    if (!json_equal(status, json_get(job, "status")))
        server_put(scene->rig->server, JOBS, tree_with(arena, job, "status", status));
}

static void play_job(struct scene *scene, const struct json *job)
{
    struct list pods = objects_of(
        scene, "pods", arena_printf(arena_of(scene), "%s-", tree_text(job, "metadata.name")));
    bool suspended = json_is_true(json_at(job, "spec.suspend"));
    int64_t width = 0;
    int64_t completions = 0;
    int64_t succeeded = 0;
    int64_t active = 0;

    json_int(json_at(job, "spec.parallelism"), &width);
    json_int(json_at(job, "spec.completions"), &completions);
    for (size_t i = 0; i < pods.count; i++) {
        bool is_done = tree_is(pods.items[i], "status.phase", "Succeeded");

        succeeded += is_done;
        active += !is_done;
        if (suspended && !is_done)
            server_delete_pod(scene->rig->server, pods.items[i], -1);
    }
    list_free(&pods);
    if (!suspended && active < min64(width, completions - succeeded))
        make_pod(scene, job);
    if (succeeded >= completions)
        report_job(scene, job, "Complete", succeeded);
    else
        report_job(scene, job, suspended ? "Suspended" : "Active", succeeded);
}

void queued_play(struct scene *scene, int64_t duration)
{
    for (; duration > 0; duration -= TURN) {
        scene_run(scene, min64(duration, TURN));
        play_kubelets(scene);

        struct list jobs = objects_of(scene, JOBS, "");

        for (size_t i = 0; i < jobs.count; i++)
            play_job(scene, jobs.items[i]);
        list_free(&jobs);
    }
}

void queued_finish(struct scene *scene, const char *prefix)
{
    struct list pods = objects_of(scene, "pods", prefix);

    for (size_t i = 0; i < pods.count; i++)
        set_phase(scene, pods.items[i], "Succeeded");
    list_free(&pods);
}

const struct json *queued_workload(struct scene *scene, const char *name)
{
    struct list found =
        objects_of(scene, WORKLOADS, arena_printf(arena_of(scene), "job-%s-", name));
    const struct json *workload =
        found.count == 1 ? found.items[0] : scene_get(scene, WORKLOADS, name);

    list_free(&found);
    return workload;
}

void queued_patch_workload(struct scene *scene, const char *name, const char *patch)
{
    scene_patch(scene, WORKLOADS, tree_text(queued_workload(scene, name), "metadata.name"), patch);
}

static void add_conditions(struct buffer *out, const struct json *object, bool truth)
{
    for (const struct json *one = json_first(json_at(object, "status.conditions")); one;
         one = json_next(one)) {
        if (tree_is(one, "status", "True") != truth)
            continue;
        buffer_printf(out, "%s%s%s", out->length ? " " : "", truth ? "" : "!",
                      tree_text(one, "type"));
        if (!tree_is(one, "reason", tree_text(one, "type")))
            buffer_printf(out, "(%s)", tree_text(one, "reason"));
    }
}

const char *queued_conditions(struct scene *scene, const struct json *object)
{
    struct buffer out = {0};

    add_conditions(&out, object, true);
    add_conditions(&out, object, false);
    return buffer_finish(&out, arena_of(scene));
}

const char *queued_events(struct scene *scene, const char *name)
{
    struct list events = objects_of(scene, "events", arena_printf(arena_of(scene), "%s.", name));
    struct buffer out = {0};

    for (size_t i = 0; i < events.count; i++)
        buffer_printf(&out, "%s%s", i ? " " : "", tree_text(events.items[i], "reason"));
    list_free(&events);
    return buffer_finish(&out, arena_of(scene));
}

const char *queued_text(struct scene *scene, const struct json *object, const char *path)
{
    char *text = arena_strdup(arena_of(scene), tree_print(arena_of(scene), json_at(object, path)));

    for (char *quote = strchr(text, '"'); quote; quote = strchr(quote, '"'))
        *quote = '\'';
    return text;
}
