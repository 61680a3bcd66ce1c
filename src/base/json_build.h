/* Short ways to make JSON trees. A value lives in `arena`, and borrows the texts it is given. */
#pragma once

#include <stdint.h>

struct arena;
struct json;

/* Returns a string, or NULL for NULL. */
const struct json *json_of_text(struct arena *arena, const char *text);

/* Returns a whole number. */
const struct json *json_of_int(struct arena *arena, int64_t number);

/* Returns an object of strings. Keys and values alternate, and a NULL key ends them. A member whose
 * value is NULL is left out. */
struct json *json_of_pairs(struct arena *arena, ...);

/* Returns an array of one item. */
const struct json *json_of_item(struct arena *arena, const struct json *item);

/* Adds `value`, which may be in another tree, to `container`. A NULL `value` adds nothing. */
void json_add(struct arena *arena, struct json *container, const char *key,
              const struct json *value);

/* Returns `value` as compact JSON, or NULL for NULL. */
const char *json_pack(struct arena *arena, const struct json *value);

/* Returns the tree of what json_pack() returned, or of any other valid JSON; NULL for NULL. */
const struct json *json_unpack(struct arena *arena, const char *text);
