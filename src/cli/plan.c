/* muster plan: one round over manifests, changing nothing. */
#include <string.h>
#include <time.h>

#include "api/config.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/inputs.h"
#include "model/cluster.h"
#include "report/plan.h"

static const struct flag flags[] = {
    {"filename", 'f', "FILE|DIR|-", "Manifests in YAML or JSON, with the nodes; repeatable"},
    {"config", 0, "FILE", "The config file"},
    {"now", 0, "TIME", "Plan as at this RFC 3339 time"},
    {"output", 'o', "text|json", "How to print the plan (text)"},
    {"check", 0, NULL, "Exit with 1 if a gang does not start"},
};

struct planning {
    struct arena *arena;
    struct config config;
    int64_t now;
    bool as_json;
    struct cluster *cluster;
    struct store *store;
    struct engine *engine;
    struct plan_report report;
    struct list warnings;
    double load_seconds;
    double schedule_seconds;
};

static double seconds_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int read_flags(struct planning *planning, const struct arguments *arguments,
                      struct error *err)
{
    const char *output = argument_value(arguments, "output", "text");
    const char *now = argument_value(arguments, "now", NULL);

    planning->as_json = strcmp(output, "json") == 0;
    planning->now = (int64_t)seconds_on(CLOCK_REALTIME) * SECOND;
    if (!planning->as_json && strcmp(output, "text") != 0)
        return error_set(err, "--output: \"%s\" is not text or json", output);
    if (now && timestamp_parse(now, &planning->now, err) < 0)
        return error_wrap(err, "--now");
    if (!argument_given(arguments, "filename"))
        return error_set(err, "name the manifests with -f FILE, -f DIR or -f -");
    return inputs_read_config(planning->arena, argument_value(arguments, "config", NULL),
                              &planning->config, err);
}

static int load(struct planning *planning, const struct arguments *arguments, struct error *err)
{
    double began = seconds_on(CLOCK_MONOTONIC);

    planning->cluster = cluster_create();
    planning->store = store_create(planning->cluster, STORE_PLAN, planning->now);
    store_configure(planning->store, &planning->config);
    if (inputs_load(planning->store, argument_values(arguments, "filename"), err) < 0)
        return -1;
    store_sync(planning->store);
    planning->load_seconds = seconds_on(CLOCK_MONOTONIC) - began;
    return 0;
}

static void gather_warnings(struct planning *planning)
{
    for (size_t i = 0; i < planning->config.warning_count; i++)
        list_add(&planning->warnings, (void *)planning->config.warnings[i]);
    for (struct map_entry *entry = map_first(&planning->cluster->windows); entry;
         entry = map_next(entry)) {
        const struct window *window = map_value(entry);

        if (window->unmet)
            list_add(&planning->warnings,
                     arena_printf(planning->arena, "the reservation %s holds no nodes: %s",
                                  window->name, window->unmet));
    }
}

static void schedule(struct planning *planning)
{
    double began = seconds_on(CLOCK_MONOTONIC);

    planning->engine = engine_create(planning->cluster, &planning->config.settings, true);

    const struct plan *plan = engine_round(planning->engine, planning->now);

    planning->schedule_seconds = seconds_on(CLOCK_MONOTONIC) - began;
    planning->report = plan_report_make(planning->arena, planning->cluster, planning->engine, plan);
    gather_warnings(planning);
}

static void write_json(struct buffer *out, const struct planning *planning)
{
    const struct list *skipped = store_skipped(planning->store);
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    plan_report_write_json(&json, &planning->report);
    json_open_array(&json, "skipped");
    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_kind *kind = skipped->items[i];

        json_open_object(&json, NULL);
        json_write_string(&json, "apiVersion", kind->api_version);
        json_write_string(&json, "kind", kind->kind);
        json_write_int(&json, "count", (int64_t)kind->count);
        json_write_bool(&json, "holdsPods", kind->holds_pods);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_open_array(&json, "warnings");
    for (size_t i = 0; i < planning->warnings.count; i++)
        json_write_string(&json, NULL, planning->warnings.items[i]);
    json_close_array(&json);
    json_open_object(&json, "timing");
    json_write_double(&json, "loadSeconds", planning->load_seconds);
    json_write_double(&json, "scheduleSeconds", planning->schedule_seconds);
    json_close_object(&json);
    json_close_object(&json);
    buffer_add(out, "\n");
}

static void write_text(struct buffer *out, const struct planning *planning)
{
    const struct list *skipped = store_skipped(planning->store);

    plan_report_write_text(out, &planning->report);
    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_kind *kind = skipped->items[i];

        escape_terminal(out,
                        arena_printf(planning->arena, "Skipped %zu %s (%s)%s.", kind->count,
                                     kind->kind, kind->api_version,
                                     kind->holds_pods ? ", whose pods are not in this plan" : ""));
        buffer_add(out, "\n");
    }
    for (size_t i = 0; i < planning->warnings.count; i++) {
        buffer_add(out, "Warning: ");
        escape_terminal(out, planning->warnings.items[i]);
        buffer_add(out, "\n");
    }
}

static int check(const struct planning *planning, struct error *err)
{
    const struct list *skipped = store_skipped(planning->store);
    int64_t stuck = (int64_t)plan_report_stuck(&planning->report);

    if (stuck > 0)
        return error_set(err, "%d gang%s would not start", (int)stuck, plural(stuck));
    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_kind *kind = skipped->items[i];

        if (kind->holds_pods)
            return error_set(err, "the pods of a skipped %s were not checked", kind->kind);
    }
    return 0;
}

static enum exit_status run_plan(const struct arguments *arguments, struct error *err)
{
    struct planning planning = {.arena = arena_create()};
    struct buffer out = {0};
    enum exit_status status = EXIT_BAD_INPUT;

    if (read_flags(&planning, arguments, err) < 0 || load(&planning, arguments, err) < 0)
        goto out;
    schedule(&planning);
    if (planning.as_json)
        write_json(&out, &planning);
    else
        write_text(&out, &planning);
    status = command_print(&out, err);
    if (status == EXIT_DONE && argument_given(arguments, "check") && check(&planning, err) < 0)
        status = EXIT_FAILED;
out:
    list_free(&planning.warnings);
    engine_destroy(planning.engine);
    store_destroy(planning.store);
    cluster_destroy(planning.cluster);
    arena_destroy(planning.arena);
    return status;
}

const struct command plan_command = {
    .name = "plan",
    .summary = "Show what one scheduling round would do with some manifests.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .run = run_plan,
};
