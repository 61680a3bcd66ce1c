/* A `struct json` is a cJSON node, and no other file knows it. A built node keeps its line in
 * `valueint`, and the spelling of a number or boolean in `valuestring`. */
#include "base/json.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/escape.h"
#include "base/json_scan.h"
#include "base/list.h"
#include "base/map.h"

_Static_assert(JSON_DEPTH_MAX == CJSON_NESTING_LIMIT, "the limit is cJSON's");

/* Above this, a double no longer tells neighbouring whole numbers apart. */
#define LARGEST_EXACT 9007199254740991.0

/* Up to this many members, comparing each pair of keys is cheaper than a map. */
enum {
    FEW_MEMBERS = 24
};

/* cJSON's allocator takes no context. This is set only during a call of its parser. */
static _Thread_local struct arena *parsing_into;

static const cJSON *node_of(const struct json *value)
{
    return (const cJSON *)value;
}

static void *allocate(size_t size)
{
    return arena_take(parsing_into, size, 1);
}

static void leave_to_arena(void *pointer)
{
    (void)pointer;
}

const struct json *json_parse_prefix(struct arena *arena, const char *text, size_t length,
                                     size_t *used)
{
    cJSON_Hooks hooks = {.malloc_fn = allocate, .free_fn = leave_to_arena};
    const char *end = text;

    cJSON_InitHooks(&hooks);
    parsing_into = arena;

    const cJSON *root = cJSON_ParseWithLengthOpts(text, length, &end, false);

    parsing_into = NULL;
    *used = (size_t)(end - text);
    return (const struct json *)root;
}

const struct json *json_parse(struct arena *arena, const char *text, size_t length,
                              struct error *err)
{
    size_t used = 0;
    const struct json *root = json_parse_prefix(arena, text, length, &used);
    struct json_scan rest = json_scan_start(text + used, length - used);

    if (root && json_scan_peek(&rest) < 0)
        return root;
    error_set(err, "line %d: not valid JSON", 1 + count_lines(text, root ? rest.at : text + used));
    return NULL;
}

enum json_type json_type(const struct json *value)
{
    switch (value ? node_of(value)->type : cJSON_NULL) {
    case cJSON_False:
    case cJSON_True:
        return JSON_BOOL;
    case cJSON_Number:
        return JSON_NUMBER;
    case cJSON_String:
        return JSON_STRING;
    case cJSON_Array:
        return JSON_ARRAY;
    case cJSON_Object:
        return JSON_OBJECT;
    default:
        return JSON_NULL;
    }
}

static const struct json *find_member(const struct json *object, const char *key, size_t length)
{
    if (json_type(object) != JSON_OBJECT)
        return NULL;
    for (const cJSON *member = node_of(object)->child; member; member = member->next) {
        const char *name = member->string;

        if ((length == 0 || name[0] == key[0]) && strncmp(name, key, length) == 0 && !name[length])
            return member->type == cJSON_NULL ? NULL : (const struct json *)member;
    }
    return NULL;
}

const struct json *json_get(const struct json *object, const char *key)
{
    if (json_type(object) != JSON_OBJECT)
        return NULL;
    for (const cJSON *member = node_of(object)->child; member; member = member->next) {
        if (member->string[0] == key[0] && strcmp(member->string, key) == 0)
            return member->type == cJSON_NULL ? NULL : (const struct json *)member;
    }
    return NULL;
}

const struct json *json_at(const struct json *object, const char *path)
{
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(path, '.')) {
        object = find_member(object, path, (size_t)(dot - path));
        path = dot + 1;
    }
    return json_get(object, path);
}

const struct json *json_first(const struct json *container)
{
    return container ? (const struct json *)node_of(container)->child : NULL;
}

const struct json *json_next(const struct json *value)
{
    return value ? (const struct json *)node_of(value)->next : NULL;
}

size_t json_index(const struct json *container, const struct json *child)
{
    size_t index = 0;

    for (const struct json *item = json_first(container); item != child; item = json_next(item))
        index++;
    return index;
}

size_t json_count(const struct json *container)
{
    return json_index(container, NULL);
}

const char *json_key(const struct json *member)
{
    return member ? node_of(member)->string : NULL;
}

const char *json_string(const struct json *value)
{
    return json_type(value) == JSON_STRING ? node_of(value)->valuestring : NULL;
}

bool json_is_true(const struct json *value)
{
    return value && node_of(value)->type == cJSON_True;
}

bool json_int(const struct json *value, int64_t *number)
{
    if (json_type(value) != JSON_NUMBER)
        return false;

    double real = node_of(value)->valuedouble;

    if (fabs(real) > LARGEST_EXACT || real != floor(real))
        return false;
    *number = (int64_t)real;
    return true;
}

static const char *number_text(struct arena *arena, const struct json *value)
{
    double real = node_of(value)->valuedouble;
    int64_t whole = 0;

    if (json_int(value, &whole))
        return arena_printf(arena, "%lld", (long long)whole);

    const char *text = arena_printf(arena, "%.15g", real);

    return isfinite(real) && strtod(text, NULL) == real ? text : NULL;
}

