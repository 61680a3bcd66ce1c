/* A batch/v1 Job is a gang if its pods name Muster, or it has Kueue's queue label or a minimum, and
 * its pods name no other group. Every Job is kept, since any gang is stopped by suspending it. */
#include "api/dialects/job.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "api/expand.h"
#include "api/groups.h"
#include "base/alloc.h"
#include "base/json.h"
#include "base/number.h"
#include "base/timestamp.h"

struct job_record {
    struct group_record group;
    struct pod_set pods; /* Its count is how many run at once from now on. */
    bool names_group;    /* Its template does. */
    bool queued;         /* It has Kueue's label. */
    int completions;     /* Those that can still be reached, or -1 if it does not count them. */
    struct deadline deadline;
    bool suspended;
    bool suspended_by_muster;
    bool suspension_seen;
    bool finished;
    bool ignores_disruptions;
    struct group *fed; /* The group that its template names, if it keeps that a gang. */
};

/* Returns how many indexes there are in text such as "1,3-5". */
static int64_t count_indexes(const char *text)
{
    int64_t count = 0;

    while (*text >= '0' && *text <= '9') {
        char *end = NULL;
        int64_t first = min64(strtoll(text, &end, 10), INT_MAX);
        int64_t last = *end == '-' ? min64(strtoll(end + 1, &end, 10), INT_MAX) : first;

        count += max64(last, first) - first + 1;
        text = end + (*end == ',');
    }
    return count;
}

static void read_counts(const struct reading *reading, struct job_record *job)
{
    struct fields *fields = reading->fields;
    int succeeded = field_int(fields, reading->status, "succeeded", 0, INT_MAX, 0);
    int64_t lost = count_indexes(value_text(fields, json_get(reading->status, "failedIndexes")));

    job->pods.count = field_int(fields, reading->spec, "parallelism", 0, INT_MAX, 1);
    job->completions = field_int(fields, reading->spec, "completions", 0, INT_MAX, -1);
    if (job->completions < 0)
        return;
    job->completions = (int)max64(job->completions - lost, 0);
    job->pods.count = (int)min64(job->pods.count, max64(job->completions - succeeded, 0));
}

static void read_template(const struct reading *reading, struct job_record *job)
{
    const char *name = reading->record->name;
    const struct json *object = field_object(reading->fields, reading->spec, "template");
    struct reading template = reading_of(reading, object);
    struct label implied[] = {{"batch.kubernetes.io/job-name", name}, {"job-name", name}};

    if (!object && reading->store->mode == STORE_PLAN)
        fields_fail(reading->fields, reading->spec, "template is missing");
    job->pods.prefix = name;
    job->pods.spec = pod_spec_read(&template, implied, ARRAY_LEN(implied));
    job->names_group = job->pods.spec.link.dialect;
    if (!job->names_group)
        job->pods.spec.link = (struct link){.dialect = &job_dialect, .name = name};
}

/* Its clock runs from its controller's first look, and starts afresh when it is resumed. */
static void read_deadline(const struct reading *reading, struct job_record *job)
{
    int64_t since = field_time(reading->fields, reading->status, "startTime", 0);
    bool stopped =
        field_bool(reading->fields, reading->spec, "suspend") || reading_is(reading, "Suspended");

    job->deadline = deadline_read(reading, stopped ? 0 : since);
}

static bool matches_disruption(struct fields *fields, const struct json *rule)
{
    const struct json *patterns = field_objects(fields, rule, "onPodConditions");

    for (const struct json *one = json_first(patterns); one; one = json_next(one)) {
        if (strcmp(value_text(fields, json_get(one, "type")), "DisruptionTarget") == 0 &&
            (!json_get(one, "status") || json_is_true(json_get(one, "status")) ||
             strcmp(value_text(fields, json_get(one, "status")), "True") == 0))
            return true;
    }
    return false;
}

