/* A binary heap of pointers, with the least on top. Set `order`, and leave the rest zeroed. */
#pragma once

#include "base/list.h"

struct heap {
    struct list items;
    list_order *order;
    /* May be NULL. Tells an item its index whenever that changes, for heap_remove(). */
    void (*moved)(void *item, size_t index);
};

/* Adds an item. */
void heap_push(struct heap *heap, void *item);

/* Restores the order after items were added to `items` directly, in linear time. */
void heap_arrange(struct heap *heap);

/* Returns the least item, or NULL. */
void *heap_top(const struct heap *heap);

/* Removes and returns the least item, or NULL. */
void *heap_pop(struct heap *heap);

/* Removes the item at `index`. */
void heap_remove(struct heap *heap, size_t index);
