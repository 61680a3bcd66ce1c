#include "api/guards/resource_quotas.h"

#include <string.h>

#include "api/guards/allotments.h"
#include "api/guards/limit_ranges.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/text.h"
#include "model/quantity.h"

/* No quota has this name, so the ties to it are a list that never turns stale. */
#define ROLL ""

enum {
    LINES_MAX = 1024
};

enum scope {
    SCOPE_TERMINATING,
    SCOPE_NOT_TERMINATING,
    SCOPE_BEST_EFFORT,
    SCOPE_NOT_BEST_EFFORT,
    SCOPE_PRIORITY_CLASS,
    SCOPE_CROSS_NAMESPACE,
};

/* In the order of enum scope. Any other scope is not one of pods. */
static const char *const scope_names[] = {
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    NULL,
};

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Returns the resource of pods that a key limits, or NULL. */
static const char *resource_of(const char *key, enum side *side)
{
    static const char *const basic[] = {RESOURCE_CPU, "memory", "ephemeral-storage", NULL};
    const char *limited = after(key, "limits.");

    *side = limited ? SIDE_LIMITS : SIDE_REQUESTS;
    if (limited)
        return word_index(limited, basic) >= 0 ? limited : NULL;
    if (strcmp(key, "pods") == 0 || strcmp(key, "count/pods") == 0)
        return RESOURCE_PODS;
    if (word_index(key, basic) >= 0 || after(key, "hugepages-"))
        return key;
    return after(key, "requests.");
}

static int64_t read_amount(struct fields *fields, const struct json *value, const char *resource)
{
    struct quantity quantity = {0};
    struct error err;

    if (value && quantity_parse(value_text(fields, value), &quantity, &err) < 0)
        fields_fail(fields, value, "%s", err.message);
    return quantity_amount(quantity, resource);
}

static void read_lines(const struct reading *reading, struct resource_quota *quota)
{
    struct fields *fields = reading->fields;
    const struct json *hard = field_object(fields, reading->spec, "hard");
    const struct json *used =
        reading->store->mode == STORE_PLAN ? field_object(fields, reading->status, "used") : NULL;

    if (json_count(hard) > LINES_MAX) {
        fields_fail(fields, hard, "it has more than %d entries", LINES_MAX);
        return;
    }
    quota->lines = arena_alloc(quota->record.arena, json_count(hard), sizeof(*quota->lines));
    for (const struct json *one = json_first(hard); one; one = json_next(one)) {
        struct quota_line line = {.key = reading_copy(reading, json_key(one))};

        line.resource = reading_intern(reading, resource_of(line.key, &line.side));
        if (!line.resource)
            continue;
        line.hard = read_amount(fields, one, line.resource);
        line.reported = read_amount(fields, json_get(used, line.key), line.resource);
        quota->lines[quota->line_count++] = line;
    }
}

static struct requirement read_expression(const struct parts *parts, const struct json *expression)
{
    /* In the order of enum match. */
    static const char *const operators[] = {"In", "NotIn", "Exists", "DoesNotExist", NULL};
    struct fields *fields = parts->fields;
    const struct json *values = field_array(fields, expression, "values");

    return (struct requirement){
        .key = parts_intern(parts, field_needed(fields, expression, "scopeName")),
        .match = (enum match)field_word(fields, expression, "operator", operators, MATCH_EXISTS),
        .values = texts_read(parts, values),
        .value_count = json_count(values),
    };
}

static void read_scopes(const struct reading *reading, struct resource_quota *quota)
{
    struct parts parts = parts_in(reading, quota->record.arena);
    const struct json *names = field_array(parts.fields, reading->spec, "scopes");
    const struct json *selector = field_object(parts.fields, reading->spec, "scopeSelector");
    const struct json *expressions = field_objects(parts.fields, selector, "matchExpressions");

    quota->scopes = arena_alloc(parts.arena, json_count(names) + json_count(expressions),
                                sizeof(*quota->scopes));
    for (const struct json *one = json_first(names); one; one = json_next(one)) {
        quota->scopes[quota->scope_count++] = (struct requirement){
            .key = parts_intern(&parts, value_text(parts.fields, one)), .match = MATCH_EXISTS};
    }
    for (const struct json *one = json_first(expressions); one; one = json_next(one))
        quota->scopes[quota->scope_count++] = read_expression(&parts, one);
}

static bool read_quota(const struct reading *reading)
{
    struct resource_quota *quota = (struct resource_quota *)reading->record;

    read_lines(reading, quota);
    read_scopes(reading, quota);
    /* The API server still enforces one that cannot be read here. */
    if (reading->fields->failed)
        quota->line_count = 0;
    tie_add(reading, KIND_NAMESPACE, reading->record->namespace);
    return true;
}

