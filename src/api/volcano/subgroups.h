/* A PodGroup's subgroups, a Job's partitions and Kueue's pod sets: pods that stay in one domain.
 * The engine knows each as a segment. */
#pragma once

#include "api/volcano/spec.h"
#include "model/labels.h"

struct gang_facts;
struct group;
struct pod_spec;
struct reading;
struct store;

/* The pods that it selects form a subgroup for each set of values of its keys; or, if it has a
 * role, those of that role form one for each `size` indexes. With a role and no `size`, they all
 * join the subgroup `name`. Strings but `name` are interned. */
struct subgroup_policy {
    const char *name;
    const char *role;
    struct selector selector;
    const char *const *keys;
    size_t key_count;
    int size;
    int least; /* How many subgroups the gang needs. */
    struct tier_rule tier;
};

struct subgroups {
    const struct subgroup_policy *items;
    size_t count;
};

/* Reads the `subGroupPolicy` of a PodGroup. */
struct subgroups subgroups_read(const struct reading *reading, struct findings *findings);

/* Returns how many pods the subgroups that a gang needs have. */
int subgroups_minimum(const struct subgroups *subgroups);

/* Sets the segments of `facts`, and returns the policies that those stand for, held by the arena of
 * `findings`. */
struct subgroups subgroups_apply(const struct store *store, const struct subgroups *subgroups,
                                 struct gang_facts *facts, struct findings *findings);

/* Returns the subgroup of a member, which lasts until its group is next derived; or NULL. */
const char *subgroup_of(const struct group *group, const struct pod_spec *spec);
