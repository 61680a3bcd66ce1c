/* Runs: the jobs that a store sees come and go, under whichever scheduler, to make a trace of.
 *
 * A run is of the pods with accelerators that name one group or belong to one Job, or else of one
 * pod. It lasts from when the first of them starts until none holds room. */
#pragma once

#include <stdint.h>

struct buffer;
struct pod_record;
struct runs;
struct store;

#define RUNS_HEADER "id,submit,duration,gpus,limit\n"

/* Has an empty store keep track of runs, until it is destroyed. */
void store_follow_runs(struct store *store);

/* Appends a line of CSV, in seconds, for each run that has ended. Call it after every sync: `now`
 * is taken for the time of what that sync showed. */
void store_write_runs(struct store *store, int64_t now, struct buffer *out);

/* The rest is for src/api. Each accepts a store that follows no runs. */

/* Takes note of a pod whose gang is derived. */
void runs_note_pod(struct store *store, const struct pod_record *pod);

/* Takes note of a pod's retired record. */
void runs_forget_pod(struct store *store, const struct pod_record *pod);

/* Frees what store_follow_runs() made. */
void runs_destroy(struct store *store);
