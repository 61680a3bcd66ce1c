#include "api/volcano/subgroups.h"

#include <limits.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/pods/pods.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/number.h"

#define WHOLE_CLUSTER "cluster"

static struct subgroup_policy read_policy(const struct parts *parts, const struct json *object,
                                          struct findings *findings)
{
    struct fields *fields = parts->fields;
    const struct json *keys = field_array(fields, object, "matchLabelKeys");
    const struct json *selector = field_object(fields, object, "labelSelector");

    return (struct subgroup_policy){
        .name = parts_intern(parts, value_text(fields, json_get(object, "name"))),
        .selector = selector ? label_selector_read(parts, selector)
                             : (struct selector){.matches_nothing = !json_first(keys)},
        .keys = texts_read(parts, keys),
        .key_count = json_count(keys),
        .size = field_int(fields, object, "subGroupSize", 1, INT_MAX, 1),
        .least = field_int(fields, object, "minSubGroups", 0, INT_MAX, 0),
        .tier = tier_rule_read(fields, object, findings),
    };
}

struct subgroups subgroups_read(const struct reading *reading, struct findings *findings)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *list = field_objects(reading->fields, reading->spec, "subGroupPolicy");
    size_t count = 0;

    if (json_count(list) > VOLCANO_LIST_MAX) {
        fields_fail(reading->fields, list, "there are more than %d", VOLCANO_LIST_MAX);
        return (struct subgroups){0};
    }

    struct subgroup_policy *items = arena_alloc(parts.arena, json_count(list), sizeof(*items));

    for (const struct json *one = json_first(list); one; one = json_next(one)) {
        items[count] = read_policy(&parts, one, findings);
        if (items[count].selector.matches_nothing)
            findings_warn(findings, "spec.subGroupPolicy \"%.100s\" selects no pods",
                          items[count].name);
        else
            count++;
    }
    return (struct subgroups){items, count};
}

int subgroups_minimum(const struct subgroups *subgroups)
{
    int64_t sum = 0;

    for (size_t i = 0; i < subgroups->count; i++)
        sum = add_saturating(sum, (int64_t)subgroups->items[i].least * subgroups->items[i].size);
    return (int)min64(sum, INT_MAX);
}

/* Returns the level that each of a policy's subgroups must stay in. */
static const char *level_of(const struct store *store, const struct subgroup_policy *policy,
                            struct findings *findings)
{
    const struct tier_rule *rule = &policy->tier;

    if (!rule->name && rule->tier < 0)
        return WHOLE_CLUSTER;
    if (rule->soft) {
        findings_warn(findings,
                      "the soft networkTopology of the subgroups \"%.100s\" is not honoured: their "
                      "pods are neighbours, but may cross any tier",
                      policy->name);
        return WHOLE_CLUSTER;
    }
    return rule->name ? rule->name : levels_name_of_tier(&store->levels, rule->tier);
}

/* Returns the one level that is narrower than the cluster, if any policy has one. */
static const char *common_level(const struct store *store, const struct subgroups *subgroups,
                                struct findings *findings)
{
    const char *common = WHOLE_CLUSTER;

    for (size_t i = 0; i < subgroups->count; i++) {
        const char *level = level_of(store, &subgroups->items[i], findings);

        if (strcmp(common, WHOLE_CLUSTER) == 0)
            common = level;
        else if (strcmp(level, WHOLE_CLUSTER) != 0 && strcmp(level, common) != 0)
            findings_refuse(findings,
                            "its subgroups ask for the levels %.100s and %.100s, and Muster keeps "
                            "those of one gang at one level",
                            common, level);
    }
    return common;
}

static int common_divisor(int a, int b)
{
    return b ? common_divisor(b, a % b) : a;
}

struct subgroups subgroups_apply(const struct store *store, const struct subgroups *subgroups,
                                 struct gang_facts *facts, struct findings *findings)
{
    struct gang_rules *rules = &facts->rules;
    size_t count = 0;

    if (subgroups->count == 0)
        return (struct subgroups){0};
    if (rules->segment_size) {
        findings_warn(findings, NOTE_PREFIX "segment-size replaces its subgroups");
        return (struct subgroups){0};
    }

    const char *level = common_level(store, subgroups, findings);
    struct subgroup_policy *kept = arena_alloc(findings->arena, subgroups->count, sizeof(*kept));

    for (size_t i = 0; i < subgroups->count; i++) {
        if (strcmp(level_of(store, &subgroups->items[i], findings), level) != 0)
            continue;
        kept[count++] = subgroups->items[i];
        rules->segment_size = common_divisor(subgroups->items[i].size, rules->segment_size);
    }
    rules->segment_level = intern(store->strings, findings->arena, level);
    rules->segments_are_implied = true;
    return (struct subgroups){kept, count};
}

/* Appends what tells the pod's subgroup from the policy's others, or returns false for none. */
static bool write_subgroup(struct buffer *out, const struct subgroup_policy *policy,
                           const struct pod_spec *spec)
{
    if (policy->role && policy->size == 0) {
        buffer_clear(out);
        buffer_add(out, policy->name);
        return spec->role == policy->role;
    }
    if (policy->role) {
        buffer_printf(out, "/%d", spec->rank.pod_index / policy->size);
        return spec->role == policy->role;
    }
    for (size_t i = 0; i < policy->key_count; i++) {
        const char *value = labels_get(&spec->labels, policy->keys[i]);

        if (!value)
            return false;
        buffer_printf(out, "/%s", value);
    }
    return selector_matches(&policy->selector, &spec->labels, NULL);
}

const char *subgroup_of(const struct group *group, const struct pod_spec *spec)
{
    struct buffer name = {0};
    const char *found = NULL;

    for (size_t i = 0; i < group->subgroups.count && !found; i++) {
        buffer_clear(&name);
        buffer_printf(&name, "%zu", i);
        if (write_subgroup(&name, &group->subgroups.items[i], spec))
            found = intern(group->store->strings, group->facts, buffer_text(&name));
    }
    buffer_free(&name);
    return found;
}
