#include "model/devices/inventory.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/intern.h"
#include "base/number.h"
#include "model/cluster.h"

/* A node remembers what passed the last so many sieves. */
enum {
    CACHE_MAX = 64
};

struct sifted {
    uint64_t serial;
    struct device_set passed;
};

/* It exists while a node has the device or a claim does. */
struct home {
    struct node *node;
    int index;
    int claims;
    int strays;
};

static struct home *open_home(struct cluster *cluster, const char *id)
{
    struct home *home = map_get(&cluster->devices.homes, id);

    if (!home) {
        home = xcalloc(1, sizeof(*home));
        map_put(&cluster->devices.homes, id, home);
    }
    return home;
}

static void close_home(struct cluster *cluster, const char *id, const struct home *home)
{
    if (!home->node && home->claims == 0)
        free(map_remove(&cluster->devices.homes, id));
}

void cluster_count_allocation(struct cluster *cluster, const char *id, bool is_stray, int sign)
{
    struct home *home = open_home(cluster, id);

    home->claims += sign;
    home->strays += is_stray ? sign : 0;
    if (home->node && is_stray) {
        if (home->strays)
            set_add(&home->node->inventory->strays, home->index);
        else
            set_remove(&home->node->inventory->strays, home->index);
        cluster_announce_node(cluster, home->node);
    }
    close_home(cluster, id, home);
}

int cluster_allocations(const struct cluster *cluster, const char *id)
{
    const struct home *home = map_get(&cluster->devices.homes, id);

    return home ? home->claims : 0;
}

const struct device *cluster_find_device(const struct cluster *cluster, const char *id)
{
    const struct home *home = map_get(&cluster->devices.homes, id);

    return home && home->node ? home->node->inventory->stock.devices[home->index] : NULL;
}

const struct node *cluster_find_device_node(const struct cluster *cluster, const char *id)
{
    const struct home *home = map_get(&cluster->devices.homes, id);

    return home ? home->node : NULL;
}

bool cluster_overdraws(const struct cluster *cluster, const char *id)
{
    const struct device *device = cluster_find_device(cluster, id);

    for (size_t i = 0; device && i < device->consumes.count; i++) {
        const struct device_stock *stock = &cluster_find_device_node(cluster, id)->inventory->stock;
        const char *counter = device->consumes.items[i].resource;
        int64_t used = 0;

        for (int j = 0; j < stock->count; j++) {
            const struct device *other = stock->devices[j];
            int64_t amount = amounts_get(&other->consumes, counter);

            if (amount && (other == device || cluster_allocations(cluster, other->id)))
                used = add_saturating(used, amount);
        }
        if (used > amounts_get(&stock->counters, counter))
            return true;
    }
    return false;
}

static bool is_of_its_kind(const struct device_sieve *sieve, const struct device *device)
{
    return !sieve->resource || device->resource == sieve->resource;
}

static bool is_wanted(const struct device_sieve *sieve, const struct device *device)
{
    struct error err;

    return is_of_its_kind(sieve, device) && device_sieve_selects(sieve, device, &err) > 0;
}

/* Returns whether the sieve may select devices of the node besides those that have passed it. */
static bool misses_some(const struct device_stock *stock, const struct device_sieve *sieve,
                        const struct device_set *passed)
{
    for (int i = 0; i < stock->count; i++) {
        if (!set_has(passed, i) && is_wanted(sieve, stock->devices[i]))
            return true;
    }
    for (size_t i = 0; i < stock->omitted.count; i++) {
        if (is_wanted(sieve, stock->omitted.items[i]))
            return true;
    }
    return stock->lacks_pool;
}

static struct device_set sift(const struct device_stock *stock, const struct device_sieve *sieve)
{
    struct device_set passed = {0};
    struct error err;

    for (int i = 0; i < stock->count; i++) {
        if (is_of_its_kind(sieve, stock->devices[i]) &&
            device_sieve_test(sieve, stock->devices[i], &err) > 0)
            set_add(&passed, i);
    }
    return sieve->takes_all && misses_some(stock, sieve, &passed) ? (struct device_set){0} : passed;
}

struct device_set inventory_sift(struct inventory *inventory, const struct device_sieve *sieve)
{
    for (size_t i = 0; i < inventory->sieves_seen && i < CACHE_MAX; i++) {
        if (inventory->cache[i].serial == sieve->serial)
            return inventory->cache[i].passed;
    }

    size_t slot = inventory->sieves_seen++ % CACHE_MAX;

