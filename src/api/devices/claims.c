#include "api/devices/claims.h"

#include <string.h>

#include "api/devices/devices.h"
#include "api/devices/slices.h"
#include "api/pods/pods.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/text.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"

/* Access for an administrator takes nothing from others. */
static void read_results(const struct reading *reading, const struct json *array,
                         struct device_claim_record *claim)
{
    struct fields *fields = reading->fields;
    const char **ids = arena_alloc(claim->record.arena, json_count(array), sizeof(*ids));
    const char **options = arena_alloc(claim->record.arena, json_count(array), sizeof(*options));
    size_t count = 0;

    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        const char *driver = field_needed(fields, one, "driver");
        const char *pool = field_needed(fields, one, "pool");
        const char *name = field_needed(fields, one, "device");

        if (field_bool(fields, one, "adminAccess"))
            continue;
        pool_tie_claim(reading, arena_printf(fields->scratch, "%s/%s", driver, pool));
        ids[count] =
            reading_intern(reading, arena_printf(fields->scratch, "%s/%s/%s", driver, pool, name));
        options[count++] = reading_intern(reading, field_text(fields, one, "request"));
    }
    claim->devices = (struct texts){ids, count};
    claim->options = options;
}

static const struct node_rules *read_reach(const struct reading *reading,
                                           const struct json *selector)
{
    if (!selector)
        return NULL;

    struct parts parts = parts_in(reading, arena_create());
    struct node_choice choice = node_choice_read(&parts, selector, "allocated devices' node");
    struct node_rules rules = {.choices = arena_copy(parts.arena, &choice, 1, sizeof(choice)),
                               .choice_count = 1};

    return node_rules_intern(&reading->store->cluster->shapes, reading->record->arena, parts.arena,
                             &rules);
}

static void read_consumers(const struct reading *reading, struct device_claim_record *claim)
{
    struct fields *fields = reading->fields;
    const struct json *array = field_objects(fields, reading->status, "reservedFor");
    struct consumer *items = arena_alloc(claim->record.arena, json_count(array), sizeof(*items));

    claim->consumers = items;
    for (const struct json *one = json_first(array); one; one = json_next(one)) {
        items[claim->consumer_count++] = (struct consumer){
            .group = reading_intern(reading, value_text(fields, json_get(one, "apiGroup"))),
            .resource = reading_intern(reading, field_needed(fields, one, "resource")),
            .name = reading_copy(reading, field_needed(fields, one, "name")),
            .uid = reading_copy(reading, value_text(fields, json_get(one, "uid"))),
        };
    }
}

static void read_finalizers(const struct reading *reading, struct device_claim_record *claim)
{
    struct parts parts = parts_in(reading, claim->record.arena);
    const struct json *array = field_array(reading->fields, reading->metadata, "finalizers");

    claim->finalizers = (struct texts){texts_read(&parts, array), json_count(array)};
    for (size_t i = 0; i < claim->finalizers.count; i++)
        claim->is_protected |= strcmp(claim->finalizers.items[i], FINALIZER_CLAIM) == 0;
}

/* The API server names a writer after its user agent. */
static bool is_allocated_by_muster(const struct reading *reading)
{
    const struct json *one = json_first(json_get(reading->metadata, "managedFields"));

    for (; one; one = json_next(one)) {
        if (text_compare(json_string(json_get(one, "manager")), "muster") == 0 &&
            json_at(one, "fieldsV1.f:status.f:allocation"))
            return true;
    }
    return false;
}

