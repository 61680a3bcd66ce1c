#include "controllers/kueue/report.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/timestamp.h"

/* Kueue's CRDs refuse a message of more than 32 KiB. */
enum {
    MESSAGE_MAX = 8000
};

const struct json *tree_from(struct arena *arena, struct buffer *text)
{
    return json_unpack(arena, buffer_finish(text, arena));
}

const char *text_in(const struct json *object, const char *key)
{
    const char *text = json_string(json_get(object, key));

    return text ? text : "";
}

const struct json *find_item(const struct json *array, const char *key, const char *text)
{
    const struct json *item = json_first(array);

    while (item && strcmp(text_in(item, key), text) != 0)
        item = json_next(item);
    return item;
}

void write_quantity(struct json_writer *json, const char *key, const char *resource, int64_t amount)
{
    struct buffer text = {0};

    amount_write(&text, resource, min64(amount, INT64_MAX - 1));
    json_write_string(json, key, buffer_text(&text));
    buffer_free(&text);
}

struct order *order_merge(struct orders *orders, struct object_ref object, const struct json *patch)
{
    struct arena *arena = orders->arena;
    const struct json *metadata = json_get(patch, "metadata");
    struct buffer body = {0};

    metadata = json_with_text(arena, metadata, "uid", object.uid);
    metadata = json_with_text(arena, metadata, "resourceVersion", object.version);
    json_print(&body, json_with_key(arena, patch, "metadata", metadata));
    return orders_add(orders, ORDER_PATCH, object, buffer_finish(&body, arena));
}

struct report report_open(const struct view *view, const struct kueue_record *record)
{
    struct buffer now = {0};

    timestamp_write(&now, view->now);
    return (struct report){
        .arena = view->arena,
        .record = record,
        .now = buffer_finish(&now, view->arena),
        .status = json_unpack(view->arena, record->status),
    };
}

void report_set(struct report *report, const char *key, const struct json *value)
{
    struct arena *arena = report->arena;

    if (json_equal(json_get(report->status, key), value))
        return;
    value = value ? value : json_make(arena, JSON_NULL, NULL, 0);
    report->status = json_with_key(arena, report->status, key, value);
    report->patch = json_with_key(arena, report->patch, key, value);
}

void report_set_count(struct report *report, const char *key, int count)
{
    report_set(report, key, json_unpack(report->arena, arena_printf(report->arena, "%d", count)));
}

const char *report_text(const struct report *report, const char *type, const char *key)
{
    return text_in(find_item(json_get(report->status, "conditions"), "type", type), key);
}

bool report_is(const struct report *report, const char *type)
{
    return strcmp(report_text(report, type, "status"), "True") == 0;
}

static void write_condition(struct json_writer *json, const struct report *report, const char *type,
                            const char *status, const char *reason, const char *message)
{
    bool stays = strcmp(report_text(report, type, "status"), status) == 0;
    const char *since = report_text(report, type, "lastTransitionTime");

    json_open_object(json, NULL);
    json_write_string(json, "type", type);
    json_write_string(json, "status", status);
    json_write_string(json, "reason", reason);
    json_write_string(json, "message", message);
    json_write_string(json, "lastTransitionTime", stays && *since ? since : report->now);
    json_write_int(json, "observedGeneration", report->record->generation);
    json_close_object(json);
}

/* Cuts between two characters, so that the message comes back as it was sent. */
static const char *shorten(struct arena *arena, const char *message)
{
    size_t length = strnlen(message, MESSAGE_MAX);

    while (length > 0 && ((unsigned char)message[length] & 0xC0) == 0x80)
        length--;
    return arena_strndup(arena, message, length);
}

void report_say(struct report *report, const char *type, bool truth, const char *reason,
                const char *message)
{
    const struct json *one = json_first(json_get(report->status, "conditions"));
    struct buffer text = {0};
    struct json_writer json = {.out = &text};
    const char *status = truth ? "True" : "False";

    message = shorten(report->arena, message);
    json_open_array(&json, NULL);
    for (; one && strcmp(text_in(one, "type"), type) != 0; one = json_next(one))
        json_write_tree(&json, NULL, one);
    write_condition(&json, report, type, status, reason, message);
    for (one = json_next(one); one; one = json_next(one))
        json_write_tree(&json, NULL, one);
    json_close_array(&json);
    report_set(report, "conditions", tree_from(report->arena, &text));
}

void report_retract(struct report *report, const char *type, const char *reason,
                    const char *message)
{
    if (report_is(report, type))
        report_say(report, type, false, reason, message);
}

struct order *report_send(const struct report *report, struct orders *orders)
{
    if (!report->patch)
        return NULL;

    struct order *order = order_merge(orders, record_ref(&report->record->record),
                                      json_with_key(report->arena, NULL, "status", report->patch));

    order->subresource = "status";
    return order;
}
