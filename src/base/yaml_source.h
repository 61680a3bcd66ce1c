/* The lines of a YAML text, and the messages for a bad one. Only base/yaml.c needs this. */
#pragma once

#include <stddef.h>
#include <yaml.h>

struct error;

struct yaml_source {
    const char *text;
    size_t length;
    int first_line; /* Its number in the file. */
};

/* Returns the line of the file that `mark` is on. */
int yaml_line_of(const struct yaml_source *source, yaml_mark_t mark);

/* Returns what base/advice.h has to say of a line of the file, or NULL. */
const char *yaml_advice_on(const struct yaml_source *source, int line);

/* Says why `parser` has failed, and returns -1. */
int yaml_report_syntax(const struct yaml_source *source, const yaml_parser_t *parser,
                       struct error *err);
