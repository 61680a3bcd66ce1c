#include "api/kueue/validation.h"

#include <limits.h>
#include <string.h>

#include "api/kinds.h"
#include "api/kueue/objects.h"
#include "base/alloc.h"
#include "base/json.h"
#include "model/quantity.h"

enum {
    GROUP_ITEMS_MAX = 64, /* Of the flavors of one group, and of its resources. */
    TOPOLOGY_LEVELS_MAX = 16,
};

const char *kueue_parent_name(struct fields *fields, const struct json *spec)
{
    static const char *const keys[] = {"cohortName", "cohort", "parentName", "parent"};
    const char *name = NULL;

    for (size_t i = 0; i < ARRAY_LEN(keys) && !name; i++)
        name = field_text(fields, spec, keys[i]);
    return name;
}

int64_t kueue_amount(struct fields *fields, const struct json *object, const char *key,
                     const char *resource)
{
    const char *text = field_text(fields, object, key);
    struct quantity quantity = {0};
    struct error err;

    if (text && quantity_parse(text, &quantity, &err) < 0)
        fields_fail(fields, json_get(object, key), "%s", err.message);
    return text ? quantity_amount(quantity, resource) : QUOTA_UNSET;
}

static bool has_size(struct fields *fields, const struct json *object, const char *key, size_t most)
{
    const struct json *array = field_array(fields, object, key);
    size_t count = json_count(array);

    if (!array)
        fields_fail(fields, object, "%s is missing", key);
    else if (count == 0 || count > most)
        fields_fail(fields, array, "must have from 1 to %zu items", most);
    return count > 0 && count <= most;
}

static void add_once(struct fields *fields, struct map *seen, const struct json *name)
{
    const char *text = value_text(fields, name);

    if (map_put(seen, text, seen))
        fields_fail(fields, name, "\"%.100s\" is given twice", text);
}

static void check_quota(struct fields *fields, const struct json *quota, bool has_parent)
{
    const char *resource = field_needed(fields, quota, "name");
    int64_t nominal = kueue_amount(fields, quota, "nominalQuota", resource);
    int64_t borrowing = kueue_amount(fields, quota, "borrowingLimit", resource);
    int64_t lending = kueue_amount(fields, quota, "lendingLimit", resource);

    field_needed(fields, quota, "nominalQuota");
    if (!has_parent && (borrowing != QUOTA_UNSET || lending != QUOTA_UNSET))
        fields_fail(fields, quota, "a borrowingLimit or lendingLimit needs a cohort above it");
    if (lending > nominal)
        fields_fail(fields, json_get(quota, "lendingLimit"), "is more than the nominalQuota");
}

static void check_flavor(struct fields *fields, const struct json *flavor,
                         const struct json *covered, bool has_parent)
{
    const struct json *quotas = field_objects(fields, flavor, "resources");
    struct map given = {0};

    field_needed(fields, flavor, "name");
    if (!has_size(fields, flavor, "resources", GROUP_ITEMS_MAX))
        return;
    for (const struct json *quota = json_first(quotas); quota; quota = json_next(quota)) {
        check_quota(fields, quota, has_parent);
        add_once(fields, &given, json_get(quota, "name"));
    }
    for (const struct json *one = json_first(covered); one; one = json_next(one)) {
        if (!map_remove(&given, value_text(fields, one)))
            fields_fail(fields, quotas, "lacks %.100s, which is among the coveredResources",
                        value_text(fields, one));
    }
    if (map_count(&given) > 0)
        fields_fail(fields, quotas, "has %.100s, which is not among the coveredResources",
                    map_key(map_first(&given)));
    map_clear(&given, NULL);
}

static void check_groups(struct fields *fields, const struct json *spec)
{
    const struct json *groups = field_objects(fields, spec, "resourceGroups");
    bool has_parent = kueue_parent_name(fields, spec);
    struct map resources = {0};
    struct map flavors = {0};

    if (json_count(groups) > FLAVOR_GROUPS_MAX)
        fields_fail(fields, groups, "may have at most %d items", FLAVOR_GROUPS_MAX);
    for (const struct json *group = json_first(groups); group && !fields->failed;
         group = json_next(group)) {
        const struct json *covered = field_array(fields, group, "coveredResources");
        const struct json *flavor = json_first(field_objects(fields, group, "flavors"));

        if (!has_size(fields, group, "coveredResources", GROUP_ITEMS_MAX) ||
            !has_size(fields, group, "flavors", GROUP_ITEMS_MAX))
            break;
        for (const struct json *one = json_first(covered); one; one = json_next(one))
            add_once(fields, &resources, one);
        for (; flavor; flavor = json_next(flavor)) {
            check_flavor(fields, flavor, covered, has_parent);
            add_once(fields, &flavors, json_get(flavor, "name"));
        }
    }
    map_clear(&resources, NULL);
    map_clear(&flavors, NULL);
    kueue_amount(fields, field_object(fields, spec, "fairSharing"), "weight", RESOURCE_CPU);
}

