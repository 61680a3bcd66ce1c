#include "report/queues.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/number.h"
#include "model/cluster.h"

enum {
    METRIC_QUEUES_MAX = 500,
    METRIC_USES_MAX = 32, /* Of one queue. */
};

enum quantity_kind {
    QUANTITY_USED,
    QUANTITY_SHARE,
    QUANTITY_GUARANTEE,
    QUANTITY_CEILING,
    QUANTITY_COUNT,
};

static const struct {
    const char *name;
    const char *help;
} quantities[QUANTITY_COUNT] = {
    [QUANTITY_USED] = {"used", "What a queue and its children hold."},
    [QUANTITY_SHARE] = {"share", "What a queue deserves. Use above it is borrowed."},
    [QUANTITY_GUARANTEE] = {"guarantee", "What is kept for a queue even while it is unused."},
    [QUANTITY_CEILING] = {"ceiling", "The most that a queue may hold."},
};

static int64_t quantity_of(const struct queue_use *use, enum quantity_kind kind)
{
    const int64_t values[QUANTITY_COUNT] = {use->used, use->share, use->guarantee, use->ceiling};

    return values[kind];
}

/* CPU is shown in cores. */
static double in_units(const struct queue_use *use, int64_t value)
{
    return (double)value / (strcmp(use->resource, RESOURCE_CPU) == 0 ? 1000 : 1);
}

struct queue_report queue_report_make(struct arena *arena, const struct cluster *cluster,
                                      struct engine *engine)
{
    size_t all = engine_queue_count(engine);
    struct queue_view *views = arena_alloc(arena, all, sizeof(*views));
    size_t count = 0;

    for (size_t i = 0; i < all; i++) {
        views[count] = engine_queue(engine, i, arena);
        count += map_get(&cluster->queues, views[count].key) || !views[count].problem;
    }
    return (struct queue_report){views, count};
}

static void write_use_text(struct buffer *out, const struct queue_use *use)
{
    buffer_add(out, "         ");
    escape_terminal(out, use->resource);
    if (use->flavor) {
        buffer_add(out, " of ");
        escape_terminal(out, use->flavor);
    }
    for (enum quantity_kind kind = 0; kind < QUANTITY_COUNT; kind++) {
        int64_t value = quantity_of(use, kind);

        if (value == QUOTA_UNSET)
            continue;
        buffer_printf(out, "%s %s ", kind ? "," : ":", quantities[kind].name);
        amount_write(out, use->resource, value);
    }
    buffer_add(out, "\n");
}

/* Every queue has a share of CPU and of pods, which matters only where something limits it. */
static bool is_worth_telling(const struct queue_use *use)
{
    return use->ceiling != QUOTA_UNSET || use->guarantee > 0 ||
           (use->used > 0 && strchr(use->resource, '/'));
}

void queue_report_write_text(struct buffer *out, const struct queue_report *report)
{
    for (size_t i = 0; i < report->count; i++) {
        const struct queue_view *queue = &report->queues[i];

        buffer_add(out, "Share    ");
        escape_terminal(out, queue->title);
        buffer_printf(out, ": %.0f%% of the cluster", queue->share * 100);
        if (queue->problem) {
            buffer_add(out, "; unavailable: ");
            escape_terminal(out, queue->problem);
        }
        buffer_add(out, "\n");
        for (size_t at = 0; at < queue->use_count; at++) {
            if (is_worth_telling(&queue->uses[at]))
                write_use_text(out, &queue->uses[at]);
        }
    }
}

static void write_head(struct buffer *out, const char *name, const char *help)
{
    buffer_printf(out, "# HELP muster_queue_%s %s\n# TYPE muster_queue_%s gauge\n", name, help,
                  name);
}

/* `use` may be NULL. */
static void write_sample(struct buffer *out, const char *name, const struct queue_view *queue,
                         const struct queue_use *use, double value)
{
    buffer_printf(out, "muster_queue_%s{queue=", name);
    escape_metric_label(out, queue->key);
    if (use) {
        buffer_add(out, ",flavor=");
        escape_metric_label(out, use->flavor ? use->flavor : "");
        buffer_add(out, ",resource=");
        escape_metric_label(out, use->resource);
    }
    buffer_printf(out, "} %.15g\n", value);
}

static void write_quantity(struct buffer *out, const struct queue_view *queue,
                           enum quantity_kind kind)
{
    for (size_t i = 0; i < queue->use_count && i < METRIC_USES_MAX; i++) {
        const struct queue_use *use = &queue->uses[i];

        if (quantity_of(use, kind) != QUOTA_UNSET)
            write_sample(out, quantities[kind].name, queue, use,
                         in_units(use, quantity_of(use, kind)));
    }
}

void queue_report_write_metrics(struct buffer *out, const struct queue_report *report)
{
    size_t shown = (size_t)min64((int64_t)report->count, METRIC_QUEUES_MAX);

    for (enum quantity_kind kind = 0; kind < QUANTITY_COUNT; kind++) {
        write_head(out, quantities[kind].name, quantities[kind].help);
        for (size_t i = 0; i < shown; i++)
            write_quantity(out, &report->queues[i], kind);
    }
    write_head(out, "dominant_share", "A queue's largest part of any resource of the cluster.");
    for (size_t i = 0; i < shown; i++)
        write_sample(out, "dominant_share", &report->queues[i], NULL, report->queues[i].share);
    write_head(out, "problem", "Whether a fault in a queue or above it keeps it from being used.");
    for (size_t i = 0; i < shown; i++)
        write_sample(out, "problem", &report->queues[i], NULL, report->queues[i].problem ? 1 : 0);
    write_head(out, "omissions", "Queues that have no series, because there are too many.");
    buffer_printf(out, "muster_queue_omissions %zu\n", report->count - shown);
}
