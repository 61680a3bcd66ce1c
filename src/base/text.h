/* Small things to do with text. */
#pragma once

#include <stdint.h>

/* Orders two texts as people do, "n2" before "n10". Either may be NULL, which comes last. */
int text_compare(const char *a, const char *b);

/* Returns the ending that a noun takes after `count`: "" or "s". */
const char *plural(int64_t count);
