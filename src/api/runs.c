#include "api/runs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/pods/pods.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/number.h"
#include "base/timestamp.h"

/* What is known of the run under way. It is zeroed when that ends. */
struct figures {
    int64_t submit;
    int64_t start;
    int64_t limit;
    int64_t gpus;
    int64_t most_gpus;
    size_t pods;
    bool ran;   /* A pod was seen running. */
    bool whole; /* It was more than an attempt to start. */
};

/* What runs. It is kept while its group object is, to tell a first run from a later one. */
struct runner {
    struct arena *arena;
    const char *key;
    const char *id;
    struct object_ref object; /* Its `kind` is NULL if there is none. */
    bool has_run;
    bool changed;
    struct figures run;
};

struct member {
    struct runner *runner;
    int64_t gpus;
};

struct runs {
    struct map runners;
    struct map members; /* By the pod's UID. */
    struct list changed;
    size_t prune_at; /* How many runners there may be before those that are over are dropped. */
};

void store_follow_runs(struct store *store)
{
    store->runs = xcalloc(1, sizeof(*store->runs));
}

static void free_runner(void *runner)
{
    arena_destroy(((struct runner *)runner)->arena);
}

void runs_destroy(struct store *store)
{
    if (!store->runs)
        return;
    map_clear(&store->runs->members, free);
    map_clear(&store->runs->runners, free_runner);
    list_free(&store->runs->changed);
    free(store->runs);
}

static const struct group_record *object_of(const struct store *store, const struct pod_record *pod)
{
    const struct link *link = &pod->spec.link;

    if (!link->dialect || !kinds[link->dialect->kind].namespaced)
        return NULL;
    return record_find(store, link->dialect->kind, pod->record.namespace, link->name);
}

static struct runner *runner_of(struct store *store, const struct pod_record *pod)
{
    const struct link *link = &pod->spec.link;
    const struct group_record *object = object_of(store, pod);
    const char *id = arena_printf(store->scratch, "%s/%s", pod->record.namespace,
                                  link->dialect ? link->name : pod->record.name);
    const char *key =
        !link->dialect
            ? pod->record.uid
            : arena_printf(store->scratch, "%s %s %s %s", link->dialect->prefix, id,
                           link->part ? link->part : "", link->replica ? link->replica : "");
    struct runner *runner = map_get(&store->runs->runners, key);

    if (!runner) {
        struct arena *arena = arena_create();

        runner = arena_alloc(arena, 1, sizeof(*runner));
        *runner = (struct runner){
            .arena = arena, .key = arena_strdup(arena, key), .id = arena_strdup(arena, id)};
        map_put(&store->runs->runners, key, runner);
    }
    if (object && (!runner->object.kind || strcmp(runner->object.uid, object->record.uid) != 0)) {
        runner->object = (struct object_ref){
            .kind = object->record.kind,
            .namespace = arena_strdup(runner->arena, object->record.namespace),
            .name = arena_strdup(runner->arena, object->record.name),
            .uid = arena_strdup(runner->arena, object->record.uid),
        };
        runner->has_run = false;
    }
    return runner;
}

static int64_t limit_in(const struct notes *notes, enum meaning meaning)
{
    const struct note *note = notes_find(notes, meaning);
    int64_t number = 0;
    struct error err;

    return note && note_parse(note, &number, &err) == 0 ? number : 0;
}

static int64_t noted_limit(const struct notes *notes)
{
    return time_earlier(limit_in(notes, NOTE_LIMIT), limit_in(notes, NOTE_KUEUE_LIMIT) * SECOND);
}

/* Another scheduler's pod is in no gang, so its limit is read here. */
static int64_t limit_of(const struct store *store, const struct pod_record *pod,
                        const struct gang *gang)
{
    const struct group_record *object = object_of(store, pod);
    int64_t limit = gang ? gang->facts.timing.limit : 0;

    if (!limit && object)
        limit = noted_limit(&object->declaration.notes);
    if (!limit)
        limit = noted_limit(&pod->spec.notes);
    return time_earlier(limit, deadline_of_pod(store, pod).after);
}

static void note_change(struct runs *runs, struct runner *runner)
{
    if (!runner->changed)
        list_add(&runs->changed, runner);
    runner->changed = true;
}

static struct member *join(struct store *store, const struct pod_record *pod)
{
    struct member *member = xcalloc(1, sizeof(*member));
    struct runner *runner = runner_of(store, pod);
    const struct group_record *object = object_of(store, pod);
    struct figures *run = &runner->run;

