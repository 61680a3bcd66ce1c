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

/* Shares are from 0 to 1. */
struct figures {
    const struct schedule *schedule;
    struct waits by_size[SIZE_CLASSES_MAX];
    struct waits all;
    double weighted_wait; /* The mean, with each job counted once for each of its GPUs. */
    double slowdown;      /* The mean of (wait + run) / run, with runs of at least ten seconds. */
    double makespan;
    double utilisation;
    double utilisation_in_demand;
    double in_one_rack; /* Of the jobs that ran on several nodes. */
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

/* Returns the index of a job's size class. */
size_t comparison_size_of(const struct comparison *comparison, const struct job *job);