/* The first rule that matches decides, and one about exit codes may match a pod that is killed. */
static bool ignores_disruptions(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *policy = field_object(fields, reading->spec, "podFailurePolicy");
    const struct json *rule = json_first(field_objects(fields, policy, "rules"));

    for (; strcmp(value_text(fields, json_get(rule, "action")), "Ignore") == 0;
         rule = json_next(rule)) {
        if (matches_disruption(fields, rule))
            return true;
    }
    return false;
}

static bool read_job(const struct reading *reading)
{
    struct job_record *job = (struct job_record *)group_record_read(reading, &job_dialect);
    struct declaration *declaration = &job->group.declaration;
    bool planning = reading->store->mode == STORE_PLAN;

    read_counts(reading, job);
    read_template(reading, job);
    read_deadline(reading, job);
    job->ignores_disruptions = ignores_disruptions(reading);
    job->queued = json_get(reading->labels, "kueue.x-k8s.io/queue-name");
    /* Kueue suspends a Job only until it is admitted, which is what a plan decides. */
    job->suspended =
        field_bool(reading->fields, reading->spec, "suspend") && !(planning && job->queued);
    job->suspended_by_muster = json_get(reading->annotations, ANNOTATION_SUSPENDED);
    job->suspension_seen = reading_is(reading, "Suspended");
    job->finished = reading->record->gone_by || reading_is(reading, "Complete") ||
                    reading_is(reading, "Failed") || reading_is(reading, "FailureTarget") ||
                    reading_is(reading, "SuccessCriteriaMet");
    declaration->sizing = SIZED_BY_EITHER;
    declaration->minimum = job->pods.count;
    declaration->counts_down = job->completions >= 0;
    declaration->closed = job->finished || job->pods.count == 0 ||
                          (job->suspended && !job->suspended_by_muster && !planning);
    declaration->lingers =
        !planning && !job->finished && json_get(reading->annotations, ANNOTATION_ENDED);
    if (json_get(reading->spec, "scheduling"))
        findings_refuse(&declaration->findings, "spec.scheduling is not supported; use the "
                                                "annotations under " NOTE_PREFIX);
    return true;
}

/* A PodGroup stays Muster's while its Job has no pods, as it has none after a rollback. */
static void derive_job(struct store *store, struct record *record)
{
    struct job_record *job = (struct job_record *)record;
    const struct pod_spec *spec = &job->pods.spec;
    bool feeds = store->mode == STORE_LIVE && job->names_group && !job->finished &&
                 scheduler_is_own(store, spec->scheduler);

    if (job->suspended_by_muster && !list_has(&store->suspended, record))
        list_add(&store->suspended, record);
    group_feed(&job->fed, feeds ? group_touch(store, record->namespace, &spec->link) : NULL);
    group_record_touch(store, record);
}

static void forget_job(struct store *store, struct record *record)
{
    struct job_record *job = (struct job_record *)record;

    if (job->suspended_by_muster)
        list_remove(&store->suspended, record);
    group_feed(&job->fed, NULL);
    group_record_touch(store, record);
}

const struct record_type job_type = {
    .size = sizeof(struct job_record),
    .read = read_job,
    .derive = derive_job,
    .forget = forget_job,
};

/* Returns the Job that controls the pod, and not a later one of its name; or NULL. */
static const struct job_record *job_of(const struct store *store, const struct pod_record *pod)
{
    if (!pod_record_is_owned(pod, KIND_JOB))
        return NULL;

    const struct job_record *job =
        record_find(store, KIND_JOB, pod->record.namespace, pod->controller.name);

    return job && uids_agree(job->group.record.uid, pod->controller.uid) ? job : NULL;
}

bool job_holds_back(const struct store *store, const struct pod_record *pod)
{
    const struct job_record *job = job_of(store, pod);

    return job && job->suspended;
}

bool job_counts_eviction(const struct store *store, const struct pod_record *pod)
{
    const struct job_record *job = job_of(store, pod);

    return pod_record_is_owned(pod, KIND_JOB) && !(job && job->ignores_disruptions);
}

