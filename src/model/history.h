/* A history: the jobs of a trace, the nodes on which they are replayed, and when and where each ran
 * under a policy. Plain data, which src/sim makes and src/report shows. Times and durations are in
 * milliseconds, and times count from wherever the trace's own do. */
#pragma once

#include "model/cluster.h"

struct site_node {
    const char *name;
    int gpus;
    int rack; /* Equal for the nodes of one rack, or -1 if it is in none. */
    struct place places[TREE_LEVELS_MAX];
    const char *clique;
};

/* The nodes, in the topology's order. No string here is interned. */
struct site {
    const struct site_node *nodes;
    int node_count;
    int node_gpus; /* A job of more GPUs than this takes several pods of this many. */
    int most_gpus; /* On any one node. */
    int64_t gpus;
    struct level_name levels[TREE_LEVELS_MAX];
    size_t level_count;
};

struct job {
    const char *id;
    const char *name; /* May be empty. */
    int64_t submit;
    int64_t duration; /* Above zero. */
    int64_t limit;    /* At least `duration`, or 0 for none. */
    int gpus;         /* As asked for. Its pods may round that up. */
    int pods;
    int pod_gpus;
};

/* The rows that were left out for one cause. */
struct omission {
    const char *key;   /* For programs: "neverStarted". */
    const char *cause; /* For people: "never started". */
    int64_t count;
    const char *first; /* The line of the first such row, and what is wrong with it. */
};

struct trace {
    const char *file;
    const char *columns;    /* Which column was taken for what. */
    const struct job *jobs; /* At least one, in the order of submission. */
    size_t job_count;
    const struct omission *omissions; /* Only causes that occurred. */
    size_t omission_count;
    int64_t limited;       /* How many jobs have a limit. */
    int64_t limits_raised; /* How many of those ran past it, so that it became their duration. */
};

struct run {
    int64_t start;    /* TIME_NEVER if the job never started. */
    const int *nodes; /* For each pod, an index among the site's nodes. */
};

/* Amounts of GPU time, in GPU-milliseconds, from the first submission to the last event. */
struct usage {
    double offered;
    double used;
    double offered_in_demand; /* While some job waited. */
    double used_in_demand;
    double held;       /* Free, and reserved for a waiting gang. */
    double fragmented; /* Free and not reserved, on nodes with too little for any waiting pod. */
    double stranded;   /* Bound to jobs that lacked other pods, and so could not run. */
};

/* What one policy made of a trace. */
struct schedule {
    const char *policy;
    const struct run *runs; /* One for each job, in the trace's order. */
    int64_t end;            /* The time of the last submission or ending. */
    struct usage usage;
};
