#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/version.h"

static const struct command *const commands[] = {
    &run_command, &plan_command, &simulate_command, &install_command, NULL,
};

static enum exit_status print_usage(struct error *err)
{
    struct buffer out = {0};

    buffer_add(&out, "Muster is a topology-aware gang scheduler for Kubernetes GPU clusters.\n\n"
                     "Usage: muster COMMAND [FLAGS]\n\n");
    for (size_t i = 0; commands[i]; i++)
        buffer_printf(&out, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    buffer_add(&out, "  version    Print the version.\n\n"
                     "muster COMMAND --help lists a command's flags.\n");
    return command_print(&out, err);
}

static enum exit_status print_version(struct error *err)
{
    struct buffer out = {0};

    buffer_add(&out, "muster " MUSTER_VERSION "\n");
    return command_print(&out, err);
}

static enum exit_status dispatch(int argc, char **argv, struct error *err)
{
    if (argc < 2) {
        error_set(err, "name a command; see muster --help");
        return EXIT_BAD_INPUT;
    }

    const char *word = argv[1];

    if (strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        return print_usage(err);
    if (strcmp(word, "version") == 0 || strcmp(word, "--version") == 0)
        return print_version(err);
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(word, commands[i]->name) == 0)
            return command_run(commands[i], argc - 1, argv + 1, err);
    }
    error_set(err, "unknown command \"%s\"; see muster --help", word);
    return EXIT_BAD_INPUT;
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
