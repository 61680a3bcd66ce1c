/* The figures by which replays are compared. A figure that nothing was measured for is NAN. */
#pragma once

#include "model/history.h"

#define SIZE_CLASSES_MAX 8

/* Jobs by the GPUs that they ask for. */
struct size_class {
    const char *name; /* "1", "2-8", "129+". */
    int least;
    int most; /* INT_MAX for the last. */
    int64_t jobs;
};

/* Of the jobs that started, in milliseconds. */
struct waits {
    int64_t started;
    int64_t never_started;
    double mean;
    double median;
    double p95;
    double longest;
};

/* Of the jobs of one queue or priority, or of all. Amounts are in GPU-milliseconds. */
struct account {
    struct waits waits;
    int64_t runs[OUTCOME_COUNT];
    double used;
    double contended; /* The part of that in which some job waited. */
    double evicted;   /* The work that evictions threw away. */
    double failed;    /* Likewise for failures of nodes. */
    double restarting;
    double slowed;
};

/* Shares are from 0 to 1. */
struct figures {
    const struct schedule *schedule;
    struct waits by_size[SIZE_CLASSES_MAX];
    double weighted_wait; /* The mean, with each job counted once for each of its GPUs. */
    double turnaround;    /* The mean time from submission to the end of the last run. */
    double slowdown; /* The mean of that over the run time, with runs of at least ten seconds. */
    double makespan;
    double utilisation;
    double utilisation_in_demand;
    double in_one_rack; /* Of the runs on several nodes. */
    struct account total;
    const struct account *by_queue; /* As the trace lists them. */
    const struct account *by_priority;
};

struct comparison {
    const struct trace *trace;
    const struct site *site;
    struct size_class sizes[SIZE_CLASSES_MAX]; /* Only those that have jobs, smallest first. */
    size_t size_count;
    const struct figures *policies;
    size_t policy_count;
};

/* Compares `count` schedules of one trace, all of which it borrows. `bounds` are the largest sizes
 * of all classes but the last, rising, ended by 0. */
struct comparison comparison_make(struct arena *arena, const struct trace *trace,
                                  const struct site *site, const struct schedule *schedules,
                                  size_t count, const int *bounds);

/* Returns how many runs were cut short by an eviction. */
int64_t account_evictions(const struct account *account);

/* Returns the account's part of the GPU time that all jobs had while some job waited. */
double account_share(const struct account *account, const struct figures *figures);

/* Returns whether any run under any policy was cut short. */
bool comparison_has_stops(const struct comparison *comparison);

/* Returns the index of a job's size class. */
size_t comparison_size_of(const struct comparison *comparison, const struct job *job);
