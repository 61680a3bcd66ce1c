#include "live/commit/evictions.h"

#include <stdlib.h>

#include "api/pods/checkpoints.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/engine.h"
#include "live/commit/checkpoints.h"
#include "live/commit/suspensions.h"
#include "live/objects.h"
#include "live/status/events.h"
#include "live/stored/records.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"

/* The condition is a courtesy, and must not keep a gang half bound. */
#define MARK_TRIES 4

enum eviction_step {
    EVICT_MARK,
    EVICT_DELETE,
    EVICT_FORCE,
    EVICT_HURRY, /* Its owner deletes it, with more grace than is honoured. */
};

struct eviction {
    struct term *term;
    struct arena *arena;
    struct write write;
    TAILQ_ENTRY(eviction) link;
    struct object_ref pod; /* Without a version. */
    const char *gang_name;
    const char *node;
    const char *message;
    enum cause cause;
    enum eviction_step step;
    int64_t grace; /* In seconds, if the pod is given less than it asks for; else 0. */
    bool alone;    /* Its gang goes on, so its owner is not to be suspended. */
    int tries;
    bool maybe_deleted; /* A delete went unanswered. */
};

struct evictions {
    struct term *term;
    TAILQ_HEAD(, eviction) all;
    struct list held; /* Those that wait for the records. */
    bool added;       /* This plan has evictions. */
};

struct evictions *evictions_create(struct term *term)
{
    struct evictions *evictions = xcalloc(1, sizeof(*evictions));

    evictions->term = term;
    TAILQ_INIT(&evictions->all);
    return evictions;
}

static void free_eviction(struct eviction *eviction)
{
    write_cancel(&eviction->write);
    TAILQ_REMOVE(&eviction->term->evictions->all, eviction, link);
    arena_destroy(eviction->arena);
}

void evictions_destroy(struct evictions *evictions)
{
    struct eviction *next = NULL;

    for (struct eviction *eviction = TAILQ_FIRST(&evictions->all); eviction; eviction = next) {
        next = TAILQ_NEXT(eviction, link);
        free_eviction(eviction);
    }
    list_free(&evictions->held);
    free(evictions);
}

static void log_step(const struct eviction *eviction, const char *what)
{
    bool has_cause = eviction->step == EVICT_MARK || eviction->step == EVICT_DELETE;

    log_write(eviction->term->replica.log, LOG_INFO, what, "namespace", eviction->pod.namespace,
              "gang", eviction->gang_name, "pod", eviction->pod.name, "node", eviction->node,
              "cause", has_cause ? cause_name(eviction->cause) : NULL, "why", eviction->message,
              NULL);
}

static void finish(struct eviction *eviction, const char *what)
{
    log_step(eviction, what);
    free_eviction(eviction);
}

static void finish_deleted(struct eviction *eviction)
{
    struct term *term = eviction->term;
    bool forced = eviction->step == EVICT_FORCE;

    term->replica.metrics->counters[forced ? COUNT_PODS_FORCED : COUNT_PODS_DELETED]++;
    events_add(term->events, &eviction->pod, EVENT_WARNING, forced ? "ForceDeleted" : "Evict",
               eviction->message);
    finish(eviction, forced ? "force-deleted a pod" : "evicted a pod");
}

static void finish_moot(struct eviction *eviction)
{
    if (eviction->maybe_deleted)
        finish_deleted(eviction);
    else
        finish(eviction, "dropped an eviction that is no longer needed");
}

static bool is_needed(const struct eviction *eviction, const struct pod *pod)
{
    if (!pod)
        return false;
    if (eviction->step == EVICT_FORCE)
        return true;
    /* Its owner may have let go of it since the plan was made. */
    if (eviction->cause == CAUSE_ROLLBACK && !pod->facts.controlled)
        return false;
    return !pod_is_finished(pod) && !pod->facts.gone_by;
}

static struct request deletion(const struct eviction *eviction, struct arena *arena)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    json_open_object(&json, "preconditions");
    json_write_string(&json, "uid", eviction->pod.uid);
    json_close_object(&json);
    if (eviction->step == EVICT_FORCE)
        json_write_int(&json, "gracePeriodSeconds", 0);
    else if (eviction->grace)
        json_write_int(&json, "gracePeriodSeconds", eviction->grace);
    json_close_object(&json);
    return ref_request(&eviction->pod, REQUEST_DELETE, NULL, buffer_finish(&body, arena));
}

/* A second delete can shorten the grace of a pod that is terminating, at no cost to its owner. */
static bool compose_hurry(struct eviction *eviction, struct arena *arena, struct request *request)
{
    const struct pod *pod = ref_find_pod(eviction->term->replica.store, &eviction->pod);

    if (!pod || pod_is_finished(pod)) {
        free_eviction(eviction);
        return false;
    }
    if (!pod->facts.gone_by) {
        writer_retry(eviction->term->writer, &eviction->write, 0);
        return false;
    }
    *request = deletion(eviction, arena);
    return true;
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    struct eviction *eviction = context;
    struct pod_condition mark = {
        .type = "DisruptionTarget",
        .status = "True",
        .reason = "PreemptionByScheduler",
        .message = eviction->message,
        .now = term_now(eviction->term),
    };

    if (eviction->step == EVICT_HURRY)
        return compose_hurry(eviction, arena, request);
    if (!is_needed(eviction, ref_find_pod(eviction->term->replica.store, &eviction->pod))) {
        finish_moot(eviction);
        return false;
    }
    *request = eviction->step == EVICT_MARK ? pod_condition_patch(arena, &eviction->pod, &mark)
                                            : deletion(eviction, arena);
    return true;
}

