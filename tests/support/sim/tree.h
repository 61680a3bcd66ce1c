/* Changes to JSON trees. A tree is never altered: a change gives a new one that shares the rest. */
#pragma once

#include <stdbool.h>

struct arena;
struct json;

/* Returns the tree of formatted JSON, in which ' stands for ". It aborts on a mistake. */
const struct json *tree_of(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Applies a JSON merge patch. With `strategic`, lists named `conditions` merge by `type`. */
const struct json *tree_merge(struct arena *arena, const struct json *target,
                              const struct json *patch, bool strategic);

/* Applies a JSON patch of add, replace and remove, whose pointers have no escapes. */
const struct json *tree_patch(struct arena *arena, const struct json *target,
                              const struct json *steps);

/* Returns `object` with the member `key` set, or with a NULL `value` removed. */
const struct json *tree_with(struct arena *arena, const struct json *object, const char *key,
                             const struct json *value);

/* Returns a tree as compact JSON. */
const char *tree_print(struct arena *arena, const struct json *value);

/* Returns the string at a dotted path, or "". */
const char *tree_text(const struct json *object, const char *path);

/* Returns whether the string at a dotted path is `text`. */
bool tree_is(const struct json *object, const char *path, const char *text);
