/* An arena: many allocations that are freed together. A record, a parsed document and a round
 * each live in one. A new arena costs one small malloc, so a million of them are fine. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

struct arena;

/* Returns an empty arena. */
struct arena *arena_create(void) __attribute__((returns_nonnull));

/* As arena_create(), with room for `size` bytes before it has to grow. Where arenas are many and
 * long-lived, a good guess is what keeps them small. */
struct arena *arena_create_for(size_t size) __attribute__((returns_nonnull));

/* Runs what was deferred, newest first, and frees everything. Accepts NULL. */
void arena_destroy(struct arena *arena);

/* As arena_destroy(), but leaves the arena empty and keeps its largest block for reuse. */
void arena_reset(struct arena *arena);

/* Returns zeroed room for `count` items, aligned for any pointer, integer or double. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* As arena_alloc(), but the room is not zeroed. */
void *arena_take(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns a copy of `count` items. `items` may be NULL if `count` is 0. */
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));

/* Returns a copy of `text`, or NULL for NULL. */
char *arena_strdup(struct arena *arena, const char *text);

/* Returns a terminated copy of `length` bytes. */
char *arena_strndup(struct arena *arena, const char *text, size_t length);

/* Returns formatted text. It escapes nothing: use it for messages, not for JSON or URLs. */
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* As arena_printf(), for callers that are variadic themselves. */
char *arena_vprintf(struct arena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

/* Calls `release(data)` when the arena is reset or destroyed. This is how an arena keeps a
 * reference to something shared, such as an interned string. */
void arena_defer(struct arena *arena, void (*release)(void *data), void *data);

/* Has `other` destroyed when the arena is reset or destroyed. */
void arena_adopt(struct arena *arena, struct arena *other);
