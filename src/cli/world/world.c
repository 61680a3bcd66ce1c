#include "cli/world/world.h"

#include <time.h>

#include "api/kueue/state.h"
#include "api/store.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "cli/world/inputs.h"
#include "cli/world/snapshot_format.h"
#include "cli/world/survey.h"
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

/* What a world is made from. */
struct sources {
    enum world_view view;
    bool names_cluster;
    const char *config_path;
    const char *now;
    struct list files; /* Each a `struct input`. */
    struct input *snapshot;
};

static double seconds_on(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool is_of_cluster(enum world_view view)
{
    return view == WORLD_OF_CLUSTER || view == WORLD_OF_ALL_KINDS;
}

static int read_flags(struct sources *sources, const struct arguments *arguments, struct error *err)
{
    if (is_of_cluster(sources->view))
        return 0;
    sources->names_cluster =
        argument_given(arguments, "kubeconfig") || argument_given(arguments, "context");
    sources->config_path = argument_value(arguments, "config", NULL);
    if (sources->view == WORLD_OF_NODES)
        return inputs_read(&sources->files, argument_values(arguments, "nodes"), err);
    sources->names_cluster |= argument_given(arguments, "live");
    sources->now = argument_value(arguments, "now", NULL);
    if (sources->view == WORLD_AS_PLAN && !sources->names_cluster &&
        !argument_given(arguments, "filename"))
        return error_set(err, "name the manifests with -f FILE, -f DIR or -f -, or a cluster "
                              "with --live");
    return inputs_read(&sources->files, argument_values(arguments, "filename"), err);
}

/* A snapshot stands for a cluster, as at the time at which it was taken. */
static int find_snapshot(struct world *world, struct sources *sources, struct error *err)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        struct input *file = sources->files.items[i];
        int64_t time = 0;
        int found = snapshot_recognize(buffer_text(&file->text), file->text.length, &time, err);

        if (found < 0)
            return error_wrap(err, "%s", file->name);
        if (found && (sources->snapshot || sources->names_cluster))
            return error_set(err, "%s: a snapshot cannot be put on top of %s", file->name,
                             sources->snapshot ? "another" : "a live cluster");
        if (found) {
            sources->snapshot = file;
            world->now = time;
        }
    }
    return 0;
}

static int prepare(struct world *world, struct sources *sources, const struct arguments *arguments,
                   struct error *err)
{
    world->now = (int64_t)seconds_on(CLOCK_REALTIME) * SECOND;
    if (read_flags(sources, arguments, err) < 0 || find_snapshot(world, sources, err) < 0)
        return -1;
    if (sources->now && timestamp_parse(sources->now, &world->now, err) < 0)
        return error_wrap(err, "--now");
    if (inputs_read_config(world->arena, sources->config_path, &world->config, err) < 0)
        return -1;
    world->as_leader = sources->view != WORLD_AS_PLAN && sources->view != WORLD_OF_NODES &&
                       sources->files.count == (sources->snapshot ? 1 : 0);
    world->takes_all_kinds = !world->as_leader || sources->view == WORLD_OF_ALL_KINDS;
    if (!sources->names_cluster && sources->files.count > 0)
        return 0;
    world->remote = remote_open(arguments, err);
    return world->remote ? 0 : -1;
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
    else if (world->takes_all_kinds || kind_is_followed(kind, world->home.profile.take_over))
        (void)store_put_served(world->store, kind, object, &err);
}

static struct surveyor begin_store(struct world *world)
{
    world->store =
        store_create(world->cluster, world->as_leader ? STORE_LIVE : STORE_PLAN, world->now);
    return (struct surveyor){
        .take = take_object, .context = world, .arena = world->arena, .warnings = &world->warnings};
}

static void apply_home(struct world *world)
{
    const struct profile *profile = &world->home.profile;

    store_configure(world->store, &world->config);
    store_serve(world->store, profile->scheduler_names, profile->scheduler_name_count,
                world->as_leader ? profile->in_force : TAKE_OVER_ALL);
    cluster_set_decrees(world->cluster, world->home.decrees.decrees, world->home.decrees.count);
    for (size_t i = 0; i < world->config.warning_count; i++)
        list_add(&world->warnings, (void *)world->config.warnings[i]);
}

static int load_manifests(struct world *world, struct sources *sources, struct error *err)
{
    for (size_t i = 0; i < sources->files.count; i++) {
        struct input *file = sources->files.items[i];

        if (file != sources->snapshot && input_load(world->store, file, err) < 0)
            return -1;
    }

    const struct list *remarks = store_remarks(world->store);

    for (size_t i = 0; i < remarks->count; i++)
        list_add(&world->warnings, remarks->items[i]);
    return 0;
}

