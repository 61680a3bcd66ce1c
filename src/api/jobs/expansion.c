/* The pods that a plan gives a job which has none, named and ranked as its operator would. */
#include <string.h>

#include "api/gangs/groups.h"
#include "api/jobs/expand.h"
#include "api/jobs/parts.h"
#include "base/alloc.h"
#include "base/arena.h"

/* Returns the PodGroup that the job's operator has made for it; its dialect is NULL if none. */
static struct link find_pod_group(struct store *store, const struct job_record *job)
{
    static const struct dialect *const made[] = {&volcano_dialect, &coscheduling_dialect};
    const struct record *record = &job->group.record;
    const char *pattern = job->kind->pod_group;

    if (!pattern)
        return (struct link){0};

    int before = (int)strcspn(pattern, "*");
    const char *name = arena_printf(store->scratch, "%.*s%s%s", before, pattern, record->name,
                                    pattern + before + 1);

    for (size_t i = 0; i < ARRAY_LEN(made); i++) {
        const struct record *found = record_find(store, made[i]->kind, record->namespace, name);

        if (found)
            return (struct link){.dialect = made[i], .name = found->name};
    }
    return (struct link){0};
}

/* Makes the pods of one child Job or group of a set, or with `copy` 0 of a set that has none. */
static void expand_copy(struct store *store, struct job_record *job, const struct job_set *set,
                        const char *prefix, int copy, const struct link *link)
{
    const struct set_plan *plan = &set->plan;
    struct pod_set pods = {
        .prefix = prefix,
        .count = plan->per_job ? plan->per_job : plan->count,
        .first_index = plan->first_index,
        .unnumbered = plan->unnumbered,
        .names_job = plan->per_job && job->queue,
        .spec = set->apart ? set->apart[copy] : set->spec,
    };

    pods.spec.rank.job_index = copy;
    if (pods.spec.link.dialect == &job->kind->dialect)
        pods.spec.link = *link;
    expand_job(store, &job->group, &pods, 1);
}

static void expand_set(struct store *store, struct job_record *job, const struct job_set *set,
                       const struct link *link)
{
    const struct set_plan *plan = &set->plan;
    const char *prefix = arena_printf(store->scratch, "%s%s", job->group.record.name, plan->suffix);

    /* What comes later and is not needed has no bearing on whether the gang starts, unless a
     * queue admits all of it at once. */
    if (plan->least == 0 && plan->early == 0 && !job_is_queued(store, job))
        return;
    if (!plan->per_job)
        expand_copy(store, job, set, prefix, 0, link);
    for (int copy = 0; plan->per_job && copy < plan->count / plan->per_job; copy++)
        expand_copy(store, job, set, arena_printf(store->scratch, "%s-%d", prefix, copy), copy,
                    link);
}

static void expand_group(struct store *store, struct job_record *job, int index)
{
    const struct record *record = &job->group.record;
    const char *prefix = arena_printf(store->scratch, "%s-%d", record->name, index);
    struct link link = {&job->kind->dialect, record->name, strrchr(prefix, '-') + 1, NULL};
    /* The group's copy of the link lasts as long as the pods. */
    const struct link *kept = &group_touch(store, record->namespace, &link)->link;

    for (size_t i = 0; i < job->set_count; i++)
        expand_copy(store, job, &job->sets[i], prefix, index, kept);
}

static bool is_too_large(const struct store *store, const struct job_record *job)
{
    int64_t total = job_pod_count(job);

    if (total <= GANG_SIZE_MAX && job->kind->group_label)
        total *= job->groups;
    return total > GANG_SIZE_MAX || store->expanded.count + (size_t)total > EXPANDED_MAX;
}

void job_expand(struct store *store, struct group_record *record)
{
    struct job_record *job = (struct job_record *)record;

    if (job->finished || job_parent(store, job) || job_census(store, job).pods > 0)
        return;
    record->too_large = is_too_large(store, job);
    if (record->too_large)
        return;

    struct link link = find_pod_group(store, job);

    if (!link.dialect)
        link = (struct link){.dialect = &job->kind->dialect, .name = record->record.name};
    for (int index = 0; index < job->groups; index++)
        expand_group(store, job, index);
    for (size_t i = 0; i < job->set_count && !job->kind->group_label; i++)
        expand_set(store, job, &job->sets[i], &link);
}
