/* Lifecycle policies. Volcano acts on watch events; here each event is a condition that the pods
 * show, so that none is lost or seen twice. Only a pod that has gone is told of by a hint.
 *
 * What Muster's own evictions cause is excused: it restarts pods as a policy asks, but spends no
 * retry and ends no Job. That includes pods which fail because their peers were evicted. */
#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "controllers/volcano/pass.h"

/* How long after an eviction the remaining pods may fail of it. NCCL gives up after ten minutes. */
#define AFTERMATH (15 * MINUTE)
/* How far a node's clock may be behind. */
#define CLOCK_SLACK (30 * SECOND)
/* How old a pod that a kubelet refused is before it is made again. */
#define REFUSAL_PAUSE (10 * SECOND)
#define TIMEOUTS_MAX 64

/* What an event is about: a pod, which may have gone, a task, or the Job. */
struct subject {
    const struct volcano_task *task; /* NULL for the Job. */
    int index;                       /* -1 unless it is a pod. */
    int exit_code;
    int64_t created;
    int64_t finished_at;
    bool evicted; /* By Muster. */
};

struct inquiry {
    struct pass *pass;
    int64_t stopped; /* When Muster last evicted pods of the Job, or 0. */
    bool stopping;   /* That still shows. */
    struct map dues; /* The timeouts that still run, by their memos. */
};

static bool was_evicted(const struct pod_record *pod)
{
    return pod->volcano->preempted_at || (pod->pod && pod->pod->eviction_asked);
}

const char *incidents_hint(const struct store *store, const struct pod_record *pod,
                           struct arena *arena)
{
    const struct volcano_job *job =
        volcano_job_find(store, pod->record.namespace, &pod->controller);
    const struct volcano_member *member = pod->volcano;

    if (!job || job->phase > PHASE_RUNNING || member->dismissed || member->version < job->version)
        return NULL;

    struct json *hint =
        json_of_pairs(arena, "job", job->group.record.uid, "task", pod->spec.role, NULL);

    json_add(arena, hint, "index", json_of_int(arena, pod->spec.rank.pod_index));
    json_add(arena, hint, "run", json_of_int(arena, (int64_t)job->version + job->retries));
    json_add(arena, hint, "created", json_of_int(arena, pod->record.created));
    json_add(arena, hint, "evicted", json_of_int(arena, was_evicted(pod)));
    if (pod->phase == POD_FAILED)
        json_add(arena, hint, "exitCode", json_of_int(arena, member->exit_code));
    return json_pack(arena, hint);
}

static int64_t number_in(const struct json *hint, const char *key)
{
    int64_t number = 0;

    return json_int(json_get(hint, key), &number) ? number : 0;
}

static void note_eviction(struct inquiry *inquiry, int64_t marked_at, int64_t pod_created)
{
    int64_t now = inquiry->pass->view->now;

    if (marked_at && marked_at + AFTERMATH <= now)
        return;
    inquiry->stopping = true;
    if (marked_at)
        inquiry->stopped = max64(inquiry->stopped, min64(marked_at, now));
    else if (inquiry->stopped < pod_created)
        inquiry->stopped = now;
}

static void find_evictions(struct inquiry *inquiry)
{
    struct pass *pass = inquiry->pass;
    const struct view *view = pass->view;

    inquiry->stopped = memo_get_time(pass, MEMO_STOPPED);
    if (inquiry->stopped + AFTERMATH <= view->now && !pass->progress.stopped)
        inquiry->stopped = 0;
    /* The leader that stopped the gang may not have lived to write the memo. */
    inquiry->stopping = pass->progress.stage == STAGE_STOPPING ||
                        (pass->progress.stopped && !inquiry->stopped && status_has_run(pass));
    if (view->release.cause)
        note_eviction(inquiry, view->now, 0);
    for (size_t i = 0; i < pass->pods.count; i++) {
        const struct pod_record *pod = pass->pods.items[i];

        if (was_evicted(pod))
            note_eviction(inquiry, pod->volcano->preempted_at, pod->record.created);
    }
    for (size_t i = 0; i < view->hints.count; i++) {
        const struct json *hint = json_unpack(pass->arena, view->hints.items[i]);

        if (number_in(hint, "evicted"))
            note_eviction(inquiry, 0, number_in(hint, "created"));
    }
    inquiry->stopped -= inquiry->stopped % SECOND;
    memo_set_time(pass, MEMO_STOPPED, inquiry->stopped);
    if (inquiry->stopped + AFTERMATH > view->now)
        orders_wake(pass->orders, inquiry->stopped + AFTERMATH);
}

