/* Seeded random numbers for property tests: one seed gives one sequence on every machine. */
#pragma once

#include <stdint.h>

struct dice {
    uint64_t state;
};

/* Returns a number from `low` to `high`, both included. */
static inline int dice_roll(struct dice *dice, int low, int high)
{
    uint64_t mixed = dice->state += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return low + (int)((mixed ^ (mixed >> 31)) % (uint64_t)(high - low + 1));
}
