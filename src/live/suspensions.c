#include "live/suspensions.h"

#include <stdlib.h>
#include <string.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "live/events.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"

/* The owners that have `spec.suspend`. */
static const struct owner_type {
    enum kind_id kind;
    bool (*find)(const struct store *store, const char *namespace, const char *name,
                 struct job_view *view);
    size_t (*count_marked)(const struct store *store);
    struct job_view (*marked)(const struct store *store, size_t index);
} owner_types[] = {
    {KIND_JOB, store_find_job, store_suspended_count, store_suspended_job},
};

/* One owner, followed from the wish to stop its pods, or from its mark, until it has neither. Each
 * turn looks at the store afresh, so a write that is lost, late or refused needs no care. */
struct suspension {
    struct term *term;
    struct arena *arena;
    struct write write;
    const struct owner_type *type;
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
    json_open_object(&json, "spec");
    json_write_bool(&json, "suspend", suspend);
    json_close_object(&json);
    json_close_object(&json);
    suspension->suspending = suspend;
    return ref_request(&suspension->owner, REQUEST_MERGE_PATCH, NULL, buffer_finish(&body, arena));
}

static bool find_owner(const struct suspension *suspension, struct job_view *view)
{
    const struct object_ref *ref = &suspension->owner;

    return suspension->type->find(suspension->term->replica.store, ref->namespace, ref->name,
                                  view) &&
           strcmp(view->ref.uid, ref->uid) == 0;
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
    bool found = find_owner(suspension, &owner);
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

static struct suspension *follow(struct suspensions *suspensions, const struct owner_type *type,
                                 struct object_ref owner)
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
        .type = type,
        .owner = ref_copy(arena, owner),
    };
    map_put(&suspensions->by_uid, owner.uid, suspension);
    writer_add(suspensions->term->writer, &suspension->write);
    return suspension;
}

static const struct owner_type *find_type(const struct controller *controller)
{
    const struct kind *kind =
        controller->name ? kind_find(controller->api_version, controller->kind) : NULL;

    for (size_t i = 0; kind && i < ARRAY_LEN(owner_types); i++) {
        if (owner_types[i].kind == kind->id)
            return &owner_types[i];
    }
    return NULL;
}

bool suspensions_stop(struct suspensions *suspensions, const struct pod *pod, const char *why,
                      bool for_good)
{
    struct controller controller = store_pod_controller(pod);
    const struct owner_type *type = find_type(&controller);

    if (!type)
        return false;

    struct object_ref owner = {
        .kind = &kinds[type->kind],
        .namespace = pod->facts.namespace,
        .name = controller.name,
        .uid = controller.uid,
        .version = "",
    };
    struct suspension *suspension = follow(suspensions, type, owner);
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

    for (size_t i = 0; i < ARRAY_LEN(owner_types); i++) {
        const struct owner_type *type = &owner_types[i];

        for (size_t j = 0; j < type->count_marked(store); j++)
            follow(suspensions, type, type->marked(store, j).ref);
    }
}
