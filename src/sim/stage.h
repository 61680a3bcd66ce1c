/* The model of a replay: a cluster with the site's nodes, into which jobs are put as bare pods.
 * Times here are the trace's. */
#pragma once

#include "base/timestamp.h"
#include "sim/stint.h"

struct policy;

/* The engine's clock is ahead of the trace's by this much, since it takes a time of 0 for none. */
#define CLOCK_LEAD DAY

struct stage {
    struct arena *arena;
    struct cluster *cluster; /* A node's id is its index in the site. */
    const struct trace *trace;
    const struct policy *policy;
    const struct shape **shapes; /* By a pod's GPUs. */
    const char **queue_keys;     /* By a job's `queue_index`. */
    const char *namespace;
    const char *rack;
    const struct taint *failure;
};

/* A job while it is in the model. Each of its pods has it as `record`. */
struct cast {
    struct arena *arena;
    const struct job *job;
    size_t index;      /* In the trace. */
    struct pod **pods; /* By rank. */
    int bound;

    /* The replay's. */
    int64_t work;       /* What is left of its duration. */
    struct run *run;    /* Its latest, or NULL. */
    struct stint stint; /* The rest hold while it has all its pods. */
    int64_t answer_at;  /* When it answers a request for a checkpoint, or 0. */
    int64_t contended;  /* The meter's, at its start. */
    int empty_runs;     /* How many in a row ended as they began. */
    size_t end_index;
    size_t save_index;
    enum outcome fate; /* OUTCOME_FINISHED unless it is about to be stopped. */
};

/* Returns a stage with no jobs. It borrows all three. */
struct stage stage_open(const struct site *site, const struct trace *trace,
                        const struct policy *policy);

/* Frees the stage, whose engine and jobs must have gone. */
void stage_close(struct stage *stage);

/* Keeps new pods off a node, or lets them on again. */
void stage_set_failed(struct stage *stage, int node, bool failed);

/* Adds the job at `index` of the trace, as one gang or as one for each pod. */
struct cast *stage_enter(struct stage *stage, size_t index);

/* Binds a pod, which runs at once. */
void stage_bind(struct stage *stage, struct pod *pod, const struct node *node, int64_t now);

/* Tells the engine of a running job's last checkpoint, unless that is 0, and raises its limit to
 * the length of its stint. */
void stage_report(struct stage *stage, const struct cast *cast, int64_t checkpointed);

/* Replaces a job's pods with unbound ones, as its controller would after an eviction. */
void stage_replace_pods(struct stage *stage, struct cast *cast, int64_t now);

/* Replaces its gangs too, which keep only their place in line. */
void stage_resubmit(struct stage *stage, struct cast *cast, int64_t now);

/* Removes a job's pods and gangs, and frees the cast. */
void stage_leave(struct stage *stage, struct cast *cast);
