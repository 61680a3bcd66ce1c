#include "api/storage/storage_classes.h"

#include <limits.h>
#include <string.h>

#include "api/selectors.h"
#include "api/storage/volumes.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"

#define ANNOTATION_DEFAULT "storageclass.kubernetes.io/is-default-class"
#define NO_PROVISIONER "kubernetes.io/no-provisioner"

struct csi_driver {
    struct record record;
    bool reports_capacity;
};

struct csi_capacity {
    struct record record;
    struct volume_offer offer;
    bool offered;
};

struct csi_node {
    struct record record;
    struct attach_limits limits;
};

/* Built-in plugins whose volumes a CSI driver now attaches. */
static const struct {
    const char *source;
    const char *provisioner;
    const char *driver;
} migrations[] = {
    {"awsElasticBlockStore", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"azureDisk", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"gcePersistentDisk", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"vsphereVolume", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"},
};

const char *driver_of_source(const struct json *spec)
{
    for (size_t i = 0; i < ARRAY_LEN(migrations); i++) {
        if (json_get(spec, migrations[i].source))
            return migrations[i].driver;
    }
    return NULL;
}

static const char *driver_of_provisioner(const char *provisioner)
{
    if (!provisioner || strcmp(provisioner, NO_PROVISIONER) == 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_LEN(migrations); i++) {
        if (strcmp(provisioner, migrations[i].provisioner) == 0)
            return migrations[i].driver;
    }
    return provisioner;
}

static struct selector read_topology(const struct parts *parts, const struct json *term)
{
    const struct json *array = field_objects(parts->fields, term, "matchLabelExpressions");
    struct requirement *items = arena_alloc(parts->arena, json_count(array), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const struct json *values = field_array(parts->fields, one, "values");

        items[count++] = (struct requirement){
            .key = parts_intern(parts, field_needed(parts->fields, one, "key")),
            .match = MATCH_IN,
            .values = texts_read(parts, values),
            .value_count = json_count(values),
        };
    }
    return (struct selector){.items = items, .count = count, .matches_nothing = count == 0};
}

static const struct node_rules *read_topologies(const struct reading *reading)
{
    struct parts parts = parts_in(reading, arena_create());
    const struct json *array = field_objects(parts.fields, reading->object, "allowedTopologies");
    struct selector *terms = arena_alloc(parts.arena, json_count(array), sizeof(*terms));
    struct node_choice choice = {.what = "storage class's allowed topologies", .terms = terms};

    for (const struct json *one = json_first(array); one; one = json_next(one))
        terms[choice.term_count++] = read_topology(&parts, one);
    return reach_intern(reading, parts.arena, &choice, choice.term_count ? 1 : 0);
}

static bool read_class(const struct reading *reading)
{
    static const char *const modes[] = {"Immediate", "WaitForFirstConsumer", NULL};
    struct storage_class *class = (struct storage_class *)reading->record;
    struct fields *fields = reading->fields;
    const char *provisioner = field_text(fields, reading->object, "provisioner");

    class->name = reading_intern(reading, class->record.name);
    class->driver = reading_intern(reading, driver_of_provisioner(provisioner));
    class->topologies = read_topologies(reading);
    class->waits = field_word(fields, reading->object, "volumeBindingMode", modes, 0) == 1;
    class->is_default =
        strcmp(value_text(fields, json_get(reading->annotations, ANNOTATION_DEFAULT)), "true") == 0;
    return true;
}

/* Classes and drivers hardly ever change, so nothing is tied to them. In a plan, a pod may depend
 * on them with no claim in between. */
static void outdate_claims(struct store *store)
{
    if (store->mode == STORE_PLAN)
        store->links_stale = true;
    else
        record_touch_all(store, KIND_CLAIM);
}

const struct record_type storage_class_type = {
    .size = sizeof(struct storage_class),
    .read = read_class,
    .announce = outdate_claims,
};

static bool is_preferred(const struct record *a, const struct record *b)
{
    return a->created != b->created ? a->created > b->created : strcmp(a->name, b->name) < 0;
}

const struct storage_class *storage_class_default(const struct store *store)
{
    const struct map *classes = &store->tables[KIND_STORAGE_CLASS].records;
    const struct storage_class *best = NULL;

    for (struct map_entry *entry = map_first(classes); entry; entry = map_next(entry)) {
        const struct storage_class *class = map_value(entry);

        if (class->is_default && (!best || is_preferred(&class->record, &best->record)))
            best = class;
    }
    return best;
}

void storage_class_apply(const struct store *store, const struct storage_class *class,
                         struct volume_need *need)
{
    const struct csi_driver *driver =
        class->driver ? record_find(store, KIND_CSI_DRIVER, NULL, class->driver) : NULL;

    need->traits.class = class->name;
    need->provisioning = class->driver ? class->topologies : NULL;
    need->needs_capacity = driver && driver->reports_capacity;
}

static bool read_driver(const struct reading *reading)
{
    ((struct csi_driver *)reading->record)->reports_capacity =
        field_bool(reading->fields, reading->spec, "storageCapacity");
    return true;
}

const struct record_type csi_driver_type = {
    .size = sizeof(struct csi_driver),
    .read = read_driver,
    .announce = outdate_claims,
};

static bool read_capacity(const struct reading *reading)
{
    struct volume_offer *offer = &((struct csi_capacity *)reading->record)->offer;
    struct fields *fields = reading->fields;
    const struct json *object = reading->object;
    struct parts parts = parts_in(reading, arena_create());
    struct selector term =
        label_selector_read(&parts, field_object(fields, object, "nodeTopology"));
    struct node_choice choice = {
        .what = "storage capacity",
        .terms = arena_copy(parts.arena, &term, 1, sizeof(term)),
        .term_count = 1,
    };

    offer->reach = reach_intern(reading, parts.arena, &choice, 1);
    offer->traits.class = reading_intern(reading, field_needed(fields, object, "storageClassName"));
    offer->traits.size = field_bytes(
        fields, object, json_get(object, "maximumVolumeSize") ? "maximumVolumeSize" : "capacity");
    return !fields->failed;
}

static void offer_capacity(struct store *store, struct record *record)
{
    struct csi_capacity *capacity = (struct csi_capacity *)record;

    if (!capacity->offered)
        cluster_add_offer(store->cluster, &capacity->offer);
    capacity->offered = true;
}

static void forget_capacity(struct store *store, struct record *record)
{
    struct csi_capacity *capacity = (struct csi_capacity *)record;

    if (capacity->offered)
        cluster_remove_offer(store->cluster, &capacity->offer);
}

const struct record_type csi_capacity_type = {
    .size = sizeof(struct csi_capacity),
    .read = read_capacity,
    .derive = offer_capacity,
    .forget = forget_capacity,
};

static bool read_csi_node(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *drivers = field_objects(fields, reading->spec, "drivers");
    struct amount *items = arena_alloc(reading->record->arena, json_count(drivers), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(drivers); one; one = json_next(one)) {
        const char *name = field_needed(fields, one, "name");
        const struct json *allocatable = field_object(fields, one, "allocatable");
        int limit = field_int(fields, allocatable, "count", 0, INT_MAX, -1);

        if (limit >= 0)
            items[count++] = (struct amount){reading_intern(reading, name), limit};
    }
    ((struct csi_node *)reading->record)->limits = (struct attach_limits){items, count};
    return count > 0;
}

static void derive_csi_node(struct store *store, struct record *record)
{
    cluster_put_attach_limits(store->cluster, record->name, &((struct csi_node *)record)->limits);
}

static void forget_csi_node(struct store *store, struct record *record)
{
    cluster_put_attach_limits(store->cluster, record->name, NULL);
}

const struct record_type csi_node_type = {
    .size = sizeof(struct csi_node),
    .read = read_csi_node,
    .derive = derive_csi_node,
    .forget = forget_csi_node,
};
