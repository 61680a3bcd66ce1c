#include "model/shape.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"

/* A value's key lists all of its fields. Its strings are interned, and held as long as the value
 * is, so their addresses stand for them. */

static void key_strings(struct buffer *key, const char *const *strings, size_t count)
{
    buffer_add_key(key, count);
    for (size_t i = 0; i < count; i++)
        buffer_add_key_of(key, strings[i]);
}

static void key_selector(struct buffer *key, const struct selector *selector)
{
    buffer_add_key(key, selector->matches_nothing);
    buffer_add_key(key, selector->count);
    for (size_t i = 0; i < selector->count; i++) {
        const struct requirement *requirement = &selector->items[i];

        buffer_add_key_of(key, requirement->key);
        buffer_add_key(key, requirement->match);
        buffer_add_key(key, requirement->bound);
        key_strings(key, requirement->values, requirement->value_count);
    }
}

static void key_rules(struct buffer *key, const struct node_rules *rules)
{
    buffer_add_key(key, rules->choice_count);
    for (size_t i = 0; i < rules->choice_count; i++) {
        const struct node_choice *choice = &rules->choices[i];

        buffer_add_key(key, strlen(choice->what));
        buffer_add(key, choice->what);
        buffer_add_key(key, choice->of_volume);
        buffer_add_key(key, choice->term_count);
        for (size_t term = 0; term < choice->term_count; term++)
            key_selector(key, &choice->terms[term]);
    }
    buffer_add_key(key, rules->toleration_count);
    for (size_t i = 0; i < rules->toleration_count; i++) {
        buffer_add_key_of(key, rules->tolerations[i].key);
        buffer_add_key_of(key, rules->tolerations[i].value);
        buffer_add_key(key, rules->tolerations[i].match);
        buffer_add_key(key, rules->tolerations[i].effect);
    }
    for (size_t i = 0; i < rules->preference_count; i++) {
        key_selector(key, &rules->preferences[i].selector);
        buffer_add_key(key, rules->preferences[i].weight);
    }
}

static void key_term(struct buffer *key, const struct pod_term *term)
{
    key_selector(key, &term->selector);
    key_strings(key, term->namespaces, term->namespace_count);
    key_selector(key, &term->namespace_selector);
    buffer_add_key_of(key, term->topology_key);
    buffer_add_key(key, term->weight);
}

static void key_terms(struct buffer *key, const struct pod_terms *terms)
{
    buffer_add_key(key, terms->count);
    for (size_t i = 0; i < terms->count; i++)
        key_term(key, &terms->items[i]);
}

static void key_amounts(struct buffer *key, const struct amounts *amounts)
{
    buffer_add_key(key, amounts->count);
    for (size_t i = 0; i < amounts->count; i++) {
        buffer_add_key_of(key, amounts->items[i].resource);
        buffer_add_key(key, amounts->items[i].value);
    }
}

static void key_shape(struct buffer *key, const struct shape *shape)
{
    key_amounts(key, &shape->requests);
    key_amounts(key, &shape->leeway);
    buffer_add_key_of(key, shape->accelerator);
    buffer_add_key_of(key, shape->rules);
    buffer_add_key(key, shape->claims_accelerator);
    buffer_add_key(key, shape->claim_count);
    for (size_t i = 0; i < shape->claim_count; i++)
        buffer_add_key_of(key, shape->claims[i]);
    key_strings(key, shape->templates, shape->template_count);
    buffer_add_key(key, shape->port_count);
    for (size_t i = 0; i < shape->port_count; i++) {
        buffer_add_key_of(key, shape->ports[i].address);
        buffer_add_key_of(key, shape->ports[i].protocol);
        buffer_add_key(key, shape->ports[i].port);
    }
    key_terms(key, &shape->affinity);
    key_terms(key, &shape->anti_affinity);
    key_terms(key, &shape->preferences);
    for (size_t i = 0; i < shape->spread_count; i++) {
        const struct spread_rule *spread = &shape->spreads[i];

        key_term(key, &spread->term);
        buffer_add_key(key, spread->max_skew);
        buffer_add_key(key, spread->min_domains);
        buffer_add_key(key, spread->honours_affinity);
        buffer_add_key(key, spread->honours_taints);
    }
}

