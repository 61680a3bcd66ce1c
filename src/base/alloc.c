#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must_have(void *pointer)
{
    if (!pointer) {
        (void)fputs("muster: out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
    return must_have(reallocarray(items, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return text ? must_have(strdup(text)) : NULL;
}

void text_replace(char **place, const char *text)
{
    char *copy = xstrdup(text);

    free(*place);
    *place = copy;
}

void *array_grow(void *items, size_t *capacity, size_t count, size_t size)
{
    if (items && count <= *capacity)
        return items;

    size_t old = *capacity;

    *capacity = count > 2 * old ? count : 2 * old;
    items = xreallocarray(items, *capacity, size);
    memset((char *)items + old * size, 0, (*capacity - old) * size);
    return items;
}
