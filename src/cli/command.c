#include "cli/command.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/spelling.h"

enum {
    FIRST_LONG_CODE = 256, /* getopt_long() returns this plus the index for a long flag. */
    HELP_COLUMN = 32,
};

const struct flag *command_flag(const struct command *command, size_t index)
{
    if (index < command->flag_count)
        return &command->flags[index];
    index -= command->flag_count;
    for (const struct flag_set *const *set = command->shared; *set; set++) {
        if (index < (*set)->count)
            return &(*set)->flags[index];
        index -= (*set)->count;
    }
    return NULL;
}

static size_t count_flags(const struct command *command)
{
    size_t count = 0;

    while (command_flag(command, count))
        count++;
    return count;
}

static size_t flag_index(const struct command *command, const char *name)
{
    for (size_t index = 0;; index++) {
        const struct flag *flag = command_flag(command, index);

        assert(flag);
        if (strcmp(flag->name, name) == 0)
            return index;
    }
}

const struct list *argument_values(const struct arguments *arguments, const char *name)
{
    return &arguments->values[flag_index(arguments->command, name)];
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

int argument_choice(const struct arguments *arguments, const char *name, struct error *err)
{
    const struct flag *flag =
        command_flag(arguments->command, flag_index(arguments->command, name));
    const char *value = argument_value(arguments, name, NULL);
    const char *choice = flag->argument;

    for (int index = 0; *choice; index++) {
        size_t length = strcspn(choice, "|");

        if (!value || (strlen(value) == length && strncmp(value, choice, length) == 0))
            return index;
        choice += length + (choice[length] == '|');
    }
    return error_set(err, "--%s: \"%s\" is not one of %s", name, value, flag->argument);
}

int argument_parse_count(const char *flag, const char *text, int least, int most, int *count,
                         struct error *err)
{
    char *end;
    long value = strtol(text, &end, 10);

    if (end == text || *end || value < least || value > most)
        return error_set(err, "--%s: \"%s\" is not a whole number from %d to %d", flag, text, least,
                         most);
    *count = (int)value;
    return 0;
}

int argument_check_name(const char *flag, const char *value, struct error *err)
{
    if (!value[0] || value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789-.")])
        return error_set(err, "--%s: \"%s\" is not one name of small letters, digits and dashes",
                         flag, value);
    return 0;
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

void command_warn(const struct list *warnings)
{
    struct buffer out = {0};

    for (size_t i = 0; i < warnings->count; i++) {
        buffer_add(&out, "muster: warning: ");
        escape_terminal(&out, warnings->items[i]);
        buffer_add(&out, "\n");
    }
    (void)fputs(buffer_text(&out), stderr);
    buffer_free(&out);
}

bool command_has_colour(void)
{
    const char *terminal = getenv("TERM");

    return isatty(STDOUT_FILENO) && !getenv("NO_COLOR") &&
           !(terminal && strcmp(terminal, "dumb") == 0);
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

    if (used + 2 > HELP_COLUMN) {
        buffer_add(out, "\n");
        used = 0;
    }
    buffer_printf(out, "%*s%s\n", HELP_COLUMN - used, "", flag->help);
}

static enum exit_status print_help(const struct arguments *arguments, struct error *err)
{
    const struct command *command = arguments->command;
    struct buffer out = {0};

    buffer_printf(&out, "%s\n\nUsage: %s %s", command->summary, arguments->program, command->name);
    if (command->operands)
        buffer_printf(&out, " %s", command->operands);
    buffer_add(&out, " [FLAGS]\n\n");
    for (size_t i = 0; command_flag(command, i); i++)
        write_flag(&out, command_flag(command, i));
    write_flag(&out, &(struct flag){.name = "help", .letter = 'h', .help = "Show this help"});
    return command_print(&out, err);
}

static struct option *long_options(struct arena *arena, const struct command *command)
{
    size_t count = count_flags(command);
    struct option *options = arena_alloc(arena, count + 2, sizeof(*options));

    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = command_flag(command, i);

        options[i].name = flag->name;
        options[i].has_arg = flag->argument ? required_argument : no_argument;
        options[i].val = FIRST_LONG_CODE + (int)i;
    }
    options[count] = (struct option){.name = "help", .val = 'h'};
    return options;
}

static const char *short_options(struct arena *arena, const struct command *command)
{
    struct buffer letters = {0};

    buffer_add(&letters, ":h");
    for (size_t i = 0; command_flag(command, i); i++) {
        const struct flag *flag = command_flag(command, i);

        if (flag->letter)
            buffer_printf(&letters, "%c%s", flag->letter, flag->argument ? ":" : "");
    }
    return buffer_finish(&letters, arena);
}

static void add_value(struct arguments *arguments, int code)
{
    static const char switched_on[] = "";

    for (size_t i = 0; command_flag(arguments->command, i); i++) {
        bool is_short = code == command_flag(arguments->command, i)->letter;
        const char *value = optarg ? optarg : switched_on;

        if (is_short && value[0] == '=') /* kubectl's users type -o=json. */
            value++;
        if (is_short || code == FIRST_LONG_CODE + (int)i)
            list_add(&arguments->values[i], (void *)value);
    }
}

static int refuse_long_flag(struct arena *arena, const struct option *options, const char *word,
                            struct error *err)
{
    const char *name = word + strspn(word, "-");
    struct spelling spelling = {.typed = arena_strndup(arena, name, strcspn(name, "="))};

    if (optopt >= FIRST_LONG_CODE)
        return error_set(err, "--%s takes no value", spelling.typed);
    for (const struct option *option = options; option->name; option++)
        spelling_offer(&spelling, option->name);
    if (spelling.nearest)
        return error_set(err, "unknown flag %s (did you mean --%s?)", word, spelling.nearest);
    return error_set(err, "unknown flag %s", word);
}

static int refuse_operand(const struct command *command, const char *word, struct error *err)
{
    for (size_t i = 0; command->operands_max == 0 && command_flag(command, i); i++) {
        const struct flag *flag = command_flag(command, i);

        if (flag->letter == 'f' || strcmp(flag->name, "trace") == 0)
            return error_set(err, "unexpected argument \"%s\" (a file needs %s before it)", word,
                             flag->letter ? "-f" : "--trace");
    }
    return error_set(err, "unexpected argument \"%s\"", word);
}

static int take_operands(struct arguments *arguments, char **words, struct error *err)
{
    const struct command *command = arguments->command;

    for (; *words; words++) {
        if (arguments->operands.count == command->operands_max)
            return refuse_operand(command, *words, err);
        list_add(&arguments->operands, *words);
    }
    if (arguments->operands.count < command->operands_min)
        return error_set(err, "%s needs %s", command->name, command->operands);
    return 0;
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
            return refuse_long_flag(arena, options, argv[optind - 1], err);
        add_value(arguments, code);
    }
    return take_operands(arguments, argv + optind, err);
}

enum exit_status command_run(const struct command *command, const char *program, int argc,
                             char **argv, struct error *err)
{
    struct arena *arena = arena_create();
    size_t flag_count = count_flags(command);
    struct arguments arguments = {
        .command = command,
        .program = program,
        .values = arena_alloc(arena, flag_count, sizeof(struct list)),
    };
    enum exit_status status = EXIT_BAD_INPUT;
    int parsed = parse(&arguments, arena, argc, argv, err);

    if (parsed < 0)
        error_set(err, "%s; see %s %s --help", err->message, program, command->name);
    else if (parsed > 0)
        status = print_help(&arguments, err);
    else
        status = command->run(&arguments, err);
    for (size_t i = 0; i < flag_count; i++)
        list_free(&arguments.values[i]);
    list_free(&arguments.operands);
    arena_destroy(arena);
    return status;
}
