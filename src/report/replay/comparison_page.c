#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/timestamp.h"
#include "report/replay/charts.h"
#include "report/replay/comparison.h"
#include "report/replay/sheet.h"

enum {
    LONGEST_WAITS = 10
};

static const char page_head[] =
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\"\n"
    "      content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<title>Scheduling policies compared</title>\n<style>\n"
    "body{font:16px/1.5 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:900px;"
    "margin:2rem auto;padding:0 1rem;overflow-wrap:anywhere}\n"
    "h1{margin-bottom:.3rem} h2{margin:2.4rem 0 .2rem} h3{margin:1rem 0 0;font-size:1rem}\n"
    ".note{color:#556070;margin:0 0 1rem}\n"
    ".findings{background:#eef4fb;border-left:4px solid #0b62b0;padding:.7rem 1rem .7rem 2rem}\n"
    ".wide{overflow-x:auto} .wide>*{min-width:640px}\n"
    "svg{display:block;shape-rendering:crispEdges;break-inside:avoid}\n"
    "text{font-size:13px;fill:#556070;dominant-baseline:central}\n"
    ".end{text-anchor:end} .middle{text-anchor:middle} .value{fill:#1c2430}\n"
    ".strong{font-size:14px;font-weight:600;fill:#1c2430} .tick{fill:#556070} .idle{fill:#eef0f3}\n"
    ".p0{fill:#0b62b0} .p1{fill:#e69f00} .p2{fill:#009e73} .p3{fill:#cc79a7} .p4{fill:#7a7f87}\n"
    ".p5{fill:#d55e00} .p6{fill:#56b4e9}\n"
    ".s0{fill:#a9d8c8} .s1{fill:#82c5c4} .s2{fill:#5ba8c7} .s3{fill:#4a7fc1} .s4{fill:#5a56ab}\n"
    ".s5{fill:#86408f} .s6{fill:#b02f66} .s7{fill:#d1341f}\n"
    ".key{margin-right:1.2rem;white-space:nowrap} .key svg{display:inline;margin-right:.3rem}\n"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:.15rem .6rem;text-align:right;border-bottom:1px solid #e3e6ea}\n"
    "td{white-space:nowrap} tr>:first-child{text-align:left;white-space:normal}\n"
    "th[colspan]{background:#f4f6f8}\n"
    "</style>\n</head>\n<body>\n<h1>Scheduling policies compared</h1>\n";

static const char page_method[] =
    "<p>Each policy was given the same jobs at the same times. Unless an assumption above says "
    "otherwise, each job ran as long as it really did, and nodes never fail. Jobs start without "
    "delay, and nobody submits differently because the wait has changed, so the policies compare "
    "better with each other than with the past.</p>\n"
    "<ul>\n<li><b>muster</b> holds room for the first job that is blocked, lets others in where "
    "they cannot delay it, and favours large jobs.</li>\n"
    "<li><b>easy</b> does the same in order of age, as classic batch schedulers do.</li>\n"
    "<li><b>greedy</b> starts whatever fits, oldest first.</li>\n"
    "<li><b>fifo</b> lets no job pass an older one.</li>\n"
    "<li><b>per-pod</b> places each pod by itself, as the default Kubernetes scheduler does.</li>\n"
    "<li><b>by-priority</b> is muster, but chooses victims without regard to lost work.</li>\n"
    "<li><b>patient</b> is muster, but a job that one rack could hold waits for one.</li>\n"
    "</ul>\n<p>Bounded slowdown is the time until a job ends, over the run time (at least ten "
    "seconds); 1 is best. Fragmentation counts free GPUs on nodes with too few of them for any pod "
    "that waits.</p>\n";

static void write_element(struct buffer *out, const char *tag, const char *text)
{
    buffer_printf(out, "<%s>", tag);
    escape_html(out, text);
    buffer_printf(out, "</%s>", tag);
}

static void write_items(struct buffer *out, const char *style, const struct list *items,
                        size_t from)
{
    if (from >= items->count)
        return;
    buffer_printf(out, "<ul class=\"%s\">\n", style);
    for (size_t i = from; i < items->count; i++)
        write_element(out, "li", items->items[i]);
    buffer_add(out, "</ul>\n");
}

static void open_section(struct buffer *out, const char *title, const char *note)
{
    buffer_printf(out, "<section>\n<h2>%s</h2>\n<p class=\"note\">%s</p>\n<div class=\"wide\">\n",
                  title, note);
}

static void close_section(struct buffer *out)
{
    buffer_add(out, "</div>\n</section>\n");
}

static void write_size_key(struct buffer *out, struct arena *arena,
                           const struct comparison *comparison)
{
    buffer_add(out, "<div>");
    for (size_t i = 0; i < comparison->size_count; i++)
        buffer_printf(out,
                      "<span class=\"key\"><svg width=\"12\" height=\"12\"><rect width=\"12\" "
                      "height=\"12\" class=\"s%zu\"/></svg>%s</span>\n",
                      chart_size_colour(comparison, i), sheet_size(arena, &comparison->sizes[i]));
    buffer_add(out, "</div>\n");
}

