#include "api/pods/requests.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "model/quantity.h"

struct entry {
    const char *resource;
    struct quantity quantity;
};

/* Exact quantities by resource, in scratch memory. A zeroed tally is empty. */
struct tally {
    struct entry *entries;
    size_t count;
};

struct container {
    struct tally sides[SIDE_COUNT]; /* A limit stands in for each request that is missing. */
    bool ends_early;                /* It is an init container, and no sidecar. */
};

struct sizes {
    struct container *containers; /* In the order in which they start. */
    size_t count;
    struct tally pod[SIDE_COUNT];
    struct tally overhead;
};

/* How a quantity joins the one that a tally has. */
typedef struct quantity combine(struct quantity has, struct quantity given);

static struct quantity keep(struct quantity has, struct quantity given)
{
    (void)given;
    return has;
}

static struct quantity overwrite(struct quantity has, struct quantity given)
{
    (void)has;
    return given;
}

static void tally_put(struct fields *fields, struct tally *tally, struct entry entry, combine *how)
{
    enum {
        STEP = 8
    };

    for (size_t i = 0; i < tally->count; i++) {
        if (strcmp(tally->entries[i].resource, entry.resource) == 0) {
            tally->entries[i].quantity = how(tally->entries[i].quantity, entry.quantity);
            return;
        }
    }
    if (tally->count == RESOURCES_MAX) {
        fields_fail(fields, NULL, "it names more than %d resources", RESOURCES_MAX);
        return;
    }
    if (tally->count % STEP == 0) {
        struct entry *larger = arena_alloc(fields->scratch, tally->count + STEP, sizeof(*larger));

        for (size_t i = 0; i < tally->count; i++)
            larger[i] = tally->entries[i];
        tally->entries = larger;
    }
    tally->entries[tally->count++] = entry;
}

static void tally_merge(struct fields *fields, struct tally *tally, const struct tally *other,
                        combine *how)
{
    for (size_t i = 0; i < other->count; i++)
        tally_put(fields, tally, other->entries[i], how);
}

static bool read_quantity(struct fields *fields, const struct json *value,
                          struct quantity *quantity)
{
    int64_t whole = 0;
    struct error err;

    *quantity = (struct quantity){0};
    if (json_type(value) == JSON_NULL)
        return true;
    if (json_int(value, &whole) && whole >= 0) {
        quantity->units = whole;
        return true;
    }
    if (quantity_parse(value_text(fields, value), quantity, &err) == 0)
        return true;
    fields_fail(fields, value, "%s", err.message);
    return false;
}

static void tally_read(struct fields *fields, struct tally *tally, const struct json *map,
                       combine *how)
{
    for (const struct json *one = json_first(map); one; one = json_next(one)) {
        struct entry entry = {.resource = json_key(one)};

        if (read_quantity(fields, one, &entry.quantity))
            tally_put(fields, tally, entry, how);
    }
}

static int compare_resources(const void *a, const void *b)
{
    return strcmp(((const struct amount *)a)->resource, ((const struct amount *)b)->resource);
}

static struct amounts tally_round(const struct parts *parts, const struct tally *tally)
{
    struct amount *items = arena_alloc(parts->arena, tally->count, sizeof(*items));
    size_t count = 0;

    for (size_t i = 0; i < tally->count; i++) {
        const struct entry *entry = &tally->entries[i];
        int64_t value = quantity_amount(entry->quantity, entry->resource);

        if (value > 0)
            items[count++] = (struct amount){parts_intern(parts, entry->resource), value};
    }
    qsort(items, count, sizeof(*items), compare_resources);
    return (struct amounts){.items = items, .count = count};
}

struct amounts amounts_read(const struct parts *parts, const struct json *map)
{
    struct tally tally = {0};

    tally_read(parts->fields, &tally, map, overwrite);
    return tally_round(parts, &tally);
}

struct amounts amounts_join(const struct parts *parts, const struct amounts *a,
                            const struct amounts *b, int64_t (*join)(int64_t a, int64_t b))
{
    struct amount *items = arena_alloc(parts->arena, a->count + b->count, sizeof(*items));
    size_t count = 0;

    for (size_t i = 0; i < a->count + b->count; i++) {
        const char *resource = (i < a->count ? a->items[i] : b->items[i - a->count]).resource;
        int64_t in_a = amounts_get(a, resource);

        if (i < a->count || in_a == 0)
            items[count++] = (struct amount){parts_intern(parts, resource),
                                             join(in_a, amounts_get(b, resource))};
    }
    qsort(items, count, sizeof(*items), compare_resources);
    return (struct amounts){.items = items, .count = count};
}

struct amounts amounts_add(const struct parts *parts, const struct amounts *a,
                           const struct amounts *b)
{
    return amounts_join(parts, a, b, add_saturating);
}

