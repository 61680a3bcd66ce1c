/* A growable array of pointers. A zeroed list is empty; it owns its array, not the items. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct arena;

struct list {
    void **items;
    size_t count;
    size_t capacity;
};

/* Orders two items as strcmp() does. It is given the items, not pointers to them. */
typedef int list_order(const void *a, const void *b);

/* Appends `item`, and returns its index. */
size_t list_add(struct list *list, void *item);

/* Removes and returns the last item, or NULL if there is none. */
void *list_pop(struct list *list);

/* Removes the item at `index` by moving the last one there. Returns the item that moved, or NULL
 * if none did, so that items which know their own index can be told. */
void *list_swap_out(struct list *list, size_t index);

/* Removes `item` in linear time, keeping the order. Returns whether it was there. */
bool list_remove(struct list *list, const void *item);

/* Returns whether `item` is in the list, in linear time. */
bool list_has(const struct list *list, const void *item);

/* Sorts the list. The sort is not stable: `order` must break every tie that matters. */
void list_sort(struct list *list, list_order *order);

/* Frees the array, and leaves the list empty. */
void list_free(struct list *list);

/* Has the array freed when `arena` goes. The list itself must last until then. */
void list_free_with(struct list *list, struct arena *arena);
