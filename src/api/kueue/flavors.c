/* ResourceFlavors and Topologies: what Kueue says of nodes. */
#include <string.h>

#include "api/kueue/objects.h"
#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/json.h"

static struct labels read_node_labels(const struct reading *reading)
{
    struct reading spec = *reading;

    spec.labels = field_object(reading->fields, reading->spec, "nodeLabels");
    return labels_read(&spec, NULL, 0);
}

static void read_taints(const struct reading *reading, struct flavor_facts *facts)
{
    struct fields *fields = reading->fields;
    const struct json *given = field_objects(fields, reading->spec, "nodeTaints");
    struct taint *taints = arena_alloc(reading->record->arena, json_count(given), sizeof(*taints));

    for (const struct json *one = json_first(given); one; one = json_next(one)) {
        field_needed(fields, one, "effect");
        taints[facts->taint_count++] = (struct taint){
            .key = reading_intern(reading, field_needed(fields, one, "key")),
            .value = reading_intern(reading, value_text(fields, json_get(one, "value"))),
            .effect = effect_read(fields, one),
        };
    }
    facts->taints = taints;
}

static bool read_flavor(const struct reading *reading)
{
    static const char *const known[] = {"nodeLabels", "nodeTaints", "tolerations", "topologyName",
                                        NULL};
    struct flavor_record *flavor = (struct flavor_record *)reading->record;
    const struct node_rules *rules =
        node_rules_read(reading, reading->spec, reading->record->arena);

    kueue_record_read(reading, known);
    flavor->facts.labels = read_node_labels(reading);
    flavor->facts.tolerations = rules->tolerations;
    flavor->facts.toleration_count = rules->toleration_count;
    read_taints(reading, &flavor->facts);
    flavor->topology =
        reading_copy(reading, field_text(reading->fields, reading->spec, "topologyName"));
    if (flavor->topology)
        tie_add(reading, KIND_KUEUE_TOPOLOGY, flavor->topology);
    return true;
}

static void derive_flavor(struct store *store, struct record *record)
{
    cluster_put_flavor(store->cluster, record->name, &((struct flavor_record *)record)->facts);
    kueue_record_derive(store, record);
}

static void forget_flavor(struct store *store, struct record *record)
{
    if (!record_find(store, KIND_FLAVOR, NULL, record->name))
        cluster_remove_flavor(store->cluster, record->name);
    kueue_record_forget(store, record);
}

const struct record_type flavor_type = {
    .size = sizeof(struct flavor_record),
    .read = read_flavor,
    .inherit = kueue_record_inherit,
    .derive = derive_flavor,
    .forget = forget_flavor,
};

static bool read_topology(const struct reading *reading)
{
    static const char *const known[] = {"levels", NULL};
    struct topology_record *topology = (struct topology_record *)reading->record;
    const struct json *levels = field_objects(reading->fields, reading->spec, "levels");
    const char **labels = arena_alloc(reading->record->arena, json_count(levels), sizeof(*labels));

    kueue_record_read(reading, known);
    for (const struct json *one = json_first(levels); one; one = json_next(one))
        labels[topology->label_count++] =
            reading_intern(reading, field_needed(reading->fields, one, "nodeLabel"));
    topology->labels = labels;
    return true;
}

static void outdate_levels(struct store *store)
{
    store->levels.stale = true;
}

const struct record_type kueue_topology_type = {
    .size = sizeof(struct topology_record),
    .read = read_topology,
    .announce = outdate_levels,
};

/* The node is a level anyway. */
static size_t count_above_node(const struct topology_record *topology)
{
    size_t count = topology->label_count;

    if (topology->kueue.record.fault)
        return 0;
    return count - (strcmp(topology->labels[count - 1], LABEL_HOSTNAME) == 0);
}

static const struct topology_record *find_deepest(const struct store *store)
{
    const struct map *all = &store->tables[KIND_KUEUE_TOPOLOGY].records;
    const struct topology_record *best = NULL;

    for (struct map_entry *entry = map_first(all); entry; entry = map_next(entry)) {
        const struct topology_record *one = map_value(entry);

        if (!best || count_above_node(one) > count_above_node(best) ||
            (count_above_node(one) == count_above_node(best) &&
             strcmp(one->kueue.record.name, best->kueue.record.name) < 0))
            best = one;
    }
    return best;
}

/* "example.com/rack" is called "rack", unless that is taken. */
static const char *name_level(const char *label, const struct level_name *wider, size_t count)
{
    static const char *const built_in[] = {"nvlink", "pcie", "node", "clique", "cluster", "", NULL};
    const char *slash = strchr(label, '/');
    const char *name = slash ? slash + 1 : label;

    for (size_t i = 0; i < count; i++) {
        if (strcmp(wider[i].name, name) == 0)
            return label;
    }
    return word_index(name, built_in) < 0 ? name : label;
}

size_t kueue_topology_levels(const struct store *store, struct level_name *levels)
{
    const struct topology_record *topology = kueue_is_served(store) ? find_deepest(store) : NULL;
    size_t end = topology ? count_above_node(topology) : 0;
    size_t count = 0;

    for (size_t i = end > INNER_LEVELS_MAX ? end - INNER_LEVELS_MAX : 0; i < end; i++, count++)
        levels[count] = (struct level_name){name_level(topology->labels[i], levels, count),
                                            topology->labels[i]};
    return count;
}