bool container_is_sidecar(struct fields *fields, const struct json *container)
{
    return text_compare(field_text(fields, container, "restartPolicy"), "Always") == 0;
}

/* Kubernetes deals out whatever a device plugin gives in whole units only. */
static void check_whole(struct fields *fields, const struct json *map)
{
    for (const struct json *one = json_first(map); one; one = json_next(one)) {
        const char *resource = json_key(one);
        struct quantity quantity;

        if (strchr(resource, '/') && !strstr(resource, "kubernetes.io/") &&
            read_quantity(fields, one, &quantity) && quantity.nanos > 0 &&
            quantity.units < INT64_MAX)
            fields_fail(fields, one, "\"%.100s\" is not a whole number, as it must be for devices",
                        value_text(fields, one));
    }
}

static void read_resources(struct fields *fields, const struct json *resources,
                           struct container *container)
{
    static const char *const keys[] = {"requests", "limits", "claims", NULL};
    struct tally *requests = &container->sides[SIDE_REQUESTS];
    struct tally *limits = &container->sides[SIDE_LIMITS];

    for (const struct json *one = json_first(resources); one; one = json_next(one)) {
        if (word_index(json_key(one), keys) < 0)
            fields_fail(fields, one, "expected only requests, limits and claims here");
    }
    tally_read(fields, requests, field_object(fields, resources, "requests"), overwrite);
    tally_read(fields, limits, field_object(fields, resources, "limits"), overwrite);
    tally_merge(fields, requests, limits, keep);
    check_whole(fields, field_object(fields, resources, "requests"));
    check_whole(fields, field_object(fields, resources, "limits"));
}

static const struct json *find_status(const struct json *statuses, const struct json *container)
{
    const char *name = json_string(json_get(container, "name"));

    for (const struct json *one = json_first(statuses); name && one; one = json_next(one)) {
        const char *its_name = json_string(json_get(one, "name"));

        if (its_name && strcmp(its_name, name) == 0)
            return one;
    }
    return NULL;
}

/* While it is resized in place, a container takes the most that it has or may get. */
static struct container read_container(const struct reading *reading, const struct json *object,
                                       const struct json *statuses)
{
    struct fields *fields = reading->fields;
    const struct json *status = find_status(statuses, object);
    const struct json *enacted = field_object(fields, status, "resources");
    struct container container = {0};
    struct tally *requests = &container.sides[SIDE_REQUESTS];

    read_resources(fields, field_object(fields, object, "resources"), &container);
    if (!enacted)
        return container;

    const struct json *pending = reading_condition(reading, "PodResizePending");

    if (text_compare(field_text(fields, pending, "reason"), "Infeasible") == 0)
        *requests = (struct tally){0};
    tally_read(fields, requests, field_object(fields, enacted, "requests"), quantity_max);
    tally_read(fields, requests, field_object(fields, status, "allocatedResources"), quantity_max);
    return container;
}

static const struct json *list_containers(const struct reading *reading, const char *key)
{
    const struct json *containers = field_objects(reading->fields, reading->spec, key);

    if (json_count(containers) <= CONTAINERS_MAX)
        return containers;
    fields_fail(reading->fields, containers, "there are more than %d", CONTAINERS_MAX);
    return NULL;
}

static void read_containers(const struct reading *reading, struct sizes *sizes)
{
    struct fields *fields = reading->fields;
    const struct json *first = list_containers(reading, "initContainers");
    const struct json *then = list_containers(reading, "containers");
    const struct json *statuses = field_objects(fields, reading->status, "initContainerStatuses");

    sizes->containers = arena_alloc(fields->scratch, json_count(first) + json_count(then),
                                    sizeof(*sizes->containers));
    for (const struct json *one = json_first(first); one; one = json_next(one)) {
        bool sidecar = container_is_sidecar(fields, one);

        sizes->containers[sizes->count] = read_container(reading, one, sidecar ? statuses : NULL);
        sizes->containers[sizes->count++].ends_early = !sidecar;
    }
    statuses = field_objects(fields, reading->status, "containerStatuses");
    for (const struct json *one = json_first(then); one; one = json_next(one))
        sizes->containers[sizes->count++] = read_container(reading, one, statuses);
}

static struct tally read_pod_level(const struct reading *reading, const char *key)
{
    struct fields *fields = reading->fields;
    const struct json *map =
        field_object(fields, field_object(fields, reading->spec, "resources"), key);
    struct tally given = {0};
    struct tally heeded = {0};

    tally_read(fields, &given, map, overwrite);
    for (size_t i = 0; i < given.count; i++) {
        const char *resource = given.entries[i].resource;

        if (strcmp(resource, RESOURCE_CPU) == 0 || strcmp(resource, "memory") == 0 ||
            strstr(resource, "hugepages-") == resource)
            tally_put(fields, &heeded, given.entries[i], overwrite);
        else if (reading_is_typed(reading))
            fields_fail(fields, json_get(map, resource), "only a container can ask for this");
    }
    return heeded;
}

