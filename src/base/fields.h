/* Reads typed fields out of a tree. The first fault sticks and later reads go on with defaults, so
 * a reader is straight-line code that checks once, at its end. Only the offending value is
 * remembered; its path and line are looked for when there is a message to write.
 *
 * Each function takes the object that holds the field, which may be NULL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct arena;
struct json;

struct fields {
    struct arena *scratch; /* Holds the text of numbers. */
    bool failed;
    const struct json *culprit;
    struct error problem;
};

/* Blames `value`, unless a fault is known already. */
void fields_fail(struct fields *fields, const struct json *value, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets `err` to the fault, after its path from `root`: "spec.ports[0].port: ...". Returns -1. */
int fields_report(const struct fields *fields, const struct json *root, struct error *err);

/* Returns a field that is an object, or NULL. */
const struct json *field_object(struct fields *fields, const struct json *object, const char *key);

/* Returns a field that is an array, or NULL. */
const struct json *field_array(struct fields *fields, const struct json *object, const char *key);

/* Returns a field that is an array of objects, or NULL. */
const struct json *field_objects(struct fields *fields, const struct json *object, const char *key);

/* Returns a scalar as text, so that `rack: 7` reads as `rack: "7"` does. Null is empty text. */
const char *value_text(struct fields *fields, const struct json *value);

/* Returns a field as value_text() does, or NULL if it is absent or empty. */
const char *field_text(struct fields *fields, const struct json *object, const char *key);

/* As field_text(), for a field that must be there. It returns empty text in place of NULL. */
const char *field_needed(struct fields *fields, const struct json *object, const char *key);

/* Returns a field that is a whole number from `least` to `most`. */
int field_int(struct fields *fields, const struct json *object, const char *key, int least,
              int most, int otherwise);

/* Returns whether a boolean field is true. */
bool field_bool(struct fields *fields, const struct json *object, const char *key);

/* Returns a field that is an RFC 3339 time. */
int64_t field_time(struct fields *fields, const struct json *object, const char *key,
                   int64_t otherwise);

/* Returns a field that is a duration. */
int64_t field_duration(struct fields *fields, const struct json *object, const char *key,
                       int64_t otherwise);

/* Returns the index of a field's text in `words`, which ends with NULL. */
int field_word(struct fields *fields, const struct json *object, const char *key,
               const char *const *words, int otherwise);

/* Returns the index of `text` in `words`, which ends with NULL, or -1. */
int word_index(const char *text, const char *const *words);
