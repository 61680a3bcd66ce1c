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
struct list;

/* How deep JSON may nest. */
#define JSON_DEPTH_MAX 1000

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

/* Parses the value with which `text` begins. `*used` becomes the length of that value or, where
 * NULL is returned, the offset of the fault. */
const struct json *json_parse_prefix(struct arena *arena, const char *text, size_t length,
                                     size_t *used);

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

/* Returns a string, boolean or number as text, spelled as in the file where that was YAML. Returns
 * NULL for anything else, and for a JSON number with more digits than a double keeps. */
const char *json_scalar_text(struct arena *arena, const struct json *value);

/* Returns whether `value` is the boolean true. */
bool json_is_true(const struct json *value);

/* Reads a whole number. Returns false for anything else, and for one too large to be exact. */
bool json_int(const struct json *value, int64_t *number);

/* Returns whether two trees hold the same, in whichever order their objects' members are. */
bool json_equal(const struct json *a, const struct json *b);

/* Appends `value` as compact JSON. */
void json_print(struct buffer *out, const struct json *value);

/* Returns a member whose key an earlier member of the same object has, anywhere in the tree. */
const struct json *json_find_duplicate(const struct json *root);

/* Adds to `steps` the values that lead from `root`, which is left out, down to `target`. Returns
 * false if `target` is not in the tree. It walks the whole tree: it is for error messages. */
bool json_trace(const struct json *root, const struct json *target, struct list *steps);

/* Returns the position of `child` among the items or members of `container`. */
size_t json_index(const struct json *container, const struct json *child);

/* Returns the line on which a value of a built tree began. */
int json_line(const struct json *built);

/* The rest builds trees, for the YAML reader. */

/* Returns a null, an empty array or object, or a string that borrows `text`. */
struct json *json_make(struct arena *arena, enum json_type type, const char *text, int line);

/* Returns a boolean, which borrows `spelling`. */
struct json *json_make_bool(struct arena *arena, bool truth, const char *spelling, int line);

/* Returns a number, which borrows `spelling`. */
struct json *json_make_number(struct arena *arena, double number, const char *spelling, int line);

/* Returns a value that shares all that is in `original`, and is in no container yet. */
struct json *json_make_alias(struct arena *arena, const struct json *original);

/* Adds `value` at the end of `container`. It borrows `key`, which is NULL in an array. */
void json_append(struct json *container, const char *key, struct json *value);
