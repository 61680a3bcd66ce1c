/* A demand is what a gang asks of the search at one moment: how many more of which members. */
#pragma once

#include "engine/life/roster.h"
#include "engine/search/search.h"
#include "model/gang.h"
#include "model/shape.h"

struct branch;
struct engine;

enum purpose {
    FOR_ADMISSION, /* The gang's minimum. */
    FOR_REPAIR,    /* The minimum that it was admitted with. */
    FOR_GROWTH,    /* One more pod than it has, or than was planned for it in this round. */
    FOR_MOVE,      /* Its bound pods, as if they had no nodes. */
};

/* What decides a gang's turn, and whether it may use room that is held for later. */
struct terms {
    bool is_growth;
    const struct branch *branch; /* Its queue, or NULL. */
    bool unpreemptible;          /* It may not use held room, however short it is. */
    bool must_own;               /* It may not borrow. */
    bool meek;                   /* It may not preempt, or not for now. */
    int priority;
    struct amount size; /* What it needs of the resource that counts most. */
    int64_t queued;     /* These three make its urgency; see order.h. */
    int64_t weight;
    int64_t head_start;
    int64_t duration; /* The longest that it runs, or 0. */
    int64_t deadline; /* When it ends at the latest, or 0. */
    bool movable;
    uint64_t window; /* The bit of the window that it runs in, or 0. */
    /* The gang, if it runs and this is a later stage of it, no larger than what it has. */
    const struct gang *earlier_stage;
};

struct demand {
    struct obstacle obstacle; /* If there is one, the rest may be unset. */
    struct request request;   /* All but its `members`. */
    struct member *ready;     /* The members that may be chosen, in the order of their ranks. */
    int ready_count;
    int need;                   /* How many of them. */
    struct role_minimum *roles; /* And how many with each of these roles. */
    size_t role_count;
    struct terms terms;
    int64_t patient_until; /* While its preferred level binds it; else 0. */
    bool is_outline;       /* The members stand in for pods that do not exist yet. */
};

/* Returns when a gang on these terms is sure to end if it starts at `start`, or 0. */
int64_t terms_end(const struct terms *terms, int64_t start);

/* Returns the gang's demand, which lives in the engine's scratch arena. */
struct demand demand_make(struct engine *engine, const struct life *life,
                          const struct roster *roster, enum purpose purpose);

/* Returns the pod of a member that is not an outline's. The member itself may have only a copy. */
struct pod *demand_pod(const struct member *member);

/* Returns what the first `count` members ask for of a resource. */
int64_t demand_sum(const struct member *members, int count, const char *resource);
