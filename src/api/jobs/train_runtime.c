/* The JobSet that a TrainJob makes of its runtime. */
#include <limits.h>
#include <string.h>

#include "api/jobs/parts.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/number.h"

#define STEP "trainer.kubeflow.org/trainjob-ancestor-step"
#define POD_TEMPLATE "template.spec.template"

struct build {
    struct fields *fields;
    struct arena *arena;
    const struct json *job;    /* The TrainJob's spec. */
    const struct json *policy; /* The runtime's mlPolicy. */
};

static bool says(const struct json *value, const char *word)
{
    return json_string(value) && strcmp(json_string(value), word) == 0;
}

static bool is_called_node(const struct json *named)
{
    return says(json_get(named, "name"), "node") || says(json_get(named, "name"), "trainer-node");
}

static bool is_trainer(const struct json *jobs)
{
    return is_called_node(jobs) ||
           says(json_get(json_at(jobs, "template.metadata.labels"), STEP), "trainer");
}

/* With MPI the launcher is one pod whatever the number of nodes, and may count as one of them. */
static const struct json *set_size(const struct build *build, const struct json *jobs)
{
    struct fields *fields = build->fields;
    const struct json *mpi = json_get(build->policy, "mpi");
    int given = field_int(fields, build->policy, "numNodes", 0, INT_MAX, -1);
    int64_t nodes =
        field_int(fields, json_get(build->job, "trainer"), "numNodes", 0, INT_MAX, given);

    if (nodes < 0 || (mpi && !is_called_node(jobs)))
        return jobs;
    if (field_bool(fields, mpi, "runLauncherAsNode"))
        nodes = max64(nodes - 1, 1);

    const struct json *count = json_make_number(build->arena, (double)nodes,
                                                arena_printf(build->arena, "%d", (int)nodes), 0);

    jobs = json_with(build->arena, jobs, "template.spec.parallelism", count);
    return json_with(build->arena, jobs, "template.spec.completions", count);
}

static const struct json *set_resources(const struct build *build, const struct json *jobs)
{
    static const char path[] = POD_TEMPLATE ".spec.containers";
    const struct json *resources = json_at(build->job, "trainer.resourcesPerNode");
    const struct json *given = json_at(jobs, path);
    struct json *containers = json_make(build->arena, JSON_ARRAY, NULL, 0);

    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        bool trains = is_called_node(one) || json_count(given) == 1;
        const struct json *container =
            trains ? json_with(build->arena, one, "resources", resources) : one;

        json_append(containers, NULL, json_make_alias(build->arena, container));
    }
    return json_with(build->arena, jobs, path, containers);
}

/* Applies what bears on placement of a change to a pod template. */
static const struct json *patch_template(const struct build *build, const struct json *jobs,
                                         const struct json *metadata, const struct json *spec)
{
    static const char *const keys[] = {
        "nodeSelector",  "affinity",          "tolerations", "schedulingGates",
        "schedulerName", "priorityClassName", NULL};
    struct arena *arena = build->arena;
    const struct json *template = json_at(jobs, POD_TEMPLATE);
    const struct json *patch = json_with(arena, NULL, "metadata", metadata);

    for (const char *const *key = keys; *key; key++)
        patch = json_with(arena, patch, arena_printf(arena, "spec.%s", *key), json_get(spec, *key));
    if (json_get(spec, "volumes"))
        patch = json_with(
            arena, patch, "spec.volumes",
            json_joined(arena, json_at(template, "spec.volumes"), json_get(spec, "volumes")));
    return json_with(arena, jobs, POD_TEMPLATE, json_overlaid(arena, template, patch));
}

/* Returns the item of a list that has the name of `jobs`, or NULL. */
static const struct json *find_named(const struct json *list, const struct json *jobs)
{
    const char *name = json_string(json_get(jobs, "name"));

    for (const struct json *one = json_first(list); one && name; one = json_next(one)) {
        if (says(json_get(one, "name"), name))
            return one;
    }
    return NULL;
}

/* Each release of the API has had its own way to change the templates. */
static const struct json *apply_overrides(const struct build *build, const struct json *jobs)
{
    const struct json *one = json_first(json_get(build->job, "podSpecOverrides"));

    for (; one; one = json_next(one)) {
        if (find_named(json_get(one, "targetJobs"), jobs))
            jobs = patch_template(build, jobs, NULL, one);
    }
    for (one = json_first(json_get(build->job, "podTemplateOverrides")); one;
         one = json_next(one)) {
        if (find_named(json_get(one, "targetJobs"), jobs))
            jobs = patch_template(build, jobs, json_get(one, "metadata"), json_get(one, "spec"));
    }
    for (one = json_first(json_get(build->job, "runtimePatches")); one; one = json_next(one)) {
        const struct json *all = json_at(one, "trainingRuntimeSpec.template.spec.replicatedJobs");
        const struct json *patch = json_at(find_named(all, jobs), POD_TEMPLATE);

        if (patch)
            jobs =
                patch_template(build, jobs, json_get(patch, "metadata"), json_get(patch, "spec"));
    }
    return jobs;
}

const struct json *train_make_jobset(struct fields *fields, const struct json *job,
                                     const struct json *runtime)
{
    struct arena *arena = fields->scratch;
    struct build build = {fields, arena, job, json_get(runtime, "mlPolicy")};
    const struct json *jobset = json_get(runtime, "template");
    const struct json *jobs = json_first(json_at(jobset, "spec.replicatedJobs"));
    const struct json *more =
        json_with(arena, NULL, "metadata.annotations", json_get(job, "annotations"));
    struct json *made = json_make(arena, JSON_ARRAY, NULL, 0);

    for (; jobs; jobs = json_next(jobs)) {
        const struct json *one =
            is_trainer(jobs) ? set_resources(&build, set_size(&build, jobs)) : jobs;

        json_append(made, NULL, json_make_alias(arena, apply_overrides(&build, one)));
    }
    return json_with(arena, json_overlaid(arena, jobset, more), "spec.replicatedJobs", made);
}
