#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum {
    ALIGNMENT = 8,
    USUAL_ROOM = 448,
    SMALLEST_BLOCK = 232,
    LARGEST_GROWTH = 1 << 20,
};

struct block {
    struct block *older;
    size_t size;
    char bytes[];
};

struct deferred {
    struct deferred *older;
    void (*release)(void *data);
    void *data;
};

struct arena {
    char *next;
    size_t left;
    struct block *blocks;
    struct deferred *deferred;
    size_t first_size;
    char first[];
};

/* Unused room is poisoned, so that AddressSanitizer sees overruns inside an arena too. */
static void fill_from(struct arena *arena, char *bytes, size_t size)
{
    arena->next = bytes;
    arena->left = size;
    ASAN_POISON_MEMORY_REGION(bytes, size);
}

struct arena *arena_create_for(size_t size)
{
    struct arena *arena = must_have(malloc(sizeof(*arena) + size));

    *arena = (struct arena){.first_size = size};
    fill_from(arena, arena->first, size);
    return arena;
}

struct arena *arena_create(void)
{
    return arena_create_for(USUAL_ROOM);
}

void arena_reset(struct arena *arena)
{
    struct block *kept = NULL;

    for (; arena->deferred; arena->deferred = arena->deferred->older)
        arena->deferred->release(arena->deferred->data);
    while (arena->blocks) {
        struct block *block = arena->blocks;

        arena->blocks = block->older;
        if (kept && kept->size >= block->size) {
            free(block);
        } else {
            free(kept);
            kept = block;
        }
    }
    if (!kept) {
        fill_from(arena, arena->first, arena->first_size);
        return;
    }
    kept->older = NULL;
    arena->blocks = kept;
    fill_from(arena, kept->bytes, kept->size);
}

void arena_destroy(struct arena *arena)
{
    if (!arena)
        return;
    arena_reset(arena);
    free(arena->blocks);
    free(arena);
}

static void add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->blocks ? 2 * arena->blocks->size : SMALLEST_BLOCK;

    if (size > LARGEST_GROWTH)
        size = LARGEST_GROWTH;
    if (size < needed)
        size = needed;

    struct block *block = must_have(malloc(sizeof(*block) + size));

    block->older = arena->blocks;
    block->size = size;
    arena->blocks = block;
    fill_from(arena, block->bytes, size);
}

void *arena_take(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return must_have(NULL);

    size_t padded = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    if (padded > arena->left)
        add_block(arena, padded);

    void *room = arena->next;

    arena->next += padded;
    arena->left -= padded;
    ASAN_UNPOISON_MEMORY_REGION(room, bytes);
    return room;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return memset(arena_take(arena, count, size), 0, count * size);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_take(arena, count, size);

    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text) + 1, 1) : NULL;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
    va_list again;

    va_copy(again, args);

    int length = vsnprintf(NULL, 0, format, again);
    size_t size = (size_t)(length > 0 ? length : 0) + 1;
    char *text = arena_alloc(arena, size, 1);

    va_end(again);
    (void)vsnprintf(text, size, format, args);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    char *text = arena_vprintf(arena, format, args);

    va_end(args);
    return text;
}

void arena_defer(struct arena *arena, void (*release)(void *data), void *data)
{
    struct deferred *entry = arena_take(arena, 1, sizeof(*entry));

    *entry = (struct deferred){.older = arena->deferred, .release = release, .data = data};
    arena->deferred = entry;
}

static void destroy_adopted(void *other)
{
    arena_destroy(other);
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    arena_defer(arena, destroy_adopted, other);
}
