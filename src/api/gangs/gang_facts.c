/* From a group, its declaration and its members to the facts of its gang. */
#include <limits.h>

#include "api/classes.h"
#include "api/devices/uses.h"
#include "api/gangs/groups.h"
#include "api/gangs/rules.h"
#include "api/guards/allotments.h"
#include "api/guards/asks.h"
#include "api/jobs/templates.h"
#include "api/kueue/tickets.h"
#include "api/pods/pods.h"
#include "api/volcano/shared_gpus.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/number.h"
#include "base/text.h"

static const char *name_of(const struct link *link, struct arena *arena)
{
    if (!link->part || !link->dialect->names_parts)
        return link->name;
    return arena_printf(arena, "%s-%s%s%s", link->name, link->part, link->replica ? "-" : "",
                        link->replica ? link->replica : "");
}

/* Returns the record whose age is the gang's. */
static const struct record *eldest(const struct group *group)
{
    const struct record *first = group->object;

    for (size_t i = 0; !group->object && i < group->members.count; i++) {
        const struct record *pod = group->members.items[i];

        if (!first || pod->created < first->created ||
            (pod->created == first->created && pod->sequence < first->sequence))
            first = pod;
    }
    return first;
}

static int highest_priority(const struct group *group, const char **missing_class)
{
    int highest = group->members.count ? INT_MIN : group->store->default_priority;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_spec *spec = &((const struct pod_record *)group->members.items[i])->spec;
        int priority = spec->has_priority ? spec->priority : group->store->default_priority;

        if (!spec->has_priority && spec->priority_class &&
            !priority_class_find(group->store, spec->priority_class, &priority) &&
            text_compare(spec->priority_class, *missing_class) < 0)
            *missing_class = spec->priority_class;
        highest = (int)max64(highest, priority);
    }
    return highest;
}

static int priority_of(const struct group *group, const struct declaration *declaration,
                       struct findings *findings)
{
    const char *missing_class = declaration->priority_class;
    int priority = declaration->priority;

    if (declaration->has_priority ||
        (missing_class && priority_class_find(group->store, missing_class, &priority)))
        return priority;
    priority = highest_priority(group, &missing_class);
    if (missing_class)
        findings_warn(findings, "there is no PriorityClass \"%.100s\", so its priority is %d",
                      missing_class, priority);
    return priority;
}

/* The API server copies a class's policy to its pods; in files, nobody has. */
static bool is_meek(const struct group *group, const struct declaration *declaration)
{
    const struct store *store = group->store;
    bool meek = declaration->meek || priority_class_is_meek(store, declaration->priority_class);
    bool takes_default = false;

    for (size_t i = 0; i < group->members.count && !meek; i++) {
        const struct pod_spec *spec = &((const struct pod_record *)group->members.items[i])->spec;

        meek = spec->meek ||
               (!spec->has_priority && priority_class_is_meek(store, spec->priority_class));
        takes_default |= !spec->has_priority && !spec->priority_class;
    }
    return meek || (takes_default && priority_class_default_is_meek(store));
}

static int minimum_of(const struct group *group, const struct declaration *declaration,
                      const struct ruling *ruling, struct findings *findings)
{
    const struct note *note = ruling->min_members;

    switch (declaration->sizing) {
    case SIZED_BY_OBJECT:
        if (note && ruling->minimum != declaration->minimum)
            findings_warn(findings, "%s has no effect, since its %s gives the minimum", note->key,
                          group->link.dialect->object);
        break;
    case SIZED_BY_NOTE:
        if (!note)
            findings_refuse(findings, "its pods need the annotation %s, with the gang's size",
                            group->link.dialect->size_key);
        return ruling->minimum;
    case SIZED_BY_EITHER:
        return note ? ruling->minimum : declaration->minimum;
    case SIZED_ALONE:
        if (ruling->minimum > 1)
            findings_refuse(
                findings,
                "%s is \"%s\", but the pod is in no gang: give it the label " NOTE_PREFIX "gang",
                note->key, note->value);
        break;
    }
    return declaration->minimum;
}

static void check_size(const struct group *group, int minimum, struct findings *findings)
{
    size_t waiting = 0;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        waiting += !pod->node && pod_record_is_live(pod);
    }
    if (minimum > GANG_SIZE_MAX)
        findings_refuse(findings, "its minimum is %d, and a gang may have at most %d pods", minimum,
                        GANG_SIZE_MAX);
    if (waiting > GANG_SIZE_MAX)
        findings_refuse(findings, "%zu of its pods wait, and a gang may have at most %d", waiting,
                        GANG_SIZE_MAX);
}

