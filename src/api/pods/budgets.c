#include "api/pods/budgets.h"

#include <limits.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/pods/pods.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/number.h"
#include "model/cluster.h"

/* A number of pods, or a percentage of them. */
struct portion {
    bool is_given;
    bool is_percentage;
    int64_t number;
};

struct budget {
    struct record record;
    struct selector selector;
    const char *selector_text;
    bool heeded; /* The gangs were derived with its selector. */
    int allowed;

    /* For one that is typed without a status. */
    bool is_estimated;
    struct portion available;
    struct portion unavailable;
    int expected;
    int healthy;
};

static struct portion read_portion(const struct reading *reading, const char *key)
{
    struct fields *fields = reading->fields;
    const char *text = field_text(fields, reading->spec, key);
    struct portion portion = {.is_given = text};

    if (!text)
        return portion;
    portion.is_percentage = text[strlen(text) - 1] == '%';
    if (!label_number(arena_strndup(fields->scratch, text, strlen(text) - portion.is_percentage),
                      &portion.number) ||
        portion.number < 0 || portion.number > (portion.is_percentage ? 100 : INT_MAX))
        fields_fail(fields, json_get(reading->spec, key),
                    "\"%.100s\" is not a number of pods or a percentage", text);
    return portion;
}

/* A status that its controller wrote for an earlier spec allows nothing. */
static void read_allowance(const struct reading *reading, struct budget *budget)
{
    struct fields *fields = reading->fields;
    int generation = field_int(fields, reading->metadata, "generation", 0, INT_MAX, 0);

    budget->is_estimated =
        reading->store->mode == STORE_PLAN && !json_get(reading->status, "disruptionsAllowed");
    if (budget->is_estimated) {
        budget->available = read_portion(reading, "minAvailable");
        budget->unavailable = read_portion(reading, "maxUnavailable");
    } else if (field_int(fields, reading->status, "observedGeneration", 0, INT_MAX, 0) >=
               generation) {
        budget->allowed = field_int(fields, reading->status, "disruptionsAllowed", 0, INT_MAX, 0);
    }
}

static bool read_budget(const struct reading *reading)
{
    struct budget *budget = (struct budget *)reading->record;
    struct parts parts = parts_in(reading, reading->record->arena);
    struct buffer text = {0};

    budget->selector =
        label_selector_read(&parts, field_object(parts.fields, reading->spec, "selector"));
    /* One that cannot be read may protect any pod. */
    if (parts.fields->failed)
        budget->selector = (struct selector){0};
    else
        read_allowance(reading, budget);
    selector_write(&text, &budget->selector);
    budget->selector_text = buffer_finish(&text, parts.arena);
    /* This is how the budgets of one namespace are found. */
    tie_add(reading, KIND_NAMESPACE, reading->record->namespace);
    return true;
}

/* A budget's status changes with every pod, which must not cost a look at every gang. */
static void inherit_budget(struct record *record, struct record *old)
{
    struct budget *budget = (struct budget *)record;
    struct budget *before = (struct budget *)old;

    if (strcmp(budget->selector_text, before->selector_text) != 0)
        return;
    budget->heeded = before->heeded;
    before->heeded = false;
}

static void publish(struct store *store, const struct budget *budget)
{
    struct budget_facts facts = {budget->record.namespace, budget->selector, budget->allowed};

    cluster_put_budget(store->cluster, budget->record.name, &facts);
}

static void derive_budget(struct store *store, struct record *record)
{
    struct budget *budget = (struct budget *)record;

    store->all_groups_stale |= !budget->heeded;
    budget->heeded = true;
    publish(store, budget);
}

static void forget_budget(struct store *store, struct record *record)
{
    store->all_groups_stale |= ((struct budget *)record)->heeded;
    if (!record_find(store, KIND_BUDGET, record->namespace, record->name))
        cluster_remove_budget(store->cluster, record->namespace, record->name);
}

const struct record_type budget_type = {
    .size = sizeof(struct budget),
    .read = read_budget,
    .inherit = inherit_budget,
    .derive = derive_budget,
    .forget = forget_budget,
};

static bool selects_member(const struct budget *budget, const struct group *group)
{
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (!pod_record_is_finished(pod) &&
            selector_matches(&budget->selector, &pod->spec.labels, NULL))
            return true;
    }
    return false;
}

const char *budget_over(const struct group *group)
{
    const struct tie *tie = tie_first(group->store, KIND_NAMESPACE, NULL, group->namespace);
    const char *first = NULL;

    for (; tie; tie = tie->next) {
        const struct record *record = tie->record;

        if (record->kind->id == KIND_BUDGET && !record->retired &&
            (!first || strcmp(record->name, first) < 0) &&
            selects_member((const struct budget *)record, group))
            first = record->name;
    }
    return first;
}

static void count_pod(const struct store *store, const struct pod_record *pod)
{
    const struct tie *tie = tie_first(store, KIND_NAMESPACE, NULL, pod->record.namespace);

    for (; tie; tie = tie->next) {
        struct budget *budget = (struct budget *)tie->record;

        if (tie->record->kind->id != KIND_BUDGET || !budget->is_estimated ||
            !selector_matches(&budget->selector, &pod->spec.labels, NULL))
            continue;
        budget->expected++;
        budget->healthy += pod->phase == POD_RUNNING && !pod->record.gone_by;
    }
}

static int64_t pods_in(const struct portion *portion, int expected)
{
    return portion->is_percentage ? (portion->number * expected + 99) / 100 : portion->number;
}

static void estimate(struct store *store, struct budget *budget)
{
    int64_t needed = budget->unavailable.is_given
                         ? budget->expected - pods_in(&budget->unavailable, budget->expected)
                         : pods_in(&budget->available, budget->expected);

    budget->allowed = (int)max64(budget->healthy - max64(needed, 0), 0);
    budget->expected = 0;
    budget->healthy = 0;
    publish(store, budget);
}

void budgets_estimate(struct store *store)
{
    const struct map *pods = &store->tables[KIND_POD].records;
    struct map_entry *entry = map_first(&store->tables[KIND_BUDGET].records);

    if (store->mode != STORE_PLAN || !entry)
        return;
    for (struct map_entry *pod = map_first(pods); pod; pod = map_next(pod)) {
        if (!pod_record_is_finished(map_value(pod)))
            count_pod(store, map_value(pod));
    }
    for (; entry; entry = map_next(entry)) {
        if (((struct budget *)map_value(entry))->is_estimated)
            estimate(store, map_value(entry));
    }
}
