/* ClusterQueues and Cohorts, as the model's queues. Their keys hold a slash, which no name can. */
#include <limits.h>
#include <string.h>

#include "api/kueue/objects.h"
#include "api/kueue/validation.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"

static const char *joined(const struct reading *reading, const char *kind, char between,
                          const char *name)
{
    return reading_intern(reading,
                          arena_printf(reading->fields->scratch, "%s%c%s", kind, between, name));
}

static struct quota read_quota(const struct reading *reading, const char *flavor,
                               const struct json *given)
{
    struct fields *fields = reading->fields;
    const char *resource = reading_intern(reading, field_needed(fields, given, "name"));
    struct quota quota = quota_unset(flavor, resource);

    quota.deserved = kueue_amount(fields, given, "nominalQuota", resource);
    quota.borrowing_limit = kueue_amount(fields, given, "borrowingLimit", resource);
    quota.lending_limit = kueue_amount(fields, given, "lendingLimit", resource);
    return quota;
}

/* Adds the group's quotas at `quotas`, and counts them in `facts`. */
static struct flavor_group read_group(const struct reading *reading, const struct json *given,
                                      struct quota *quotas, struct queue_facts *facts)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *covered = json_get(given, "coveredResources");
    const struct json *flavors = json_get(given, "flavors");
    const char **names = arena_alloc(parts.arena, json_count(flavors), sizeof(*names));
    struct flavor_group group = {texts_read(&parts, covered), json_count(covered), names, 0};

    for (const struct json *flavor = json_first(flavors); flavor; flavor = json_next(flavor)) {
        const char *name = parts_intern(&parts, field_needed(parts.fields, flavor, "name"));
        const struct json *one = json_first(json_get(flavor, "resources"));

        names[group.flavor_count++] = name;
        tie_add(reading, KIND_FLAVOR, name);
        for (; one; one = json_next(one))
            quotas[facts->quota_count++] = read_quota(reading, name, one);
    }
    return group;
}

/* They are valid, so each flavor has one quota for each resource of its group. */
static void read_groups(const struct reading *reading, struct queue_facts *facts)
{
    struct arena *arena = reading->record->arena;
    const struct json *given = json_get(reading->spec, "resourceGroups");
    struct flavor_group *groups = arena_alloc(arena, json_count(given), sizeof(*groups));
    size_t count = 0;

    for (const struct json *one = json_first(given); one; one = json_next(one))
        count +=
            json_count(json_get(one, "flavors")) * json_count(json_get(one, "coveredResources"));

    struct quota *quotas = arena_alloc(arena, count, sizeof(*quotas));

    for (const struct json *one = json_first(given); one; one = json_next(one))
        groups[facts->group_count++] = read_group(reading, one, quotas, facts);
    facts->groups = groups;
    facts->quotas = quotas;
}

static void read_pool(const struct reading *reading, const char *const *known)
{
    struct pool_record *pool = (struct pool_record *)reading->record;
    struct queue_facts *facts = &pool->facts;
    const struct record *record = reading->record;
    const char *parent = kueue_parent_name(reading->fields, reading->spec);
    int64_t weight = kueue_amount(reading->fields, json_get(reading->spec, "fairSharing"), "weight",
                                  RESOURCE_CPU);

    kueue_record_read(reading, known);
    pool->key = joined(reading, record->kind->name, '/', record->name);
    *facts = queue_facts_default();
    facts->name = reading_intern(reading, record->name);
    facts->title = joined(reading, record->kind->name, ' ', record->name);
    facts->pools = true;
    facts->weight = weight == QUOTA_UNSET ? facts->weight : weight;
    if (parent) {
        facts->parent = joined(reading, kinds[KIND_COHORT].name, '/', parent);
        facts->parent_title = joined(reading, kinds[KIND_COHORT].name, ' ', parent);
    }
    if (!reading->fields->failed)
        read_groups(reading, facts);
}

static struct preemption_policy read_preemption(struct fields *fields, const struct json *given)
{
    static const char *const within[] = {"Never", "LowerPriority", "LowerOrNewerEqualPriority",
                                         NULL};
    static const char *const reclaim[] = {"Never", "LowerPriority", "Any", NULL};
    static const char *const borrow[] = {"Never", "LowerPriority", NULL};
    static const enum prey reclaimed[] = {PREY_NONE, PREY_LOWER, PREY_ANY};
    const struct json *borrowing = field_object(fields, given, "borrowWithinCohort");