/* Operators mostly set minResources to what the pods ask for anyway, which needs no word. */
static void check_min_resources(const struct group *group, const struct declaration *declaration,
                                int minimum, struct findings *findings)
{
    const struct amounts *wanted = &declaration->min_resources;

    for (size_t i = 0; i < wanted->count && group->members.count >= (size_t)minimum; i++) {
        int64_t asked = 0;

        for (size_t at = 0; at < group->members.count; at++) {
            const struct pod_record *pod = group->members.items[at];

            asked = add_saturating(asked,
                                   amounts_get(&pod->shape->requests, wanted->items[i].resource));
        }
        if (asked > 0 && asked < wanted->items[i].value) {
            findings_warn(findings,
                          "spec.minResources is not honoured: it has more %s than the "
                          "pods ask for, and only they get room",
                          wanted->items[i].resource);
            return;
        }
    }
}

/* Whatever declares the gang, the device plugin would fail such a pod as soon as it was bound. */
static void check_shared_gpus(const struct group *group, const struct gang_outline *outline,
                              struct findings *findings)
{
    const struct shape *checked = NULL;

    for (size_t i = 0; i < outline->set_count; i++)
        shared_gpus_refuse(outline->sets[i].shape, findings);
    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (pod->node || !pod_record_is_live(pod) || pod->spec.shape == checked)
            continue;
        checked = pod->spec.shape;
        shared_gpus_refuse(checked, findings);
    }
}

static void apply_guards(struct group *group, const struct declaration *declaration,
                         const struct ruling *ruling, struct gang_facts *facts, struct arena *arena)
{
    struct guards guards = guards_of(group->store, group->namespace);

    group->ask = (struct ask){0};
    if (!guards.any)
        return;
    group->ask = ask_of_group(group, declaration, ruling, arena);

    struct breach breach = guards_judge(&guards, &group->ask, &(struct ask){0}, arena);

    if (breach.message)
        facts->obstacle = (struct obstacle){REASON_NOT_ALLOWED, breach.message};
    guards_confine(&guards, &group->ask, facts);
}

static void declare_facts(struct group *group, const struct declaration *declaration,
                          struct gang_facts *facts, struct findings *findings)
{
    struct ruling ruling = rules_derive(group, &declaration->notes, findings);
    int minimum = minimum_of(group, declaration, &ruling, findings);

    check_size(group, minimum, findings);
    check_min_resources(group, declaration, minimum, findings);
    facts->queue = ruling.queue;
    facts->queue_key = ruling.queue_key;
    facts->priority = priority_of(group, declaration, findings);
    facts->minimum = (int)min64(max64(minimum, 1), GANG_SIZE_MAX);
    facts->roles = arena_copy(findings->arena, declaration->roles, declaration->role_count,
                              sizeof(*facts->roles));
    facts->role_count = declaration->role_count;
    facts->minimum_excludes_succeeded =
        declaration->sizing == SIZED_BY_EITHER && declaration->counts_down && !ruling.min_members;
    /* In a cluster the engine keeps the count, and a PodGroup's status only repeats it. */
    if (group->store->mode == STORE_PLAN && !facts->minimum_excludes_succeeded)
        facts->succeeded = declaration->succeeded;
    facts->closed = declaration->closed;
    facts->is_staged = declaration->is_staged;
    facts->outline = templates_outline(group->store, declaration, findings->arena);
    facts->rules = ruling.rules;
    group->subgroups = subgroups_apply(group->store, &declaration->subgroups, facts, findings);
    facts->timing = ruling.timing;
    facts->manners = ruling.manners;
    facts->manners.meek = is_meek(group, declaration);
    ticket_derive(group, &ruling.kueue, facts, findings);
    check_shared_gpus(group, &facts->outline, findings);
    apply_guards(group, declaration, &ruling, facts, findings->arena);
}

struct gang_facts gang_facts_derive(struct group *group, const struct declaration *declaration,
                                    struct arena *arena)
{
    const struct declaration none = {.sizing = SIZED_BY_EITHER};
    const struct declaration *given = declaration ? declaration : &none;
    const struct record *first = eldest(group);
    struct findings findings = {arena, given->findings.invalid, given->findings.warnings};
    struct gang_facts facts = {
        .key = given->uid && *given->uid ? arena_printf(arena, "%s#%s", group->key, given->uid)
                                         : group->key,
        .namespace = intern(group->store->strings, arena, group->namespace),
        .name = name_of(&group->link, arena),
        .created = first->created,
        .sequence = first->sequence,
    };

    if (given->object && given->object->fault)
        findings.invalid = given->object->fault;
    declare_facts(group, given, &facts, &findings);
    facts.warnings = findings_list(&findings, &facts.warning_count);
    if (findings.invalid)
        facts.obstacle = (struct obstacle){REASON_INVALID, findings.invalid};
    else if (!declaration && facts.obstacle.reason == REASON_NONE)
        facts.obstacle = (struct obstacle){
            REASON_WAITING_FOR_GROUP,
            arena_printf(arena, "its pods name the %s %s, which %s", group->link.dialect->object,
                         group->link.name,
                         group->store->mode == STORE_PLAN ? "was not given" : "does not exist"),
        };
    allotment_apply(group, &facts, arena);
    /* Only now, since a ResourceQuota does not count claimed GPUs among a pod's requests. */
    facts.outline = device_uses_outline(group->store, arena, group->namespace, facts.outline);
    return facts;
}
