#include "model/labels.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"

static uint64_t digest_bit(const char *key, const char *value)
{
    return UINT64_C(1) << ((strings_hash(key) * 31U + strings_hash(value)) % 64);
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct label *)a)->key, ((const struct label *)b)->key);
}

static void drop_labels(void *first)
{
    for (const struct label *label = first; label->key; label++) {
        strings_drop(label->key);
        strings_drop(label->value);
    }
}

struct labels labels_make(struct strings *strings, struct arena *arena, const struct label *items,
                          size_t count)
{
    if (count == 0)
        return (struct labels){0};

    struct label *held = arena_alloc(arena, count + 1, sizeof(*held)); /* Ends with a NULL key. */
    struct labels labels = {.items = held, .count = count};

    for (size_t i = 0; i < count; i++) {
        held[i].key = strings_hold(strings, items[i].key);
        held[i].value = strings_hold(strings, items[i].value ? items[i].value : "");
        labels.digest |= digest_bit(held[i].key, held[i].value);
    }
    qsort(held, count, sizeof(*held), compare_keys);
    arena_defer(arena, drop_labels, held);
    return labels;
}

const char *labels_get(const struct labels *labels, const char *key)
{
    for (size_t i = 0; i < labels->count; i++) {
        if (labels->items[i].key == key)
            return labels->items[i].value;
    }
    return NULL;
}

const char *labels_find(const struct labels *labels, const char *key)
{
    if (labels->count == 0)
        return NULL;

    const struct label *found = bsearch(&(struct label){.key = key}, labels->items, labels->count,
                                        sizeof(*found), compare_keys);

    return found ? found->value : NULL;
}

bool labels_equal(const struct labels *a, const struct labels *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (a->items[i].key != b->items[i].key || a->items[i].value != b->items[i].value)
            return false;
    }
    return true;
}

bool labels_include(const struct labels *all, const struct labels *some)
{
    for (size_t i = 0; i < some->count; i++) {
        if (labels_get(all, some->items[i].key) != some->items[i].value)
            return false;
    }
    return true;
}

bool label_number(const char *value, int64_t *number)
{
    char *end;

    if (!value)
        return false;
    errno = 0;
    *number = strtoll(value, &end, 10);
    return errno == 0 && end != value && *end == '\0';
}

static bool is_listed(const struct requirement *requirement, const char *value)
{
    for (size_t i = 0; value && i < requirement->value_count; i++) {
        if (requirement->values[i] == value)
            return true;
    }
    return false;
}

static bool is_met(const struct requirement *requirement, const char *value)
{
    int64_t number;

    switch (requirement->match) {
    case MATCH_IN:
        return is_listed(requirement, value);
    case MATCH_NOT_IN:
        return !is_listed(requirement, value);
    case MATCH_EXISTS:
        return value != NULL;
    case MATCH_DOES_NOT_EXIST:
        return value == NULL;
    case MATCH_GREATER:
        return label_number(value, &number) && number > requirement->bound;
    case MATCH_LESS:
        return label_number(value, &number) && number < requirement->bound;
    }
    return false;
}

bool selector_matches(const struct selector *selector, const struct labels *labels,
                      const char *name)
{
    for (size_t i = 0; i < selector->count; i++) {
        const struct requirement *requirement = &selector->items[i];

        if (!is_met(requirement, requirement->key ? labels_get(labels, requirement->key) : name))
            return false;
    }
    return !selector->matches_nothing;
}

uint64_t selector_digest(const struct selector *selector)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < selector->count; i++) {
        const struct requirement *requirement = &selector->items[i];

        if (requirement->key && requirement->match == MATCH_IN && requirement->value_count == 1)
            digest |= digest_bit(requirement->key, requirement->values[0]);
    }
    return digest;
}

static void write_values(struct buffer *out, const char *key, const struct requirement *requirement)
{
    bool negated = requirement->match == MATCH_NOT_IN;

    if (requirement->value_count == 1) {
        buffer_printf(out, "%s%s%s", key, negated ? "!=" : "=", requirement->values[0]);
        return;
    }
    buffer_printf(out, "%s %s (", key, negated ? "notin" : "in");
    for (size_t i = 0; i < requirement->value_count; i++)
        buffer_printf(out, "%s%s", i ? "," : "", requirement->values[i]);
    buffer_add(out, ")");
}

static void write_requirement(struct buffer *out, const struct requirement *requirement)
{
    const char *key = requirement->key ? requirement->key : "metadata.name";

    switch (requirement->match) {
    case MATCH_IN:
    case MATCH_NOT_IN:
        write_values(out, key, requirement);
        break;
    case MATCH_EXISTS:
    case MATCH_DOES_NOT_EXIST:
        buffer_printf(out, "%s%s", requirement->match == MATCH_EXISTS ? "" : "!", key);
        break;
    case MATCH_GREATER:
    case MATCH_LESS:
        buffer_printf(out, "%s%c%" PRId64, key, requirement->match == MATCH_LESS ? '<' : '>',
                      requirement->bound);
        break;
    }
}

void selector_write(struct buffer *out, const struct selector *selector)
{
    if (selector->matches_nothing || selector->count == 0) {
        buffer_add(out, selector->matches_nothing ? "<nothing>" : "<everything>");
        return;
    }
    for (size_t i = 0; i < selector->count; i++) {
        buffer_add(out, i ? "," : "");
        write_requirement(out, &selector->items[i]);
    }
}

bool selectors_equal(const struct selector *a, const struct selector *b)
{
    struct buffer first = {0};
    struct buffer second = {0};

    selector_write(&first, a);
    selector_write(&second, b);

    bool equal = strcmp(buffer_text(&first), buffer_text(&second)) == 0;

    buffer_free(&first);
    buffer_free(&second);
    return equal;
}
