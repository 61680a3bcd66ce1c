/* The forms that programs read: JSON, and the runs as CSV. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "report/replay/comparison.h"

static const char *const outcome_names[OUTCOME_COUNT] = {
    [OUTCOME_FINISHED] = "finished",      [OUTCOME_PREEMPTED] = "preempted",
    [OUTCOME_RECLAIMED] = "reclaimed",    [OUTCOME_MOVED] = "moved",
    [OUTCOME_NODE_FAILED] = "nodeFailed",
};

static void write_trace(struct json_writer *json, const struct trace *trace)
{
    json_open_object(json, "trace");
    json_write_string(json, "file", trace->file);
    json_write_string(json, "columns", trace->columns);
    json_write_int(json, "jobs", (int64_t)trace->job_count);
    json_write_int(json, "jobsWithLimit", trace->limited);
    json_write_int(json, "limitsRaised", trace->limits_raised);
    json_open_array(json, "skipped");
    for (size_t i = 0; i < trace->omission_count; i++) {
        json_open_object(json, NULL);
        json_write_string(json, "cause", trace->omissions[i].key);
        json_write_int(json, "rows", trace->omissions[i].count);
        json_write_string(json, "first", trace->omissions[i].first);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_waits(struct json_writer *json, const struct waits *waits)
{
    json_write_int(json, "started", waits->started);
    json_write_int(json, "neverStarted", waits->never_started);
    json_open_object(json, "waitSeconds");
    json_write_double(json, "mean", waits->mean / SECOND);
    json_write_double(json, "median", waits->median / SECOND);
    json_write_double(json, "p95", waits->p95 / SECOND);
    json_write_double(json, "longest", waits->longest / SECOND);
    json_close_object(json);
}

static void write_premises(struct json_writer *json, const struct premises *premises)
{
    const struct {
        const char *key;
        int64_t value;
    } durations[] = {
        {"checkpointIntervalSeconds", premises->checkpoint_interval},
        {"checkpointTimeSeconds", premises->checkpoint_time},
        {"restartCostSeconds", premises->restart_cost},
        {"patienceSeconds", premises->patience},
        {"nodeMtbfSeconds", premises->node_mtbf},
        {"nodeRepairSeconds", premises->node_repair},
    };

    json_open_object(json, "assumptions");
    for (size_t i = 0; i < ARRAY_LEN(durations); i++)
        json_write_double(json, durations[i].key, (double)durations[i].value / SECOND);
    json_write_int(json, "movableGpus", premises->movable_gpus);
    json_write_int(json, "seed", premises->seed);
    json_open_object(json, "slowdownPercent");
    for (size_t i = 0; i < premises->slowdown_count; i++)
        json_write_int(json, premises->slowdowns[i].level, premises->slowdowns[i].percent);
    json_close_object(json);
    json_close_object(json);
}

static void write_outcomes(struct json_writer *json, const struct account *account)
{
    json_open_object(json, "runs");
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        json_write_int(json, outcome_names[i], account->runs[i]);
    json_close_object(json);
}

static void write_losses(struct json_writer *json, const struct account *account)
{
    json_write_double(json, "lostToEvictions", account->evicted / HOUR);
    json_write_double(json, "lostToFailures", account->failed / HOUR);
    json_write_double(json, "restarting", account->restarting / HOUR);
    json_write_double(json, "slowed", account->slowed / HOUR);
}

static void write_account(struct json_writer *json, const struct account *account,
                          const struct figures *figures)
{
    write_waits(json, &account->waits);
    write_outcomes(json, account);
    json_write_double(json, "shareWhileJobsWait", account_share(account, figures));
    json_open_object(json, "gpuHours");
    json_write_double(json, "used", account->used / HOUR);
    write_losses(json, account);
    json_close_object(json);
}

static void write_accounts(struct json_writer *json, const struct trace *trace,
                           const struct figures *figures)
{
    json_open_array(json, "byQueue");
    for (size_t i = 0; i < trace->queue_count; i++) {
        json_open_object(json, NULL);
        json_write_string(json, "queue", trace->queues[i]);
        write_account(json, &figures->by_queue[i], figures);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "byPriority");
    for (size_t i = 0; i < trace->priority_count; i++) {
        json_open_object(json, NULL);
        json_write_int(json, "priority", trace->priorities[i]);
        write_account(json, &figures->by_priority[i], figures);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_policy(struct json_writer *json, const struct comparison *comparison,
                         const struct figures *figures)
{
    const struct usage *usage = &figures->schedule->usage;

    json_open_object(json, NULL);
    json_write_string(json, "policy", figures->schedule->policy);
    write_waits(json, &figures->total.waits);
    json_open_array(json, "bySize");
    for (size_t i = 0; i < comparison->size_count; i++) {
        json_open_object(json, NULL);
        json_write_string(json, "gpus", comparison->sizes[i].name);
        write_waits(json, &figures->by_size[i]);
        json_close_object(json);
    }
    json_close_array(json);
    write_accounts(json, comparison->trace, figures);
    write_outcomes(json, &figures->total);
    json_write_double(json, "meanTurnaroundSeconds", figures->turnaround / SECOND);
    json_write_double(json, "gpuWeightedWaitSeconds", figures->weighted_wait / SECOND);
    json_write_double(json, "boundedSlowdown", figures->slowdown);
    json_write_double(json, "makespanSeconds", figures->makespan / SECOND);
    json_write_double(json, "utilisation", figures->utilisation);
    json_write_double(json, "utilisationWhileJobsWait", figures->utilisation_in_demand);
    json_write_double(json, "gangsInOneRack", figures->in_one_rack);
    json_open_object(json, "gpuHours");
    json_write_double(json, "offered", usage->offered / HOUR);
    json_write_double(json, "used", usage->used / HOUR);
    json_write_double(json, "heldIdle", usage->held / HOUR);
    json_write_double(json, "fragmented", usage->fragmented / HOUR);
    json_write_double(json, "stranded", usage->stranded / HOUR);
    write_losses(json, &figures->total);
    json_close_object(json);
    json_close_object(json);
}

void comparison_write_json(struct buffer *out, const struct comparison *comparison)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_write_int(&json, "version", 1);
    write_trace(&json, comparison->trace);
    write_premises(&json, &comparison->trace->premises);
    json_open_object(&json, "cluster");
    json_write_int(&json, "nodes", comparison->site->node_count);
    json_write_int(&json, "gpus", comparison->site->gpus);
    json_write_int(&json, "gpusPerNode", comparison->site->node_gpus);
    json_close_object(&json);
    json_open_array(&json, "policies");
    for (size_t i = 0; i < comparison->policy_count; i++)
        write_policy(&json, comparison, &comparison->policies[i]);
    json_close_array(&json);
    json_close_object(&json);
    buffer_add(out, "\n");
}

static void write_seconds(struct buffer *out, int64_t time)
{
    buffer_printf(out, ",%" PRId64, time / SECOND);
    if (time % SECOND)
        buffer_printf(out, ".%03d", (int)(time % SECOND));
}

static void write_run(struct buffer *out, const struct site *site, const struct job *job,
                      const struct run *run)
{
    struct buffer nodes = {0};

    escape_csv(out, job->id);
    write_seconds(out, job->submit);
    write_seconds(out, run->start);
    write_seconds(out, run->end);
    buffer_printf(out, ",%d,", job->gpus);
    for (int pod = 0; pod < job->pods; pod++) {
        buffer_add(&nodes, pod ? " " : "");
        buffer_add(&nodes, site->nodes[run->nodes[pod]].name);
    }
    escape_csv(out, buffer_text(&nodes));
    buffer_free(&nodes);
}

void comparison_write_runs(struct buffer *out, const struct comparison *comparison)
{
    bool several = comparison->policy_count > 1;
    bool has_stops = comparison_has_stops(comparison);

    buffer_printf(out, "id,submit,start,end,gpus,nodes%s%s\n", has_stops ? ",outcome" : "",
                  several ? ",policy" : "");
    for (size_t p = 0; p < comparison->policy_count; p++) {
        const struct schedule *schedule = comparison->policies[p].schedule;

        for (size_t i = 0; i < comparison->trace->job_count; i++) {
            for (const struct run *run = &schedule->runs[i]; run && run->nodes; run = run->next) {
                write_run(out, comparison->site, &comparison->trace->jobs[i], run);
                if (has_stops)
                    buffer_printf(out, ",%s", outcome_names[run->outcome]);
                if (several)
                    buffer_printf(out, ",%s", schedule->policy);
                buffer_add(out, "\n");
            }
        }
    }
}
