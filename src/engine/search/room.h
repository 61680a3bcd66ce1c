/* A room is an index of where pods of one shape fit: how many on each node and in each domain, and
 * the nodes sorted into buckets by how much they have to spare. It is also the cache of that
 * shape's static filters. Making one costs a pass over the nodes; after that it follows the
 * ledger's changes one node at a time. */
#pragma once

#include "base/list.h"
#include "engine/search/fit.h"
#include "model/topology.h"

struct ledger;

/* Amounts below ROOM_EXACT_BUCKETS have a bucket each, and larger ones two for each doubling. */
#define ROOM_EXACT_BUCKETS 32
#define ROOM_BUCKETS 150

/* What one node offers. */
struct offer {
    int slots;
    int64_t spare;  /* What is free of the resource that counts most; 0 if there are no slots. */
    int64_t appeal; /* How much the pods prefer it. */
};

struct room {
    struct arena *arena;
    const struct topology *topology;
    int *slots[LEVELS_MAX]; /* By level and domain. */
    int64_t *spare[LEVELS_MAX];
    int64_t *appeal;                 /* By position. */
    uint64_t *buckets[ROOM_BUCKETS]; /* Sets of positions; NULL until one is needed. */
    int bucket_sizes[ROOM_BUCKETS];
    int most_slots; /* No node has ever offered more. */
    int64_t most_appeal;
    int doubtful; /* In a cached room: the nodes whose devices may serve more than they offer. */
};

/* The rooms of the shapes that were last asked for. A zeroed cache is empty. */
struct rooms {
    struct list cached;
    int64_t surveyed; /* Nodes, in making rooms. */
};

/* Returns a room in `arena` in which no node offers anything. */
struct room *room_create(struct arena *arena, const struct topology *topology);

/* Replaces what the node at `position` offers. */
void room_set(struct room *room, int position, struct offer offer);

/* Returns what the node at `position` offers. */
struct offer room_offer(const struct room *room, int position);

/* Returns the bucket of nodes that have `spare`. */
int room_bucket(int64_t spare);

/* Returns the first position from `from` on in a bucket, or -1. */
int room_next(const struct room *room, int bucket, int from);

/* Returns the request that tightness is measured in: the accelerator, else CPU, else the first. */
struct amount room_main_request(const struct shape *shape);

/* Returns the shape's room for a gang that holds nothing. It lasts until the next call, by which
 * any change to it must have been taken back. */
struct room *rooms_get(struct rooms *rooms, struct ledger *ledger, const struct shape *shape,
                       struct asker asker);

/* Frees the rooms of shapes that nothing else has any more, but for the few that were used last. */
void rooms_trim(struct rooms *rooms);

/* Empties the cache, as is needed when the topology has changed. */
void rooms_clear(struct rooms *rooms);
