/* The life of a Workload. Each arrow is one write, and each state can be told from the objects:
 *
 *     none -> pending -> quota reserved -> admitted -> job started -> finished
 *                ^              |             |             |
 *                +-- job stopped <- evicted <-+-------------+
 */
#include <string.h>

#include "api/take_over.h"
#include "base/arena.h"
#include "base/json.h"
#include "controllers/kueue/dossier.h"
#include "controllers/kueue/kueue.h"

/* How live/status/outlook.c begins what it adds to a message, for the few gangs at the head of the
 * line. */
#define OUTLOOK "; expected start: "

/* How a job or its pods have ended. */
struct ending {
    const char *reason; /* NULL if they have not. */
    const char *message;
    struct object_ref about;
};

bool dossier_send(struct dossier *dossier, bool warning, const char *reason, const char *message)
{
    struct order *order = report_send(&dossier->report, dossier->orders);

    if (order && reason)
        order->remark = (struct remark){order->object, warning, reason, message};
    return order;
}

struct remark dossier_remark(const struct dossier *dossier, const char *reason, const char *message)
{
    const struct group *group = dossier->ticket->group;
    const struct record *about = group->object ? group->object : group->members.items[0];

    return (struct remark){record_ref(about), false, reason, message};
}

const struct pool_record *dossier_pool(const struct dossier *dossier)
{
    const char *key = dossier->facts->queue_key;

    return key ? record_find(dossier->view->store, KIND_CLUSTER_QUEUE, NULL, strchr(key, '/') + 1)
               : NULL;
}

static struct ending ending_of_job(const struct job_record *job)
{
    if (!job->succeeded && !job->failed)
        return (struct ending){0};
    return (struct ending){job->failed ? "Failed" : "Succeeded", job->finish_message,
                           record_ref(&job->group.record)};
}

static struct ending ending_of_pods(struct arena *arena, void *const *pods, size_t count,
                                    int needed)
{
    int succeeded = 0;
    int failed = 0;

    for (size_t i = 0; i < count; i++) {
        const struct pod_record *pod = pods[i];

        if (!pod_record_is_finished(pod))
            return (struct ending){0};
        succeeded += pod->phase == POD_SUCCEEDED;
        failed += pod->phase == POD_FAILED;
    }
    if (count == 0)
        return (struct ending){0};
    return (struct ending){
        failed && succeeded < needed ? "Failed" : "Succeeded",
        arena_printf(arena, "Pods succeeded: %d/%d.", succeeded, needed),
        record_ref(pods[0]),
    };
}

static struct ending ending_of_ticket(const struct dossier *dossier)
{
    const struct group *group = dossier->ticket->group;

    if (group->object && job_kind_of(group->object->kind))
        return ending_of_job((const struct job_record *)group->object);
    return ending_of_pods(dossier->arena, group->members.items, group->members.count,
                          dossier->facts->minimum);
}

static void finish(struct dossier *dossier, struct ending ending)
{
    const struct view *view = dossier->view;

    if (!dossier->workload || dossier->workload->finished)
        return;
    report_say(&dossier->report, "Finished", true, ending.reason, ending.message);
    report_send(&dossier->report, dossier->orders)->remark = (struct remark){
        ending.about,
        false,
        "FinishedWorkload",
        arena_printf(dossier->arena, "Workload '%s/%s' is declared finished", view->namespace,
                     view->name),
    };
}

static void delete_workload(struct dossier *dossier)
{
    orders_add(dossier->orders, ORDER_DELETE, record_ref(&dossier->workload->kueue.record), NULL);
}

/* A Workload that Muster does not know the owner of keeps what it has, and gets nothing. */
static void turn_away(struct dossier *dossier)
{
    const char *message = "Muster admits only the Workloads that it makes itself, for pods and for "
                          "the kinds of job that it knows";

    if (dossier->workload->cluster_queue)
        return;
    report_say(&dossier->report, "QuotaReserved", false, "Inadmissible", message);
    dossier_send(dossier, true, "Inadmissible", message);
}

