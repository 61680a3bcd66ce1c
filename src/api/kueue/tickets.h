/* A ticket is a gang's place in one of Kueue's queues. A gang has one if Kueue is served, and its
 * job or its pods have the queue's label. It is derived with the gang's facts and lasts as long.
 *
 * The ticket is what the Workload should say, and names that Workload. What a Workload does say
 * comes back into the facts: its priority, whether it is active, the flavors that it was given. */
#pragma once

#include "api/gangs/rules.h"
#include "api/kueue/workloads.h"

struct group;
struct job_record;
struct pod_spec;

/* Pods that are alike. */
struct ticket_set {
    const char *name; /* As the Workload calls it. */
    const struct pod_spec *spec;
    const struct shape *shape; /* With what the API server adds to a pod. */
    const char *template;      /* As compact JSON; may be NULL. */
    const char *path;          /* As in struct set_plan. */
    int count;
    int least; /* It may be admitted with as few as this; 0 if it needs all. */
};

struct ticket {
    struct group *group;
    const char *workload_name;
    const struct workload_record *workload; /* NULL if there is none yet. */
    /* The job that is suspended until it is admitted. With NULL, its pods have a gate instead. */
    const struct job_record *job;
    const char *local_queue;
    const char *priority_class; /* The WorkloadPriorityClass, if it names one that exists. */
    int limit;                  /* In seconds, or 0. */
    const struct ticket_set *sets;
    size_t set_count;
    bool complete; /* All of its pods are known. */
};

/* Gives a group its ticket, if it is to have one, and completes its facts with all that Kueue's
 * objects and annotations say. All is held by the arena of `findings`. */
void ticket_derive(struct group *group, const struct kueue_notes *notes, struct gang_facts *facts,
                   struct findings *findings);

/* Returns the ticket that names a Workload, or NULL. */
const struct ticket *ticket_find(const struct store *store, const char *namespace,
                                 const char *name);

/* Returns whether a pod of its group has a node, and is neither finished nor terminating. */
bool ticket_has_bound_pod(const struct ticket *ticket);

/* Returns the set that a member of the ticket's group is in, or NULL. */
const struct ticket_set *ticket_set_of(const struct ticket *ticket, const struct pod_spec *spec);

/* For tickets.c. Sets the ticket's sets, from a job's or with NULL from the group's pods. */
void ticket_find_sets(struct ticket *ticket, const struct job_record *job, int minimum,
                      struct arena *arena);

/* For tickets.c. Adjusts the minimum in `facts`, and what counts toward it. */
void ticket_settle_minimum(const struct ticket *ticket, struct gang_facts *facts);

/* For tickets.c. Sets the outline and the picks in `facts`. */
void ticket_draw(const struct ticket *ticket, struct gang_facts *facts, struct arena *arena);
