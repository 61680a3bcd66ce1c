/* muster simulate: replays a trace under one policy or several, and compares them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/config.h"
#include "api/pods/requests.h"
#include "api/store.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/simulate_flags.h"
#include "cli/world/inputs.h"
#include "report/replay/comparison.h"
#include "sim/outages.h"
#include "sim/replay.h"

#define CLEAR_LINE "\r\033[K"
#define FULL_BAR "##############################"

static const struct output_file {
    const char *flag;
    void (*write)(struct buffer *out, const struct comparison *comparison);
} output_files[] = {
    {"jobs-out", comparison_write_runs},
    {"report", comparison_write_page},
    {0},
};

struct simulating {
    const struct arguments *arguments;
    struct arena *arena;
    struct simulate_options options;
    struct config config;
    struct site site;
    struct trace trace;
    struct comparison comparison;
    size_t replayed;   /* Policies. */
    int percent_shown; /* By the progress bar. */
};

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;

    if (stat(a, &first) < 0 || stat(b, &second) < 0)
        return strcmp(a, b) == 0;
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* A slip of the hand must not cost the user a trace. */
static int check_outputs(const struct arguments *arguments, struct error *err)
{
    static const char *const flags[] = {"jobs-out", "report", "trace", "filename",
                                        "queues",   "config", NULL};

    for (size_t i = 0; output_files[i].flag; i++) {
        const char *path = argument_value(arguments, flags[i], NULL);

        for (const char *const *other = flags + i + 1; path && *other; other++) {
            const struct list *paths = argument_values(arguments, *other);

            for (size_t k = 0; k < paths->count; k++) {
                if (is_same_file(path, paths->items[k]))
                    return error_set(err, "--%s and --%s both name %s", flags[i], *other, path);
            }
        }
    }
    return 0;
}

static int load_site(struct simulating *simulating, struct error *err)
{
    const struct list *paths = argument_values(simulating->arguments, "filename");
    const struct site_layout *layout = &simulating->options.layout;

    if (paths->count == 0) {
        simulating->site = site_make(simulating->arena, layout);
        return 0;
    }

    struct cluster *cluster = cluster_create();
    struct store *store = store_create(cluster, STORE_PLAN, 1);

    store_configure(store, &simulating->config);

    int rc = inputs_load(store, paths, err);

    if (rc == 0) {
        store_sync(store);
        rc = site_copy(simulating->arena, cluster, requests_accelerator, layout->node_gpus,
                       &simulating->site, err);
    }
    store_destroy(store);
    cluster_destroy(cluster);
    return rc;
}

static int load_queues(struct simulating *simulating, struct error *err)
{
    const struct list *paths = argument_values(simulating->arguments, "queues");

    if (paths->count == 0)
        return 0;

    struct cluster *cluster = cluster_create();
    struct store *store = store_create(cluster, STORE_PLAN, 1);
    int rc = inputs_load(store, paths, err);

    if (rc == 0) {
        store_sync(store);
        rc = site_copy_queues(simulating->arena, cluster, requests_accelerator, &simulating->site,
                              err);
    }
    store_destroy(store);
    cluster_destroy(cluster);
    return rc < 0 ? error_wrap(err, "--queues") : 0;
}

static int load_config(struct simulating *simulating, struct error *err)
{
    struct premises *premises = &simulating->options.trace.premises;

    premises->config_file = argument_value(simulating->arguments, "config", NULL);
    premises->settings = &simulating->config.settings;
    return inputs_read_config(simulating->arena, premises->config_file, &simulating->config, err);
}

static int check_levels(const struct simulating *simulating, struct error *err)
{
    const struct premises *premises = &simulating->options.trace.premises;

    for (size_t i = 0; i < premises->slowdown_count; i++) {
        if (!site_has_level(&simulating->site, premises->slowdowns[i].level))
            return error_set(err, "--slowdown: the cluster has no level \"%s\"",
                             premises->slowdowns[i].level);
    }
    if (list_has(&simulating->options.policies, policy_find("patient")) &&
        !site_has_level(&simulating->site, "rack"))
        return error_set(err, "--policy patient needs a cluster with racks");
    return 0;
}

