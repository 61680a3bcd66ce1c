/* Reads a job of any kind, as its row describes it. */
#include "api/jobs/jobs.h"

#include <string.h>

#include "api/groups.h"
#include "api/jobs/parts.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"

static struct job_link link_to(const struct job_record *job)
{
    return (struct job_link){job->kind, job->group.record.name, job->group.record.uid};
}

/* Reads a template as its operator completes it. */
static struct pod_spec read_template(const struct reading *reading, const struct job_record *job,
                                     const struct found_set *found)
{
    const struct job_kind *kind = job->kind;
    struct reading template = reading_of(reading, found->template);
    const char *name = job->group.record.name;
    struct label implied[2] = {{kind->name_label, name}};
    size_t count = 1;

    if (kind->dialect.kind == KIND_JOB)
        implied[count++] = (struct label){"job-name", name};
    else if (kind->role_label && found->role)
        implied[count++] = (struct label){kind->role_label, found->role};

    struct pod_spec spec = pod_spec_read(&template, implied, count);

    if (found->role) {
        spec.role = reading_intern(reading, found->role);
        spec.rank.leads = role_leads(spec.role);
    }
    spec.job = link_to(job);
    if (!spec.link.dialect)
        spec.link = (struct link){.dialect = &kind->dialect, .name = name};
    return spec;
}

static struct job_set take_set(const struct reading *reading, const struct job_record *job,
                               const struct found_set *found)
{
    struct job_set set = {.plan = found->plan};
    struct buffer text = {0};

    if (!found->template && (reading->store->mode == STORE_PLAN || reading->record->kind->custom))
        fields_fail(reading->fields, found->holder, "%s is missing",
                    strrchr(found->plan.path, '/') + 1);
    set.spec = read_template(reading, job, found);
    set.plan.name = reading_intern(reading, set.plan.name);
    set.plan.path = reading_intern(reading, set.plan.path);
    set.plan.suffix = reading_intern(reading, set.plan.suffix);
    if (job->queue && found->template) {
        json_print(&text, found->template);
        set.template = buffer_finish(&text, reading->record->arena);
    }
    return set;
}

static void draw_outline(struct arena *arena, struct job_record *job)
{
    struct member_set *sets = arena_alloc(arena, job->set_count, sizeof(*sets));
    size_t count = 0;

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        if (set->plan.count > 0)
            sets[count++] = (struct member_set){
                .role = set->spec.role,
                .shape = set->spec.shape,
                .labels = set->spec.labels,
                .count = set->plan.count,
            };
    }
    job->outline = (struct gang_outline){.sets = sets, .set_count = count};
}

/* A role's minimum has only the pods that are sure to be there from the start. */
static void set_roles(struct arena *arena, struct job_record *job)
{
    struct declaration *declaration = &job->group.declaration;
    struct role_minimum *roles = arena_alloc(arena, job->set_count, sizeof(*roles));
    size_t count = 0;

    for (size_t i = 0; i < job->set_count && job->set_count > 1; i++) {
        const struct set_plan *plan = &job->sets[i].plan;
        int least = plan->least < plan->early ? plan->least : plan->early;

        if (job->sets[i].spec.role && least > 0)
            roles[count++] = (struct role_minimum){job->sets[i].spec.role, least};
    }
    declaration->roles = roles;
    declaration->role_count = count;
}

void job_take_sets(const struct reading *reading, struct job_record *job,
                   const struct found_set *found, size_t count)
{
    struct arena *arena = reading->record->arena;
    struct job_set *sets = arena_alloc(arena, count, sizeof(*sets));

    for (size_t i = 0; i < count; i++)
        sets[i] = take_set(reading, job, &found[i]);
    job->sets = sets;
    job->set_count = count;
    set_roles(arena, job);
    if (job->queue)
        draw_outline(arena, job);
}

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
    if (kind->known)
        group_record_check_spec(reading, kind->known);
    if (kind->read)
        kind->read(reading, job);
    job->finished = reading->record->gone_by || job->succeeded || job->failed;
    declaration->sizing = SIZED_BY_EITHER;
    declaration->closed = job->finished;
    declaration->lingers = reading->store->mode == STORE_LIVE && !job->finished &&
                           json_get(reading->annotations, ANNOTATION_ENDED);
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

/* A PodGroup stays Muster's while its job has no pods, as it has none after a rollback. */
static void derive_job(struct store *store, struct record *record)
{
    struct job_record *job = (struct job_record *)record;

    if (job->kind->derive)
        job->kind->derive(store, job);

    const struct pod_spec *spec = job_grouped_spec(job);
    bool feeds = store->mode == STORE_LIVE && spec && !job->finished &&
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
