#include "base/list.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"

size_t list_add(struct list *list, void *item)
{
    list->items = array_grow(list->items, &list->capacity, list->count + 1, sizeof(void *));
    list->items[list->count] = item;
    return list->count++;
}

void *list_pop(struct list *list)
{
    return list->count ? list->items[--list->count] : NULL;
}

void *list_swap_out(struct list *list, size_t index)
{
    void *last = list_pop(list);

    if (index == list->count)
        return NULL;
    list->items[index] = last;
    return last;
}

static size_t index_of(const struct list *list, const void *item)
{
    size_t index = 0;

    while (index < list->count && list->items[index] != item)
        index++;
    return index;
}

bool list_remove(struct list *list, const void *item)
{
    size_t index = index_of(list, item);

    if (index == list->count)
        return false;
    list->count--;
    memmove(&list->items[index], &list->items[index + 1], (list->count - index) * sizeof(void *));
    return true;
}

bool list_has(const struct list *list, const void *item)
{
    return index_of(list, item) < list->count;
}

static int compare_slots(const void *a, const void *b, void *context)
{
    list_order *const *order = context;

    return (*order)(*(void *const *)a, *(void *const *)b);
}

void list_sort(struct list *list, list_order *order)
{
    if (list->count > 1)
        qsort_r(list->items, list->count, sizeof(void *), compare_slots, &order);
}

void list_free(struct list *list)
{
    free(list->items);
    *list = (struct list){0};
}

static void release(void *list)
{
    list_free(list);
}

void list_free_with(struct list *list, struct arena *arena)
{
    arena_defer(arena, release, list);
}
