#include "cli/command.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    FIRST_LONG_CODE = 256, /* getopt_long() returns this plus the index for a long flag. */
    HELP_COLUMN = 32,
};

const struct list *argument_values(const struct arguments *arguments, const char *name)
{
    size_t index = 0;

    while (strcmp(arguments->command->flags[index].name, name) != 0) {
        index++;
        assert(index < arguments->command->flag_count);
    }
    return &arguments->values[index];
}

const char *argument_value(const struct arguments *arguments, const char *name,
                           const char *otherwise)
{
    const struct list *values = argument_values(arguments, name);

    return values->count ? values->items[values->count - 1] : otherwise;
}

bool argument_given(const struct arguments *arguments, const char *name)
{
    return argument_values(arguments, name)->count > 0;
}

enum exit_status command_print(struct buffer *text, struct error *err)
{
    bool written =
        fwrite(buffer_text(text), 1, text->length, stdout) == text->length && fflush(stdout) == 0;

    if (!written)
        error_set(err, "cannot write the output: %s", strerror(errno));
    buffer_free(text);
    return written ? EXIT_DONE : EXIT_FAILED;
}

static void write_flag(struct buffer *out, const struct flag *flag)
{
    size_t start = out->length;

    if (flag->letter)
        buffer_printf(out, "  -%c, --%s", flag->letter, flag->name);
    else
        buffer_printf(out, "      --%s", flag->name);
    if (flag->argument)
        buffer_printf(out, " %s", flag->argument);

    int used = (int)(out->length - start);

    buffer_printf(out, "%*s%s\n", used < HELP_COLUMN ? HELP_COLUMN - used : 1, "", flag->help);
}

static enum exit_status print_help(const struct command *command, struct error *err)
{
    struct buffer out = {0};

    buffer_printf(&out, "%s\n\nUsage: muster %s [FLAGS]\n\n", command->summary, command->name);
    for (size_t i = 0; i < command->flag_count; i++)
        write_flag(&out, &command->flags[i]);
    write_flag(&out, &(struct flag){.name = "help", .letter = 'h', .help = "Show this help"});
    return command_print(&out, err);
}

static struct option *long_options(struct arena *arena, const struct command *command)
{
    struct option *options = arena_alloc(arena, command->flag_count + 2, sizeof(*options));

    for (size_t i = 0; i < command->flag_count; i++) {
        options[i].name = command->flags[i].name;
        options[i].has_arg = command->flags[i].argument ? required_argument : no_argument;
        options[i].val = FIRST_LONG_CODE + (int)i;
    }
    options[command->flag_count] = (struct option){.name = "help", .val = 'h'};
    return options;
}

static const char *short_options(struct arena *arena, const struct command *command)
{
    struct buffer letters = {0};

    buffer_add(&letters, ":h");
    for (size_t i = 0; i < command->flag_count; i++) {
        const struct flag *flag = &command->flags[i];

        if (flag->letter)
            buffer_printf(&letters, "%c%s", flag->letter, flag->argument ? ":" : "");
    }
    return buffer_finish(&letters, arena);
}

static void add_value(struct arguments *arguments, int code)
{
    static const char switched_on[] = "";

    for (size_t i = 0; i < arguments->command->flag_count; i++) {
        bool is_short = code == arguments->command->flags[i].letter;
        const char *value = optarg ? optarg : switched_on;

        if (is_short && value[0] == '=') /* kubectl's users type -o=json. */
            value++;
        if (is_short || code == FIRST_LONG_CODE + (int)i)
            list_add(&arguments->values[i], (void *)value);
    }
}

/* Returns 0, 1 if help was asked for, or -1. */
static int parse(struct arguments *arguments, struct arena *arena, int argc, char **argv,
                 struct error *err)
{
    const struct option *options = long_options(arena, arguments->command);
    const char *letters = short_options(arena, arguments->command);
    int code;

    optind = 0;
    while ((code = getopt_long(argc, argv, letters, options, NULL)) != -1) {
        if (code == 'h')
            return 1;
        if (code == ':')
            return error_set(err, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE)
            return error_set(err, "unknown flag -%c", optopt);
        if (code == '?')
            return error_set(err, "unknown flag %s", argv[optind - 1]);
        add_value(arguments, code);
    }
    if (optind < argc)
        return error_set(err, "unexpected argument \"%s\"", argv[optind]);
    return 0;
}

enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *err)
{
    struct arena *arena = arena_create();
    struct arguments arguments = {
        .command = command,
        .values = arena_alloc(arena, command->flag_count, sizeof(struct list)),
    };
    enum exit_status status = EXIT_BAD_INPUT;
    int parsed = parse(&arguments, arena, argc, argv, err);

    if (parsed < 0)
        error_set(err, "%s; see muster %s --help", err->message, command->name);
    else if (parsed > 0)
        status = print_help(command, err);
    else
        status = command->run(&arguments, err);
    for (size_t i = 0; i < command->flag_count; i++)
        list_free(&arguments.values[i]);
    arena_destroy(arena);
    return status;
}
