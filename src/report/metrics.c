#include "report/metrics.h"

#include <inttypes.h>
#include <limits.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "model/gang.h"
#include "model/pod.h"

/* A row without help continues the family of the row before it. */
struct series {
    const char *name;
    const char *labels;
    const char *help;
};

static const struct series counters[COUNTER_COUNT] = {
    [COUNT_PLACED] = {"gang_scheduling_attempts_total", "{result=\"placed\"}",
                      "Searches for room for a gang."},
    [COUNT_NOT_PLACED] = {"gang_scheduling_attempts_total", "{result=\"unschedulable\"}", NULL},
    [COUNT_BINDS] = {"muster_binds_total", "{result=\"bound\"}", "Pods whose bind was settled."},
    [COUNT_BINDS_FAILED] = {"muster_binds_total", "{result=\"failed\"}", NULL},
    [COUNT_PERMITS_DENIED] = {"muster_permits_denied_total", "",
                              "Placements that were given up before any pod was bound."},
    [COUNT_PLACEMENTS_REJECTED] = {"muster_placements_rejected_total", "",
                                   "Placements that the verifier refused. Each is a bug."},
    [COUNT_RELEASES] = {"muster_gang_releases_total", "", "Gangs that let go of their nodes."},
    [COUNT_STRANDED] = {"muster_gangs_stranded_total", "",
                        "Gangs that could not let go, because pods have no controller."},
    [COUNT_PODS_DELETED] = {"muster_stops_total", "{method=\"delete\"}",
                            "Pods that were deleted, and owners that were suspended."},
    [COUNT_PODS_FORCED] = {"muster_stops_total", "{method=\"force_delete\"}", NULL},
    [COUNT_OWNERS_SUSPENDED] = {"muster_stops_total", "{method=\"suspend\"}", NULL},
    [COUNT_CHECKPOINTS_REQUESTED] = {"muster_checkpoint_requests_total", "",
                                     "Pods that were asked to checkpoint."},
    [COUNT_CHECKPOINTS_ANSWERED] = {"muster_checkpoints_total", "{result=\"answered\"}",
                                    "Requests for a checkpoint, by how they ended."},
    [COUNT_CHECKPOINTS_MISSED] = {"muster_checkpoints_total", "{result=\"missed\"}", NULL},
    [COUNT_CHECKPOINTS_CALLED_OFF] = {"muster_checkpoints_total", "{result=\"called_off\"}", NULL},
    [COUNT_NODES_AVOIDED] = {"muster_nodes_avoided_total", "",
                             "Times that a node was taken out of use for a while."},
    [COUNT_INTRUDERS] = {"muster_held_gpus_taken_total", "",
                         "Pods that another scheduler put on GPUs that were held."},
    [COUNT_REQUESTS_DONE] = {"muster_api_requests_total", "{result=\"done\"}",
                             "Requests to the API server, by how they ended."},
    [COUNT_REQUESTS_REFUSED] = {"muster_api_requests_total", "{result=\"refused\"}", NULL},
    [COUNT_REQUESTS_THROTTLED] = {"muster_api_requests_total", "{result=\"throttled\"}", NULL},
    [COUNT_REQUESTS_FAILED] = {"muster_api_requests_total", "{result=\"failed\"}", NULL},
    [COUNT_REQUESTS_UNANSWERED] = {"muster_api_requests_total", "{result=\"unanswered\"}", NULL},
    [COUNT_EVENTS_DROPPED] = {"muster_events_dropped_total", "",
                              "Events that found the queue full, or were not accepted."},
    [COUNT_RECORDS_UNREADABLE] = {"muster_record_errors_total", "{operation=\"read\"}",
                                  "Stored records that could not be read or saved."},
    [COUNT_RECORD_SAVES_FAILED] = {"muster_record_errors_total", "{operation=\"save\"}", NULL},
    [COUNT_CONFIGS_LOADED] = {"muster_config_reloads_total", "{result=\"applied\"}",
                              "Changes to the config file."},
    [COUNT_CONFIGS_REFUSED] = {"muster_config_reloads_total", "{result=\"refused\"}", NULL},
};

static const struct series gauges[GAUGE_COUNT] = {
    [GAUGE_LEADER] = {"muster_leader", "", "Whether this replica makes the decisions."},
    [GAUGE_READY] = {"muster_ready", "", "Whether every list is loaded and is being followed."},
    [GAUGE_PAUSED] = {"muster_paused", "", "Whether the config pauses scheduling."},
    [GAUGE_WRITES_QUEUED] = {"muster_api_writes_queued", "", "Requests waiting or in flight."},
};

