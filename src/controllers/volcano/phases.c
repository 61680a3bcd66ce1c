/* A Job's transitions. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "controllers/volcano/pass.h"

static void forget_timeouts(struct pass *pass)
{
    struct map_entry *next = NULL;

    for (struct map_entry *entry = map_first(&pass->memos); entry; entry = next) {
        next = map_next(entry);
        if (strncmp(map_key(entry), MEMO_DUE, strlen(MEMO_DUE)) == 0)
            map_remove(&pass->memos, map_key(entry));
    }
}

void phase_enter(struct pass *pass, enum job_phase phase, const char *reason, const char *message)
{
    if (phase >= PHASE_ABORTING && pass->phase < PHASE_ABORTING) {
        pass->version++;
        forget_timeouts(pass);
        memo_set(pass, MEMO_STOPPED, NULL);
    }
    memo_set(pass, MEMO_RESTART, NULL);
    pass->phase = phase;
    pass->reason = reason;
    pass->message = message ? message : "";
    if (phase == PHASE_FAILED)
        pass->remark =
            (struct remark){.warning = true, .reason = "Failed", .message = pass->message};
}

static void restart(struct pass *pass, struct pod_range range, bool costs)
{
    phase_enter(pass, PHASE_RESTARTING, pass->reason, pass->message);
    pass->retries += costs;
    if (range.task) {
        memo_set(pass, MEMO_RESTART,
                 arena_printf(pass->arena, "%s %d %d", range.task->name, range.first, range.count));
        return;
    }
    pass->version++;
    forget_timeouts(pass);
    memo_set(pass, MEMO_SIZES, NULL);
}

bool phase_act(struct pass *pass, enum job_action action, struct pod_range range, bool costs)
{
    static const enum job_phase ends[] = {
        [DO_ABORT] = PHASE_ABORTING,
        [DO_TERMINATE] = PHASE_TERMINATING,
        [DO_COMPLETE] = PHASE_COMPLETING,
    };
    bool is_aborted = pass->phase == PHASE_ABORTING || pass->phase == PHASE_ABORTED;

    if (action == DO_RESUME ? !is_aborted : pass->phase > PHASE_RUNNING)
        return false;
    if (action == DO_RESUME || action == DO_RESTART_JOB)
        restart(pass, (struct pod_range){0}, costs);
    else if (action <= DO_RESTART_POD)
        restart(pass, range, costs);
    else
        phase_enter(pass, ends[action], pass->reason, pass->message);
    return true;
}

bool phase_restarts(const struct pass *pass, const struct pod_record *pod)
{
    const char *memo = memo_get(pass, MEMO_RESTART);

    if (!memo)
        return pod->volcano->version < pass->version && !pod->record.gone_by;

    size_t length = strcspn(memo, " ");
    char *rest = NULL;
    long first = strtol(memo + length, &rest, 10);
    const char *role = pod->spec.role ? pod->spec.role : "";
    int index = pod->spec.rank.pod_index;

    return !pod->volcano->dismissed && strlen(role) == length && strncmp(role, memo, length) == 0 &&
           first >= 0 && index >= first && index - first < strtol(rest, NULL, 10);
}

static void follow_restart(struct pass *pass)
{
    /* The pods that failed are kept, for their logs. */
    if (pass->retries >= pass->spec->max_retry) {
        phase_enter(pass, PHASE_FAILED, "MaxRetryReached",
                    arena_printf(pass->arena, "it has reached its maxRetry of %d%s%s",
                                 pass->spec->max_retry, *pass->message ? ": " : "", pass->message));
        return;
    }
    for (size_t i = 0; i < pass->pods.count; i++) {
        if (phase_restarts(pass, pass->pods.items[i]))
            return;
    }
    phase_enter(pass, PHASE_PENDING, "", "");
}

/* Returns why a Job whose pods have all ended has failed, or NULL if it has not. */
static const char *find_shortfall(const struct pass *pass)
{
    const struct volcano_spec *spec = pass->spec;
    int succeeded = pass->total.succeeded;
    int needed = spec->min_success ? spec->min_success : spec->minimum;

    for (size_t i = 0; i < spec->task_count && spec->minimum >= spec->task_minima; i++) {
        const struct volcano_task *task = &spec->tasks[i];

        if (pass->tallies[i].succeeded < task->minimum)
            return arena_printf(pass->arena, "task %s needs %d pod%s to succeed, and %d did",
                                task->name, task->minimum, plural(task->minimum),
                                pass->tallies[i].succeeded);
    }
    if (succeeded < needed)
        return arena_printf(pass->arena, "it needs %d pod%s to succeed, and %d did", needed,
                            plural(needed), succeeded);
    return NULL;
}

/* A task that waits for others which have ended will wait for ever. */
static bool has_run_its_course(const struct pass *pass)
{
    int ended = pass->total.succeeded + pass->total.failed;

    if (ended == 0 || ended < tally_staying(&pass->total) || pass->unsettled)
        return false;
    for (size_t i = 0; i < pass->spec->task_count; i++) {
        const struct volcano_task *task = &pass->spec->tasks[i];
        const struct pod_tally *tally = &pass->tallies[i];

        if (tally->terminating > 0 ||
            (tally_staying(tally) < task->replicas && roll_may_start(pass, task)))
            return false;
    }
    return true;
}

static void follow_run(struct pass *pass)
{
    const struct volcano_spec *spec = pass->spec;
    const struct pod_tally *total = &pass->total;
    int started = total->running + total->succeeded + total->failed;

    if (pass->phase == PHASE_PENDING && started > 0 && started >= spec->minimum) {
        phase_enter(pass, PHASE_RUNNING, "", "");
    } else if (spec->min_success && total->succeeded >= spec->min_success) {
        phase_enter(pass, PHASE_COMPLETED, "", "");
    } else if (has_run_its_course(pass)) {
        const char *shortfall = find_shortfall(pass);

        phase_enter(pass, shortfall ? PHASE_FAILED : PHASE_COMPLETED, shortfall ? "PodFailed" : "",
                    shortfall);
    } else if (pass->phase == PHASE_RUNNING && started < spec->minimum && !pass->invalid &&
               total->pending > spec->replicas - spec->minimum) {
        phase_enter(pass, PHASE_PENDING, "", "");
    }
}

void phase_follow_pods(struct pass *pass)
{
    const struct pod_tally *total = &pass->total;
    int alive = total->pending + total->running + total->unknown + total->terminating;

    switch (pass->phase) {
    case PHASE_NEW:
        phase_enter(pass, PHASE_PENDING, "", "");
        break;
    case PHASE_PENDING:
    case PHASE_RUNNING:
        follow_run(pass);
        break;
    case PHASE_RESTARTING:
        follow_restart(pass);
        break;
    case PHASE_ABORTING:
    case PHASE_COMPLETING:
    case PHASE_TERMINATING:
        /* Each comes just before its end in enum job_phase. */
        if (alive == 0)
            phase_enter(pass, (enum job_phase)(pass->phase + 1), pass->reason, pass->message);
        break;
    default:
        break;
    }
}
