#include "api/jobs/expand.h"

#include "api/gangs/groups.h"
#include "api/jobs/job_kinds.h"
#include "base/arena.h"
#include "base/buffer.h"

void expand_undo(struct store *store)
{
    while (store->expanded.count)
        record_retire(store, list_pop(&store->expanded));
}

static void expand_dialect(struct store *store, const struct dialect *dialect)
{
    const struct map *jobs = &store->tables[dialect->kind].records;

    for (struct map_entry *entry = map_first(jobs); entry; entry = map_next(entry)) {
        struct group_record *job = map_value(entry);

        job->too_large = false;
        group_record_touch(store, &job->record);
        if (!job->declaration.closed)
            dialect->expand(store, job);
    }
}

void expand_jobs(struct store *store)
{
    if (store->mode != STORE_PLAN)
        return;
    for (size_t i = 0; dialects[i]; i++) {
        if (dialects[i]->expand)
            expand_dialect(store, dialects[i]);
    }
    for (size_t i = 0; i < job_kind_count; i++)
        expand_dialect(store, &job_kinds[i].dialect);
}

static struct labels with_job_index(struct store *store, const struct pod_spec *spec,
                                    struct arena *arena)
{
    const struct labels *given = &spec->labels;
    struct label *all = arena_alloc(store->scratch, given->count + 1, sizeof(*all));

    if (labels_find(given, LABEL_JOB_INDEX))
        return *given;
    for (size_t i = 0; i < given->count; i++)
        all[i] = given->items[i];
    all[given->count] =
        (struct label){LABEL_JOB_INDEX, arena_printf(store->scratch, "%d", spec->rank.job_index)};
    return labels_make(store->strings, arena, all, given->count + 1);
}

static void make_pod(struct store *store, const struct record *job, const struct pod_set *set,
                     int index)
{
    struct record *record = record_create(&kinds[KIND_POD]);
    struct pod_record *pod = (struct pod_record *)record;
    struct buffer api_version = {0};

    record->namespace = job->namespace;
    record->name = set->unnumbered && index == 0
                       ? arena_strdup(record->arena, set->prefix)
                       : arena_printf(record->arena, "%s-%d", set->prefix, index);
    record->created = job->created;
    record->sequence = job->sequence;
    kind_write_api_version(&api_version, job->kind);
    pod->controller = (struct controller){buffer_finish(&api_version, record->arena),
                                          job->kind->name, job->name, job->uid};
    pod->spec = set->spec;
    pod->spec.rank.pod_index = index;
    if (set->names_job)
        pod->spec.labels = with_job_index(store, &set->spec, record->arena);
    pod->started = job->created;
    pod->expanded = true;
    list_add(&store->expanded, pod);
    if (!record_find(store, KIND_POD, record->namespace, record->name))
        pod_derive(store, record);
}

void expand_job(struct store *store, struct group_record *job, const struct pod_set *sets,
                size_t count)
{
    size_t total = 0;

    for (size_t i = 0; i < count; i++)
        total += (size_t)sets[i].count;
    job->too_large = total > GANG_SIZE_MAX || store->expanded.count + total > EXPANDED_MAX;
    for (size_t i = 0; i < count && !job->too_large; i++) {
        for (int index = 0; index < sets[i].count; index++)
            make_pod(store, &job->record, &sets[i], sets[i].first_index + index);
    }
}
