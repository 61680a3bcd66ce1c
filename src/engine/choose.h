/* Any members that meet a gang's minimum, and each role's, will do. This tries them: first those of
 * the lowest ranks, and then the other selections, from the smallest pods up. */
#pragma once

#include "engine/quota/bill.h"

struct choice {
    const struct member *members; /* If they fit: in the order of the answer's nodes. */
    int count;
    struct answer answer; /* For all selections together. */
    struct lack lack;     /* If it is quota that says No. */
};

/* Looks for `need` of the demand's members that fit. The result lives in `arena`. */
struct choice choose(struct searcher *searcher, const struct demand *demand, int need,
                     struct arena *arena);

/* As choose_now(), for a what-if, which is not counted as an attempt to schedule. */
struct choice choose_if(struct engine *engine, const struct demand *demand);

/* As choose(), within the quota that the members' tabs name, in the cluster as it is and in the
 * scratch arena, counting toward the round's work. */
struct choice choose_now(struct engine *engine, const struct demand *demand, int need);

/* Adds the chosen members to the ledger as if they had their room: for use under a mark. */
void choice_suppose(struct engine *engine, const struct demand *demand,
                    const struct choice *choice);
