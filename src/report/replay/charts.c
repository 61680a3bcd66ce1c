#include "report/replay/charts.h"

#include <math.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "report/replay/sheet.h"

/* In the SVG's units. */
enum {
    WIDTH = 900,
    LEFT = 140,
    TOP = 10,
    PLOT_WIDTH = 720,
    AXIS_HEIGHT = 26,
    BAR_HEIGHT = 20,
    BAR_LENGTH = 480,
    CURVE_HEIGHT = 90,
    NODES_HEIGHT = 192,
    LINE_HEIGHT = 16,
};

enum {
    SLICES = 240, /* Of time. */
    SLICE_WIDTH = PLOT_WIDTH / SLICES,
    BANDS_MAX = 96, /* Of nodes. */
    TICKS_MAX = 10,
};

/* GPU time by band of nodes, slice of time and size of job. */
struct raster {
    double (*cells)[SLICES][SIZE_CLASSES_MAX];
    double *gpus; /* By band. */
    int band_count;
    int band_nodes;
    double slice; /* In milliseconds. */
};

/* All policies share one axis of time, so that their charts can be compared by eye. */
static double longest_makespan(const struct comparison *comparison)
{
    double longest = SECOND;

    for (size_t i = 0; i < comparison->policy_count; i++)
        longest = fmax(longest, comparison->policies[i].makespan);
    return longest;
}

static void paint(struct raster *raster, int band, size_t size, double from, double to, int gpus)
{
    for (int i = (int)(from / raster->slice); i < SLICES && i * raster->slice < to; i++) {
        double overlap = fmin(to, (i + 1) * raster->slice) - fmax(from, i * raster->slice);

        raster->cells[band][i][size] += overlap * gpus;
    }
}

static struct raster raster_make(struct arena *arena, const struct comparison *comparison,
                                 size_t policy, int bands_max)
{
    const struct site *site = comparison->site;
    const struct trace *trace = comparison->trace;
    const struct run *runs = comparison->policies[policy].schedule->runs;
    struct raster raster = {
        .band_nodes = (site->node_count + bands_max - 1) / bands_max,
        .slice = longest_makespan(comparison) / SLICES,
    };

    raster.band_count = (site->node_count + raster.band_nodes - 1) / raster.band_nodes;
    raster.cells = arena_alloc(arena, raster.band_count, sizeof(*raster.cells));
    raster.gpus = arena_alloc(arena, raster.band_count, sizeof(*raster.gpus));
    for (int i = 0; i < site->node_count; i++)
        raster.gpus[i / raster.band_nodes] += site->nodes[i].gpus;
    for (size_t i = 0; i < trace->job_count; i++) {
        const struct job *job = &trace->jobs[i];
        size_t size = comparison_size_of(comparison, job);

        for (const struct run *run = &runs[i]; run && run->nodes; run = run->next) {
            for (int pod = 0; pod < job->pods; pod++)
                paint(&raster, run->nodes[pod] / raster.band_nodes, size,
                      (double)(run->start - trace->jobs[0].submit),
                      (double)(run->end - trace->jobs[0].submit), job->pod_gpus);
        }
    }
    return raster;
}

/* Returns the share of a cell's GPU time that was used. */
static double raster_load(const struct raster *raster, int band, int slice)
{
    double used = 0;

    for (size_t size = 0; size < SIZE_CLASSES_MAX; size++)
        used += raster->cells[band][slice][size];
    return used / (raster->gpus[band] * raster->slice);
}

static void open_chart(struct buffer *out, int height, const char *what, const char *policy)
{
    buffer_printf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s%s\">\n", WIDTH,
                  height, what, policy);
}

static void write_label(struct buffer *out, int x, int y, const char *style, const char *text)
{
    buffer_printf(out, "<text x=\"%d\" y=\"%d\" class=\"%s\">", x, y, style);
    escape_html(out, text);
    buffer_add(out, "</text>\n");
}

static void write_box(struct buffer *out, int x, int y, int width, int height, const char *style)
{
    buffer_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" class=\"%s\"/>", x, y,
                  width, height, style);
}

static void write_time_axis(struct buffer *out, struct arena *arena, double span, int y)
{
    static const struct {
        const char *name;
        double length;
    } units[] = {{"s", SECOND}, {"min", MINUTE}, {"h", HOUR}, {"d", DAY}};
    size_t unit = 0;
    int64_t step = 1;

    while (unit + 1 < ARRAY_LEN(units) && span >= 4 * units[unit + 1].length)
        unit++;
    span /= units[unit].length;
    for (int i = 0; (double)step * TICKS_MAX < span; i++) /* 1, 2, 5, 10, 20... */
        step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    for (int64_t tick = 0; (double)tick <= span; tick += step) {
        int x = LEFT + (int)((double)tick / span * PLOT_WIDTH);

        write_box(out, x, y, 1, 5, "tick");
        write_label(out, x, y + LINE_HEIGHT, "middle",
                    arena_printf(arena, "%s %s", sheet_count(arena, tick), units[unit].name));
    }
}

static const char *bar_label(struct arena *arena, const struct waits *waits)
{
    const char *mean = sheet_duration(arena, waits->mean);
    const char *never = sheet_count(arena, waits->never_started);

    if (waits->never_started == 0)
        return mean;
    if (waits->started == 0)
        return "no job starts";
    return arena_printf(arena, "%s, but %s never start%s", mean, never,
                        waits->never_started == 1 ? "s" : "");
}

