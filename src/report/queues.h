/* How each queue stands, for a plan and for Prometheus. */
#pragma once

#include "engine/admission.h"

struct buffer;
struct cluster;

/* Parents come before their children. */
struct queue_report {
    const struct queue_view *queues;
    size_t count;
};

/* Returns the queues that objects describe, and the default one, as of the last round. Those that
 * gangs merely name are left out, since any tenant can make them up. It lives in `arena`. */
struct queue_report queue_report_make(struct arena *arena, const struct cluster *cluster,
                                      struct engine *engine);

/* Appends a line for each queue. */
void queue_report_write_text(struct buffer *out, const struct queue_report *report);

/* Appends a bounded number of series in Prometheus' text format. */
void queue_report_write_metrics(struct buffer *out, const struct queue_report *report);