static const char *name_of(const struct pass *pass, const struct subject *subject)
{
    if (!subject->task)
        return pass->view->name;
    return subject->index < 0 ? subject->task->name
                              : plugins_pod_name(pass, subject->task, subject->index);
}

static const char *due_key(const struct pass *pass, enum job_event event,
                           const struct subject *subject)
{
    return arena_printf(pass->arena, MEMO_DUE "%s/%s", job_event_names[event],
                        name_of(pass, subject));
}

static bool is_excused(const struct inquiry *inquiry, enum job_event event,
                       const struct subject *subject)
{
    const struct pass *pass = inquiry->pass;

    if (event == ON_UNKNOWN)
        return inquiry->stopped;
    if (event != ON_POD_FAILED && event != ON_POD_EVICTED)
        return false;
    /* What had happened before the eviction is not its doing. */
    if (memo_get(pass, due_key(pass, event, subject)) ||
        (subject->finished_at && subject->finished_at + CLOCK_SLACK < inquiry->stopped))
        return false;
    return subject->evicted || inquiry->stopping || subject->created < inquiry->stopped;
}

/* Starts the timeout of a policy, or returns whether it has ended. */
static bool is_due(struct inquiry *inquiry, enum job_event event, const struct subject *subject,
                   int64_t timeout)
{
    struct pass *pass = inquiry->pass;
    const char *key = due_key(pass, event, subject);
    int64_t due = event == ON_POD_PENDING ? subject->created + timeout : memo_get_time(pass, key);

    if (!due)
        due = (pass->view->now + timeout + SECOND - 1) / SECOND * SECOND;
    if (due <= pass->view->now) {
        memo_set(pass, key, NULL);
        return true;
    }
    orders_wake(pass->orders, due);
    pass->unsettled |= event != ON_POD_PENDING;
    if (event != ON_POD_PENDING &&
        (memo_get(pass, key) || map_count(&inquiry->dues) < TIMEOUTS_MAX)) {
        memo_set_time(pass, key, due);
        map_put(&inquiry->dues, key, inquiry);
    }
    return false;
}

static struct pod_range range_for(enum job_action action, const struct subject *subject)
{
    const struct volcano_task *task = subject->task;

    if (!task)
        return (struct pod_range){0};
    if (subject->index < 0 || action == DO_RESTART_TASK)
        return (struct pod_range){task, 0, task->replicas};

    int size = action == DO_RESTART_PARTITION && task->partition_size ? task->partition_size : 1;

    return (struct pod_range){task, subject->index / size * size, size};
}

static const char *describe(const struct pass *pass, enum job_event event,
                            const struct subject *subject)
{
    static const char *const stories[] = {
        [ON_POD_FAILED] = "failed",
        [ON_POD_EVICTED] = "was deleted",
        [ON_POD_PENDING] = "stayed pending",
        [ON_TASK_COMPLETED] = "completed",
        [ON_TASK_FAILED] = "had its containers restarted too often",
        [ON_UNKNOWN] = "runs only in part",
        [ON_JOB_UPDATED] = "was scaled",
    };
    const char *noun = subject->index < 0 ? "task" : "pod";
    const char *story = arena_printf(pass->arena, "%s %s %s", subject->task ? noun : "Job",
                                     name_of(pass, subject), stories[event]);

    return event == ON_POD_FAILED && subject->exit_code
               ? arena_printf(pass->arena, "%s with exit code %d", story, subject->exit_code)
               : story;
}

static const struct lifecycle_policy *policy_for(const struct pass *pass, enum job_event event,
                                                 const struct subject *subject)
{
    return policies_find(subject->task ? &subject->task->policies : NULL, &pass->spec->policies,
                         event, event == ON_POD_FAILED ? subject->exit_code : 0);
}