static const struct series idle_gpus[IDLENESS_COUNT] = {
    [IDLE_HELD] = {"muster_idle_gpus", "{cause=\"held\"}", "GPUs that do no work, by the cause."},
    [IDLE_FRAGMENTED] = {"muster_idle_gpus", "{cause=\"fragmented\"}", NULL},
    [IDLE_STRANDED] = {"muster_idle_gpus", "{cause=\"stranded\"}", NULL},
};

static const struct {
    const char *label;
    int largest;
} size_classes[SIZE_CLASS_COUNT] = {
    {"size=\"1\"", 1},        {"size=\"2-8\"", 8},         {"size=\"9-32\"", 32},
    {"size=\"33-128\"", 128}, {"size=\"129-1024\"", 1024}, {"size=\"1025+\"", INT_MAX},
};

static const char *const state_names[] = {
    [GANG_WAITING] = "Waiting", [GANG_PREPARING] = "Preparing", [GANG_BINDING] = "Binding",
    [GANG_RUNNING] = "Running", [GANG_STOPPING] = "Stopping",   [GANG_ENDED] = "Ended",
};

static const int64_t wait_bounds[BUCKET_COUNT] = {
    250,         SECOND,      5 * SECOND, 15 * SECOND, MINUTE,    5 * MINUTE,
    15 * MINUTE, 30 * MINUTE, HOUR,       4 * HOUR,    12 * HOUR, 2 * DAY,
};

static const int64_t round_bounds[BUCKET_COUNT] = {
    1, 2, 5, 10, 25, 50, 100, 250, 500, SECOND, 2500, 5 * SECOND,
};

size_t metrics_size_class(int size)
{
    size_t index = 0;

    while (size > size_classes[index].largest)
        index++;
    return index;
}

int metrics_size_limit(size_t size_class)
{
    return size_classes[size_class].largest;
}

static void observe(struct histogram *histogram, const int64_t *bounds, int64_t duration)
{
    size_t bucket = 0;

    while (bucket < BUCKET_COUNT && duration > bounds[bucket])
        bucket++;
    if (bucket < BUCKET_COUNT)
        histogram->buckets[bucket]++;
    histogram->count++;
    histogram->sum = add_saturating(histogram->sum, max64(duration, 0));
}

void metrics_add_wait(struct metrics *metrics, int size, int64_t waited)
{
    observe(&metrics->waits[metrics_size_class(size)], wait_bounds, waited);
}

void metrics_add_eviction(struct metrics *metrics, enum cause cause, int64_t gpus)
{
    metrics->evicted_pods[cause]++;
    metrics->evicted_gpus[cause] = add_saturating(metrics->evicted_gpus[cause], gpus);
}

void metrics_add_round(struct metrics *metrics, int64_t took)
{
    observe(&metrics->rounds, round_bounds, took);
}

void census_add(struct census *census, const struct gang *gang, enum gang_state state,
                enum reason reason)
{
    size_t size = metrics_size_class(gang->facts.minimum);
    int64_t assigned = 0;
    bool unfinished = false;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        assigned += pod_is_active(pod) || pod->facts.phase == POD_SUCCEEDED;
        unfinished |= !pod_is_finished(pod);
    }
    census->states[state]++;
    census->reasons[reason]++;
    if (state == GANG_WAITING && reason_is_of_the_cluster(reason))
        census->longest_wait[size] =
            max64(census->longest_wait[size], census->now - gang->facts.created);
    if (!unfinished)
        return;
    census->assigned[size] += min64(assigned, gang->facts.minimum);
    census->requested[size] += gang->facts.minimum;
}

