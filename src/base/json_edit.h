/* Changed copies of JSON trees. A copy lives in `arena`, and shares all else with its original. */
#pragma once

struct arena;
struct json;

/* Returns `object`, which may be NULL, with the member at `path` set to `value`. The path is keys
 * joined by dots, and the objects on the way are made. A NULL `value` changes nothing. */
const struct json *json_with(struct arena *arena, const struct json *object, const char *path,
                             const struct json *value);

/* As json_with(), for one key, which may hold dots. It borrows `key`. */
const struct json *json_with_key(struct arena *arena, const struct json *object, const char *key,
                                 const struct json *value);

/* As json_with_key(), for a string, which it borrows too. */
const struct json *json_with_text(struct arena *arena, const struct json *object, const char *key,
                                  const char *text);

/* Returns `object`, which may be NULL, without the member `key`. */
const struct json *json_without(struct arena *arena, const struct json *object, const char *key);

/* As json_without(), for a path of keys joined by dots. */
const struct json *json_without_at(struct arena *arena, const struct json *object,
                                   const char *path);

/* Returns `base` with the members of `patch`, at any depth. Arrays are replaced whole. */
const struct json *json_overlaid(struct arena *arena, const struct json *base,
                                 const struct json *patch);

/* Returns an array of the items of `first` and then those of `second`. Either may be NULL. */
const struct json *json_joined(struct arena *arena, const struct json *first,
                               const struct json *second);
