/* The syntax of Slurm's topology.conf, and of what `scontrol show topology` prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/list.h"

struct arena;
struct error;

/* One line that declares a switch or a block. */
struct slurm_unit {
    const char *name;
    int line;
    struct list nodes;    /* Names, in small letters. */
    struct list switches; /* Names. */
};

struct slurm_conf {
    struct list units; /* Each a `struct slurm_unit`, in the file's order. */
    bool of_blocks;
    const char *block_sizes; /* As BlockSizes has them, or NULL. */
    int block_sizes_line;
};

/* Returns whether a line of the text declares a switch or a block. */
bool slurm_conf_recognize(const char *text, size_t length);

/* Returns the file's content, which lives in `arena`; or NULL, naming the line. */
const struct slurm_conf *slurm_conf_read(struct arena *arena, const char *text, size_t length,
                                         struct error *err);
