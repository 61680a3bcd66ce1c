/* Kubernetes' own groups: the parts of a Workload in 1.35, and the PodGroup from 1.36 on. The pods
 * of one whose policy is `basic` are scheduled one by one. */
#include <limits.h>
#include <string.h>

#include "api/classes.h"
#include "api/dialects/upstream_status.h"
#include "api/gangs/groups.h"
#include "api/pods/pods.h"
#include "base/arena.h"
#include "base/json.h"

/* The most parts that a Workload may have. */
enum {
    PARTS_MAX = 64
};

struct part {
    const char *name;
    int minimum; /* 0 for the basic policy. */
};

struct workload {
    struct group_record group;
    struct part *parts;
    size_t part_count;
};

/* Returns the minimum, or 0 for the basic policy. */
static int read_policy(struct fields *fields, const struct json *owner, const char *key)
{
    const struct json *policy = field_object(fields, owner, key);
    const struct json *gang = field_object(fields, policy, "gang");

    if (!gang == !field_object(fields, policy, "basic"))
        fields_fail(fields, policy ? policy : owner, "%s needs one of basic and gang", key);
    if (gang && !json_get(gang, "minCount"))
        fields_fail(fields, gang, "minCount is missing");
    return field_int(fields, gang, "minCount", 1, INT_MAX, 0);
}

static void read_constraints(const struct reading *reading, struct declaration *declaration)
{
    struct fields *fields = reading->fields;
    const struct json *constraints = field_object(fields, reading->spec, "schedulingConstraints");
    const struct json *topology = field_objects(fields, constraints, "topology");
    struct note note = {.key = "spec.schedulingConstraints.topology",
                        .meaning = NOTE_REQUIRED_LABEL};

    if (json_count(topology) > 1)
        fields_fail(fields, topology, "there may be only one");
    if (json_first(topology))
        note.value = field_needed(fields, json_first(topology), "key");
    notes_add(reading, &declaration->notes, note);
    if (json_get(reading->spec, "parentCompositePodGroupName"))
        findings_refuse(&declaration->findings,
                        "it is part of a CompositePodGroup, which Muster does not support");
    if (json_first(json_get(reading->spec, "resourceClaims")))
        findings_refuse(&declaration->findings,
                        "spec.resourceClaims is not supported; have its pods name the claims");
}

static bool read_group(const struct reading *reading)
{
    static const char *const known[] = {
        "schedulingPolicy",
        "schedulingConstraints",
        "podGroupTemplateRef",
        "workloadRef",
        "resourceClaims",
        "disruptionMode",
        "priorityClassName",
        "priority",
        "preemptionPolicy",
        "parentCompositePodGroupName",
        NULL,
    };
    struct fields *fields = reading->fields;
    struct group_record *group = group_record_read(reading, &upstream_dialect);
    struct declaration *declaration = &group->declaration;

    declaration->minimum = read_policy(fields, reading->spec, "schedulingPolicy");
    declaration->has_priority = json_get(reading->spec, "priority");
    declaration->priority = field_int(fields, reading->spec, "priority", INT_MIN, INT_MAX, 0);
    declaration->priority_class =
        reading_copy(reading, field_text(fields, reading->spec, "priorityClassName"));
    declaration->meek = never_preempts(fields, reading->spec);
    read_constraints(reading, declaration);
    group_record_check_spec(reading, known);
    upstream_status_read(reading, &group->status);
    return true;
}

const struct record_type upstream_group_type = {
    .size = sizeof(struct group_record),
    .read = read_group,
    .derive = group_record_touch,
    .forget = group_record_touch,
};

static bool read_group_link(const struct reading *reading, struct link *link)
{
    const struct json *group = field_object(reading->fields, reading->spec, "schedulingGroup");

    if (!group)
        return false;
    link->name = reading_copy(reading, field_needed(reading->fields, group, "podGroupName"));
    tie_add(reading, KIND_UPSTREAM_GROUP, link->name);
    return true;
}

/* A basic group that constrains its pods is a gang whose minimum is one. */
static bool is_gang(const struct declaration *declaration)
{
    return declaration->minimum > 0 || declaration->findings.invalid ||
           notes_find(&declaration->notes, NOTE_REQUIRED_LABEL);
}

