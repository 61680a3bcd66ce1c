#include "api/selectors.h"

#include <string.h>

#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"

/* In the order of enum match. Selectors of labels have only the first four. */
static const char *const node_operators[] = {"In", "NotIn", "Exists", "DoesNotExist",
                                             "Gt", "Lt",    NULL};
static const char *const label_operators[] = {"In", "NotIn", "Exists", "DoesNotExist", NULL};
static const char *const field_operators[] = {"In", "NotIn", NULL};

struct parts parts_in(const struct reading *reading, struct arena *arena)
{
    return (struct parts){reading->fields, reading->store->strings, arena};
}

const char *parts_intern(const struct parts *parts, const char *text)
{
    return intern(parts->strings, parts->arena, text);
}

struct labels labels_read(const struct reading *reading, const struct label *implied, size_t count)
{
    struct label *items =
        arena_alloc(reading->fields->scratch, json_count(reading->labels) + count, sizeof(*items));
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        if (!json_get(reading->labels, implied[i].key))
            items[used++] = implied[i];
    }
    for (const struct json *one = json_first(reading->labels); one; one = json_next(one))
        items[used++] = (struct label){json_key(one), value_text(reading->fields, one)};
    return labels_make(reading->store->strings, reading->record->arena, items, used);
}

const char *const *texts_read(const struct parts *parts, const struct json *array)
{
    const char **texts = arena_alloc(parts->arena, json_count(array), sizeof(*texts));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one))
        texts[count++] = parts_intern(parts, value_text(parts->fields, one));
    return texts;
}

struct requirement requirement_of(const struct parts *parts, const char *key, enum match match,
                                  const char *value)
{
    const char *interned = parts_intern(parts, value);

    return (struct requirement){
        .key = parts_intern(parts, key),
        .match = match,
        .values = arena_copy(parts->arena, &interned, 1, sizeof(interned)),
        .value_count = 1,
    };
}

static void check_values(struct fields *fields, const struct json *expression,
                         struct requirement *requirement)
{
    const char *name = node_operators[requirement->match];
    size_t count = requirement->value_count;

    if (requirement->match == MATCH_IN || requirement->match == MATCH_NOT_IN) {
        if (count == 0)
            fields_fail(fields, expression, "%s needs values", name);
    } else if (requirement->match == MATCH_GREATER || requirement->match == MATCH_LESS) {
        if (count != 1 || !label_number(requirement->values[0], &requirement->bound))
            fields_fail(fields, expression, "%s needs one value that is a whole number", name);
    } else if (count > 0) {
        fields_fail(fields, expression, "%s takes no values", name);
    }
}

static struct requirement read_expression(const struct parts *parts, const struct json *expression,
                                          const char *const *operators)
{
    struct fields *fields = parts->fields;
    const struct json *values = field_array(fields, expression, "values");
    struct requirement requirement = {
        .key = parts_intern(parts, field_needed(fields, expression, "key")),
        .values = texts_read(parts, values),
        .value_count = json_count(values),
    };

    field_needed(fields, expression, "operator");
    requirement.match = (enum match)field_word(fields, expression, "operator", operators, MATCH_IN);
    check_values(fields, expression, &requirement);
    return requirement;
}

/* A key in the wrong place would silently leave a selector that matches everything, or nothing. */
static void check_keys(struct fields *fields, const struct json *selector, const char *first,
                       const char *second)
{
    for (const struct json *one = json_first(selector); one; one = json_next(one)) {
        const char *key = json_key(one);

        if (key && strcmp(key, first) != 0 && strcmp(key, second) != 0)
            fields_fail(fields, one, "expected only %s and %s here", first, second);
    }
}

static struct selector read_selector(const struct parts *parts, const struct json *map,
                                     const struct json *expressions)
{
    struct requirement *items =
        arena_alloc(parts->arena, json_count(map) + json_count(expressions), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(map); one; one = json_next(one))
        items[count++] =
            requirement_of(parts, json_key(one), MATCH_IN, value_text(parts->fields, one));
    for (const struct json *one = json_first(expressions); one; one = json_next(one))
        items[count++] = read_expression(parts, one, label_operators);
    return (struct selector){.items = items, .count = count};
}

struct selector label_selector_read(const struct parts *parts, const struct json *selector)
{
    if (!selector)
        return (struct selector){.matches_nothing = true};
    check_keys(parts->fields, selector, "matchLabels", "matchExpressions");
    return read_selector(parts, field_object(parts->fields, selector, "matchLabels"),
                         field_objects(parts->fields, selector, "matchExpressions"));
}

struct selector namespace_selector_read(const struct parts *parts, const struct json *selector)
{
    struct selector result = label_selector_read(parts, selector);
    struct requirement *items =
        arena_copy(parts->arena, result.items, result.count, sizeof(*items));

    for (size_t i = 0; i < result.count; i++) {
        if (strcmp(items[i].key, "kubernetes.io/metadata.name") == 0)
            items[i].key = NULL;
    }
    result.items = items;
    return result;
}

struct selector node_term_read(const struct parts *parts, const struct json *term)
{
    const struct json *by_label = field_objects(parts->fields, term, "matchExpressions");
    const struct json *by_field = field_objects(parts->fields, term, "matchFields");
    struct requirement *items =
        arena_alloc(parts->arena, json_count(by_label) + json_count(by_field), sizeof(*items));
    size_t count = 0;

    check_keys(parts->fields, term, "matchExpressions", "matchFields");
    for (const struct json *one = json_first(by_label); one; one = json_next(one))
        items[count++] = read_expression(parts, one, node_operators);
    for (const struct json *one = json_first(by_field); one; one = json_next(one)) {
        items[count] = read_expression(parts, one, field_operators);
        if (strcmp(items[count].key, "metadata.name") != 0)
            fields_fail(parts->fields, json_get(one, "key"), "the only field is metadata.name");
        items[count++].key = NULL;
    }
    return (struct selector){.items = items, .count = count, .matches_nothing = count == 0};
}

struct node_choice node_choice_read(const struct parts *parts, const struct json *selector,
                                    const char *what)
{
    const struct json *array = field_objects(parts->fields, selector, "nodeSelectorTerms");
    struct selector *terms = arena_alloc(parts->arena, json_count(array), sizeof(*terms));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one))
        terms[count++] = node_term_read(parts, one);
    return (struct node_choice){.what = what, .terms = terms, .term_count = count};
}

struct node_choice node_labels_read(const struct parts *parts, const struct json *map,
                                    const char *what)
{
    struct selector term = read_selector(parts, map, NULL);

    return (struct node_choice){
        .what = what,
        .terms = arena_copy(parts->arena, &term, 1, sizeof(term)),
        .term_count = 1,
    };
}
