/* The roll: who runs and who waits, in order, as `muster queue` and the page show it. */
#pragma once

#include "engine/admission.h"
#include "engine/engine.h"
#include "report/grid.h"

struct buffer;
struct json_writer;

/* Zero, or NULL, is "none" in every field but the first. */
struct roll_entry {
    struct gang *gang;
    struct explanation said;
    struct expected_start expected;
    int pods;     /* Those that it has or will make, but for finished ones. */
    int placed;   /* How many of them have a node. */
    int64_t gpus; /* What all of them ask for. */
    int64_t queued;
    int64_t started;
    int64_t ends; /* At the latest. */
    int64_t limit;
    const char *placement; /* "rack r1". */
};

struct roll {
    int64_t now;
    struct cluster *cluster;
    struct engine *engine; /* NULL if it holds only what the leader wrote on the gangs. */
    /* Those that have nodes, by their start; then the line, in order; then the rest, by age. */
    struct roll_entry *entries;
    size_t entry_count;
    struct queue_view *queues;
    size_t queue_count;
};

/* Calls the roll after a round. It lives in `arena`, until the model next changes. */
struct roll roll_call(struct arena *arena, struct cluster *cluster, struct engine *engine,
                      int64_t now);

/* Returns one gang's entry after a round, whether or not it is on the roll. */
struct roll_entry roll_entry_make(struct arena *arena, struct cluster *cluster,
                                  struct engine *engine, struct gang *gang);

/* Returns the part of an entry that takes no engine: the gang's size and creation. */
struct roll_entry roll_entry_begin(struct gang *gang);

/* Puts the entries in order. */
void roll_sort(struct roll *roll);

/* Returns whether the gang has still to get its nodes. */
bool roll_entry_waits(const struct roll_entry *entry);

/* Returns "Running", "Starting", "Stopping", "Preempting" or "Waiting". */
const char *roll_state_name(enum decision decision);

/* Returns the gang's state by that name, or "Ended". */
const char *roll_entry_state(const struct roll_entry *entry);

/* Returns the name of the gang's queue, as its owner wrote it. */
const char *roll_entry_queue(const struct roll_entry *entry);

/* Returns that queue's key. */
const char *roll_entry_queue_key(const struct roll_entry *entry);

/* Returns the queue with this key, which may be NULL; or NULL. */
const struct queue_view *roll_find_queue(const struct roll *roll, const char *key);

/* Returns the colour of its state: bad if waiting alone will not start it. */
enum ink roll_entry_ink(const struct roll_entry *entry);

struct roll_style {
    bool has_colour;
    bool is_wide;
    bool shows_namespace;
};

/* Appends the table of gangs, and that of queues. */
void roll_write_text(struct buffer *out, const struct roll *roll, struct roll_style style);

/* Appends a table of what some queues use of their shares. */
void roll_write_queues(struct buffer *out, struct grid grid, const struct queue_view *queues,
                       size_t count);

/* Writes the members "time", "source", "gangs" and "queues" into an open object. */
void roll_write_json(struct json_writer *json, const struct roll *roll);

/* Writes the members of one gang into an open object. */
void roll_write_entry_json(struct json_writer *json, const struct roll *roll,
                           const struct roll_entry *entry);

/* Writes the member "queues". */
void roll_write_queues_json(struct json_writer *json, const struct queue_view *queues,
                            size_t count);