static bool is_never(struct fields *fields, const struct json *object, const char *key)
{
    const char *policy = field_text(fields, object, key);

    return !policy || strcmp(policy, "Never") == 0;
}

static void check_cluster_queue(struct fields *fields, const struct json *spec)
{
    const struct json *preemption = field_object(fields, spec, "preemption");
    const struct json *borrowing = field_object(fields, preemption, "borrowWithinCohort");
    const char *cohort = field_text(fields, spec, "cohort");

    check_groups(fields, spec);
    if (cohort && strcmp(cohort, kueue_parent_name(fields, spec)) != 0)
        fields_fail(fields, json_get(spec, "cohort"), "differs from cohortName; keep one of them");
    if (is_never(fields, preemption, "reclaimWithinCohort") &&
        !is_never(fields, borrowing, "policy"))
        fields_fail(fields, borrowing, "needs a reclaimWithinCohort other than Never");
    if (json_first(json_get(spec, "admissionChecks")) && json_get(spec, "admissionChecksStrategy"))
        fields_fail(fields, spec, "has both admissionChecks and admissionChecksStrategy");
}

static void check_cohort(struct fields *fields, const struct json *object, const struct json *spec)
{
    const char *parent = kueue_parent_name(fields, spec);

    check_groups(fields, spec);
    if (parent && strcmp(parent, value_text(fields, json_at(object, "metadata.name"))) == 0)
        fields_fail(fields, spec, "a cohort cannot be its own parent");
}

static void check_topology(struct fields *fields, const struct json *spec)
{
    const struct json *levels = field_objects(fields, spec, "levels");
    struct map seen = {0};

    if (!has_size(fields, spec, "levels", TOPOLOGY_LEVELS_MAX))
        return;
    for (const struct json *level = json_first(levels); level; level = json_next(level)) {
        if (strcmp(field_needed(fields, level, "nodeLabel"), LABEL_HOSTNAME) == 0 &&
            json_next(level))
            fields_fail(fields, level, LABEL_HOSTNAME " can only be the last level");
        add_once(fields, &seen, json_get(level, "nodeLabel"));
    }
    map_clear(&seen, NULL);
}

static void check_workload(struct fields *fields, const struct json *spec)
{
    const struct json *sets = field_objects(fields, spec, "podSets");
    int partial = 0;

    if (!has_size(fields, spec, "podSets", POD_SETS_MAX))
        return;
    for (const struct json *set = json_first(sets); set; set = json_next(set)) {
        int count = field_int(fields, set, "count", 0, INT_MAX, 1);

        if (field_int(fields, set, "minCount", 0, count, 0) > 0 && ++partial > 1)
            fields_fail(fields, set, "only one pod set may have a minCount");
    }
}

void kueue_validate(const struct kind *kind, const struct json *object, struct fields *fields)
{
    const struct json *given = field_object(fields, object, "spec");
    const struct json *spec = given ? given : object; /* To blame for what is missing. */

    if (kind->id == KIND_CLUSTER_QUEUE)
        check_cluster_queue(fields, given);
    else if (kind->id == KIND_COHORT)
        check_cohort(fields, object, given);
    else if (kind->id == KIND_LOCAL_QUEUE)
        field_needed(fields, spec, "clusterQueue");
    else if (kind->id == KIND_KUEUE_TOPOLOGY)
        check_topology(fields, spec);
    else if (kind->id == KIND_WORKLOAD_CLASS)
        field_needed(fields, object, "value");
    else if (kind->id == KIND_KUEUE_WORKLOAD)
        check_workload(fields, spec);
    else if (kind->id == KIND_FLAVOR && json_get(given, "topologyName") &&
             !json_first(json_get(given, "nodeLabels")))
        fields_fail(fields, given, "a flavor with a topologyName needs nodeLabels");
}
