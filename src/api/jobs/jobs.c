/* Reads a job of any kind, as its row describes it. */
#include "api/jobs/jobs.h"

#include "api/gangs/groups.h"
#include "api/jobs/parts.h"
#include "api/selectors.h"
#include "base/json.h"

/* Returns whether a condition of one of these types is true, and keeps its message. */
static bool has_ended(const struct reading *reading, struct job_record *job,
                      const char *const *types)
{
    for (; types && *types; types++) {
        if (!reading_is(reading, *types))
            continue;

        const struct json *message = json_get(reading_condition(reading, *types), "message");

        job->finish_message = reading_copy(reading, value_text(reading->fields, message));
        return true;
    }
    return false;
}

static bool read_suspend(const struct reading *reading, const char *pointer)
{
    const struct json *flag = job_field(reading->fields, reading->object, pointer);

    if (flag && json_type(flag) != JSON_BOOL)
        fields_fail(reading->fields, flag, "must be true or false");
    return json_is_true(flag);
}

static void read_state(const struct reading *reading, struct job_record *job)
{
    job->can_suspend = job->kind->suspend;
    job->suspended = job->can_suspend && read_suspend(reading, job->kind->suspend);
    job->suspended_by_muster = json_get(reading->annotations, ANNOTATION_SUSPENDED);
    job->suspension_seen = reading_is(reading, "Suspended");
    job->started = json_get(reading->status, "startTime");
    job->finish_message = "";
    job->failed = has_ended(reading, job, job->kind->failed);
    job->succeeded = !job->failed && has_ended(reading, job, job->kind->succeeded);
}

/* Its clock runs from its operator's first look, and starts afresh when it is resumed. */
void job_read_deadline(const struct reading *reading, struct job_record *job)
{
    int64_t since = field_time(reading->fields, reading->status, "startTime", 0);

    job->deadline = deadline_read(reading, job->suspended || job->suspension_seen ? 0 : since);
}

void job_add_notes(const struct reading *reading, struct job_record *job, const struct json *object)
{
    struct notes *all = &job->group.declaration.notes;
    struct reading inner = reading_of(reading, object);
    struct notes notes = notes_read(&inner);

    for (size_t i = 0; i < notes.count; i++) {
        if (!notes_find(all, notes.items[i].meaning))
            notes_add(reading, all, notes.items[i]);
    }
}

static struct job_link read_parent(const struct reading *reading)
{
    struct controller owner = reading_controller(reading);
    const struct job_kind *kind = job_kind_of_owner(&owner);

    /* A kind is made only by those after it in the table, so jobs form no circle. */
    if (!kind || kind <= job_kind_of(reading->record->kind))
        return (struct job_link){0};
    tie_add(reading, kind->dialect.kind, owner.name);
    return (struct job_link){kind, owner.name, owner.uid};
}

static bool read_job(const struct reading *reading)
{
    const struct job_kind *kind = job_kind_of(reading->record->kind);
    struct job_record *job = (struct job_record *)group_record_read(reading, &kind->dialect);
    struct declaration *declaration = &job->group.declaration;
    size_t count = 0;
    const struct found_set *found =
        job_kind_find_sets(kind, reading->object, reading->fields, &count);

    job->kind = kind;
    job->parent = read_parent(reading);
    job->labels = labels_read(reading, NULL, 0);
    job->queue = labels_find(&job->labels, LABEL_KUEUE_QUEUE);
    job->completions = -1;
    read_state(reading, job);
    job_take_sets(reading, job, found, count);
    if (reading->record->kind->custom || reading_is_typed(reading))
        group_record_check_spec(reading, kind->known);
    declaration->sizing = SIZED_BY_EITHER;
    kind->read(reading, job);
    job->finished = reading->record->gone_by || job->succeeded || job->failed;
    job->ended_by_muster = json_get(reading->annotations, ANNOTATION_ENDED);
    return true;
}

const struct pod_spec *job_grouped_spec(const struct job_record *job)
{
    for (size_t i = 0; i < job->set_count; i++) {
        if (job->sets[i].spec.link.dialect != &job->kind->dialect)
            return &job->sets[i].spec;
    }
    return NULL;
}

/* A parent's gang may borrow from its child. */
static void touch_groups(struct store *store, struct job_record *job)
{
    const struct job_link *parent = &job->parent;
    struct record *record = &job->group.record;

    group_record_touch(store, record);
    if (parent->kind && parent->kind->sized_by == record->kind)
        group_touch(store, record->namespace,
                    &(struct link){.dialect = &parent->kind->dialect, .name = parent->name});
}

/* A PodGroup stays Muster's while its job has no pods, as it has none after a rollback. */
static void derive_job(struct store *store, struct record *record)
{
    struct job_record *job = (struct job_record *)record;

    kueue_default_queue(store, job);
    if (job->kind->derive)
        job->kind->derive(store, job);

    const struct pod_spec *spec = job_grouped_spec(job);
    bool feeds = store->mode == STORE_LIVE && spec && !job->finished &&
                 !job_is_queued(store, job) && scheduler_is_own(store, spec->scheduler);

    if (job->suspended_by_muster && !list_has(&store->suspended, record))
        list_add(&store->suspended, record);
    group_feed(&job->fed, feeds ? group_touch(store, record->namespace, &spec->link) : NULL);
    touch_groups(store, job);
}

static void forget_job(struct store *store, struct record *record)
{
    struct job_record *job = (struct job_record *)record;

    if (job->suspended_by_muster)
        list_remove(&store->suspended, record);
    group_feed(&job->fed, NULL);
    touch_groups(store, job);
}

const struct record_type job_type = {
    .size = sizeof(struct job_record),
    .read = read_job,
    .derive = derive_job,
    .forget = forget_job,
};
