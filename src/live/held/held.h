/* Which nodes are held: for the first blocked gang, or by a Reservation that has begun to drain. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"

struct arena;
struct node;
struct pod;
struct term;

struct held_node {
    const struct node *node;
    const struct window *window; /* NULL if it is held for the gang. */
    int64_t gpus;                /* How many of its accelerators are held. */
    int64_t from;                /* When they are needed, or 0 if that is not known. */
    bool wholly;
};

/* Returns each `struct held_node`, which lives in `arena`, by its name. The caller clears it. */
struct map held_nodes(const struct term *term, struct arena *arena);

/* Returns how many accelerators a node has. */
int64_t node_gpus(const struct node *node);

/* Returns how many accelerators a pod asks for. */
int64_t pod_gpus(const struct pod *pod);
