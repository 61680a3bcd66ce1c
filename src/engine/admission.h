/* For drivers: where a gang stands with its queue, and how each queue stands.
 *
 * Some owners create no pods until their gang is let in. Such a gang has an outline, which waits in
 * line as pods would. Admission takes quota and nodes together, and holds both for the pods until
 * they come or `ready_timeout` ends. */
#pragma once

#include "model/gang.h"

struct arena;
struct engine;
struct node;

enum admission_state {
    ADMISSION_NONE,    /* It waits, or is being stopped. */
    ADMISSION_INVITED, /* It holds nothing, but its pods should appear: its outline is guessed, and
                          more than quota is in its way, or its time has run out. */
    ADMISSION_HELD, /* It has quota and nodes: for pods that may not exist yet, or for its own. */
};

/* The members with one role, as they are admitted. */
struct admitted_set {
    const char *role; /* May be NULL. */
    int count;
    const struct node *const *nodes; /* One for each. */
    const char *const *flavors;      /* One for each of the queue's groups that they draw on. */
    size_t flavor_count;
};

struct admission {
    enum admission_state state;
    const struct admitted_set *sets; /* With ADMISSION_HELD, in no particular order. */
    size_t set_count;
};

/* Returns a gang's state as of the last round, in constant time. */
enum admission_state engine_admission_state(const struct gang *gang);

/* Returns that with the sets, which live in `arena` and last until the model next changes. */
struct admission engine_admission(const struct gang *gang, struct arena *arena);

/* What a queue and its children have of one resource. Amounts that do not apply are QUOTA_UNSET. */
struct queue_use {
    const char *flavor; /* May be NULL. */
    const char *resource;
    int64_t used;
    int64_t share; /* Use above it is borrowed. */
    int64_t guarantee;
    int64_t ceiling;
};

struct queue_view {
    const char *key;
    const char *name;
    const char *title;
    const char *parent;  /* Its key, or NULL. */
    const char *problem; /* Why it cannot be used: its own fault, or its parent's. Or NULL. */
    double share;        /* Its dominant share of the cluster, from 0 to 1. */
    double weighted;     /* That, with its past use if that counts, over its weight. */
    const struct queue_use *uses;
    size_t use_count;
};

/* Returns how many queues there are as of the last round, those that nobody describes included;
 * but 0 if nobody describes any. */
size_t engine_queue_count(const struct engine *engine);

/* Describes one of them. Parents come before their children. `uses` lives in `arena`, and the
 * strings last until the next round. */
struct queue_view engine_queue(struct engine *engine, size_t index, struct arena *arena);

/* Returns the index of the queue with this key, or -1. */
int engine_find_queue(const struct engine *engine, const char *key);
