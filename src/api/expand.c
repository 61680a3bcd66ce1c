#include "api/expand.h"

#include "api/groups.h"
#include "base/arena.h"
#include "base/buffer.h"

void expand_undo(struct store *store)
{
    while (store->expanded.count)
        record_retire(store, list_pop(&store->expanded));
}

void expand_jobs(struct store *store)
{
    for (size_t i = 0; store->mode == STORE_PLAN && dialects[i]; i++) {
        if (!dialects[i]->expand)
            continue;

        const struct map *jobs = &store->tables[dialects[i]->kind].records;

        for (struct map_entry *entry = map_first(jobs); entry; entry = map_next(entry)) {
            struct group_record *job = map_value(entry);

            job->too_large = false;
            group_record_touch(store, &job->record);
            if (!job->declaration.closed)
                dialects[i]->expand(store, job);
        }
    }
}

static void make_pod(struct store *store, const struct record *job, const struct pod_set *set,
                     int index)
{
    struct record *record = record_create(&kinds[KIND_POD]);
    struct pod_record *pod = (struct pod_record *)record;
    struct buffer api_version = {0};

    record->namespace = job->namespace;
    record->name = arena_printf(record->arena, "%s-%d", set->prefix, index);
    record->created = job->created;
    record->sequence = job->sequence;
    kind_write_api_version(&api_version, job->kind);
    pod->controller = (struct controller){buffer_finish(&api_version, record->arena),
                                          job->kind->name, job->name, job->uid};
    pod->spec = set->spec;
    pod->spec.rank.pod_index = index;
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
            make_pod(store, &job->record, &sets[i], index);
    }
}