void chart_waits(struct buffer *out, struct arena *arena, const struct comparison *comparison)
{
    const int bars_left = LEFT + 70;
    int group = (int)max64((int64_t)comparison->policy_count, 2) * BAR_HEIGHT + LINE_HEIGHT;
    double longest = SECOND;

    for (size_t p = 0; p < comparison->policy_count; p++) {
        for (size_t s = 0; s < comparison->size_count; s++)
            longest = fmax(longest, comparison->policies[p].by_size[s].mean);
    }
    open_chart(out, group * (int)comparison->size_count, "Mean wait by job size", "");
    for (size_t s = 0; s < comparison->size_count; s++) {
        const struct size_class *size = &comparison->sizes[s];
        int y = TOP + group * (int)s;

        write_label(out, 0, y, "strong", sheet_size(arena, size));
        write_label(
            out, 0, y + BAR_HEIGHT, "",
            arena_printf(arena, "%s job%s", sheet_count(arena, size->jobs), plural(size->jobs)));
        for (size_t p = 0; p < comparison->policy_count; p++, y += BAR_HEIGHT) {
            const struct waits *waits = &comparison->policies[p].by_size[s];
            int length = (int)fmax(1, waits->mean / longest * BAR_LENGTH);

            write_label(out, bars_left - 8, y, "end", comparison->policies[p].schedule->policy);
            write_box(out, bars_left, y - LINE_HEIGHT / 2, length, LINE_HEIGHT,
                      arena_printf(arena, "p%zu", p));
            write_label(out, bars_left + length + 6, y, "value", bar_label(arena, waits));
        }
    }
    buffer_add(out, "</svg>\n");
}

void chart_utilisation(struct buffer *out, struct arena *arena, const struct comparison *comparison,
                       size_t policy)
{
    const int bottom = TOP + CURVE_HEIGHT;
    struct raster raster = raster_make(arena, comparison, policy, 1);
    const struct figures *figures = &comparison->policies[policy];

    open_chart(out, bottom + AXIS_HEIGHT, "Utilisation over time under ",
               figures->schedule->policy);
    write_label(out, 0, TOP + CURVE_HEIGHT / 2, "strong", figures->schedule->policy);
    write_box(out, LEFT, TOP, PLOT_WIDTH, CURVE_HEIGHT, "idle");
    buffer_printf(out, "<path class=\"p%zu\" d=\"M%d %d", policy, LEFT, bottom);
    for (int i = 0; i < SLICES; i++)
        buffer_printf(out, "V%.1f h%d", bottom - raster_load(&raster, 0, i) * CURVE_HEIGHT,
                      SLICE_WIDTH);
    buffer_printf(out, "V%d z\"/>\n", bottom);
    for (int percent = 0; percent <= 100; percent += 50)
        write_label(out, LEFT - 8, bottom - CURVE_HEIGHT * percent / 100, "end",
                    arena_printf(arena, "%d%%", percent));
    write_time_axis(out, arena, raster.slice * SLICES, bottom);
    buffer_add(out, "</svg>\n");
}

size_t chart_size_colour(const struct comparison *comparison, size_t size)
{
    size_t steps = comparison->size_count - 1;

    return steps ? size * (SIZE_CLASSES_MAX - 1) / steps : SIZE_CLASSES_MAX / 2;
}

/* Returns the size that used most of a cell, or -1 if it was all but idle. */
static int main_size(const struct raster *raster, int band, int slice)
{
    const double *sizes = raster->cells[band][slice];
    int most = 0;

    for (int size = 1; size < SIZE_CLASSES_MAX; size++)
        most = sizes[size] > sizes[most] ? size : most;
    return raster_load(raster, band, slice) < 0.1 ? -1 : most;
}

static void write_band(struct buffer *out, struct arena *arena, const struct comparison *comparison,
                       const struct raster *raster, int band, int height)
{
    for (int from = 0, to = 0; from < SLICES; from = to) {
        int size = main_size(raster, band, from);

        while (to < SLICES && main_size(raster, band, to) == size)
            to++;
        if (size >= 0)
            write_box(out, LEFT + from * SLICE_WIDTH, TOP + band * height,
                      (to - from) * SLICE_WIDTH, height,
                      arena_printf(arena, "s%zu", chart_size_colour(comparison, size)));
    }
    buffer_add(out, "\n");
}

void chart_nodes(struct buffer *out, struct arena *arena, const struct comparison *comparison,
                 size_t policy)
{
    struct raster raster = raster_make(arena, comparison, policy, BANDS_MAX);
    int height = (int)min64(NODES_HEIGHT / raster.band_count, BAR_HEIGHT);
    int labelled_every = (BAR_HEIGHT + height - 1) / height;
    int bottom = TOP + raster.band_count * height;

    open_chart(out, bottom + AXIS_HEIGHT, "What ran on each node under ",
               comparison->policies[policy].schedule->policy);
    write_box(out, LEFT, TOP, PLOT_WIDTH, bottom - TOP, "idle");
    for (int band = 0; band < raster.band_count; band++) {
        const char *name = comparison->site->nodes[band * raster.band_nodes].name;

        write_band(out, arena, comparison, &raster, band, height);
        if (band % labelled_every == 0)
            write_label(out, LEFT - 8, TOP + band * height + height / 2, "end", name);
    }
    write_time_axis(out, arena, raster.slice * SLICES, bottom);
    buffer_add(out, "</svg>\n");
}
