/* What `muster plan` shows: every gang's decision after one round, as text or as JSON. */
#pragma once

#include "base/list.h"
#include "engine/engine.h"
#include "report/queues.h"

struct buffer;
struct json_writer;

struct gang_report {
    const struct gang *gang;
    struct explanation explanation;
    struct expected_start expected;
    struct list pods; /* Those that the round binds, by rank. */
};

struct plan_report {
    struct cluster *cluster;
    const struct plan *plan;
    struct reservation reservation;
    struct queue_report queues;

    struct gang_report *gangs; /* By namespace and name, without those that have ended. */
    size_t gang_count;
};

/* Returns whether a gang has ended, or only seems to wait: its pods are being deleted, or are over
 * for good. */
bool gang_is_past(const struct gang *gang);

/* Explains every gang after the round that gave `plan`. The report lives in `arena`. */
struct plan_report plan_report_make(struct arena *arena, struct cluster *cluster,
                                    struct engine *engine, const struct plan *plan);

/* Returns how many gangs neither run nor start. */
size_t plan_report_stuck(const struct plan_report *report);

/* Returns whether an action evicts its pod, at once or after a checkpoint. */
bool action_evicts(const struct action *action);

/* Writes the members "gangs", "evictions" and "queues" into an open object. */
void plan_report_write_json(struct json_writer *json, const struct plan_report *report);

/* Appends the report for a person to read. */
void plan_report_write_text(struct buffer *out, const struct plan_report *report);
