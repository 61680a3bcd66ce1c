/* Integer arithmetic that saturates where it would overflow. */
#pragma once

#include <stdint.h>

/* Returns the smaller of two. */
static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Returns the larger of two. */
static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* Returns -1, 0 or 1 as `a` is below, at or above `b`. */
static inline int compare64(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Returns the sum, or the nearest value that an int64_t holds. */
static inline int64_t add_saturating(int64_t a, int64_t b)
{
    int64_t sum;

    if (!__builtin_add_overflow(a, b, &sum))
        return sum;
    return a < 0 ? INT64_MIN : INT64_MAX;
}

/* Returns the product of two numbers that are not negative, or INT64_MAX. */
static inline int64_t multiply_saturating(int64_t a, int64_t b)
{
    int64_t product;

    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}
