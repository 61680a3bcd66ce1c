/* Heap memory. Running out of it ends the process, so callers do not check allocations. */
#pragma once

#include <stddef.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

/* Returns `pointer`, or ends the process if it is NULL. For libraries that allocate. */
void *must_have(void *pointer) __attribute__((returns_nonnull));

/* Returns zeroed room for `count` items. Release it with free(). */
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* Resizes `items` to `count` items. New room is not zeroed. */
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns a copy of `text` to free(), or NULL for NULL. */
char *xstrdup(const char *text);

/* Frees `*place`, and puts a copy of `text`, which may be NULL, there. */
void text_replace(char **place, const char *text);

/* Makes room for at least `count` items, zeroing what is new, and returns the array:
 *     items = array_grow(items, &capacity, count + 1, sizeof(*items));  */
void *array_grow(void *items, size_t *capacity, size_t count, size_t size)
    __attribute__((returns_nonnull));
