/* A demand is what a gang asks of the search at one moment: how many more of which members. */
#pragma once

#include "engine/life/roster.h"
#include "engine/search/search.h"
#include "model/gang.h"

struct engine;

enum purpose {
    FOR_ADMISSION, /* The gang's minimum. */
    FOR_REPAIR,    /* The minimum that it was admitted with. */
    FOR_GROWTH,    /* One more pod than it has, or than was planned for it in this round. */
};

struct demand {
    struct obstacle obstacle; /* If there is one, the rest may be unset. */
    struct request request;   /* All but its `members`. */
    struct member *ready;     /* The members that may be chosen, in the order of their ranks. */
    int ready_count;
    int need;                   /* How many of them. */
    struct role_minimum *roles; /* And how many with each of these roles. */
    size_t role_count;
    int64_t patient_until; /* While its preferred level binds it; else 0. */
};

/* Returns the gang's demand, which lives in the engine's scratch arena. */
struct demand demand_make(struct engine *engine, const struct life *life,
                          const struct roster *roster, enum purpose purpose);

/* Returns how many of the first `ready` members make `need` in whole segments, unranked members
 * aside. It may be more than there are. */
int demand_whole_segments(const struct demand *demand, int need);
