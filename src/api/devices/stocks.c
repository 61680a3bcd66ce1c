/* From slices to what each node has. Only a pool's newest generation counts, and only when it is
 * complete and sound; any other pool is left out whole, and the node says why. */
#include <string.h>

#include "api/devices/slices.h"
#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/text.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"

struct stocktaking {
    struct store *store;
    struct list devices;
    struct list counters;
    struct list omitted;
    const char *problem;
    bool lacks_pool;
};

static int compare_slices(const void *first, const void *second)
{
    const struct slice_record *a = first;
    const struct slice_record *b = second;
    int order = text_compare(a->pool, b->pool);

    return order ? order : text_compare(a->record.name, b->record.name);
}

static struct list list_slices(const struct tie *tie)
{
    struct list slices = {0};

    for (; tie; tie = tie->next) {
        if (!tie->record->retired)
            list_add(&slices, tie->record);
    }
    list_sort(&slices, compare_slices);
    return slices;
}

static struct list newest_of_pool(const struct store *store, const char *pool)
{
    struct list slices = list_slices(slices_of_pool(store, pool));
    int64_t newest = INT64_MIN;
    size_t count = slices.count;

    slices.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct slice_record *slice = slices.items[i];

        if (slice->generation > newest) {
            newest = slice->generation;
            slices.count = 0;
        }
        if (slice->generation == newest)
            slices.items[slices.count++] = slice;
    }
    return slices;
}

/* The faults of a pool are given as the end of a sentence. */

static const char *find_twice_named(const struct list *slices, struct arena *arena)
{
    struct map seen = {0};
    const char *name = NULL;

    for (size_t i = 0; i < slices->count && !name; i++) {
        struct slice_record *slice = slices->items[i];

        for (size_t j = 0; j < slice->device_count && !name; j++)
            name = map_put(&seen, slice->devices[j].name, slice) ? slice->devices[j].name : NULL;
    }
    map_clear(&seen, NULL);
    return name ? arena_printf(arena, "it has two devices called %s", name) : NULL;
}

static const char *find_fault(const struct list *slices, struct arena *arena)
{
    for (size_t i = 0; i < slices->count; i++) {
        const struct slice_record *slice = slices->items[i];

        if (slice->record.fault)
            return slice->record.fault;
        if ((size_t)slice->slice_count != slices->count) {
            return arena_printf(arena, "it has %zu ResourceSlice%s, and should have %d",
                                slices->count, plural((int64_t)slices->count), slice->slice_count);
        }
    }
    return find_twice_named(slices, arena);
}

static bool has_counter(const struct list *counters, const char *id)
{
    for (size_t i = 0; i < counters->count; i++) {
        if (((const struct amount *)counters->items[i])->resource == id)
            return true;
    }
    return false;
}

static const char *add_devices(struct stocktaking *taking, const struct slice_record *slice)
{
    struct arena *arena = taking->store->scratch;

    for (const struct device *one = slice->devices; one < slice->devices + slice->device_count;
         one++) {
        for (size_t i = 0; i < one->consumes.count; i++) {
            if (!has_counter(&taking->counters, one->consumes.items[i].resource))
                return arena_printf(arena, "its device %s consumes a counter that it lacks",
                                    one->name);
        }
        list_add(one->is_omitted ? &taking->omitted : &taking->devices, (void *)one);
    }
    if (taking->devices.count > DEVICES_MAX)
        return arena_printf(arena, "the node would have more than %d devices", DEVICES_MAX);
    if (!taking->problem)
        taking->problem = slice->omission;
    return NULL;
}

static const char *add_slices(struct stocktaking *taking, const struct list *slices,
                              const char *node)
{
    const char *fault = NULL;

    for (size_t i = 0; i < slices->count; i++) {
        const struct amounts *counters = &((const struct slice_record *)slices->items[i])->counters;

        for (size_t j = 0; j < counters->count; j++)
            list_add(&taking->counters, (void *)&counters->items[j]);
    }
    if (taking->counters.count > COUNTERS_MAX)
        return arena_printf(taking->store->scratch, "the node would have more than %d counters",
                            COUNTERS_MAX);
    for (size_t i = 0; i < slices->count && !fault; i++) {
        const struct slice_record *slice = slices->items[i];

        if (strcmp(slice->node, node) == 0)
            fault = add_devices(taking, slice);
    }
    return fault;
}

