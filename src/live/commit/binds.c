#include "live/commit/binds.h"

#include <stdlib.h>
#include <string.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "engine/engine.h"
#include "live/objects.h"
#include "live/status/events.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/metrics.h"

/* A bind is given up at six strikes: after three refusals, or six errors. Being throttled is no
 * strike, and nor is a server that is away; the engine's timeout ends those. */
enum {
    STRIKES_MAX = 6,
    STRIKES_FOR_REFUSAL = 2,
    STRIKES_FOR_ERROR = 1,
};

/* Where no fence can be written, a request that is this old is taken to be dead. The server was
 * told to give it up long before. */
#define DOUBT_MAX (2 * MINUTE)

enum bind_step {
    BIND_SEND,
    BIND_READ_BACK,
    BIND_FENCE,
};

struct bind {
    struct term *term;
    struct arena *arena;
    struct write write;
    struct object_ref pod; /* Its version is that of the binds sent, and empty before the first. */
    const char *node;
    const char *gang_name;
    enum bind_step step;
    int strikes;
    bool cancelled;
    int64_t doubted; /* When a bind at this version last went without a clear answer, or 0. */
    char *failure;   /* The latest, or NULL. */
};

struct binds {
    struct term *term;
    struct map by_uid;
};

struct binds *binds_create(struct term *term)
{
    struct binds *binds = xcalloc(1, sizeof(*binds));

    binds->term = term;
    return binds;
}

static void log_bind(const struct bind *bind, enum log_level level, const char *what,
                     const char *why)
{
    log_write(bind->term->replica.log, level, what, "namespace", bind->pod.namespace, "gang",
              bind->gang_name, "pod", bind->pod.name, "node", bind->node, "why", why, NULL);
}

static void free_bind(struct bind *bind)
{
    write_cancel(&bind->write);
    map_remove(&bind->term->binds->by_uid, bind->pod.uid);
    free(bind->failure);
    arena_destroy(bind->arena);
}

static bool may_land(const struct bind *bind)
{
    return bind->doubted || bind->write.state == WRITE_SENT;
}

void binds_destroy(struct binds *binds)
{
    while (map_first(&binds->by_uid)) {
        struct bind *bind = map_value(map_first(&binds->by_uid));

        if (may_land(bind))
            log_bind(bind, LOG_WARNING, "left a bind in doubt", "this replica no longer leads");
        free_bind(bind);
    }
    free(binds);
}

static void succeed(struct bind *bind)
{
    const char *message = arena_printf(bind->arena, "Bound %s/%s to %s", bind->pod.namespace,
                                       bind->pod.name, bind->node);

    log_bind(bind, LOG_INFO, "bound a pod", NULL);
    bind->term->replica.metrics->counters[COUNT_BINDS]++;
    events_add(bind->term->events, &bind->pod, EVENT_NORMAL, "Scheduled", message);
    free_bind(bind);
}

/* Ends a bind whose pod is bound to `node`, or with NULL is gone. The watch will tell the
 * engine. */
static void leave_to_watch(struct bind *bind, const char *node)
{
    if (node && bind->doubted && strcmp(node, bind->node) == 0) {
        succeed(bind);
        return;
    }
    log_bind(bind, LOG_INFO, "dropped a bind",
             node ? "someone else has bound the pod" : "the pod is gone");
    free_bind(bind);
}

/* Ends a bind that has not happened and never will. `why` blames the node, or is NULL. */
static void fail(struct bind *bind, const char *why)
{
    struct term *term = bind->term;
    struct pod *pod = ref_find_pod(term->replica.store, &bind->pod);

    if (why) {
        log_bind(bind, LOG_WARNING, "could not bind a pod", why);
        term->replica.metrics->counters[COUNT_BINDS_FAILED]++;
        events_add(term->events, &bind->pod, EVENT_WARNING, "FailedScheduling", why);
    } else {
        log_bind(bind, LOG_INFO, "dropped a bind", "it is no longer wanted");
    }
    if (pod && pod->hold && pod->hold->kind == HOLD_BINDING)
        engine_bind_failed(term->engine, pod, why);
    term_wake(term);
    free_bind(bind);
}

static void retry(struct bind *bind, enum bind_step step, int64_t at_least)
{
    bind->step = step;
    writer_retry(bind->term->writer, &bind->write, at_least);
}

static void continue_with(struct bind *bind, enum bind_step step)
{
    bind->step = step;
    writer_continue(bind->term->writer, &bind->write);
}

/* Decides what follows for a pod that is not bound, as far as anyone knows. */
static void try_again_or_give_up(struct bind *bind, int64_t at_least)
{
    if (!bind->cancelled && bind->strikes < STRIKES_MAX)
        retry(bind, BIND_SEND, at_least);
    else if (bind->doubted)
        retry(bind, BIND_FENCE, at_least);
    else
        fail(bind, bind->strikes < STRIKES_MAX ? NULL : bind->failure);
}

static void strike(struct bind *bind, int strikes, const char *why)
{
    bind->strikes += strikes;
    text_replace(&bind->failure, why);
}

