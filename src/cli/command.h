/* A command of the program: its name, its flags and what it does. One table of flags drives both
 * the parsing and the help. Adding a command takes one file, and one row in main.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/list.h"

struct buffer;
struct error;

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,    /* It failed at run time. */
    EXIT_BAD_INPUT = 2, /* Bad usage or bad input. */
};

struct flag {
    const char *name;
    char letter;          /* Its short form, or 0. */
    const char *argument; /* What the help calls its value, or NULL for a switch. */
    const char *help;
};

/* What the user typed. */
struct arguments {
    const struct command *command;
    struct list *values; /* For each flag, every value given, in order; "" for a switch. */
};

struct command {
    const char *name;
    const char *summary;
    const struct flag *flags;
    size_t flag_count;
    /* Does the work. A message left in `err` is printed, unless the status is EXIT_DONE. */
    enum exit_status (*run)(const struct arguments *arguments, struct error *err);
};

/* Returns every value that was given for the flag called `name`, which the command must have. */
const struct list *argument_values(const struct arguments *arguments, const char *name);

/* Returns the flag's last value, or `otherwise` if it was not given. */
const char *argument_value(const struct arguments *arguments, const char *name,
                           const char *otherwise);

/* Returns whether the flag was given. */
bool argument_given(const struct arguments *arguments, const char *name);

/* Parses the words after the program's name and runs the command, or prints its help. */
enum exit_status command_run(const struct command *command, int argc, char **argv,
                             struct error *err);

/* Writes `text` to standard output and frees it. Fails if it could not all be written. */
enum exit_status command_print(struct buffer *text, struct error *err);
