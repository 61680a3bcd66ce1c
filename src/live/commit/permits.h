/* Permit: what must be settled for a whole gang before any of its pods is bound.
 *
 * A permit goes through a table of steps, each with a deadline of its own, and ends in
 * engine_permit() or engine_deny(). Adding a step takes one file, and one row in permits.c. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "api/kinds.h"
#include "kube/alarm.h"

struct gang;
struct permits;
struct term;

/* A pod that has room held. */
struct member {
    struct object_ref pod; /* Without a version. */
    const char *node;
};

/* One attempt of one gang. A step reads the first four fields. */
struct permit {
    struct term *term;
    struct arena *arena; /* It lasts as long as the permit. */
    const struct member *members;
    size_t member_count;

    const char *key;
    size_t step;
    void *state; /* Of the step under way, or NULL. */
    struct alarm deadline;
};

struct permit_step {
    const char *what; /* Ends the sentence "timed out waiting for". */
    /* Begins, and returns its state; or NULL if the gang needs nothing of this step. From a later
     * callback it ends with permit_pass() or permit_refuse(). */
    void *(*begin)(struct permit *permit);
    /* Drops what is under way, however the step has ended. */
    void (*end)(void *state);
};

/* One dry-run bind, which finds most refusals before they can leave a gang half bound. */
extern const struct permit_step step_trial_bind;

/* Has every device claim of the gang allocated, and reserved for its pods. */
extern const struct permit_step step_allocate_devices;

/* Has every claim of the gang bound. It comes last, since what it writes cannot be taken back. */
extern const struct permit_step step_settle_claims;

/* Returns a term's permits, of which there are none yet. */
struct permits *permits_create(struct term *term);

/* Drops every permit unanswered. */
void permits_destroy(struct permits *permits);

/* Carries out ACTION_PREPARE. */
void permits_begin(struct permits *permits, struct gang *gang);

/* Drops the gang's permit unanswered, if it has one. */
void permits_cancel(struct permits *permits, const struct gang *gang);

/* Refuses the permit unless the step under way ends within `timeout`. A step calls this when its
 * turn in the write queue has come; only its first call counts. */
void permit_set_deadline(struct permit *permit, int64_t timeout);

/* Ends the step under way, and goes on. The permit may be gone on return. */
void permit_pass(struct permit *permit);

/* Ends and frees the permit with a refusal. `node` is the one at fault, or NULL. */
void permit_refuse(struct permit *permit, const char *node, const char *why);
