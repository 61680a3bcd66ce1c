/* Which nodes a pod's own rules keep it off, counted by cause. */
#pragma once

#include "engine/search/search.h"

struct buffer;
struct shape;
struct topology;

/* Returns whether a node is in the domain that the layout is pinned to, if it is pinned. */
bool exclusions_within_pin(const struct topology *topology, const struct layout *layout,
                           int position);

/* If the shape's rules or the pin keep it off a node, appends which, and returns true. */
bool exclusions_write_cause(struct buffer *out, const struct topology *topology,
                            const struct layout *layout, const struct shape *shape, int position);

/* Appends "; ruled out: 2 nodes by the taint maint=yes:NoSchedule, ...", if any node is. */
void exclusions_write(struct buffer *out, const struct topology *topology,
                      const struct layout *layout, const struct shape *shape, struct arena *arena);
