/* What a placement costs: a count of domains for each level, compared widest level first. The
 * counts are packed four to a word, so that the knapsack adds and compares them in a few
 * instructions. The cluster always counts as one, so its place holds what outranks them all: how
 * many pods of a gang that wants to spread share a domain with another. */
#pragma once

#include <stdint.h>

#include "base/number.h"
#include "model/topology.h"

#define COST_WORDS ((LEVELS_MAX + 3) / 4)
#define COST_CROWDING CLUSTER_LEVEL

struct cost {
    uint64_t words[COST_WORDS];
};

/* Adds `count`, which may be negative, at one level. Each count must stay within 16 bits. */
static inline void cost_count(struct cost *cost, int level, int count)
{
    cost->words[level / 4] += (uint64_t)(int64_t)count << (48 - 16 * (level % 4));
}

/* Returns the count at one level. */
static inline int cost_at(const struct cost *cost, int level)
{
    return (int)(cost->words[level / 4] >> (48 - 16 * (level % 4)) & UINT16_MAX);
}

/* Returns the sum of two costs. */
static inline struct cost cost_sum(struct cost a, struct cost b)
{
    for (int i = 0; i < COST_WORDS; i++)
        a.words[i] += b.words[i];
    return a;
}

/* Orders two costs as strcmp() does texts. */
static inline int cost_compare(const struct cost *a, const struct cost *b)
{
    for (int i = 0; i < COST_WORDS; i++) {
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    }
    return 0;
}
