/* The hooks for Volcano's Jobs and PodGroups. */
#include <string.h>

#include "admission/volcano.h"
#include "api/take_over.h"
#include "api/volcano/job.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/text.h"

#define JOBS "batch.volcano.sh", "jobs"

static const struct volcano_job *preview_job(const struct review *review, const struct json *object)
{
    return (const struct volcano_job *)store_preview(
        review->context->store, &kinds[KIND_VOLCANO_JOB], object, review->arena);
}

static const struct json *task_with_defaults(struct arena *arena, const struct json *object,
                                             const struct volcano_task *task)
{
    const char *dns_policy = json_string(json_at(object, "template.spec.dnsPolicy"));

    object = json_with(arena, object, "name", json_of_text(arena, task->name));
    object = json_with(arena, object, "minAvailable", json_of_int(arena, task->minimum));
    object = json_with(arena, object, "maxRetry", json_of_int(arena, task->max_retry));
    if (json_is_true(json_at(object, "template.spec.hostNetwork")) && (!dns_policy || !*dns_policy))
        object = json_with(arena, object, "template.spec.dnsPolicy",
                           json_of_text(arena, "ClusterFirstWithHostNet"));
    return object;
}

/* Returns the spec of a Job, as JSON, with all that the store takes it to say. */
static const struct json *with_defaults(struct arena *arena, const struct json *object,
                                        const struct volcano_spec *spec)
{
    const struct json *result = json_get(object, "spec");
    const struct json *task = json_first(json_get(result, "tasks"));
    struct json *tasks = json_make(arena, JSON_ARRAY, NULL, 0);

    for (size_t i = 0; i < spec->task_count; i++, task = json_next(task))
        json_add(arena, tasks, NULL, task_with_defaults(arena, task, &spec->tasks[i]));
    result = json_with(arena, result, "tasks", tasks);
    result = json_with(arena, result, "queue", json_of_text(arena, spec->queue));
    result = json_with(arena, result, "schedulerName", json_of_text(arena, spec->scheduler));
    result = json_with(arena, result, "maxRetry", json_of_int(arena, spec->max_retry));
    result = json_with(arena, result, "minAvailable", json_of_int(arena, spec->minimum));
    for (enum plugin plugin = 0; plugin < PLUGIN_COUNT; plugin++) {
        const char *path = arena_printf(arena, "plugins.%s", plugin_names[plugin]);

        if (spec->plugins.on[plugin] && !json_at(result, path))
            result = json_with(arena, result, path, json_make(arena, JSON_ARRAY, NULL, 0));
    }
    return result;
}

static void default_job(const struct review *review, struct verdict *verdict)
{
    const struct volcano_job *job = preview_job(review, review->object);

    if (job->spec.task_count > 0 && !job->group.record.fault)
        verdict_set(
            verdict, "", "spec",
            json_pack(review->arena, with_defaults(review->arena, review->object, &job->spec)));
}

const struct hook volcano_job_defaults_hook = {
    .name = "volcano-job-defaults",
    .mutates = true,
    .take_over = TAKE_OVER_VOLCANO,
    .rules = (const struct hook_rule[]){{JOBS, OPERATION_CREATE, "v1alpha1"}, {0}},
    .judge = default_job,
};

/* Returns what the API server would have against a container, or NULL. */
static const char *container_fault(const struct json *container, struct map *names)
{
    const char *name = json_string(json_get(container, "name"));
    const char *image = json_string(json_get(container, "image"));

    if (!name || !is_dns_label(name))
        return "needs a name of small letters, digits and '-'";
    if (map_put(names, name, names))
        return "has the name of another";
    return image && *image ? NULL : "needs an image";
}

/* The commonest faults. Any other fails the Job when its first pod is refused. */
static void check_template(struct verdict *verdict, const struct volcano_task *task)
{
    static const char *const lists[] = {"containers", "initContainers", NULL};
    static const char *const restarts[] = {"", "Always", "OnFailure", "Never", NULL};
    const struct json *spec = json_get(json_unpack(verdict->review->arena, task->template), "spec");
    const char *restart = json_string(json_get(spec, "restartPolicy"));
    struct map names = {0};

    if (!json_first(json_get(spec, "containers")))
        verdict_refuse(verdict, "task %s: its template has no containers", task->name);
    if (restart && word_index(restart, restarts) < 0)
        verdict_refuse(verdict, "task %s: restartPolicy must be Always, OnFailure or Never",
                       task->name);
    for (const char *const *list = lists; *list; list++) {
        size_t index = 0;

        for (const struct json *one = json_first(json_get(spec, *list)); one;
             one = json_next(one)) {
            const char *fault = container_fault(one, &names);

            if (fault)
                verdict_refuse(verdict, "task %s: %s[%zu] %s", task->name, *list, index, fault);
            index++;
        }
    }
    map_clear(&names, NULL);
}

static void pass_on_findings(struct verdict *verdict, const struct group_record *group)
{
    size_t count = 0;
    const char *const *warnings = findings_list(&group->declaration.findings, &count);

    if (group->record.fault)
        verdict_refuse(verdict, "%s", group->record.fault);
    if (group->declaration.findings.invalid)
        verdict_refuse(verdict, "%s", group->declaration.findings.invalid);
    for (size_t i = 0; i < count; i++)
        verdict_warn(verdict, "%s", warnings[i]);
}

