#include "report/plan.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "model/cluster.h"
#include "model/devices/device.h"
#include "model/devices/grant.h"
#include "model/ledger.h"
#include "report/roll.h"
#include "report/span.h"

static struct list planned_pods(struct arena *arena, const struct gang *gang)
{
    struct list pods = {.items = arena_alloc(arena, gang->pods.count, sizeof(void *))};

    for (size_t i = 0; i < gang->pods.count; i++) {
        struct pod *pod = gang->pods.items[i];

        if (pod->hold && !pod->node)
            pods.items[pods.count++] = pod;
    }
    list_sort(&pods, pod_compare_rank);
    return pods;
}

bool gang_is_past(const struct gang *gang)
{
    if (engine_state(gang) == GANG_ENDED)
        return true;
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (!pod->facts.gone_by && !(gang->facts.closed && pod_is_finished(pod)))
            return false;
    }
    return gang->pods.count > 0 && engine_state(gang) == GANG_WAITING;
}

struct plan_report plan_report_make(struct arena *arena, struct cluster *cluster,
                                    struct engine *engine, const struct plan *plan)
{
    struct list gangs = {
        .items = arena_copy(arena, cluster->gangs.items, cluster->gangs.count, sizeof(void *)),
        .count = cluster->gangs.count,
    };
    struct plan_report report = {
        .cluster = cluster,
        .plan = plan,
        .reservation = engine_reservation(engine),
        .queues = queue_report_make(arena, cluster, engine),
        .gangs = arena_alloc(arena, gangs.count, sizeof(*report.gangs)),
    };

    list_sort(&gangs, gang_compare_names);
    for (size_t i = 0; i < gangs.count; i++) {
        struct gang *gang = gangs.items[i];

        if (gang_is_past(gang))
            continue;
        report.gangs[report.gang_count++] = (struct gang_report){
            .gang = gang,
            .explanation = engine_explain(engine, gang, arena),
            .expected = engine_expected_start(engine, gang),
            .pods = planned_pods(arena, gang),
        };
    }
    return report;
}

size_t plan_report_stuck(const struct plan_report *report)
{
    size_t stuck = 0;

    for (size_t i = 0; i < report->gang_count; i++) {
        enum decision decision = report->gangs[i].explanation.decision;

        stuck += decision != DECISION_ADMIT && decision != DECISION_RUNNING;
    }
    return stuck;
}

static void write_devices(struct json_writer *json, const struct hold *hold)
{
    struct list ids = {0};

    hold_list_devices(hold, &ids);
    if (ids.count == 0)
        return;
    json_open_array(json, "devices");
    for (size_t i = 0; i < ids.count; i++)
        json_write_string(json, NULL, device_name_in(ids.items[i]));
    json_close_array(json);
    list_free(&ids);
}

static void write_pods(struct json_writer *json, const struct list *pods)
{
    json_open_array(json, "pods");
    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i];

        json_open_object(json, NULL);
        json_write_string(json, "name", pod->facts.name);
        json_write_string(json, "node", pod->hold->node->name);
        write_devices(json, pod->hold);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_time(struct json_writer *json, const char *key, bool is_known, int64_t time)
{
    struct buffer text = {0};

    if (is_known)
        timestamp_write(&text, time);
    json_write_string(json, key, is_known ? buffer_text(&text) : NULL);
    buffer_free(&text);
}

static void write_reservation(struct json_writer *json, const struct reservation *reservation,
                              const struct gang *gang)
{
    if (reservation->gang != gang) {
        json_write_string(json, "reservation", NULL);
        return;
    }
    json_open_object(json, "reservation");
    json_open_array(json, "nodes");
    for (size_t i = 0; i < reservation->node_count; i++)
        json_write_string(json, NULL, reservation->nodes[i]->name);
    json_close_array(json);
    write_time(json, "start", reservation->start != TIME_NEVER, reservation->start);
    json_close_object(json);
}

static void write_expected_start(struct json_writer *json, const struct gang_report *entry)
{
    enum decision decision = entry->explanation.decision;

    if (decision != DECISION_WAIT && decision != DECISION_PREEMPT) {
        json_write_string(json, "expectedStart", NULL);
        return;
    }
    json_open_object(json, "expectedStart");
    json_write_string(json, "certainty", certainty_name(entry->expected.certainty));
    write_time(json, "time", entry->expected.certainty != START_UNKNOWN, entry->expected.time);
    json_close_object(json);
}

static void write_gang(struct json_writer *json, const struct plan_report *report,
                       const struct gang_report *entry)
{
    const struct gang_facts *facts = &entry->gang->facts;
    const struct explanation *said = &entry->explanation;

    json_open_object(json, NULL);
    json_write_string(json, "namespace", facts->namespace);
    json_write_string(json, "name", facts->name);
    json_write_string(json, "queue", facts->queue ? facts->queue : "default");
    json_write_int(json, "minMember", facts->minimum);
    json_write_string(json, "decision", decision_name(said->decision));
    json_write_string(json, "reason",
                      said->decision == DECISION_WAIT ? reason_name(said->reason) : "");
    json_write_string(json, "message", said->message);
    write_pods(json, &entry->pods);
    span_write_json(json, "span", report->cluster, entry->gang);
    write_reservation(json, &report->reservation, entry->gang);
    write_expected_start(json, entry);
    json_open_array(json, "warnings");
    for (size_t i = 0; i < facts->warning_count; i++)
        json_write_string(json, NULL, facts->warnings[i]);
    json_close_array(json);
    json_close_object(json);
}

bool action_evicts(const struct action *action)
{
    return action->kind == ACTION_EVICT || (action->kind == ACTION_CHECKPOINT && action->deadline);
}

static void write_eviction(struct json_writer *json, const struct action *action)
{
    json_open_object(json, NULL);
    json_write_string(json, "namespace", action->pod->facts.namespace);
    json_write_string(json, "pod", action->pod->facts.name);
    json_write_string(json, "gang", action->gang->facts.name);
    json_write_string(json, "for", action->beneficiary ? action->beneficiary->facts.name : "");
    json_write_string(json, "cause", cause_name(action->cause));
    write_time(json, "checkpointDeadline", action->kind == ACTION_CHECKPOINT, action->deadline);
    json_close_object(json);
}

void plan_report_write_json(struct json_writer *json, const struct plan_report *report)
{
    json_open_array(json, "gangs");
    for (size_t i = 0; i < report->gang_count; i++)
        write_gang(json, report, &report->gangs[i]);
    json_close_array(json);
    json_open_array(json, "evictions");
    for (size_t i = 0; i < report->plan->action_count; i++) {
        if (action_evicts(&report->plan->actions[i]))
            write_eviction(json, &report->plan->actions[i]);
    }
    json_close_array(json);
    roll_write_queues_json(json, report->queues.queues, report->queues.count);
}