    inventory->cache = array_grow(inventory->cache, &inventory->cache_capacity, slot + 1,
                                  sizeof(*inventory->cache));
    inventory->cache[slot] = (struct sifted){sieve->serial, sift(&inventory->stock, sieve)};
    return inventory->cache[slot].passed;
}

static bool is_settled(const struct device_sieve *sieve)
{
    return sieve->resource && !sieve->is_variant;
}

/* Returns whether the sieve has learnt something from the inventory. */
static bool meet(struct cluster *cluster, struct inventory *inventory, struct device_sieve *sieve)
{
    const struct device_sieve before = *sieve;
    struct error err;

    for (int i = 0; i < inventory->stock.count && !is_settled(sieve); i++) {
        const struct device *device = inventory->stock.devices[i];

        if ((sieve->is_met && !device->resource) || (sieve->resource && device->is_variant) ||
            device_sieve_test(sieve, device, &err) <= 0)
            continue;
        sieve->is_met = true;
        sieve->resource = intern(cluster->strings, sieve->sharing.arena, device->resource);
        sieve->is_variant = device->is_variant;
        sieve->serial = ++cluster->devices.serials;
    }
    if (sieve->takes_all) {
        struct device_set passed = inventory_sift(inventory, sieve);
        int count = set_count(&passed);

        if (count > 0 && (sieve->fewest == 0 || count < sieve->fewest))
            sieve->fewest = count;
        if (count > sieve->most)
            sieve->most = count;
    }
    return sieve->is_met != before.is_met || sieve->resource != before.resource ||
           sieve->fewest != before.fewest || sieve->most != before.most;
}

void inventories_meet(struct cluster *cluster, struct device_sieve *sieve)
{
    sieve->serial = ++cluster->devices.serials;
    for (size_t id = 0; id < cluster->nodes.count && (sieve->takes_all || !is_settled(sieve));
         id++) {
        const struct node *node = cluster->nodes.items[id];

        if (node && node->inventory)
            meet(cluster, node->inventory, sieve);
    }
}

/* Puts devices that have the same label, which is not NULL, in one domain. */
static void form_domains(struct inventory *inventory, struct arena *arena, enum link_level link,
                         const void *const *labels)
{
    for (int i = 0; i < inventory->stock.count; i++)
        inventory->shelved[i].mates[link] = NULL;
    for (int i = 0; i < inventory->stock.count; i++) {
        if (!labels[i] || inventory->shelved[i].mates[link])
            continue;

        struct device_set *domain = arena_alloc(arena, 1, sizeof(*domain));

        for (int mate = i; mate < inventory->stock.count; mate++) {
            if (labels[mate] == labels[i]) {
                set_add(domain, mate);
                inventory->shelved[mate].mates[link] = domain;
            }
        }
    }
}

static const struct nvlink_group *group_of(const struct nvlinks *links, const struct device *device)
{
    for (size_t i = 0; device->resource && i < links->count; i++) {
        const struct nvlink_group *group = &links->groups[i];

        for (size_t j = 0; j < group->count; j++) {
            if (group->gpus[j] == device->name || group->gpus[j] == device->uuid)
                return group;
        }
    }
    return NULL;
}

static void describe_counters(struct buffer *layout, const struct inventory *inventory)
{
    const struct device_stock *stock = &inventory->stock;

    buffer_add_key(layout, stock->counters.count);
    for (size_t i = 0; i < stock->counters.count; i++)
        buffer_add_key(layout, stock->counters.items[i].value);
    for (int device = 0; stock->counters.count > 0 && device < stock->count; device++) {
        const struct amounts *consumes = &stock->devices[device]->consumes;

        buffer_add_key(layout, consumes->count);
        for (size_t i = 0; i < consumes->count; i++) {
            buffer_add_key(layout, inventory->shelved[device].counters[i]);
            buffer_add_key(layout, consumes->items[i].value);
        }
    }
}

static const char *describe_layout(const struct inventory *inventory)
{
    struct buffer layout = {0};

    buffer_add_key(&layout, inventory->stock.count);
    for (int i = 0; i < inventory->stock.count; i++) {
        const char *resource = inventory->stock.devices[i]->resource;
        int first = 0;

        while (inventory->stock.devices[first]->resource != resource)
            first++;
        buffer_add_key(&layout, resource ? first + 1 : 0);
        for (int link = 0; link < LINK_COUNT; link++) {
            const struct device_set *mates = inventory->shelved[i].mates[link];

            buffer_add_key(&layout, mates ? set_next(mates, -1) + 1 : 0);
        }
    }
    describe_counters(&layout, inventory);
    return buffer_finish(&layout, inventory->linked);
}

