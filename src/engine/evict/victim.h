/* A victim is something that could be evicted: a whole gang, or a pod or a segment that a gang has
 * above its minimum. All of it lives in the scratch arena. */
#pragma once

#include "base/list.h"
#include "engine/engine.h"

struct branch;
struct hold;
struct life;
struct purse;

/* What an eviction costs. The fields count in this order. */
struct loss {
    int64_t work; /* GPU time since the start or the last checkpoint. */
    int64_t gpus;
    int64_t pods;
};

/* Why a gang may be evicted. */
struct warrant {
    enum cause cause;
    int64_t tier; /* Nothing of a higher tier is taken if the lower ones suffice. */
    /* For a reclaim: the purse that it borrows from. That, and each above it up to the one of
     * `top`, must be above its share; the last by more than `margin`. */
    struct purse *purse;
    const struct branch *top;
    int64_t margin;
};

/* The tier of gangs that have had their notice, or took their room on the promise to return it. */
#define TIER_FIRST INT64_MIN

/* What the victims of one gang have in common. */
struct flock {
    struct life *life;
    struct warrant warrant;
    bool is_shrinking; /* Another issuer has doomed some of its pods, which are left out. */
    int spare;         /* How many more pods it can lose and go on. */
    int parts;         /* How many of its victims are not the whole. */
    int taken;         /* How many of its victims are. */
};

struct victim {
    struct flock *flock;
    bool is_whole;
    int *role_spare; /* As the flock's `spare`, for its pod's role; or NULL. */
    struct hold **holds;
    int hold_count;
    int64_t tier;
    struct loss loss;
    int rank;      /* Among its flock's, the first to go first. */
    unsigned mark; /* For whoever goes through victims. */
};

/* Returns the sum. */
struct loss loss_add(struct loss a, struct loss b);

/* Orders two losses, the smaller first. */
int loss_compare(struct loss a, struct loss b);

/* Orders two victims by their loss, and then the younger first. A list_order. */
int victim_compare(const void *first, const void *second);

/* Adds the gang as a whole to `victims`, and with `in_part` its surplus; unless it cannot be
 * evicted as it stands. `issuer` is the reminder of whoever asks. */
void victims_of(struct engine *engine, struct life *life, struct warrant warrant, bool in_part,
                const bool *issuer, struct list *victims);

/* Adds what is left of a gang, and of its surplus, once it has shrunk for another issuer than this
 * one; unless it is not about to. These victims cannot be sentenced. */
void victims_once_shrunk(struct engine *engine, struct life *life, struct warrant warrant,
                         const bool *issuer, struct list *victims);

/* Removes what the victims hold from the ledger: for use under a mark. */
void victims_remove(struct engine *engine, void *const *victims, size_t count);
