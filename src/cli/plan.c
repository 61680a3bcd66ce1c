/* muster plan: one round over manifests or a cluster, changing nothing. */
#include "report/plan.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/world/world.h"

static const struct flag flags[] = {
    {"output", 'o', "text|json", "How to print the plan (text)"},
    {"check", 0, NULL, "Exit with 1 if a gang does not start"},
};

enum output {
    OUTPUT_TEXT,
    OUTPUT_JSON,
};

static void write_json(struct buffer *out, const struct world *world,
                       const struct plan_report *report)
{
    const struct list *skipped = store_skipped(world->store);
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    plan_report_write_json(&json, report);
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
    for (size_t i = 0; i < world->warnings.count; i++)
        json_write_string(&json, NULL, world->warnings.items[i]);
    json_close_array(&json);
    json_open_object(&json, "timing");
    json_write_double(&json, "loadSeconds", world->load_seconds);
    json_write_double(&json, "scheduleSeconds", world->schedule_seconds);
    json_close_object(&json);
    json_close_object(&json);
    buffer_add(out, "\n");
}

static void write_text(struct buffer *out, const struct world *world,
                       const struct plan_report *report)
{
    const struct list *skipped = store_skipped(world->store);

    plan_report_write_text(out, report);
    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_kind *kind = skipped->items[i];

        escape_terminal(out,
                        arena_printf(world->arena, "Skipped %zu %s (%s)%s.", kind->count,
                                     kind->kind, kind->api_version,
                                     kind->holds_pods ? ", whose pods are not in this plan" : ""));
        buffer_add(out, "\n");
    }
    for (size_t i = 0; i < world->warnings.count; i++) {
        buffer_add(out, "Warning: ");
        escape_terminal(out, world->warnings.items[i]);
        buffer_add(out, "\n");
    }
}

static int check(const struct world *world, const struct plan_report *report, struct error *err)
{
    const struct list *skipped = store_skipped(world->store);
    int64_t stuck = (int64_t)plan_report_stuck(report);

    if (stuck > 0)
        return error_set(err, "%d gang%s would not start", (int)stuck, plural(stuck));
    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_kind *kind = skipped->items[i];

        if (kind->holds_pods)
            return error_set(err, "the pods of a skipped %s were not checked", kind->kind);
    }
    return 0;
}

static enum exit_status show_plan(struct world *world, enum output output, bool checks,
                                  struct error *err)
{
    struct buffer out = {0};

    world_decide(world);

    struct plan_report report =
        plan_report_make(world->arena, world->cluster, world->engine, world->plan);

    if (output == OUTPUT_JSON)
        write_json(&out, world, &report);
    else
        write_text(&out, world, &report);
    if (command_print(&out, err) != EXIT_DONE || (checks && check(world, &report, err) < 0))
        return EXIT_FAILED;
    return EXIT_DONE;
}

static enum exit_status run_plan(const struct arguments *arguments, struct error *err)
{
    int output = argument_choice(arguments, "output", err);
    struct world world;

    if (output < 0)
        return EXIT_BAD_INPUT;

    enum exit_status status = world_load(&world, arguments, WORLD_AS_PLAN, err);

    if (status == EXIT_DONE)
        status = show_plan(&world, (enum output)output, argument_given(arguments, "check"), err);
    world_leave(&world);
    return status;
}

const struct command plan_command = {
    .name = "plan",
    .summary = "Show what one scheduling round would do with manifests, or in a cluster.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&world_flags, &remote_flags},
    .run = run_plan,
};
