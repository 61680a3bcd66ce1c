/* The pods that a plan gives a job which has none, named and ranked as its operator would. */
#include <string.h>

#include "api/expand.h"
#include "api/groups.h"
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

/* Makes the pods of one set, for a job or one of its groups, whose name is `stem`. */
static void expand_set(struct store *store, struct job_record *job, const struct job_set *set,
                       const char *stem, const struct link *link)
{
    const struct set_plan *plan = &set->plan;
    struct pod_set pods = {
        .prefix = arena_printf(store->scratch, "%s%s", stem, plan->suffix),
        .count = plan->per_job ? plan->per_job : plan->count,
        .first_index = plan->first_index,
        .unnumbered = plan->unnumbered,
        .spec = set->spec,
    };

    if (pods.spec.link.dialect == &job->kind->dialect)
        pods.spec.link = *link;
    if (!plan->per_job)
        expand_job(store, &job->group, &pods, 1);
    for (int index = 0; index * plan->per_job < plan->count && plan->per_job; index++) {
        pods.prefix = arena_printf(store->scratch, "%s%s-%d", stem, plan->suffix, index);
        pods.spec.rank.job_index = index;
        expand_job(store, &job->group, &pods, 1);
    }
}

static void expand_sets(struct store *store, struct job_record *job, const char *stem,
                        const struct link *link)
{
    for (size_t i = 0; i < job->set_count; i++)
        expand_set(store, job, &job->sets[i], stem, link);
}

static void expand_groups(struct store *store, struct job_record *job)
{
    const struct record *record = &job->group.record;

    for (int index = 0; index < job->groups; index++) {
        struct link link = {&job->kind->dialect, record->name,
                            arena_printf(store->scratch, "%d", index), NULL};

        /* The group's copy of the link lasts as long as the pods. */
        expand_sets(store, job, arena_printf(store->scratch, "%s-%d", record->name, index),
                    &group_touch(store, record->namespace, &link)->link);
    }
}

static bool is_too_large(const struct store *store, const struct job_record *job)
{
    size_t total = 0;

    for (size_t i = 0; i < job->set_count; i++)
        total += (size_t)job->sets[i].plan.count;
    if (total <= GANG_SIZE_MAX && job->kind->group_label)
        total *= (size_t)job->groups;
    return total > GANG_SIZE_MAX || store->expanded.count + total > EXPANDED_MAX;
}

void job_expand(struct store *store, struct group_record *record)
{
    struct job_record *job = (struct job_record *)record;

    if (job_parent(store, job) || job_census(store, job).pods > 0)
        return;
    record->too_large = is_too_large(store, job);
    if (record->too_large)
        return;

    struct link link = find_pod_group(store, job);

    if (!link.dialect)
        link = (struct link){.dialect = &job->kind->dialect, .name = record->record.name};
    if (job->kind->group_label)
        expand_groups(store, job);
    else
        expand_sets(store, job, record->record.name, &link);
}
