#include "base/json_build.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"

const struct json *json_of_text(struct arena *arena, const char *text)
{
    return text ? json_make(arena, JSON_STRING, text, 0) : NULL;
}

const struct json *json_of_int(struct arena *arena, int64_t number)
{
    return json_make_number(arena, (double)number, arena_printf(arena, "%" PRId64, number), 0);
}

struct json *json_of_pairs(struct arena *arena, ...)
{
    struct json *object = json_make(arena, JSON_OBJECT, NULL, 0);
    va_list args;

    va_start(args, arena);
    for (const char *key; (key = va_arg(args, const char *));) {
        const char *value = va_arg(args, const char *);

        if (value)
            json_append(object, key, json_make(arena, JSON_STRING, value, 0));
    }
    va_end(args);
    return object;
}

const struct json *json_of_item(struct arena *arena, const struct json *item)
{
    struct json *array = json_make(arena, JSON_ARRAY, NULL, 0);

    json_add(arena, array, NULL, item);
    return array;
}

void json_add(struct arena *arena, struct json *container, const char *key,
              const struct json *value)
{
    if (value)
        json_append(container, key, json_make_alias(arena, value));
}

const char *json_pack(struct arena *arena, const struct json *value)
{
    struct buffer text = {0};

    if (!value)
        return NULL;
    json_print(&text, value);
    return buffer_finish(&text, arena);
}

const struct json *json_unpack(struct arena *arena, const char *text)
{
    struct error err;

    return text ? json_parse(arena, text, strlen(text), &err) : NULL;
}