struct deadline job_deadline(const struct store *store, const struct pod_record *pod)
{
    const struct job_record *job = job_of(store, pod);

    return job ? job->deadline : (struct deadline){0};
}

static bool asks_to_be_gang(const struct job_record *job)
{
    return job->queued || notes_find(&job->group.declaration.notes, NOTE_MIN_MEMBERS) ||
           notes_find(&job->pods.spec.notes, NOTE_MIN_MEMBERS);
}

static bool resolve(const struct store *store, const struct pod_record *pod, struct link *link)
{
    const struct job_record *job = job_of(store, pod);

    if (!job)
        link->part = pod->controller.uid; /* Not the group of a later Job of that name. */
    return scheduler_is_own(store, pod->spec.scheduler) || (job && asks_to_be_gang(job));
}

static int count_succeeded(const struct group *group)
{
    int count = 0;

    for (size_t i = 0; i < group->members.count; i++)
        count += ((const struct pod_record *)group->members.items[i])->phase == POD_SUCCEEDED;
    return count;
}

static bool declare(const struct group *group, struct declaration *declaration)
{
    const struct store *store = group->store;

    if (group->link.part || !group_record_declare(group, declaration))
        return false;

    const struct job_record *job = (const struct job_record *)declaration->object;

    declaration->awaited = job->group.too_large ||
                           (!job->names_group && scheduler_is_own(store, job->pods.spec.scheduler));
    /* The Job's own count of what has succeeded lags behind its pods. */
    if (job->completions >= 0)
        declaration->minimum =
            (int)min64(declaration->minimum, job->completions - count_succeeded(group));
    return true;
}

/* Returns the next pod of the Job in the chain that begins with `*tie`, or NULL. */
static const struct pod_record *next_pod(const struct record *job, const struct tie **tie)
{
    while (*tie) {
        const struct pod_record *pod = (const struct pod_record *)(*tie)->record;

        *tie = (*tie)->next;
        if (!pod->record.retired && uids_agree(job->uid, pod->controller.uid))
            return pod;
    }
    return NULL;
}

static void expand(struct store *store, struct group_record *job)
{
    const struct record *record = &job->record;
    const struct tie *tie = tie_first(store, KIND_JOB, record->namespace, record->name);

    if (!next_pod(record, &tie))
        expand_job(store, job, &((struct job_record *)job)->pods, 1);
}

const struct dialect job_dialect = {
    .prefix = "job",
    .object = "Job",
    .kind = KIND_JOB,
    .resolve = resolve,
    .declare = declare,
    .expand = expand,
};

static struct job_view view_of(const struct store *store, const struct job_record *job)
{
    const struct record *record = &job->group.record;
    const struct tie *tie = tie_first(store, KIND_JOB, record->namespace, record->name);
    struct job_view view = {
        .ref = record_ref(record),
        .suspended = job->suspended,
        .suspended_by_muster = job->suspended_by_muster,
        .suspension_seen = job->suspension_seen,
        .finished = job->finished,
    };

    for (const struct pod_record *pod = next_pod(record, &tie); pod; pod = next_pod(record, &tie)) {
        if (!pod_record_is_finished(pod))
            view.pods_gone_by =
                max64(view.pods_gone_by, pod->record.gone_by ? pod->record.gone_by : TIME_NEVER);
    }
    return view;
}

bool store_find_job(const struct store *store, const char *namespace, const char *name,
                    struct job_view *view)
{
    const struct job_record *job = record_find(store, KIND_JOB, namespace, name);

    if (job)
        *view = view_of(store, job);
    return job;
}

bool store_pod_job(const struct store *store, const struct pod *pod, struct job_view *view)
{
    const struct job_record *job = job_of(store, pod->record);

    if (job)
        *view = view_of(store, job);
    return job;
}

size_t store_suspended_count(const struct store *store)
{
    return store->suspended.count;
}

struct job_view store_suspended_job(const struct store *store, size_t index)
{
    return view_of(store, store->suspended.items[index]);
}
