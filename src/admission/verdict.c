/* Builds a verdict, and its JSON patch (RFC 6902). */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "admission/admission.h"
#include "base/arena.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/json_writer.h"

void verdict_refuse(struct verdict *verdict, const char *format, ...)
{
    va_list args;

    if (verdict->refusal)
        return;
    va_start(args, format);
    verdict->refusal = arena_vprintf(verdict->review->arena, format, args);
    va_end(args);
}

void verdict_warn(struct verdict *verdict, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    list_add(&verdict->warnings, arena_vprintf(verdict->review->arena, format, args));
    va_end(args);
}

static void add_operation(struct verdict *verdict, const char *operation, const char *pointer,
                          const char *value)
{
    struct json_writer json = {.out = &verdict->patch, .after_value = verdict->patch.length > 0};

    json_open_object(&json, NULL);
    json_write_string(&json, "op", operation);
    json_write_string(&json, "path", pointer);
    if (value)
        json_write_raw(&json, "value", value);
    json_close_object(&json);
}

static const char *pointer_to(const struct verdict *verdict, const char *parent, const char *key)
{
    struct buffer pointer = {0};

    buffer_printf(&pointer, "%s/", parent);
    for (const char *letter = key; *letter; letter++) {
        if (*letter == '~' || *letter == '/')
            buffer_add(&pointer, *letter == '~' ? "~0" : "~1");
        else
            buffer_add_bytes(&pointer, letter, 1);
    }
    return buffer_finish(&pointer, verdict->review->arena);
}

static const struct json *child_of(const struct json *value, const char *step)
{
    if (json_type(value) != JSON_ARRAY)
        return json_get(value, step);

    const struct json *item = json_first(value);

    for (long index = strtol(step, NULL, 10); item && index > 0; index--)
        item = json_next(item);
    return item;
}

/* Adds `empty` at a place where the reviewed object has nothing, unless the patch has done so. */
static void make_once(struct verdict *verdict, const char *pointer, const char *empty)
{
    if (!map_put(&verdict->made, pointer, verdict))
        add_operation(verdict, "add", pointer, empty);
}

/* Returns what the reviewed object has at `pointer`, or NULL. */
static const struct json *walk(struct verdict *verdict, const char *pointer, bool make_missing)
{
    struct arena *arena = verdict->review->arena;
    const struct json *value = verdict->review->object;

    for (const char *slash = pointer; *slash;) {
        const char *step = slash + 1;

        slash = step + strcspn(step, "/");
        value = child_of(value, arena_strndup(arena, step, (size_t)(slash - step)));
        if (!value && make_missing)
            make_once(verdict, arena_strndup(arena, pointer, (size_t)(slash - pointer)), "{}");
    }
    return value;
}

void verdict_set(struct verdict *verdict, const char *parent, const char *key, const char *value)
{
    const char *pointer = pointer_to(verdict, parent, key);

    walk(verdict, parent, true);
    add_operation(verdict, "add", pointer, value);
    map_put(&verdict->made, pointer, verdict);
}

void verdict_set_text(struct verdict *verdict, const char *parent, const char *key,
                      const char *text)
{
    struct buffer value = {0};

    escape_json(&value, text);
    verdict_set(verdict, parent, key, buffer_text(&value));
    buffer_free(&value);
}

void verdict_append(struct verdict *verdict, const char *parent, const char *key, const char *value)
{
    const char *array = pointer_to(verdict, parent, key);

    if (!json_get(walk(verdict, parent, true), key))
        make_once(verdict, array, "[]");
    add_operation(verdict, "add", pointer_to(verdict, array, "-"), value);
}

void verdict_remove(struct verdict *verdict, const char *parent, const char *key)
{
    if (json_get(walk(verdict, parent, false), key))
        add_operation(verdict, "remove", pointer_to(verdict, parent, key), NULL);
}