static void add_pool(struct stocktaking *taking, const char *pool, const char *node)
{
    struct arena *arena = taking->store->scratch;
    struct list slices = newest_of_pool(taking->store, pool);
    size_t devices_before = taking->devices.count;
    size_t counters_before = taking->counters.count;
    const char *fault = find_fault(&slices, arena);

    if (!fault)
        fault = add_slices(taking, &slices, node);
    if (fault) {
        taking->devices.count = devices_before;
        taking->counters.count = counters_before;
        taking->lacks_pool = true;
        taking->problem = arena_printf(arena, "the pool %s is left out: %s", pool, fault);
    }
    list_free(&slices);
}

static void put_stock(struct stocktaking *taking, const char *node)
{
    struct amount *counters =
        arena_alloc(taking->store->scratch, taking->counters.count, sizeof(*counters));
    struct device_stock stock = {
        .devices = (const struct device *const *)taking->devices.items,
        .count = (int)taking->devices.count,
        .counters = {counters, taking->counters.count},
        .problem = taking->problem,
        .lacks_pool = taking->lacks_pool,
        .omitted = taking->omitted,
    };

    for (size_t i = 0; i < taking->counters.count; i++)
        counters[i] = *(const struct amount *)taking->counters.items[i];
    cluster_put_stock(taking->store->cluster, node, stock.count || stock.problem ? &stock : NULL);
}

static void restock(struct store *store, const char *node)
{
    struct stocktaking taking = {.store = store};
    struct list slices = list_slices(slices_of_node(store, node));
    struct record *record = record_find(store, KIND_NODE, NULL, node);
    const char *last = "";

    for (size_t i = 0; i < slices.count; i++) {
        const char *pool = ((const struct slice_record *)slices.items[i])->pool;

        if (strcmp(pool, last) != 0)
            add_pool(&taking, pool, node);
        last = pool;
    }
    put_stock(&taking, node);
    if (record)
        record_touch(store, record);
    list_free(&taking.devices);
    list_free(&taking.counters);
    list_free(&taking.omitted);
    list_free(&slices);
}

static void note_homeless(struct store *store)
{
    struct list slices = list_slices(slices_of_node(store, ""));

    store->cluster->devices.homeless_pool =
        slices.count ? ((const struct slice_record *)slices.items[0])->pool : NULL;
    list_free(&slices);
}

static void list_nodes(struct store *store, const struct list *records, struct map *nodes)
{
    struct map pools = {0};

    for (size_t i = 0; i < records->count; i++) {
        const struct slice_record *slice = records->items[i];

        if (slice->record.kind->id != KIND_SLICE || map_put(&pools, slice->pool, store))
            continue;
        for (const struct tie *tie = slices_of_pool(store, slice->pool); tie; tie = tie->next)
            map_put(nodes, ((const struct slice_record *)tie->record)->node, store);
        for (const struct tie *tie = claims_of_pool(store, slice->pool); tie; tie = tie->next)
            record_touch(store, tie->record);
    }
    map_clear(&pools, NULL);
}

void stocks_publish(struct store *store)
{
    struct map nodes = {0};

    list_nodes(store, &store->retired, &nodes);
    list_nodes(store, &store->stale, &nodes);
    for (struct map_entry *entry = map_first(&nodes); entry; entry = map_next(entry)) {
        if (*map_key(entry))
            restock(store, map_key(entry));
        else
            note_homeless(store);
    }
    map_clear(&nodes, NULL);
}

/* Where a device plugin offers the same resource, both are of the same GPUs, and its count
 * stands. */
void stocks_count(struct store *store, struct record *record, const struct amounts *own,
                  struct node_facts *facts)
{
    const struct node *node = cluster_find_node(store->cluster, record->name);
    const struct inventory *inventory = node ? node->inventory : NULL;

    facts->allocatable = *own;
    facts->claimable = (struct amounts){0};
    if (!inventory)
        return;

    struct parts passing = {.strings = store->strings, .arena = store->scratch};
    struct parts lasting = {.strings = store->strings, .arena = record_renew(store, record)};
    struct amounts found = {0};

    for (int i = 0; i < inventory->stock.count; i++) {
        struct amount one = {inventory->stock.devices[i]->resource, 1};

        if (one.resource && amounts_get(own, one.resource) == 0)
            found = amounts_add(&passing, &found, &(struct amounts){&one, 1});
    }
    facts->claimable = amounts_add(&lasting, &found, &(struct amounts){0});
    facts->allocatable = amounts_add(&lasting, own, &found);
}
