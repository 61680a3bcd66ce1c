#include "cli/world.h"

#include <time.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "cli/inputs.h"
#include "cli/survey.h"
#include "engine/engine.h"
#include "model/cluster.h"

static const struct flag flags[] = {
    {"filename", 'f', "FILE|DIR|-", "Manifests in YAML or JSON, or a snapshot; repeatable"},
    {"live", 0, NULL, "Read the cluster, and put the manifests on top"},
    {"config", 0, "FILE", "The config file, in place of the cluster's"},
    {"now", 0, "TIME", "Decide as at this RFC 3339 time"},
};

const struct flag_set world_flags = {flags, ARRAY_LEN(flags)};

static const struct flag scope_flags[] = {
    {"namespace", 'n', "NAME", "The namespace, in place of the context's"},
    {"all-namespaces", 'A', NULL, "Every namespace"},
};

const struct flag_set namespace_flags = {scope_flags, ARRAY_LEN(scope_flags)};

static double seconds_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int choose_sources(struct world *world, const struct arguments *arguments,
                          enum world_view view, struct error *err)
{
    bool has_files = argument_given(arguments, "filename");
    bool names_cluster = argument_given(arguments, "live") ||
                         argument_given(arguments, "kubeconfig") ||
                         argument_given(arguments, "context");

    world->as_leader = view == WORLD_AS_LEADER && !has_files;
    if (!names_cluster && has_files)
        return 0;
    if (!names_cluster && view == WORLD_AS_PLAN)
        return error_set(err, "name the manifests with -f FILE, -f DIR or -f -, or a cluster "
                              "with --live");
    world->remote = remote_open(arguments, err);
    return world->remote ? 0 : -1;
}

static int read_flags(struct world *world, const struct arguments *arguments, enum world_view view,
                      struct error *err)
{
    const char *now = argument_value(arguments, "now", NULL);

    world->now = (int64_t)seconds_on(CLOCK_REALTIME) * SECOND;
    if (now && timestamp_parse(now, &world->now, err) < 0)
        return error_wrap(err, "--now");
    if (choose_sources(world, arguments, view, err) < 0)
        return -1;
    return inputs_read_config(world->arena, argument_value(arguments, "config", NULL),
                              &world->config, err);
}

/* An object that cannot be read shows as its gang's reason. */
static void take_object(void *context, const struct kind *kind, const char *version,
                        const struct json *object)
{
    struct world *world = context;
    struct error err;

    (void)version;
    if (kind->id == KIND_CONFIG_MAP)
        home_add(&world->home, object);
    else if (!world->as_leader || kind->watched)
        (void)store_put_served(world->store, kind, object, &err);
}

static int load_cluster(struct world *world, struct error *err)
{
    struct surveyor surveyor = {take_object, world, world->arena, &world->warnings};

    return survey(world->remote, &surveyor, err);
}

static int configure(struct world *world, const struct arguments *arguments, struct error *err)
{
    if (!argument_given(arguments, "config") &&
        home_read_config(&world->home, &world->config, err) < 0)
        return error_set(err, "%s; correct it, or name another with --config", err->message);
    store_configure(world->store, &world->config);
    for (size_t i = 0; i < world->config.warning_count; i++)
        list_add(&world->warnings, (void *)world->config.warnings[i]);
    return 0;
}

enum exit_status world_load(struct world *world, const struct arguments *arguments,
                            enum world_view view, struct error *err)
{
    double began = seconds_on(CLOCK_MONOTONIC);

    *world = (struct world){.arena = arena_create()};
    world->home.arena = world->arena;
    if (read_flags(world, arguments, view, err) < 0)
        return EXIT_BAD_INPUT;
    world->cluster = cluster_create();
    world->store =
        store_create(world->cluster, world->as_leader ? STORE_LIVE : STORE_PLAN, world->now);
    if (world->remote && load_cluster(world, err) < 0)
        return EXIT_FAILED;
    if (configure(world, arguments, err) < 0 ||
        inputs_load(world->store, argument_values(arguments, "filename"), err) < 0)
        return EXIT_BAD_INPUT;
    store_sync(world->store);
    world->load_seconds = seconds_on(CLOCK_MONOTONIC) - began;
    return EXIT_DONE;
}

bool world_is_forbidden(const struct world *world)
{
    return world->remote && remote_status(world->remote) == STATUS_FORBIDDEN;
}

static void warn_of_empty_windows(struct world *world)
{
    for (struct map_entry *entry = map_first(&world->cluster->windows); entry;
         entry = map_next(entry)) {
        const struct window *window = map_value(entry);

        if (window->unmet)
            list_add(&world->warnings,
                     arena_printf(world->arena, "the reservation %s holds no nodes: %s",
                                  window->name, window->unmet));
    }
}

void world_decide(struct world *world)
{
    double began = seconds_on(CLOCK_MONOTONIC);

    world->engine = engine_create(world->cluster, &world->config.settings, !world->as_leader);
    home_restore(&world->home, world->engine, &world->warnings);
    do
        world->plan = engine_round(world->engine, world->now);
    while (world->as_leader && world->plan->unfinished);
    world->schedule_seconds = seconds_on(CLOCK_MONOTONIC) - began;
    warn_of_empty_windows(world);
}

void world_free(struct world *world)
{
    engine_destroy(world->engine);
    store_destroy(world->store);
    cluster_destroy(world->cluster);
    remote_close(world->remote);
    home_free(&world->home);
    list_free(&world->warnings);
    arena_destroy(world->arena);
}
