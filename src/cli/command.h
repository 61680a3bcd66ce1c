/* A command of the program: its name, its flags and what it does. One table of flags drives the
 * parsing, the help, the man page and the completions. Adding a command takes one file, and one row
 * in commands.c. */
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

/* Flags that several commands take. */
struct flag_set {
    const struct flag *flags;
    size_t count;
};

#define SHARED_SETS_MAX 3

/* What the user typed. */
struct arguments {
    const struct command *command;
    const char *program;  /* "muster", or "kubectl muster". */
    struct list *values;  /* For each flag, every value given, in order; "" for a switch. */
    struct list operands; /* The words that are no flags. */
};

struct command {
    const char *name;
    const char *summary;
    const struct flag *flags;
    size_t flag_count;
    const struct flag_set *shared[SHARED_SETS_MAX + 1]; /* More flags; NULL last. */
    const char *operands; /* What the help calls them: "GANG". NULL if it takes none. */
    size_t operands_min;
    size_t operands_max;
    /* Does the work. A message left in `err` is printed, unless the status is EXIT_DONE. */
    enum exit_status (*run)(const struct arguments *arguments, struct error *err);
};

/* Returns one of the command's flags, its own first; or NULL past the last. */
const struct flag *command_flag(const struct command *command, size_t index);

/* Returns every value that was given for the flag called `name`, which the command must have. */
const struct list *argument_values(const struct arguments *arguments, const char *name);

/* Returns the flag's last value, or `otherwise` if it was not given. */
const char *argument_value(const struct arguments *arguments, const char *name,
                           const char *otherwise);

/* Returns whether the flag was given. */
bool argument_given(const struct arguments *arguments, const char *name);

/* Returns which of the choices in the flag's `argument`, such as "text|json", was given: the first
 * if none was, or -1 for anything else. */
int argument_choice(const struct arguments *arguments, const char *name, struct error *err);

/* Reads the `text` of `flag` as a whole number from `least` to `most`. */
int argument_parse_count(const char *flag, const char *text, int least, int most, int *count,
                         struct error *err);

/* Fails unless the `value` of `flag` could name a Kubernetes object. */
int argument_check_name(const char *flag, const char *value, struct error *err);

/* Parses the words after the program's name and runs the command, or prints its help. */
enum exit_status command_run(const struct command *command, const char *program, int argc,
                             char **argv, struct error *err);

/* Writes `text` to standard output and frees it. Fails if it could not all be written. */
enum exit_status command_print(struct buffer *text, struct error *err);

/* Writes each text to standard error, as a warning. */
void command_warn(const struct list *warnings);

/* Returns whether standard output is a terminal on which colour is welcome. */
bool command_has_colour(void);
