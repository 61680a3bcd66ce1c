/* muster queue: who runs and who waits, once or whenever it changes. */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/spelling.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/roll_filter.h"
#include "cli/world/hearsay.h"
#include "cli/world/world.h"
#include "model/cluster.h"

#define CLEAR_SCREEN "\033[H\033[2J"

/* Each look lists the cluster anew, so --watch rests this many times as long as the last took. */
#define REST_FACTOR 5
#define REST_LEAST_SECONDS 2

static const struct flag flags[] = {
    {"output", 'o', "text|wide|json", "How to print it (text)"},
    {"watch", 'w', NULL, "Print it again whenever it changes"},
    {"queue", 'q', "NAME", "Only this queue, with those under it; repeatable"},
    {"state", 0, "STATE", "Only Running, Starting, Stopping, Preempting or Waiting; repeatable"},
    {"reason", 0, "REASON", "Only gangs that wait for this, such as Fragmented; repeatable"},
    {"node", 0, "NAME", "Only gangs with a pod on this node; repeatable"},
};

enum output {
    OUTPUT_TEXT,
    OUTPUT_WIDE,
    OUTPUT_JSON,
};

struct look {
    const struct arguments *arguments;
    enum output output;
    bool redraws;       /* It is watched on a terminal. */
    int count;          /* How many times the roll was printed. */
    struct buffer gist; /* Of the last one. */
    double seconds;     /* How long the last one took. */
};

/* All but what changes with the time alone. */
static void write_gist(struct buffer *out, const struct roll *roll)
{
    struct json_writer json = {.out = out};

    for (size_t i = 0; i < roll->entry_count; i++) {
        const struct roll_entry *entry = &roll->entries[i];

        buffer_printf(out, "%s %s %d/%d %s %s\n", entry->gang->facts.key, roll_entry_state(entry),
                      entry->placed, entry->pods, reason_name(entry->said.reason),
                      entry->said.message);
        buffer_add_key(out, (uint64_t)entry->limit);
        buffer_add_key(out, (uint64_t)(entry->expected.time / (5 * MINUTE)));
    }
    roll_write_queues_json(&json, roll->queues, roll->queue_count);
}

static bool is_news(struct look *look, const struct roll *roll)
{
    struct buffer gist = {0};

    write_gist(&gist, roll);

    bool differs = strcmp(buffer_text(&gist), buffer_text(&look->gist)) != 0;

    buffer_free(&look->gist);
    look->gist = gist;
    return differs;
}

/* As kubectl does, it says on standard error that there is nothing. */
static void say_none(const struct world *world, const char *namespace, size_t before_filters)
{
    struct spelling spelling = {.typed = namespace};
    struct buffer line = {0};

    for (size_t i = 0; namespace && i < world->cluster->gangs.count; i++)
        spelling_offer(&spelling, ((struct gang *)world->cluster->gangs.items[i])->facts.namespace);
    buffer_add(&line, before_filters ? "No gangs match" : "There are no gangs");
    if (namespace) {
        buffer_add(&line, " in the namespace ");
        escape_terminal(&line, namespace);
    }
    if (spelling.nearest && spelling.distance > 0) {
        buffer_add(&line, " (did you mean ");
        escape_terminal(&line, spelling.nearest);
        buffer_add(&line, "?)");
    }
    if (namespace && before_filters && !world->as_tenant)
        buffer_add(&line, "; -A shows all namespaces");
    (void)fprintf(stderr, "%s.\n", buffer_text(&line));
    buffer_free(&line);
}

