/* Reads ResourceSlices. What follows from them is in stocks.c. */
#include "api/devices/slices.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "api/devices/devices.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/json.h"
#include "model/devices/device_set.h"
#include "model/quantity.h"
#include "model/semver.h"

#define ATTRIBUTE_ROOT "resource.kubernetes.io/pcieRoot"

struct reader {
    const struct reading *reading;
    struct fields *fields;
    struct slice_record *slice;
    const char *driver;
    const char *pool;
};

/* A name without a domain is the driver's. */
static const char *key_of(const struct reader *reader, const char *name)
{
    if (!strchr(name, '/'))
        name = arena_printf(reader->fields->scratch, "%s/%s", reader->driver, name);
    return reading_intern(reader->reading, name);
}

static const char *read_quantity(struct fields *fields, const struct json *holder, int64_t *amount)
{
    const char *text = field_needed(fields, holder, "value");
    struct quantity quantity = {0};
    struct error err;

    if (quantity_parse(text, &quantity, &err) < 0)
        fields_fail(fields, json_get(holder, "value"), "%s", err.message);
    *amount = quantity_amount(quantity, "memory");
    return text;
}

/* Returns false for a type that Muster does not know, which is then as if it were not there. */
static bool read_attribute(struct fields *fields, const struct json *value, struct trait *trait)
{
    struct semver version;

    if (json_type(value) != JSON_OBJECT)
        fields_fail(fields, value, "should give its type, as in {string: TEXT} or {int: 8}");
    if (json_get(value, "string")) {
        trait->type = TRAIT_STRING;
        trait->text = value_text(fields, json_get(value, "string"));
    } else if (json_get(value, "version")) {
        trait->type = TRAIT_VERSION;
        trait->text = value_text(fields, json_get(value, "version"));
        if (!semver_parse(trait->text, &version))
            fields_fail(fields, json_get(value, "version"),
                        "\"%.64s\" is not a version, such as 1.2.0", trait->text);
    } else if (json_get(value, "bool")) {
        trait->type = TRAIT_BOOL;
        trait->number = field_bool(fields, value, "bool");
        trait->text = trait->number ? "true" : "false";
    } else if (json_int(json_get(value, "int"), &trait->number)) {
        trait->type = TRAIT_INT;
        trait->text = arena_printf(fields->scratch, "%" PRId64, trait->number);
    } else if (json_get(value, "int") && json_type(json_get(value, "int")) != JSON_NUMBER) {
        fields_fail(fields, json_get(value, "int"), "is not a whole number");
    }
    return trait->text != NULL;
}

static struct traits read_traits(const struct reader *reader, const struct json *map,
                                 bool are_quantities)
{
    struct trait *items = arena_alloc(reader->slice->record.arena, json_count(map), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(map); one; one = json_next(one)) {
        struct trait trait = {.type = TRAIT_QUANTITY};

        if (are_quantities)
            trait.text = read_quantity(reader->fields, one, &trait.number);
        else if (!read_attribute(reader->fields, one, &trait))
            continue;
        trait.key = key_of(reader, json_key(one));
        trait.text = reading_intern(reader->reading, trait.text);
        items[count++] = trait;
    }
    return (struct traits){items, count};
}

static const char *text_of(const struct reader *reader, const struct device *device,
                           const char *name)
{
    const struct trait *trait = traits_get(&device->attributes, key_of(reader, name));

    return trait ? trait->text : NULL;
}

/* The driver gpu.nvidia.com has what the device plugin calls nvidia.com/gpu, and so do others. */
static void classify(const struct reader *reader, struct device *device)
{
    const char *type = text_of(reader, device, "type");
    const char *kind = NULL;

    if (strncmp(reader->driver, "gpu.", 4) == 0)
        kind = "gpu";
    else if (strncmp(reader->driver, "tpu.", 4) == 0)
        kind = "tpu";
    else
        return;
    device->is_variant = type && (strcmp(type, "mig") == 0 || strcmp(type, "vfio") == 0);
    if (device->is_variant)
        kind = *type == 'm' ? "mig-device" : "gpu-vfio";
    device->resource = reading_intern(
        reader->reading, arena_printf(reader->fields->scratch, "%s/%s", reader->driver + 4, kind));
}

/* Reads sets of counters, each of which has its name under `key`. */
static struct amounts read_counters(const struct reader *reader, const struct json *sets,
                                    const char *key)
{
    struct fields *fields = reader->fields;
    size_t count = 0;

    for (const struct json *set = json_first(sets); set; set = json_next(set))
        count += json_count(field_object(fields, set, "counters"));

    struct amount *items = arena_alloc(reader->slice->record.arena, count, sizeof(*items));
    struct amount *next = items;

    for (const struct json *set = json_first(sets); set; set = json_next(set)) {
        const char *name = field_needed(fields, set, key);
        const struct json *one = json_first(field_object(fields, set, "counters"));

        for (; one; one = json_next(one), next++) {
            next->resource = reading_intern(reader->reading,
                                            arena_printf(fields->scratch, "%s/%s/%s",
                                                         reader->slice->pool, name, json_key(one)));
            read_quantity(fields, one, &next->value);
        }
    }
    return (struct amounts){items, count};
}

static void read_taints(const struct reader *reader, const struct json *array,
                        struct device *device)
{
    struct fields *fields = reader->fields;
    struct taint *taints =
        arena_alloc(reader->slice->record.arena, json_count(array), sizeof(*taints));

