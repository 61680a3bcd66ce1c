#include "report/replay/sheet.h"

#include <math.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "report/replay/premises.h"

struct writer {
    struct arena *arena;
    const struct comparison *comparison;
    struct sheet *sheet;
    size_t policy; /* Whose column is being filled. The first makes the rows. */
    size_t row;
};

const char *sheet_duration(struct arena *arena, double duration)
{
    if (isnan(duration))
        return "-";
    if (duration < 99.5 * SECOND)
        return arena_printf(arena, "%.0f s", duration / SECOND);
    if (duration < 59.5 * MINUTE)
        return arena_printf(arena, "%.0f min", duration / MINUTE);
    if (duration < 1000 * HOUR)
        return arena_printf(arena, "%.1f h", duration / HOUR);
    return arena_printf(arena, "%.1f d", duration / DAY);
}

const char *sheet_count(struct arena *arena, int64_t count)
{
    const char *tail = "";

    for (; count >= 1000; count /= 1000)
        tail = arena_printf(arena, ",%03d%s", (int)(count % 1000), tail);
    return arena_printf(arena, "%d%s", (int)count, tail);
}

const char *sheet_size(struct arena *arena, const struct size_class *size)
{
    return arena_printf(arena, "%s GPU%s", size->name, plural(size->most));
}

static const char *counted(struct arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", sheet_count(arena, count), noun, plural(count));
}

static const char *percent(struct arena *arena, double share)
{
    return isnan(share) ? "-" : arena_printf(arena, "%.1f%%", share * 100);
}

static const char *gpu_hours(struct arena *arena, double gpu_time)
{
    if (gpu_time > 0 && gpu_time < 10 * HOUR)
        return arena_printf(arena, "%.2f", gpu_time / HOUR);
    return sheet_count(arena, llround(gpu_time / HOUR));
}

static void describe_inputs(struct arena *arena, const struct comparison *comparison,
                            struct list *inputs)
{
    const struct trace *trace = comparison->trace;
    double span = (double)(trace->jobs[trace->job_count - 1].submit - trace->jobs[0].submit);

    list_add(inputs, arena_printf(arena, "%s: %s submitted over %s, on %s with %s.", trace->file,
                                  counted(arena, (int64_t)trace->job_count, "job"),
                                  sheet_duration(arena, span),
                                  counted(arena, comparison->site->node_count, "node"),
                                  counted(arena, comparison->site->gpus, "GPU")));
    list_add(inputs, arena_printf(arena, "Columns: %s.", trace->columns));
    list_add(inputs,
             arena_printf(arena, "Time limits are known for %s.",
                          trace->limited ? counted(arena, trace->limited, "job") : "no job"));
    if (trace->limits_raised > 0)
        list_add(inputs, arena_printf(arena,
                                      "%s ran past the limit, which was raised to the run "
                                      "time.",
                                      counted(arena, trace->limits_raised, "job")));
    for (size_t i = 0; i < trace->omission_count; i++) {
        const struct omission *omission = &trace->omissions[i];

        list_add(inputs, arena_printf(arena, "Left out %s: %s (%s%s).",
                                      counted(arena, omission->count, "row"), omission->cause,
                                      omission->count > 1 ? "the first is " : "", omission->first));
    }
}

/* Fills the next row's cell for the current policy. A NULL `cell` makes a heading. */
static void put(struct writer *writer, const char *label, const char *cell)
{
    struct list *rows = &writer->sheet->rows;

    if (writer->row == rows->count)
        list_add(rows, arena_alloc(writer->arena, 1, sizeof(struct sheet_row)));

    struct sheet_row *row = rows->items[writer->row++];

    row->label = label;
    if (cell && !row->cells)
        row->cells = arena_alloc(writer->arena, writer->comparison->policy_count, sizeof(char *));
    if (cell)
        row->cells[writer->policy] = cell;
}

static bool any_never_started(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->policy_count; i++) {
        if (comparison->policies[i].total.waits.never_started > 0)
            return true;
    }
    return false;
}

