#include "support/sim/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/json.h"

const struct json *tree_of(struct arena *arena, const char *format, ...)
{
    const struct json *tree;
    struct error err;
    va_list args;
    char *text;

    va_start(args, format);
    text = arena_vprintf(arena, format, args);
    va_end(args);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    tree = json_parse(arena, text, strlen(text), &err);
    if (!tree) {
        (void)fprintf(stderr, "%s: %s\n", err.message, text);
        abort();
    }
    return tree;
}

const struct json *tree_with(struct arena *arena, const struct json *object, const char *key,
                             const struct json *value)
{
    struct json *changed = json_make(arena, JSON_OBJECT, NULL, 0);
    const struct json *member = json_type(object) == JSON_OBJECT ? json_first(object) : NULL;
    bool found = false;

    for (; member; member = json_next(member)) {
        bool chosen = strcmp(json_key(member), key) == 0;

        if (!chosen || value)
            json_append(changed, json_key(member), json_make_alias(arena, chosen ? value : member));
        found |= chosen;
    }
    if (!found && value)
        json_append(changed, key, json_make_alias(arena, value));
    return changed;
}

/* Returns `tree` with `value` where `pointer` leads, or with NULL nothing. */
static const struct json *put_at(struct arena *arena, const struct json *tree, const char *pointer,
                                 const struct json *value)
{
    if (!*pointer)
        return value;

    size_t length = strcspn(++pointer, "/");
    const char *key = arena_strndup(arena, pointer, length);

    if (!tree)
        abort();
    if (json_type(tree) == JSON_OBJECT)
        return tree_with(arena, tree, key,
                         put_at(arena, json_get(tree, key), pointer + length, value));

    struct json *array = json_make(arena, JSON_ARRAY, NULL, 0);
    long index = strtol(key, NULL, 10);

    for (const struct json *item = json_first(tree); item; item = json_next(item), index--) {
        const struct json *kept = index ? item : put_at(arena, item, pointer + length, value);

        if (kept)
            json_append(array, NULL, json_make_alias(arena, kept));
    }
    return array;
}

const struct json *tree_patch(struct arena *arena, const struct json *target,
                              const struct json *steps)
{
    for (const struct json *step = json_first(steps); step; step = json_next(step))
        target = put_at(arena, target, tree_text(step, "path"), json_get(step, "value"));
    return target;
}

static const struct json *find_condition(const struct json *conditions, const struct json *like)
{
    const struct json *condition = json_first(conditions);

    while (condition && !tree_is(condition, "type", tree_text(like, "type")))
        condition = json_next(condition);
    return condition;
}

static const struct json *merge_conditions(struct arena *arena, const struct json *target,
                                           const struct json *patch)
{
    struct json *merged = json_make(arena, JSON_ARRAY, NULL, 0);

    for (const struct json *old = json_first(target); old; old = json_next(old)) {
        const struct json *change = find_condition(patch, old);

        json_append(merged, NULL,
                    json_make_alias(arena, change ? tree_merge(arena, old, change, false) : old));
    }
    for (const struct json *added = json_first(patch); added; added = json_next(added)) {
        if (!find_condition(target, added))
            json_append(merged, NULL, json_make_alias(arena, added));
    }
    return merged;
}

const struct json *tree_merge(struct arena *arena, const struct json *target,
                              const struct json *patch, bool strategic)
{
    if (json_type(patch) != JSON_OBJECT)
        return json_type(patch) == JSON_NULL ? NULL : patch;
    if (json_type(target) != JSON_OBJECT)
        target = json_make(arena, JSON_OBJECT, NULL, 0);
    for (const struct json *change = json_first(patch); change; change = json_next(change)) {
        const char *key = json_key(change);
        const struct json *old = json_get(target, key);

        if (strategic && json_type(change) == JSON_ARRAY && strcmp(key, "conditions") == 0)
            target = tree_with(arena, target, key, merge_conditions(arena, old, change));
        else
            target = tree_with(arena, target, key, tree_merge(arena, old, change, strategic));
    }
    return target;
}

const char *tree_print(struct arena *arena, const struct json *value)
{
    struct buffer text = {0};

    json_print(&text, value);
    return buffer_finish(&text, arena);
}

const char *tree_text(const struct json *object, const char *path)
{
    const char *text = json_string(json_at(object, path));

    return text ? text : "";
}

bool tree_is(const struct json *object, const char *path, const char *text)
{
    return strcmp(tree_text(object, path), text) == 0;
}
