#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"

struct map_entry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

static struct map_entry *find(const struct map *map, const char *key)
{
    struct map_entry *entry = NULL;

    HASH_FIND_STR(map->head, key, entry);
    return entry;
}

void *map_get(const struct map *map, const char *key)
{
    struct map_entry *entry = find(map, key);

    return entry ? entry->value : NULL;
}

void *map_put(struct map *map, const char *key, void *value)
{
    struct map_entry *entry = find(map, key);

    if (!entry) {
        size_t length = strlen(key);

        entry = xcalloc(1, sizeof(*entry) + length + 1);
        memcpy(entry->key, key, length + 1);
        HASH_ADD_KEYPTR(hh, map->head, entry->key, (unsigned)length, entry);
    }

    void *old = entry->value;

    entry->value = value;
    return old;
}

void *map_remove(struct map *map, const char *key)
{
    struct map_entry *entry = find(map, key);

    if (!entry)
        return NULL;

    void *value = entry->value;

    HASH_DEL(map->head, entry);
    free(entry);
    return value;
}

size_t map_count(const struct map *map)
{
    return HASH_COUNT(map->head);
}

void map_clear(struct map *map, void (*release)(void *value))
{
    struct map_entry *entry = map->head;

    HASH_CLEAR(hh, map->head);
    while (entry) {
        struct map_entry *next = map_next(entry);

        if (release)
            release(entry->value);
        free(entry);
        entry = next;
    }
}

struct map_entry *map_first(const struct map *map)
{
    return map->head;
}

struct map_entry *map_next(const struct map_entry *entry)
{
    return entry->hh.next;
}

const char *map_key(const struct map_entry *entry)
{
    return entry->key;
}

void *map_value(const struct map_entry *entry)
{
    return entry->value;
}
