/* A disruption budget: how many more of some pods may be evicted. */
#pragma once

#include "model/labels.h"

struct budget_facts {
    const char *namespace; /* Interned. */
    struct selector selector;
    int allowed;
};

struct disruption_budget {
    char *name;
    struct budget_facts facts;

    /* The engine's: evictions that `allowed` does not show yet, and when the last was asked for. */
    int spent;
    int64_t spent_at;
    int taken; /* By the victims that are being considered. */
};
