#include "base/yaml.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/advice.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/json_scan.h"
#include "base/list.h"
#include "base/map.h"
#include "base/yaml_scalar.h"
#include "base/yaml_source.h"

enum {
    ALIASED_PER_BYTE = 10, /* A long file may use more aliases than a short one. */
    BYTES_PER_VALUE = 32,  /* Long text counts as that many values more. */
};

/* What has been built since the current object began. An alias counts as all that it stands for,
 * so the limits hold for the tree as its readers will walk it. */
struct usage {
    size_t values;
    size_t bytes;
    int depth; /* The deepest level reached. */
};

struct anchor {
    const struct json *value;
    struct usage usage; /* Of the value alone. */
};

struct builder {
    yaml_parser_t parser;
    yaml_event_t event; /* The current one. */
    struct yaml_source source;
    const struct yaml_handler *handler;
    struct error *err;

    struct arena *arena;
    struct map anchors;
    size_t anchors_defined;
    struct usage usage;
    size_t aliased; /* How many values all aliases so far have stood for. */
};

static struct json *build_value(struct builder *builder, int depth, bool is_list);

static int current_line(const struct builder *builder)
{
    return yaml_line_of(&builder->source, builder->event.start_mark);
}

static int advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return 0;
    return yaml_report_syntax(&builder->source, &builder->parser, builder->err);
}

/* Counts a value that begins at `depth`, and checks the limits. */
static int charge(struct builder *builder, struct usage cost, int depth)
{
    struct usage *usage = &builder->usage;
    int line = current_line(builder);

    usage->values += cost.values;
    usage->bytes += cost.bytes;
    if (usage->depth < depth + cost.depth)
        usage->depth = depth + cost.depth;
    if (usage->depth > YAML_DEPTH_MAX)
        return error_set(builder->err, "line %d: values are nested more than %d deep", line,
                         YAML_DEPTH_MAX);
    if (builder->aliased > YAML_ALIASED_MAX + ALIASED_PER_BYTE * builder->event.start_mark.index)
        return error_set(builder->err, "line %d: aliases stand for more than %d values", line,
                         YAML_ALIASED_MAX);
    if (usage->bytes > OBJECT_SIZE_MAX)
        return error_set(builder->err, "line %d: the object is larger than %zu MiB%s", line,
                         OBJECT_SIZE_MAX >> 20, builder->aliased ? " with its aliases" : "");
    return 0;
}

static struct json *build_alias(struct builder *builder, int depth)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    const struct anchor *anchor = map_get(&builder->anchors, name);

    if (!anchor) {
        error_set(builder->err, "line %d: the alias *%s has no complete anchor before it",
                  current_line(builder), name);
        return NULL;
    }
    builder->aliased += anchor->usage.values + anchor->usage.bytes / BYTES_PER_VALUE;
    if (charge(builder, anchor->usage, depth) < 0)
        return NULL;
    return json_make_alias(builder->arena, anchor->value);
}

static bool is_typed_by_spelling(const yaml_event_t *event)
{
    const char *tag = (const char *)event->data.scalar.tag;

    if (!tag)
        return event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return strcmp(tag, YAML_INT_TAG) == 0 || strcmp(tag, YAML_FLOAT_TAG) == 0 ||
           strcmp(tag, YAML_BOOL_TAG) == 0 || strcmp(tag, YAML_NULL_TAG) == 0;
}

static struct json *build_scalar(struct builder *builder, int depth)
{
    const yaml_event_t *event = &builder->event;
    size_t length = event->data.scalar.length;

    if (charge(builder, (struct usage){.values = 1, .bytes = length + 1}, depth) < 0)
        return NULL;

    char *text = arena_strndup(builder->arena, (const char *)event->data.scalar.value, length);

    if (is_typed_by_spelling(event))
        return yaml_scalar_resolve(builder->arena, text, current_line(builder));
    return json_make(builder->arena, JSON_STRING, text, current_line(builder));
}

static struct json *open_container(struct builder *builder, enum json_type type, int depth)
{
    if (charge(builder, (struct usage){.values = 1, .bytes = 2}, depth) < 0)
        return NULL;
    return json_make(builder->arena, type, NULL, current_line(builder));
}

