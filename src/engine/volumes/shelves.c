#include "engine/volumes/shelves.h"

#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "model/cluster.h"

/* A shelf is filed under labels of which a node must have one to reach it, where there are such. */
struct shelves {
    struct arena *arena;
    uint64_t offer_revision;
    uint64_t node_revision;
    struct stock *all;   /* By the offer's index. */
    struct map stocks;   /* By name. */
    struct map by_reach; /* Every shelf. */
    struct map by_label; /* Lists of shelves. */
    struct list keys;    /* Those of the labels; NULL is the node's name. */
    struct list unfiled;
    struct list **at; /* By node id; NULL until it is asked for. */
    struct buffer key;
};

static void free_list(void *list)
{
    list_free(list);
}

static void free_shelf(void *value)
{
    struct shelf *shelf = value;

    list_free(&shelf->stocks);
    list_free(&shelf->capacities);
}

void shelves_destroy(struct shelves *shelves)
{
    if (!shelves)
        return;
    map_clear(&shelves->stocks, NULL);
    map_clear(&shelves->by_reach, free_shelf);
    map_clear(&shelves->by_label, free_list);
    list_free(&shelves->keys);
    list_free(&shelves->unfiled);
    buffer_free(&shelves->key);
    arena_destroy(shelves->arena);
}

/* Returns the key for two interned things. It lasts until the next call. */
static const char *key_of(struct shelves *shelves, const void *first, const void *second)
{
    buffer_clear(&shelves->key);
    buffer_add_key_of(&shelves->key, first);
    buffer_add_key_of(&shelves->key, second);
    return buffer_text(&shelves->key);
}

static const struct requirement *first_listing(const struct selector *term)
{
    for (size_t i = 0; i < term->count; i++) {
        if (term->items[i].match == MATCH_IN)
            return &term->items[i];
    }
    return NULL;
}

static bool can_be_filed(const struct node_rules *reach)
{
    for (size_t i = 0; reach->choice_count && i < reach->choices[0].term_count; i++) {
        if (!first_listing(&reach->choices[0].terms[i]))
            return false;
    }
    return reach->choice_count > 0;
}

static void file_under(struct shelves *shelves, struct shelf *shelf,
                       const struct requirement *listing)
{
    if (!list_has(&shelves->keys, listing->key))
        list_add(&shelves->keys, (void *)listing->key);
    for (size_t i = 0; i < listing->value_count; i++) {
        const char *key = key_of(shelves, listing->key, listing->values[i]);
        struct list *filed = map_get(&shelves->by_label, key);

        if (!filed) {
            filed = arena_alloc(shelves->arena, 1, sizeof(*filed));
            map_put(&shelves->by_label, key, filed);
        }
        list_add(filed, shelf);
    }
}

static struct shelf *shelf_for(struct shelves *shelves, const struct node_rules *reach)
{
    struct shelf *shelf = map_get(&shelves->by_reach, key_of(shelves, reach, NULL));

    if (shelf)
        return shelf;
    shelf = arena_alloc(shelves->arena, 1, sizeof(*shelf));
    shelf->reach = reach;
    map_put(&shelves->by_reach, key_of(shelves, reach, NULL), shelf);
    if (!can_be_filed(reach)) {
        list_add(&shelves->unfiled, shelf);
        return shelf;
    }
    for (size_t i = 0; i < reach->choices[0].term_count; i++)
        file_under(shelves, shelf, first_listing(&reach->choices[0].terms[i]));
    return shelf;
}

int stock_compare(const void *a, const void *b)
{
    const struct volume_offer *first = ((const struct stock *)a)->offer;
    const struct volume_offer *second = ((const struct stock *)b)->offer;
    int order = compare64(first->traits.size, second->traits.size);

    return order ? order : strcmp(first->name, second->name);
}

static void shelve(struct shelves *shelves, struct volume_offer *offer)
{
    struct shelf *shelf = shelf_for(shelves, offer->reach);

    if (!offer->name) {
        list_add(&shelf->capacities, offer);
        return;
    }

    struct stock *stock = &shelves->all[offer->index];

    stock->offer = offer;
    list_add(&shelf->stocks, stock);
    map_put(&shelves->stocks, offer->name, stock);
}

static struct shelves *create(const struct cluster *cluster)
{
    struct arena *arena = arena_create();
    struct shelves *shelves = arena_alloc(arena, 1, sizeof(*shelves));

    shelves->arena = arena;
    shelves->at = arena_alloc(arena, cluster->nodes.count, sizeof(void *));
    shelves->all = arena_alloc(arena, cluster->storage.offers.count, sizeof(*shelves->all));
    shelves->offer_revision = cluster->storage.offer_revision;
    shelves->node_revision = cluster->node_revision;
    for (size_t i = 0; i < cluster->storage.offers.count; i++)
        shelve(shelves, cluster->storage.offers.items[i]);
    for (struct map_entry *entry = map_first(&shelves->by_reach); entry; entry = map_next(entry))
        list_sort(&((struct shelf *)map_value(entry))->stocks, stock_compare);
    return shelves;
}

struct shelves *shelves_renew(struct shelves *old, const struct cluster *cluster)
{
    if (!old || old->offer_revision != cluster->storage.offer_revision ||
        old->node_revision != cluster->node_revision) {
        shelves_destroy(old);
        return create(cluster);
    }
    for (size_t i = 0; i < cluster->storage.offers.count; i++)
        old->all[i] = (struct stock){.offer = old->all[i].offer};
    return old;
}

static void add_reached(struct list *reached, const struct list *some, const struct node *node)
{
    for (size_t i = 0; some && i < some->count; i++) {
        struct shelf *shelf = some->items[i];

        if (reach_includes(shelf->reach, node) && !list_has(reached, shelf))
            list_add(reached, shelf);
    }
}

const struct list *shelves_at(struct shelves *shelves, const struct node *node)
{
    if (shelves->at[node->id])
        return shelves->at[node->id];

    struct list *reached = arena_alloc(shelves->arena, 1, sizeof(*reached));

    arena_defer(shelves->arena, free_list, reached);
    add_reached(reached, &shelves->unfiled, node);
    for (size_t i = 0; i < shelves->keys.count; i++) {
        const char *key = shelves->keys.items[i];
        const char *value = key ? labels_get(&node->facts.labels, key) : node->name;

        add_reached(reached, map_get(&shelves->by_label, key_of(shelves, key, value)), node);
    }
    shelves->at[node->id] = reached;
    return reached;
}

struct stock *shelves_find(const struct shelves *shelves, const char *name)
{
    return map_get(&shelves->stocks, name);
}

static bool has_capacity(const struct shelf *shelf, const struct volume_traits *wanted)
{
    for (size_t i = 0; i < shelf->capacities.count; i++) {
        const struct volume_offer *offer = shelf->capacities.items[i];

        if (offer->traits.class == wanted->class && offer->traits.size >= wanted->size)
            return true;
    }
    return false;
}

bool shelves_can_provision(struct shelves *shelves, const struct volume_need *need,
                           const struct node *node)
{
    if (!need->provisioning || !reach_includes(need->provisioning, node))
        return false;
    if (!need->needs_capacity)
        return true;

    const struct list *reached = shelves_at(shelves, node);

    for (size_t i = 0; i < reached->count; i++) {
        if (has_capacity(reached->items[i], &need->traits))
            return true;
    }
    return false;
}
