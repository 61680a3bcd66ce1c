/* How a Workload loses its quota. The engine stops gangs to make room, and this writes that down.
 * What only Kueue's objects can ask for, such as a deactivation, is carried out here too. */
#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "controllers/kueue/dossier.h"

enum ground_id {
    GROUND_PREEMPTION,
    GROUND_RECLAIM,
    GROUND_RESERVATION,
    GROUND_DEFRAGMENTATION,
    GROUND_REQUEUE,
    GROUND_ROLLBACK,
    GROUND_DRAIN,
    GROUND_DEACTIVATED,
    GROUND_LOCAL_DRAIN,
    GROUND_CHECK,
    GROUND_UNKNOWN, /* A predecessor stopped it, or its room was not held any longer. */
};

static const struct ground {
    const char *cause;     /* The engine's name for it, or NULL. */
    const char *event;     /* "EvictedDueTo" and the reason of the condition Evicted. */
    const char *preempted; /* The reason of the condition Preempted, or NULL. */
    const char *requeued;  /* That of the condition Requeued, once it is true. */
    bool deletes;          /* The engine does not stop the pods. */
} grounds[] = {
    [GROUND_PREEMPTION] = {"Preemption", "EvictedDueToPreempted", "InClusterQueue", "Preempted"},
    [GROUND_RECLAIM] = {"Reclaim", "EvictedDueToPreempted", "InCohortReclamation", "Preempted"},
    [GROUND_RESERVATION] = {"Reservation", "EvictedDueToPreempted", "Reservation", "Preempted"},
    [GROUND_DEFRAGMENTATION] = {"Defragmentation", "EvictedDueToPreempted", "Defragmentation",
                                "Preempted"},
    [GROUND_REQUEUE] = {"Requeue", "EvictedDueToRequeued", NULL, "Requeued"},
    [GROUND_ROLLBACK] = {"Rollback", "EvictedDueToPodsReadyTimeout", NULL, "BackoffFinished"},
    [GROUND_DRAIN] = {NULL, "EvictedDueToClusterQueueStopped", NULL, "ClusterQueueRestarted"},
    [GROUND_DEACTIVATED] = {"TimeLimit", "EvictedDueToDeactivated", NULL, "Reactivated", true},
    [GROUND_LOCAL_DRAIN] = {NULL, "EvictedDueToLocalQueueStopped", NULL, "LocalQueueRestarted",
                            true},
    [GROUND_CHECK] = {NULL, "EvictedDueToAdmissionCheck", NULL, "BackoffFinished", true},
    [GROUND_UNKNOWN] = {NULL, "EvictedDueToReleased", NULL, "Requeued"},
};

struct charge {
    const struct ground *ground; /* NULL if the Workload keeps its quota. */
    const char *message;
};

static const char *reason_of(const struct ground *ground)
{
    return ground->event + strlen("EvictedDueTo");
}

/* Returns the ground that the condition Evicted gives. */
static const struct ground *ground_told(const struct report *report)
{
    const char *reason = report_text(report, "Evicted", "reason");
    const struct ground *ground = grounds;

    /* The real Kueue may add a cause: "DeactivatedDueToAdmissionCheck". */
    while (ground < &grounds[GROUND_UNKNOWN] && strstr(reason, reason_of(ground)) != reason)
        ground++;
    return ground;
}

static enum stop_policy local_stop(const struct dossier *dossier)
{
    const struct local_queue_record *queue = record_find(
        dossier->view->store, KIND_LOCAL_QUEUE, dossier->view->namespace, dossier->workload->queue);

    return queue ? queue->stop : STOP_NONE;
}

static const struct json *find_check(const struct dossier *dossier, const char *state)
{
    return find_item(json_get(dossier->report.status, "admissionChecks"), "state", state);
}

static struct charge charge_of_check(const struct dossier *dossier, const struct json *check,
                                     enum ground_id ground)
{
    return (struct charge){
        &grounds[ground],
        arena_printf(dossier->arena, "AdmissionCheck %s says %s: %s", text_in(check, "name"),
                     text_in(check, "state"), text_in(check, "message")),
    };
}

static struct charge charge_of_engine(const struct dossier *dossier)
{
    const struct release *release = &dossier->view->release;
    const struct progress *progress = &dossier->progress;
    const struct job_record *job = dossier->ticket->job;
    const struct ground *ground = grounds;

    if (release->cause) {
        while (ground < &grounds[GROUND_UNKNOWN] &&
               (!ground->cause || strcmp(ground->cause, release->cause) != 0))
            ground++;
        return (struct charge){ground, release->message ? release->message : release->cause};
    }
    if (job && job->ended_by_muster)
        return (struct charge){&grounds[GROUND_DEACTIVATED], "it ran past its time limit"};
    if (progress->stage == STAGE_STOPPING)
        return (struct charge){&grounds[GROUND_UNKNOWN], "its gang lets go of its nodes"};
    /* A new leader has a reason for a gang only once it has tried to give it its room again. */
    if (!progress->admitted && progress->stage == STAGE_WAITING && progress->reason != REASON_NONE)
        return (struct charge){&grounds[GROUND_UNKNOWN], "its nodes are no longer held for it"};
    if (progress->admitted && job && job->suspended && !admission_is_current(dossier))
        return (struct charge){&grounds[GROUND_UNKNOWN], "its nodes are of another flavor now"};
    return (struct charge){0};
}