/* Builds an item of a list in an arena of its own, which is kept only if it is still needed. */
static int offer_item(struct builder *builder, struct json *items, int depth)
{
    struct arena *outer = builder->arena;
    struct usage before = builder->usage;
    size_t anchors_before = builder->anchors_defined;

    builder->arena = arena_create();

    struct json *item = build_value(builder, depth, false);
    int taken = item ? builder->handler->item(builder->handler->context, item, builder->err) : -1;

    if (taken == 0)
        json_append(items, NULL, item);
    if (taken == 0 || builder->anchors_defined != anchors_before)
        arena_adopt(outer, builder->arena);
    else
        arena_destroy(builder->arena);
    builder->arena = outer;
    builder->usage.bytes = before.bytes;
    return taken < 0 ? -1 : 0;
}

static int add_item(struct builder *builder, struct json *array, int depth)
{
    struct json *item = build_value(builder, depth, false);

    if (!item)
        return -1;
    json_append(array, NULL, item);
    return 0;
}

static struct json *build_sequence(struct builder *builder, int depth, bool is_list)
{
    struct json *array = open_container(builder, JSON_ARRAY, depth);

    while (array && advance(builder) == 0) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return array;
        if ((is_list ? offer_item : add_item)(builder, array, depth + 1) < 0)
            break;
    }
    return NULL;
}

/* A mapping under construction. */
struct mapping {
    struct json *object;
    struct map members;
    struct list merged; /* The values of its `<<` keys. */
};

static int add_member(struct builder *builder, struct mapping *mapping, int depth)
{
    int line = current_line(builder);
    bool plain = builder->event.type == YAML_SCALAR_EVENT && is_typed_by_spelling(&builder->event);
    const struct json *key_value = build_value(builder, depth, false);

    if (!key_value)
        return -1;

    const char *key = json_scalar_text(builder->arena, key_value);

    /* Indented with no-break spaces, a key would silently belong to another mapping. */
    if ((!key || (plain && strstr(key, NO_BREAK_SPACE))) && yaml_advice_on(&builder->source, line))
        return error_set(builder->err, "line %d: %s", line, yaml_advice_on(&builder->source, line));
    if (!key)
        return error_set(builder->err, "line %d: a key must be text", line);
    if (map_get(&mapping->members, key))
        return error_set(builder->err, "line %d: the key \"%s\" is given twice%s", line, key,
                         depth == 1 ? "; is a --- missing between two objects?" : "");
    if (advance(builder) < 0)
        return -1;

    bool is_list = depth == 1 && builder->handler->item && strcmp(key, "items") == 0;
    struct json *value = build_value(builder, depth, is_list);

    if (!value)
        return -1;
    if (plain && strcmp(key, "<<") == 0) {
        list_add(&mapping->merged, value);
        return 0;
    }
    map_put(&mapping->members, key, value);
    json_append(mapping->object, key, value);
    return 0;
}

/* Adds the members of `source` that the mapping lacks. */
static int merge_object(struct builder *builder, struct mapping *mapping, const struct json *source)
{
    if (json_type(source) != JSON_OBJECT)
        return error_set(builder->err, "line %d: << takes a mapping, or a list of them",
                         json_line(mapping->object));
    for (const struct json *member = json_first(source); member; member = json_next(member)) {
        if (map_get(&mapping->members, json_key(member)))
            continue;

        struct json *copy = json_make_alias(builder->arena, member);

        map_put(&mapping->members, json_key(member), copy);
        json_append(mapping->object, json_key(member), copy);
    }
    return 0;
}

static int merge(struct builder *builder, struct mapping *mapping, const struct json *value)
{
    if (json_type(value) != JSON_ARRAY)
        return merge_object(builder, mapping, value);
    for (const struct json *source = json_first(value); source; source = json_next(source)) {
        if (merge_object(builder, mapping, source) < 0)
            return -1;
    }
    return 0;
}

static int fill_mapping(struct builder *builder, struct mapping *mapping, int depth)
{
    for (;;) {
        if (advance(builder) < 0)
            return -1;
        if (builder->event.type == YAML_MAPPING_END_EVENT)
            break;
        if (add_member(builder, mapping, depth + 1) < 0)
            return -1;
    }
    for (size_t i = 0; i < mapping->merged.count; i++) {
        if (merge(builder, mapping, mapping->merged.items[i]) < 0)
            return -1;
    }
    return 0;
}

