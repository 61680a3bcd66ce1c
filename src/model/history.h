/* A history: the jobs of a trace, the nodes on which they are replayed, and when and where each ran
 * under a policy. Plain data, which src/sim makes and src/report shows. Times and durations are in
 * milliseconds, and times count from wherever the trace's own do. */
#pragma once

#include "model/cluster.h"
#include "model/settings.h"

struct site_node {
    const char *name;
    int gpus;
    int rack; /* Equal for the nodes of one rack, or -1 if it is in none. */
    struct place places[TREE_LEVELS_MAX];
    const char *clique;
};

/* A queue that is described. Of its quotas, only that of GPUs counts. */
struct site_queue {
    struct queue_facts facts; /* Its name is its key. It has no title and no quotas. */
    struct quota gpus;        /* Without a resource. */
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
    const struct site_queue *queues;
    size_t queue_count;
};

/* A job whose pods are in several domains of a level runs this much longer. */
struct slowdown {
    const char *level;
    int percent;
};

/* What a replay assumes, and a trace cannot tell. Zeroed, it assumes nothing. */
struct premises {
    const struct settings *settings; /* Or NULL for those of an empty config. */
    const char *config_file;         /* Where they are from. */
    int64_t checkpoint_interval;     /* Of jobs that give none. */
    int64_t checkpoint_time; /* Jobs that checkpoint answer a request after this; with 0, never. */
    int64_t restart_cost;
    int movable_gpus; /* Jobs of at most so many are movable, unless they say otherwise. */
    int64_t patience; /* For a rack, under a policy that has any. */
    int64_t node_mtbf;
    int64_t node_repair;
    int seed;
    const struct slowdown *slowdowns;
    size_t slowdown_count;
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
    const char *queue; /* NULL in a trace that has none. */
    int queue_index;   /* Among the trace's. */
    int priority;
    int64_t checkpoint_interval; /* 0 if it never checkpoints. */
    bool movable;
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
    struct premises premises;
    const char *const *queues; /* By name. */
    size_t queue_count;
    const int *priorities; /* Highest first; none if all are equal, or there are very many. */
    size_t priority_count;
};

enum outcome {
    OUTCOME_FINISHED,
    OUTCOME_PREEMPTED,
    OUTCOME_RECLAIMED,
    OUTCOME_MOVED, /* A movable job made way. */
    OUTCOME_NODE_FAILED,
    OUTCOME_COUNT,
};

struct run {
    int64_t start; /* TIME_NEVER if the job never started. */
    int64_t end;
    const int *nodes; /* For each pod, an index among the site's nodes; NULL if it never started. */
    enum outcome outcome;
    const struct run *next; /* The job's next run, or NULL. */

    /* Parts of its length. */
    int64_t restarting;
    int64_t lost;      /* After its last checkpoint. */
    int64_t slowed;    /* What its placement added to the work that was kept. */
    int64_t contended; /* While some job waited. This overlaps the others. */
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
    const struct run *runs; /* The first of each job, in the trace's order. */
    int64_t end;            /* The time of the last submission or ending. */
    struct usage usage;
};
