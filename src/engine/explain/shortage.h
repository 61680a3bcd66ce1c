/* What a demand that does not fit is short of, in amounts. */
#pragma once

#include "engine/demand.h"

struct ledger;

struct shortage {
    bool in_sum; /* The nodes that it may use lack some resource even taken together. */
    const char *message;
};

/* Surveys the ledger for the demand. `blame` is the search's, and may be NULL. */
struct shortage shortage_find(const struct ledger *ledger, const struct demand *demand,
                              const char *blame, struct arena *arena);

/* Returns the least of a resource that any selection of the members asks for. */
int64_t shortage_least_wanted(const struct demand *demand, const char *resource,
                              struct arena *arena);