    device->taints = taints;
    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const char *effect = field_needed(fields, one, "effect");
        bool evicts = strcmp(effect, "NoExecute") == 0;

        if (!evicts && strcmp(effect, "NoSchedule") != 0)
            continue;
        taints[device->taint_count++] = (struct taint){
            .key = reading_intern(reader->reading, field_needed(fields, one, "key")),
            .value = reading_intern(reader->reading, value_text(fields, json_get(one, "value"))),
            .effect = evicts ? EFFECT_NO_EXECUTE : EFFECT_NO_SCHEDULE,
        };
    }
}

static const char *unsupported_field(struct fields *fields, const struct json *body)
{
    if (field_bool(fields, body, "allowMultipleAllocations"))
        return "allowMultipleAllocations";
    return json_first(field_array(fields, body, "bindingConditions")) ? "bindingConditions" : NULL;
}

static void read_device(const struct reader *reader, const struct json *object,
                        struct device *device)
{
    struct fields *fields = reader->fields;
    const struct json *basic = field_object(fields, object, "basic"); /* In v1beta1. */
    const struct json *body = basic ? basic : object;
    const char *name = field_needed(fields, object, "name");
    const char *unsupported = unsupported_field(fields, body);

    if (strchr(name, '/'))
        fields_fail(fields, json_get(object, "name"), "\"%.100s\" is not a name", name);
    if (unsupported) {
        reader->slice->omission =
            arena_printf(reader->slice->record.arena,
                         "the device %s of the pool %s is left out: Muster does not support %s",
                         name, reader->slice->pool, unsupported);
    }
    *device = (struct device){
        .id = reading_intern(reader->reading,
                             arena_printf(fields->scratch, "%s/%s", reader->slice->pool, name)),
        .is_omitted = unsupported != NULL,
        .driver = reader->driver,
        .pool = reader->pool,
        .name = reading_intern(reader->reading, name),
        .attributes = read_traits(reader, field_object(fields, body, "attributes"), false),
        .capacity = read_traits(reader, field_object(fields, body, "capacity"), true),
        .consumes =
            read_counters(reader, field_objects(fields, body, "consumesCounters"), "counterSet"),
    };
    device->uuid = text_of(reader, device, "uuid");
    device->root = text_of(reader, device, ATTRIBUTE_ROOT);
    read_taints(reader, field_objects(fields, body, "taints"), device);
    classify(reader, device);
}

static void read_devices(const struct reader *reader, const struct json *array)
{
    struct slice_record *slice = reader->slice;

    if (json_count(array) > DEVICES_MAX) {
        fields_fail(reader->fields, array, "has more than %d devices", DEVICES_MAX);
        return;
    }

    struct device *devices = arena_alloc(slice->record.arena, json_count(array), sizeof(*devices));

    slice->devices = devices;
    for (const struct json *one = json_first(array); one; one = json_next(one))
        read_device(reader, one, &devices[slice->device_count++]);
}

/* No object has a name with a slash, so these ties serve as indexes. */
static const char *tie_name(struct arena *arena, const char *index, const char *name)
{
    return arena_printf(arena, "%s/%s", index, name);
}

const struct tie *slices_of_pool(const struct store *store, const char *pool)
{
    return tie_first(store, KIND_SLICE, NULL, tie_name(store->scratch, "pool", pool));
}

const struct tie *slices_of_node(const struct store *store, const char *node)
{
    return tie_first(store, KIND_SLICE, NULL, tie_name(store->scratch, "node", node));
}

void pool_tie_claim(const struct reading *reading, const char *pool)
{
    tie_add(reading, KIND_SLICE, tie_name(reading->fields->scratch, "claims", pool));
}

const struct tie *claims_of_pool(const struct store *store, const char *pool)
{
    return tie_first(store, KIND_SLICE, NULL, tie_name(store->scratch, "claims", pool));
}

static bool read_slice(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    struct slice_record *slice = (struct slice_record *)reading->record;
    const struct json *spec = reading->spec;
    const struct json *pool = field_object(fields, spec, "pool");
    const struct json *generation = json_get(pool, "generation");
    struct reader reader = {.reading = reading, .fields = fields, .slice = slice};

    if (!spec)
        fields_fail(fields, reading->object, "spec is missing");
    reader.driver = reading_intern(reading, field_needed(fields, spec, "driver"));
    reader.pool =
        reading_intern(reading, pool ? field_needed(fields, pool, "name") : slice->record.name);
    slice->pool = arena_printf(slice->record.arena, "%s/%s", reader.driver, reader.pool);
    slice->node = reading_copy(reading, value_text(fields, json_get(spec, "nodeName")));
    if (generation && !json_int(generation, &slice->generation))
        fields_fail(fields, generation, "is not a whole number");
    slice->slice_count = field_int(fields, pool, "resourceSliceCount", 1, INT_MAX, 1);
    slice->counters = read_counters(&reader, field_objects(fields, spec, "sharedCounters"), "name");
    read_devices(&reader, field_objects(fields, spec, "devices"));
    tie_add(reading, KIND_SLICE, tie_name(fields->scratch, "pool", slice->pool));
    tie_add(reading, KIND_SLICE, tie_name(fields->scratch, "node", slice->node));
    return true;
}

const struct record_type slice_type = {.size = sizeof(struct slice_record), .read = read_slice};