static int load(struct simulating *simulating, struct error *err)
{
    const struct arguments *arguments = simulating->arguments;
    struct simulate_options *options = &simulating->options;

    if (simulate_read_flags(simulating->arena, arguments, options, err) < 0 ||
        check_outputs(arguments, err) < 0 || load_config(simulating, err) < 0 ||
        load_site(simulating, err) < 0 || load_queues(simulating, err) < 0 ||
        check_levels(simulating, err) < 0)
        return -1;
    options->trace.site = &simulating->site;
    if (trace_load(simulating->arena, argument_value(arguments, "trace", NULL), &options->trace,
                   &simulating->trace, err) < 0)
        return -1;
    return outages_check(&simulating->trace, &simulating->site, err);
}

static void show_progress(void *context, size_t done, size_t total)
{
    struct simulating *simulating = context;
    const struct list *policies = &simulating->options.policies;
    const struct policy *policy = policies->items[simulating->replayed];
    int percent = (int)((simulating->replayed * total + done) * 100 / (policies->count * total));
    int width = (int)strlen(FULL_BAR);

    if (percent != simulating->percent_shown)
        (void)fprintf(stderr, CLEAR_LINE "[%-*.*s] %3d%% %s", width, width * percent / 100,
                      FULL_BAR, percent, policy->name);
    simulating->percent_shown = percent;
}

static int replay(struct simulating *simulating, struct error *err)
{
    const struct list *policies = &simulating->options.policies;
    struct schedule *schedules =
        arena_alloc(simulating->arena, policies->count, sizeof(*schedules));
    struct progress bar = {show_progress, simulating};
    bool on_terminal = isatty(STDERR_FILENO);
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < policies->count; i++) {
        simulating->replayed = i;
        simulating->percent_shown = -1;
        rc = replay_run(simulating->arena, &simulating->trace, &simulating->site,
                        policies->items[i], on_terminal ? &bar : NULL, &schedules[i], err);
    }
    if (on_terminal)
        (void)fputs(CLEAR_LINE, stderr);
    if (rc < 0)
        return -1;
    simulating->comparison =
        comparison_make(simulating->arena, &simulating->trace, &simulating->site, schedules,
                        policies->count, simulating->options.size_bounds);
    return 0;
}

static int save(const struct simulating *simulating, const struct output_file *output,
                struct error *err)
{
    const char *path = argument_value(simulating->arguments, output->flag, NULL);
    struct buffer text = {0};

    if (!path)
        return 0;
    output->write(&text, &simulating->comparison);

    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(buffer_text(&text), 1, text.length, file) == text.length;

    if ((file && fclose(file) != 0) || !written) {
        written = false;
        error_set(err, "--%s: %s: %s", output->flag, path, strerror(errno));
    }
    buffer_free(&text);
    return written ? 0 : -1;
}

/* The figures come first, so that a file which cannot be written does not cost them. */
static enum exit_status show(const struct simulating *simulating, struct error *err)
{
    struct buffer out = {0};

    if (simulating->options.as_json)
        comparison_write_json(&out, &simulating->comparison);
    else
        comparison_write_text(&out, &simulating->comparison);

    enum exit_status status = command_print(&out, err);

    for (const struct output_file *output = output_files; output->flag; output++) {
        if (save(simulating, output, err) < 0)
            status = EXIT_FAILED;
    }
    return status;
}

static enum exit_status run_simulate(const struct arguments *arguments, struct error *err)
{
    struct simulating simulating = {.arguments = arguments, .arena = arena_create()};
    enum exit_status status = EXIT_BAD_INPUT;

    if (load(&simulating, err) == 0)
        status = replay(&simulating, err) < 0 ? EXIT_FAILED : show(&simulating, err);
    list_free(&simulating.options.policies);
    arena_destroy(simulating.arena);
    return status;
}

const struct command simulate_command = {
    .name = "simulate",
    .summary = "Replay a job trace through the scheduler, and compare policies.",
    .flags = simulate_flags,
    .flag_count = SIMULATE_FLAG_COUNT,
    .run = run_simulate,
};
