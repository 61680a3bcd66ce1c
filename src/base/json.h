/* A read-only tree of JSON values, made by the JSON reader or by the YAML reader. A tree lives in
 * an arena. Every accessor accepts NULL, so that look-ups chain without checks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arena;
struct buffer;
struct error;
struct json;

enum json_type {
    JSON_NULL, /* Also the type of a value that is absent. */
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

/* Parses one whole value of `length` bytes, or returns NULL with the line in `err`. */
const struct json *json_parse(struct arena *arena, const char *text, size_t length,
                              struct error *err);

/* Returns the type of `value`. */
enum json_type json_type(const struct json *value);

/* Returns an object's member, or NULL if it is absent or null, or `object` is no object. */
const struct json *json_get(const struct json *object, const char *key);

/* As json_get(), along keys joined by dots: json_at(pod, "metadata.name"). */
const struct json *json_at(const struct json *object, const char *path);

/* Returns the first item of an array or member of an object, or NULL. */
const struct json *json_first(const struct json *container);

/* Returns the item or member after `value`, or NULL. */
const struct json *json_next(const struct json *value);

/* Returns how many items or members `container` has. */
size_t json_count(const struct json *container);

/* Returns the key of an object's member, or NULL. */
const char *json_key(const struct json *member);

/* Returns the text of a string, or NULL for anything else. */
const char *json_string(const struct json *value);

/* Returns whether `value` is the boolean true. */
bool json_is_true(const struct json *value);

/* Reads a whole number. Returns false for anything else, and for one too large to be exact. */
bool json_int(const struct json *value, int64_t *number);

/* Appends `value` as compact JSON. */
void json_print(struct buffer *out, const struct json *value);
