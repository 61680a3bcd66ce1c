/* The parts of a PodGroup's spec, for a Job's group and for an implied one. */
#pragma once

#include <stdint.h>

#include "base/map.h"

struct amounts;
struct arena;
struct json;
struct orders;
struct record;
struct tier_rule;

/* Sums requests for `minResources`:  struct resource_sum sum = {.arena = arena};  */
struct resource_sum {
    struct arena *arena;
    struct map values;
};

/* Adds what `count` pods ask for. */
void resource_sum_add(struct resource_sum *sum, const struct amounts *requests, int count);

/* Returns the sum as a map of quantities, and frees it. */
const struct json *resource_sum_finish(struct resource_sum *sum);

/* Returns a `networkTopology`, or NULL if the rule names no tier. */
const struct json *pod_group_topology(struct arena *arena, const struct tier_rule *rule);

/* Orders `spec` merged into that of a PodGroup, on the precondition of its version. */
void pod_group_order_spec(struct orders *orders, const struct record *group,
                          const struct json *spec);