/* A quota's status changes with every pod, which must not cost a look at every gang. */
static void inherit_quota(struct record *record, struct record *old)
{
    ((struct resource_quota *)record)->heeded = ((struct resource_quota *)old)->heeded;
}

static void derive_quota(struct store *store, struct record *record)
{
    struct resource_quota *quota = (struct resource_quota *)record;

    store->all_groups_stale |= !quota->heeded;
    quota->heeded = true;
    allotments_outdate(store, record);
}

const struct record_type resource_quota_type = {
    .size = sizeof(struct resource_quota),
    .read = read_quota,
    .inherit = inherit_quota,
    .derive = derive_quota,
    .forget = allotments_outdate,
};

void resource_quota_enrol(const struct reading *reading)
{
    tie_add(reading, KIND_RESOURCE_QUOTA, ROLL);
}

const struct tie *resource_quota_pods(const struct store *store, const char *namespace)
{
    return tie_first(store, KIND_RESOURCE_QUOTA, namespace, ROLL);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct record *)a)->name, ((const struct record *)b)->name);
}

void resource_quotas_list(const struct store *store, const char *namespace, struct list *quotas)
{
    const struct tie *tie = tie_first(store, KIND_NAMESPACE, NULL, namespace);

    for (; tie; tie = tie->next) {
        if (tie->record->kind->id == KIND_RESOURCE_QUOTA && !tie->record->retired)
            list_add(quotas, tie->record);
    }
    list_sort(quotas, compare_names);
}

static bool is_compute(const char *resource)
{
    return strcmp(resource, RESOURCE_CPU) == 0 || strcmp(resource, "memory") == 0;
}

static bool has_compute(const struct amounts *amounts)
{
    for (size_t i = 0; i < amounts->count; i++) {
        if (is_compute(amounts->items[i].resource))
            return true;
    }
    return false;
}

static bool look_elsewhere(const struct pod_terms *terms, const char *namespace)
{
    for (const struct pod_term *term = terms->items; term < terms->items + terms->count; term++) {
        if (!term->namespace_selector.matches_nothing || term->namespace_count != 1 ||
            term->namespaces[0] != namespace)
            return true;
    }
    return false;
}

static bool has_class(const struct requirement *scope, const char *class)
{
    bool listed = false;

    for (size_t i = 0; i < scope->value_count; i++)
        listed |= scope->values[i] == class;
    if (scope->match == MATCH_IN || scope->match == MATCH_NOT_IN)
        return listed == (scope->match == MATCH_IN);
    return (class != NULL) == (scope->match == MATCH_EXISTS);
}

static bool is_within(const struct requirement *scope, const struct pod_spec *pod,
                      const char *namespace)
{
    const struct shape *shape = pod->shape;

    switch (word_index(scope->key, scope_names)) {
    case SCOPE_TERMINATING:
        return pod->deadline.after != 0;
    case SCOPE_NOT_TERMINATING:
        return pod->deadline.after == 0;
    case SCOPE_BEST_EFFORT:
        return !has_compute(&shape->requests) && !has_compute(&pod->limits);
    case SCOPE_NOT_BEST_EFFORT:
        return has_compute(&shape->requests) || has_compute(&pod->limits);
    case SCOPE_PRIORITY_CLASS:
        return has_class(scope, pod->priority_class);
    case SCOPE_CROSS_NAMESPACE:
        return look_elsewhere(&shape->affinity, namespace) ||
               look_elsewhere(&shape->anti_affinity, namespace) ||
               look_elsewhere(&shape->preferences, namespace);
    default:
        return false;
    }
}

bool resource_quota_covers(const struct resource_quota *quota, const struct pod_spec *pod)
{
    for (size_t i = 0; i < quota->scope_count; i++) {
        if (!is_within(&quota->scopes[i], pod, quota->record.namespace))
            return false;
    }
    return true;
}

int64_t quota_line_charge(const struct quota_line *line, const struct pod_spec *pod)
{
    return amounts_get(line->side == SIDE_LIMITS ? &pod->limits : &pod->shape->requests,
                       line->resource);
}

bool quota_line_misses(const struct store *store, const char *namespace,
                       const struct quota_line *line, const struct pod_spec *pod)
{
    if (!pod->sizes || !is_compute(line->resource) ||
        !sizes_omit(pod->sizes, line->side, line->resource))
        return false;

    struct amounts defaults = limit_range_defaults(store, namespace, line->side);

    return amounts_get(&defaults, line->resource) == 0;
}
