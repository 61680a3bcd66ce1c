/* A request made ready for the search, and what the parts of the search share while it runs. */
#pragma once

#include "engine/filters/filter.h"
#include "engine/search/cost.h"
#include "engine/search/fit.h"
#include "engine/search/room.h"
#include "engine/search/search.h"

struct searcher {
    struct ledger *ledger;
    struct arena *scratch; /* Lasts for one search. */
    struct arena *indexes; /* Lasts until the topology changes. */
    uint64_t topology_revision;
    int64_t effort; /* Besides its answers' steps; see searcher_effort(). */
    struct rooms rooms;
    struct groupings groupings;
    struct shelves *shelves; /* NULL until a claim needs a volume. */
    int *use[LEVELS_MAX];    /* See `struct problem`. All zeros between searches. */
    bool *marks[LEVELS_MAX];
};

/* Members that no constraint tells apart. */
struct pod_set {
    const struct shape *shape;
    int *members; /* Indexes into the request's, in rank order. */
    int count;
    bool in_subgroup;
    int stage;    /* Sets that others must be beside have a lower one, and are placed first. */
    bool counted; /* Its crossings count: it uses accelerators, or no member does. */
    int units;    /* How many of the problem's units one of its pods takes at least. */
};

/* Some nodes, by position, in which a placement is looked for. */
struct scope {
    const int *nodes;
    int count;
};

/* The best placement so far. */
struct solution {
    int *positions; /* By member; NULL until there is one. */
    struct cost cost;
    int64_t appeal;
};

struct problem {
    struct searcher *searcher;
    struct arena *arena;
    struct ledger *ledger;
    const struct topology *topology;
    const struct request *request;
    struct asker asker;

    struct filter *filters[FILTER_TYPES_MAX];
    int filter_count;
    struct pod_set *sets; /* In the order in which they are placed. */
    int set_count;

    /* The counted pods, relaxed to `units` pods of one shape: wherever they fit, the units do. */
    const struct shape *unit;
    int units;
    struct room *room;
    /* Nodes that a filter treats unlike the rest; one may be there twice. A room from the cache is
     * changed there for the search, and `displaced` is what each offered before. */
    struct list exceptions;
    struct offer *displaced;

    int **use;  /* By level and domain: the counted pods there, with anchors and haunts. */
    int *posts; /* The positions of the anchors and haunts that `use` counts. */
    int post_count;
    int widest; /* The widest level that the gang may span. */

    int64_t steps;
    int64_t step_limit;
    struct solution best;
};

/* Opens the filters, forms the sets and counts the anchors. Close it with problem_close(). */
void problem_open(struct problem *problem, struct searcher *searcher,
                  const struct request *request);

/* Leaves the searcher ready for the next problem. */
void problem_close(struct problem *problem);

/* Counts (+) or uncounts (-) pods at a position, and returns what that adds to the cost. */
struct cost problem_use(struct problem *problem, int position, int count);

/* Returns how many pods of a set the node at `position` has room for, up to the set's size. */
int problem_slots(const struct problem *problem, const struct pod_set *set, int position);

/* Returns whether the steps have run out. */
bool problem_is_spent(const struct problem *problem);
