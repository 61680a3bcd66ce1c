/* The outcome for a person: each placement with its times, and then the verdict. */
#include "ab/manifest.h"
#include "ab/outcome.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/text.h"

#define INDENT "      "

enum {
    NAMES_MAX = 8
};

const char *side_name(enum side_id side)
{
    return side == SIDE_NEAR ? "near" : "far";
}

static void write_domains(struct buffer *out, const struct footprint *footprint, int level)
{
    const struct list *names = &footprint->domains[level];

    buffer_printf(out, "%zu ", names->count);
    escape_terminal(out, footprint->topology->levels[level].name);
    buffer_printf(out, "%s: ", plural((int64_t)names->count));
    for (size_t i = 0; i < names->count && i < NAMES_MAX; i++) {
        buffer_add(out, i ? ", " : "");
        escape_terminal(out, names->items[i] ? names->items[i] : "unlabelled");
    }
    buffer_add(out, names->count > NAMES_MAX ? ", ...\n" : "\n");
}

static void write_seconds(struct buffer *out, const char *before, double seconds, bool in_ms)
{
    buffer_printf(out, "%s%.4g %s", before, in_ms ? seconds * 1000 : seconds, in_ms ? "ms" : "s");
}

static void write_timing(struct buffer *out, const struct timing *timing, bool in_ms)
{
    write_seconds(out, INDENT "median step ", timing->median, in_ms);
    buffer_printf(out, "; half of its %zu steps took", timing->steps);
    write_seconds(out, " ", timing->lower_quartile, in_ms);
    write_seconds(out, " to ", timing->upper_quartile, in_ms);
    for (size_t i = 0; i < timing->runs && timing->runs > 1; i++)
        write_seconds(out, i ? ", " : "\n" INDENT "by run: ", timing->run_medians[i], in_ms);
    buffer_add(out, "\n");
}

static void write_side(struct buffer *out, const struct outcome *outcome, enum side_id id)
{
    const struct side *side = &outcome->sides[id];

    buffer_printf(out, "\n%-6s", side_name(id));
    for (int level = CLUSTER_LEVEL + 1; level < side->footprint.topology->level_count; level++) {
        buffer_add(out, level > CLUSTER_LEVEL + 1 ? INDENT : "");
        write_domains(out, &side->footprint, level);
    }
    if (outcome->has_run)
        write_timing(out, &side->timing, outcome->sides[SIDE_NEAR].timing.median < 1);
}

static void write_conclusion(struct buffer *out, const struct outcome *outcome)
{
    const struct judgement *judgement = &outcome->judgement;
    double percent = 100 * judgement->threshold;

    if (judgement->verdict == AB_PLACEMENT)
        buffer_printf(out,
                      "Placement is the cause: spread out, the job is more than %g%% slower.\n",
                      percent);
    else if (judgement->verdict == AB_NOT_PLACEMENT)
        buffer_printf(out,
                      "Placement is not the cause: spread out, the job is at most %g%% slower.\n",
                      percent);
    else
        buffer_printf(out,
                      "The runs are too noisy to say whether spreading costs more than %g%%. "
                      "Try more --steps, or --repeat.\n",
                      percent);
    if (judgement->most * (1 + judgement->threshold) < 1)
        buffer_add(out, "The near run was the slower one: look for a slow GPU or a busy "
                        "neighbour on its nodes.\n");
    if (outcome->sides[SIDE_NEAR].timing.runs == 1 && judgement->verdict != AB_TOO_NOISY)
        buffer_add(out, "This is one run of each; --repeat 3 also weighs how runs differ.\n");
}

void outcome_write_text(struct buffer *out, const struct outcome *outcome)
{
    const struct job_object *job = manifest_job(outcome->manifest);
    const struct judgement *judgement = &outcome->judgement;
    size_t pods = outcome->sides[SIDE_NEAR].footprint.berth_count;

    escape_terminal(out, job->kind);
    buffer_add(out, " ");
    escape_terminal(out, outcome->manifest->namespace);
    buffer_add(out, "/");
    escape_terminal(out, job->name);
    buffer_printf(out, ", with %zu pinned pod%s\n", pods, plural((int64_t)pods));
    write_side(out, outcome, SIDE_NEAR);
    write_side(out, outcome, SIDE_FAR);
    if (!outcome->has_run) {
        buffer_add(out, "\nNothing was run.\n");
        return;
    }
    buffer_printf(out, "\nA far step takes %.2f times as long as a near one (%.2f to %.2f).\n",
                  judgement->slowdown, judgement->least, judgement->most);
    write_conclusion(out, outcome);
}
