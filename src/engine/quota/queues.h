/* The engine's queues: the tree follows the model, and each gang is charged to its branch. */
#pragma once

#include "base/map.h"
#include "engine/demand.h"

struct tree;

/* Zeroed, there are none. */
struct queues {
    struct tree *tree;  /* NULL while nobody describes a queue, and then nothing is charged. */
    uint64_t revision;  /* The cluster's, when it was made. */
    size_t columns;     /* How many resources the ledger had then. */
    uint64_t divisions; /* Rises whenever the shares are worked out anew. */
    struct map pasts;   /* See past.h. */
};

/* Makes the tree again if it is out of date, and then has every gang reviewed. */
void queues_follow(struct engine *engine);

/* Frees the tree, and leaves every hold uncharged. */
void queues_drop_tree(struct engine *engine);

/* Finds the gang's branch. */
void queues_enrol(struct engine *engine, struct life *life);

/* Charges all that the gang holds to its branch. */
void queues_charge(struct engine *engine, struct life *life);

/* Sets whether the gang counts as work for its branch. */
void queues_set_working(struct engine *engine, struct life *life, bool working);

/* Returns why the gang's queue admits nothing more for it, if that is so. */
struct obstacle queues_check(struct engine *engine, const struct life *life, enum purpose purpose);

/* Returns the tab of a branch with these flavors, one or NULL for each of its groups. */
const struct tab *queues_tab(struct tree *tree, struct branch *branch, const char *const *flavors);

/* Returns the flavor of a group that the gang's members with a role are known to have, or NULL. */
const char *queues_known_flavor(const struct life *life, const char *role, size_t group);
