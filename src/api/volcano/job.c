#include "api/volcano/job.h"

#include <limits.h>

#include "api/dialects/volcano.h"
#include "api/gangs/groups.h"
#include "api/volcano/member.h"
#include "api/volcano/shared_gpus.h"
#include "api/volcano/template.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"

const char *const job_phase_names[] = {
    "",           "Pending",   "Running",     "Restarting", "Aborting", "Aborted",
    "Completing", "Completed", "Terminating", "Terminated", "Failed",   NULL,
};

/* Reads a task's template as the controller completes it. */
static struct pod_spec read_template(const struct reading *reading, const struct volcano_task *task,
                                     const struct json *typed)
{
    const struct volcano_job *job = (const struct volcano_job *)reading->record;
    const struct label implied[] = {
        {VOLCANO_KEY "job-name", reading->record->name},
        {VOLCANO_KEY "job-namespace", reading->record->namespace},
        {VOLCANO_KEY "queue-name", job->spec.queue},
        {VOLCANO_KEY "task-spec", task->name},
    };
    /* First as it was typed, since only there does a fault have a path and a line. */
    struct reading template = reading_of(reading, typed);

    pod_spec_read(&template, NULL, 0);
    template =
        reading_of(reading, volcano_template(reading->fields->scratch, &job->spec, task, typed));

    struct pod_spec spec = pod_spec_read(&template, implied, ARRAY_LEN(implied));

    spec.link = (struct link){.dialect = &volcano_job_dialect, .name = reading->record->name};
    spec.role = reading_intern(reading, task->name);
    spec.rank.leads = role_leads(task->name);
    return spec;
}

static void read_sets(const struct reading *reading, struct volcano_job *job)
{
    struct arena *arena = reading->record->arena;
    const struct json *object = json_first(json_get(reading->spec, "tasks"));

    job->sets = arena_alloc(arena, job->spec.task_count, sizeof(*job->sets));
    for (size_t i = 0; i < job->spec.task_count; i++, object = json_next(object)) {
        const struct volcano_task *task = &job->spec.tasks[i];

        job->sets[i] = (struct pod_set){
            .prefix = arena_printf(arena, "%s-%s", reading->record->name, task->name),
            .count = task->replicas,
            .spec = read_template(reading, task, field_object(reading->fields, object, "template")),
        };
        shared_gpus_refuse(job->sets[i].spec.shape, &job->group.declaration.findings);
    }
    job->group.pod_sets = job->sets;
    job->group.pod_set_count = job->spec.task_count;
}

static void read_partitions(struct arena *arena, struct volcano_job *job)
{
    struct subgroup_policy *items = arena_alloc(arena, job->spec.task_count, sizeof(*items));
    size_t count = 0;

    for (size_t i = 0; i < job->spec.task_count; i++) {
        const struct volcano_task *task = &job->spec.tasks[i];

        if (task->partition_size) {
            items[count++] = (struct subgroup_policy){
                .name = task->name,
                .role = job->sets[i].spec.role,
                .size = task->partition_size,
                .least = task->least_partitions,
                .tier = task->partition_tier,
            };
        }
    }
    job->group.declaration.subgroups = (struct subgroups){items, count};
}

/* A plan looks at a Job all at once, and a cluster does not. */
static void warn_of_plan(const struct volcano_spec *spec, struct findings *findings)
{
    if (spec->replicas == 0)
        findings_refuse(findings, "spec.tasks has no task with replicas");
    for (size_t i = 0; i < spec->task_count; i++) {
        if (spec->tasks[i].need_count)
            findings_warn(findings,
                          "task %s is placed with the rest here; in a cluster, dependsOn has its "
                          "pods made later, and no room is kept for them",
                          spec->tasks[i].name);
    }
    for (size_t i = 0; i < spec->volume_count; i++) {
        if (!spec->volumes[i].claim_name)
            findings_warn(findings,
                          "spec.volumes[%zu]: a claim that is yet to be made is not "
                          "looked at here",
                          i);
    }
}

