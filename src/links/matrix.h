/* Reads what `nvidia-smi topo -m` prints, as people paste it: with colour codes, a prompt before
 * it, a legend after it, a prefix on each line, or as a Markdown table. */
#pragma once

#include <stddef.h>

#include "links/mesh.h"

struct arena;
struct error;

/* The most GPUs and NICs together. */
#define MATRIX_DEVICES_MAX 512

struct matrix {
    struct mesh mesh;           /* GPU3 is called "gpu-3". */
    int numbers[MESH_GPUS_MAX]; /* What nvidia-smi numbers each GPU. */
    int indirect_pairs;         /* Those in one group that have no link of their own. */
};

/* Fills in a zeroed matrix, whose names live in `arena`. Errors name the line. */
int matrix_read(struct arena *arena, const char *text, size_t length, struct matrix *matrix,
                struct error *err);

/* Calls each GPU by its UUID, from what `nvidia-smi -L` or `--query-gpu=index,uuid` prints. */
int matrix_read_uuids(struct arena *arena, const char *text, size_t length, struct matrix *matrix,
                      struct error *err);
