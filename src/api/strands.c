#include "api/strands.h"

#include "api/jobs/jobs.h"
#include "api/nodes/marks.h"
#include "api/volcano/job.h"
#include "base/arena.h"
#include "base/buffer.h"

#define RESUBMIT "; submit it again for another scheduler"

static const char *own_scheduler_of(const struct store *store, const struct job_record *job)
{
    for (size_t i = 0; i < job->set_count; i++) {
        if (scheduler_is_own(store, job->sets[i].spec.scheduler))
            return job->sets[i].spec.scheduler;
    }
    return NULL;
}

static char *say_of_job(const struct record *job, const char *scheduler, bool runs,
                        struct arena *arena)
{
    return arena_printf(arena,
                        runs ? "%s %s/%s runs on, but names the scheduler %s, so no new pod of it "
                               "would get a node; let it finish first"
                             : "%s %s/%s names the scheduler %s, and would never start" RESUBMIT,
                        job->kind->id == KIND_VOLCANO_JOB ? "Volcano Job" : job->kind->name,
                        job->namespace, job->name, scheduler);
}

static void look_at_job(const struct store *store, const struct job_record *job,
                        struct arena *arena, struct list *texts)
{
    const struct record *record = &job->group.record;
    const char *scheduler = own_scheduler_of(store, job);

    if (job->finished || job->ended_by_muster || job_top(store, job) != job)
        return;
    if (scheduler)
        list_add(texts, say_of_job(record, scheduler, job_census(store, job).running > 0, arena));
    else if (job->suspended_by_muster)
        list_add(texts,
                 arena_printf(arena,
                              "%s %s/%s would stay suspended, since Muster is stopping it; wait "
                              "until it is resumed",
                              record->kind->name, record->namespace, record->name));
}

/* A task's template may name a scheduler of its own. */
static const char *own_scheduler_of_tasks(const struct store *store, const struct volcano_job *job)
{
    for (size_t i = 0; i < job->spec.task_count; i++) {
        if (scheduler_is_own(store, job->sets[i].spec.scheduler))
            return job->sets[i].spec.scheduler;
    }
    return NULL;
}

static void look_at_volcano_jobs(const struct store *store, struct arena *arena, struct list *texts)
{
    for (struct map_entry *entry = map_first(&store->tables[KIND_VOLCANO_JOB].records); entry;
         entry = map_next(entry)) {
        const struct volcano_job *job = map_value(entry);
        const struct record *record = &job->group.record;
        const char *scheduler = own_scheduler_of_tasks(store, job);

        if (scheduler && job->phase < PHASE_ABORTING && !record->gone_by)
            list_add(texts, say_of_job(record, scheduler, job->phase == PHASE_RUNNING, arena));
    }
}

/* Returns what is to be said of a pod that is under no job, or NULL. */
static char *say_of_pod(const struct store *store, const struct pod_record *pod,
                        struct arena *arena)
{
    const struct controller *owner = &pod->controller;
    const char *namespace = pod->record.namespace;

    if (!pod_record_is_live(pod) || !scheduler_is_own(store, pod->spec.scheduler) ||
        job_find(store, namespace, &pod->spec.job) ||
        (owner->name && volcano_job_find(store, namespace, owner)))
        return NULL;
    if (owner->name)
        return arena_printf(arena,
                            "%s %s/%s names the scheduler %s, so no new pod of it would get a "
                            "node; change its template",
                            owner->kind, namespace, owner->name, pod->spec.scheduler);
    if (pod->node)
        return NULL;
    return arena_printf(arena, "Pod %s/%s names the scheduler %s, and would never start" RESUBMIT,
                        namespace, pod->record.name, pod->spec.scheduler);
}

static void look_at_pods(const struct store *store, struct arena *arena, struct list *texts)
{
    struct map said = {0};

    for (struct map_entry *entry = map_first(&store->tables[KIND_POD].records); entry;
         entry = map_next(entry)) {
        char *text = say_of_pod(store, map_value(entry), arena);

        if (text && !map_put(&said, text, text))
            list_add(texts, text);
    }
    map_clear(&said, NULL);
}

static void look_at_nodes(const struct store *store, struct arena *arena, struct list *texts)
{
    for (struct map_entry *entry = map_first(store_marked_nodes(store)); entry;
         entry = map_next(entry)) {
        struct buffer text = {0};

        buffer_printf(&text,
                      "Node %s would keep the marks of a held node; then run: ", map_key(entry));
        marks_write_removal(&text, store, map_key(entry));
        list_add(texts, buffer_finish(&text, arena));
    }
}

void strands_find(const struct store *store, struct arena *arena, struct list *texts)
{
    for (size_t i = 0; i < job_kind_count; i++) {
        const struct map *jobs = &store->tables[job_kinds[i].dialect.kind].records;

        for (struct map_entry *entry = map_first(jobs); entry; entry = map_next(entry))
            look_at_job(store, map_value(entry), arena, texts);
    }
    look_at_volcano_jobs(store, arena, texts);
    look_at_pods(store, arena, texts);
    look_at_nodes(store, arena, texts);
}