static void check_new_job(struct verdict *verdict, const struct volcano_spec *spec)
{
    for (size_t i = 0; i < spec->task_count; i++)
        check_template(verdict, &spec->tasks[i]);
    /* Only the controller gives a volume both. */
    for (size_t i = 0; i < spec->volume_count; i++) {
        if (spec->volumes[i].claim_name && spec->volumes[i].claim_spec)
            verdict_refuse(verdict, "spec.volumes[%zu] has both volumeClaimName and volumeClaim",
                           i);
    }
    volcano_require_open_queue(verdict, spec->queue);
}

/* `pattern` is the path of a member, with [] for any index. */
static bool may_change(const char *pattern, const struct json *holder)
{
    static const char *const patterns[] = {"spec.minAvailable", "spec.priorityClassName",
                                           "spec.tasks[].replicas", "spec.tasks[].minAvailable",
                                           NULL};

    /* To apply a manifest again takes away the name that the controller gave a claim. */
    return word_index(pattern, patterns) >= 0 ||
           (strcmp(pattern, "spec.volumes[].volumeClaimName") == 0 &&
            json_get(holder, "volumeClaim"));
}

static const char *find_change(struct arena *arena, const char *path, const struct json *before,
                               const struct json *after);

static const char *find_changed_member(struct arena *arena, const char *path,
                                       const struct json *before, const struct json *after)
{
    const char *found = NULL;

    for (const struct json *one = json_first(before); one && !found; one = json_next(one)) {
        const char *inner = arena_printf(arena, "%s.%s", path, json_key(one));

        if (!may_change(inner, before))
            found = find_change(arena, inner, one, json_get(after, json_key(one)));
    }
    for (const struct json *one = json_first(after); one && !found; one = json_next(one)) {
        const char *inner = arena_printf(arena, "%s.%s", path, json_key(one));

        if (!may_change(inner, before) && !json_get(before, json_key(one)))
            found = find_change(arena, inner, NULL, one);
    }
    return found;
}

/* Returns the path of a field that differs and may not, or NULL. Clients written in Go add empty
 * objects and nulls, which are as good as nothing. */
static const char *find_change(struct arena *arena, const char *path, const struct json *before,
                               const struct json *after)
{
    enum json_type type = json_type(before) == JSON_NULL ? json_type(after) : json_type(before);
    const char *found = NULL;

    if (json_type(after) != type && (json_type(after) != JSON_NULL || type < JSON_ARRAY))
        return path;
    if (type == JSON_OBJECT)
        return find_changed_member(arena, path, before, after);
    if (type == JSON_NULL)
        return NULL;
    if (type != JSON_ARRAY)
        return text_compare(json_pack(arena, before), json_pack(arena, after)) == 0 ? NULL : path;
    if (json_count(before) != json_count(after))
        return path;
    path = arena_printf(arena, "%s[]", path);
    after = json_first(after);
    for (before = json_first(before); before && !found; before = json_next(before)) {
        found = find_change(arena, path, before, after);
        after = json_next(after);
    }
    return found;
}

static void check_update(const struct review *review, struct verdict *verdict,
                         const struct volcano_job *job)
{
    struct arena *arena = review->arena;
    const struct volcano_job *old = preview_job(review, review->old_object);
    const char *changed =
        find_change(arena, "spec", with_defaults(arena, review->old_object, &old->spec),
                    with_defaults(arena, review->object, &job->spec));

    /* A Job that got in without the webhook may be mended, or have its finalizers removed. */
    if (old->group.record.fault || old->group.declaration.findings.invalid)
        return;
    /* A plugin that has no arguments is not nothing. */
    if (!changed &&
        memcmp(old->spec.plugins.on, job->spec.plugins.on, sizeof(job->spec.plugins.on)) != 0)
        changed = "spec.plugins";
    if (changed)
        verdict_refuse(verdict,
                       "%.200s cannot be changed; only minAvailable, priorityClassName and each "
                       "task's replicas and minAvailable can",
                       changed);
    pass_on_findings(verdict, &job->group);
}

static void judge_job(const struct review *review, struct verdict *verdict)
{
    const struct volcano_job *job = preview_job(review, review->object);

    if (review->old_object) {
        check_update(review, verdict, job);
        return;
    }
    pass_on_findings(verdict, &job->group);
    check_new_job(verdict, &job->spec);
}

const struct hook volcano_job_rules_hook = {
    .name = "volcano-job-rules",
    .take_over = TAKE_OVER_VOLCANO,
    .rules =
        (const struct hook_rule[]){{JOBS, OPERATION_CREATE | OPERATION_UPDATE, "v1alpha1"}, {0}},
    .judge = judge_job,
};

static void judge_group(const struct review *review, struct verdict *verdict)
{
    const struct json *spec = json_get(review->object, "spec");
    const char *queue = json_string(json_get(spec, "queue"));

    pass_on_findings(verdict, (const struct group_record *)store_preview(
                                  review->context->store, &kinds[KIND_VOLCANO_GROUP],
                                  review->object, review->arena));
    if (json_at(spec, "networkTopology.highestTierAllowed") &&
        json_at(spec, "networkTopology.highestTierName"))
        verdict_refuse(verdict, "it gives both a highest tier and a tier's name");
    if (queue && *queue)
        volcano_require_open_queue(verdict, queue);
}

const struct hook volcano_group_rules_hook = {
    .name = "volcano-group-rules",
    .take_over = TAKE_OVER_VOLCANO,
    .rules =
        (const struct hook_rule[]){
            {"scheduling.volcano.sh", "podgroups", OPERATION_CREATE, "v1beta1"}, {0}},
    .judge = judge_group,
};
