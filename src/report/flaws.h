/* What is missing from the nodes' account of the topology, and where it contradicts itself. */
#pragma once

#include "base/list.h"

struct atlas;

struct flaw {
    const char *kind;    /* "Missing", "Contradictory" or "Unreadable". */
    const char *message; /* Not escaped. */
    struct list nodes;   /* Those to look at. */
};

/* Adds each `struct flaw` of the atlas's nodes to `flaws`, in the atlas's arena. Nodes that have
 * the same flaw share one. */
void flaws_find(const struct atlas *atlas, struct list *flaws);