static bool resolve_group(const struct store *store, const struct pod_record *pod,
                          struct link *link)
{
    const struct group_record *group =
        record_find(store, KIND_UPSTREAM_GROUP, pod->record.namespace, link->name);

    return !group || is_gang(&group->declaration);
}

static bool declare_group(const struct group *group, struct declaration *declaration)
{
    return group_record_declare(group, declaration) && is_gang(declaration);
}

void upstream_declare_alone(const struct store *store, const struct pod_record *pod,
                            struct declaration *declaration)
{
    const struct group_record *group =
        record_find(store, KIND_UPSTREAM_GROUP, pod->record.namespace, pod->spec.link.name);

    if (!group)
        return;
    declaration->has_priority = group->declaration.has_priority;
    declaration->priority = group->declaration.priority;
    declaration->priority_class = group->declaration.priority_class;
    declaration->meek = group->declaration.meek;
    declaration->notes = group->declaration.notes;
    declaration->findings = group->declaration.findings;
}

const struct dialect upstream_dialect = {
    .prefix = "kubernetes",
    .object = "PodGroup",
    .kind = KIND_UPSTREAM_GROUP,
    .read_link = read_group_link,
    .resolve = resolve_group,
    .declare = declare_group,
    .patch_status = upstream_status_patch,
};

/* From 1.36 on a Workload has only templates, and so no parts. */
static bool read_workload(const struct reading *reading)
{
    static const char *const known[] = {"podGroups", "podGroupTemplates", "controllerRef", NULL};
    struct workload *workload = (struct workload *)group_record_read(reading, &workload_dialect);
    struct fields *fields = reading->fields;
    const struct json *parts = field_objects(fields, reading->spec, "podGroups");

    if (json_count(parts) > PARTS_MAX)
        fields_fail(fields, parts, "there are more than %d", PARTS_MAX);
    workload->parts =
        arena_alloc(reading->record->arena, json_count(parts), sizeof(*workload->parts));
    for (const struct json *one = json_first(parts); one; one = json_next(one)) {
        struct part *part = &workload->parts[workload->part_count++];

        part->name = reading_copy(reading, field_needed(fields, one, "name"));
        part->minimum = read_policy(fields, one, "policy");
    }
    group_record_check_spec(reading, known);
    return true;
}

const struct record_type workload_type = {.size = sizeof(struct workload), .read = read_workload};

static bool read_workload_link(const struct reading *reading, struct link *link)
{
    struct fields *fields = reading->fields;
    const struct json *ref = field_object(fields, reading->spec, "workloadRef");

    if (!ref)
        return false;
    link->name = reading_copy(reading, field_needed(fields, ref, "name"));
    link->part = reading_copy(reading, field_needed(fields, ref, "podGroup"));
    link->replica = reading_copy(reading, field_text(fields, ref, "podGroupReplicaKey"));
    tie_add(reading, KIND_UPSTREAM_WORKLOAD, link->name);
    return true;
}

static const struct part *find_part(const struct store *store, const char *namespace,
                                    const struct link *link)
{
    const struct workload *workload =
        record_find(store, KIND_UPSTREAM_WORKLOAD, namespace, link->name);

    for (size_t i = 0; workload && i < workload->part_count; i++) {
        if (strcmp(workload->parts[i].name, link->part) == 0)
            return &workload->parts[i];
    }
    return NULL;
}

static bool resolve_part(const struct store *store, const struct pod_record *pod, struct link *link)
{
    const struct part *part = find_part(store, pod->record.namespace, link);

    return !part || part->minimum > 0;
}

static bool declare_part(const struct group *group, struct declaration *declaration)
{
    const struct part *part = find_part(group->store, group->namespace, &group->link);

    if (!group_record_declare(group, declaration))
        return false;
    declaration->awaited = false;
    declaration->minimum = part ? part->minimum : 1;
    if (!part)
        declaration->findings.invalid = "its Workload has no pod group of the name that its pods "
                                        "give in spec.workloadRef.podGroup";
    return true;
}

const struct dialect workload_dialect = {
    .prefix = "workload",
    .object = "Workload",
    .kind = KIND_UPSTREAM_WORKLOAD,
    .names_parts = true,
    .read_link = read_workload_link,
    .resolve = resolve_part,
    .declare = declare_part,
};
