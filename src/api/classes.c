#include "api/classes.h"

#include <limits.h>
#include <string.h>

#include "api/pods/requests.h"
#include "api/pods/shapes.h"
#include "base/json.h"
#include "model/cluster.h"

struct namespace_record {
    struct record record;
    struct labels labels;
    struct notes notes;
};

struct priority_class {
    struct record record;
    int value;
    bool is_default;
    bool meek;
};

struct runtime_class {
    struct record record;
    struct amounts overhead;
    const struct node_rules *rules;
};

static bool read_namespace(const struct reading *reading)
{
    struct namespace_record *space = (struct namespace_record *)reading->record;

    space->labels = labels_read(reading, NULL, 0);
    space->notes = notes_read(reading);
    return true;
}

static void derive_namespace(struct store *store, struct record *record)
{
    struct namespace_record *space = (struct namespace_record *)record;

    cluster_put_namespace(store->cluster, record->name, &space->labels);
    store->all_groups_stale |= space->notes.count > 0 || kueue_selects_namespaces(store);
}

static void forget_namespace(struct store *store, struct record *record)
{
    if (!record_find(store, KIND_NAMESPACE, NULL, record->name))
        cluster_put_namespace(store->cluster, record->name, NULL);
    store->all_groups_stale |= ((struct namespace_record *)record)->notes.count > 0;
}

const struct record_type namespace_type = {
    .size = sizeof(struct namespace_record),
    .read = read_namespace,
    .derive = derive_namespace,
    .forget = forget_namespace,
};

struct notes namespace_notes(const struct store *store, const char *name)
{
    const struct namespace_record *space = record_find(store, KIND_NAMESPACE, NULL, name);

    return space ? space->notes : (struct notes){0};
}

bool never_preempts(struct fields *fields, const struct json *object)
{
    static const char *const policies[] = {"PreemptLowerPriority", "Never", NULL};

    return field_word(fields, object, "preemptionPolicy", policies, 0) == 1;
}

static bool read_priority_class(const struct reading *reading)
{
    struct priority_class *class = (struct priority_class *)reading->record;

    class->value = field_int(reading->fields, reading->object, "value", INT_MIN, INT_MAX, 0);
    class->is_default = field_bool(reading->fields, reading->object, "globalDefault");
    class->meek = never_preempts(reading->fields, reading->object);
    return true;
}

static void outdate_groups(struct store *store)
{
    store->all_groups_stale = true;
}

const struct record_type priority_class_type = {
    .size = sizeof(struct priority_class),
    .read = read_priority_class,
    .announce = outdate_groups,
};

bool priority_class_find(const struct store *store, const char *name, int *value)
{
    const struct priority_class *class = record_find(store, KIND_PRIORITY_CLASS, NULL, name);

    /* Every cluster has the last two, and few files do. */
    if (class)
        *value = class->value;
    else if (strcmp(name, "system-cluster-critical") == 0)
        *value = 2000000000;
    else if (strcmp(name, "system-node-critical") == 0)
        *value = 2000001000;
    else
        return false;
    return true;
}

bool priority_class_is_meek(const struct store *store, const char *name)
{
    const struct priority_class *class =
        name ? record_find(store, KIND_PRIORITY_CLASS, NULL, name) : NULL;

    return class && class->meek;
}

static const struct priority_class *find_default(const struct store *store)
{
    const struct map *classes = &store->tables[KIND_PRIORITY_CLASS].records;
    const struct priority_class *lowest = NULL;

    for (struct map_entry *entry = map_first(classes); entry; entry = map_next(entry)) {
        const struct priority_class *class = map_value(entry);

        if (class->is_default && (!lowest || class->value < lowest->value))
            lowest = class;
    }
    return lowest;
}

int priority_class_default(const struct store *store)
{
    const struct priority_class *class = find_default(store);

    return class ? class->value : 0;
}

bool priority_class_default_is_meek(const struct store *store)
{
    const struct priority_class *class = find_default(store);

    return class && class->meek;
}

static bool read_runtime_class(const struct reading *reading)
{
    struct runtime_class *class = (struct runtime_class *)reading->record;
    struct fields *fields = reading->fields;
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *overhead = field_object(fields, reading->object, "overhead");

    class->overhead = amounts_read(&parts, field_object(fields, overhead, "podFixed"));
    class->rules =
        node_rules_read(reading, field_object(fields, reading->object, "scheduling"), parts.arena);
    return true;
}

const struct record_type runtime_class_type = {
    .size = sizeof(struct runtime_class),
    .read = read_runtime_class,
};

const struct shape *runtime_class_apply(struct store *store, struct arena *owner,
                                        const struct shape *shape, const char *name)
{
    const struct runtime_class *class = record_find(store, KIND_RUNTIME_CLASS, NULL, name);

    return class ? shape_extend(store, owner, shape, class->rules, &class->overhead) : shape;
}