    *member = (struct member){runner, amounts_get(&pod->shape->requests, pod->shape->accelerator)};
    map_put(&store->runs->members, pod->record.uid, member);
    run->pods++;
    run->gpus = add_saturating(run->gpus, member->gpus);
    run->submit = time_earlier(run->submit, pod->record.created);
    /* Under Kueue and Volcano a job waits before it has any pods. */
    if (object && !runner->has_run)
        run->submit = time_earlier(run->submit, object->record.created);
    return member;
}

static void leave(struct runs *runs, const struct pod_record *pod)
{
    struct member *member = map_remove(&runs->members, pod->record.uid);

    if (!member)
        return;

    struct figures *run = &member->runner->run;

    run->pods--;
    run->gpus -= member->gpus;
    run->whole &= run->ran || !pod->refused;
    note_change(runs, member->runner);
    free(member);
}

/* Returns whether the pod's gang, if it has one, has its minimum bound. */
static bool is_whole(const struct pod_record *pod)
{
    const struct group *group = pod->group;
    int bound = 0;

    if (!group || !group->gang)
        return true;
    for (size_t i = 0; i < group->members.count; i++)
        bound += ((const struct pod_record *)group->members.items[i])->node != NULL;
    return bound >= group->gang->facts.minimum;
}

void runs_note_pod(struct store *store, const struct pod_record *pod)
{
    if (!store->runs || !pod->node || !pod->shape->accelerator)
        return;
    if (pod_record_is_finished(pod)) {
        leave(store->runs, pod);
        return;
    }

    struct member *member = map_get(&store->runs->members, pod->record.uid);
    struct runner *runner = (member ? member : join(store, pod))->runner;
    struct figures *run = &runner->run;

    run->ran |= pod->phase == POD_RUNNING;
    if (pod->phase == POD_RUNNING)
        run->start = time_earlier(run->start, pod->started);
    run->limit = max64(run->limit, limit_of(store, pod, pod->group ? pod->group->gang : NULL));
    /* Once for each sync, since it looks at every member. */
    if (!runner->changed)
        run->whole = run->whole || is_whole(pod);
    note_change(store->runs, runner);
}

void runs_forget_pod(struct store *store, const struct pod_record *pod)
{
    if (!store->runs)
        return;

    const struct record *next =
        record_find(store, KIND_POD, pod->record.namespace, pod->record.name);

    if (!next || strcmp(next->uid, pod->record.uid) != 0)
        leave(store->runs, pod);
}

static void write_run(struct buffer *out, const struct runner *runner, int64_t end)
{
    const struct figures *run = &runner->run;

    escape_csv(out, runner->id);
    buffer_printf(out, ",%" PRId64 ",%" PRId64 ",%" PRId64 ",", run->submit / SECOND,
                  max64((end - run->start) / SECOND, 1), run->most_gpus);
    if (run->limit)
        buffer_printf(out, "%" PRId64, (run->limit + SECOND - 1) / SECOND);
    buffer_add(out, "\n");
}

static bool is_over(const struct store *store, const struct runner *runner)
{
    const struct object_ref *object = &runner->object;

    return runner->run.pods == 0 &&
           (!object->kind ||
            !record_find(store, object->kind->id, object->namespace, object->name));
}

static void prune(struct store *store)
{
    struct map *runners = &store->runs->runners;
    struct map_entry *entry = map_first(runners);

    while (entry) {
        struct runner *runner = map_value(entry);

        entry = map_next(entry);
        if (is_over(store, runner))
            free_runner(map_remove(runners, runner->key));
    }
    store->runs->prune_at = 2 * map_count(runners);
}

void store_write_runs(struct store *store, int64_t now, struct buffer *out)
{
    struct runs *runs = store->runs;

    for (size_t i = 0; i < runs->changed.count; i++) {
        struct runner *runner = runs->changed.items[i];
        struct figures *run = &runner->run;

        runner->changed = false;
        run->start = time_earlier(run->start, now);
        run->most_gpus = max64(run->most_gpus, run->gpus);
        if (run->pods > 0)
            continue;
        if (run->whole)
            write_run(out, runner, now);
        runner->has_run |= run->whole;
        *run = (struct figures){0};
    }
    runs->changed.count = 0;
    if (map_count(&runs->runners) > runs->prune_at)
        prune(store);
}
