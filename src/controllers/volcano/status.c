/* A Job's status: what it is to say, and the patch that makes it so. */
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "controllers/volcano/pass.h"

enum {
    CONDITIONS_MAX = 32, /* The newest are kept. */
    MESSAGE_MAX = 1000,
};

static const char *stored_text(const struct pass *pass, const char *path)
{
    const char *text = json_string(json_at(pass->stored, path));

    return text ? text : "";
}

static const char *time_text(struct arena *arena, int64_t time)
{
    struct buffer text = {0};

    timestamp_write(&text, time);
    return buffer_finish(&text, arena);
}

static int64_t time_in(const char *text, int64_t otherwise)
{
    int64_t time = 0;
    struct error err;

    return text && timestamp_parse(text, &time, &err) == 0 ? time : otherwise;
}

void status_begin(struct pass *pass)
{
    pass->stored = json_unpack(pass->arena, pass->job->status);
    pass->phase = pass->job->phase;
    pass->reason = stored_text(pass, "state.reason");
    pass->message = stored_text(pass, "state.message");
    pass->version = pass->job->version;
    pass->retries = pass->job->retries;

    const struct json *one = json_first(json_get(pass->stored, "controlledResources"));

    for (; json_key(one); one = json_next(one))
        memo_set(pass, json_key(one), json_string(one));
}

int64_t status_since(const struct pass *pass)
{
    return time_in(stored_text(pass, "state.lastTransitionTime"), pass->job->group.record.created);
}

bool status_has_run(const struct pass *pass)
{
    const struct json *conditions = json_get(pass->stored, "conditions");
    const struct json *one = json_first(conditions);

    for (size_t left = json_count(conditions); left > 2; left--)
        one = json_next(one);
    return pass->job->phase == PHASE_RUNNING ||
           text_compare(json_string(json_get(one, "status")), job_phase_names[PHASE_RUNNING]) == 0;
}

const char *memo_get(const struct pass *pass, const char *key)
{
    return map_get(&pass->memos, key);
}

void memo_set(struct pass *pass, const char *key, const char *text)
{
    if (text)
        map_put(&pass->memos, key, (void *)text);
    else
        map_remove(&pass->memos, key);
}

int64_t memo_get_time(const struct pass *pass, const char *key)
{
    return time_in(memo_get(pass, key), 0);
}

void memo_set_time(struct pass *pass, const char *key, int64_t time)
{
    memo_set(pass, key, time ? time_text(pass->arena, time) : NULL);
}

/* Volcano leaves out what is zero or empty, so that and nothing are the same. */
static bool is_blank(const struct json *value)
{
    int64_t number = 0;

    if (json_type(value) == JSON_OBJECT) {
        const struct json *one = json_first(value);

        while (one && is_blank(one))
            one = json_next(one);
        return !one;
    }
    return json_type(value) == JSON_NULL || (json_int(value, &number) && number == 0) ||
           text_compare(json_string(value), "") == 0;
}

/* Returns whether merging `patch` into `stored` would change anything. */
static bool changes(struct arena *arena, const struct json *stored, const struct json *patch)
{
    if (json_type(patch) != JSON_OBJECT) {
        if (is_blank(patch) || is_blank(stored))
            return is_blank(patch) != is_blank(stored);
        return strcmp(json_pack(arena, stored), json_pack(arena, patch)) != 0;
    }
    for (const struct json *one = json_first(patch); one; one = json_next(one)) {
        if (changes(arena, json_get(stored, json_key(one)), one))
            return true;
    }
    return false;
}

static void add_int(struct arena *arena, struct json *object, const char *key, int64_t number)
{
    json_add(arena, object, key, json_of_int(arena, number));
}

/* In a merge patch, a null removes a member. */
static void add_null(struct arena *arena, struct json *object, const char *key)
{
    json_append(object, key, json_make(arena, JSON_NULL, NULL, 0));
}

static struct json *task_counts(struct arena *arena, const struct pod_tally *tally)
{
    const struct {
        const char *phase;
        int count;
    } rows[] = {
        {"Pending", tally->pending}, {"Running", tally->running}, {"Succeeded", tally->succeeded},
        {"Failed", tally->failed},   {"Unknown", tally->unknown},
    };
    struct json *phases = json_of_pairs(arena, NULL);
    struct json *task = json_of_pairs(arena, NULL);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        if (rows[i].count)
            add_int(arena, phases, rows[i].phase, rows[i].count);
        else
            add_null(arena, phases, rows[i].phase);
    }
    json_append(task, "phase", phases);
    return task;
}

/* What a Job ended with stays on record when its pods are cleaned up. */
static bool has_final_counts(const struct pass *pass)
{
    static const char *const unfinished[] = {"pending", "running", "terminating", "unknown", NULL};

    for (const char *const *key = unfinished; *key; key++) {
        if (!is_blank(json_get(pass->stored, *key)))
            return false;
    }
    return pass->job->phase >= PHASE_ABORTING && pass->phase == pass->job->phase;
}