/* No gang names the Workload: its job has ended or gone, or has left the queue. */
static void tend_orphan(struct dossier *dossier)
{
    const struct controller *owner = &dossier->workload->owner;
    const struct kind *kind = owner->name ? kind_find(owner->api_version, owner->kind) : NULL;

    if (dossier->workload->of_group) {
        delete_workload(dossier);
        return;
    }
    if (!kind || (!job_kind_of(kind) && kind->id != KIND_POD)) {
        turn_away(dossier);
        return;
    }

    void *found =
        record_find(dossier->view->store, kind->id, dossier->view->namespace, owner->name);

    if (!found || !uids_agree(((const struct record *)found)->uid, owner->uid)) {
        finish(dossier, (struct ending){.reason = "OwnerNotFound", .message = "Its owner is gone"});
        return;
    }

    struct ending ending =
        job_kind_of(kind) ? ending_of_job(found) : ending_of_pods(dossier->arena, &found, 1, 1);

    if (ending.reason)
        finish(dossier, ending);
    else
        delete_workload(dossier);
}

/* The figures in a message change with every job that starts or ends. To follow them would cost a
 * write for each Workload in the line, so only a new reason is told. */
static bool is_news(const struct dossier *dossier, const char *told, const char *message)
{
    if (!reason_is_of_the_cluster(dossier->progress.reason))
        return true;
    return strncmp(told, message, strcspn(message, ":") + 1) != 0 || strstr(told, OUTLOOK) ||
           strstr(message, OUTLOOK);
}

static void say_why_it_waits(struct dossier *dossier)
{
    const struct progress *progress = &dossier->progress;
    struct report *report = &dossier->report;
    const char *reason = reason_is_of_the_cluster(progress->reason) ? "Pending" : "Inadmissible";

    if (progress->reason == REASON_NONE || !progress->message)
        return;

    const char *message =
        arena_printf(dossier->arena, "%s: %s", reason_name(progress->reason), progress->message);

    if (is_news(dossier, report_text(report, "QuotaReserved", "message"), message))
        report_say(report, "QuotaReserved", false, reason, message);
}

/* A job that was created while no webhook answered is not suspended yet. */
static bool hold_back(struct dossier *dossier)
{
    return !ticket_has_bound_pod(dossier->ticket) && !dossier->facts->closed &&
           job_suspend(dossier, "Not admitted by cluster queue");
}

static void admit(struct dossier *dossier)
{
    const char *queue = text_in(json_get(dossier->report.status, "admission"), "clusterQueue");

    admission_check(dossier);
    if (report_is(&dossier->report, "Admitted"))
        dossier_send(dossier, false, "Admitted",
                     arena_printf(dossier->arena, "Admitted by ClusterQueue %s", queue));
    else if (!dossier->workload->cluster_queue)
        dossier_send(dossier, false, "QuotaReserved",
                     arena_printf(dossier->arena, "Quota reserved in ClusterQueue %s", queue));
    else
        dossier_send(dossier, false, NULL, NULL);
}

static void tend_pending(struct dossier *dossier)
{
    const struct workload_record *workload = dossier->workload;

    if (spec_update(dossier))
        return;
    if (dossier->progress.seating_count > 0 && dossier_pool(dossier) && workload->active &&
        !workload->resting) {
        admission_reserve(dossier);
        admit(dossier);
    } else if (!hold_back(dossier)) {
        eviction_requeue(dossier);
        if (!dossier->report.patch)
            say_why_it_waits(dossier);
        dossier_send(dossier, false, NULL, NULL);
    }
}

static bool are_pods_ready(const struct dossier *dossier)
{
    const struct list *members = &dossier->ticket->group->members;
    int ready = 0;

    for (size_t i = 0; i < members->count; i++) {
        const struct pod_record *pod = members->items[i];

        ready += pod->phase == POD_SUCCEEDED || (pod->phase == POD_RUNNING && !pod->record.gone_by);
    }
    return ready >= dossier->facts->minimum;
}