static void on_sent(struct bind *bind, const struct reply *reply)
{
    /* An earlier copy may be what it conflicts with, so this too is read back. */
    bool changed = reply->status == STATUS_CONFLICT || reply->status == STATUS_NOT_FOUND;

    if (reply->outcome == REPLY_DONE) {
        succeed(bind);
    } else if (reply->outcome == REPLY_UNKNOWN || changed) {
        strike(bind, reply->status ? STRIKES_FOR_ERROR : 0, reply->message);
        bind->doubted = term_now(bind->term);
        continue_with(bind, BIND_READ_BACK);
    } else {
        strike(bind, reply->transient ? 0 : STRIKES_FOR_REFUSAL, reply->message);
        try_again_or_give_up(bind, reply->retry_after);
    }
}

static void on_pod_read(struct bind *bind, const struct json *pod)
{
    const char *uid = json_string(json_at(pod, "metadata.uid"));
    const char *version = json_string(json_at(pod, "metadata.resourceVersion"));
    const char *node = json_string(json_at(pod, "spec.nodeName"));

    if (!uid || !version) {
        retry(bind, BIND_READ_BACK, 0);
    } else if (strcmp(uid, bind->pod.uid) != 0) {
        leave_to_watch(bind, NULL);
    } else if (node && node[0]) {
        leave_to_watch(bind, node);
    } else if (json_at(pod, "metadata.deletionTimestamp")) {
        fail(bind, NULL);
    } else {
        if (strcmp(version, bind->pod.version) != 0 ||
            term_now(bind->term) - bind->doubted > DOUBT_MAX)
            bind->doubted = 0;
        bind->pod.version = arena_strdup(bind->arena, version);
        try_again_or_give_up(bind, 0);
    }
}

static void on_read_back(struct bind *bind, const struct reply *reply)
{
    if (reply->status == STATUS_NOT_FOUND) {
        leave_to_watch(bind, NULL);
    } else if (reply->outcome != REPLY_DONE) {
        retry(bind, BIND_READ_BACK, reply->retry_after);
    } else {
        struct arena *arena = arena_create();
        struct error err;

        on_pod_read(bind, json_parse(arena, reply->body, reply->length, &err));
        arena_destroy(arena);
    }
}

static void on_reply(void *context, const struct reply *reply)
{
    struct bind *bind = context;

    if (bind->step == BIND_SEND)
        on_sent(bind, reply);
    else if (bind->step == BIND_READ_BACK)
        on_read_back(bind, reply);
    else
        continue_with(bind, BIND_READ_BACK);
}

/* The message holds the version, so that the patch always changes the pod. */
static struct request fence(const struct bind *bind, struct arena *arena)
{
    struct pod_condition condition = {
        .type = "PodScheduled",
        .status = "False",
        .reason = "SchedulerError",
        .message = arena_printf(arena, "gave up binding version %s of this pod to %s",
                                bind->pod.version, bind->node),
        .now = term_now(bind->term),
    };

    return pod_condition_patch(arena, &bind->pod, &condition);
}

static bool compose_binding(struct bind *bind, const struct pod *pod, struct arena *arena,
                            struct request *request)
{
    const struct node *node = cluster_find_node(bind->term->replica.cluster, bind->node);

    if (!node || !node->present || !pod_is_unbound(pod))
        bind->cancelled = true;
    if (bind->cancelled) {
        try_again_or_give_up(bind, 0);
        return false;
    }
    if (!bind->pod.version[0])
        bind->pod.version = arena_strdup(bind->arena, store_pod_ref(pod).version);
    *request = pod_binding(arena, &bind->pod, bind->node, term_now(bind->term));
    return true;
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct bind *bind = context;
    const struct pod *pod = ref_find_pod(bind->term->replica.store, &bind->pod);

    if (!pod || pod->facts.node) {
        leave_to_watch(bind, pod ? pod->facts.node : NULL);
        return false;
    }
    if (bind->step == BIND_SEND)
        return compose_binding(bind, pod, arena, request);
    if (bind->step == BIND_FENCE)
        *request = fence(bind, arena);
    else
        *request = ref_request(&bind->pod, REQUEST_GET, NULL, NULL);
    return true;
}

void binds_add(struct binds *binds, const struct pod *pod, const struct node *node)
{
    struct arena *arena = arena_create();
    struct bind *bind = arena_alloc(arena, 1, sizeof(*bind));
    struct bind *earlier = map_get(&binds->by_uid, pod->facts.uid);

    /* The pod has left the model, as when a take-over goes off, and has come back. */
    if (earlier)
        leave_to_watch(earlier, NULL);
    *bind = (struct bind){
        .term = binds->term,
        .arena = arena,
        .write = {.lane = LANE_BIND, .compose = compose, .answered = on_reply, .context = bind},
        .pod = ref_copy(arena, store_pod_ref(pod)),
        .node = arena_strdup(arena, node->name),
        .gang_name = arena_strdup(arena, pod->facts.gang->facts.name),
    };
    bind->pod.version = "";
    map_put(&binds->by_uid, bind->pod.uid, bind);
    writer_add(binds->term->writer, &bind->write);
}

void binds_cancel(struct binds *binds, const struct gang *gang)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];
        struct bind *bind = map_get(&binds->by_uid, pod->facts.uid);

        if (!bind)
            continue;
        bind->cancelled = true;
        if (!may_land(bind))
            fail(bind, NULL);
    }
}

bool binds_may_land(const struct binds *binds)
{
    for (struct map_entry *entry = map_first(&binds->by_uid); entry; entry = map_next(entry)) {
        if (may_land(map_value(entry)))
            return true;
    }
    return false;
}
