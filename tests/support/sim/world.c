#include "support/sim/world.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/timestamp.h"

struct happening {
    int64_t due;
    uint64_t order;
    world_action *action;
    void *context;
};

struct world *world_create(uint64_t seed)
{
    struct arena *arena = arena_create();
    struct world *world = arena_alloc(arena, 1, sizeof(*world));

    world->arena = arena;
    world->chance = seed;
    world->chance = world_random(world); /* So that neighbouring seeds share no sequence. */
    return world;
}

void world_destroy(struct world *world)
{
    free(world->heap);
    arena_destroy(world->arena);
}

static bool comes_before(const struct happening *a, const struct happening *b)
{
    return a->due != b->due ? a->due < b->due : a->order < b->order;
}

void world_after(struct world *world, int64_t delay, world_action *action, void *context)
{
    struct happening added = {add_saturating(world->now, max64(delay, 0)), world->scheduled++,
                              action, context};
    size_t at = world->count++;

    world->heap = array_grow(world->heap, &world->capacity, world->count, sizeof(added));
    for (; at > 0 && comes_before(&added, &world->heap[(at - 1) / 2]); at = (at - 1) / 2)
        world->heap[at] = world->heap[(at - 1) / 2];
    world->heap[at] = added;
}

static struct happening take_first(struct world *world)
{
    struct happening *heap = world->heap;
    struct happening first = heap[0];
    struct happening last = heap[--world->count];
    size_t at = 0;

    for (size_t child = 1; child < world->count; child = 2 * at + 1) {
        if (child + 1 < world->count && comes_before(&heap[child + 1], &heap[child]))
            child++;
        if (!comes_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = last;
    return first;
}

bool world_step(struct world *world, int64_t until)
{
    struct happening next;

    if (world->count == 0 || world->heap[0].due > until) {
        world->now = until;
        return false;
    }
    next = take_first(world);
    world->now = next.due;
    world->steps++;
    next.action(next.context);
    return true;
}

void world_run(struct world *world, int64_t duration)
{
    int64_t until = world->now + duration;

    while (world_step(world, until))
        ;
}

/* SplitMix64. */
uint64_t world_random(struct world *world)
{
    uint64_t bits = world->chance += UINT64_C(0x9e3779b97f4a7c15);

    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

int64_t world_between(struct world *world, int64_t least, int64_t most)
{
    return least + (int64_t)(world_random(world) % (uint64_t)(most - least + 1));
}

size_t world_pick(struct world *world, size_t count)
{
    return (size_t)(world_random(world) % count);
}

bool world_chance(struct world *world, int percent)
{
    return world_between(world, 0, 99) < percent;
}

const char *world_timestamp(struct world *world, int64_t delay)
{
    struct buffer text = {0};

    timestamp_write(&text, WORLD_EPOCH + world->now + delay);
    return buffer_finish(&text, world->arena);
}

void world_trace(struct world *world, const char *who, const char *format, ...)
{
    va_list args;

    if (!world->trace)
        return;
    va_start(args, format);
    (void)fprintf(world->trace, "%9.3f %-10s %s\n", (double)world->now / SECOND, who,
                  arena_vprintf(world->arena, format, args));
    va_end(args);
}
