#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/version.h"

static enum exit_status print_usage(const char *program, struct error *err)
{
    struct buffer out = {0};

    buffer_add(&out, "Muster is a " MUSTER_SUMMARY ".\n\n");
    buffer_printf(&out, "Usage: %s COMMAND [FLAGS]\n\n", program);
    for (size_t i = 0; commands[i]; i++)
        buffer_printf(&out, "  %-16s %s\n", commands[i]->name, commands[i]->summary);
    buffer_add(&out, "  version          Print the version.\n\n");
    buffer_printf(&out, "%s COMMAND --help lists a command's flags.\n", program);
    return command_print(&out, err);
}

static enum exit_status print_version(struct error *err)
{
    struct buffer out = {0};

    buffer_add(&out, "muster " MUSTER_VERSION "\n");
    return command_print(&out, err);
}

/* kubectl runs a program called kubectl-muster for `kubectl muster`. */
static const char *program_name(const char *path)
{
    return path && strcmp(basename(path), "kubectl-muster") == 0 ? "kubectl muster" : "muster";
}

static enum exit_status refuse_command(const char *program, const char *word, struct error *err)
{
    struct spelling spelling = {.typed = word};

    for (size_t i = 0; commands[i]; i++)
        spelling_offer(&spelling, commands[i]->name);
    spelling_offer(&spelling, "version");
    spelling_offer(&spelling, "help");
    if (word[0] == '-')
        error_set(err, "the command comes before %s", word);
    else if (spelling.nearest)
        error_set(err, "unknown command \"%s\" (did you mean %s?)", word, spelling.nearest);
    else
        error_set(err, "unknown command \"%s\"", word);
    error_set(err, "%s; see %s --help", err->message, program);
    return EXIT_BAD_INPUT;
}

/* Returns the second word of the command's name if its first is `first`, or else NULL. */
static const char *second_word(const struct command *command, const char *first)
{
    size_t length = strlen(first);
    bool has_two = strncmp(command->name, first, length) == 0 && command->name[length] == ' ';

    return has_two ? command->name + length + 1 : NULL;
}

/* Turns `help COMMAND...` into `COMMAND... --help`. */
static void ask_command_for_help(int argc, char **argv)
{
    static char flag[] = "--help";

    memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof(*argv));
    argv[argc - 1] = flag;
}

static enum exit_status dispatch(int argc, char **argv, struct error *err)
{
    const char *program = program_name(argv[0]);

    if (argc < 2) {
        error_set(err, "name a command; see %s --help", program);
        return EXIT_BAD_INPUT;
    }
    if (argc > 2 && strcmp(argv[1], "help") == 0)
        ask_command_for_help(argc, argv);

    const char *word = argv[1];

    if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        return print_usage(program, err);
    if (strcmp(word, "version") == 0 || strcmp(word, "--version") == 0)
        return print_version(err);

    struct spelling next = {.typed = argv[2]};

    for (size_t i = 0; argc > 2 && argv[2][0] != '-' && commands[i]; i++) {
        const char *second = second_word(commands[i], word);

        if (second && strcmp(second, next.typed) == 0)
            return command_run(commands[i], program, argc - 2, argv + 2, err);
        if (second)
            spelling_offer(&next, second);
    }
    if (next.nearest) {
        error_set(err, "unknown command \"%s %s\" (did you mean %s %s?)", word, next.typed, word,
                  next.nearest);
        return EXIT_BAD_INPUT;
    }
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(word, commands[i]->name) == 0)
            return command_run(commands[i], program, argc - 1, argv + 1, err);
    }
    return refuse_command(program, word, err);
}

int main(int argc, char **argv)
{
    struct error err = {{0}};
    enum exit_status status = dispatch(argc, argv, &err);

    if (status != EXIT_DONE && err.message[0]) {
        struct buffer line = {0};

        escape_terminal(&line, err.message);
        (void)fprintf(stderr, "muster: %s\n", buffer_text(&line));
        buffer_free(&line);
    }
    return (int)status;
}
