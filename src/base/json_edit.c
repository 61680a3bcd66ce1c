#include "base/json_edit.h"

#include <string.h>

#include "base/arena.h"
#include "base/json.h"

static const struct json *first_of(const struct json *container, enum json_type type)
{
    return json_type(container) == type ? json_first(container) : NULL;
}

static struct json *copy_without(struct arena *arena, const struct json *object, const char *key)
{
    struct json *copy = json_make(arena, JSON_OBJECT, NULL, 0);

    for (const struct json *one = first_of(object, JSON_OBJECT); one; one = json_next(one)) {
        if (strcmp(json_key(one), key) != 0)
            json_append(copy, json_key(one), json_make_alias(arena, one));
    }
    return copy;
}

const struct json *json_without(struct arena *arena, const struct json *object, const char *key)
{
    return json_get(object, key) ? copy_without(arena, object, key) : object;
}

const struct json *json_with_key(struct arena *arena, const struct json *object, const char *key,
                                 const struct json *value)
{
    if (!value)
        return object;

    struct json *copy = copy_without(arena, object, key);

    json_append(copy, key, json_make_alias(arena, value));
    return copy;
}

const struct json *json_with_text(struct arena *arena, const struct json *object, const char *key,
                                  const char *text)
{
    return text ? json_with_key(arena, object, key, json_make(arena, JSON_STRING, text, 0))
                : object;
}

const struct json *json_with(struct arena *arena, const struct json *object, const char *path,
                             const struct json *value)
{
    size_t length = strcspn(path, ".");
    const char *key = arena_strndup(arena, path, length);

    if (value && path[length])
        value = json_with(arena, json_get(object, key), path + length + 1, value);
    return json_with_key(arena, object, key, value);
}

const struct json *json_without_at(struct arena *arena, const struct json *object, const char *path)
{
    size_t length = strcspn(path, ".");
    const char *key = arena_strndup(arena, path, length);

    if (!path[length])
        return json_without(arena, object, key);
    return json_with_key(arena, object, key,
                         json_without_at(arena, json_get(object, key), path + length + 1));
}

const struct json *json_overlaid(struct arena *arena, const struct json *base,
                                 const struct json *patch)
{
    if (json_type(base) != JSON_OBJECT || json_type(patch) != JSON_OBJECT)
        return patch ? patch : base;

    struct json *copy = json_make(arena, JSON_OBJECT, NULL, 0);

    for (const struct json *one = json_first(base); one; one = json_next(one)) {
        if (!json_get(patch, json_key(one)))
            json_append(copy, json_key(one), json_make_alias(arena, one));
    }
    for (const struct json *one = json_first(patch); one; one = json_next(one)) {
        const struct json *value = json_overlaid(arena, json_get(base, json_key(one)), one);

        if (json_type(one) != JSON_NULL)
            json_append(copy, json_key(one), json_make_alias(arena, value));
    }
    return copy;
}

const struct json *json_joined(struct arena *arena, const struct json *first,
                               const struct json *second)
{
    struct json *array = json_make(arena, JSON_ARRAY, NULL, 0);

    for (const struct json *one = first_of(first, JSON_ARRAY); one; one = json_next(one))
        json_append(array, NULL, json_make_alias(arena, one));
    for (const struct json *one = first_of(second, JSON_ARRAY); one; one = json_next(one))
        json_append(array, NULL, json_make_alias(arena, one));
    return array;
}
