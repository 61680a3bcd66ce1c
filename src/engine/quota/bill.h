/* A bill is what some members would take from each purse, and a lack is why a purse cannot pay. */
#pragma once

#include "engine/demand.h"

struct purse;

struct charge {
    const struct purse *purse;
    int64_t amount;
};

struct bill {
    struct charge *charges;
    size_t count;
    bool must_own;       /* It may not borrow. */
    bool heeds_bookings; /* The promise's holder is served first. */
};

enum lack_kind {
    LACK_NONE,
    LACK_CEILING,
    LACK_SHARE,     /* It would have to borrow. */
    LACK_GUARANTEE, /* What is free in the cluster is kept for other queues. */
};

struct lack {
    enum lack_kind kind;
    const struct purse *short_purse; /* The charge's, or one above it. */
    int64_t kept;                    /* For others, by their guarantees. */
    bool passes;                     /* More free room in any queue would end it. */

    /* What was asked. */
    struct charge charge;
    bool must_own;
    bool heeds_bookings;
};

/* Returns the bill of a variant's first `count` members, in the scratch arena. */
struct bill bill_make(struct engine *engine, const struct demand *variant,
                      const struct member *members, int count);

/* Returns the bill's first lack. */
struct lack bill_check(struct engine *engine, const struct bill *bill);

/* Returns whether paying the bill would take its queue above its share. */
bool bill_borrows(struct engine *engine, const struct bill *bill);

/* Returns whether what was lacking still is. The shares must be up to date. */
bool lack_stands(const struct engine *engine, const struct lack *lack, bool heeds_bookings);

/* Appends the amounts and the queue. */
void lack_write(struct buffer *out, const struct lack *lack);
