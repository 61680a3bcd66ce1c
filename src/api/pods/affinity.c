/* The constraints that look at other pods: affinity, anti-affinity and topology spread. */
#include <limits.h>

#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/json.h"

enum {
    SOFT_SPREAD_WEIGHT = 50, /* A soft spread repels as a preferred anti-affinity of this weight. */
    LABEL_KEYS_MAX = 64,
};

/* The pod whose terms are read. */
struct subject {
    const struct parts *parts;
    const struct labels *labels;
    const char *namespace;
};

static bool has_requirement(const struct selector *selector, const struct requirement *wanted)
{
    for (size_t i = 0; i < selector->count; i++) {
        const struct requirement *one = &selector->items[i];

        if (one->key == wanted->key && one->match == wanted->match && one->value_count == 1 &&
            one->values[0] == wanted->values[0])
            return true;
    }
    return false;
}

/* Adds the pod's own values of the labels named in `keys`, as the API server does on a Pod. */
static void merge_label_keys(const struct subject *subject, const struct json *keys,
                             enum match match, struct selector *selector)
{
    if (!json_first(keys) || selector->matches_nothing)
        return;
    if (json_count(keys) > LABEL_KEYS_MAX) {
        fields_fail(subject->parts->fields, keys, "there are more than %d", LABEL_KEYS_MAX);
        return;
    }

    const struct parts *parts = subject->parts;
    struct selector given = *selector;
    struct requirement *items =
        arena_alloc(parts->arena, given.count + json_count(keys), sizeof(*items));

    for (size_t i = 0; i < given.count; i++)
        items[i] = given.items[i];
    selector->items = items;
    for (const struct json *one = json_first(keys); one; one = json_next(one)) {
        const char *key = value_text(parts->fields, one);
        const char *value = labels_find(subject->labels, key);

        if (!value)
            continue;
        items[selector->count] = requirement_of(parts, key, match, value);
        if (!has_requirement(&given, &items[selector->count]))
            selector->count++;
    }
}

static struct pod_term read_term(const struct subject *subject, const struct json *object,
                                 int weight)
{
    const struct parts *parts = subject->parts;
    struct fields *fields = parts->fields;
    const struct json *namespaces = field_array(fields, object, "namespaces");
    const struct json *namespace_selector = field_object(fields, object, "namespaceSelector");
    struct pod_term term = {
        .selector = label_selector_read(parts, field_object(fields, object, "labelSelector")),
        .namespaces = texts_read(parts, namespaces),
        .namespace_count = json_count(namespaces),
        .namespace_selector = namespace_selector_read(parts, namespace_selector),
        .topology_key = parts_intern(parts, field_needed(fields, object, "topologyKey")),
        .weight = weight,
    };

    if (term.namespace_count == 0 && !namespace_selector) {
        const char *own = parts_intern(parts, subject->namespace);

        term.namespaces = arena_copy(parts->arena, &own, 1, sizeof(own));
        term.namespace_count = 1;
    }
    merge_label_keys(subject, field_array(fields, object, "matchLabelKeys"), MATCH_IN,
                     &term.selector);
    merge_label_keys(subject, field_array(fields, object, "mismatchLabelKeys"), MATCH_NOT_IN,
                     &term.selector);
    return term;
}

static struct pod_terms read_required(const struct subject *subject, const struct json *affinity)
{
    const struct json *array = field_objects(subject->parts->fields, affinity, KEY_REQUIRED);
    struct pod_term *items = arena_alloc(subject->parts->arena, json_count(array), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one))
        items[count++] = read_term(subject, one, 0);
    return (struct pod_terms){.items = items, .count = count};
}

/* Returns how many terms it wrote to `into`. */
static size_t read_preferred(const struct subject *subject, const struct json *array, int sign,
                             struct pod_term *into)
{
    struct fields *fields = subject->parts->fields;
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const struct json *term = field_object(fields, one, "podAffinityTerm");

        if (!term)
            fields_fail(fields, one, "podAffinityTerm is missing");
        into[count++] =
            read_term(subject, term, sign * field_int(fields, one, "weight", 1, 100, 1));
    }
    return count;
}

static struct spread_rule read_spread(const struct subject *subject, const struct json *one)
{
    static const char *const policies[] = {"Ignore", "Honor", NULL};
    struct fields *fields = subject->parts->fields;
    struct spread_rule rule = {
        .term = read_term(subject, one, 0),
        .max_skew = field_int(fields, one, "maxSkew", 1, INT_MAX, 1),
        .min_domains = field_int(fields, one, "minDomains", 1, INT_MAX, 1),
        .honours_affinity = field_word(fields, one, "nodeAffinityPolicy", policies, true),
        .honours_taints = field_word(fields, one, "nodeTaintsPolicy", policies, false),
    };

    /* Unlike in an affinity, an empty selector counts no pods. */
    if (rule.term.selector.count == 0)
        rule.term.selector.matches_nothing = true;
    return rule;
}

void affinity_read(const struct parts *parts, const struct reading *reading,
                   const struct labels *labels, struct shape *shape)
{
    static const char *const hardness[] = {"ScheduleAnyway", "DoNotSchedule", NULL};
    struct fields *fields = parts->fields;
    struct subject subject = {parts, labels, reading->record->namespace};
    const struct json *affinity = field_object(fields, reading->spec, "affinity");
    const struct json *toward = field_object(fields, affinity, "podAffinity");
    const struct json *away = field_object(fields, affinity, "podAntiAffinity");
    const struct json *draws = field_objects(fields, toward, KEY_PREFERRED);
    const struct json *repels = field_objects(fields, away, KEY_PREFERRED);
    const struct json *spreads = field_objects(fields, reading->spec, "topologySpreadConstraints");
    struct spread_rule *rules = arena_alloc(parts->arena, json_count(spreads), sizeof(*rules));
    struct pod_term *soft = arena_alloc(
        parts->arena, json_count(draws) + json_count(repels) + json_count(spreads), sizeof(*soft));
    size_t soft_count = read_preferred(&subject, draws, 1, soft);

    soft_count += read_preferred(&subject, repels, -1, soft + soft_count);
    for (const struct json *one = json_first(spreads); one; one = json_next(one)) {
        struct spread_rule rule = read_spread(&subject, one);

        if (field_word(fields, one, "whenUnsatisfiable", hardness, true)) {
            rules[shape->spread_count++] = rule;
        } else {
            rule.term.weight = -SOFT_SPREAD_WEIGHT;
            soft[soft_count++] = rule.term;
        }
    }
    shape->affinity = read_required(&subject, toward);
    shape->anti_affinity = read_required(&subject, away);
    shape->preferences = (struct pod_terms){.items = soft, .count = soft_count};
    shape->spreads = rules;
}
