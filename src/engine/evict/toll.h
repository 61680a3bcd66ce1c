/* The toll: the limits that victims meet together. Each holds for every subset of a set that meets
 * it. No victim may be lifted from the ledger while the toll is paid. */
#pragma once

#include "engine/evict/victim.h"

struct toll {
    struct engine *engine;
    const bool *issuer;
    int gangs;
    int64_t gpus;      /* Of the victims, and of the pods that others have doomed. */
    int64_t allowance; /* The breaker's. */
    /* The last limit that was in the way, for the user, in the scratch arena; or NULL. */
    const char *restraint;
    int64_t eases_at; /* When some limit that was in the way may no longer be, or TIME_NEVER. */
};

/* Returns a toll that is paid for the pods that other issuers have doomed. It must be closed. */
struct toll toll_open(struct engine *engine, const bool *issuer);

/* Takes that back. All victims must have been refunded. */
void toll_close(struct toll *toll);

/* Pays for a victim and returns true, unless that would take a gang below its minimum, a queue that
 * is within its share, or more than a disruption budget allows. */
bool toll_pay(struct toll *toll, const struct victim *victim);

/* Takes back what was paid for a victim. */
void toll_refund(struct toll *toll, const struct victim *victim);

/* Returns whether what is paid for is within the bound on victims, and within the breaker. */
bool toll_is_within_caps(struct toll *toll);