/* Its checks would vouch for a job that is no more. Once started, its templates differ anyway. */
static bool was_edited_before_admission(const struct dossier *dossier)
{
    const struct job_record *job = dossier->ticket->job;

    return job && job->suspended && !dossier->workload->admitted && spec_is_outdated(dossier);
}

static struct charge find_charge(const struct dossier *dossier)
{
    if (find_check(dossier, "Rejected"))
        return charge_of_check(dossier, find_check(dossier, "Rejected"), GROUND_DEACTIVATED);
    if (!dossier->workload->active)
        return (struct charge){&grounds[GROUND_DEACTIVATED], "The workload is deactivated"};
    if (find_check(dossier, "Retry"))
        return charge_of_check(dossier, find_check(dossier, "Retry"), GROUND_CHECK);
    if (local_stop(dossier) == STOP_DRAIN)
        return (struct charge){&grounds[GROUND_LOCAL_DRAIN], "The LocalQueue is stopped"};
    if (was_edited_before_admission(dossier))
        return (struct charge){&grounds[GROUND_UNKNOWN], "its job has changed"};

    const struct pool_record *pool = dossier_pool(dossier);
    struct charge charge = charge_of_engine(dossier);

    if (charge.ground && pool && pool->facts.state == QUEUE_DRAINING)
        return (struct charge){&grounds[GROUND_DRAIN], "The ClusterQueue is stopped"};
    return charge;
}

/* A check that says Retry may also say when. */
static void set_requeue_time(struct dossier *dossier)
{
    struct report *report = &dossier->report;
    struct fields fields = {.scratch = dossier->arena};
    const struct json *state = json_get(report->status, "requeueState");
    int seconds =
        field_int(&fields, find_check(dossier, "Retry"), "requeueAfterSeconds", 0, INT_MAX, 0);
    struct buffer time = {0};
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    if (seconds == 0)
        return;
    timestamp_write(&time, dossier->view->now + seconds * SECOND);
    json_open_object(&json, NULL);
    json_write_int(&json, "count", field_int(&fields, state, "count", 0, INT_MAX - 1, 0) + 1);
    json_write_string(&json, "requeueAt", buffer_finish(&time, dossier->arena));
    json_close_object(&json);
    report_set(report, "requeueState", tree_from(dossier->arena, &text));
}

/* While Requeued is false the gang is out of line, so it is not admitted again too soon. */
bool eviction_begin(struct dossier *dossier)
{
    struct charge charge = find_charge(dossier);
    struct report *report = &dossier->report;

    if (!charge.ground)
        return false;
    report_say(report, "Evicted", true, reason_of(charge.ground), charge.message);
    report_say(report, "Requeued", false, reason_of(charge.ground), charge.message);
    if (charge.ground->preempted)
        report_say(report, "Preempted", true, charge.ground->preempted, charge.message);
    set_requeue_time(dossier);
    return dossier_send(dossier, false, charge.ground->event, charge.message);
}

static bool deactivate(struct dossier *dossier)
{
    const struct job_record *job = dossier->ticket->job;

    if (!dossier->workload->active ||
        (!find_check(dossier, "Rejected") && !(job && job->ended_by_muster)))
        return false;
    order_merge(dossier->orders, record_ref(&dossier->workload->kueue.record),
                json_unpack(dossier->arena, "{\"spec\":{\"active\":false}}"));
    return true;
}

/* The engine's own evictions wait for its records to be saved, and must not be got ahead of. */
static bool stop(struct dossier *dossier, const char *why)
{
    if (dossier->progress.stage == STAGE_STOPPING) {
        orders_wake(dossier->orders, dossier->view->now + SECOND);
        return true;
    }
    if (dossier->ticket->job)
        return job_suspend(dossier, why) || job_restore(dossier);
    return (ground_told(&dossier->report)->deletes && pods_delete(dossier, why)) ||
           pods_await(dossier);
}

void eviction_continue(struct dossier *dossier)
{
    const char *why = report_text(&dossier->report, "Evicted", "message");

    if (stop(dossier, why) || deactivate(dossier))
        return;
    admission_withdraw(dossier, why);
    eviction_requeue(dossier);
    dossier_send(dossier, false, NULL, NULL);
}

void eviction_requeue(struct dossier *dossier)
{
    const struct pool_record *pool = dossier_pool(dossier);
    struct report *report = &dossier->report;
    struct fields fields = {.scratch = dossier->arena};
    int64_t due = field_time(&fields, json_get(report->status, "requeueState"), "requeueAt", 0);

    if (!dossier->workload->resting || !dossier->workload->active ||
        local_stop(dossier) != STOP_NONE || (pool && pool->facts.state != QUEUE_OPEN))
        return;
    if (due > dossier->view->now)
        orders_wake(dossier->orders, due);
    else
        report_say(report, "Requeued", true, ground_told(report)->requeued,
                   "The workload is back in line");
}