const char *json_scalar_text(struct arena *arena, const struct json *value)
{
    enum json_type type = json_type(value);

    if (type != JSON_STRING && type != JSON_BOOL && type != JSON_NUMBER)
        return NULL;
    if (node_of(value)->valuestring)
        return node_of(value)->valuestring;
    if (type == JSON_NUMBER)
        return number_text(arena, value);
    return json_is_true(value) ? "true" : "false";
}

static void print_children(struct buffer *out, const struct json *container)
{
    for (const struct json *child = json_first(container); child; child = json_next(child)) {
        if (child != json_first(container))
            buffer_add(out, ",");
        if (json_type(container) == JSON_OBJECT) {
            escape_json(out, json_key(child));
            buffer_add(out, ":");
        }
        json_print(out, child);
    }
}

static void print_number(struct buffer *out, double number)
{
    size_t start = out->length;

    if (!isfinite(number)) {
        buffer_add(out, "null");
        return;
    }
    /* With all 17 digits, a request for 0.1 CPUs would be rounded up to 101m. */
    buffer_printf(out, "%.15g", number);
    if (strtod(buffer_text(out) + start, NULL) != number || fabs(number) >= 1e15) {
        out->length = start;
        buffer_printf(out, "%.17g", number);
    }
}

bool json_equal(const struct json *a, const struct json *b)
{
    return a && b ? cJSON_Compare(node_of(a), node_of(b), true) : a == b;
}

void json_print(struct buffer *out, const struct json *value)
{
    switch (json_type(value)) {
    case JSON_NULL:
        buffer_add(out, "null");
        break;
    case JSON_BOOL:
        buffer_add(out, json_is_true(value) ? "true" : "false");
        break;
    case JSON_NUMBER:
        print_number(out, node_of(value)->valuedouble);
        break;
    case JSON_STRING:
        escape_json(out, json_string(value));
        break;
    case JSON_ARRAY:
        buffer_add(out, "[");
        print_children(out, value);
        buffer_add(out, "]");
        break;
    case JSON_OBJECT:
        buffer_add(out, "{");
        print_children(out, value);
        buffer_add(out, "}");
        break;
    }
}

static const cJSON *repeated_among_many(const cJSON *object)
{
    struct map seen = {0};
    cJSON *member = object->child;

    while (member && !map_put(&seen, member->string, member))
        member = member->next;
    map_clear(&seen, NULL);
    return member;
}

static const cJSON *repeated_member(const cJSON *object)
{
    size_t count = 0;

    for (const cJSON *member = object->child; member; member = member->next) {
        if (++count > FEW_MEMBERS)
            return repeated_among_many(object);
        for (const cJSON *earlier = object->child; earlier != member; earlier = earlier->next) {
            if (earlier->string[0] == member->string[0] &&
                strcmp(earlier->string, member->string) == 0)
                return member;
        }
    }
    return NULL;
}

const struct json *json_find_duplicate(const struct json *root)
{
    const struct json *found = NULL;

    if (json_type(root) == JSON_OBJECT)
        found = (const struct json *)repeated_member(node_of(root));
    for (const struct json *child = json_first(root); child && !found; child = json_next(child)) {
        if (json_first(child))
            found = json_find_duplicate(child);
    }
    return found;
}

bool json_trace(const struct json *root, const struct json *target, struct list *steps)
{
    if (root == target)
        return true;
    for (const struct json *child = json_first(root); child; child = json_next(child)) {
        list_add(steps, (void *)child);
        if (json_trace(child, target, steps))
            return true;
        list_pop(steps);
    }
    return false;
}

int json_line(const struct json *built)
{
    return node_of(built)->valueint;
}

static struct json *make_node(struct arena *arena, int type, const char *text, int line)
{
    cJSON node = {.type = type, .valuestring = (char *)text, .valueint = line};

    return arena_copy(arena, &node, 1, sizeof(node));
}

struct json *json_make(struct arena *arena, enum json_type type, const char *text, int line)
{
    static const int types[] = {
        [JSON_NULL] = cJSON_NULL,     [JSON_BOOL] = cJSON_False,  [JSON_NUMBER] = cJSON_Number,
        [JSON_STRING] = cJSON_String, [JSON_ARRAY] = cJSON_Array, [JSON_OBJECT] = cJSON_Object,
    };

    return make_node(arena, types[type], text, line);
}

struct json *json_make_bool(struct arena *arena, bool truth, const char *spelling, int line)
{
    return make_node(arena, truth ? cJSON_True : cJSON_False, spelling, line);
}

struct json *json_make_number(struct arena *arena, double number, const char *spelling, int line)
{
    struct json *value = make_node(arena, cJSON_Number, spelling, line);

    ((cJSON *)value)->valuedouble = number;
    return value;
}

struct json *json_make_alias(struct arena *arena, const struct json *original)
{
    cJSON node = *node_of(original);

    node.next = NULL;
    node.prev = NULL;
    node.string = NULL;
    return arena_copy(arena, &node, 1, sizeof(node));
}

void json_append(struct json *container, const char *key, struct json *value)
{
    cJSON *parent = (cJSON *)container;
    cJSON *node = (cJSON *)value;

    node->string = (char *)key;
    if (parent->child)
        parent->child->prev->next = node;
    else
        parent->child = node;
    parent->child->prev = node; /* The first child points back to the last, as in cJSON's trees. */
}