/* A 409 is tried again like any failure: if it means that another pod has the name, the watch is
 * about to show that. */
static void on_reply(void *context, const struct reply *reply)
{
    struct eviction *eviction = context;
    struct writer *writer = eviction->term->writer;
    bool done = reply->outcome == REPLY_DONE;

    if (eviction->step == EVICT_HURRY && (done || reply->status == STATUS_NOT_FOUND)) {
        events_add(eviction->term->events, &eviction->pod, EVENT_WARNING, "GraceShortened",
                   eviction->message);
        finish(eviction, "shortened a pod's termination grace");
    } else if (reply->status == STATUS_NOT_FOUND) {
        finish_moot(eviction);
    } else if (eviction->step == EVICT_MARK && (done || ++eviction->tries == MARK_TRIES)) {
        eviction->step = EVICT_DELETE;
        writer_continue(writer, &eviction->write);
    } else if (done) {
        finish_deleted(eviction);
    } else {
        eviction->maybe_deleted |= eviction->step != EVICT_MARK && reply->outcome == REPLY_UNKNOWN;
        writer_retry(writer, &eviction->write, reply->retry_after);
    }
}

/* A grace of zero would free the pod's room while its containers still run. */
static int64_t longest_grace(const struct term *term)
{
    return max64(term->max_grace / SECOND, 1);
}

static bool goes_alone(const struct pod *pod)
{
    enum gang_state state = pod->facts.gang ? engine_state(pod->facts.gang) : GANG_ENDED;

    return !pod->facts.inseparable && (state == GANG_RUNNING || state == GANG_BINDING);
}

static void count(struct term *term, const struct action *action)
{
    const struct shape *shape = action->pod->facts.shape;

    metrics_add_eviction(term->replica.metrics, action->cause,
                         amounts_get(&shape->requests, shape->accelerator));
    checkpoints_count_answer(term->checkpoints, action->pod);
}

static struct eviction *open_eviction(struct evictions *evictions, const struct action *action,
                                      enum eviction_step step)
{
    struct arena *arena = arena_create();
    struct eviction *eviction = arena_alloc(arena, 1, sizeof(*eviction));
    const struct pod_facts *facts = &action->pod->facts;

    *eviction = (struct eviction){
        .term = evictions->term,
        .arena = arena,
        .write = {.lane = LANE_STOP, .compose = compose, .answered = on_reply, .context = eviction},
        .pod = ref_copy(arena, store_pod_ref(action->pod)),
        .gang_name = facts->gang ? arena_strdup(arena, facts->gang->facts.name) : NULL,
        .node = arena_strdup(arena, facts->node),
        .message = arena_strdup(arena, action->message),
        .cause = action->cause,
        .step = step,
    };
    eviction->pod.version = "";
    TAILQ_INSERT_TAIL(&evictions->all, eviction, link);
    return eviction;
}

void evictions_add(struct evictions *evictions, const struct action *action)
{
    struct term *term = evictions->term;
    bool forced = action->kind == ACTION_FORCE_DELETE;
    struct eviction *eviction = open_eviction(evictions, action, forced ? EVICT_FORCE : EVICT_MARK);

    if (store_pod_termination(action->pod) > term->max_grace)
        eviction->grace = longest_grace(term);
    eviction->alone = goes_alone(action->pod);
    if (!forced)
        count(term, action);
    list_add(&evictions->held, eviction);
    evictions->added = true;
}

void evictions_hurry(struct evictions *evictions, const struct action *action)
{
    struct eviction *eviction = open_eviction(evictions, action, EVICT_HURRY);

    eviction->grace = longest_grace(evictions->term);
    writer_add(evictions->term->writer, &eviction->write);
}

static void begin(struct eviction *eviction)
{
    struct term *term = eviction->term;
    const struct pod *pod = ref_find_pod(term->replica.store, &eviction->pod);

    if (eviction->step == EVICT_FORCE || eviction->alone || !is_needed(eviction, pod) ||
        !suspensions_stop(term->suspensions, pod, eviction->message,
                          eviction->cause == CAUSE_TIME_LIMIT)) {
        writer_add(term->writer, &eviction->write);
        return;
    }
    log_step(eviction, "evicting a pod by suspending its owner");
    eviction->step = EVICT_HURRY;
    if (eviction->grace)
        writer_add(term->writer, &eviction->write);
    else
        free_eviction(eviction);
}

static void on_records_saved(void *context)
{
    struct evictions *evictions = context;

    for (size_t i = 0; i < evictions->held.count; i++)
        begin(evictions->held.items[i]);
    list_free(&evictions->held);
}

void evictions_commit(struct evictions *evictions)
{
    if (evictions->added)
        records_flush(evictions->term->records, on_records_saved, evictions);
    evictions->added = false;
}
