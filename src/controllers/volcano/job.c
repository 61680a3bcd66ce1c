/* The steps of a pass over a Job. */
#include <string.h>

#include "api/dialects/volcano.h"
#include "api/gangs/groups.h"
#include "api/take_over.h"
#include "api/volcano/commands.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "controllers/volcano/pass.h"
#include "controllers/volcano/volcano.h"

#define REASON_REFUSED "FailedCreate"
#define REASON_KEPT_OUT "NotAdmitted"

static void notice_record(struct marks *marks, const struct record *record)
{
    const struct pod_record *pod = (const struct pod_record *)record;
    const struct command_record *command = (const struct command_record *)record;
    const char *job = NULL;

    if (record->kind->id == KIND_VOLCANO_JOB)
        job = record->name;
    else if (record->kind->id == KIND_POD && pod->volcano)
        job = pod->controller.name;
    else if (record->kind->id == KIND_VOLCANO_GROUP)
        job = ((const struct volcano_group *)record)->job.name;
    else if (record->kind->id == KIND_VOLCANO_COMMAND &&
             command->target_kind->id == KIND_VOLCANO_JOB)
        job = command->target;
    if (job)
        marks->add(marks, record->namespace, job, NULL);
}

static void notice(struct marks *marks, const struct record *before, const struct record *after)
{
    const struct pod_record *pod = (const struct pod_record *)before;

    if (after)
        notice_record(marks, after);
    if (before)
        notice_record(marks, before);
    if (before && before->kind->id == KIND_POD && pod->volcano &&
        (!after || strcmp(after->uid, before->uid) != 0)) {
        struct arena *arena = arena_create();

        marks->add(marks, before->namespace, pod->controller.name,
                   incidents_hint(marks->store, pod, arena));
        arena_destroy(arena);
    }
}

static void notice_gang(struct marks *marks, const struct gang *gang)
{
    const struct group *group = gang->record;

    if (group && group->link.dialect == &volcano_job_dialect)
        marks->add(marks, group->namespace, group->link.name, NULL);
}

static bool is_active(enum job_phase phase)
{
    return phase == PHASE_PENDING || phase == PHASE_RUNNING;
}

/* No later try will do better with an object that the API server calls invalid or cannot decode. */
static bool is_final(const char *refusal)
{
    return (strstr(refusal, "\" is invalid: ") && !strstr(refusal, "metadata.uid")) ||
           strstr(refusal, "\" cannot be handled as a ");
}

/* A Job that has begun is not failed for a bad edit, nor for what only Volcano could do. */
static const char *fatal_fault(const struct pass *pass)
{
    const char *refusal = pass->view->refusal;

    if (pass->pods.count == 0 && pass->phase <= PHASE_PENDING && !pass->version && pass->invalid)
        return pass->invalid;
    return refusal && is_final(refusal) && pass->total.running == 0 ? refusal : NULL;
}

static void decide(struct pass *pass)
{
    const struct release *release = &pass->view->release;

    if (pass->phase <= PHASE_RUNNING && fatal_fault(pass))
        phase_enter(pass, PHASE_FAILED, "Invalid", fatal_fault(pass));
    else if (pass->phase <= PHASE_RESTARTING && text_compare(release->cause, "TimeLimit") == 0)
        phase_enter(pass, PHASE_FAILED, "TimeLimit", release->message);
    else if (is_active(pass->phase) && pass->progress.reason == REASON_ENDED)
        phase_enter(pass, PHASE_FAILED, "TimeLimit", pass->progress.message);
    else if (is_active(pass->phase))
        incidents_review(pass);
    if (pass->phase == pass->job->phase)
        phase_follow_pods(pass);
}