static void put_waits(struct writer *writer, const char *size, const struct waits *waits)
{
    struct arena *arena = writer->arena;
    const char *jobs = counted(arena, waits->started + waits->never_started, "job");

    put(writer, arena_printf(arena, "Wait, %s (%s)", size, jobs), NULL);
    put(writer, "mean", sheet_duration(arena, waits->mean));
    put(writer, "median", sheet_duration(arena, waits->median));
    put(writer, "95th percentile", sheet_duration(arena, waits->p95));
    put(writer, "longest", sheet_duration(arena, waits->longest));
    if (any_never_started(writer->comparison))
        put(writer, "jobs that never start", sheet_count(arena, waits->never_started));
}

static void put_account(struct writer *writer, const char *title, const struct account *account,
                        const struct figures *figures)
{
    struct arena *arena = writer->arena;
    const struct waits *waits = &account->waits;
    const char *jobs = counted(arena, waits->started + waits->never_started, "job");

    put(writer, arena_printf(arena, "%s (%s)", title, jobs), NULL);
    put(writer, "mean wait", sheet_duration(arena, waits->mean));
    put(writer, "share while jobs wait", percent(arena, account_share(account, figures)));
    put(writer, "GPU-hours used", gpu_hours(arena, account->used));
    if (comparison_has_stops(writer->comparison))
        put(writer, "GPU-hours of lost work", gpu_hours(arena, account->evicted + account->failed));
    if (any_never_started(writer->comparison))
        put(writer, "jobs that never start", sheet_count(arena, waits->never_started));
}

static void put_accounts(struct writer *writer, const struct figures *figures)
{
    const struct trace *trace = writer->comparison->trace;

    for (size_t i = 0; i < trace->queue_count; i++)
        put_account(writer, arena_printf(writer->arena, "Queue %s", trace->queues[i]),
                    &figures->by_queue[i], figures);
    for (size_t i = 0; i < trace->priority_count; i++)
        put_account(writer, arena_printf(writer->arena, "Priority %d", trace->priorities[i]),
                    &figures->by_priority[i], figures);
}

static void put_stops(struct writer *writer, const struct account *total)
{
    struct arena *arena = writer->arena;

    put(writer, "work lost to evictions", gpu_hours(arena, total->evicted));
    put(writer, "work lost to failures", gpu_hours(arena, total->failed));
    put(writer, "spent on restarting", gpu_hours(arena, total->restarting));
    put(writer, "Runs that were cut short", NULL);
    put(writer, "preempted", sheet_count(arena, total->runs[OUTCOME_PREEMPTED]));
    put(writer, "reclaimed", sheet_count(arena, total->runs[OUTCOME_RECLAIMED]));
    put(writer, "moved", sheet_count(arena, total->runs[OUTCOME_MOVED]));
    put(writer, "by a node's failure", sheet_count(arena, total->runs[OUTCOME_NODE_FAILED]));
}

static void put_policy(struct writer *writer, const struct figures *figures)
{
    const struct usage *usage = &figures->schedule->usage;
    struct arena *arena = writer->arena;
    bool has_stops = comparison_has_stops(writer->comparison);
    bool has_slowdowns = writer->comparison->trace->premises.slowdown_count > 0;

    for (size_t i = 0; i < writer->comparison->size_count; i++)
        put_waits(writer, sheet_size(arena, &writer->comparison->sizes[i]), &figures->by_size[i]);
    put_waits(writer, "all sizes", &figures->total.waits);
    put(writer, "mean, weighted by GPUs", sheet_duration(arena, figures->weighted_wait));
    put(writer, "bounded slowdown",
        isnan(figures->slowdown) ? "-" : arena_printf(arena, "%.2f", figures->slowdown));
    if (has_stops || has_slowdowns)
        put(writer, "mean time to finish", sheet_duration(arena, figures->turnaround));
    put_accounts(writer, figures);
    put(writer, "Cluster", NULL);
    put(writer, "utilisation", percent(arena, figures->utilisation));
    put(writer, "utilisation while jobs wait", percent(arena, figures->utilisation_in_demand));
    put(writer, "length of the replay", sheet_duration(arena, figures->makespan));
    put(writer, "gangs inside one rack", percent(arena, figures->in_one_rack));
    put(writer, "GPU-hours", NULL);
    put(writer, "used", gpu_hours(arena, usage->used));
    put(writer, "held idle for reservations", gpu_hours(arena, usage->held));
    put(writer, "lost to fragmentation", gpu_hours(arena, usage->fragmented));
    put(writer, "bound to incomplete jobs", gpu_hours(arena, usage->stranded));
    if (has_slowdowns)
        put(writer, "added by assumed slowdowns", gpu_hours(arena, figures->total.slowed));
    if (has_stops)
        put_stops(writer, &figures->total);
}

