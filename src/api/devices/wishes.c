#include "api/devices/wishes.h"

#include <limits.h>
#include <string.h>

#include "api/devices/devices.h"
#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/number.h"

/* Kubernetes' limit on the requests, the selectors and the configs of one object. */
enum {
    ITEMS_MAX = 32
};

static const struct json *field_few(struct fields *fields, const struct json *object,
                                    const char *key, size_t most)
{
    const struct json *array = field_objects(fields, object, key);

    if (json_count(array) <= most)
        return array;
    fields_fail(fields, array, "has more than %zu items", most);
    return NULL;
}

static const char *print(const struct reading *reading, const struct json *value)
{
    struct buffer text = {0};

    if (!value)
        return NULL;
    json_print(&text, value);
    return buffer_finish(&text, reading->record->arena);
}

static struct texts read_names(const struct reading *reading, const struct json *object)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *array = field_array(reading->fields, object, "requests");

    return (struct texts){texts_read(&parts, array), json_count(array)};
}

static struct texts read_selectors(const struct reading *reading, const struct json *object)
{
    struct fields *fields = reading->fields;
    const struct json *array = field_few(fields, object, "selectors", ITEMS_MAX);
    const char **items = arena_alloc(reading->record->arena, json_count(array), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const struct json *cel = field_object(fields, one, "cel");

        if (!cel)
            fields_fail(fields, one, "cel is missing");
        items[count++] = reading_intern(reading, value_text(fields, json_get(cel, "expression")));
    }
    return (struct texts){items, count};
}

static struct device_configs read_configs(const struct reading *reading, const struct json *object)
{
    const struct json *array = field_few(reading->fields, object, "config", ITEMS_MAX);
    struct device_config *items =
        arena_alloc(reading->record->arena, json_count(array), sizeof(*items));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        items[count].requests = read_names(reading, one);
        items[count].opaque = print(reading, field_object(reading->fields, one, "opaque"));
        if (!items[count++].opaque)
            fields_fail(reading->fields, one, "opaque is missing");
    }
    return (struct device_configs){items, count};
}

static bool read_class(const struct reading *reading)
{
    struct device_class *class = (struct device_class *)reading->record;
    const char *extended = field_text(reading->fields, reading->spec, "extendedResourceName");

    if (extended) {
        store_remark(reading->store,
                     arena_printf(reading->fields->scratch,
                                  "spec.extendedResourceName of DeviceClass %s is not honoured: a "
                                  "pod that asks for %.100s needs a device plugin, or a claim",
                                  class->record.name, extended));
    }
    class->selectors = read_selectors(reading, reading->spec);
    class->configs = read_configs(reading, reading->spec);
    return true;
}

const struct record_type device_class_type = {.size = sizeof(struct device_class),
                                              .read = read_class};

static struct option_wish read_option(const struct reading *reading, const struct json *object,
                                      const char *name, struct wishes *wishes)
{
    static const char *const modes[] = {"ExactCount", "All", NULL};
    struct fields *fields = reading->fields;
    struct option_wish wish = {
        .option.name = reading_intern(reading, name),
        .option.class = reading_intern(reading, field_needed(fields, object, "deviceClassName")),
        .option.count = (int)max64(1, field_int(fields, object, "count", 0, INT_MAX, 1)),
        .selectors = read_selectors(reading, object),
        .tolerant = node_rules_read(reading, object, reading->record->arena),
        .tolerations = print(reading, json_get(object, "tolerations")),
        .takes_all = field_word(fields, object, "allocationMode", modes, 0) == 1,
    };

    wish.option.is_selective = wish.selectors.count > 0;
    if (field_bool(fields, object, "adminAccess"))
        wishes->unsupported = "adminAccess";
    if (json_first(json_at(object, "capacity.requests")))
        wishes->unsupported = "capacity.requests";
    tie_add(reading, KIND_DEVICE_CLASS, wish.option.class);
    return wish;
}

static struct request_wish read_request(const struct reading *reading, const struct json *object,
                                        struct wishes *wishes)
{
    struct fields *fields = reading->fields;
    const struct json *exactly = field_object(fields, object, "exactly");
    const struct json *list = field_few(fields, object, "firstAvailable", CLAIM_OPTIONS_MAX);
    struct request_wish request = {
        .name = reading_intern(reading, field_needed(fields, object, "name")),
        .options =
            arena_alloc(reading->record->arena, json_count(list) + 1, sizeof(struct option_wish)),
    };

    if (exactly && json_first(list))
        fields_fail(fields, object, "has both exactly and firstAvailable");
    for (const struct json *one = json_first(list); one; one = json_next(one)) {
        const char *name =
            arena_printf(fields->scratch, "%s/%s", request.name, field_needed(fields, one, "name"));

        request.options[request.option_count++] = read_option(reading, one, name, wishes);
    }
    /* In v1beta1, the fields of `exactly` are the request's own. */
    if (request.option_count == 0)
        request.options[request.option_count++] =
            read_option(reading, exactly ? exactly : object, request.name, wishes);
    return request;
}

/* Binds the options that `name` stands for, or with NULL all. Returns whether there were any. */
static bool bind_options(const struct wishes *wishes, const char *name, uint32_t bit)
{
    bool any = false;

    for (int i = 0; i < wishes->request_count; i++) {
        for (int j = 0; j < wishes->requests[i].option_count; j++) {
            struct device_option *option = &wishes->requests[i].options[j].option;

            if (!name || name == wishes->requests[i].name || name == option->name) {
                option->constraints |= bit;
                any = true;
            }
        }
    }
    return any;
}

