/* The status of ClusterQueues and LocalQueues. It is summed from their Workloads, as Kueue's is. */
#include <string.h>

#include "api/kueue/tallies.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "controllers/kueue/kueue.h"
#include "controllers/kueue/report.h"

/* What the condition Active says. */
struct activity {
    const char *reason;
    const char *problem; /* NULL if it is active. */
};

static struct activity activity_of_pool(const struct pool_record *pool)
{
    if (pool->problem)
        return (struct activity){pool->reason, pool->problem};
    if (pool->kueue.record.gone_by)
        return (struct activity){"Terminating", "it is being deleted"};
    if (pool->facts.state != QUEUE_OPEN)
        return (struct activity){"Stopped", "it is stopped"};
    return (struct activity){"Ready", NULL};
}

static struct activity activity_of_local(const struct local_queue_record *queue,
                                         const struct pool_record *pool)
{
    if (queue->kueue.record.fault)
        return (struct activity){"Invalid", queue->kueue.record.fault};
    if (queue->stop != STOP_NONE)
        return (struct activity){"Stopped", "it is stopped"};
    if (!pool)
        return (struct activity){"ClusterQueueDoesNotExist", "its ClusterQueue does not exist"};
    if (activity_of_pool(pool).problem)
        return (struct activity){"ClusterQueueIsInactive", "its ClusterQueue is not active"};
    return (struct activity){"Ready", NULL};
}

static void set_activity(struct report *report, struct activity activity)
{
    size_t count = 0;
    struct findings findings = {report->arena, NULL, report->record->findings.warnings};
    const char *const *warnings = findings_list(&findings, &count);
    struct buffer message = {0};

    if (activity.problem)
        buffer_printf(&message, "Can't admit new workloads: %s", activity.problem);
    else
        buffer_add(&message, "Can admit new workloads");
    for (size_t i = 0; i < count; i++)
        buffer_printf(&message, "; %s", warnings[i]);
    report_say(report, "Active", !activity.problem, activity.reason,
               buffer_finish(&message, report->arena));
}

static void write_use(struct json_writer *json, const struct record *queue,
                      const struct quota *quota, int64_t total)
{
    json_open_object(json, NULL);
    json_write_string(json, "name", quota->resource);
    write_quantity(json, "total", quota->resource, total);
    if (queue->kind->id == KIND_CLUSTER_QUEUE)
        write_quantity(json, "borrowed", quota->resource, max64(total - quota->deserved, 0));
    json_close_object(json);
}

/* The quotas of one flavor are next to each other. */
static const struct json *usage_of(const struct view *view, const struct record *queue,
                                   const struct queue_facts *facts, bool admitted)
{
    const struct quota *quota = facts->quotas;
    const struct quota *end = quota + facts->quota_count;
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    json_open_array(&json, NULL);
    while (quota < end) {
        const char *flavor = quota->flavor;

        json_open_object(&json, NULL);
        json_write_string(&json, "name", flavor);
        json_open_array(&json, "resources");
        for (; quota < end && quota->flavor == flavor; quota++) {
            struct tally_use use = tallies_use(view->store, queue, quota);

            write_use(&json, queue, quota, admitted ? use.admitted : use.reserved);
        }
        json_close_array(&json);
        json_close_object(&json);
    }
    json_close_array(&json);
    return tree_from(view->arena, &text);
}