/* Only the first policy that acts in a pass does. */
static void raise_event(struct inquiry *inquiry, enum job_event event,
                        const struct subject *subject)
{
    struct pass *pass = inquiry->pass;
    const struct lifecycle_policy *policy = policy_for(pass, event, subject);

    if (!policy || policy->action == DO_RESUME || pass->phase != pass->job->phase)
        return;

    bool excused = is_excused(inquiry, event, subject);

    if (excused && (policy->action > DO_RESTART_POD || policy->timeout))
        return;
    if (policy->timeout && !is_due(inquiry, event, subject, policy->timeout))
        return;
    pass->reason = job_event_names[event];
    pass->message = describe(pass, event, subject);
    pass->remark = (struct remark){
        .reason = "ExecuteAction",
        .message = arena_printf(pass->arena, "%s, since %s%s", job_action_names[policy->action],
                                pass->message,
                                excused ? " in an eviction by Muster; this costs no retry" : ""),
    };
    phase_act(pass, policy->action, range_for(policy->action, subject), !excused);
}

/* A pod that failed through no fault of its own is made again. */
static void replace_if_blameless(struct inquiry *inquiry, struct pod_record *pod,
                                 const struct subject *subject)
{
    struct pass *pass = inquiry->pass;
    bool refused = pod->refused && !policy_for(pass, ON_POD_FAILED, subject);
    int64_t due = refused ? pod->record.created + REFUSAL_PAUSE : 0;

    if (!refused && !is_excused(inquiry, ON_POD_FAILED, subject))
        return;
    pass->unsettled = true;
    if (due <= pass->view->now)
        list_add(&pass->discards, pod);
    else
        orders_wake(pass->orders, due);
}

static void review_pod(struct inquiry *inquiry, struct pod_record *pod)
{
    const struct volcano_member *member = pod->volcano;
    struct subject subject = {
        .task = roll_task_of(inquiry->pass, pod),
        .index = pod->spec.rank.pod_index,
        .exit_code = member->exit_code,
        .created = pod->record.created,
        .finished_at = member->finished_at,
        .evicted = was_evicted(pod),
    };

    if (!subject.task || member->dismissed ||
        (pod->record.gone_by && member->version < inquiry->pass->version))
        return;
    if (pod->record.gone_by)
        raise_event(inquiry, ON_POD_EVICTED, &subject);
    else if (pod->phase == POD_PENDING)
        raise_event(inquiry, ON_POD_PENDING, &subject);
    if (pod->phase == POD_FAILED)
        raise_event(inquiry, ON_POD_FAILED, &subject);
    if (pod->phase == POD_FAILED && !pod->record.gone_by)
        replace_if_blameless(inquiry, pod, &subject);
}

static void review_hint(struct inquiry *inquiry, const struct json *hint)
{
    const struct pass *pass = inquiry->pass;
    struct subject subject = {
        .task = volcano_find_task(pass->spec, json_string(json_get(hint, "task"))),
        .index = (int)number_in(hint, "index"),
        .exit_code = (int)number_in(hint, "exitCode"),
        .created = number_in(hint, "created"),
        .evicted = number_in(hint, "evicted"),
    };

    if (!subject.task || subject.index >= subject.task->replicas ||
        number_in(hint, "run") != (int64_t)pass->version + pass->retries ||
        text_compare(json_string(json_get(hint, "job")), pass->job->group.record.uid) != 0)
        return;
    raise_event(inquiry, ON_POD_EVICTED, &subject);
    if (json_get(hint, "exitCode"))
        raise_event(inquiry, ON_POD_FAILED, &subject);
}

/* The timeout for a deleted pod runs until another of its name has started. */
static void review_absences(struct inquiry *inquiry, const struct volcano_task *task)
{
    const struct pass *pass = inquiry->pass;
    struct subject subject = {.task = task};
    const struct lifecycle_policy *policy = policy_for(pass, ON_POD_EVICTED, &subject);

    for (; policy && policy->timeout && subject.index < min64(task->replicas, GANG_SIZE_MAX);
         subject.index++) {
        const struct pod_record *pod = record_find(pass->view->store, KIND_POD,
                                                   pass->view->namespace, name_of(pass, &subject));

        if ((!pod || pod->phase == POD_PENDING) &&
            memo_get(pass, due_key(pass, ON_POD_EVICTED, &subject)))
            raise_event(inquiry, ON_POD_EVICTED, &subject);
    }
}

