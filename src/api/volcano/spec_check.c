/* The rules between the fields of a Volcano Job. */
#include <stdlib.h>
#include <string.h>

#include "api/volcano/spec.h"
#include "api/volcano/template.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/map.h"
#include "base/text.h"
#include "model/gang.h"

enum {
    LABEL_LENGTH_MAX = 63
};

enum visit {
    VISIT_NOT_YET,
    VISIT_UNDER_WAY,
    VISIT_DONE,
};

bool is_dns_label(const char *text)
{
    size_t length = strlen(text);

    return length > 0 && length <= LABEL_LENGTH_MAX && text[0] != '-' && text[length - 1] != '-' &&
           strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == length;
}

static void check_task(const struct volcano_task *task, const char *job, struct findings *findings)
{
    const char *last_pod = arena_printf(findings->arena, "%s-%s-%d", job, task->name,
                                        task->replicas ? task->replicas - 1 : 0);

    if (!is_dns_label(task->name))
        findings_refuse(findings, "a task is called \"%.100s\": use small letters, digits and '-'",
                        task->name);
    if (strlen(last_pod) > LABEL_LENGTH_MAX)
        findings_refuse(findings, "the name of its pod %s would be longer than %d characters",
                        last_pod, LABEL_LENGTH_MAX);
    if (task->numa_policy)
        findings_warn(findings, "task %s: topologyPolicy is not honoured, and has no effect",
                      task->name);
}

/* Returns a task on a cycle that `task` leads to, or NULL. */
static const struct volcano_task *find_cycle(const struct volcano_spec *spec,
                                             const struct volcano_task *task, enum visit *visits)
{
    enum visit *visit = &visits[task - spec->tasks];
    const struct volcano_task *found = NULL;

    if (*visit != VISIT_NOT_YET)
        return *visit == VISIT_UNDER_WAY ? task : NULL;
    *visit = VISIT_UNDER_WAY;
    for (size_t i = 0; i < task->need_count && !found; i++)
        found = find_cycle(spec, task->needs[i], visits);
    *visit = VISIT_DONE;
    return found;
}

static void check_tasks(const struct volcano_spec *spec, const char *name,
                        struct findings *findings)
{
    enum visit *visits = xcalloc(spec->task_count + 1, sizeof(*visits));

    if (spec->task_count == 0)
        findings_refuse(findings, "spec.tasks has no task with replicas");
    for (size_t i = 0; i < spec->task_count; i++) {
        const struct volcano_task *looping = find_cycle(spec, &spec->tasks[i], visits);

        check_task(&spec->tasks[i], name, findings);
        if (looping)
            findings_refuse(findings, "task %s depends on itself, through dependsOn",
                            looping->name);
    }
    free(visits);
}

static void check_counts(const struct volcano_spec *spec, struct findings *findings)
{
    if (spec->replicas > GANG_SIZE_MAX)
        findings_refuse(findings, "it has too many pods: a job may have %d", GANG_SIZE_MAX);
    if (spec->minimum > spec->replicas)
        findings_refuse(findings, "spec.minAvailable is %d, but its tasks have %d pod%s",
                        spec->minimum, (int)spec->replicas, plural(spec->replicas));
    if (spec->min_success > spec->replicas)
        findings_warn(findings, "spec.minSuccess is %d, so with %d pod%s it cannot complete",
                      spec->min_success, (int)spec->replicas, plural(spec->replicas));
}

static void check_volumes(const struct volcano_spec *spec, struct findings *findings)
{
    struct map paths = {0};

    for (size_t i = 0; i < spec->volume_count; i++) {
        struct volcano_volume *volume = &spec->volumes[i];

        if (map_put(&paths, volume->path, volume))
            findings_refuse(findings, "spec.volumes[%zu]: \"%.100s\" is mounted twice", i,
                            volume->path);
        if (!volume->claim_name && !volume->claim_spec)
            findings_refuse(findings, "spec.volumes[%zu] needs volumeClaimName or volumeClaim", i);
    }
    map_clear(&paths, NULL);
}

static void check_plugins(const struct volcano_spec *spec, const char *name,
                          struct findings *findings)
{
    const struct plugins *plugins = &spec->plugins;

    if (plugins->on[PLUGIN_SVC] && strchr(name, '.'))
        findings_refuse(findings,
                        "its name has a dot, which the plugin svc cannot put in a host's");
    if (plugins->on[PLUGIN_MPI] && !volcano_find_task(spec, plugins->mpi.master))
        findings_refuse(findings, "spec.plugins.mpi: it has no master task \"%.100s\"",
                        plugins->mpi.master);
    if (plugins->on[PLUGIN_MPI] && !volcano_find_task(spec, plugins->mpi.worker))
        findings_warn(findings, "spec.plugins.mpi: it has no task \"%.100s\", so MPI_HOST is empty",
                      plugins->mpi.worker);
    if (plugins->on[PLUGIN_PYTORCH] && !volcano_find_task(spec, plugins->pytorch.master))
        findings_warn(findings, "spec.plugins.pytorch sets nothing: it has no task \"%.100s\"",
                      plugins->pytorch.master);
}

static void check_ray_container(const struct volcano_spec *spec, const char *task_name,
                                const char *name, struct findings *findings)
{
    const struct volcano_task *task = volcano_find_task(spec, task_name);
    struct arena *scratch = arena_create();

    if (task && !template_find_container(json_unpack(scratch, task->template), name))
        findings_warn(findings,
                      "spec.plugins.ray starts nothing in task %s: it has no container \"%.100s\"",
                      task->name, name);
    arena_destroy(scratch);
}

static void check_ray(const struct volcano_spec *spec, struct findings *findings)
{
    const struct plugins *plugins = &spec->plugins;

    if (!volcano_find_task(spec, plugins->ray.head))
        findings_refuse(findings, "spec.plugins.ray: it has no head task \"%.100s\"",
                        plugins->ray.head);
    check_ray_container(spec, plugins->ray.head, plugins->ray.head_container, findings);
    check_ray_container(spec, plugins->ray.worker, plugins->ray.worker_container, findings);
}

void volcano_spec_check(const struct volcano_spec *spec, const char *name,
                        struct findings *findings)
{
    check_tasks(spec, name, findings);
    check_counts(spec, findings);
    check_volumes(spec, findings);
    check_plugins(spec, name, findings);
    if (spec->plugins.on[PLUGIN_RAY])
        check_ray(spec, findings);
}
