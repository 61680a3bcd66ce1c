#include "cli/check/check.h"

#include "api/store.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/escape.h"
#include "base/text.h"
#include "cli/check/inspection.h"
#include "cli/world/survey.h"
#include "model/cluster.h"

struct loading {
    struct inspection *inspection;
    struct store *store;
};

/* An object that cannot be read shows as its gang's reason. */
static void take_object(void *context, const struct kind *kind, const char *version,
                        const struct json *object)
{
    const struct loading *loading = context;
    struct error err;

    (void)version;
    if (kind->id == KIND_POD)
        inspect_pod(loading->inspection, object);
    if (survey_lists(kind) && kind_is_followed(kind, loading->inspection->installation->take_over))
        (void)store_put(loading->store, kind, object, &err);
}

/* Reads the cluster as `run` would, once each take-over is in force. */
static void inspect_objects(struct inspection *inspection)
{
    const struct installation *installation = inspection->installation;
    const struct list *names = &installation->scheduler_names;
    struct io *io = remote_io(inspection->remote);
    struct cluster *cluster = cluster_create();
    struct loading loading = {inspection, store_create(cluster, STORE_LIVE, io->wall(io))};
    struct list unread = {0};
    struct surveyor surveyor = {
        .take = take_object, .context = &loading, .arena = inspection->arena, .warnings = &unread};

    store_serve(loading.store, (const char *const *)names->items, names->count,
                installation->take_over);
    inspection->failed = survey(inspection->remote, &surveyor, &inspection->failure) < 0;
    store_sync(loading.store);
    inspect_model(inspection, cluster);
    for (size_t i = 0; i < unread.count; i++)
        inspection_add(inspection, GRAVITY_OBSTACLE,
                       arena_printf(inspection->arena, "The check is not complete: %s.",
                                    (const char *)unread.items[i]),
                       "Check again as an administrator of the cluster.");
    list_free(&unread);
    store_destroy(loading.store);
    cluster_destroy(cluster);
}

/* Returns how many there are. */
static int write_hurdles(struct buffer *out, const struct list *hurdles, enum gravity gravity)
{
    int count = 0;

    for (size_t i = 0; i < hurdles->count; i++) {
        const struct hurdle *hurdle = hurdles->items[i];

        if (hurdle->gravity != gravity)
            continue;
        buffer_add(out, gravity == GRAVITY_OBSTACLE ? "Obstacle: " : "Note: ");
        escape_terminal(out, hurdle->problem);
        buffer_add(out, "\n  Fix: ");
        escape_terminal(out, hurdle->fix);
        buffer_add(out, "\n");
        count++;
    }
    return count;
}

static enum exit_status conclude(const struct inspection *inspection, struct error *err)
{
    struct buffer out = {0};

    if (inspection->failed) {
        *err = inspection->failure;
        return EXIT_FAILED;
    }

    int obstacles = write_hurdles(&out, &inspection->hurdles, GRAVITY_OBSTACLE);

    write_hurdles(&out, &inspection->hurdles, GRAVITY_NOTE);
    if (obstacles == 0)
        buffer_add(&out, "Nothing stands in the way.\n");
    if (command_print(&out, err) != EXIT_DONE)
        return EXIT_FAILED;
    if (obstacles == 0)
        return EXIT_DONE;
    error_set(err, "found %d obstacle%s", obstacles, plural(obstacles));
    return EXIT_FAILED;
}

enum exit_status check_run(const struct arguments *arguments,
                           const struct installation *installation, struct error *err)
{
    static void (*const parts[])(struct inspection *) = {
        inspect_server, inspect_objects, inspect_incumbents, inspect_crds, inspect_orphans, NULL,
    };
    struct inspection inspection = {.installation = installation,
                                    .remote = remote_open(arguments, err)};

    if (!inspection.remote)
        return EXIT_BAD_INPUT;
    inspection.arena = arena_create();
    for (size_t i = 0; parts[i] && !inspection.failed; i++)
        parts[i](&inspection);

    enum exit_status status = conclude(&inspection, err);

    list_free(&inspection.hurdles);
    map_clear(&inspection.said, NULL);
    arena_destroy(inspection.arena);
    remote_close(inspection.remote);
    return status;
}
