/* muster ab: runs one job near and far, and compares its step times. */
#include "cli/ab/parts.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ab/manifest.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/interrupt.h"
#include "cli/world/inputs.h"

enum {
    STEPS_MAX = 100000,
    REPEATS_MAX = 100,
};

static const struct flag flags[] = {
    {"filename", 'f', "FILE|DIR|-", "The job, and what it needs beside it; repeatable"},
    {"namespace", 'n', "NAME", "The namespace, in place of the context's"},
    {"pattern", 0, "REGEX", "Finds a step's time in a log line, as its first group"},
    {"unit", 0, "s|ms", "The unit of a time that the line gives none for (s)"},
    {"warmup", 0, "N", "How many steps of each run to leave out (5)"},
    {"steps", 0, "N", "How many steps to measure after those; the run is then ended (50)"},
    {"repeat", 0, "N", "How many runs of each placement to make, in turn (1)"},
    {"threshold", 0, "PERCENT", "The slowdown above which placement counts as the cause (5)"},
    {"timeout", 0, "DURATION", "The longest that one run may take (30m)"},
    {"spread", 0, "LEVEL", "The level that the far run crosses (the widest inside a zone)"},
    {"dry-run", 0, NULL, "Show the two placements, and run nothing"},
    {"nodes", 0, "FILE|DIR|-", "With --dry-run: manifests or a snapshot, in place of a cluster"},
    {"config", 0, "FILE", "The config file, in place of the cluster's"},
    {"output", 'o', "text|json", "How to print the outcome (text)"},
};

struct choices {
    int repeats;
    double threshold;
    bool dry_run;
    int output;
};

void ab_say(const char *format, ...)
{
    struct arena *arena = arena_create();
    struct buffer line = {0};
    va_list args;

    va_start(args, format);
    escape_terminal(&line, arena_vprintf(arena, format, args));
    va_end(args);
    (void)fprintf(stderr, "muster: %s\n", buffer_finish(&line, arena));
    arena_destroy(arena);
}

static int read_threshold(const struct arguments *arguments, double *threshold, struct error *err)
{
    const char *text = argument_value(arguments, "threshold", "5");
    char *end = NULL;
    double percent = strtod(text, &end);

    if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent <= 0)
        return error_set(err, "--threshold: \"%s\" is not a percentage above 0", text);
    *threshold = percent / 100;
    return 0;
}

static int read_choices(const struct arguments *arguments, struct choices *choices,
                        struct error *err)
{
    const char *namespace = argument_value(arguments, "namespace", NULL);

    choices->dry_run = argument_given(arguments, "dry-run");
    choices->output = argument_choice(arguments, "output", err);
    if (choices->output < 0 || read_threshold(arguments, &choices->threshold, err) < 0 ||
        argument_parse_count("repeat", argument_value(arguments, "repeat", "1"), 1, REPEATS_MAX,
                             &choices->repeats, err) < 0)
        return -1;
    if (argument_given(arguments, "nodes") && !choices->dry_run)
        return error_set(err, "nothing can run on the nodes of a file; add --dry-run");
    return namespace ? argument_check_name("namespace", namespace, err) : 0;
}

static int read_method(const struct arguments *arguments, struct experiment *experiment,
                       struct error *err)
{
    int unit = argument_choice(arguments, "unit", err);

    if (unit < 0 ||
        argument_parse_count("warmup", argument_value(arguments, "warmup", "5"), 0, STEPS_MAX,
                             &experiment->warmup, err) < 0 ||
        argument_parse_count("steps", argument_value(arguments, "steps", "50"), MEASURED_STEPS_MIN,
                             STEPS_MAX, &experiment->steps, err) < 0)
        return -1;
    if (duration_parse(argument_value(arguments, "timeout", "30m"), &experiment->timeout, err) < 0)
        return error_wrap(err, "--timeout");
    if (experiment->timeout == 0)
        return error_set(err, "--timeout: it must be longer than 0");
    experiment->spread = argument_value(arguments, "spread", NULL);
    experiment->pattern = step_pattern_compile(
        experiment->arena, argument_value(arguments, "pattern", NULL), (enum step_unit)unit, err);
    return experiment->pattern ? 0 : error_wrap(err, "--pattern");
}

static int read_job(const struct arguments *arguments, struct job_manifest *manifest,
                    struct error *err)
{
    struct list files = {0};

    if (!argument_given(arguments, "filename"))
        return error_set(err, "name the job's manifest with -f FILE");

    int rc = inputs_read(&files, argument_values(arguments, "filename"), err);

    for (size_t i = 0; rc == 0 && i < files.count; i++) {
        const struct input *file = files.items[i];

        rc = manifest_read(manifest, file->name, buffer_text(&file->text), file->text.length, err);
    }
    inputs_free(&files);
    return rc < 0 ? -1 : manifest_check(manifest, err);
}

