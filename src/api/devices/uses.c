#include "api/devices/uses.h"

#include <string.h>

#include "api/devices/claims.h"
#include "api/pods/pods.h"
#include "api/pods/requests.h"
#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/number.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"

enum {
    USES_MAX = 64
};

/* What claims add to a shape. */
struct addition {
    const struct store *store;
    struct parts passing;
    const struct device_spec *specs[USES_MAX];
    size_t spec_count;
    struct amounts gpus;
    struct amounts leeway;
};

static const struct json *find_status(const struct reading *reading, const char *name)
{
    const struct json *array =
        field_objects(reading->fields, reading->status, "resourceClaimStatuses");

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        if (strcmp(value_text(reading->fields, json_get(one, "name")), name) == 0)
            return one;
    }
    return NULL;
}

static const struct json *read_entries(const struct reading *reading)
{
    const struct json *array = field_objects(reading->fields, reading->spec, "resourceClaims");

    if (json_count(array) <= USES_MAX)
        return array;
    fields_fail(reading->fields, array, "has more than %d claims", USES_MAX);
    return NULL;
}

/* Returns false if the pod's status says that it needs no claim. */
static bool read_use(const struct reading *reading, const struct json *entry,
                     struct device_use *use)
{
    struct fields *fields = reading->fields;

    *use = (struct device_use){
        .name = reading_intern(reading, field_needed(fields, entry, "name")),
        .claim = reading_copy(reading, field_text(fields, entry, "resourceClaimName")),
        .template = reading_intern(reading, field_text(fields, entry, "resourceClaimTemplateName")),
    };
    if (!use->claim == !use->template)
        fields_fail(fields, entry, "needs either resourceClaimName or resourceClaimTemplateName");

    const struct json *status = use->template ? find_status(reading, use->name) : NULL;

    if (status)
        use->claim = reading_copy(reading, field_text(fields, status, "resourceClaimName"));
    return use->claim || (use->template && !status);
}

struct device_uses device_uses_read(const struct reading *reading)
{
    const struct json *array = read_entries(reading);
    struct device_use *uses = arena_alloc(reading->record->arena, json_count(array), sizeof(*uses));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        struct device_use *use = &uses[count];

        if (!read_use(reading, one, use))
            continue;
        if (use->claim)
            tie_add(reading, KIND_DEVICE_CLAIM, use->claim);
        else
            tie_add(reading, KIND_DEVICE_TEMPLATE, use->template);
        count++;
    }
    return (struct device_uses){uses, count};
}

void device_templates_read(const struct parts *parts, const struct reading *reading,
                           struct shape *shape)
{
    const struct json *array = reading->record->kind->id == KIND_POD ? NULL : read_entries(reading);
    const char **names = arena_alloc(parts->arena, json_count(array), sizeof(*names));

    shape->templates = names;
    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const char *name = field_text(parts->fields, one, "resourceClaimTemplateName");

        if (name)
            names[shape->template_count++] = parts_intern(parts, name);
    }
}

static struct addition addition_open(const struct store *store)
{
    return (struct addition){.store = store,
                             .passing = {.strings = store->strings, .arena = store->scratch}};
}

static void add_to(struct addition *addition, struct amounts *sum, struct amount amount)
{
    if (amount.resource && amount.value > 0)
        *sum = amounts_add(&addition->passing, sum, &(struct amounts){&amount, 1});
}

/* Returns the accelerators that a request is sure to take, whichever option it gets. */
static struct amount least_of(const struct device_request *request)
{
    struct amount least = {0};

    for (int i = 0; i < request->option_count; i++) {
        const struct device_option *option = &request->options[i];

        if (!option->sieve->is_met)
            continue;
        if (least.value && least.resource != option->sieve->resource)
            return (struct amount){0};
        least.resource = option->sieve->resource;
        least.value = min64(least.value ? least.value : INT64_MAX, option_least(option));
    }
    return least;
}

