/* What it means for two nodes to be in one domain. */
#pragma once

#include <stdbool.h>

struct topology;

/* Returns whether two positions share a domain at `level`. Nodes that lack its label do not. */
bool together_at_level(const struct topology *topology, int level, int a, int b);
