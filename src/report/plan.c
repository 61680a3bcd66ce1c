#include "report/plan.h"

#include "base/arena.h"
#include "base/json_writer.h"
#include "model/cluster.h"
#include "model/ledger.h"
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
        .gangs = arena_alloc(arena, gangs.count, sizeof(*report.gangs)),
    };

    list_sort(&gangs, gang_compare_names);
    for (size_t i = 0; i < gangs.count; i++) {
        struct gang *gang = gangs.items[i];

        if (engine_state(gang) == GANG_ENDED)
            continue;
        report.gangs[report.gang_count++] = (struct gang_report){
            .gang = gang,
            .explanation = engine_explain(engine, gang, arena),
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

static void write_pods(struct json_writer *json, const struct list *pods)
{
    json_open_array(json, "pods");
    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i];

        json_open_object(json, NULL);
        json_write_string(json, "name", pod->facts.name);
        json_write_string(json, "node", pod->hold->node->name);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_gang(struct json_writer *json, struct cluster *cluster,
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
    span_write_json(json, "span", cluster, entry->gang);
    json_write_string(json, "reservation", NULL);
    json_open_array(json, "warnings");
    for (size_t i = 0; i < facts->warning_count; i++)
        json_write_string(json, NULL, facts->warnings[i]);
    json_close_array(json);
    json_close_object(json);
}

static void write_eviction(struct json_writer *json, const struct action *action)
{
    json_open_object(json, NULL);
    json_write_string(json, "namespace", action->pod->facts.namespace);
    json_write_string(json, "pod", action->pod->facts.name);
    json_write_string(json, "gang", action->gang->facts.name);
    json_write_string(json, "for", action->beneficiary ? action->beneficiary->facts.name : "");
    json_write_string(json, "cause", cause_name(action->cause));
    json_close_object(json);
}

void plan_report_write_json(struct json_writer *json, const struct plan_report *report)
{
    json_open_array(json, "gangs");
    for (size_t i = 0; i < report->gang_count; i++)
        write_gang(json, report->cluster, &report->gangs[i]);
    json_close_array(json);
    json_open_array(json, "evictions");
    for (size_t i = 0; i < report->plan->action_count; i++) {
        if (report->plan->actions[i].kind == ACTION_EVICT)
            write_eviction(json, &report->plan->actions[i]);
    }
    json_close_array(json);
}