static void set_sums(struct report *report, const struct view *view, const struct pool_record *pool)
{
    const struct record *queue = &report->record->record;
    struct tally_counts counts = tallies_counts(view->store, queue);
    bool has_quotas = pool && pool->facts.quota_count > 0;
    const struct json *usage = has_quotas ? usage_of(view, queue, &pool->facts, true) : NULL;
    bool is_local = queue->kind->id == KIND_LOCAL_QUEUE;
    bool is_old = is_local && queue->served && strcmp(queue->served, "v1beta1") == 0;

    report_set_count(report, "pendingWorkloads", counts.pending);
    report_set_count(report, "reservingWorkloads", counts.reserving);
    report_set_count(report, "admittedWorkloads", counts.admitted);
    report_set(report, "flavorsReservation",
               has_quotas ? usage_of(view, queue, &pool->facts, false) : NULL);
    report_set(report, is_old ? "flavorUsage" : "flavorsUsage", usage);
    /* That is v1beta1's spelling. It is not compared, since Kueue's own v1beta2 drops it. */
    if (is_local && report->patch)
        report->patch = json_with(view->arena, report->patch, "flavorUsage", usage);
}

static void reconcile(const struct view *view, struct orders *orders)
{
    const struct store *store = view->store;
    const struct local_queue_record *local =
        view->namespace ? record_find(store, KIND_LOCAL_QUEUE, view->namespace, view->name) : NULL;
    const struct pool_record *pool =
        record_find(store, KIND_CLUSTER_QUEUE, NULL, local ? local->cluster_queue : view->name);

    if (view->namespace ? !local : !pool)
        return;

    struct report report = report_open(view, local ? &local->kueue : &pool->kueue);

    set_activity(&report, local ? activity_of_local(local, pool) : activity_of_pool(pool));
    set_sums(&report, view, pool);
    report_send(&report, orders);
}

/* Marks the queues that are tied to an object, at any remove. */
static void mark_dependents(struct marks *marks, const struct record *record)
{
    const struct tie *tie = tie_first(marks->store, record->kind->id, NULL, record->name);

    for (; tie; tie = tie->next) {
        enum kind_id kind = tie->record->kind->id;

        if (tie->record->retired)
            continue;
        if (kind == KIND_CLUSTER_QUEUE || kind == KIND_LOCAL_QUEUE)
            marks->add(marks, tie->record->namespace, tie->record->name, NULL);
        if (kind != KIND_LOCAL_QUEUE)
            mark_dependents(marks, tie->record);
    }
}

static void mark_local_queue(struct marks *marks, const struct local_queue_record *queue)
{
    if (!queue)
        return;
    marks->add(marks, queue->kueue.record.namespace, queue->kueue.record.name, NULL);
    marks->add(marks, NULL, queue->cluster_queue, NULL);
}

static void mark_own(struct marks *marks, const struct record *record)
{
    const struct workload_record *workload = (const struct workload_record *)record;

    if (record->kind->id == KIND_CLUSTER_QUEUE) {
        marks->add(marks, NULL, record->name, NULL);
    } else if (record->kind->id == KIND_LOCAL_QUEUE) {
        mark_local_queue(marks, (const struct local_queue_record *)record);
    } else if (record->kind->id == KIND_KUEUE_WORKLOAD) {
        mark_local_queue(
            marks, record_find(marks->store, KIND_LOCAL_QUEUE, record->namespace, workload->queue));
        if (workload->cluster_queue)
            marks->add(marks, NULL, workload->cluster_queue, NULL);
    }
}

/* A ClusterQueue's counters change with every job, and are nothing to its LocalQueues. */
static bool only_counts(const struct kueue_record *before, const struct kueue_record *after)
{
    return before && after && before->record.kind->id == KIND_CLUSTER_QUEUE &&
           before->active == after->active && strcmp(before->spec, after->spec) == 0;
}

static void notice(struct marks *marks, const struct record *before, const struct record *after)
{
    const struct record *record = after ? after : before;

    if (!kueue_record_of(record))
        return;
    mark_own(marks, record);
    if (before && after)
        mark_own(marks, before);
    if (!record->namespace && !only_counts(kueue_record_of(before), kueue_record_of(after)))
        mark_dependents(marks, record);
}

const struct controller_type kueue_queue_controller = {
    .name = "kueue-queues",
    .system = TAKE_OVER_KUEUE,
    .notice = notice,
    .reconcile = reconcile,
};
