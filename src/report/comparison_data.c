/* The forms that programs read: JSON, and the runs as CSV. */
#include <inttypes.h>

#include "base/buffer.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "base/timestamp.h"
#include "report/comparison.h"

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

static void write_policy(struct json_writer *json, const struct comparison *comparison,
                         const struct figures *figures)
{
    const struct usage *usage = &figures->schedule->usage;

    json_open_object(json, NULL);
    json_write_string(json, "policy", figures->schedule->policy);
    write_waits(json, &figures->all);
    json_open_array(json, "bySize");
    for (size_t i = 0; i < comparison->size_count; i++) {
        json_open_object(json, NULL);
        json_write_string(json, "gpus", comparison->sizes[i].name);
        write_waits(json, &figures->by_size[i]);
        json_close_object(json);
    }
    json_close_array(json);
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
    json_close_object(json);
    json_close_object(json);
}

void comparison_write_json(struct buffer *out, const struct comparison *comparison)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    json_write_int(&json, "version", 1);
    write_trace(&json, comparison->trace);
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
    write_seconds(out, run->start + job->duration);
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

    buffer_printf(out, "id,submit,start,end,gpus,nodes%s\n", several ? ",policy" : "");
    for (size_t p = 0; p < comparison->policy_count; p++) {
        const struct schedule *schedule = comparison->policies[p].schedule;

        for (size_t i = 0; i < comparison->trace->job_count; i++) {
            if (schedule->runs[i].start == TIME_NEVER)
                continue;
            write_run(out, comparison->site, &comparison->trace->jobs[i], &schedule->runs[i]);
            if (several)
                buffer_printf(out, ",%s", schedule->policy);
            buffer_add(out, "\n");
        }
    }
}
