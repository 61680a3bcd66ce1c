/* Volcano's Job, which only a plan reads: in a cluster, its controller makes a PodGroup of it. */
#include <limits.h>

#include "api/dialects/volcano.h"
#include "api/expand.h"
#include "api/groups.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

struct volcano_job {
    struct group_record group;
    struct pod_set *tasks;
    size_t task_count;
};

/* Reads a task's template as the controller completes it. */
static struct pod_spec read_template(const struct reading *reading, const struct json *task,
                                     const char *name)
{
    const struct record *job = reading->record;
    const struct json *object = field_object(reading->fields, task, "template");
    struct reading template = reading_of(reading, object);
    struct label implied[] = {
        {"volcano.sh/job-name", job->name},
        {"volcano.sh/job-namespace", job->namespace},
        {"volcano.sh/task-spec", name},
    };

    if (!object)
        fields_fail(reading->fields, task, "template is missing");

    struct pod_spec spec = pod_spec_read(&template, implied, ARRAY_LEN(implied));

    spec.link = (struct link){.dialect = &volcano_job_dialect, .name = job->name};
    spec.role = reading_intern(reading, name);
    spec.rank.leads = role_leads(name);
    return spec;
}

static void check_task(const struct json *task, const char *name, struct findings *findings)
{
    if (json_get(task, "partitionPolicy"))
        findings_refuse(findings,
                        "task %s: partitionPolicy is not supported; for equal groups of "
                        "ranks, use " NOTE_PREFIX "segment-size and " NOTE_PREFIX "segment-level",
                        name);
    if (json_get(task, "dependsOn"))
        findings_warn(findings, "task %s: dependsOn is not honoured: its pods start with the rest",
                      name);
    if (json_get(task, "topologyPolicy"))
        findings_warn(findings, "task %s: topologyPolicy is not honoured, and has no effect", name);
}

static struct role_minimum read_task(const struct reading *reading, const struct json *task,
                                     struct volcano_job *job, struct map *names)
{
    struct fields *fields = reading->fields;
    struct pod_set *set = &job->tasks[job->task_count];
    const char *name = field_text(fields, task, "name");

    if (!name)
        name = arena_printf(fields->scratch, "default%zu", job->task_count);
    if (map_put(names, name, set))
        fields_fail(fields, task, "another task is called \"%.100s\" too", name);
    job->task_count++;
    set->prefix = arena_printf(reading->record->arena, "%s-%s", reading->record->name, name);
    set->count = field_int(fields, task, "replicas", 0, INT_MAX, 0);
    set->spec = read_template(reading, task, name);
    check_task(task, name, &job->group.declaration.findings);
    return (struct role_minimum){
        set->spec.role,
        field_int(fields, task, "minAvailable", 0, set->count, set->count),
    };
}

static void read_tasks(const struct reading *reading, struct volcano_job *job)
{
    struct declaration *declaration = &job->group.declaration;
    const struct json *tasks = field_objects(reading->fields, reading->spec, "tasks");
    struct role_minimum *roles =
        arena_alloc(reading->record->arena, json_count(tasks), sizeof(*roles));
    struct map names = {0};
    size_t role_count = 0;
    int64_t replicas = 0;
    int64_t needed = 0;

    job->tasks = arena_alloc(reading->record->arena, json_count(tasks), sizeof(*job->tasks));
    for (const struct json *task = json_first(tasks); task; task = json_next(task)) {
        roles[role_count] = read_task(reading, task, job, &names);
        replicas += job->tasks[job->task_count - 1].count;
        needed += roles[role_count].count;
        role_count += roles[role_count].count > 0;
    }
    map_clear(&names, NULL);
    job->group.pod_sets = job->tasks;
    job->group.pod_set_count = job->task_count;
    declaration->minimum = field_int(reading->fields, reading->spec, "minAvailable", 0, INT_MAX, 0);
    if (declaration->minimum == 0)
        declaration->minimum = (int)min64(needed, INT_MAX);
    if (replicas == 0)
        findings_refuse(&declaration->findings, "spec.tasks has no task with replicas");
    if (declaration->minimum > replicas)
        findings_refuse(&declaration->findings,
                        "spec.minAvailable is %d, but its tasks have %d pod%s",
                        declaration->minimum, (int)replicas, plural(replicas));
    declaration_set_roles(declaration, roles, role_count);
}

static bool read_job(const struct reading *reading)
{
    static const char *const known[] = {
        "schedulerName",
        "minAvailable",
        "minSuccess",
        "queue",
        "priorityClassName",
        "maxRetry",
        "ttlSecondsAfterFinished",
        "policies",
        "plugins",
        "networkTopology",
        "volumes",
        "tasks",
        "runningEstimate",
        NULL,
    };
    static const char *const ends[] = {"Completing", "Completed",   "Failed",     "Aborting",
                                       "Aborted",    "Terminating", "Terminated", NULL};
    struct group_record *group = group_record_read(reading, &volcano_job_dialect);
    const char *phase = value_text(reading->fields, json_at(reading->status, "state.phase"));

    read_tasks(reading, (struct volcano_job *)group);
    volcano_read_common(reading, &group->declaration);
    notes_add(reading, &group->declaration.notes,
              (struct note){"spec.runningEstimate",
                            field_text(reading->fields, reading->spec, "runningEstimate"),
                            NOTE_ESTIMATE, SYNTAX_DURATION});
    group_record_check_spec(reading, known);
    if (json_first(json_get(reading->spec, "volumes")))
        findings_warn(&group->declaration.findings,
                      "spec.volumes is not looked at; only the volumes in its templates are");
    group->declaration.closed |= word_index(phase, ends) >= 0;
    return true;
}

static void announce_job(struct store *store)
{
    store->links_stale = true;
}

const struct record_type volcano_job_type = {
    .size = sizeof(struct volcano_job),
    .read = read_job,
    .announce = announce_job,
    .derive = group_record_touch,
    .forget = group_record_touch,
};

static void expand(struct store *store, struct group_record *record)
{
    const struct volcano_job *job = (struct volcano_job *)record;
    struct link link = {.dialect = &volcano_job_dialect, .name = record->record.name};

    if (group_touch(store, record->record.namespace, &link)->members.count == 0)
        expand_job(store, record, job->tasks, job->task_count);
}

const struct dialect volcano_job_dialect = {
    .prefix = "volcano-job",
    .object = "Volcano Job",
    .kind = KIND_VOLCANO_JOB,
    .system = TAKE_OVER_VOLCANO,
    .declare = group_record_declare,
    .expand = expand,
};
