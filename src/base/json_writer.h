/* Writes compact JSON into a buffer, supplying the commas and the escapes. Each function takes the
 * member's `key`, which is NULL inside an array and at the top:
 *
 *     struct json_writer json = {.out = &buffer};
 *     json_open_object(&json, NULL);
 *     json_write_string(&json, "name", pod_name);
 *     json_close_object(&json);
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct buffer;
struct json;

struct json_writer {
    struct buffer *out;
    bool after_value;
};

/* Begins an object. */
void json_open_object(struct json_writer *json, const char *key);

/* Ends the innermost object. */
void json_close_object(struct json_writer *json);

/* Begins an array. */
void json_open_array(struct json_writer *json, const char *key);

/* Ends the innermost array. */
void json_close_array(struct json_writer *json);

/* Writes a string, or null for NULL. */
void json_write_string(struct json_writer *json, const char *key, const char *value);

/* Writes an integer. */
void json_write_int(struct json_writer *json, const char *key, int64_t value);

/* Writes a number to nine significant digits, or null if it is not finite. */
void json_write_double(struct json_writer *json, const char *key, double value);

/* Writes true or false. */
void json_write_bool(struct json_writer *json, const char *key, bool value);

/* Writes text that is JSON already. */
void json_write_raw(struct json_writer *json, const char *key, const char *value);

/* Writes a tree, or nothing at all for NULL. */
void json_write_tree(struct json_writer *json, const char *key, const struct json *value);
