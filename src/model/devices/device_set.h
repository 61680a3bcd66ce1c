/* A set of one node's devices, by their indexes in its inventory. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The most devices that are read of one node. */
#define DEVICES_MAX 512
#define DEVICE_WORDS (DEVICES_MAX / 64)

struct device_set {
    uint64_t words[DEVICE_WORDS];
};

/* Adds a device. */
static inline void set_add(struct device_set *set, int device)
{
    set->words[device / 64] |= UINT64_C(1) << (device % 64);
}

/* Takes a device out. */
static inline void set_remove(struct device_set *set, int device)
{
    set->words[device / 64] &= ~(UINT64_C(1) << (device % 64));
}

/* Returns whether a device is in the set. */
static inline bool set_has(const struct device_set *set, int device)
{
    return set->words[device / 64] >> (device % 64) & 1;
}

/* Adds all of `more`. */
static inline void set_join(struct device_set *set, const struct device_set *more)
{
    for (int i = 0; i < DEVICE_WORDS; i++)
        set->words[i] |= more->words[i];
}

/* Keeps only those that `other` has too. */
static inline void set_intersect(struct device_set *set, const struct device_set *other)
{
    for (int i = 0; i < DEVICE_WORDS; i++)
        set->words[i] &= other->words[i];
}

/* Takes out all of `less`. */
static inline void set_subtract(struct device_set *set, const struct device_set *less)
{
    for (int i = 0; i < DEVICE_WORDS; i++)
        set->words[i] &= ~less->words[i];
}

/* Returns whether two sets have a device in common. */
static inline bool sets_meet(const struct device_set *a, const struct device_set *b)
{
    uint64_t common = 0;

    for (int i = 0; i < DEVICE_WORDS; i++)
        common |= a->words[i] & b->words[i];
    return common != 0;
}

/* Returns whether `whole` has all of `part`. */
static inline bool set_covers(const struct device_set *whole, const struct device_set *part)
{
    uint64_t outside = 0;

    for (int i = 0; i < DEVICE_WORDS; i++)
        outside |= part->words[i] & ~whole->words[i];
    return outside == 0;
}

/* Returns how many devices two sets have in common. */
static inline int sets_overlap(const struct device_set *a, const struct device_set *b)
{
    int count = 0;

    for (int i = 0; i < DEVICE_WORDS; i++) {
        if (a->words[i] & b->words[i])
            count += __builtin_popcountll(a->words[i] & b->words[i]);
    }
    return count;
}

/* Returns how many devices there are. */
static inline int set_count(const struct device_set *set)
{
    return sets_overlap(set, set);
}

/* Returns the first device after `device`, which may be -1; or -1 if there is none. */
static inline int set_next(const struct device_set *set, int device)
{
    int from = device + 1;
    uint64_t mask = UINT64_MAX << (from % 64);

    for (int i = from / 64; i < DEVICE_WORDS; i++, mask = UINT64_MAX) {
        if (set->words[i] & mask)
            return i * 64 + __builtin_ctzll(set->words[i] & mask);
    }
    return -1;
}
