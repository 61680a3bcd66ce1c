/* A report: the next status of one of Kueue's objects. It is set field by field, and becomes a
 * write only if it differs from what the object has. Conditions that it does not set are kept. */
#pragma once

#include "api/kueue/objects.h"
#include "controllers/controller.h"

struct report {
    struct arena *arena;
    const struct kueue_record *record;
    const char *now;
    const struct json *status; /* With the changes so far. */
    const struct json *patch;  /* Only those; NULL while there are none. */
};

/* Returns a report with no changes. */
struct report report_open(const struct view *view, const struct kueue_record *record);

/* Sets a field. NULL removes it. */
void report_set(struct report *report, const char *key, const struct json *value);

/* Sets a field that is a number. */
void report_set_count(struct report *report, const char *key, int count);

/* Returns a text of the condition of this type, such as its "reason"; or empty text. */
const char *report_text(const struct report *report, const char *type, const char *key);

/* Returns whether the condition of this type is true. */
bool report_is(const struct report *report, const char *type);

/* Sets a condition. Its time changes only with its truth. */
void report_say(struct report *report, const char *type, bool truth, const char *reason,
                const char *message);

/* Sets a condition to false, if it is true. */
void report_retract(struct report *report, const char *type, const char *reason,
                    const char *message);

/* Orders the write, on the precondition of the object's version. Returns NULL if none is needed. */
struct order *report_send(const struct report *report, struct orders *orders);

/* Returns the tree of what has been written to `text`, which it frees. */
const struct json *tree_from(struct arena *arena, struct buffer *text);

/* Returns the item of `array` whose member `key` is the string `text`, or NULL. */
const struct json *find_item(const struct json *array, const char *key, const char *text);

/* Returns the string at `key`, or empty text. */
const char *text_in(const struct json *object, const char *key);

/* Writes an amount as a quantity. */
void write_quantity(struct json_writer *json, const char *key, const char *resource,
                    int64_t amount);

/* Orders a merge patch of the object, on the preconditions that `object` has. */
struct order *order_merge(struct orders *orders, struct object_ref object,
                          const struct json *patch);