static void review_task(struct inquiry *inquiry, const struct volcano_task *task)
{
    const struct pod_tally *tally = roll_tally(inquiry->pass, task);
    struct subject subject = {.task = task, .index = -1};

    if (task->replicas > 0 && tally->succeeded >= task->replicas)
        raise_event(inquiry, ON_TASK_COMPLETED, &subject);
    if (task->max_retry >= 0 && tally->restarts >= task->max_retry)
        raise_event(inquiry, ON_TASK_FAILED, &subject);
    review_absences(inquiry, task);
}

static void review_job(struct inquiry *inquiry)
{
    const struct pass *pass = inquiry->pass;
    const char *sizes = memo_get(pass, MEMO_SIZES);
    struct subject subject = {.index = -1};

    /* A start that is not whole yet is for the engine to finish or roll back. */
    if (pass->total.running > 0 && status_has_run(pass) && pass->progress.stage == STAGE_BINDING &&
        reason_wants_nodes(pass->progress.reason))
        raise_event(inquiry, ON_UNKNOWN, &subject);
    if (!pass->invalid && ((sizes && strcmp(sizes, belongings_sizes(pass)) != 0) ||
                           memo_get(pass, due_key(pass, ON_JOB_UPDATED, &subject))))
        raise_event(inquiry, ON_JOB_UPDATED, &subject);
}

/* Returns when the first pod failed; or 0 if none did, or if that cannot be told. */
static int64_t first_failure(const struct pass *pass)
{
    int64_t first = TIME_NEVER;

    for (size_t i = 0; i < pass->pods.count; i++) {
        const struct pod_record *pod = pass->pods.items[i];

        if (pod->phase == POD_FAILED)
            first = min64(first, pod->volcano->finished_at);
    }
    return first == TIME_NEVER ? 0 : first;
}

/* Workers often fail as their master exits, and one pass may see both. So what had succeeded by
 * then is heard first. Returns whether that meets the Job's minSuccess. */
static bool review_early_successes(struct inquiry *inquiry)
{
    const struct pass *pass = inquiry->pass;
    const struct volcano_spec *spec = pass->spec;
    int64_t failure = first_failure(pass);
    int *counts = arena_alloc(pass->arena, spec->task_count, sizeof(*counts));
    int total = 0;

    if (!failure || pass->total.terminating > 0)
        return false;
    for (size_t i = 0; i < pass->pods.count; i++) {
        const struct pod_record *pod = pass->pods.items[i];
        const struct volcano_task *task = roll_task_of(pass, pod);
        int64_t end = pod->volcano->finished_at;

        if (!task || pod->phase != POD_SUCCEEDED || !end || end > failure)
            continue;
        total++;
        if (++counts[task - spec->tasks] == task->replicas)
            raise_event(inquiry, ON_TASK_COMPLETED, &(struct subject){.task = task, .index = -1});
    }
    return spec->min_success && total >= spec->min_success;
}

/* A timeout whose cause has passed is called off. */
static void drop_stale_timeouts(struct inquiry *inquiry)
{
    struct map *memos = &inquiry->pass->memos;
    struct map_entry *next = NULL;

    for (struct map_entry *entry = map_first(memos); entry; entry = next) {
        const char *key = map_key(entry);

        next = map_next(entry);
        if (strncmp(key, MEMO_DUE, strlen(MEMO_DUE)) == 0 && !map_get(&inquiry->dues, key))
            map_remove(memos, key);
    }
}

void incidents_review(struct pass *pass)
{
    struct inquiry inquiry = {.pass = pass};
    const struct list *hints = &pass->view->hints;

    find_evictions(&inquiry);
    for (size_t i = 0; i < hints->count; i++)
        review_hint(&inquiry, json_unpack(pass->arena, hints->items[i]));

    bool has_succeeded = review_early_successes(&inquiry);

    for (size_t i = 0; i < pass->pods.count && !has_succeeded; i++)
        review_pod(&inquiry, pass->pods.items[i]);
    for (size_t i = 0; i < pass->spec->task_count; i++)
        review_task(&inquiry, &pass->spec->tasks[i]);
    review_job(&inquiry);
    if (pass->phase == pass->job->phase)
        drop_stale_timeouts(&inquiry);
    map_clear(&inquiry.dues, NULL);
}