const struct sizes *sizes_read(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    struct sizes *sizes = arena_alloc(fields->scratch, 1, sizeof(*sizes));

    read_containers(reading, sizes);
    sizes->pod[SIDE_REQUESTS] = read_pod_level(reading, "requests");
    sizes->pod[SIDE_LIMITS] = read_pod_level(reading, "limits");
    tally_read(fields, &sizes->overhead, field_object(fields, reading->spec, "overhead"),
               overwrite);
    return sizes;
}

static void tally_keep(const struct parts *parts, struct tally *tally)
{
    tally->entries = arena_copy(parts->arena, tally->entries, tally->count, sizeof(struct entry));
    for (size_t i = 0; i < tally->count; i++)
        tally->entries[i].resource = parts_intern(parts, tally->entries[i].resource);
}

const struct sizes *sizes_keep(const struct parts *parts, const struct sizes *sizes)
{
    struct sizes *kept = arena_copy(parts->arena, sizes, 1, sizeof(*kept));

    kept->containers =
        arena_copy(parts->arena, sizes->containers, sizes->count, sizeof(*kept->containers));
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < kept->count; i++)
            tally_keep(parts, &kept->containers[i].sides[side]);
        tally_keep(parts, &kept->pod[side]);
    }
    tally_keep(parts, &kept->overhead);
    return kept;
}

static void tally_fill(struct fields *fields, struct tally *tally, const struct amounts *defaults)
{
    for (size_t i = 0; i < defaults->count; i++) {
        const struct amount *amount = &defaults->items[i];
        struct entry entry = {amount->resource,
                              quantity_of_amount(amount->value, amount->resource)};

        tally_put(fields, tally, entry, keep);
    }
}

/* Returns the most that the containers have at any one time. */
static struct tally sum_containers(struct fields *fields, const struct sizes *sizes, enum side side,
                                   const struct amounts *defaults)
{
    struct tally running = {0};
    struct tally peak = {0};

    for (size_t i = 0; i < sizes->count; i++) {
        struct tally own = {0};

        tally_merge(fields, &own, &sizes->containers[i].sides[side], overwrite);
        tally_fill(fields, &own, defaults);
        if (sizes->containers[i].ends_early) {
            tally_merge(fields, &own, &running, quantity_add);
            tally_merge(fields, &peak, &own, quantity_max);
        } else {
            tally_merge(fields, &running, &own, quantity_add);
        }
    }
    tally_merge(fields, &running, &peak, quantity_max);
    return running;
}

static bool tally_has(const struct tally *tally, const char *resource)
{
    for (size_t i = 0; i < tally->count; i++) {
        if (strcmp(tally->entries[i].resource, resource) == 0)
            return true;
    }
    return false;
}

struct amounts sizes_sum(const struct parts *parts, const struct sizes *sizes, enum side side,
                         const struct amounts *defaults)
{
    struct fields *fields = parts->fields;
    struct tally total = sum_containers(fields, sizes, side, defaults);

    tally_merge(fields, &total, &sizes->pod[side], overwrite);
    tally_merge(fields, &total, &sizes->pod[SIDE_LIMITS], keep);
    for (size_t i = 0; i < sizes->overhead.count; i++) {
        struct entry entry = sizes->overhead.entries[i];

        if (side == SIDE_REQUESTS || tally_has(&total, entry.resource))
            tally_put(fields, &total, entry, quantity_add);
    }
    if (side == SIDE_REQUESTS)
        tally_put(fields, &total, (struct entry){RESOURCE_PODS, {.units = 1}}, overwrite);
    return tally_round(parts, &total);
}

bool sizes_omit(const struct sizes *sizes, enum side side, const char *resource)
{
    if (sizes->pod[SIDE_REQUESTS].count || sizes->pod[SIDE_LIMITS].count)
        return false;
    for (size_t i = 0; i < sizes->count; i++) {
        if (!tally_has(&sizes->containers[i].sides[side], resource))
            return true;
    }
    return false;
}

const char *requests_accelerator(const struct amounts *requests)
{
    /* Parts of the names that device plugins give, the surest first. */
    static const char *const marks[] = {
        "/gpu", "nvidia.com/mig-", "/tpu",           "/neuron", "/gaudi", "/Ascend", "/npu", "/mlu",
        "/dcu", "/vgpu",           "gpu.intel.com/",
    };

    for (size_t mark = 0; mark < ARRAY_LEN(marks); mark++) {
        for (size_t i = 0; i < requests->count; i++) {
            if (strstr(requests->items[i].resource, marks[mark]))
                return requests->items[i].resource;
        }
    }
    return NULL;
}
