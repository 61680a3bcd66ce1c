/* From a pod up to its top job, and from a job down to its pods. */
#include "api/jobs/parts.h"
#include "base/number.h"
#include "base/timestamp.h"

static struct job_link trace_by_label(const struct labels *labels)
{
    for (const struct job_kind *kind = job_kinds; kind < job_kinds + job_kind_count; kind++) {
        const char *name = kind->by_label ? labels_find(labels, kind->name_label) : NULL;

        if (name && *name)
            return (struct job_link){kind, name, ""};
    }
    return (struct job_link){0};
}

void job_trace(const struct reading *reading, struct pod_record *pod)
{
    const struct job_kind *kind = job_kind_of_owner(&pod->controller);
    struct pod_spec *spec = &pod->spec;

    spec->job = kind ? (struct job_link){kind, pod->controller.name, pod->controller.uid}
                     : trace_by_label(&spec->labels);
    kind = spec->job.kind;
    if (!kind)
        return;
    tie_add(reading, kind->dialect.kind, spec->job.name);
    if (kind->role_of && !spec->role) {
        spec->role = reading_intern(reading, kind->role_of(spec));
        spec->rank.leads = role_leads(spec->role);
    }
    if (spec->link.dialect)
        return;
    spec->link = (struct link){
        .dialect = &kind->dialect,
        .name = spec->job.name,
        .part = kind->group_label ? labels_find(&spec->labels, kind->group_label) : NULL,
    };
}

const struct job_record *job_find(const struct store *store, const char *namespace,
                                  const struct job_link *link)
{
    const struct job_record *job =
        link->kind ? record_find(store, link->kind->dialect.kind, namespace, link->name) : NULL;

    return job && uids_agree(job->group.record.uid, link->uid) ? job : NULL;
}

const struct job_record *job_parent(const struct store *store, const struct job_record *job)
{
    return job_find(store, job->group.record.namespace, &job->parent);
}

bool job_may_come(const struct store *store, const struct job_link *link)
{
    return link->kind && store->mode == STORE_LIVE &&
           !store_is_absent(store, &kinds[link->kind->dialect.kind]);
}

const struct job_link *job_awaited_parent(const struct store *store, const struct job_record *job)
{
    return job_may_come(store, &job->parent) && !job_parent(store, job) ? &job->parent : NULL;
}

const struct job_record *job_top(const struct store *store, const struct job_record *job)
{
    const struct job_record *parent = job ? job_parent(store, job) : NULL;

    return parent ? job_top(store, parent) : job;
}

static const struct job_record *job_of(const struct store *store, const struct pod_record *pod)
{
    return job_find(store, pod->record.namespace, &pod->spec.job);
}

const struct job_record *job_holding_back(const struct store *store, const struct pod_record *pod)
{
    const struct job_record *job = job_of(store, pod);

    /* Kueue suspends a job only until it is admitted, which is what a plan decides. */
    if (job && store->mode == STORE_PLAN && job_top(store, job)->queue)
        return NULL;
    while (job && !job->suspended)
        job = job_parent(store, job);
    return job;
}

bool job_counts_eviction(const struct store *store, const struct pod_record *pod)
{
    const struct job_record *job = job_of(store, pod);

    return pod->spec.job.kind && !(job && job->ignores_disruptions);
}

struct deadline job_deadline(const struct store *store, const struct pod_record *pod)
{
    struct deadline deadline = {0};

    for (const struct job_record *job = job_of(store, pod); job; job = job_parent(store, job)) {
        deadline.after = time_earlier(deadline.after, job->deadline.after);
        deadline.at = time_earlier(deadline.at, job->deadline.at);
    }
    return deadline;
}

static bool leads_to(const struct job_link *link, const struct job_record *job)
{
    return link->kind == job->kind && uids_agree(link->uid, job->group.record.uid);
}

static void count_pod(const struct pod_record *pod, struct job_census *census)
{
    census->pods++;
    if (pod_record_is_finished(pod))
        return;
    census->unfinished++;
    census->running += pod->phase == POD_RUNNING && !pod->record.gone_by;
    census->gone_by =
        max64(census->gone_by, pod->record.gone_by ? pod->record.gone_by : TIME_NEVER);
}

static void count_under(const struct store *store, const struct job_record *job,
                        struct job_census *census)
{
    const struct record *record = &job->group.record;
    const struct tie *tie = tie_first(store, record->kind->id, record->namespace, record->name);

    for (; tie; tie = tie->next) {
        const struct pod_record *pod = (const struct pod_record *)tie->record;
        const struct job_record *child = (const struct job_record *)tie->record;

        if (tie->record->retired)
            continue;
        if (tie->record->kind->id == KIND_POD && leads_to(&pod->spec.job, job))
            count_pod(pod, census);
        else if (tie->record->kind->type == &job_type && leads_to(&child->parent, job))
            count_under(store, child, census);
    }
}

struct job_census job_census(const struct store *store, const struct job_record *job)
{
    struct job_census census = {0};

    count_under(store, job, &census);
    return census;
}

static struct job_view view_of(const struct store *store, const struct job_record *job)
{
    return (struct job_view){
        .ref = record_ref(&job->group.record),
        .suspend_path = job->kind->suspend,
        .queued = job_is_queued(store, job),
        .suspended = job->suspended,
        .suspended_by_muster = job->suspended_by_muster,
        .suspension_seen = job->suspension_seen,
        .finished = job->finished,
        .pods_gone_by = job_census(store, job).gone_by,
    };
}

bool store_find_job(const struct store *store, const struct object_ref *ref, struct job_view *view)
{
    struct job_link link = {job_kind_of(ref->kind), ref->name, ref->uid};
    const struct job_record *job = job_find(store, ref->namespace, &link);

    if (job)
        *view = view_of(store, job);
    return job;
}

struct object_ref store_pod_job(const struct store *store, const struct pod *pod)
{
    const struct pod_record *record = pod->record;
    const struct job_record *top = job_top(store, job_of(store, record));
    const struct job_link *missing = top ? job_awaited_parent(store, top) : &record->spec.job;

    if (!missing)
        return top->can_suspend ? record_ref(&top->group.record) : (struct object_ref){0};
    if (!job_may_come(store, missing) || !missing->kind->suspend)
        return (struct object_ref){0};

    const struct kind *kind = &kinds[missing->kind->dialect.kind];

    return (struct object_ref){
        .kind = kind,
        .namespace = record->record.namespace,
        .name = missing->name,
        .uid = missing->uid,
        .version = "",
        .served = store_served(store, kind),
    };
}

size_t store_suspended_count(const struct store *store)
{
    return store->suspended.count;
}

struct job_view store_suspended_job(const struct store *store, size_t index)
{
    return view_of(store, store->suspended.items[index]);
}