static void tend_reserved(struct dossier *dossier)
{
    if (eviction_begin(dossier))
        return;
    if (!dossier->workload->admitted) {
        if (!hold_back(dossier))
            admit(dossier);
        return;
    }
    if (dossier->progress.admitted && (job_start(dossier) || pods_ungate(dossier)))
        return;
    if (!report_is(&dossier->report, "PodsReady") && are_pods_ready(dossier)) {
        report_say(&dossier->report, "PodsReady", true, "Started", "All pods reached readiness");
        dossier_send(dossier, false, NULL, NULL);
    }
}

static void tend_ticket(struct dossier *dossier)
{
    const struct workload_record *workload = dossier->workload;
    struct ending ending = ending_of_ticket(dossier);

    if (dossier->view->refusal) {
        struct remark remark = dossier_remark(dossier, "FailedUpdate", dossier->view->refusal);

        remark.warning = true;
        orders_remark(dossier->orders, remark);
    }
    if (ending.reason) {
        finish(dossier, ending);
    } else if (!workload) {
        if (dossier->progress.admitted || !hold_back(dossier))
            spec_create(dossier);
    } else if (workload->finished) {
        delete_workload(dossier); /* It was that of earlier pods, which had the group's name. */
    } else if (!workload->cluster_queue) {
        tend_pending(dossier);
    } else if (workload->evicted) {
        eviction_continue(dossier);
    } else {
        tend_reserved(dossier);
    }
}

static void reconcile(const struct view *view, struct orders *orders)
{
    struct dossier dossier = {
        .view = view,
        .orders = orders,
        .arena = view->arena,
        .ticket = ticket_find(view->store, view->namespace, view->name),
        .workload = record_find(view->store, KIND_KUEUE_WORKLOAD, view->namespace, view->name),
    };

    if (dossier.workload && dossier.workload->kueue.record.gone_by)
        return;
    if (dossier.workload)
        dossier.report = report_open(view, &dossier.workload->kueue);
    if (dossier.ticket) {
        dossier.facts = &dossier.ticket->group->gang->facts;
        dossier.progress = view->progress(view, dossier.ticket->group->gang);
        tend_ticket(&dossier);
    } else if (dossier.workload) {
        tend_orphan(&dossier);
    }
}

static void notice_group(struct marks *marks, const struct group *group)
{
    if (group && group->ticket)
        marks->add(marks, group->namespace, group->ticket->workload_name, NULL);
}

static void notice_gang(struct marks *marks, const struct gang *gang)
{
    notice_group(marks, gang->record);
}

/* An owner that has ended has no gang to find its Workload by. */
static void notice_owner(struct marks *marks, const struct record *record)
{
    struct arena *arena = arena_create();
    struct object_ref owner = record_ref(record);

    marks->add(marks, record->namespace, workload_name(arena, &owner), NULL);
    arena_destroy(arena);
}

/* What comes or changes reaches its gang, and so comes to notice_gang(). These may end a gang. */
static void notice(struct marks *marks, const struct record *before, const struct record *after)
{
    const struct record *record = before ? before : after;

    if (record->kind->id == KIND_KUEUE_WORKLOAD)
        marks->add(marks, record->namespace, record->name, NULL);
    else if (before && before->kind->id == KIND_POD)
        notice_group(marks, ((const struct pod_record *)before)->group);
    else if (before && job_kind_of(before->kind) && ((const struct job_record *)before)->queue)
        notice_owner(marks, before);
}

const struct controller_type kueue_workload_controller = {
    .name = "kueue-workloads",
    .system = TAKE_OVER_KUEUE,
    .notice = notice,
    .notice_gang = notice_gang,
    .reconcile = reconcile,
};
