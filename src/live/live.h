/* One replica of the scheduler on a live cluster.
 *
 *     followers -> store -> model -> engine -> plan -> write queue -> API server
 *     \___ every replica ________/   \___ the leader's term ____/
 *
 * It reaches the world only through `struct io` and has no global state, so several can run in one
 * process, on a virtual clock. It never gives up: without the Lease or the API server it is a
 * standby. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "kube/io.h"

struct admission_context;
struct buffer;
struct config;
struct kubeconfig;
struct live;
struct log;
struct metrics;
struct replica;
struct term;

#define LIVE_LEASE_NAME "muster"

/* All that these point to is borrowed for the replica's life; for `config`, see
 * live_configure(). */
struct live_options {
    const struct kubeconfig *kubeconfig;
    const struct config *config;
    const struct log *log; /* May be NULL. */
    const char *namespace; /* Where the Lease and the records are kept. */
    const char *identity;  /* Of this replica alone, and new at each start. */
    const char *const *scheduler_names;
    size_t scheduler_name_count; /* With none, it serves "muster". */
    unsigned take_over;          /* A mask of enum take_over. */
    bool dry_run;                /* It decides and logs, and writes nothing, not even the Lease. */
    /* Unless NULL, it is given the lines of a trace, as api/runs.h makes them. */
    void (*record)(void *context, const char *lines);
    void *record_context;
};

/* Starts a replica, which then runs from the callbacks of `io`. */
struct live *live_create(struct io *io, const struct live_options *options);

/* Stops at once, as a crash would: cancels every request and timer, and frees everything. Not to
 * be called from inside a callback of this replica. Accepts NULL. */
void live_destroy(struct live *live);

/* Replaces the config. It is copied, but live_admission_context() lends the original. */
void live_configure(struct live *live, const struct config *config);

/* Stops deciding, gives begun binds a moment to end, and hands the Lease over if none is in doubt.
 * Calls `done` once, within a few seconds; after that returns, the replica is only to be destroyed.
 * A second call does nothing. */
void live_shut_down(struct live *live, io_tick *done, void *context);

/* Returns whether this replica makes the decisions now. */
bool live_is_leading(const struct live *live);

/* Returns whether every list has been loaded and the API server answers. If not, appends a line
 * to `why` for each thing in the way. */
bool live_is_ready(const struct live *live, struct buffer *why);

/* Returns its client, store and the like, for what runs beside it. */
const struct replica *live_replica(const struct live *live);

/* Describes what the hooks may know. Returns false until the cluster has first been loaded. */
bool live_admission_context(const struct live *live, struct admission_context *context);

/* Returns its term while it leads and has all that a round needs. Otherwise appends a sentence that
 * says why not, and returns NULL. */
const struct term *live_term(const struct live *live, struct buffer *why);

/* Returns the counts so far. */
struct metrics *live_metrics(struct live *live);

/* Appends the text of /metrics, at the cost of a look at every gang. */
void live_write_metrics(struct live *live, struct buffer *out);