static enum exit_status fill(struct world *world, struct sources *sources, struct error *err)
{
    struct surveyor surveyor = begin_store(world);
    const struct input *snapshot = sources->snapshot;

    surveyor.needs_home = is_of_cluster(sources->view);
    if (world->remote && survey(world->remote, &surveyor, err) < 0)
        return EXIT_FAILED;
    if (snapshot &&
        snapshot_replay(buffer_text(&snapshot->text), snapshot->text.length, &surveyor, err) < 0) {
        error_wrap(err, "%s", snapshot->name);
        return EXIT_BAD_INPUT;
    }
    if (world->remote && world->as_leader)
        home_check_leader(&world->home, world->remote, time(NULL) * SECOND);
    if (!sources->config_path && home_read_config(&world->home, &world->config, err) < 0)
        return EXIT_BAD_INPUT;
    apply_home(world);
    if (load_manifests(world, sources, err) < 0)
        return EXIT_BAD_INPUT;
    store_sync(world->store);
    kueue_list_warnings(world->store, world->arena, &world->warnings);
    return EXIT_DONE;
}

enum exit_status world_load(struct world *world, const struct arguments *arguments,
                            enum world_view view, struct error *err)
{
    double began = seconds_on(CLOCK_MONOTONIC);
    struct sources sources = {.view = view};
    enum exit_status status = EXIT_BAD_INPUT;

    *world = (struct world){.arena = arena_create(), .cluster = cluster_create()};
    world->home = home_make(world->arena, &world->warnings);
    if (prepare(world, &sources, arguments, err) == 0)
        status = fill(world, &sources, err);
    inputs_free(&sources.files);
    world->load_seconds = seconds_on(CLOCK_MONOTONIC) - began;
    return status;
}

bool world_is_forbidden(const struct world *world)
{
    return world->remote && remote_status(world->remote) == STATUS_FORBIDDEN;
}

bool world_may_be_tenants(const struct world *world)
{
    return world->as_leader && world_is_forbidden(world);
}

const char *world_namespace(const struct world *world, const struct arguments *arguments)
{
    if (argument_given(arguments, "all-namespaces"))
        return NULL;
    return argument_value(arguments, "namespace",
                          world->remote ? remote_namespace(world->remote) : NULL);
}

enum exit_status world_load_as_tenant(struct world *world, const char *namespace, struct error *err)
{
    store_destroy(world->store);
    world->warnings.count = 0;
    world->as_tenant = true;

    struct surveyor surveyor = begin_store(world);

    if (survey_namespace(world->remote, &surveyor, namespace, err) < 0) {
        if (world_is_forbidden(world))
            error_set(err, "%s; name a namespace that you may read with -n", err->message);
        return EXIT_FAILED;
    }
    apply_home(world);
    store_sync(world->store);
    list_add(&world->warnings,
             (void *)"you may not read the whole cluster, so this is what Muster last wrote on "
                     "your gangs");
    return EXIT_DONE;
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

struct engine *world_engine(struct world *world)
{
    if (!world->engine) {
        world->engine = engine_create(world->cluster, &world->config.settings, !world->as_leader);
        home_restore(&world->home, world->engine);
    }
    return world->engine;
}

void world_decide(struct world *world)
{
    double began = seconds_on(CLOCK_MONOTONIC);

    do
        world->plan = engine_round(world_engine(world), world->now);
    while (world->as_leader && world->plan->unfinished);
    world->schedule_seconds = seconds_on(CLOCK_MONOTONIC) - began;
    warn_of_empty_windows(world);
}

void world_warn(struct world *world)
{
    const struct list *skipped = store_skipped(world->store);

    for (size_t i = 0; i < skipped->count; i++) {
        const struct skipped_kind *kind = skipped->items[i];

        if (kind->holds_pods)
            list_add(&world->warnings,
                     arena_printf(world->arena, "skipped %zu %s (%s), whose pods are not counted",
                                  kind->count, kind->kind, kind->api_version));
    }
    command_warn(&world->warnings);
}

void world_free(struct world *world)
{
    engine_destroy(world->engine);
    store_destroy(world->store);
    cluster_set_decrees(world->cluster, NULL, 0);
    cluster_destroy(world->cluster);
    remote_close(world->remote);
    home_free(&world->home);
    list_free(&world->warnings);
    arena_destroy(world->arena);
}

void world_leave(struct world *world)
{
#ifdef __SANITIZE_ADDRESS__
    world_free(world);
#else
    remote_close(world->remote);
#endif
}
