/* Recognizes what people give in place of a manifest: a template that was not rendered, or text
 * copied from a web page. The marks of both are legal inside strings, so they only ever explain a
 * fault that was found some other way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TEMPLATE_ADVICE                                                                            \
    "this looks like an unrendered template; render it first (helm template, jinja, envsubst)"

#define NO_BREAK_SPACE "\xC2\xA0"

/* Returns whether `length` bytes hold the mark of a Helm, Jinja or envsubst template. */
bool template_marks(const char *text, size_t length);

/* Returns the likely cause of a fault on the line that has `before` lines before it, or NULL. */
const char *advice_for_line(const char *text, size_t length, int before);