    return (struct preemption_policy){
        .within = (enum prey)field_word(fields, given, "withinClusterQueue", within, PREY_NONE),
        .reclaim = reclaimed[field_word(fields, given, "reclaimWithinCohort", reclaim, 0)],
        .borrowing = (enum prey)field_word(fields, borrowing, "policy", borrow, PREY_NONE),
        .borrowing_up_to =
            field_int(fields, borrowing, "maxPriorityThreshold", INT_MIN, INT_MAX, INT_MAX),
        .own = true,
    };
}

static void read_fungibility(const struct reading *reading, struct pool_record *pool)
{
    static const char *const borrow[] = {"TryNextFlavor", "MayStopSearch", "Borrow", NULL};
    static const char *const preempt[] = {"TryNextFlavor", "MayStopSearch", "Preempt", NULL};
    static const char *const first[] = {"BorrowingOverPreemption", "PreemptionOverBorrowing", NULL};
    struct fields *fields = reading->fields;
    const struct json *given = field_object(fields, reading->spec, "flavorFungibility");

    pool->facts.flavoring = (struct flavor_policy){
        .shuns_borrowing = field_word(fields, given, "whenCanBorrow", borrow, 1) == 0,
        .preempts_first = field_word(fields, given, "whenCanPreempt", preempt, 0) != 0,
    };
    if (field_word(fields, given, "preference", first, 0) != 0)
        findings_warn(&pool->kueue.findings,
                      "spec.flavorFungibility.preference of %s is not honoured: it borrows before "
                      "it preempts",
                      pool->facts.title);
}

/* v1beta1 may have a list of names in place of the strategy. */
static void read_checks(const struct reading *reading, struct pool_record *pool)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    struct fields *fields = reading->fields;
    const struct json *strategy = field_object(fields, reading->spec, "admissionChecksStrategy");
    const struct json *given = strategy ? field_objects(fields, strategy, "admissionChecks")
                                        : field_array(fields, reading->spec, "admissionChecks");
    struct check_rule *rules = arena_alloc(parts.arena, json_count(given), sizeof(*rules));

    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        const struct json *flavors = strategy ? field_array(fields, one, "onFlavors") : NULL;
        const char *name = strategy ? field_needed(fields, one, "name") : value_text(fields, one);

        rules[pool->check_count++] = (struct check_rule){
            parts_intern(&parts, name), texts_read(&parts, flavors), json_count(flavors)};
        tie_add(reading, KIND_ADMISSION_CHECK, name);
    }
    pool->checks = rules;
}

static bool read_cluster_queue(const struct reading *reading)
{
    static const char *const known[] = {
        "resourceGroups",
        "cohortName",
        "cohort",
        "queueingStrategy",
        "stopPolicy",
        "namespaceSelector",
        "preemption",
        "fairSharing",
        "flavorFungibility",
        "admissionScope",
        "admissionChecks",
        "admissionChecksStrategy",
        NULL,
    };
    static const char *const strategies[] = {"BestEffortFIFO", "StrictFIFO", NULL};
    static const enum queue_state states[] = {
        [STOP_NONE] = QUEUE_OPEN, [STOP_HOLD] = QUEUE_CLOSED, [STOP_DRAIN] = QUEUE_DRAINING};
    struct pool_record *pool = (struct pool_record *)reading->record;
    struct parts parts = parts_in(reading, reading->record->arena);
    struct fields *fields = reading->fields;
    const struct json *spec = reading->spec;
    const char *mode =
        field_text(fields, field_object(fields, spec, "admissionScope"), "admissionMode");

    read_pool(reading, known);
    pool->namespaces =
        namespace_selector_read(&parts, field_object(fields, spec, "namespaceSelector"));
    pool->facts.strict = field_word(fields, spec, "queueingStrategy", strategies, 0) == 1;
    pool->facts.state = states[stop_policy_read(reading)];
    if (reading->record->gone_by && pool->facts.state == QUEUE_OPEN)
        pool->facts.state = QUEUE_CLOSED;
    pool->facts.preemption = read_preemption(fields, field_object(fields, spec, "preemption"));
    read_fungibility(reading, pool);
    read_checks(reading, pool);
    if (mode && strcmp(mode, "NoAdmissionFairSharing") != 0)
        findings_warn(&pool->kueue.findings,
                      "spec.admissionScope of %s is not honoured: its LocalQueues share one line",
                      pool->facts.title);
    return true;
}

