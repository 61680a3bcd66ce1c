/* muster topology: the tree as Muster reads it, with its free GPUs. */
#include "api/nodes/fabrics.h"
#include "api/pods/requests.h"
#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/world/world.h"
#include "report/atlas.h"

static const struct flag flags[] = {
    {"level", 0, "LEVEL", "The narrowest level to draw (node)"},
    {"all-nodes", 0, NULL, "Also those with no GPUs"},
    {"output", 'o', "text|json", "How to print the tree (text)"},
    {"check", 0, NULL, "Exit with 1 if a label is missing or contradictory"},
};

static int choose_level(const struct topology *topology, const char *name, struct error *err)
{
    int level = topology_find_level(topology, name);
    struct buffer names = {0};

    if (level != NO_LEVEL)
        return level;
    for (int i = 0; i < topology->level_count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", topology->levels[i].name);
    error_set(err, "--level: there is no level \"%.100s\"; this cluster has %s", name,
              buffer_text(&names));
    buffer_free(&names);
    return NO_LEVEL;
}

static void write_json(struct buffer *out, const struct world *world, const struct atlas *atlas,
                       int deepest)
{
    struct json_writer json = {.out = out};

    json_open_object(&json, NULL);
    atlas_write_json(&json, atlas, deepest);
    json_open_array(&json, "warnings");
    for (size_t i = 0; i < world->warnings.count; i++)
        json_write_string(&json, NULL, world->warnings.items[i]);
    json_close_array(&json);
    json_close_object(&json);
    buffer_add(out, "\n");
}

static void write_text(struct buffer *out, const struct world *world, const struct atlas *atlas,
                       int deepest)
{
    atlas_write_text(out, atlas, deepest);
    for (size_t i = 0; i < world->warnings.count; i++) {
        buffer_add(out, "Warning: ");
        escape_terminal(out, world->warnings.items[i]);
        buffer_add(out, "\n");
    }
}

static enum exit_status show(const struct world *world, const struct arguments *arguments,
                             bool as_json, struct error *err)
{
    struct atlas_options options = {
        .accelerator = requests_accelerator,
        .fabric_rack = fabric_rack_key,
        .all_nodes = argument_given(arguments, "all-nodes"),
    };
    const struct atlas *atlas = atlas_make(world->arena, world->cluster, &options);
    int deepest = choose_level(atlas->topology, argument_value(arguments, "level", "node"), err);
    int64_t flaws = (int64_t)atlas->flaws.count;
    struct buffer out = {0};

    if (deepest == NO_LEVEL)
        return EXIT_BAD_INPUT;
    if (as_json)
        write_json(&out, world, atlas, deepest);
    else
        write_text(&out, world, atlas, deepest);
    if (command_print(&out, err) != EXIT_DONE)
        return EXIT_FAILED;
    if (flaws == 0 || !argument_given(arguments, "check"))
        return EXIT_DONE;
    error_set(err, "the topology has %lld problem%s", (long long)flaws, plural(flaws));
    return EXIT_FAILED;
}

static enum exit_status run_topology(const struct arguments *arguments, struct error *err)
{
    int output = argument_choice(arguments, "output", err);
    struct world world;

    if (output < 0)
        return EXIT_BAD_INPUT;

    enum exit_status status = world_load(&world, arguments, WORLD_AS_LEADER, err);

    if (status == EXIT_DONE)
        status = show(&world, arguments, output == 1, err);
    world_leave(&world);
    return status;
}

const struct command topology_command = {
    .name = "topology",
    .summary = "Draw the tree of nodes with its free GPUs, and point out faulty labels.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&world_flags, &remote_flags},
    .run = run_topology,
};
