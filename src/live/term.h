/* A term: all that a replica has only while it leads. It begins with the Lease and is dropped whole
 * with it, so nothing that was decided in one term is written in another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct alarm;
struct buffer;
struct census;
struct lease;
struct settings;

/* What a term borrows from its replica. */
struct replica {
    struct io *io;
    struct client *client;
    const struct log *log;
    struct metrics *metrics;
    struct cluster *cluster;
    struct store *store;
    const struct feeds *feeds;
    struct alarm *step; /* Rings for the next term_step(). */
    const char *namespace;
};

/* Its parts read these freely. */
struct term {
    struct replica replica;
    bool dry_run;
    bool taints_held_nodes;
    int64_t max_grace;
    struct engine *engine;
    struct writer *writer;
    struct records *records;
    struct permits *permits;
    struct releases *releases;
    struct binds *binds;
    struct checkpoints *checkpoints;
    struct evictions *evictions;
    struct suspensions *suspensions;
    struct statuses *statuses;
    struct events *events;
    struct upkeep *upkeep;
    struct obedience *obedience;
    struct publisher *publisher;
    struct reconciler *reconciler;

    /* The term's own. */
    int64_t wake;         /* When the engine wants a round, by term_now(). */
    int64_t clock_offset; /* What term_now() adds to the monotonic clock. */
    int64_t clock_steered;
};

/* Begins a term, which first reads the records. With no `lease` it is a dry run. */
struct term *term_create(const struct replica *replica, const struct lease *lease,
                         const struct settings *settings);

/* Drops the engine and every write, queued or in flight. Accepts NULL. */
void term_destroy(struct term *term);

/* Replaces the settings, and has the next step run a round. */
void term_configure(struct term *term, const struct settings *settings);

/* Returns whether it has read all that it needs before its first round. */
bool term_is_ready(const struct term *term);

/* Runs a round if one is due, sets its plan going, and brings some statuses up to date. The store
 * must be synced. Returns how long it may be left alone if nothing changes, or TIME_NEVER. */
int64_t term_step(struct term *term);

/* Asks for a step, because the engine has been told something. */
void term_wake(struct term *term);

/* Returns the time since the Unix epoch. It follows the wall clock without ever jumping, so a
 * clock that is set ends no timeout early. */
int64_t term_now(const struct term *term);

/* Returns whether no bind, eviction or record is still on its way. */
bool term_is_settled(const struct term *term);

/* Returns whether a bind or an eviction that was sent may yet take effect. */
bool term_is_in_doubt(const struct term *term);

/* Appends the series of each queue. */
void term_write_queue_metrics(const struct term *term, struct buffer *out);

/* Counts every gang. */
void term_take_census(const struct term *term, struct census *census);
