#include "api/devices/allocation.h"

#include <string.h>

#include "api/devices/claims.h"
#include "api/pods/pods.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "model/cluster.h"
#include "model/devices/grant.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"

/* What the engine has granted one claim. */
struct award {
    const struct device_claim_record *claim;
    const struct node *node;
    const struct granted *items[CLAIM_DEVICES_MAX];
    int count;
};

static const struct device_claim_record *find_claim(const struct store *store, const char *key)
{
    return map_get(&store->tables[KIND_DEVICE_CLAIM].records, key);
}

const char *claim_version(const struct store *store, const char *key)
{
    const struct device_claim_record *claim = find_claim(store, key);

    return claim ? claim->record.version : NULL;
}

/* Leaves the metadata open. */
static void open_patch(struct json_writer *json, const struct record *claim)
{
    json_open_object(json, NULL);
    json_open_object(json, "metadata");
    json_write_string(json, "uid", claim->uid);
    json_write_string(json, "resourceVersion", claim->version);
}

static void open_status(struct json_writer *json, const struct record *claim)
{
    open_patch(json, claim);
    json_close_object(json);
    json_open_object(json, "status");
}

/* Closes the part that is open, and the patch. */
static struct claim_step finish_patch(struct json_writer *json, struct arena *arena,
                                      const struct record *claim, const char *subresource)
{
    json_close_object(json);
    json_close_object(json);
    return (struct claim_step){
        .need = CLAIM_NEEDS_PATCH,
        .claim = record_ref(claim),
        .subresource = subresource,
        .body = buffer_finish(json->out, arena),
    };
}

static struct claim_step protect(struct arena *arena, const struct device_claim_record *claim)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    open_patch(&json, &claim->record);
    json_open_array(&json, "finalizers");
    for (size_t i = 0; i < claim->finalizers.count; i++)
        json_write_string(&json, NULL, claim->finalizers.items[i]);
    json_write_string(&json, NULL, FINALIZER_CLAIM);
    json_close_array(&json);
    return finish_patch(&json, arena, &claim->record, NULL);
}

static const struct option_wish *wish_of(const struct award *award, const struct granted *item)
{
    return &award->claim->wishes.requests[item->request].options[item->option];
}

static void write_results(struct json_writer *json, const struct award *award)
{
    const struct inventory *inventory = award->node->inventory;

    json_open_array(json, "results");
    for (int i = 0; i < award->count; i++) {
        const struct option_wish *wish = wish_of(award, award->items[i]);
        const struct device *device =
            inventory->stock.devices[inventory_find(inventory, award->items[i]->device)];

        json_open_object(json, NULL);
        json_write_string(json, "request", wish->option.name);
        json_write_string(json, "driver", device->driver);
        json_write_string(json, "pool", device->pool);
        json_write_string(json, "device", device->name);
        if (wish->tolerations)
            json_write_raw(json, "tolerations", wish->tolerations);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_config(struct json_writer *json, const char *source, struct texts requests,
                         const char *opaque)
{
    json_open_object(json, NULL);
    json_write_string(json, "source", source);
    json_open_array(json, "requests");
    for (size_t i = 0; i < requests.count; i++)
        json_write_string(json, NULL, requests.items[i]);
    json_close_array(json);
    json_write_raw(json, "opaque", opaque);
    json_close_object(json);
}

static bool applies(const struct device_config *config, const struct award *award)
{
    for (size_t i = 0; i < config->requests.count; i++) {
        for (int j = 0; j < award->count; j++) {
            const struct granted *item = award->items[j];

            if (config->requests.items[i] == wish_of(award, item)->option.name ||
                config->requests.items[i] == award->claim->wishes.requests[item->request].name)
                return true;
        }
    }
    return config->requests.count == 0;
}

/* A driver lets later entries override earlier ones, so the classes' come first. */
static void write_configs(struct json_writer *json, const struct store *store,
                          const struct award *award)
{
    const struct device_configs *own = &award->claim->wishes.configs;

    json_open_array(json, "config");
    for (int i = 0; i < award->count; i++) {
        const struct device_option *option = &wish_of(award, award->items[i])->option;
        const struct device_class *class =
            record_find(store, KIND_DEVICE_CLASS, NULL, option->class);

        if (i > 0 && award->items[i]->request == award->items[i - 1]->request)
            continue;
        for (size_t j = 0; j < class->configs.count; j++)
            write_config(json, "FromClass", (struct texts){&option->name, 1},
                         class->configs.items[j].opaque);
    }
    for (size_t i = 0; i < own->count; i++) {
        if (applies(&own->items[i], award))
            write_config(json, "FromClaim", own->items[i].requests, own->items[i].opaque);
    }
    json_close_array(json);
}

static void write_node(struct json_writer *json, const char *node)
{
    json_open_object(json, "nodeSelector");
    json_open_array(json, "nodeSelectorTerms");
    json_open_object(json, NULL);
    json_open_array(json, "matchFields");
    json_open_object(json, NULL);
    json_write_string(json, "key", "metadata.name");
    json_write_string(json, "operator", "In");
    json_open_array(json, "values");
    json_write_string(json, NULL, node);
    json_close_array(json);
    json_close_object(json);
    json_close_array(json);
    json_close_object(json);
    json_close_array(json);
    json_close_object(json);
}

static void write_allocation(struct json_writer *json, const struct store *store,
                             const struct award *award)
{
    json_open_object(json, "allocation");
    json_open_object(json, "devices");
    write_results(json, award);
    write_configs(json, store, award);
    json_close_object(json);
    if (award->count > 0)
        write_node(json, award->node->name);
    json_close_object(json);
}

static void write_consumer(struct json_writer *json, const struct consumer *consumer)
{
    json_open_object(json, NULL);
    if (*consumer->group)
        json_write_string(json, "apiGroup", consumer->group);
    json_write_string(json, "resource", consumer->resource);
    json_write_string(json, "name", consumer->name);
    json_write_string(json, "uid", consumer->uid);
    json_close_object(json);
}

static bool is_reserved_for(const struct device_claim_record *claim, const struct pod *pod)
{
    for (size_t i = 0; i < claim->consumer_count; i++) {
        if (strcmp(claim->consumers[i].uid, pod->facts.uid) == 0)
            return true;
    }
    return false;
}

static struct claim_step reserve(const struct store *store, struct arena *arena,
                                 const struct award *award, const struct list *pods)
{
    const struct device_claim_record *claim = award->claim;
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    open_status(&json, &claim->record);
    if (!claim->allocated)
        write_allocation(&json, store, award);
    json_open_array(&json, "reservedFor");
    for (size_t i = 0; i < claim->consumer_count; i++)
        write_consumer(&json, &claim->consumers[i]);
    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i];

        if (!is_reserved_for(claim, pod))
            write_consumer(&json, &(struct consumer){"", "pods", pod->facts.name, pod->facts.uid});
    }
    json_close_array(&json);
    return finish_patch(&json, arena, &claim->record, "status");
}

