/* Kueue's topology annotations, which name a level by its node label. */
#pragma once

#include "api/gangs/rules.h"

struct store;

/* Adds what they ask for to `rules`, and to the group's subgroups. */
void kueue_topology_apply(struct group *group, const struct kueue_notes *notes,
                          struct gang_rules *rules, struct findings *findings);

/* The part of that which is about slices. */
void kueue_slices_apply(struct group *group, const struct kueue_notes *notes,
                        struct gang_rules *rules, struct findings *findings);

/* Returns the size of a role's slices if they are among the group's subgroups, and else 0. */
int kueue_slice_size(const struct group *group, const char *role);

/* Returns the name of the level that a node label makes, held by `arena`; or NULL. */
const char *kueue_level_of(const struct store *store, const char *label, struct arena *arena);
