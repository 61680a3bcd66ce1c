#include "engine/search/room.h"

#include <string.h>

#include "base/arena.h"
#include "base/number.h"

#include "model/cluster.h"
#include "model/ledger.h"

/* The cache holds as many rooms as have this many nodes in all, which is about 100 MB. */
enum {
    CACHED_NODES = 4000000,
    CACHED_ROOMS_MAX = 256,
    ORPHANS_KEPT = 4,
};

struct cached_room {
    struct room *room;
    const struct shape *shape;
    struct asker asker;
    bool *is_doubtful; /* By position. */
    uint64_t seen;     /* The ledger's `touched` clock when it last caught up. */
};

struct room *room_create(struct arena *arena, const struct topology *topology)
{
    struct room *room = arena_alloc(arena, 1, sizeof(*room));

    room->arena = arena;
    room->topology = topology;
    room->most_appeal = INT64_MIN;
    room->appeal = arena_alloc(arena, topology->node_count, sizeof(int64_t));
    for (int level = 0; level < topology->level_count; level++) {
        int count = topology->levels[level].domain_count;

        room->slots[level] = arena_alloc(arena, count, sizeof(int));
        room->spare[level] = arena_alloc(arena, count, sizeof(int64_t));
    }
    return room;
}

int room_bucket(int64_t spare)
{
    if (spare < ROOM_EXACT_BUCKETS)
        return (int)spare;

    int top_bit = 63 - __builtin_clzll((uint64_t)spare);
    int doublings = top_bit - __builtin_ctz(ROOM_EXACT_BUCKETS);

    return ROOM_EXACT_BUCKETS + 2 * doublings + (int)((spare >> (top_bit - 1)) & 1);
}

static void flip(struct room *room, int64_t spare, int position, int sign)
{
    int bucket = room_bucket(spare);

    if (!room->buckets[bucket]) {
        room->buckets[bucket] =
            arena_alloc(room->arena, room->topology->node_count / 64 + 1, sizeof(uint64_t));
    }
    room->buckets[bucket][position / 64] ^= UINT64_C(1) << (position % 64);
    room->bucket_sizes[bucket] += sign;
}

void room_set(struct room *room, int position, struct offer offer)
{
    const struct topology *topology = room->topology;
    int old_slots = room->slots[topology->node_level][position];
    int64_t old_spare = room->spare[topology->node_level][position];
    int64_t spare = min64(offer.spare, INT64_MAX / (topology->node_count + 1));

    if (old_slots == 0 && offer.slots == 0)
        return;
    if (old_slots)
        flip(room, old_spare, position, -1);
    if (offer.slots) {
        flip(room, spare, position, +1);
        room->appeal[position] = offer.appeal;
        room->most_appeal = max64(room->most_appeal, offer.appeal);
        room->most_slots = (int)max64(room->most_slots, offer.slots);
    }
    for (int level = 0; level < topology->level_count; level++) {
        int domain = topology->levels[level].domain_at[position];

        room->slots[level][domain] += offer.slots - old_slots;
        room->spare[level][domain] += spare - old_spare;
    }
}

struct offer room_offer(const struct room *room, int position)
{
    int level = room->topology->node_level;

    return (struct offer){room->slots[level][position], room->spare[level][position],
                          room->appeal[position]};
}

int room_next(const struct room *room, int bucket, int from)
{
    const uint64_t *words = room->buckets[bucket];
    int last_word = room->topology->node_count / 64;

    if (room->bucket_sizes[bucket] == 0 || from >= room->topology->node_count)
        return -1;

    int index = from / 64;
    uint64_t word = words[index] & (UINT64_MAX << (from % 64));

    while (word == 0 && index < last_word)
        word = words[++index];
    return word ? index * 64 + __builtin_ctzll(word) : -1;
}

struct amount room_main_request(const struct shape *shape)
{
    for (size_t i = 0; i < shape->requests.count; i++) {
        const char *resource = shape->requests.items[i].resource;

        if (shape->accelerator ? resource == shape->accelerator
                               : strcmp(resource, RESOURCE_CPU) == 0)
            return shape->requests.items[i];
    }
    return shape->requests.items[0];
}