static struct claim_step step_of_allocated(const struct store *store, struct arena *arena,
                                           const struct device_claim_record *claim,
                                           const struct list *pods)
{
    for (size_t i = 0; i < claim->devices.count; i++) {
        const char *id = claim->devices.items[i];
        bool is_doubled = cluster_allocations(store->cluster, id) > 1;

        if (is_doubled || cluster_overdraws(store->cluster, id)) {
            return (struct claim_step){
                .need = CLAIM_NEEDS_ANOTHER_TRY,
                .why = arena_printf(
                    arena, "the device %s of the claim %s %s", id, claim->record.name,
                    is_doubled ? "is another claim's too" : "overlaps another claim's"),
            };
        }
    }
    for (size_t i = 0; i < pods->count; i++) {
        if (!is_reserved_for(claim, pods->items[i]))
            return reserve(store, arena, &(struct award){.claim = claim}, pods);
    }
    return (struct claim_step){.need = CLAIM_NEEDS_NOTHING};
}

static bool can_be_written(const struct store *store, const struct award *award,
                           const struct granted *item)
{
    const struct wishes *wishes = &award->claim->wishes;

    return award->count < CLAIM_DEVICES_MAX && item->request < wishes->request_count &&
           item->option < wishes->requests[item->request].option_count && award->node->inventory &&
           inventory_find(award->node->inventory, item->device) >= 0 &&
           cluster_allocations(store->cluster, item->device) == 0 &&
           !cluster_overdraws(store->cluster, item->device);
}

/* Returns false if a device is not free yet, or if the grant is void, as the engine will see. */
static bool find_award(const struct store *store, const struct pod *pod, struct award *award)
{
    const struct grant *grant = pod->hold->grant;
    int index = device_claims_find(&pod->facts.claims, award->claim->key);

    award->node = pod->hold->node;
    for (int i = 0; grant && i < grant->count; i++) {
        if (grant->items[i].claim != index)
            continue;
        if (!can_be_written(store, award, &grant->items[i]))
            return false;
        award->items[award->count++] = &grant->items[i];
    }
    return award->claim->spec && award->count >= award->claim->wishes.request_count;
}

struct claim_step claim_next_step(const struct store *store, struct arena *arena, const char *key,
                                  const struct list *pods, bool protects)
{
    struct award award = {.claim = find_claim(store, key)};
    const struct device_claim_record *claim = award.claim;

    if (!claim || claim->record.stale || claim->record.gone_by)
        return (struct claim_step){.need = CLAIM_NEEDS_TIME};
    if (claim->allocated)
        return step_of_allocated(store, arena, claim, pods);
    if (!find_award(store, pods->items[0], &award))
        return (struct claim_step){.need = CLAIM_NEEDS_TIME};
    if (protects && !claim->is_protected)
        return protect(arena, claim);
    return reserve(store, arena, &award, pods);
}

static bool is_given_up(const struct store *store, const struct device_claim_record *claim,
                        const struct consumer *consumer)
{
    const struct pod_record *pod = consumer_pod(store, claim, consumer);

    return pod && pod->served && !pod->node && !(pod->pod && pod->pod->hold);
}

/* What something else has allocated, without the finalizer, is for that to free. */
static struct claim_step release(const struct store *store, struct arena *arena,
                                 const struct device_claim_record *claim, bool is_last)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    open_status(&json, &claim->record);
    if (is_last && (claim->is_protected || claim->is_ours)) {
        json_write_string(&json, "allocation", NULL);
        json_write_string(&json, "devices", NULL);
    }
    json_open_array(&json, "reservedFor");
    for (size_t i = 0; i < claim->consumer_count; i++) {
        if (!is_given_up(store, claim, &claim->consumers[i]))
            write_consumer(&json, &claim->consumers[i]);
    }
    json_close_array(&json);
    return finish_patch(&json, arena, &claim->record, "status");
}

void claims_list_releases(const struct store *store, struct arena *arena, struct list *steps)
{
    for (struct map_entry *at = map_first(&store->devices.suspects); at; at = map_next(at)) {
        const struct device_claim_record *claim = map_value(at);
        size_t count = 0;

        for (size_t i = 0; i < claim->consumer_count; i++)
            count += is_given_up(store, claim, &claim->consumers[i]);
        if (count == 0 && !claim_is_left_to_muster(claim))
            continue;

        struct claim_step step = release(store, arena, claim, count == claim->consumer_count);

        list_add(steps, arena_copy(arena, &step, 1, sizeof(step)));
    }
}