static enum exit_status prepare(struct experiment *experiment, const struct arguments *arguments,
                                struct error *err)
{
    struct remote *remote = experiment->world.remote;
    struct io *io = remote ? remote_io(remote) : NULL;

    command_warn(&experiment->world.warnings);
    experiment->id = io ? arena_printf(experiment->arena, "%016" PRIx64, io->random(io)) : "plan";
    if (manifest_choose_namespace(experiment->manifest,
                                  argument_value(arguments, "namespace", NULL),
                                  remote ? remote_namespace(remote) : "default", err) < 0)
        return EXIT_BAD_INPUT;

    enum exit_status status = remote ? ab_look_up(experiment, err) : EXIT_DONE;

    return status == EXIT_DONE ? ab_plan(experiment, err) : status;
}

/* Removes what was made, whatever has happened. An earlier failure stays the one that is told. */
static enum exit_status clean_up(struct experiment *experiment, bool of_job,
                                 enum exit_status status, struct error *err)
{
    struct error left;

    if (ab_remove(experiment, of_job, &left) == 0)
        return status;
    if (status == EXIT_DONE) {
        *err = left;
        return EXIT_FAILED;
    }
    ab_say("%s", left.message);
    return status;
}

static enum exit_status run_once(struct experiment *experiment, enum side_id id,
                                 struct steps *steps, struct error *err)
{
    struct side *sides = experiment->outcome.sides;
    enum exit_status status = ab_create(experiment, &sides[id], err);

    if (status == EXIT_DONE)
        status = ab_watch(experiment, &sides[id], steps, err);
    if (status == EXIT_DONE && id == SIDE_FAR &&
        footprint_wider_at(&sides[SIDE_FAR].footprint, &sides[SIDE_NEAR].footprint) == NO_LEVEL) {
        error_set(err, "its scheduler did not spread it, so there is nothing to compare");
        status = EXIT_FAILED;
    }
    if (status != EXIT_DONE) {
        error_wrap(err, "the %s run", side_name(id));
        ab_say("removing the job; Ctrl-C now ends the wait for it to go");
    }
    return clean_up(experiment, true, status, err);
}

static enum exit_status run_all(struct experiment *experiment, const struct choices *choices,
                                struct error *err)
{
    struct outcome *outcome = &experiment->outcome;
    struct steps runs[SIDE_COUNT][REPEATS_MAX] = {0};

    interrupt_hold();

    enum exit_status status = ab_create(experiment, NULL, err);

    for (int run = 0; status == EXIT_DONE && run < SIDE_COUNT * choices->repeats; run++) {
        enum side_id id = run % SIDE_COUNT;

        ab_say("run %d of %d: %s", run + 1, SIDE_COUNT * choices->repeats, side_name(id));
        status = run_once(experiment, id, &runs[id][run / SIDE_COUNT], err);
    }
    outcome->has_run = status == EXIT_DONE;
    for (enum side_id id = 0; outcome->has_run && id < SIDE_COUNT; id++)
        outcome->sides[id].timing = timing_of(experiment->arena, runs[id], choices->repeats);
    if (outcome->has_run)
        outcome->judgement = judgement_of(&outcome->sides[SIDE_NEAR].timing,
                                          &outcome->sides[SIDE_FAR].timing, choices->threshold);
    return clean_up(experiment, false, status, err);
}

/* What was measured is printed even if something could not be removed. */
static enum exit_status conduct(struct experiment *experiment, const struct arguments *arguments,
                                const struct choices *choices, struct error *err)
{
    struct outcome *outcome = &experiment->outcome;
    enum exit_status status = prepare(experiment, arguments, err);
    struct buffer out = {0};

    outcome->manifest = experiment->manifest;
    outcome->warmup = experiment->warmup;
    if (status == EXIT_DONE && !choices->dry_run)
        status = run_all(experiment, choices, err);
    if (status != EXIT_DONE && !outcome->has_run)
        return status;
    if (choices->output == 1)
        outcome_write_json(&out, outcome);
    else
        outcome_write_text(&out, outcome);
    return command_print(&out, err) == EXIT_DONE ? status : EXIT_FAILED;
}

static enum exit_status run_ab(const struct arguments *arguments, struct error *err)
{
    struct experiment experiment = {.arena = arena_create()};
    struct choices choices = {0};
    enum exit_status status = EXIT_BAD_INPUT;

    experiment.manifest = manifest_create(experiment.arena);
    if (read_choices(arguments, &choices, err) == 0 &&
        read_method(arguments, &experiment, err) == 0 &&
        read_job(arguments, experiment.manifest, err) == 0) {
        status = world_load(&experiment.world, arguments, WORLD_OF_NODES, err);
        if (status == EXIT_DONE)
            status = conduct(&experiment, arguments, &choices, err);
        world_free(&experiment.world);
    }
    arena_destroy(experiment.arena);
    return status;
}

const struct command ab_command = {
    .name = "ab",
    .summary = "Run a job near and far, and tell whether placement slows it.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&remote_flags},
    .run = run_ab,
};
