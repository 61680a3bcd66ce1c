/* The model of a replay: a cluster with the site's nodes, into which jobs are put as bare pods. */
#pragma once

#include "model/history.h"

struct stage {
    struct arena *arena;
    struct cluster *cluster;     /* A node's id is its index in the site. */
    const struct shape **shapes; /* By a pod's GPUs. */
    const char *namespace;
};

/* A job while it is in the model. Each of its pods has it as `record`. */
struct cast {
    struct arena *arena;
    const struct job *job;
    size_t index;      /* In the trace. */
    struct pod **pods; /* By rank. */
    int bound;
    int64_t end; /* Once it has all its pods. */
};

/* Returns a stage with no jobs. */
struct stage stage_open(const struct site *site);

/* Frees the stage, whose engine and jobs must have gone. */
void stage_close(struct stage *stage);

/* Adds the job at `index` of a trace, as one gang or with `per_pod` as one for each pod. */
struct cast *stage_enter(struct stage *stage, const struct trace *trace, size_t index, int64_t now,
                         bool per_pod);

/* Binds a pod, which runs at once. */
void stage_bind(struct stage *stage, struct pod *pod, const struct node *node, int64_t now);

/* Removes a job's pods and gangs, and frees the cast. */
void stage_leave(struct stage *stage, struct cast *cast);