static bool have_same_words(const char *a, const char *b)
{
    static const char figures[] = "0123456789";

    for (;; a++, b++) {
        a += strspn(a, figures);
        b += strspn(b, figures);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* What is said of nodes and quotas changes with every job that starts or ends. To follow that would
 * cost a write for each Job in the line. */
static bool is_news(const struct pass *pass, const char *reason, const char *message)
{
    if (strcmp(pass->reason, reason) != 0 || !*pass->message)
        return true;
    if (strcmp(reason, REASON_KEPT_OUT) == 0)
        return !have_same_words(pass->message, message);
    return !reason_is_of_the_cluster(pass->progress.reason);
}

static void explain(struct pass *pass, const struct group_record *group)
{
    enum reason waiting = pass->phase == PHASE_PENDING ? pass->progress.reason : REASON_NONE;
    const char *reason = waiting == REASON_WAITING_FOR_PODS ? "" : reason_name(waiting);
    const char *message = *reason && pass->progress.message ? pass->progress.message : "";

    /* Its pods are missing because they are not to be made yet. */
    if (waiting == REASON_WAITING_FOR_PODS && group &&
        strcmp(group->status.phase, "Pending") == 0) {
        reason = REASON_KEPT_OUT;
        message = group->status.message;
    }
    if (pass->invalid) {
        pass->reason = "Invalid";
        pass->message = pass->invalid;
    } else if (pass->view->refusal) {
        pass->reason = REASON_REFUSED;
        pass->message = pass->view->refusal;
        pass->remark =
            (struct remark){.warning = true, .reason = REASON_REFUSED, .message = pass->message};
    } else if (is_news(pass, reason, message)) {
        pass->reason = reason;
        pass->message = message;
    }
}

/* The memo says that all before it in the errand was done. */
static void set_up(struct pass *pass, bool may_write_status)
{
    belongings_order_group(pass);
    plugins_order_mounts(pass);
    plugins_order_network(pass);
    if (!may_write_status)
        return;
    memo_set(pass, MEMO_SIZES, belongings_sizes(pass));
    for (enum plugin plugin = 0; plugin < PLUGIN_COUNT; plugin++) {
        if (pass->spec->plugins.on[plugin])
            memo_set(pass, arena_printf(pass->arena, "plugin-%s", plugin_names[plugin]),
                     plugin_names[plugin]);
    }
    status_order(pass);
}

/* Once a Job has some of its pods, it gets the rest whatever its PodGroup says. */
static bool is_let_in(const struct pass *pass, const struct group_record *group)
{
    const char *phase = group->status.phase;

    if (pass->progress.stage == STAGE_STOPPING)
        return false;
    return pass->pods.count > 0 || (*phase && strcmp(phase, "Pending") != 0);
}

static void keep_running(struct pass *pass)
{
    const struct group_record *group = volcano_job_group(pass->view->store, pass->job);

    explain(pass, group);

    bool wrote = status_order(pass);

    pods_order_discards(pass);
    if (pass->invalid || belongings_order_claims(pass))
        return;
    if (text_compare(memo_get(pass, MEMO_SIZES), belongings_sizes(pass)) != 0)
        set_up(pass, !wrote);
    else if (!group)
        belongings_order_group(pass);
    else if (is_let_in(pass, group))
        pods_order_missing(pass);
}

static void keep_restarting(struct pass *pass)
{
    status_order(pass);
    if (!memo_get(pass, MEMO_RESTART)) {
        pods_order_deletions(pass, false);
        return;
    }
    for (size_t i = 0; i < pass->pods.count; i++) {
        if (phase_restarts(pass, pass->pods.items[i]))
            list_add(&pass->discards, pass->pods.items[i]);
    }
    pods_order_discards(pass);
}

static void wind_down(struct pass *pass)
{
    const struct group_record *group = volcano_job_group(pass->view->store, pass->job);
    bool has_ended = pass->phase == PHASE_COMPLETED || pass->phase == PHASE_TERMINATED ||
                     pass->phase == PHASE_FAILED;
    int64_t expiry =
        has_ended ? add_saturating(status_since(pass), pass->spec->time_to_live) : TIME_NEVER;

    status_order(pass);
    pods_order_deletions(pass, true);
    if (group && !group->record.gone_by) {
        struct object_ref ref = record_ref(&group->record);

        ref.version = "";
        orders_add(pass->orders, ORDER_DELETE, ref, NULL);
    }
    if (expiry > pass->view->now)
        orders_wake(pass->orders, expiry);
    else if (pass->orders->items.count == 0)
        orders_add(pass->orders, ORDER_DELETE, record_ref(&pass->job->group.record), NULL);
}

static void take_step(struct pass *pass)
{
    if (obey_command(pass))
        return;
    decide(pass);
    if (pass->phase != pass->job->phase) {
        status_order(pass);
        /* Those of an earlier Job of this name may have stood in for them, and have gone since. */
        if (pass->phase == PHASE_RUNNING && !pass->invalid)
            plugins_order_network(pass);
    } else if (is_active(pass->phase)) {
        keep_running(pass);
    } else if (pass->phase == PHASE_RESTARTING) {
        keep_restarting(pass);
    } else {
        wind_down(pass);
    }
}

static void reconcile(const struct view *view, struct orders *orders)
{
    const struct volcano_job *job =
        record_find(view->store, KIND_VOLCANO_JOB, view->namespace, view->name);
    struct pass pass = {.view = view, .orders = orders, .arena = view->arena};

    if (!job || job->group.record.gone_by) {
        obey_command(&pass);
        return;
    }

    const struct gang *gang = volcano_job_gang(view->store, job);
    const char *fault = job->group.record.fault;

    pass.job = job;
    pass.spec = &job->spec;
    pass.invalid = fault ? fault : job->group.declaration.findings.invalid;
    if (gang)
        pass.progress = view->progress(view, gang);
    status_begin(&pass);
    roll_take(&pass);
    take_step(&pass);
    map_clear(&pass.memos, NULL);
    list_free(&pass.discards);
    list_free(&pass.pods);
}

const struct controller_type volcano_job_controller = {
    .name = "Volcano Jobs",
    .system = TAKE_OVER_VOLCANO,
    .notice = notice,
    .notice_gang = notice_gang,
    .reconcile = reconcile,
};
