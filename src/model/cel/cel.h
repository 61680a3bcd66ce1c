/* Device selectors: the part of the Common Expression Language that docs/devices.md lists.
 *
 * What lies outside that part is refused when it is compiled, and is never guessed at. Types are
 * checked as the expression runs, since an attribute's type is the device's to say. */
#pragma once

struct arena;
struct cel;
struct device;
struct error;

/* The API server's own limit on an expression's length. */
#define CEL_LENGTH_MAX 10240

/* The most that one run may cost: one for each operation and list item, and a share for text. */
#define CEL_COST_MAX 5000

/* Returns the compiled expression in `arena`, or NULL with what is wrong and at which column. */
const struct cel *cel_compile(struct arena *arena, const char *text, struct error *err);

/* Returns 1 if the expression selects the device, 0 if not, and -1 if it has no answer. */
int cel_selects(const struct cel *cel, const struct device *device, struct error *err);
