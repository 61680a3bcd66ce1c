/* The ledger: every use of room is a hold, and only adding or removing a hold changes what is free.
 *
 * Changes made after a mark can be undone, and marks nest. That is how the engine tries a placement
 * or asks what would fit if some holds were gone. Besides the cluster's own ledger there may be
 * others over the same nodes, such as an empty one that tells what could ever fit. */
#pragma once

#include "base/heap.h"
#include "base/list.h"
#include "model/recency.h"
#include "model/shape.h"

struct cluster;
struct gang;
struct node;
struct pod;
struct tab;

enum hold_kind {
    HOLD_BOUND,
    HOLD_TERMINATING,
    HOLD_PREPARING, /* Planned; no bind has been asked for. */
    HOLD_BINDING,   /* The bind may have happened, and the watch has not shown it yet. */
    HOLD_KEPT,      /* Room that a gang is promised, for pods that may not exist yet. */
    HOLD_BOOKED,    /* Room from a later time on. It takes nothing from what is free now. */
};

struct hold {
    enum hold_kind kind;
    struct node *node;
    const struct shape *shape;
    struct grant *grant;     /* The devices that were chosen for it, or NULL. */
    const struct pod *pod;   /* NULL for HOLD_KEPT and HOLD_BOOKED. */
    const struct gang *gang; /* NULL for a pod that is in no gang. */
    bool exclusive;          /* No other gang may join it on its node. */
    bool is_claim;           /* Of HOLD_KEPT: the pods that have the room now are to leave it. */
    const struct tab *tab;   /* The quota that it is charged to, or NULL. */

    int64_t from;  /* Of HOLD_BOOKED: holds that end by then are not in its way. */
    int64_t until; /* When it is sure to end, or 0 if that is not known. */

    /* The ledger's. */
    size_t index_in_time;
    size_t index;
    size_t index_on_node;
};

/* How much of one resource is free, by node id. It is negative on an overcommitted node. */
struct column {
    const char *resource;
    int64_t *free;
    int64_t most;  /* No node has ever offered more. */
    int64_t spare; /* The sum over the nodes that are in service, and not overcommitted. */
};

/* What is held on one node. */
struct account {
    struct list holds;
    struct list booked; /* Those of kind HOLD_BOOKED, which are nowhere else. */
    int exclusive_holds;
    int port_holds;
    int job_holds; /* Those of gangs, and of other pods that use accelerators. */
    bool in_service;
};

/* A hold beside the digest of its pod's labels, so that a scan for some labels stays in cache. */
struct entry_digest {
    uint64_t labels;
    struct hold *hold;
};

/* Read these freely, and change them only through the functions below. */
struct ledger {
    struct cluster *cluster;
    struct list columns; /* One for each resource that some node has offered. */
    struct account *accounts;
    size_t node_capacity;
    struct entry_digest *entries;
    size_t entry_count;
    size_t entry_capacity;
    struct heap timeline; /* The holds whose end is known, the first to end on top. */
    struct list guards;   /* A `struct guard` for each held shape that has anti-affinity. */

    struct recency touched; /* Nodes by their last change, even one that was undone. */
    struct recency freed;   /* Nodes by when they last gained room for good. */
    uint64_t revision;      /* Rises with every change that was not undone. */

    struct undo *log;
    size_t log_count;
    size_t log_capacity;
    size_t open_marks;
};

struct guard {
    const struct shape *shape;
    size_t holds;
};

/* Returns an empty ledger that follows the cluster's nodes. */
struct ledger *ledger_create(struct cluster *cluster);

/* Frees the ledger and its holds. Accepts NULL. */
void ledger_destroy(struct ledger *ledger);

/* Takes note that a node is new or has changed. The cluster calls this. */
void ledger_follow_node(struct ledger *ledger, const struct node *node);

/* Returns whether a hold counts among its account's `job_holds`. */
bool hold_is_of_a_job(const struct hold *hold);

/* Adds a copy of `draft`, whether or not it fits, and returns it. */
struct hold *ledger_add(struct ledger *ledger, const struct hold *draft);

/* Removes a hold. It is freed once that can no longer be undone. */
void ledger_remove(struct ledger *ledger, struct hold *hold);

/* Changes what a hold is for, which frees nothing. An undo does not take this back. */
void ledger_set_kind(struct ledger *ledger, struct hold *hold, enum hold_kind kind);

/* Returns whether a hold is in the ledger, and not removed under a mark that is still open. */
bool ledger_has(const struct ledger *ledger, const struct hold *hold);

/* Changes what a hold is charged to. An undo does not take this back. */
void ledger_set_tab(struct hold *hold, const struct tab *tab);

/* Changes when a hold ends. An undo does not take this back. */
void ledger_set_until(struct ledger *ledger, struct hold *hold, int64_t until);

/* Gives a hold that has no grant one, and its reference. An undo does not take this back. */
void ledger_set_grant(struct ledger *ledger, struct hold *hold, struct grant *grant);

/* Changes when a hold of kind HOLD_BOOKED begins. An undo does not take this back. */
void ledger_set_from(struct ledger *ledger, struct hold *hold, int64_t from);

/* Opens a mark, which must be closed by ledger_undo() or ledger_commit(), innermost first. */
size_t ledger_mark(struct ledger *ledger);

/* Takes back every change since `mark`. Removed holds return as the same pointers. */
void ledger_undo(struct ledger *ledger, size_t mark);

/* Closes the innermost mark and keeps its changes, unless an outer mark is undone. */
void ledger_commit(struct ledger *ledger);

/* Returns what is free of the interned `resource` by node id, or NULL if no node has any. */
const int64_t *ledger_column(const struct ledger *ledger, const char *resource);

/* Returns how much of the interned `resource` is free on a node. */
int64_t ledger_free(const struct ledger *ledger, const struct node *node, const char *resource);

/* Returns how much of the interned `resource` is free on all nodes that are in service. */
int64_t ledger_spare(const struct ledger *ledger, const char *resource);

/* Returns whether it is sure that no node offers as much as one of these requests. */
bool ledger_is_too_small(const struct ledger *ledger, const struct amounts *requests);
