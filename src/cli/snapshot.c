/* muster snapshot: prints all that a round reads in a cluster, as one file for -f. */
#include <time.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/world/remote.h"
#include "cli/world/snapshot_format.h"
#include "cli/world/survey.h"

static void add_object(void *context, const struct kind *kind, const char *version,
                       const struct json *object)
{
    snapshot_add(context, kind, version, object);
}

/* Nothing is printed before all has been read, so that a failure leaves no half of a snapshot. */
static enum exit_status take_snapshot(const struct arguments *arguments, struct error *err)
{
    struct remote *remote = remote_open(arguments, err);

    if (!remote)
        return EXIT_BAD_INPUT;

    struct buffer out = {0};
    struct list warnings = {0};
    struct surveyor surveyor = {
        .take = add_object, .context = &out, .arena = arena_create(), .warnings = &warnings};
    enum exit_status status = EXIT_FAILED;

    snapshot_begin(&out, time(NULL) * SECOND);
    if (survey(remote, &surveyor, err) == 0) {
        snapshot_end(&out);
        command_warn(&warnings);
        status = command_print(&out, err);
    }
    buffer_free(&out);
    list_free(&warnings);
    arena_destroy(surveyor.arena);
    remote_close(remote);
    return status;
}

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Print all that a round reads in a cluster, without secrets, for -f.",
    .shared = {&remote_flags},
    .run = take_snapshot,
};