void *sharing_find(struct map *table, struct buffer *key, struct arena *parts, const void *draft,
                   size_t size)
{
    struct sharing *value = map_get(table, buffer_text(key));

    if (value) {
        buffer_free(key);
        arena_destroy(parts);
        return value;
    }
    value = arena_copy(parts, draft, 1, size);
    *value = (struct sharing){.arena = parts, .table = table, .key = buffer_finish(key, parts)};
    map_put(table, value->key, value);
    return value;
}

const struct node_rules *node_rules_intern(struct shapes *table, struct arena *owner,
                                           struct arena *parts, const struct node_rules *draft)
{
    struct buffer key = {0};

    key_rules(&key, draft);

    const struct node_rules *rules =
        sharing_find(&table->rules, &key, parts, draft, sizeof(*draft));

    sharing_lend(&rules->sharing, owner);
    return rules;
}

const struct shape *shape_intern(struct shapes *table, struct arena *owner, struct arena *parts,
                                 const struct shape *draft)
{
    struct buffer key = {0};

    key_shape(&key, draft);

    const struct shape *shape = sharing_find(&table->shapes, &key, parts, draft, sizeof(*draft));

    sharing_lend(&shape->sharing, owner);
    return shape;
}

/* The count is the one part of a shared value that changes, hence the casts. */
void sharing_hold(const struct sharing *sharing)
{
    ((struct sharing *)sharing)->references++;
}

void sharing_drop(const struct sharing *sharing)
{
    if (--((struct sharing *)sharing)->references > 0)
        return;
    map_remove(sharing->table, sharing->key);
    arena_destroy(sharing->arena);
}

static void drop(void *sharing)
{
    sharing_drop(sharing);
}

void sharing_lend(const struct sharing *sharing, struct arena *owner)
{
    sharing_hold(sharing);
    arena_defer(owner, drop, (void *)sharing);
}

bool taints_equal(const struct taint *a, const struct taint *b)
{
    return a->key == b->key && a->value == b->value && a->effect == b->effect;
}

int64_t amounts_get(const struct amounts *amounts, const char *resource)
{
    for (size_t i = 0; i < amounts->count; i++) {
        if (amounts->items[i].resource == resource)
            return amounts->items[i].value;
    }
    return 0;
}

int64_t shape_most(const struct shape *shape, const char *resource)
{
    return add_saturating(amounts_get(&shape->requests, resource),
                          amounts_get(&shape->leeway, resource));
}

int64_t shape_gpus(const struct shape *shape)
{
    return shape->accelerator ? amounts_get(&shape->requests, shape->accelerator) : 0;
}

bool amounts_equal(const struct amounts *a, const struct amounts *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (a->items[i].resource != b->items[i].resource || a->items[i].value != b->items[i].value)
            return false;
    }
    return true;
}

static bool counts_bytes(const char *resource)
{
    return strcmp(resource, "memory") == 0 || strcmp(resource, "ephemeral-storage") == 0 ||
           strstr(resource, "hugepages-") == resource;
}

void amount_write(struct buffer *out, const char *resource, int64_t value)
{
    static const char *const suffixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
    size_t power = 0;

    if (value == INT64_MAX) {
        buffer_add(out, "a boundless amount of");
    } else if (strcmp(resource, RESOURCE_CPU) == 0) {
        buffer_printf(out, "%" PRId64 "%s", value % 1000 ? value : value / 1000,
                      value % 1000 ? "m" : "");
    } else {
        for (; counts_bytes(resource) && value && value % 1024 == 0; value /= 1024)
            power++;
        buffer_printf(out, "%" PRId64 "%s", value, suffixes[power % ARRAY_LEN(suffixes)]);
    }
}