static void keep_texts(const struct reading *reading, struct volcano_job *job)
{
    const struct record *record = reading->record;

    job->group_name = arena_printf(record->arena, "%s-%s", record->name, record->uid);
    job->labels = json_pack(record->arena, reading->labels);
    job->annotations = json_pack(record->arena, reading->annotations);
    job->status = json_pack(record->arena, reading->status);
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
    struct volcano_job *job =
        (struct volcano_job *)group_record_read(reading, &volcano_job_dialect);
    struct declaration *declaration = &job->group.declaration;
    struct fields *fields = reading->fields;
    const char *phase = value_text(fields, json_at(reading->status, "state.phase"));

    job->spec =
        volcano_spec_read(fields, reading->record->name, reading->spec, &declaration->findings);
    /* Early releases of Volcano had a phase Inqueue. */
    job->phase = word_index(phase, job_phase_names) < 0
                     ? PHASE_PENDING
                     : (enum job_phase)word_index(phase, job_phase_names);
    job->version = field_int(fields, reading->status, "version", 0, INT_MAX - 1, 0);
    job->retries = field_int(fields, reading->status, "retryCount", 0, INT_MAX - 1, 0);
    read_sets(reading, job);
    read_partitions(reading->record->arena, job);
    volcano_read_common(reading, declaration);
    if (!field_text(fields, reading->spec, "queue"))
        notes_add(reading, &declaration->notes,
                  (struct note){"spec.queue", job->spec.queue, NOTE_QUEUE, SYNTAX_TEXT});
    volcano_prefer_spec(reading, declaration);
    notes_add(reading, &declaration->notes,
              (struct note){"spec.runningEstimate",
                            field_text(fields, reading->spec, "runningEstimate"), NOTE_ESTIMATE,
                            SYNTAX_DURATION});
    group_record_check_spec(reading, known);
    declaration->minimum = job->spec.minimum;
    declaration->closed |= job->phase >= PHASE_ABORTING;
    if (reading->store->mode == STORE_PLAN)
        warn_of_plan(&job->spec, &declaration->findings);
    else
        declaration->closed |= job->spec.replicas == 0;
    keep_texts(reading, job);
    return true;
}

const struct record_type volcano_job_type = {
    .size = sizeof(struct volcano_job),
    .read = read_job,
    .announce = volcano_announce,
    .derive = group_record_touch,
    .forget = group_record_touch,
};

const struct volcano_job *volcano_job_find(const struct store *store, const char *namespace,
                                           const struct controller *owner)
{
    const struct volcano_job *job = record_find(store, KIND_VOLCANO_JOB, namespace, owner->name);

    return job && uids_agree(job->group.record.uid, owner->uid) ? job : NULL;
}

const struct group_record *volcano_job_group(const struct store *store,
                                             const struct volcano_job *job)
{
    const struct record *record = &job->group.record;
    /* Early releases of Volcano gave it the Job's name. */
    const char *names[] = {job->group_name, record->name};

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const struct volcano_group *group =
            record_find(store, KIND_VOLCANO_GROUP, record->namespace, names[i]);

        if (group && group->job.name &&
            volcano_job_find(store, record->namespace, &group->job) == job)
            return &group->group;
    }
    return NULL;
}

const struct gang *volcano_job_gang(const struct store *store, const struct volcano_job *job)
{
    struct link link = {.dialect = &volcano_job_dialect, .name = job->group.record.name};
    const struct group *group = group_find(store, job->group.record.namespace, &link);

    return group ? group->gang : NULL;
}

bool volcano_job_writes_off(const struct volcano_job *job, const struct pod_record *pod)
{
    const struct volcano_member *member = pod->volcano;

    if (!member || pod->phase != POD_FAILED || pod->refused || pod->record.gone_by ||
        member->dismissed || member->preempted_at)
        return false;

    const struct volcano_task *task = volcano_find_task(&job->spec, pod->spec.role);

    return task &&
           !policies_find(&task->policies, &job->spec.policies, ON_POD_FAILED, member->exit_code);
}
