/* Follows a replay, and sums what becomes of its GPU time. No step costs a look at every node. */
#pragma once

#include "engine/engine.h"
#include "model/history.h"

struct meter {
    const struct site *site;
    int *free;          /* By node. */
    int *nodes_by_free; /* By a number of GPUs, how many nodes have so many free. */
    int *pods_waiting;  /* By a number of GPUs, how many unbound pods ask for so many. */
    int64_t bound_gpus;
    int64_t running_gpus;
    int64_t contended; /* How long some job has waited, in all. */
    struct usage usage;
};

/* Returns a meter of the empty site, which lives in `arena`. */
struct meter meter_make(struct arena *arena, const struct site *site);

/* Takes note that a job's pods begin to wait. */
void meter_submit(struct meter *meter, const struct job *job);

/* Takes note that one of a job's pods is bound. */
void meter_bind(struct meter *meter, const struct job *job, int node);

/* Takes note that a job has all its pods. */
void meter_start(struct meter *meter, const struct job *job);

/* Takes note that a job which had all its pods no longer runs. */
void meter_stop(struct meter *meter, const struct job *job);

/* Takes note that one of a job's pods has gone: from `node`, or with -1 from the line. */
void meter_leave(struct meter *meter, const struct job *job, int node);

/* Adds a span of time in which nothing changes. The reserved nodes' ids are the site's indexes. */
void meter_pass(struct meter *meter, int64_t span, const struct reservation *reservation);
