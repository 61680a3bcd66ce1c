/* A remembered No, with what it would take to void it. This is why a round after a small change is
 * cheap: room that was freed is held against what each refusal lacked, and nothing is searched
 * again until the sum could suffice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

struct bid;
struct engine;
struct gang;
struct lack;
struct ledger;

/* Zeroed, nothing is remembered. */
struct refusal {
    struct lack *lacks; /* One for each way of the bid that had no quota. */
    size_t lack_count;
    bool is_of_quota; /* More room would help none of the ways. */

    /* The rest is about the other ways. */
    struct list shapes;      /* Empty if there were none. */
    const struct gang *gang; /* Only to compare with; NULL if it holds nothing. */
    int missing;             /* Pods of those shapes for which room must come free first. */
    bool fragile;            /* Any change to the ledger voids it. */
    bool heeded_bookings;
    uint64_t freed_clock;
    uint64_t revision;
    uint64_t topology_revision;
};

/* Remembers that a bid has failed in the ledger as it is now. */
void refusal_remember(struct refusal *refusal, const struct ledger *ledger, const struct bid *bid);

/* Returns whether a No is remembered. */
bool refusal_is_known(const struct refusal *refusal);

/* Returns whether it is sure to be the answer still. The gang may be one that `heeds_bookings`, and
 * is supposed to find room for `slack` more pods than the ledger shows. */
bool refusal_stands(const struct refusal *refusal, struct engine *engine, bool heeds_bookings,
                    int slack);

/* Takes what has come free so far into account for good, so that it is not looked at again. */
void refusal_catch_up(struct refusal *refusal, const struct ledger *ledger);

/* Forgets it. */
void refusal_forget(struct refusal *refusal);
