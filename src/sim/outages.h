/* Node failures, at random times that depend on the seed alone, so that every policy meets the same
 * ones. They cease when the trace would have ended had no job waited, so that every replay ends. */
#pragma once

#include "base/heap.h"
#include "model/history.h"

struct error;

struct outages {
    const struct premises *premises;
    int node_count;
    unsigned short dice[3];
    int64_t horizon;
    double next_failure;
    int64_t *repairs; /* By node, when it is back; 0 while it is up. */
    struct heap down; /* Pointers into `repairs`. */
};

/* Fails if the premises would give this trace more failures than a replay takes. */
int outages_check(const struct trace *trace, const struct site *site, struct error *err);

/* Returns the outages of a site whose nodes are all up. */
struct outages outages_open(const struct trace *trace, const struct site *site);

/* Frees what they hold. */
void outages_close(struct outages *outages);

/* Returns when a node next fails or comes back, or TIME_NEVER. */
int64_t outages_next(const struct outages *outages);

/* Returns a node that has come back by `now`, or -1 if there are no more. */
int outages_take_repair(struct outages *outages, int64_t now);

/* Likewise for one that has failed. */
int outages_take_failure(struct outages *outages, int64_t now);