static void add_counts(const struct pass *pass, struct json *status)
{
    struct arena *arena = pass->arena;
    struct json *tasks = json_of_pairs(arena, NULL);

    add_int(arena, status, "minAvailable", pass->spec->minimum);
    add_int(arena, status, "pending", pass->total.pending);
    add_int(arena, status, "running", pass->total.running);
    add_int(arena, status, "succeeded", pass->total.succeeded);
    add_int(arena, status, "failed", pass->total.failed);
    add_int(arena, status, "terminating", pass->total.terminating);
    add_int(arena, status, "unknown", pass->total.unknown);
    for (size_t i = 0; i < pass->spec->task_count; i++) {
        const struct volcano_task *task = &pass->spec->tasks[i];

        if (!pass->invalid || volcano_find_task(pass->spec, task->name) == task)
            json_append(tasks, task->name, task_counts(arena, roll_tally(pass, task)));
    }
    json_append(status, "taskStatusCount", tasks);
}

static void add_memos(const struct pass *pass, struct json *status)
{
    struct arena *arena = pass->arena;
    struct json *memos = json_of_pairs(arena, NULL);
    const struct json *old = json_first(json_get(pass->stored, "controlledResources"));

    for (struct map_entry *entry = map_first(&pass->memos); entry; entry = map_next(entry))
        json_add(arena, memos, map_key(entry), json_of_text(arena, map_value(entry)));
    for (; json_key(old); old = json_next(old)) {
        if (!memo_get(pass, json_key(old)))
            add_null(arena, memos, json_key(old));
    }
    json_append(status, "controlledResources", memos);
}

static void add_transition(const struct pass *pass, struct json *status, struct json *state)
{
    struct arena *arena = pass->arena;
    const char *now = time_text(arena, pass->view->now);
    const struct json *stored = json_get(pass->stored, "conditions");
    struct json *conditions = json_make(arena, JSON_ARRAY, NULL, 0);
    size_t left = json_count(stored);
    int64_t age = max64(pass->view->now - pass->job->group.record.created, 0);
    struct buffer duration = {0};

    for (const struct json *one = json_first(stored); one; one = json_next(one)) {
        if (left-- < CONDITIONS_MAX)
            json_add(arena, conditions, NULL, one);
    }
    json_append(conditions, NULL,
                json_of_pairs(arena, "status", job_phase_names[pass->phase], "lastTransitionTime",
                              now, NULL));
    json_append(status, "conditions", conditions);
    duration_write(&duration, age - age % SECOND);
    json_add(arena, status, "runningDuration",
             json_of_text(arena, buffer_finish(&duration, arena)));
    json_add(arena, state, "phase", json_of_text(arena, job_phase_names[pass->phase]));
    json_add(arena, state, "lastTransitionTime", json_of_text(arena, now));
}

/* Returns a text as the server would give it back: not too long, and valid UTF-8. */
static const char *fit_for_status(struct arena *arena, const char *text)
{
    const struct json *cut = json_of_text(arena, arena_printf(arena, "%.*s", MESSAGE_MAX, text));

    return json_string(json_unpack(arena, json_pack(arena, cut)));
}

static const struct json *make_status(const struct pass *pass)
{
    struct arena *arena = pass->arena;
    struct json *status = json_of_pairs(arena, NULL);
    struct json *state = json_of_pairs(arena, NULL);

    if (pass->reason != stored_text(pass, "state.reason"))
        json_add(arena, state, "reason", json_of_text(arena, fit_for_status(arena, pass->reason)));
    if (pass->message != stored_text(pass, "state.message"))
        json_add(arena, state, "message",
                 json_of_text(arena, fit_for_status(arena, pass->message)));
    if (pass->phase != pass->job->phase)
        add_transition(pass, status, state);
    json_append(status, "state", state);
    add_int(arena, status, "version", pass->version);
    add_int(arena, status, "retryCount", pass->retries);
    if (!has_final_counts(pass))
        add_counts(pass, status);
    add_memos(pass, status);
    return status;
}

bool status_order(struct pass *pass)
{
    struct arena *arena = pass->arena;
    struct object_ref ref = record_ref(&pass->job->group.record);
    const struct json *status = make_status(pass);
    struct json *patch = json_of_pairs(arena, NULL);

    if (!changes(arena, pass->stored, status))
        return false;
    json_append(patch, "metadata",
                json_of_pairs(arena, "uid", ref.uid, "resourceVersion", ref.version, NULL));
    json_add(arena, patch, "status", status);

    struct order *order = orders_add(pass->orders, ORDER_PATCH, ref, json_pack(arena, patch));

    order->subresource = "status";
    if (pass->remark.reason) {
        order->remark = pass->remark;
        order->remark.about = ref;
    }
    return true;
}