static struct json *build_mapping(struct builder *builder, int depth)
{
    struct mapping mapping = {.object = open_container(builder, JSON_OBJECT, depth)};
    int rc = mapping.object ? fill_mapping(builder, &mapping, depth) : -1;

    map_clear(&mapping.members, NULL);
    list_free(&mapping.merged);
    return rc < 0 ? NULL : mapping.object;
}

static struct json *build_content(struct builder *builder, int depth, bool is_list)
{
    switch (builder->event.type) {
    case YAML_ALIAS_EVENT:
        return build_alias(builder, depth);
    case YAML_SEQUENCE_START_EVENT:
        return build_sequence(builder, depth, is_list);
    case YAML_MAPPING_START_EVENT:
        return build_mapping(builder, depth);
    default:
        return build_scalar(builder, depth);
    }
}

static const yaml_char_t *anchor_of(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return event->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return event->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT:
        return event->data.mapping_start.anchor;
    default:
        return NULL;
    }
}

/* Builds the value that begins with the current event, and stops on its last event. */
static struct json *build_value(struct builder *builder, int depth, bool is_list)
{
    const char *name = arena_strdup(builder->arena, (const char *)anchor_of(&builder->event));
    struct usage before = builder->usage;

    if (!name)
        return build_content(builder, depth, is_list);
    builder->usage.depth = depth;

    struct json *value = build_content(builder, depth, is_list);
    struct anchor anchor = {
        .value = value,
        .usage = {.values = builder->usage.values - before.values,
                  .bytes = builder->usage.bytes - before.bytes,
                  .depth = builder->usage.depth - depth},
    };

    if (builder->usage.depth < before.depth)
        builder->usage.depth = before.depth;
    map_put(&builder->anchors, name, arena_copy(builder->arena, &anchor, 1, sizeof(anchor)));
    builder->anchors_defined++;
    return value;
}

/* Builds the next document that is not empty. `*root` is NULL when there is none. */
static int next_document(struct builder *builder, const struct json **root)
{
    *root = NULL;
    while (advance(builder) == 0) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return 0;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        map_clear(&builder->anchors, NULL);
        builder->usage = (struct usage){0};

        const struct json *value = advance(builder) == 0 ? build_value(builder, 0, false) : NULL;

        if (!value)
            break;
        if (json_type(value) != JSON_NULL) {
            *root = value;
            return 0;
        }
    }
    return -1;
}

static void builder_open(struct builder *builder)
{
    if (!yaml_parser_initialize(&builder->parser))
        must_have(NULL);
    yaml_parser_set_input_string(&builder->parser, (const unsigned char *)builder->source.text,
                                 builder->source.length);
}

static void builder_close(struct builder *builder)
{
    map_clear(&builder->anchors, NULL);
    yaml_event_delete(&builder->event);
    yaml_parser_delete(&builder->parser);
}

int yaml_read(const char *text, size_t length, int first_line, const struct yaml_handler *handler,
              struct error *err)
{
    struct builder builder = {.source = {text, length, first_line},
                              .handler = handler,
                              .err = err,
                              .arena = arena_create()};
    const struct json *root = NULL;
    int rc = 0;

    builder_open(&builder);
    do {
        arena_reset(builder.arena);
        rc = next_document(&builder, &root);
    } while (root && (rc = handler->document(handler->context, root, err)) == 0);
    builder_close(&builder);
    arena_destroy(builder.arena);
    return rc;
}

const struct json *yaml_parse(struct arena *arena, const char *text, size_t length,
                              struct error *err)
{
    const struct yaml_handler none = {0};
    struct builder builder = {
        .source = {text, length, 1}, .handler = &none, .err = err, .arena = arena};
    const struct json *root = NULL;
    const struct json *second = NULL;

    builder_open(&builder);

    int rc = next_document(&builder, &root);

    if (root)
        rc = next_document(&builder, &second);
    if (second)
        rc = error_set(err, "line %d: a second document begins, and only one is expected",
                       json_line(second));
    builder_close(&builder);
    if (rc < 0)
        return NULL;
    return root ? root : json_make(arena, JSON_NULL, NULL, 1);
}