/* Quota must cover whichever option a request gets: of each kind, the largest. */
static void charge_unallocated(struct addition *addition, const struct device_request *request)
{
    struct amount least = least_of(request);
    struct amounts covered = {0};

    add_to(addition, &addition->gpus, least);
    add_to(addition, &covered, least);
    for (int i = 0; i < request->option_count; i++) {
        const struct device_option *option = &request->options[i];
        const char *resource = option->sieve->resource;
        struct amount more = {resource, option_most(option) - amounts_get(&covered, resource)};

        add_to(addition, &addition->leeway, more);
        add_to(addition, &covered, more);
    }
}

static const char *resource_of_option(const struct device_spec *spec, const char *name)
{
    for (int i = 0; spec && i < spec->request_count; i++) {
        for (int j = 0; j < spec->requests[i].option_count; j++) {
            if (spec->requests[i].options[j].name == name)
                return spec->requests[i].options[j].sieve->resource;
        }
    }
    return NULL;
}

static void charge(struct addition *addition, const struct device_claim_record *claim)
{
    for (int i = 0; !claim->allocated && claim->spec && i < claim->spec->request_count; i++)
        charge_unallocated(addition, &claim->spec->requests[i]);
    for (size_t i = 0; i < claim->devices.count; i++) {
        const struct device *device =
            cluster_find_device(addition->store->cluster, claim->devices.items[i]);
        /* A device is in no slice while its driver restarts. */
        const char *resource =
            device ? device->resource : resource_of_option(claim->spec, claim->options[i]);

        add_to(addition, &addition->gpus, (struct amount){resource, 1});
    }
}

static void add_spec(struct addition *addition, const struct device_spec *spec)
{
    if (spec->request_count > 0)
        addition->specs[addition->spec_count++] = spec;
}

static const struct shape *apply(struct store *store, struct arena *owner, const struct shape *base,
                                 const struct addition *addition)
{
    struct parts parts = {.strings = store->strings, .arena = arena_create()};
    struct shape shape = *base;

    sharing_lend(&base->sharing, parts.arena);
    for (size_t i = 0; i < addition->spec_count; i++)
        sharing_lend(&addition->specs[i]->sharing, parts.arena);
    shape.claims = arena_copy(parts.arena, addition->specs, addition->spec_count, sizeof(void *));
    shape.claim_count = addition->spec_count;
    shape.template_count = 0;
    shape.requests = amounts_add(&parts, &base->requests, &addition->gpus);
    shape.leeway = amounts_add(&parts, &base->leeway, &addition->leeway);
    shape.claims_accelerator = !base->accelerator && addition->gpus.count > 0;
    if (shape.claims_accelerator)
        shape.accelerator = addition->gpus.items[0].resource;
    return shape_intern(&store->cluster->shapes, owner, parts.arena, &shape);
}

static struct obstacle hinder(struct arena *arena, enum reason reason, const struct pod_record *pod,
                              const char *what, const char *name, const char *why)
{
    return (struct obstacle){reason, arena_printf(arena, "pod %s needs the %s %s, which %s",
                                                  pod->record.name, what, name, why)};
}

static bool is_made_for(const struct device_claim_record *claim, const struct record *pod)
{
    return claim->controller.name && strcmp(claim->controller.name, pod->name) == 0 &&
           uids_agree(claim->controller.uid, pod->uid);
}

/* `claim` may be a template, or NULL. */
static struct obstacle check_use(const struct store *store, struct arena *arena,
                                 const struct pod_record *pod, const struct device_use *use,
                                 const struct device_claim_record *claim)
{
    const char *what = use->claim ? "ResourceClaim" : "ResourceClaimTemplate";
    const char *name = use->claim ? use->claim : use->template;
    bool is_live = store->mode == STORE_LIVE;

    if (!claim)
        return hinder(arena, REASON_WAITING_FOR_PODS, pod, what, name, "does not exist");
    if (claim->problem && !claim->allocated)
        return (struct obstacle){REASON_INVALID, claim->problem};
    if (claim->record.gone_by)
        return hinder(arena, REASON_WAITING_FOR_PODS, pod, what, name, "is being deleted");
    if (is_live && !use->claim)
        return hinder(arena, REASON_WAITING_FOR_PODS, pod, what, name,
                      "has not made its claim yet");
    if (is_live && use->template && !is_made_for(claim, &pod->record))
        return hinder(arena, REASON_INVALID, pod, what, name, "belongs to something else");
    return (struct obstacle){0};
}

