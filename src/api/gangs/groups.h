/* A group: the pods that name one gang, whether or not an object declares it yet. It has a gang in
 * the model if it is Muster's business, and lives while it has that, a member or a feeder. */
#pragma once

#include "api/dialects/dialect.h"
#include "api/guards/guards.h"

struct group {
    struct store *store;
    struct arena *arena; /* Holds the group, its key and its link. */
    const char *key;
    const char *namespace;
    struct link link;
    struct list members; /* Each a `struct pod_record`. */
    int feeders;         /* How many unfinished Jobs make pods for it that name Muster. */
    bool stale;

    /* Derived. */
    struct gang *gang;                    /* May be NULL. */
    struct arena *facts;                  /* Holds the gang's facts. */
    const struct record *object;          /* Its PodGroup or Job, or NULL. */
    const struct ticket *ticket;          /* Its place in a queue of Kueue's, or NULL. */
    bool served;                          /* One of its members is. */
    struct subgroups subgroups;           /* Those that its pods are placed in. */
    const struct node_rules *node_groups; /* Those of its queue, or NULL. */
    const struct shape *wide;             /* What group_narrow() was last given, */
    const struct shape *narrow;           /* and what it made of that. */
    struct ask ask;                       /* Zeroed in a namespace without guards. */
    struct allotment *allotment;          /* NULL unless it lacks pods, under a ResourceQuota. */
    const char *last_refusal; /* That of its last allotment, while it is being derived. */
    bool status_is_stale;
    size_t status_index; /* Among the store's stale statuses. */
};

/* Returns the group, or NULL. */
struct group *group_find(const struct store *store, const char *namespace, const struct link *link);

/* Returns the group, which it makes if need be, and has this sync derive it. */
struct group *group_touch(struct store *store, const char *namespace, const struct link *link);

/* Takes a pod out of its group, and puts it into `group` unless that is NULL. */
void group_move(struct pod_record *pod, struct group *group);

/* Makes a Job a feeder of `group` in place of `*fed`, which it updates. Either may be NULL. */
void group_feed(struct group **fed, struct group *group);

/* Returns a member's shape, kept to the node groups of the gang's queue. It lasts until the group
 * is next derived, which has the member published again. */
const struct shape *group_narrow(struct group *group, const struct shape *shape);

/* Derives each group that was touched, and updates its gang. */
void groups_derive(struct store *store);

/* Returns the facts of a group's gang, held by `arena`. `declaration` is NULL if the object that
 * would give it is missing. */
struct gang_facts gang_facts_derive(struct group *group, const struct declaration *declaration,
                                    struct arena *arena);
