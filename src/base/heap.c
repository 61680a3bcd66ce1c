#include "base/heap.h"

static void put(struct heap *heap, size_t index, void *item)
{
    heap->items.items[index] = item;
    if (heap->moved)
        heap->moved(item, index);
}

/* Returns where the item came to rest. */
static size_t sift_up(struct heap *heap, size_t index)
{
    void **items = heap->items.items;
    void *item = items[index];

    for (; index > 0 && heap->order(item, items[(index - 1) / 2]) < 0; index = (index - 1) / 2)
        put(heap, index, items[(index - 1) / 2]);
    put(heap, index, item);
    return index;
}

static void sift_down(struct heap *heap, size_t index)
{
    void **items = heap->items.items;
    void *item = items[index];

    for (size_t child = 2 * index + 1; child < heap->items.count; child = 2 * index + 1) {
        if (child + 1 < heap->items.count && heap->order(items[child + 1], items[child]) < 0)
            child++;
        if (heap->order(items[child], item) >= 0)
            break;
        put(heap, index, items[child]);
        index = child;
    }
    put(heap, index, item);
}

void heap_push(struct heap *heap, void *item)
{
    sift_up(heap, list_add(&heap->items, item));
}

void heap_arrange(struct heap *heap)
{
    for (size_t index = heap->items.count; index > 0; index--)
        sift_down(heap, index - 1);
}

void *heap_top(const struct heap *heap)
{
    return heap->items.count ? heap->items.items[0] : NULL;
}

void *heap_pop(struct heap *heap)
{
    void *top = heap_top(heap);

    if (top)
        heap_remove(heap, 0);
    return top;
}

void heap_remove(struct heap *heap, size_t index)
{
    if (list_swap_out(&heap->items, index))
        sift_down(heap, sift_up(heap, index));
}
