/* What stands in a waiting gang's way, in amounts, for a person who asks about that one gang. It
 * costs several passes over the nodes. Call it between a round and the next change to the model. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/shape.h"

struct arena;
struct engine;
struct gang;

/* Only so many kinds of pod are sifted, beginning with the one that takes the most GPUs. */
#define INQUIRY_SIEVES_MAX 4

/* One resource, over the nodes that the gang's own rules allow. */
struct supply_line {
    const char *resource;
    int64_t wanted; /* The least that any choice of its members asks for. */
    int64_t free;
    int64_t total;
};

/* The nodes that one constraint rules out. Each node is counted under the first that does. */
struct ruling {
    const char *cause; /* It completes "ruled out by": "the taint maint=yes". */
    int nodes;
};

/* Where one kind of pod could go now. */
struct sieve {
    struct amounts requests;
    int needed;                   /* The gang cannot start with fewer of this kind. */
    const struct ruling *rulings; /* The most nodes first. */
    size_t ruling_count;
    int open_nodes; /* Those that are left, */
    int room;       /* and for how many pods they have room. */
};

/* The domain of a level that has room for the most pods of the first sieve's kind. */
struct best_domain {
    const char *level;
    const char *name;
    bool is_required; /* The gang must fit in one domain of this level, at least for now. */
    int room;
    int room_if_empty; /* The most that any domain of the level could ever hold. */
};

/* A gang, or a pod of none, that has some of the room. */
struct occupant {
    const struct gang *gang; /* NULL for a pod that is in none. */
    const char *namespace;
    const char *name;
    int64_t amount; /* Of the inquiry's `resource`. */
    int64_t until;  /* When the last of it is expected back, or 0 if that is not known. */
    bool is_sure;   /* A limit says so, and not an estimate. */
};

struct inquiry {
    int node_count; /* In the cluster. */
    const struct supply_line *supply;
    size_t supply_count;
    const struct sieve *sieves;
    size_t sieve_count; /* 0 if the gang asks for no room now; then there is nothing else. */
    const struct best_domain *domains; /* The narrowest level first. */
    size_t domain_count;

    const char *resource;             /* The one that it lacks most. */
    const char *where;                /* Which room the occupants have: "in rack r1". */
    const struct occupant *occupants; /* The first to leave first. */
    size_t occupant_count;
};

/* Looks into a gang; where its queue has flavors, with those that come nearest to starting it. The
 * result lives in `arena`. */
struct inquiry engine_inquire(struct engine *engine, const struct gang *gang, struct arena *arena);

/* Returns why a gang that has nodes does not lie in one domain of the next narrower level, as a
 * sentence in `arena`; or NULL if that level is the node. */
const char *engine_why_crossed(struct engine *engine, const struct gang *gang, struct arena *arena);
