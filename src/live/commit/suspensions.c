#include "live/commit/suspensions.h"

#include <stdlib.h>
#include <string.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "live/objects.h"
#include "live/status/events.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"

/* One owner, followed from the wish to stop its pods, or from its mark, until it has neither. Each
 * turn looks at the store afresh, so a write that is lost, late or refused needs no care. */
struct suspension {
    struct term *term;
    struct arena *arena;
    struct write write;
    struct object_ref owner;
    struct list pods; /* A struct object_ref for each pod that has yet to stop. */
    const char *why;
    bool for_good;
    bool suspending; /* What the write in flight does. */
};

struct suspensions {
    struct term *term;
    struct map by_uid;
};

struct suspensions *suspensions_create(struct term *term)
{
    struct suspensions *suspensions = xcalloc(1, sizeof(*suspensions));

    suspensions->term = term;
    return suspensions;
}

static void free_suspension(void *value)
{
    struct suspension *suspension = value;

    write_cancel(&suspension->write);
    list_free(&suspension->pods);
    arena_destroy(suspension->arena);
}

void suspensions_destroy(struct suspensions *suspensions)
{
    map_clear(&suspensions->by_uid, free_suspension);
    free(suspensions);
}

/* Forgets the pods that are on their way out or have left the owner, up to the first that stays. */
static bool has_pods_to_stop(struct suspension *suspension)
{
    struct list *pods = &suspension->pods;

    for (; pods->count > 0; list_pop(pods)) {
        const struct object_ref *ref = pods->items[pods->count - 1];
        const struct pod *pod = ref_find_pod(suspension->term->replica.store, ref);

        if (pod && !pod_is_finished(pod) && !pod->facts.gone_by && pod->facts.controlled)
            return true;
    }
    return false;
}

/* Writes the members that set the flag to which a JSON pointer leads. */
static void write_flag(struct json_writer *json, struct arena *arena, const char *pointer,
                       bool value)
{
    size_t length = strcspn(++pointer, "/");
    const char *key = arena_strndup(arena, pointer, length);

    if (!pointer[length]) {
        json_write_bool(json, key, value);
        return;
    }
    json_open_object(json, key);
    write_flag(json, arena, pointer + length, value);
    json_close_object(json);
}

static struct request patch_owner(struct suspension *suspension, struct arena *arena,
                                  const struct job_view *owner, bool suspend)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};
    const char *mark =
        suspend && !suspension->for_good ? time_text(arena, term_now(suspension->term)) : NULL;

    json_open_object(&json, NULL);
    ref_open_metadata(&json, &owner->ref);
    json_open_object(&json, "annotations");
    json_write_string(&json, ANNOTATION_SUSPENDED, mark);
    if (suspension->for_good)
        json_write_string(&json, ANNOTATION_ENDED, suspension->why);
    json_close_object(&json);
    json_close_object(&json);
    if (suspend || !owner->queued)
        write_flag(&json, arena, owner->suspend_path, suspend);
    json_close_object(&json);
    suspension->suspending = suspend;
    return ref_request(&suspension->owner, REQUEST_MERGE_PATCH, NULL, buffer_finish(&body, arena));
}

static bool may_resume(const struct job_view *owner, int64_t now)
{
    return !owner->suspended || owner->finished ||
           (owner->suspension_seen && owner->pods_gone_by <= now);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct suspension *suspension = context;
    struct term *term = suspension->term;
    struct job_view owner;
    bool found = store_find_job(term->replica.store, &suspension->owner, &owner);
    bool stopping = has_pods_to_stop(suspension);
    bool marked = found && owner.suspended_by_muster;

    if (!stopping && !marked) {
        free_suspension(map_remove(&term->suspensions->by_uid, suspension->owner.uid));
        return false;
    }
    if (marked && suspension->for_good) {
        *request = patch_owner(suspension, arena, &owner, true);
        return true;
    }
    if (stopping ? found && !owner.suspended : may_resume(&owner, term_now(term))) {
        *request = patch_owner(suspension, arena, &owner, stopping);
        return true;
    }
    writer_retry(term->writer, &suspension->write, 0);
    return false;
}

static void report(const struct suspension *suspension)
{
    struct term *term = suspension->term;
    const struct object_ref *owner = &suspension->owner;
    bool suspended = suspension->suspending;

    log_write(term->replica.log, LOG_INFO, suspended ? "suspended an owner" : "resumed an owner",
              "namespace", owner->namespace, "kind", owner->kind->name, "name", owner->name, "why",
              suspended ? suspension->why : NULL, NULL);
    if (suspended) {
        term->replica.metrics->counters[COUNT_OWNERS_SUSPENDED]++;
        events_add(term->events, owner, EVENT_WARNING, "Stopped", suspension->why);
    }
}

static void on_reply(void *context, const struct reply *reply)
{
    struct suspension *suspension = context;

    if (reply->outcome == REPLY_DONE) {
        report(suspension);
        backoff_reset(&suspension->write.backoff);
    }
    writer_retry(suspension->term->writer, &suspension->write, reply->retry_after);
}

static struct suspension *follow(struct suspensions *suspensions, struct object_ref owner)
{
    struct suspension *suspension = map_get(&suspensions->by_uid, owner.uid);

    if (suspension)
        return suspension;

    struct arena *arena = arena_create();

    suspension = arena_alloc(arena, 1, sizeof(*suspension));
    *suspension = (struct suspension){
        .term = suspensions->term,
        .arena = arena,
        .write = {.lane = LANE_STOP,
                  .compose = compose,
                  .answered = on_reply,
                  .context = suspension},
        .owner = ref_copy(arena, owner),
    };
    map_put(&suspensions->by_uid, owner.uid, suspension);
    writer_add(suspensions->term->writer, &suspension->write);
    return suspension;
}

bool suspensions_stop(struct suspensions *suspensions, const struct pod *pod, const char *why,
                      bool for_good)
{
    struct object_ref owner = store_pod_job(suspensions->term->replica.store, pod);

    if (!owner.kind)
        return false;

    struct suspension *suspension = follow(suspensions, owner);
    struct object_ref ref = ref_copy(suspension->arena, store_pod_ref(pod));

    if (for_good && !suspension->for_good)
        suspension->why = arena_printf(suspension->arena, "%s; it stays suspended", why);
    else if (suspension->pods.count == 0)
        suspension->why = arena_strdup(suspension->arena, why);
    suspension->for_good |= for_good;
    list_add(&suspension->pods, arena_copy(suspension->arena, &ref, 1, sizeof(ref)));
    return true;
}

void suspensions_resume(struct suspensions *suspensions)
{
    const struct store *store = suspensions->term->replica.store;

    for (size_t i = 0; i < store_suspended_count(store); i++)
        follow(suspensions, store_suspended_job(store, i).ref);
}
