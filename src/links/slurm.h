/* From Slurm's topology.conf to each node's labels. A leaf switch or a block is a rack, and the
 * switch above it, or the next of the BlockSizes, is a spine. */
#pragma once

#include <stddef.h>

struct error;
struct patch;

/* Adds every node of the file to the patch, in the file's order. Errors name the line. */
int slurm_import(struct patch *patch, const char *text, size_t length, struct error *err);
