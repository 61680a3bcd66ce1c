/* A gang: pods that start together or not at all. Which dialect declared it does not show here. */
#pragma once

#include <stdint.h>

#include "base/list.h"
#include "model/labels.h"
#include "model/reason.h"

/* The most pods that a gang may need or have waiting. */
#define GANG_SIZE_MAX 16384

struct life;
struct shape;

struct role_minimum {
    const char *role; /* Interned. */
    int count;
};

/* Where the gang wants to be. Strings are interned, and NULL where nothing is asked. Levels are
 * given by name; the engine reports one that the cluster does not have. */
struct gang_rules {
    const char *required;
    const char *required_label; /* A node label whose value all pods must share. */
    const char *preferred;
    int64_t patience; /* How long after its creation the gang waits for `preferred`. */
    int segment_size; /* 0 for no segments. */
    const char *segment_level;
    bool segments_are_implied; /* By the job's make-up, and not by its own choice. */
    const char *pin_level;
    const char *pin_domain;
    const char *spread;
    bool exclusive;
};

/* How long the gang runs, and when it may. Zero, or NULL, is "not said" in every field. */
struct gang_timing {
    int64_t limit;      /* From its start. Muster enforces it. */
    int64_t run_limit;  /* From its start. Something else enforces it. */
    int64_t deadline;   /* A time at which something else ends it, whether or not it has started. */
    int64_t estimate;   /* From its start. It informs estimates, and ends nothing. */
    bool movable;       /* It may be stopped at any time, and so may use room that is held. */
    const char *window; /* The name of the window that it runs in. Interned. */
};

/* Members that are alike, and need not exist yet. */
struct member_set {
    const char *role; /* Interned, or NULL. */
    const struct shape *shape;
    struct labels labels;
    int count;
    int least; /* It may be admitted with as few as this; 0 if it needs all. One set at most. */
    const char *subgroup; /* Interned, or NULL; as a pod's. */
};

/* What the gang's owner will create once the gang is let in. The engine goes by it while the gang
 * has no bound pods, and too few that are ready; see engine/admission.h. */
struct gang_outline {
    const struct member_set *sets;
    size_t set_count;
    /* The shapes are only a sum divided by a count. Nothing is evicted or reserved for them. */
    bool guessed;
    bool gated; /* The pods exist, behind a scheduling gate that their owner lifts once it is let
                   in. */
    int64_t let_in; /* In a snapshot: when it is taken to have been admitted, or 0. */
};

/* A flavor that the members with one role have. Both strings are interned. */
struct flavor_pick {
    const char *role; /* NULL for members that have none. */
    const char *flavor;
};

/* What the gang says of evictions. Zeroed, it evicts and is evicted as its queue's policy says. */
struct gang_manners {
    bool unpreemptible;   /* It is never a victim, and so never runs on borrowed quota. */
    bool meek;            /* It evicts nobody. */
    int64_t grace;        /* How long it may take to checkpoint before an eviction, or 0. */
    int64_t checkpointed; /* Its last checkpoint, if it reports one as a whole; else 0. */
};

struct gang_facts {
    /* Names this gang and no other, also across restarts: it holds the UID of the group object
     * where there is one. It never changes; a group that is made again is a new gang. */
    const char *key;
    const char *namespace;
    const char *name;
    const char *queue;     /* As its owner wrote it. */
    const char *queue_key; /* Of the queue that it is in. Interned; NULL for QUEUE_DEFAULT. */
    int64_t created;
    int64_t sequence; /* Orders gangs of equal age, before their names do. */
    int priority;
    int minimum; /* At least 1. */
    const struct role_minimum *roles;
    size_t role_count;
    /* Its owner lowers `minimum` as pods succeed, so succeeded ones do not count toward it. */
    bool minimum_excludes_succeeded;
    bool is_staged; /* Some of its pods are made only once others run, and raise `minimum`. */
    int succeeded;  /* What its owner has counted, deleted members too; 0 if it does not say. */
    bool closed; /* Its owner has finished, or is suspended or being deleted: no pod will return. */
    struct gang_rules rules;
    struct gang_timing timing;
    struct gang_manners manners;
    struct gang_outline outline;
    const struct flavor_pick *picks; /* Those that it is on record as having been admitted with. */
    size_t pick_count;
    struct obstacle obstacle;
    const char *absence;         /* Why the pods that it lacks cannot be created, or NULL. */
    const char *const *warnings; /* Settings that Muster does not honour, to show to the user. */
    size_t warning_count;
};

struct gang {
    struct gang_facts facts;
    struct list pods;     /* In no particular order. */
    struct list departed; /* Names of succeeded pods deleted since the engine last looked. */
    size_t index;         /* In the cluster's list. */
    bool changed;         /* It is among the cluster's changed gangs. */
    bool removed;         /* It is gone but for the engine's last look; `facts` is zeroed. */
    int64_t ends_at;      /* When its pods are sure to end, or 0; see cluster_retime_gang(). */
    void *record;         /* For whoever added the gang. */
    struct life *life;    /* The engine's memory of it. */
};

/* Returns whether two gangs ask the same of their placement. */
bool gang_rules_equal(const struct gang_rules *a, const struct gang_rules *b);

/* Returns whether the engine would treat two sets of facts alike. */
bool gang_facts_equal(const struct gang_facts *a, const struct gang_facts *b);

/* Orders two gangs by namespace, name and key. A list_order. */
int gang_compare_names(const void *a, const void *b);