static bool pays(struct device_claim_record *claim, const struct pod_record *pod)
{
    if (claim->census.payer)
        return strcmp(claim->census.payer, pod->record.name) == 0;
    if (!claim->stand_in)
        claim->stand_in = pod;
    return claim->stand_in == pod;
}

/* A bound pod keeps the shape that it had, and that a pod in its place would have. */
static struct device_claim take_claim(struct addition *addition, const struct pod_record *pod,
                                      struct device_claim_record *claim)
{
    struct device_claim taken = {
        .key = claim->key,
        .spec = claim->spec,
        .shared = claim->census.is_shared || pod->expanded,
        .is_charged = pays(claim, pod),
        .allocated = claim->allocated,
        .devices = claim->devices.items,
        .device_count = claim->devices.count,
    };

    if (claim->spec && !taken.shared && (pod->node || !claim->allocated))
        add_spec(addition, claim->spec);
    if (taken.is_charged)
        charge(addition, claim);
    return taken;
}

static void take_template(struct addition *addition, const struct device_claim_record *template)
{
    if (!template || !template->spec)
        return;
    add_spec(addition, template->spec);
    charge(addition, template);
}

static struct device_claim_record *find_source(const struct store *store, const char *namespace,
                                               const struct device_use *use)
{
    if (use->claim)
        return record_find(store, KIND_DEVICE_CLAIM, namespace, use->claim);
    return record_find(store, KIND_DEVICE_TEMPLATE, namespace, use->template);
}

struct obstacle device_uses_derive(struct store *store, struct arena *arena, struct pod_record *pod)
{
    const struct device_uses *uses = &pod->spec.devices;
    const struct record *record = &pod->record;
    struct device_claim *items = arena_alloc(arena, uses->count, sizeof(*items));
    struct addition addition = addition_open(store);
    struct obstacle obstacle = {0};

    pod->claims = (struct device_claims){items, uses->count};
    for (size_t i = 0; i < uses->count; i++) {
        const struct device_use *use = &uses->items[i];
        struct device_claim_record *source = find_source(store, record->namespace, use);

        if (obstacle.reason != REASON_INVALID) {
            struct obstacle found = check_use(store, arena, pod, use, source);

            obstacle = found.message ? found : obstacle;
        }
        if (source && !use->claim) {
            /* It has no name yet, and no object has this one. */
            const char *key = arena_printf(store->scratch, "%s/%s/%s", record->namespace,
                                           record->name, use->name);

            items[i] =
                (struct device_claim){intern(store->strings, arena, key), .spec = source->spec};
            take_template(&addition, source);
        } else if (source && device_claims_find(&pod->claims, source->key) < 0) {
            items[i] = take_claim(&addition, pod, source);
        }
        if (source && source->reach && !pod->node)
            pod->shape =
                shape_extend(store, arena, pod->shape, source->reach, &(struct amounts){0});
    }
    if (uses->count > 0)
        pod->shape = apply(store, arena, pod->shape, &addition);
    return obstacle;
}

static const struct shape *apply_templates(struct store *store, struct arena *arena,
                                           const char *namespace, const struct shape *shape)
{
    struct addition addition = addition_open(store);

    for (size_t i = 0; i < shape->template_count; i++)
        take_template(&addition,
                      record_find(store, KIND_DEVICE_TEMPLATE, namespace, shape->templates[i]));
    return apply(store, arena, shape, &addition);
}

struct gang_outline device_uses_outline(struct store *store, struct arena *arena,
                                        const char *namespace, struct gang_outline outline)
{
    struct member_set *sets = arena_copy(arena, outline.sets, outline.set_count, sizeof(*sets));

    for (size_t i = 0; i < outline.set_count; i++) {
        if (sets[i].shape->template_count > 0)
            sets[i].shape = apply_templates(store, arena, namespace, sets[i].shape);
    }
    outline.sets = sets;
    return outline;
}
