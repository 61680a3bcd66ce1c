#include "live/status/statuses.h"

#include <stdlib.h>
#include <string.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/log.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/admission.h"
#include "engine/engine.h"
#include "live/control/reconciler.h"
#include "live/status/events.h"
#include "live/status/notice.h"
#include "live/status/outlook.h"
#include "live/term.h"
#include "model/cluster.h"
#include "report/span.h"

#define SETTLE_TIME 500

/* One step ends after this long or this many gangs, and the next is four times as long away. */
#define STEP_TIME 10
#define STEP_GANGS 256
#define STEP_REST_FACTOR 4

/* Sweeps are further apart the more pods wait. A message that gives the same reason as the last is
 * taken only in a rewording sweep, and those are rarer, since each may write to every such pod. */
#define REST_LEAST (3 * SECOND)
#define REST_FOR_EACH_WRITE 20
#define SWEEP_REST_MOST (30 * SECOND)
#define REWORDING_REST_MOST (30 * MINUTE)

enum occasion {
    ON_CHANGE,
    IN_SWEEP,
    IN_REWORDING,
};

struct status {
    struct notice notice; /* First, so that one is found from the other. */
    char *key;
    TAILQ_ENTRY(status) link;
    int64_t due;    /* When it is to be looked at, while it is among the changed; else 0. */
    size_t weight;  /* How many writes a new message takes; 0 unless it waits. */
    bool unwritten; /* A write has failed. */
    struct expected_start told;
    char *warnings; /* Those that were reported, one a line. */
};

struct statuses {
    struct term *term;
    struct arena *scratch;
    struct map by_key;
    TAILQ_HEAD(, status) changed;
    size_t weight;
    int64_t next_step;
    struct map_entry *sweep; /* The next entry of the sweep under way, or NULL. */
    bool sweep_wanted;
    int64_t next_sweep;
    bool rewording; /* The sweep under way is one. */
    bool rewording_wanted;
    int64_t next_rewording;
};

static void on_write_failed(struct term *term, struct notice *notice)
{
    ((struct status *)notice)->unwritten = true;
    if (!term->statuses->sweep_wanted)
        term_wake(term);
    term->statuses->sweep_wanted = true;
}

static struct status *touch(struct statuses *statuses, const struct gang *gang)
{
    struct status *status = map_get(&statuses->by_key, gang->facts.key);

    if (!status) {
        status = xcalloc(1, sizeof(*status));
        status->key = xstrdup(gang->facts.key);
        status->notice.failed = on_write_failed;
        notice_init(&status->notice, statuses->term, status->key);
        map_put(&statuses->by_key, status->key, status);
    }
    if (!status->due) {
        status->due = term_now(statuses->term) + SETTLE_TIME;
        TAILQ_INSERT_TAIL(&statuses->changed, status, link);
    }
    return status;
}

void statuses_touch(struct statuses *statuses, const struct gang *gang)
{
    touch(statuses, gang);
}

struct statuses *statuses_create(struct term *term)
{
    struct statuses *statuses = xcalloc(1, sizeof(*statuses));
    const struct list *gangs = &term->replica.cluster->gangs;

    statuses->term = term;
    statuses->scratch = arena_create();
    TAILQ_INIT(&statuses->changed);
    for (size_t i = 0; i < gangs->count; i++)
        touch(statuses, gangs->items[i]);
    return statuses;
}

static void free_status(void *value)
{
    struct status *status = value;

    notice_clear(&status->notice);
    free(status->warnings);
    free(status->key);
    free(status);
}

void statuses_destroy(struct statuses *statuses)
{
    map_clear(&statuses->by_key, free_status);
    arena_destroy(statuses->scratch);
    free(statuses);
}

static void take_placement(struct statuses *statuses, struct status *status,
                           const struct gang *gang)
{
    struct buffer text = {0};

    if (!store_gang_ref(gang).kind)
        return;
    span_write_json(&(struct json_writer){.out = &text}, NULL, statuses->term->replica.cluster,
                    gang);
    text_replace(&status->notice.placement, buffer_text(&text));
    buffer_free(&text);
}

