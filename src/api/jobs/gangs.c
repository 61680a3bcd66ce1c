/* The gang of a top job: which pods are in it, and how many it needs. */
#include <limits.h>

#include "api/gangs/groups.h"
#include "api/jobs/parts.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/number.h"

bool job_is_queued(const struct store *store, const struct job_record *job)
{
    return job->queue && kueue_is_served(store) && !job->parent.kind;
}

static bool names_muster(const struct store *store, const struct job_record *job)
{
    for (size_t i = 0; i < job->set_count; i++) {
        if (scheduler_is_own(store, job->sets[i].spec.scheduler))
            return true;
    }
    return false;
}

static bool has_minimum(const struct job_record *job)
{
    for (size_t i = 0; i < job->set_count; i++) {
        if (notes_find(&job->sets[i].spec.notes, NOTE_MIN_MEMBERS))
            return true;
    }
    return notes_find(&job->group.declaration.notes, NOTE_MIN_MEMBERS);
}

/* The webhook has yet to see a job that is only in a file. */
static bool will_be_routed(const struct store *store, const struct job_record *job)
{
    return store->mode == STORE_PLAN && !*job->group.record.version &&
           job_is_routed(store, job, store->scratch);
}

/* A plan shows what Muster would do, and only a batch/v1 Job has uses that are no gang. */
static bool asks_to_be_gang(const struct store *store, const struct job_record *job)
{
    return job->queue || has_minimum(job) || will_be_routed(store, job) ||
           (store->mode == STORE_PLAN && job->kind->dialect.kind != KIND_JOB);
}

bool job_resolve(const struct store *store, const struct pod_record *pod, struct link *link)
{
    const struct job_record *top =
        job_top(store, job_find(store, pod->record.namespace, &pod->spec.job));
    const struct job_link *missing = top ? job_awaited_parent(store, top) : &pod->spec.job;

    /* The pods of an operator whose objects cannot be had are on their own. */
    if (!top && missing->kind != job_kinds && !job_may_come(store, missing))
        return false;
    if (missing) {
        /* The UID keeps it out of the group of a later job of that name. */
        *link = (struct link){&missing->kind->dialect, missing->name,
                              missing->kind->group_label ? link->part : missing->uid, NULL};
    } else {
        link->dialect = &top->kind->dialect;
        link->name = top->group.record.name;
    }
    return scheduler_is_own(store, pod->spec.scheduler) || (top && asks_to_be_gang(store, top));
}

static int count_members(const struct group *group, const char *role)
{
    int count = 0;

    for (size_t i = 0; i < group->members.count; i++)
        count += ((const struct pod_record *)group->members.items[i])->spec.role == role;
    return count;
}

bool job_set_is_to_come(const struct group *group, const struct job_set *set)
{
    const struct set_plan *plan = &set->plan;

    return plan->early < plan->least && count_members(group, set->spec.role) <= plan->early;
}

/* Counts those of one set, or with NULL of all. */
static int count_succeeded(const struct group *group, const struct job_set *set)
{
    int count = 0;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        count += pod->phase == POD_SUCCEEDED && (!set || pod->spec.role == set->spec.role);
    }
    return count;
}

/* Returns how many pods of the sets before `end` have succeeded beyond what those sets need. They
 * count toward the minimum, and must not stand in for the pods of a later stage. */
static int64_t count_surplus(const struct group *group, const struct job_set *set,
                             const struct job_set *end)
{
    int64_t surplus = 0;

    for (; set < end; set++)
        surplus += max64(count_succeeded(group, set) - set->plan.least, 0);
    return surplus;
}

/* Pods that their operator makes only once others run count from when the first of them is there.
 * To wait for them sooner would be to wait for ever. */
int job_minimum(const struct group *group, const struct job_record *job)
{
    int64_t needed = 0;
    int64_t to_come = 0;
    const struct job_set *latest = job->sets; /* The last of the later stages that has come. */

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        const struct set_plan *plan = &set->plan;

        needed += plan->least;
        if (job_set_is_to_come(group, set))
            to_come += plan->least - plan->early;
        else if (plan->early < plan->least)
            latest = set;
    }
    needed += count_surplus(group, job->sets, latest) - to_come;
    if (job->minimum > 0)
        needed = to_come ? min64(job->minimum, needed) : job->minimum;
    /* A Job's own count of what has succeeded lags behind its pods. */
    if (job->completions >= 0)
        needed = min64(needed, job->completions - count_succeeded(group, NULL));
    return (int)min64(needed, INT_MAX);
}

static bool is_closed(const struct store *store, const struct job_record *job)
{
    bool in_line = job_is_queued(store, job) && !job->ended_by_muster;
    bool parked = job->suspended && !job->suspended_by_muster && !in_line;

    if (job->finished || (job_pod_count(job) == 0 && !job->group.declaration.findings.invalid))
        return true;
    return parked && store->mode == STORE_LIVE;
}

/* Returns the job whose sets say what `job` needs. A child keeps those that it was made with. */
static const struct job_record *sizing_job(const struct store *store, const struct job_record *job)
{
    const struct record *record = &job->group.record;
    const struct kind *kind = job->kind->sized_by;
    const struct job_record *child =
        kind ? record_find(store, kind->id, record->namespace, record->name) : NULL;

    return child && job_parent(store, child) == job ? child : job;
}

/* Returns whether the job's gang is Muster's even while it has no pods. */
static bool is_awaited(const struct group *group, const struct job_record *job)
{
    const struct store *store = group->store;
    bool planning = store->mode == STORE_PLAN;

    if (group->link.part)
        return false;
    if (job->group.too_large || (planning && job->group.declaration.findings.invalid))
        return true;
    if (planning || job->kind->group_label)
        return false;
    return job_is_queued(store, job) || (names_muster(store, job) && !job_grouped_spec(job));
}

/* A plan places its pods all the same, to show what Muster would do. */
static void check_reach(const struct store *store, const struct job_record *job,
                        struct findings *findings)
{
    struct finding unreached = {
        .text = "its pods reach Muster only if its templates have schedulerName: muster, or its "
                "operator gives them a scheduler that is taken over",
        .next = findings->warnings,
    };
    bool reached = job->queue || job->kind == job_kinds || job->set_count == 0 ||
                   names_muster(store, job) || will_be_routed(store, job) ||
                   (job->given_scheduler && take_over_of_scheduler(job->given_scheduler));

    for (size_t i = 0; i < job->set_count && !reached; i++)
        reached = take_over_of_scheduler(job->sets[i].spec.scheduler);
    if (!reached)
        findings->warnings = arena_copy(store->scratch, &unreached, 1, sizeof(unreached));
}

bool job_declare(const struct group *group, struct declaration *declaration)
{
    const struct store *store = group->store;
    const struct job_record *job =
        record_find(store, group->link.dialect->kind, group->namespace, group->link.name);

    if (!job || (group->link.part && !job->kind->group_label) || job_parent(store, job) ||
        job_awaited_parent(store, job) || !group_record_declare(group, declaration))
        return false;

    const struct job_record *sizing = sizing_job(store, job);
    const struct declaration *sized = &sizing->group.declaration;

    declaration->minimum = job_minimum(group, sizing);
    declaration_set_roles(declaration, sized->roles, sized->role_count);
    declaration->lingers = store->mode == STORE_LIVE && job->ended_by_muster && !job->finished;
    declaration->closed = is_closed(store, job);
    declaration->awaited = is_awaited(group, job);
    if (store->mode == STORE_PLAN)
        check_reach(store, job, &declaration->findings);
    return true;
}
