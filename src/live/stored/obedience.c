#include "live/stored/obedience.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "kube/follower.h"
#include "live/objects.h"
#include "live/stored/decree_format.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"

#define SWEEP_INTERVAL MINUTE

/* A follower does not say when it is refused, so until it has loaded it is looked at this often. */
#define LOAD_RECHECK (SECOND / 2)

/* A decree is removed when so many sweeps in a row found no gang for it. A gang may be away for
 * some minutes between two sets of pods. */
enum {
    IDLE_SWEEPS_MAX = 15
};

struct obedience {
    struct term *term;
    struct follower *follower;
    bool listed; /* The list under way has shown the ConfigMap. */
    bool loaded;
    struct arena *arena; /* Of what follows. */
    struct decree_book book;
    const char *version;
    int *idle_sweeps; /* For each decree. */
    struct alarm sweep;
    struct alarm recheck;
    struct write removal;
};

/* Counts carry over by an entry's name, or a busy ConfigMap would never be cleaned. */
static int *carry_over(const struct obedience *obedience, struct arena *arena,
                       const struct decree_book *book)
{
    int *idle_sweeps = arena_alloc(arena, book->count, sizeof(*idle_sweeps));
    struct map before = {0};

    for (size_t i = 0; i < obedience->book.count; i++)
        map_put(&before, obedience->book.names[i], &obedience->idle_sweeps[i]);
    for (size_t i = 0; i < book->count; i++) {
        const int *count = map_get(&before, book->names[i]);

        idle_sweeps[i] = count ? *count : 0;
    }
    map_clear(&before, NULL);
    return idle_sweeps;
}

static void take(struct obedience *obedience, const struct json *object)
{
    struct term *term = obedience->term;
    struct arena *arena = arena_create();
    struct decree_book book = decree_book_read(arena, json_get(object, "data"));

    for (size_t i = 0; i < book.fault_count; i++)
        log_write(term->replica.log, LOG_ERROR, "cannot read a decree", "error", book.faults[i],
                  NULL);
    cluster_set_decrees(term->replica.cluster, book.decrees, book.count);
    obedience->idle_sweeps = carry_over(obedience, arena, &book);
    obedience->version =
        arena_strdup(arena, json_string(json_at(object, "metadata.resourceVersion")));
    obedience->book = book;
    arena_destroy(obedience->arena);
    obedience->arena = arena;
    if (book.count > 0)
        alarm_set_sooner(&obedience->sweep, SWEEP_INTERVAL);
    term_wake(term);
}

static void on_list_begin(void *context)
{
    struct obedience *obedience = context;

    obedience->listed = false;
}

static void on_put(void *context, const struct json *object)
{
    struct obedience *obedience = context;

    obedience->listed = true;
    take(obedience, object);
}

static void on_remove(void *context, const struct json *object)
{
    (void)object;
    take(context, NULL);
}

static void on_list_end(void *context)
{
    struct obedience *obedience = context;

    if (!obedience->listed)
        take(obedience, NULL);
    obedience->loaded = true;
    alarm_stop(&obedience->recheck);
    term_wake(obedience->term);
}

static void recheck(void *context)
{
    struct obedience *obedience = context;

    if (obedience_is_ready(obedience))
        term_wake(obedience->term);
    else
        alarm_set(&obedience->recheck, LOAD_RECHECK);
}

static void sweep(void *context)
{
    struct obedience *obedience = context;
    const struct cluster *cluster = obedience->term->replica.cluster;
    const struct decree_book *book = &obedience->book;

    for (size_t i = 0; i < book->count; i++)
        obedience->idle_sweeps[i]++;
    for (size_t i = 0; i < cluster->gangs.count; i++) {
        for (enum decree_kind kind = 0; kind < DECREE_KIND_COUNT; kind++) {
            const struct decree *decree =
                cluster_find_decree(cluster, cluster->gangs.items[i], kind);

            if (decree)
                obedience->idle_sweeps[decree - book->decrees] = 0;
        }
    }
    if (book->count > 0) {
        writer_add(obedience->term->writer, &obedience->removal);
        alarm_set(&obedience->sweep, SWEEP_INTERVAL);
    }
}

/* It is on the precondition of the version, so that it cannot remove a decree just given again. */
static bool compose_removal(void *context, struct arena *arena, struct request *request)
{
    const struct obedience *obedience = context;
    const struct term *term = obedience->term;
    struct object_ref ref = {&kinds[KIND_CONFIG_MAP],
                             term->replica.namespace,
                             DECREES_CONFIG_MAP,
                             "",
                             obedience->version ? obedience->version : "",
                             NULL};
    struct buffer body = {0};
    struct json_writer json = {.out = &body};
    bool is_needed = false;

    json_open_object(&json, NULL);
    ref_open_metadata(&json, &ref);
    json_close_object(&json);
    json_open_object(&json, "data");
    for (size_t i = 0; i < obedience->book.count; i++) {
        if (obedience->idle_sweeps[i] >= IDLE_SWEEPS_MAX) {
            json_write_string(&json, obedience->book.names[i], NULL);
            is_needed = true;
        }
    }
    json_close_object(&json);
    json_close_object(&json);
    *request = ref_request(&ref, REQUEST_MERGE_PATCH, NULL, buffer_finish(&body, arena));
    return is_needed && !term->dry_run;
}

/* The watch shows a success, and the next sweep makes up for a failure. */
static void on_removal_answered(void *context, const struct reply *reply)
{
    const struct obedience *obedience = context;

    if (reply->outcome != REPLY_DONE && reply->status != STATUS_CONFLICT)
        log_write(obedience->term->replica.log, LOG_WARNING, "cannot remove spent decrees", "error",
                  reply->message, NULL);
}

struct obedience *obedience_create(struct term *term)
{
    static const struct follow_handlers handlers = {
        .list_begin = on_list_begin,
        .put = on_put,
        .remove = on_remove,
        .list_end = on_list_end,
        .absent = on_list_end,
    };
    struct obedience *obedience = xcalloc(1, sizeof(*obedience));
    const struct kind *kind = &kinds[KIND_CONFIG_MAP];
    struct io *io = term->replica.io;
    struct follow_target target = {
        .versions = kind->versions,
        .resource = kind->plural,
        .namespace = term->replica.namespace,
        .field_selector = "metadata.name=" DECREES_CONFIG_MAP,
    };

    obedience->term = term;
    obedience->sweep = (struct alarm){.io = io, .ring = sweep, .context = obedience};
    obedience->recheck = (struct alarm){.io = io, .ring = recheck, .context = obedience};
    obedience->removal = (struct write){
        .lane = LANE_GANG,
        .compose = compose_removal,
        .answered = on_removal_answered,
        .context = obedience,
    };
    obedience->follower = follower_create(term->replica.client, &target, &handlers, obedience);
    alarm_set(&obedience->recheck, LOAD_RECHECK);
    return obedience;
}

void obedience_destroy(struct obedience *obedience)
{
    cluster_set_decrees(obedience->term->replica.cluster, NULL, 0);
    follower_destroy(obedience->follower);
    write_cancel(&obedience->removal);
    alarm_stop(&obedience->sweep);
    alarm_stop(&obedience->recheck);
    arena_destroy(obedience->arena);
    free(obedience);
}

bool obedience_is_ready(const struct obedience *obedience)
{
    return obedience->loaded || follower_problem_status(obedience->follower) == STATUS_FORBIDDEN;
}