static bool read_cohort(const struct reading *reading)
{
    static const char *const known[] = {"resourceGroups", "parentName", "parent", "fairSharing",
                                        NULL};

    read_pool(reading, known);
    return true;
}

static void disable(struct pool_record *pool, const char *reason, const char *what,
                    const char *name, const char *state)
{
    if (pool->problem)
        return;
    pool->reason = reason;
    pool->problem = arena_printf(pool->kueue.record.derived, "%s %s %s", what, name, state);
}

static void check_flavors(const struct store *store, struct pool_record *pool)
{
    for (size_t i = 0; i < pool->facts.quota_count; i++) {
        const char *name = pool->facts.quotas[i].flavor;
        const struct flavor_record *flavor = record_find(store, KIND_FLAVOR, NULL, name);

        if (!flavor || flavor->kueue.record.fault)
            disable(pool, "FlavorNotFound", "ResourceFlavor", name,
                    flavor ? "cannot be read" : "does not exist");
        else if (flavor->topology &&
                 !record_find(store, KIND_KUEUE_TOPOLOGY, NULL, flavor->topology))
            disable(pool, "TopologyNotFound", "Topology", flavor->topology, "does not exist");
    }
}

static void check_checks(const struct store *store, struct pool_record *pool)
{
    for (size_t i = 0; i < pool->check_count; i++) {
        const char *name = pool->checks[i].name;
        const struct kueue_record *check = record_find(store, KIND_ADMISSION_CHECK, NULL, name);

        if (!check)
            disable(pool, "AdmissionCheckNotFound", "AdmissionCheck", name, "does not exist");
        else if (!check->active)
            disable(pool, "AdmissionCheckInactive", "AdmissionCheck", name, "is not active");
    }
}

/* Every pod asks for one of RESOURCE_PODS, which counts only where a group covers it. */
static void set_unmetered(const struct store *store, struct arena *arena, struct queue_facts *facts)
{
    size_t count = store->kueue.unmetered_count;
    const char **prefixes = arena_alloc(arena, count + 1, sizeof(*prefixes));

    for (size_t i = 0; i < count; i++)
        prefixes[i] = intern(store->strings, arena, store->kueue.unmetered[i]);
    prefixes[count] = intern(store->strings, arena, RESOURCE_PODS);
    facts->unmetered = prefixes;
    facts->unmetered_count = count + 1;
}

static void derive_pool(struct store *store, struct record *record)
{
    struct pool_record *pool = (struct pool_record *)record;
    struct arena *arena = record_renew(store, record);
    struct queue_facts facts = pool->facts;

    pool->reason = record->fault ? "Invalid" : "Ready";
    pool->problem = record->fault;
    if (record->kind->id == KIND_CLUSTER_QUEUE) {
        check_flavors(store, pool);
        check_checks(store, pool);
    } else {
        facts.group_count = 0; /* Gangs go by the groups of their ClusterQueue. */
    }
    facts.problem = intern(store->strings, arena, pool->problem);
    facts.preemption.fair = store->kueue.fair_sharing;
    set_unmetered(store, arena, &facts);
    if (kueue_is_served(store))
        cluster_put_queue(store->cluster, pool->key, &facts);
    else
        cluster_remove_queue(store->cluster, pool->key);
    kueue_record_derive(store, record);
}

static void forget_pool(struct store *store, struct record *record)
{
    if (!record_find(store, record->kind->id, NULL, record->name))
        cluster_remove_queue(store->cluster, ((struct pool_record *)record)->key);
    kueue_record_forget(store, record);
}

const struct record_type cluster_queue_type = {
    .size = sizeof(struct pool_record),
    .read = read_cluster_queue,
    .inherit = kueue_record_inherit,
    .derive = derive_pool,
    .forget = forget_pool,
};

const struct record_type cohort_type = {
    .size = sizeof(struct pool_record),
    .read = read_cohort,
    .inherit = kueue_record_inherit,
    .derive = derive_pool,
    .forget = forget_pool,
};
