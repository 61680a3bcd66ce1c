/* The NVLinks among one node's GPUs, and the groups that they make: GPUs are in one group if links
 * lead from each to the others, directly or through other GPUs. */
#pragma once

#include <stdbool.h>

struct buffer;

#define NVLINK_GROUPS_KEY "muster.dev/nvlink-groups"
#define MESH_GPUS_MAX 128

/* A zeroed mesh has no GPUs. */
struct mesh {
    int count;
    const char *names[MESH_GPUS_MAX]; /* Borrowed. */
    int first[MESH_GPUS_MAX];         /* For each GPU, the first of its group. */
};

/* Adds a GPU with no links, for which there must be room, and returns its index. */
int mesh_add(struct mesh *mesh, const char *name);

/* Notes a link between two GPUs. */
void mesh_link(struct mesh *mesh, int a, int b);

/* Returns whether two GPUs are in one group. */
bool mesh_joins(const struct mesh *mesh, int a, int b);

/* Appends the value of NVLINK_GROUPS_KEY. A GPU with no links is a group of one. */
void mesh_write(struct buffer *out, const struct mesh *mesh);