static struct device_constraint read_constraint(const struct reading *reading,
                                                const struct json *object,
                                                const struct wishes *wishes, uint32_t bit)
{
    struct fields *fields = reading->fields;
    bool distinct = json_get(object, "distinctAttribute");
    const char *key = distinct ? "distinctAttribute" : "matchAttribute";
    const char *attribute = field_needed(fields, object, key);
    struct texts names = read_names(reading, object);

    if (!strchr(attribute, '/'))
        fields_fail(fields, json_get(object, key), "\"%.100s\" needs its domain, as in DOMAIN/NAME",
                    attribute);
    if (names.count == 0)
        bind_options(wishes, NULL, bit);
    for (size_t i = 0; i < names.count; i++) {
        if (!bind_options(wishes, names.items[i], bit))
            fields_fail(fields, json_get(object, "requests"), "there is no request \"%.100s\"",
                        names.items[i]);
    }
    return (struct device_constraint){reading_intern(reading, attribute), distinct};
}

struct wishes wishes_read(const struct reading *reading, const struct json *spec)
{
    struct fields *fields = reading->fields;
    struct arena *arena = reading->record->arena;
    const struct json *devices = field_object(fields, spec, "devices");
    const struct json *requests = field_few(fields, devices, "requests", ITEMS_MAX);
    const struct json *rules = field_few(fields, devices, "constraints", CLAIM_CONSTRAINTS_MAX);
    struct device_constraint *constraints =
        arena_alloc(arena, json_count(rules), sizeof(*constraints));
    struct wishes wishes = {
        .requests = arena_alloc(arena, json_count(requests), sizeof(*wishes.requests)),
        .constraints = constraints,
        .configs = read_configs(reading, devices),
    };

    for (const struct json *one = json_first(requests); one; one = json_next(one))
        wishes.requests[wishes.request_count++] = read_request(reading, one, &wishes);
    for (const struct json *one = json_first(rules); one; one = json_next(one)) {
        uint32_t bit = UINT32_C(1) << wishes.constraint_count;

        constraints[wishes.constraint_count++] = read_constraint(reading, one, &wishes, bit);
    }
    return wishes;
}

static int resolve_option(struct store *store, const struct parts *parts,
                          const struct option_wish *wish, struct device_option *option,
                          struct error *err)
{
    const struct device_class *class =
        record_find(store, KIND_DEVICE_CLASS, NULL, wish->option.class);
    const char *selectors[2 * ITEMS_MAX];
    struct device_sieve sieve = {
        .selectors = selectors, .tolerant = wish->tolerant, .takes_all = wish->takes_all};

    if (!class)
        return error_set(err, "the DeviceClass %s does not exist", wish->option.class);
    if (class->record.fault)
        return error_set(err, "%s", class->record.fault);
    for (size_t i = 0; i < class->selectors.count; i++)
        selectors[sieve.selector_count++] = class->selectors.items[i];
    for (size_t i = 0; i < wish->selectors.count; i++)
        selectors[sieve.selector_count++] = wish->selectors.items[i];
    *option = wish->option;
    option->name = parts_intern(parts, option->name);
    option->class = parts_intern(parts, option->class);
    option->sieve = device_sieve_intern(store->cluster, parts->arena, &sieve, err);
    return option->sieve ? 0 : -1;
}

static int resolve_requests(struct store *store, const struct parts *parts,
                            const struct wishes *wishes, struct device_spec *spec,
                            struct error *err)
{
    struct device_request *requests =
        arena_alloc(parts->arena, wishes->request_count, sizeof(*requests));
    int64_t total = 0;

    spec->requests = requests;
    for (const struct request_wish *wish = wishes->requests;
         spec->request_count < wishes->request_count; wish++) {
        struct device_option *options =
            arena_alloc(parts->arena, wish->option_count, sizeof(*options));
        int64_t least = INT_MAX;

        for (int i = 0; i < wish->option_count; i++) {
            if (resolve_option(store, parts, &wish->options[i], &options[i], err) < 0)
                return -1;
            least = min64(least, wish->options[i].takes_all ? 1 : options[i].count);
        }
        requests[spec->request_count++] = (struct device_request){options, wish->option_count};
        total += least;
    }
    if (total > CLAIM_DEVICES_MAX)
        return error_set(err, "it asks for %lld devices, and a claim may have at most %d",
                         (long long)total, CLAIM_DEVICES_MAX);
    return 0;
}

const struct device_spec *wishes_resolve(struct store *store, struct arena *owner,
                                         const struct wishes *wishes, struct error *err)
{
    if (wishes->unsupported) {
        error_set(err, "Muster does not support %s", wishes->unsupported);
        return NULL;
    }

    struct parts parts = {.strings = store->strings, .arena = arena_create()};
    struct device_constraint *constraints = arena_copy(
        parts.arena, wishes->constraints, wishes->constraint_count, sizeof(*constraints));
    struct device_spec spec = {.constraints = constraints,
                               .constraint_count = wishes->constraint_count};

    for (int i = 0; i < spec.constraint_count; i++)
        constraints[i].attribute = parts_intern(&parts, constraints[i].attribute);
    if (resolve_requests(store, &parts, wishes, &spec, err) == 0)
        return device_spec_intern(store->cluster, owner, parts.arena, &spec);
    arena_destroy(parts.arena);
    return NULL;
}
