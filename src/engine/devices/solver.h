/* Chooses devices for all tasks of a site at once.
 *
 * Options go first: each request gets the earliest that leaves a solution. Then devices are taken
 * one by one, the most promising first, with backtracking and a bound on the price (price.h).
 * Before each request, a count shows whether constraints and counters leave enough for the rest.
 * Devices that nothing tells apart are tried once, and so are pods that claim the same, which keeps
 * a machine of 8 GPUs and 8 NICs to some hundred steps. When the steps run out the answer is the
 * best so far. */
#pragma once

#include "engine/devices/site.h"

/* One device of a solution. */
struct pick {
    int device;
    int task;
    int spec; /* Among the task's. */
    int request;
    int option;
};

struct picks {
    int count;
    struct pick items[DEVICES_MAX]; /* Those of one request are together. */
};

/* Returns whether a solution is found. If the steps run out before one is, the cluster's `doubts`
 * rise, so that a search which then fails does not say No. */
bool solver_fits(const struct site *site);

/* As solver_fits(), and finds the solution that is best for the site's own tasks. */
bool solver_pick(const struct site *site, struct picks *picks);
