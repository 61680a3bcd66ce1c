/* A queue: a share of the cluster, in a tree. Volcano's queues and Kueue's ClusterQueues and
 * Cohorts are all this. Every string here is interned. */
#pragma once

#include "model/flavor.h"

/* The key of the queue of gangs that name none. It exists even if nobody describes it. */
#define QUEUE_DEFAULT "default"

/* Stands for an amount that is not given. */
#define QUOTA_UNSET (-1)

/* The most flavor groups that one queue may have. */
#define FLAVOR_GROUPS_MAX 16

/* What a queue and its children may have of one resource. Only QUOTA_UNSET means "not given". */
struct quota {
    const char *flavor; /* NULL, unless the queue pools. */
    const char *resource;
    int64_t deserved;        /* Its share. Use above it is borrowed. Unset: a share by weight. */
    int64_t guarantee;       /* Kept from other queues even while it is unused. */
    int64_t ceiling;         /* Never exceeded. */
    int64_t borrowing_limit; /* A ceiling, counted up from its share. */
    int64_t lending_limit;   /* A guarantee, counted down from its share. */
};

/* Resources that a pod takes from one flavor, and the flavors in the order in which to try them. */
struct flavor_group {
    const char *const *resources;
    size_t resource_count;
    const char *const *flavors;
    size_t flavor_count;
};

/* Whose gangs may be evicted, by their priority against the preemptor's. */
enum prey {
    PREY_NONE,
    PREY_LOWER,
    PREY_LOWER_OR_NEWER, /* Also those of equal priority that came later. */
    PREY_ANY,
};

/* What a queue's gangs may evict. */
struct preemption_policy {
    enum prey within;    /* In the same queue. */
    enum prey reclaim;   /* In queues above their share, if the preemptor stays within its own. */
    enum prey borrowing; /* Likewise, although it borrows itself: PREY_NONE or PREY_LOWER. */
    int borrowing_up_to; /* The highest priority that `borrowing` takes. */
    bool fair;           /* In place of that, `reclaim` holds if it evens out the shares. */
    bool own;            /* Its owner chose it, so VICTIMS_CHECKPOINTING does not narrow it. */
};

/* How flavors are gone through. Zeroed, the first with room serves, on borrowed quota or not, and
 * gangs are evicted only if none has room. */
struct flavor_policy {
    bool shuns_borrowing; /* Any flavor that needs no borrowing goes before one that does. */
    bool preempts_first;  /* Evicting in one flavor goes before trying the next. */
};

enum queue_state {
    QUEUE_OPEN,
    QUEUE_CLOSED,   /* It admits nothing, and nor do its children. What runs goes on. */
    QUEUE_DRAINING, /* And what runs is stopped. */
};

struct queue_facts {
    const char *name;    /* As users write it: "research". */
    const char *title;   /* For messages: "queue research", "ClusterQueue research". */
    const char *problem; /* Why it cannot be used, or NULL. Its children cannot be either. */
    const char *parent;  /* Its key, or NULL at the top. */
    /* If set, a parent that nobody describes is an empty pool with this title, not a problem. */
    const char *parent_title;

    /* Its quota is by flavor. It deserves what its children do besides its own amounts, and the top
     * of its tree has that as its ceiling. It neither lends to nor borrows from other trees. */
    bool pools;
    const struct quota *quotas;
    size_t quota_count;
    /* With `pools`, a gang may only ask for what is in a group, or begins as one of `unmetered`. */
    const struct flavor_group *groups;
    size_t group_count;
    const char *const *unmetered;
    size_t unmetered_count;

    enum queue_state state;
    int priority;     /* Higher goes first, among the children of one parent. */
    int64_t weight;   /* In thousandths. With 0, it goes after every queue that has one. */
    bool strict;      /* Gangs start by priority and age alone, and none passes a blocked one. */
    bool reclaimable; /* Other queues may evict what it has above its share. */
    int64_t idle_cap; /* The most free GPUs that may be held for its gangs, or QUOTA_UNSET. */
    struct preemption_policy preemption;
    struct flavor_policy flavoring;
};

/* Returns the facts of an open, reclaimable queue of weight 1 with no name and no quota, whose
 * gangs preempt lower priorities and reclaim their share. */
struct queue_facts queue_facts_default(void);

/* Returns a quota that says nothing yet. */
struct quota quota_unset(const char *flavor, const char *resource);

/* Returns whether the engine would treat two sets of facts alike. */
bool queue_facts_equal(const struct queue_facts *a, const struct queue_facts *b);