void statuses_note_action(struct statuses *statuses, const struct action *action)
{
    if (!action->gang || action->kind == ACTION_BIND)
        return;

    struct status *status = touch(statuses, action->gang);

    if (action->kind == ACTION_STARTED || action->kind == ACTION_CHANGED)
        take_placement(statuses, status, action->gang);
}

void statuses_note_round(struct statuses *statuses)
{
    statuses->sweep_wanted = true;
}

static int64_t rest_time(const struct statuses *statuses, int64_t most)
{
    return min64(REST_LEAST + (int64_t)statuses->weight * REST_FOR_EACH_WRITE, most);
}

static void report_warnings(struct term *term, struct status *status, const struct gang *gang)
{
    struct buffer all = {0};

    for (size_t i = 0; i < gang->facts.warning_count; i++) {
        const char *warning = gang->facts.warnings[i];

        buffer_printf(&all, "%s\n", warning);
        if (status->warnings && strstr(status->warnings, warning))
            continue;
        log_write(term->replica.log, LOG_WARNING, "a gang's setting is not honoured", "namespace",
                  gang->facts.namespace, "gang", gang->facts.name, "detail", warning, NULL);
        events_add_for_gang(term->events, gang, EVENT_WARNING, "SettingNotHonoured", warning);
    }
    text_replace(&status->warnings, all.length ? buffer_text(&all) : NULL);
    buffer_free(&all);
}

static void report_wait(struct term *term, const struct gang *gang, const struct explanation *why)
{
    log_write(term->replica.log, LOG_INFO, "a gang waits", "namespace", gang->facts.namespace,
              "gang", gang->facts.name, "reason", reason_name(why->reason), "detail", why->message,
              NULL);
    if (store_gang_ref(gang).kind)
        events_add_for_gang(term->events, gang, EVENT_WARNING, "FailedScheduling", why->message);
}

/* Reasons that lie in the cluster quote figures that are always changing. */
static void take_explanation(struct statuses *statuses, struct notice *notice,
                             const struct gang *gang, const struct explanation *why, bool reword)
{
    bool same_reason = why->reason == notice->reason;

    if (same_reason && notice->message && strcmp(notice->message, why->message) == 0)
        return;
    if (same_reason && reason_is_of_the_cluster(why->reason) && !reword) {
        statuses->rewording_wanted = true;
        return;
    }
    if (!same_reason && why->reason != REASON_NONE) {
        notice->reason_is_new = true;
        report_wait(statuses->term, gang, why);
    }
    notice->reason = why->reason;
    text_replace(&notice->message, why->message);
    reconciler_note_gang(statuses->term->reconciler, gang);
}

static bool all_members_remain(const struct gang *gang)
{
    int active = 0;

    for (size_t i = 0; i < gang->pods.count; i++)
        active += pod_is_active(gang->pods.items[i]);
    return active >= gang->facts.minimum;
}

/* A Job that has run to its end lacks pods too, and yet does not wait. */
static bool has_finished(const struct gang *gang)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (gang->facts.closed ? !pod_is_finished(pod) : pod->facts.phase != POD_SUCCEEDED)
            return false;
    }
    return gang->pods.count > 0;
}

static void refresh(struct statuses *statuses, struct status *status, struct gang *gang,
                    enum occasion occasion)
{
    struct term *term = statuses->term;
    struct explanation why = engine_explain(term->engine, gang, statuses->scratch);

    if (why.reason == REASON_WAITING_FOR_PODS && has_finished(gang))
        why = (struct explanation){.message = ""};
    outlook_update(&status->told, engine_expected_start(term->engine, gang));
    why.message = outlook_append(statuses->scratch, why.message, &status->told);
    take_explanation(statuses, &status->notice, gang, &why, occasion == IN_REWORDING);
    report_warnings(term, status, gang);
    status->notice.placed = engine_state(gang) == GANG_RUNNING;
    status->notice.let_in = engine_admission_state(gang) != ADMISSION_NONE;
    status->notice.preempts = why.decision == DECISION_PREEMPT;
    /* It started under a predecessor, which may not have come to write this. */
    if (status->notice.placed && !status->notice.placement && all_members_remain(gang))
        take_placement(statuses, status, gang);
    statuses->weight -= status->weight;
    status->weight =
        why.reason != REASON_NONE || status->notice.preempts ? gang->pods.count + 1 : 0;
    statuses->weight += status->weight;
    status->unwritten = false;
    if (!term->dry_run)
        notice_post(&status->notice, occasion == ON_CHANGE);
    arena_reset(statuses->scratch);
}