static void write_charts(struct buffer *out, struct arena *arena,
                         const struct comparison *comparison)
{
    open_section(out, "How long jobs wait",
                 "The average time from submission to start, by the size of the job. Shorter is "
                 "better.");
    chart_waits(out, arena, comparison);
    close_section(out);
    open_section(out, "How busy the cluster is",
                 "The share of GPUs that run a job, from the first submission on.");
    for (size_t i = 0; i < comparison->policy_count; i++)
        chart_utilisation(out, arena, comparison, i);
    close_section(out);
    open_section(
        out, "What runs on each node",
        "Nodes run from top to bottom, and time from left to right. The colour is the size "
        "of the jobs that used the node most; grey is idle.");
    write_size_key(out, arena, comparison);
    for (size_t i = 0; i < comparison->policy_count; i++) {
        write_element(out, "h3", comparison->policies[i].schedule->policy);
        chart_nodes(out, arena, comparison, i);
    }
    close_section(out);
}

/* `leading` is the markup of the heads that come before the policies'. */
static void open_table(struct buffer *out, const struct comparison *comparison, const char *leading)
{
    buffer_printf(out, "<table>\n<tr>%s", leading);
    for (size_t i = 0; i < comparison->policy_count; i++)
        write_element(out, "th", comparison->policies[i].schedule->policy);
    buffer_add(out, "</tr>\n");
}

static int64_t wait_of(const struct comparison *comparison, size_t policy, size_t job)
{
    int64_t start = comparison->policies[policy].schedule->runs[job].start;

    return start == TIME_NEVER ? TIME_NEVER : start - comparison->trace->jobs[job].submit;
}

/* Returns how many jobs it found: those that wait longest under the first policy, longest first. */
static size_t find_longest(const struct comparison *comparison, size_t jobs[LONGEST_WAITS + 1])
{
    size_t count = 0;

    for (size_t job = 0; job < comparison->trace->job_count; job++) {
        size_t place = count;

        for (; place > 0 && wait_of(comparison, 0, jobs[place - 1]) < wait_of(comparison, 0, job);
             place--)
            jobs[place] = jobs[place - 1];
        jobs[place] = job;
        count += count < LONGEST_WAITS;
    }
    return count;
}

static void write_longest(struct buffer *out, struct arena *arena,
                          const struct comparison *comparison)
{
    size_t jobs[LONGEST_WAITS + 1];
    size_t count = find_longest(comparison, jobs);

    open_section(out, "The longest waits",
                 arena_printf(arena, "The jobs that fare worst under %s.",
                              comparison->policies[0].schedule->policy));
    open_table(out, comparison, "<th>Job</th><th>GPUs</th><th>Runs for</th>");
    for (size_t i = 0; i < count; i++) {
        const struct job *job = &comparison->trace->jobs[jobs[i]];
        bool has_both = *job->name && job->name != job->id;

        buffer_add(out, "<tr>");
        write_element(out, "td",
                      has_both ? arena_printf(arena, "%s (%s)", job->name, job->id) : job->id);
        write_element(out, "td", sheet_count(arena, job->gpus));
        write_element(out, "td", sheet_duration(arena, (double)job->duration));
        for (size_t p = 0; p < comparison->policy_count; p++) {
            int64_t wait = wait_of(comparison, p, jobs[i]);

            write_element(out, "td",
                          wait == TIME_NEVER ? "never" : sheet_duration(arena, (double)wait));
        }
        buffer_add(out, "</tr>\n");
    }
    buffer_add(out, "</table>\n");
    close_section(out);
}

static void write_figures(struct buffer *out, const struct comparison *comparison,
                          const struct sheet *sheet)
{
    open_section(out, "All figures", "A dash means that there was nothing to measure.");
    open_table(out, comparison, "<td></td>");
    for (size_t i = 0; i < sheet->rows.count; i++) {
        const struct sheet_row *row = sheet->rows.items[i];

        buffer_add(out, "<tr>");
        if (row->cells) {
            write_element(out, "td", row->label);
        } else {
            buffer_printf(out, "<th colspan=\"%zu\">", comparison->policy_count + 1);
            escape_html(out, row->label);
            buffer_add(out, "</th>");
        }
        for (size_t p = 0; row->cells && p < comparison->policy_count; p++)
            write_element(out, "td", row->cells[p]);
        buffer_add(out, "</tr>\n");
    }
    buffer_add(out, "</table>\n");
    close_section(out);
}

void comparison_write_page(struct buffer *out, const struct comparison *comparison)
{
    struct arena *arena = arena_create();
    const struct sheet *sheet = sheet_make(arena, comparison);

    buffer_add(out, page_head);
    write_element(out, "p", sheet->inputs.items[0]);
    write_items(out, "findings", &sheet->findings, 0);
    write_charts(out, arena, comparison);
    write_longest(out, arena, comparison);
    write_figures(out, comparison, sheet);
    buffer_add(out, "<h2>How this was measured</h2>\n");
    write_items(out, "note", &sheet->inputs, 1);
    buffer_add(out, page_method);
    buffer_add(out, "</body>\n</html>\n");
    arena_destroy(arena);
}