static bool read_claim(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    struct device_claim_record *claim = (struct device_claim_record *)reading->record;
    const struct json *allocation = field_object(fields, reading->status, "allocation");
    const struct json *devices = field_object(fields, allocation, "devices");

    claim->key = reading_intern(reading, arena_printf(fields->scratch, "%s/%s",
                                                      claim->record.namespace, claim->record.name));
    claim->wishes = wishes_read(reading, reading->spec);
    claim->controller = reading_controller(reading);
    claim->is_ours = allocation && is_allocated_by_muster(reading);
    claim->allocated = allocation != NULL;
    claim->reach = read_reach(reading, field_object(fields, allocation, "nodeSelector"));
    read_results(reading, field_objects(fields, devices, "results"), claim);
    read_consumers(reading, claim);
    read_finalizers(reading, claim);
    return true;
}

static bool read_template(const struct reading *reading)
{
    const struct json *spec = field_object(reading->fields, reading->spec, "spec");

    if (!spec)
        fields_fail(reading->fields, reading->spec ? reading->spec : reading->object,
                    "%s is missing", reading->spec ? "spec" : "spec.spec");
    ((struct device_claim_record *)reading->record)->wishes = wishes_read(reading, spec);
    return true;
}

static void count_devices(struct store *store, struct device_claim_record *claim, bool counted)
{
    for (size_t i = 0; counted != claim->counted && i < claim->devices.count; i++) {
        cluster_count_allocation(store->cluster, claim->devices.items[i], claim->census.is_stray,
                                 counted ? +1 : -1);
    }
    claim->counted = counted;
}

static void forget_claim(struct store *store, struct record *record)
{
    struct device_claim_record *claim = (struct device_claim_record *)record;

    count_devices(store, claim, false);
    strings_drop(claim->census.payer);
    map_remove(&store->devices.suspects, claim->key);
}

const struct record_type device_claim_type = {
    .size = sizeof(struct device_claim_record),
    .read = read_claim,
    .forget = forget_claim,
};

const struct record_type device_template_type = {
    .size = sizeof(struct device_claim_record),
    .read = read_template,
};

bool claim_is_left_to_muster(const struct device_claim_record *claim)
{
    return claim->is_ours && !claim->is_protected && claim->consumer_count == 0;
}

bool consumer_is_pod(const struct consumer *consumer)
{
    return !*consumer->group && strcmp(consumer->resource, "pods") == 0;
}

const struct pod_record *consumer_pod(const struct store *store,
                                      const struct device_claim_record *claim,
                                      const struct consumer *consumer)
{
    const struct pod_record *pod =
        record_find(store, KIND_POD, claim->record.namespace, consumer->name);

    if (!pod || !consumer_is_pod(consumer) || !uids_agree(pod->record.uid, consumer->uid))
        return NULL;
    return pod_record_is_finished(pod) ? NULL : pod;
}

static bool pays_before(const struct pod_record *a, const struct pod_record *b)
{
    if (!a->node != !b->node)
        return a->node != NULL;
    if (a->record.created != b->record.created)
        return a->record.created < b->record.created;
    if (a->record.sequence != b->record.sequence)
        return a->record.sequence < b->record.sequence;
    return text_compare(a->record.name, b->record.name) < 0;
}

/* Returns the oldest of the claim's pods, bound ones before the others, or NULL. */
static const struct pod_record *find_payer(const struct store *store, const struct record *claim,
                                           bool *is_shared)
{
    const struct tie *tie = tie_first(store, KIND_DEVICE_CLAIM, claim->namespace, claim->name);
    const struct pod_record *payer = NULL;

    for (; tie; tie = tie->next) {
        const struct pod_record *pod = (const struct pod_record *)tie->record;

        if (tie->record->retired || tie->record->kind->id != KIND_POD ||
            pod_record_is_finished(pod))
            continue;
        *is_shared |= payer && payer != pod;
        if (!payer || pays_before(pod, payer))
            payer = pod;
    }
    return payer;
}

/* Kubernetes frees a claim soon after its last pod has gone. Its devices count as free already, so
 * that nobody else is evicted in the meantime; a permit waits until they are. */