static void write_head(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_series(struct buffer *out, const struct series *series, const char *type,
                         int64_t value)
{
    if (series->help)
        write_head(out, series->name, type, series->help);
    buffer_printf(out, "%s%s %" PRId64 "\n", series->name, series->labels, value);
}

static void write_gauge(struct buffer *out, const char *name, const char *help, int64_t value)
{
    write_series(out, &(struct series){name, "", help}, "gauge", value);
}

/* `label` is one pair, or empty. */
static void write_histogram(struct buffer *out, const char *name, const char *label,
                            const struct histogram *histogram, const int64_t *bounds)
{
    const char *comma = label[0] ? "," : "";
    const char *open = label[0] ? "{" : "";
    const char *close = label[0] ? "}" : "";
    uint64_t below = 0;

    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        below += histogram->buckets[i];
        buffer_printf(out, "%s_bucket{%s%sle=\"%g\"} %" PRIu64 "\n", name, label, comma,
                      (double)bounds[i] / SECOND, below);
    }
    buffer_printf(out, "%s_bucket{%s%sle=\"+Inf\"} %" PRIu64 "\n", name, label, comma,
                  histogram->count);
    buffer_printf(out, "%s_sum%s%s%s %.3f\n", name, open, label, close,
                  (double)histogram->sum / SECOND);
    buffer_printf(out, "%s_count%s%s%s %" PRIu64 "\n", name, open, label, close, histogram->count);
}

static void write_histograms(struct buffer *out, const struct metrics *metrics)
{
    write_head(out, "gang_wait_duration_seconds", "histogram",
               "Time from joining the line until the minimum was bound, by minimum.");
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        write_histogram(out, "gang_wait_duration_seconds", size_classes[i].label,
                        &metrics->waits[i], wait_bounds);
    }
    write_head(out, "muster_round_duration_seconds", "histogram", "Time that a round took.");
    write_histogram(out, "muster_round_duration_seconds", "", &metrics->rounds, round_bounds);
}

static void write_census(struct buffer *out, const struct census *census)
{
    write_head(out, "gang_assigned_vs_requested", "gauge",
               "The share of unfinished gangs' minimums that is bound; 1 if nothing is asked.");
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        int64_t requested = census->requested[i];

        buffer_printf(out, "gang_assigned_vs_requested{%s} %g\n", size_classes[i].label,
                      requested ? (double)census->assigned[i] / (double)requested : 1.0);
    }
    write_head(out, "muster_gangs", "gauge", "Gangs, by their state.");
    for (size_t i = 0; i < ARRAY_LEN(state_names); i++) {
        buffer_printf(out, "muster_gangs{state=\"%s\"} %" PRId64 "\n", state_names[i],
                      census->states[i]);
    }
    write_head(out, "muster_gangs_waiting", "gauge", "Gangs with pods that wait, by the reason.");
    for (int reason = REASON_NONE + 1; reason < REASON_COUNT; reason++) {
        buffer_printf(out, "muster_gangs_waiting{reason=\"%s\"} %" PRId64 "\n",
                      reason_name((enum reason)reason), census->reasons[reason]);
    }
}

static void write_waste(struct buffer *out, const struct census *census)
{
    write_head(out, "muster_oldest_waiting_gang_seconds", "gauge",
               "The age of the oldest gang that is ready to start and waits, by minimum.");
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++) {
        buffer_printf(out, "muster_oldest_waiting_gang_seconds{%s} %" PRId64 "\n",
                      size_classes[i].label, census->longest_wait[i] / SECOND);
    }
    write_gauge(out, "muster_oldest_partly_bound_gang_seconds",
                "The longest that a gang with bound pods has been below its minimum.",
                census->longest_shortfall / SECOND);
    write_gauge(out, "muster_gpus", "The GPUs that nodes offer.", census->gpus);
    write_gauge(out, "muster_gpus_used", "Those that are given to pods.", census->used_gpus);
    for (size_t i = 0; i < IDLENESS_COUNT; i++)
        write_series(out, &idle_gpus[i], "gauge", census->idle_gpus[i]);
}

static void write_by_cause(struct buffer *out, const char *name, const char *help,
                           const int64_t *counts)
{
    write_head(out, name, "counter", help);
    for (int cause = 0; cause < EVICTION_CAUSE_COUNT; cause++) {
        buffer_printf(out, "%s{cause=\"%s\"} %" PRId64 "\n", name, cause_name((enum cause)cause),
                      counts[cause]);
    }
}

void metrics_write(struct buffer *out, const struct metrics *metrics, const struct census *census)
{
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        write_series(out, &counters[i], "counter", (int64_t)metrics->counters[i]);
    for (size_t i = 0; i < GAUGE_COUNT; i++)
        write_series(out, &gauges[i], "gauge", metrics->gauges[i]);
    write_by_cause(out, "muster_evictions_total", "Pods that were evicted, by the cause.",
                   metrics->evicted_pods);
    write_by_cause(out, "muster_evicted_gpus_total", "The GPUs of those pods.",
                   metrics->evicted_gpus);
    write_histograms(out, metrics);
    write_census(out, census);
    write_waste(out, census);
}
