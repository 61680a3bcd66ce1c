/* `muster uninstall`: prints what to delete, and on standard error what that would strand. */
#include <string.h>

#include "api/strands.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/error.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/install/manifests.h"
#include "cli/world/world.h"

static const struct flag flags[] = {
    {"offline", 0, NULL, "Do not look in the cluster for jobs that would be stranded"},
};

/* Deleting a CRD deletes its objects, and those are users' jobs. */
static void add_reference(void *context, const struct document *document)
{
    const char *namespace = json_string(json_at(document->root, "metadata.namespace"));
    struct buffer *out = context;
    struct buffer text = {0};

    if (strcmp(document->kind, "CustomResourceDefinition") == 0)
        return;
    buffer_printf(&text, "---\napiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n",
                  document->api_version, document->kind,
                  json_string(json_at(document->root, "metadata.name")));
    if (namespace)
        buffer_printf(&text, "  namespace: %s\n", namespace);
    /* Last first, so that no webhook outlives its server. */
    buffer_add(&text, buffer_text(out));
    buffer_free(out);
    *out = text;
}

static void warn_of_strands(const struct arguments *arguments)
{
    struct world world;
    struct error err;

    if (world_load(&world, arguments, WORLD_OF_ALL_KINDS, &err) == EXIT_DONE) {
        strands_find(world.store, world.arena, &world.warnings);
    } else {
        list_add(
            &world.warnings,
            arena_printf(world.arena, "cannot tell which jobs this would strand: %s", err.message));
    }
    command_warn(&world.warnings);
    world_free(&world);
}

static enum exit_status uninstall(const struct arguments *arguments, struct error *err)
{
    struct installation everything = {.image = "", .take_over = TAKE_OVER_ALL};
    struct buffer out = {0};

    if (manifests_check_namespace(arguments, err) < 0)
        return EXIT_BAD_INPUT;
    if (!argument_given(arguments, "offline"))
        warn_of_strands(arguments);
    manifests_visit(&everything, add_reference, &out);
    return command_print(&out, err);
}

const struct command uninstall_command = {
    .name = "uninstall",
    .summary = "Print what removes Muster, for kubectl delete -f -. No CRD or job is among it.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&remote_flags},
    .run = uninstall,
};