static enum exit_status print_roll(const struct look *look, const struct roll *roll,
                                   const char *namespace, struct error *err)
{
    struct buffer out = {0};
    struct json_writer json = {.out = &out};

    if (look->output == OUTPUT_JSON) {
        json_open_object(&json, NULL);
        roll_write_json(&json, roll);
        json_close_object(&json);
        buffer_add(&out, "\n");
    } else {
        buffer_add(&out, look->redraws ? CLEAR_SCREEN : look->count > 0 ? "\n" : "");
        roll_write_text(&out, roll,
                        (struct roll_style){.has_colour = command_has_colour(),
                                            .is_wide = look->output == OUTPUT_WIDE,
                                            .shows_namespace = !namespace});
    }
    return command_print(&out, err);
}

static struct roll call_roll(struct world *world)
{
    if (world->as_tenant)
        return hearsay_roll(world->arena, world->cluster, world->now);
    world_decide(world);
    return roll_call(world->arena, world->cluster, world->engine, world->now);
}

static enum exit_status show(struct look *look, struct world *world, struct error *err)
{
    const char *namespace = world_namespace(world, look->arguments);
    struct roll roll = call_roll(world);
    size_t before_filters = roll.entry_count;

    if (roll_filter(&roll, look->arguments, namespace, world->arena, err) < 0)
        return EXIT_BAD_INPUT;
    if (!is_news(look, &roll) && !look->redraws)
        return EXIT_DONE;

    enum exit_status status = print_roll(look, &roll, namespace, err);

    if (roll.entry_count == 0 && look->output != OUTPUT_JSON)
        say_none(world, namespace, before_filters);
    if (look->count++ == 0 || look->redraws)
        world_warn(world);
    return status;
}

static enum exit_status take_look(struct look *look, struct error *err)
{
    struct world world;
    enum exit_status status = world_load(&world, look->arguments, WORLD_AS_LEADER, err);

    if (status != EXIT_DONE && world_may_be_tenants(&world))
        status = world_load_as_tenant(&world, world_namespace(&world, look->arguments), err);
    if (status == EXIT_DONE)
        status = show(look, &world, err);
    look->seconds = world.load_seconds + world.schedule_seconds;
    world_leave(&world);
    return status;
}

/* Rests until the next look. Returns false at once if nobody reads any more, as after `| head`. */
static bool rest(const struct look *look)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    int64_t seconds = max64(REST_LEAST_SECONDS, (int64_t)(look->seconds * REST_FACTOR));

    return poll(&output, 1, (int)(seconds * SECOND)) <= 0;
}

/* Once it has worked, trouble is a warning: a watch outlasts an API server's restart. */
static enum exit_status watch(struct look *look, struct error *err)
{
    while (!ferror(stdout)) {
        if (!rest(look))
            return EXIT_DONE;
        if (take_look(look, err) != EXIT_DONE)
            command_warn(&(struct list){.items = (void *[]){err->message}, .count = 1});
    }
    return EXIT_FAILED;
}

static int check_watch(const struct arguments *arguments, struct error *err)
{
    const struct list *files = argument_values(arguments, "filename");

    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(files->items[i], "-") == 0)
            return error_set(err, "--watch cannot read standard input again; name a file");
    }
    return 0;
}

static enum exit_status run_queue(const struct arguments *arguments, struct error *err)
{
    int output = argument_choice(arguments, "output", err);
    bool watches = argument_given(arguments, "watch");

    if (output < 0 || roll_filter_check(arguments, err) < 0 ||
        (watches && check_watch(arguments, err) < 0))
        return EXIT_BAD_INPUT;

    struct look look = {
        .arguments = arguments,
        .output = (enum output)output,
        .redraws = watches && output != OUTPUT_JSON && isatty(STDOUT_FILENO),
    };
    enum exit_status status = take_look(&look, err);

    if (status == EXIT_DONE && watches)
        status = watch(&look, err);
    buffer_free(&look.gist);
    return status;
}

const struct command queue_command = {
    .name = "queue",
    .summary = "List who runs and who waits, why, and until when.",
    .flags = flags,
    .flag_count = ARRAY_LEN(flags),
    .shared = {&namespace_flags, &world_flags, &remote_flags},
    .run = run_queue,
};