static char *describe_deadlock(struct arena *arena, const struct comparison *comparison,
                               const struct figures *figures)
{
    int64_t count = figures->total.waits.never_started;
    bool has_quotas = comparison->site->queue_count > 0 && figures->schedule->usage.stranded == 0;

    return arena_printf(
        arena, "Under %s, %s never start%s: %s. Its waits count only the jobs that start.",
        figures->schedule->policy, counted(arena, count, "job"), count == 1 ? "s" : "",
        has_quotas ? "a queue is closed or broken, or its ceiling is too low"
                   : "in a deadlock, jobs hold GPUs and lack others");
}

static char *describe_losses(struct arena *arena, const struct figures *first,
                             const struct figures *other)
{
    return arena_printf(
        arena, "Evictions throw away %s GPU-hours of work in %s under %s, and %s in %s under %s.",
        gpu_hours(arena, first->total.evicted),
        counted(arena, account_evictions(&first->total), "run"), first->schedule->policy,
        gpu_hours(arena, other->total.evicted),
        counted(arena, account_evictions(&other->total), "run"), other->schedule->policy);
}

static char *describe_placement(struct arena *arena, const struct figures *first,
                                const struct figures *other)
{
    return arena_printf(
        arena,
        "%s of gangs are inside one rack under %s, and %s under %s. The assumed slowdowns add %s "
        "GPU-hours against %s, and a job takes %s from submission to its end against %s.",
        percent(arena, first->in_one_rack), first->schedule->policy,
        percent(arena, other->in_one_rack), other->schedule->policy,
        gpu_hours(arena, first->total.slowed), gpu_hours(arena, other->total.slowed),
        sheet_duration(arena, first->turnaround), sheet_duration(arena, other->turnaround));
}

static char *describe_contrast(struct arena *arena, const struct comparison *comparison,
                               const struct figures *other)
{
    const struct figures *first = &comparison->policies[0];
    size_t largest = comparison->size_count - 1;

    return arena_printf(arena,
                        "Jobs of %s wait %s on average under %s, and %s under %s. All jobs "
                        "wait %s against %s, at a utilisation of %s against %s.",
                        sheet_size(arena, &comparison->sizes[largest]),
                        sheet_duration(arena, first->by_size[largest].mean),
                        first->schedule->policy,
                        sheet_duration(arena, other->by_size[largest].mean),
                        other->schedule->policy, sheet_duration(arena, first->total.waits.mean),
                        sheet_duration(arena, other->total.waits.mean),
                        percent(arena, first->utilisation), percent(arena, other->utilisation));
}

static void add_contrasts(struct arena *arena, const struct comparison *comparison,
                          const struct figures *other, struct list *findings)
{
    const struct figures *first = &comparison->policies[0];

    list_add(findings, describe_contrast(arena, comparison, other));
    if (account_evictions(&first->total) + account_evictions(&other->total) > 0)
        list_add(findings, describe_losses(arena, first, other));
    if (comparison->trace->premises.slowdown_count > 0 && !isnan(first->in_one_rack))
        list_add(findings, describe_placement(arena, first, other));
}

static void free_sheet(void *data)
{
    struct sheet *sheet = data;

    list_free(&sheet->inputs);
    list_free(&sheet->rows);
    list_free(&sheet->findings);
}

const struct sheet *sheet_make(struct arena *arena, const struct comparison *comparison)
{
    struct sheet *sheet = arena_alloc(arena, 1, sizeof(*sheet));

    arena_defer(arena, free_sheet, sheet);
    describe_inputs(arena, comparison, &sheet->inputs);
    premises_describe(arena, &comparison->trace->premises, &sheet->inputs);
    for (size_t i = 0; i < comparison->policy_count; i++) {
        const struct figures *figures = &comparison->policies[i];

        put_policy(&(struct writer){arena, comparison, sheet, .policy = i}, figures);
        if (figures->total.waits.never_started > 0)
            list_add(&sheet->findings, describe_deadlock(arena, comparison, figures));
        else if (i > 0 && comparison->policies[0].total.waits.never_started == 0)
            add_contrasts(arena, comparison, figures, &sheet->findings);
    }
    return sheet;
}
