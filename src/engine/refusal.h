/* A remembered No, with what it would take to void it. This is why a round after a small change is
 * cheap: room that was freed is held against what each refusal lacked, and nothing is searched
 * again until the sum could suffice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

struct choice;
struct demand;
struct gang;
struct ledger;

/* Zeroed, nothing is remembered. */
struct refusal {
    struct list shapes;      /* Those of the demand; empty if nothing is remembered. */
    const struct gang *gang; /* Only to compare with; NULL if it holds nothing. */
    int missing;             /* Pods of those shapes for which room must come free first. */
    bool fragile;            /* Any change to the ledger voids it. */
    bool heeded_bookings;
    uint64_t freed_clock;
    uint64_t revision;
    uint64_t topology_revision;
};

/* Remembers that `demand` did not fit in the ledger as it is now. */
void refusal_remember(struct refusal *refusal, const struct ledger *ledger,
                      const struct demand *demand, const struct choice *choice);

/* Returns whether a No is remembered, and is sure to be the answer still, supposing that the gang
 * finds room for `slack` more pods than the ledger shows. */
bool refusal_stands(const struct refusal *refusal, const struct ledger *ledger, int slack);

/* Takes what has come free so far into account for good, so that it is not looked at again. */
void refusal_catch_up(struct refusal *refusal, const struct ledger *ledger);

/* Forgets it. */
void refusal_forget(struct refusal *refusal);