static bool is_stray(const struct store *store, const struct device_claim_record *claim,
                     const struct pod_record *payer)
{
    bool is_deserted = !payer && claim->consumer_count > 0 && store->mode == STORE_LIVE;

    for (size_t i = 0; i < claim->consumer_count; i++) {
        if (!consumer_is_pod(&claim->consumers[i]))
            return true;
        is_deserted = is_deserted && !consumer_pod(store, claim, &claim->consumers[i]);
    }
    return !is_deserted && !(payer && payer->node);
}

static void note_if_suspect(struct store *store, struct device_claim_record *claim)
{
    map_remove(&store->devices.suspects, claim->key);
    if (claim_is_left_to_muster(claim))
        map_put(&store->devices.suspects, claim->key, claim);
    for (size_t i = 0; i < claim->consumer_count; i++) {
        const struct pod_record *pod = consumer_pod(store, claim, &claim->consumers[i]);

        if (pod && !pod->node)
            map_put(&store->devices.suspects, claim->key, claim);
    }
}

static void take_census(struct store *store, struct device_claim_record *claim)
{
    struct claim_census census = {0};
    const struct pod_record *payer = find_payer(store, &claim->record, &census.is_shared);

    census.is_stray = is_stray(store, claim, payer);
    census.payer = strings_hold(store->strings, payer ? payer->record.name : NULL);
    if (census.is_shared != claim->census.is_shared || census.payer != claim->census.payer)
        record_touch(store, &claim->record);
    if (census.is_stray != claim->census.is_stray)
        count_devices(store, claim, false);
    strings_drop(claim->census.payer);
    claim->census = census;
    claim->listed = false;
    claim->stand_in = NULL;
    count_devices(store, claim, true);
    note_if_suspect(store, claim);
}

static void list_claim(struct list *claims, struct device_claim_record *claim)
{
    if (claim && !claim->listed) {
        claim->listed = true;
        list_add(claims, claim);
    }
}

static void list_claims_of_pods(const struct store *store, const struct list *records,
                                struct list *claims)
{
    for (size_t i = 0; i < records->count; i++) {
        const struct pod_record *pod = records->items[i];

        for (size_t j = 0; pod->record.kind->id == KIND_POD && j < pod->spec.devices.count; j++) {
            const char *name = pod->spec.devices.items[j].claim;

            if (name)
                list_claim(claims,
                           record_find(store, KIND_DEVICE_CLAIM, pod->record.namespace, name));
        }
    }
}

static void resolve(struct store *store, struct device_claim_record *claim)
{
    struct arena *arena = record_renew(store, &claim->record);
    struct error err;

    claim->problem = claim->record.fault;
    claim->spec = claim->problem ? NULL : wishes_resolve(store, arena, &claim->wishes, &err);
    if (!claim->spec && !claim->problem) {
        claim->problem = arena_printf(arena, "%s %s: %s", claim->record.kind->name,
                                      claim->record.name, err.message);
    }
}

void devices_prepare(struct store *store)
{
    struct list claims = {0};

    stocks_publish(store);
    if (store->devices.sieve_revision != store->cluster->devices.sieve_revision) {
        store->devices.sieve_revision = store->cluster->devices.sieve_revision;
        record_touch_all(store, KIND_DEVICE_CLAIM);
        record_touch_all(store, KIND_DEVICE_TEMPLATE);
    }
    for (size_t i = 0; i < store->stale.count; i++) {
        struct device_claim_record *claim = store->stale.items[i];
        enum kind_id kind = claim->record.kind->id;

        if (claim->record.retired || (kind != KIND_DEVICE_CLAIM && kind != KIND_DEVICE_TEMPLATE))
            continue;
        resolve(store, claim);
        if (kind == KIND_DEVICE_CLAIM)
            list_claim(&claims, claim);
    }
    list_claims_of_pods(store, &store->retired, &claims);
    list_claims_of_pods(store, &store->stale, &claims);
    for (size_t i = 0; i < claims.count; i++)
        take_census(store, claims.items[i]);
    list_free(&claims);
}
