/* muster explain: all that there is to say about one gang. */
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json_writer.h"
#include "cli/commands.h"
#include "cli/world/hearsay.h"
#include "cli/world/naming.h"
#include "cli/world/world.h"
#include "model/cluster.h"
#include "report/brief.h"

static const struct flag flags[] = {
    {"output", 'o', "text|json", "How to print it (text)"},
};

enum output {
    OUTPUT_TEXT,
    OUTPUT_JSON,
};

static enum exit_status print_brief(const struct brief *brief, enum output output,
                                    struct error *err)
{
    struct buffer out = {0};
    struct json_writer json = {.out = &out};

    if (output == OUTPUT_TEXT) {
        brief_write_text(&out, brief, command_has_colour());
    } else {
        json_open_object(&json, NULL);
        brief_write_json(&json, brief);
        json_close_object(&json);
        buffer_add(&out, "\n");
    }
    return command_print(&out, err);
}

static enum exit_status explain_by_hearsay(struct world *world, const struct gang *gang,
                                           enum output output, struct error *err)
{
    struct roll roll = hearsay_roll(world->arena, world->cluster, world->now);

    for (size_t i = 0; i < roll.entry_count; i++) {
        if (roll.entries[i].gang == gang) {
            struct brief brief = brief_make(world->arena, &roll, &roll.entries[i]);

            return print_brief(&brief, output, err);
        }
    }
    error_set(err, "%s/%s has ended", gang->facts.namespace, gang->facts.name);
    return EXIT_FAILED;
}

/* Changes are tried before the round, so that each is what editing the manifests would give. */
static enum exit_status explain_by_engine(struct world *world, struct gang *gang,
                                          enum output output, struct error *err)
{
    struct suggestions suggestions =
        suggestions_find(world->arena, world->cluster, world_engine(world), gang, world->now);

    world_decide(world);

    struct roll roll = roll_call(world->arena, world->cluster, world->engine, world->now);
    struct roll_entry entry = roll_entry_make(world->arena, world->cluster, world->engine, gang);
    struct brief brief = brief_make(world->arena, &roll, &entry);

    brief.suggestions = suggestions;
    return print_brief(&brief, output, err);
}

static enum exit_status explain(struct world *world, const struct arguments *arguments,
                                enum output output, struct error *err)
{
    struct gang_query query = {
        .typed = arguments->operands.items[0],
        .namespace = world_namespace(world, arguments),
        .roams = !argument_given(arguments, "namespace"),
    };
    struct gang *gang = gang_query_answer(world->cluster, query, err);

    if (!gang)
        return EXIT_BAD_INPUT;
    if (world->as_tenant)
        return explain_by_hearsay(world, gang, output, err);
    return explain_by_engine(world, gang, output, err);
}

static enum exit_status run_explain(const struct arguments *arguments, struct error *err)
{
    int output = argument_choice(arguments, "output", err);
    struct world world;

    if (output < 0)
        return EXIT_BAD_INPUT;

    enum exit_status status = world_load(&world, arguments, WORLD_AS_LEADER, err);

    if (status != EXIT_DONE && world_may_be_tenants(&world)) {
        const char *namespace = gang_query_namespace(world.arena, arguments->operands.items[0]);

        status = world_load_as_tenant(
            &world, namespace ? namespace : world_namespace(&world, arguments), err);
    }
    if (status == EXIT_DONE) {
        status = explain(&world, arguments, (enum output)output, err);
        world_warn(&world);
    }
    world_leave(&world);
    return status;
}

const struct command explain_command = {
    .name = "explain",
    .summary = "Say why a gang waits, and what would start it sooner.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&namespace_flags, &world_flags, &remote_flags},
    .operands = "GANG",
    .operands_min = 1,
    .operands_max = 1,
    .run = run_explain,
};
