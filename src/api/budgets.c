#include "api/budgets.h"

#include <string.h>

#include "api/groups.h"
#include "api/pods.h"
#include "api/selectors.h"
#include "base/buffer.h"

struct budget {
    struct record record;
    struct selector selector;
    const char *selector_text;
    bool heeded; /* The gangs were derived with its selector. */
};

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

static void derive_budget(struct store *store, struct record *record)
{
    struct budget *budget = (struct budget *)record;

    store->all_groups_stale |= !budget->heeded;
    budget->heeded = true;
}

static void forget_budget(struct store *store, struct record *record)
{
    store->all_groups_stale |= ((struct budget *)record)->heeded;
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