void inventory_link(struct node *node)
{
    struct inventory *inventory = node->inventory;
    const void *groups[DEVICES_MAX];

    if (!inventory)
        return;
    for (int i = 0; i < inventory->stock.count; i++)
        groups[i] = group_of(&node->facts.nvlinks, inventory->stock.devices[i]);
    arena_reset(inventory->linked);
    form_domains(inventory, inventory->linked, LINK_NVLINK, groups);
    inventory->layout = describe_layout(inventory);
}

static const int *index_counters(struct inventory *inventory, const struct amounts *consumes)
{
    int *indexes = arena_alloc(inventory->arena, consumes->count, sizeof(int));

    for (size_t i = 0; i < consumes->count; i++) {
        while (inventory->stock.counters.items[indexes[i]].resource != consumes->items[i].resource)
            indexes[i]++;
    }
    return indexes;
}

static void shelve(struct cluster *cluster, struct node *node, int index)
{
    struct inventory *inventory = node->inventory;
    const struct device *device = inventory->stock.devices[index];
    struct home *home = open_home(cluster, device->id);

    home->node = node;
    home->index = index;
    inventory->ids[index] = device->id;
    if (device->consumes.count)
        inventory->shelved[index].counters = index_counters(inventory, &device->consumes);
    if (device->resource)
        set_add(&inventory->accelerators, index);
    if (home->strays)
        set_add(&inventory->strays, index);
}

static void create_inventory(struct cluster *cluster, struct node *node,
                             const struct device_stock *stock)
{
    struct arena *arena = arena_create();
    struct inventory *inventory = arena_alloc(arena, 1, sizeof(*inventory));
    const void *roots[DEVICES_MAX];

    *inventory = (struct inventory){.arena = arena, .linked = arena_create(), .stock = *stock};
    inventory->stock.devices = arena_copy(arena, stock->devices, stock->count, sizeof(void *));
    inventory->stock.counters.items =
        arena_copy(arena, stock->counters.items, stock->counters.count, sizeof(struct amount));
    inventory->stock.omitted = (struct list){
        .items = arena_copy(arena, stock->omitted.items, stock->omitted.count, sizeof(void *)),
        .count = stock->omitted.count,
    };
    inventory->stock.problem = arena_strdup(arena, stock->problem);
    inventory->ids = arena_alloc(arena, stock->count, sizeof(*inventory->ids));
    inventory->shelved = arena_alloc(arena, stock->count, sizeof(*inventory->shelved));
    node->inventory = inventory;
    node->references++;
    for (int i = 0; i < inventory->stock.count; i++) {
        shelve(cluster, node, i);
        roots[i] = stock->devices[i]->root;
    }
    form_domains(inventory, arena, LINK_PCIE, roots);
    inventory_link(node);
    for (struct map_entry *at = map_first(&cluster->devices.sieves); at; at = map_next(at))
        cluster->devices.sieve_revision += meet(cluster, inventory, map_value(at));
}

static void destroy_inventory(struct cluster *cluster, struct node *node)
{
    struct inventory *inventory = node->inventory;

    for (int i = 0; i < inventory->stock.count; i++) {
        struct home *home = open_home(cluster, inventory->ids[i]);

        if (home->node == node) /* It may have moved to another already. */
            home->node = NULL;
        close_home(cluster, inventory->ids[i], home);
    }
    free(inventory->cache);
    arena_destroy(inventory->linked);
    arena_destroy(inventory->arena);
    node->inventory = NULL;
    node->references--;
}

void cluster_put_stock(struct cluster *cluster, const char *name, const struct device_stock *stock)
{
    struct node *node = cluster_hold_node(cluster, name);

    if (node->inventory)
        destroy_inventory(cluster, node);
    if (stock)
        create_inventory(cluster, node, stock);
    cluster->node_revision++;
    cluster_announce_node(cluster, node);
    cluster_touch_gangs_on(cluster, node);
    cluster_drop_node(cluster, node);
}

int inventory_find(const struct inventory *inventory, const char *id)
{
    for (int i = 0; i < inventory->stock.count; i++) {
        if (inventory->ids[i] == id)
            return i;
    }
    return -1;
}

int inventory_domains(const struct inventory *inventory, enum link_level link,
                      struct device_set devices)
{
    int count = 0;

    for (int i = set_next(&devices, -1); i >= 0; i = set_next(&devices, i)) {
        if (!set_has(&inventory->accelerators, i))
            continue;
        count++;
        if (inventory->shelved[i].mates[link])
            set_subtract(&devices, inventory->shelved[i].mates[link]);
    }
    return count;
}
