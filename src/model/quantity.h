/* Kubernetes quantities ("250m", "1.5Gi", "1e9"), exact to the billionth as Kubernetes keeps them.
 * Add them as they are, and round once at the end. What is too large saturates. */
#pragma once

#include <stdint.h>

struct error;

/* A zeroed quantity is zero. None is negative. */
struct quantity {
    int64_t units;
    int32_t nanos;
};

/* Reads a quantity. A negative one is an error, which like any other quotes `text`. */
int quantity_parse(const char *text, struct quantity *quantity, struct error *err);

/* Returns the sum. */
struct quantity quantity_add(struct quantity a, struct quantity b);

/* Returns the larger. */
struct quantity quantity_max(struct quantity a, struct quantity b);

/* Returns the value of a `struct amount` of `resource`, rounded up: thousandths of CPU, and whole
 * units of all else. It is INT64_MAX if it overflows. */
int64_t quantity_amount(struct quantity quantity, const char *resource);

/* The inverse of quantity_amount(). */
struct quantity quantity_of_amount(int64_t value, const char *resource);
