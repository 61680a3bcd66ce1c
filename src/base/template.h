/* Recognizes a Helm, Jinja or envsubst template that was given in place of its output. Its marks
 * are legal inside strings, so they only ever explain a fault that was found some other way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TEMPLATE_ADVICE                                                                            \
    "this looks like an unrendered template; render it first (helm template, jinja, envsubst)"

/* Returns whether `length` bytes hold the mark of a template. */
bool template_marks(const char *text, size_t length);

/* Returns whether the line that has `before` lines before it holds such a mark. */
bool template_on_line(const char *text, size_t length, int before);