static void refresh(const struct cached_room *cached, const struct ledger *ledger, int position,
                    const char *main_resource)
{
    const struct node *node = cached->room->topology->nodes[position];
    uint64_t doubts = ledger->cluster->devices.doubts;
    struct offer offer = {.slots = fit_slots(ledger, cached->shape, node, cached->asker)};
    bool is_doubtful = ledger->cluster->devices.doubts != doubts;

    cached->room->doubtful += is_doubtful - cached->is_doubtful[position];
    cached->is_doubtful[position] = is_doubtful;
    if (cached->asker.most)
        offer.slots = (int)min64(offer.slots, cached->asker.most);
    if (offer.slots) {
        offer.spare = ledger_free(ledger, node, main_resource);
        offer.appeal = node_appeal(node, cached->shape->rules);
    }
    room_set(cached->room, position, offer);
}

static struct cached_room *build(struct ledger *ledger, const struct shape *shape,
                                 struct asker asker)
{
    const struct topology *topology = cluster_topology(ledger->cluster);
    struct arena *arena = arena_create();
    struct cached_room *cached = arena_alloc(arena, 1, sizeof(*cached));
    struct amount main = room_main_request(shape);
    const int64_t *left = ledger_column(ledger, main.resource);

    *cached = (struct cached_room){
        .room = room_create(arena, topology),
        .shape = shape,
        .asker = asker,
        .is_doubtful = arena_alloc(arena, topology->node_count, sizeof(bool)),
        .seen = ledger->touched.clock,
    };
    cached->asker.gang = NULL;
    sharing_lend(&shape->sharing, arena);
    for (int position = 0; left && position < topology->node_count; position++) {
        if (left[topology->ids[position]] >= main.value) /* Most nodes of a busy fleet end here. */
            refresh(cached, ledger, position, main.resource);
    }
    return cached;
}

static void catch_up(struct cached_room *cached, const struct ledger *ledger)
{
    const struct recency *touched = &ledger->touched;
    const char *main_resource = room_main_request(cached->shape).resource;

    for (size_t id = recency_first(touched, cached->seen); id != RECENCY_END;
         id = recency_next(touched, id, cached->seen)) {
        int position = topology_position(cached->room->topology, id);

        if (position >= 0)
            refresh(cached, ledger, position, main_resource);
    }
    cached->seen = touched->clock;
}

static bool ask_alike(const struct asker *a, const struct asker *b)
{
    return a->exclusive == b->exclusive && a->access.heeds_bookings == b->access.heeds_bookings &&
           a->access.barred == b->access.barred && a->access.confined == b->access.confined &&
           a->most == b->most && nearness_equal(&a->nearness, &b->nearness);
}

static void evict(struct rooms *rooms, struct cached_room *cached)
{
    list_remove(&rooms->cached, cached);
    arena_destroy(cached->room->arena);
}

/* The list runs from the room that was least recently used to the one that was most. */
struct room *rooms_get(struct rooms *rooms, struct ledger *ledger, const struct shape *shape,
                       struct asker asker)
{
    struct list *list = &rooms->cached;

    for (size_t i = list->count; i > 0; i--) {
        struct cached_room *cached = list->items[i - 1];

        if (cached->shape == shape && ask_alike(&cached->asker, &asker)) {
            list_remove(list, cached);
            list_add(list, cached);
            catch_up(cached, ledger);
            return cached->room;
        }
    }
    if (list->count >= CACHED_ROOMS_MAX || list->count * ledger->node_capacity > CACHED_NODES)
        evict(rooms, list->items[0]);

    struct cached_room *cached = build(ledger, shape, asker);

    rooms->surveyed += cached->room->topology->node_count;
    list_add(list, cached);
    return cached->room;
}

void rooms_trim(struct rooms *rooms)
{
    int orphans = 0;

    for (size_t i = rooms->cached.count; i > 0; i--) {
        struct cached_room *cached = rooms->cached.items[i - 1];

        if (cached->shape->sharing.references == 1 && ++orphans > ORPHANS_KEPT)
            evict(rooms, cached);
    }
}

void rooms_clear(struct rooms *rooms)
{
    while (rooms->cached.count)
        evict(rooms, rooms->cached.items[0]);
    list_free(&rooms->cached);
}