/* Takes one gang of the sweep, and forgets it if it has gone. Returns whether it was explained. */
static bool sweep_one(struct statuses *statuses)
{
    struct status *status = map_value(statuses->sweep);
    struct gang *gang = cluster_find_gang(statuses->term->replica.cluster, status->key);

    statuses->sweep = map_next(statuses->sweep);
    statuses->next_sweep = term_now(statuses->term) + rest_time(statuses, SWEEP_REST_MOST);
    if (!gang && !status->due) {
        statuses->weight -= status->weight;
        free_status(map_remove(&statuses->by_key, status->key));
        return false;
    }
    if (!gang || (!status->weight && !status->unwritten))
        return false;
    refresh(statuses, status, gang, statuses->rewording ? IN_REWORDING : IN_SWEEP);
    return true;
}

static void refresh_first_changed(struct statuses *statuses)
{
    struct status *status = TAILQ_FIRST(&statuses->changed);
    struct gang *gang = cluster_find_gang(statuses->term->replica.cluster, status->key);

    TAILQ_REMOVE(&statuses->changed, status, link);
    status->due = 0;
    if (gang)
        refresh(statuses, status, gang, ON_CHANGE);
    else
        statuses->sweep_wanted = true;
}

static int64_t sweep_due(const struct statuses *statuses)
{
    if (statuses->sweep_wanted)
        return statuses->next_sweep;
    if (statuses->rewording_wanted)
        return max64(statuses->next_sweep, statuses->next_rewording);
    return TIME_NEVER;
}

static void begin_sweep(struct statuses *statuses, int64_t now)
{
    statuses->sweep = map_first(&statuses->by_key);
    statuses->sweep_wanted = false;
    statuses->rewording = now >= statuses->next_rewording;
    if (statuses->rewording) {
        statuses->rewording_wanted = false;
        statuses->next_rewording = now + rest_time(statuses, REWORDING_REST_MOST);
    }
}

static void work(struct statuses *statuses, int64_t began)
{
    int64_t now = began;

    if (!statuses->sweep && now >= sweep_due(statuses))
        begin_sweep(statuses, now);
    for (int done = 0; done < STEP_GANGS && now - began < STEP_TIME;) {
        const struct status *first = TAILQ_FIRST(&statuses->changed);

        if (first && first->due <= now) {
            refresh_first_changed(statuses);
            done++;
        } else if (statuses->sweep) {
            done += sweep_one(statuses);
        } else {
            break;
        }
        now = term_now(statuses->term);
    }
    statuses->next_step = now + max64(now - began, STEP_TIME) * STEP_REST_FACTOR;
}

static int64_t next_due(const struct statuses *statuses)
{
    const struct status *first = TAILQ_FIRST(&statuses->changed);
    int64_t due = statuses->sweep ? 0 : sweep_due(statuses);

    return max64(first ? min64(first->due, due) : due, statuses->next_step);
}

int64_t statuses_step(struct statuses *statuses)
{
    struct store *store = statuses->term->replica.store;
    int64_t now = term_now(statuses->term);

    for (struct gang *gang = store_take_stale(store); gang; gang = store_take_stale(store)) {
        touch(statuses, gang);
        reconciler_note_gang(statuses->term->reconciler, gang);
    }
    if (next_due(statuses) <= now)
        work(statuses, now);
    return next_due(statuses);
}

enum reason statuses_reason(const struct statuses *statuses, const struct gang *gang)
{
    const struct status *status = map_get(&statuses->by_key, gang->facts.key);

    return status ? status->notice.reason : REASON_NONE;
}

const char *statuses_message(const struct statuses *statuses, const struct gang *gang)
{
    const struct status *status = map_get(&statuses->by_key, gang->facts.key);

    return status ? status->notice.message : NULL;
}
