/* A hash map from text to pointers, which iterates in insertion order, so that runs repeat.
 * A zeroed map is empty. It owns copies of its keys, and not its values. */
#pragma once

#include <stddef.h>

struct map_entry;

struct map {
    struct map_entry *head;
};

/* Returns the value of `key`, or NULL. */
void *map_get(const struct map *map, const char *key);

/* Sets `key` to `value`, and returns the value that it replaced, or NULL. */
void *map_put(struct map *map, const char *key, void *value);

/* Removes `key`, and returns its value, or NULL if it was not there. */
void *map_remove(struct map *map, const char *key);

/* Returns how many keys there are. */
size_t map_count(const struct map *map);

/* Empties the map, passing each value to `release` unless that is NULL. */
void map_clear(struct map *map, void (*release)(void *value));

/* Returns the oldest entry, or NULL. */
struct map_entry *map_first(const struct map *map);

/* Returns the entry after `entry`, or NULL. To remove while iterating, take this first. */
struct map_entry *map_next(const struct map_entry *entry);

/* Returns an entry's key, which lasts as long as the entry. */
const char *map_key(const struct map_entry *entry);

/* Returns an entry's value. */
void *map_value(const struct map_entry *entry);
