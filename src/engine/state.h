/* What the parts of the engine share. Drivers see only engine.h. */
#pragma once

#include "base/heap.h"
#include "base/map.h"
#include "engine/engine.h"
#include "engine/evict/breaker.h"
#include "engine/evict/defrag.h"
#include "engine/line.h"
#include "engine/quota/queues.h"
#include "engine/reserve/promise.h"
#include "engine/reserve/windows.h"

struct engine {
    struct cluster *cluster;
    struct settings settings;
    bool snapshot;
    bool has_news; /* Besides those that the cluster and the ledger show. */
    struct searcher *searcher;
    struct searcher *empty_searcher; /* Over a ledger that holds nothing; see engine_if_empty(). */
    struct ledger *empty_ledger;

    /* Memory. */
    struct map lives;    /* By the gang's key, including some whose gang is away for a while. */
    struct heap timers;  /* The lives that have a wake-up time. */
    struct list repairs; /* The lives that are partly bound, or have lost a member. */
    bool repairs_changed;
    struct lines waiting;
    struct lines growing;
    struct list berthed; /* The lives that wait with room held for them; see life/berth.h. */
    uint64_t tickets;    /* The last that a claim was given. */
    struct queues queues;
    struct promise promise;
    struct calendar calendar;
    struct list movables; /* The lives that run, and may be stopped at any time. */
    struct heap holders;  /* The lives that have room, the lowest priority on top. */
    uint64_t holders_revision;
    struct list noticed; /* The lives whose eviction is pending; see life/notice.h. */
    struct breaker breaker;
    struct defrag defrag;
    struct map suspects; /* Nodes whose kubelets have refused pods; see life/suspects.h. */
    char *level_names;
    uint64_t seen_revision; /* The ledger's, after the last round. */
    uint64_t seen_budgets;

    /* The round. */
    int64_t now;
    int64_t steps;
    int64_t effort_before; /* engine_effort() when it began. */
    uint64_t reviews;      /* Rises with each, since any may change the lines. */
    bool is_forecast;      /* Each waiting life has its expected start. */
    struct arena *arena;   /* Lasts until the next round. */
    struct arena *scratch; /* Lasts while one gang is dealt with. */
    struct list placed;    /* The lives that got room in this round. */
    struct action *actions;
    size_t action_capacity;
    struct plan plan;
};

/* Adds an action to the round's plan. */
void engine_act(struct engine *engine, struct action action);

/* Asks for a figure to be kept under `key`, or with NULL forgotten. It copies both. */
void engine_save_figure(struct engine *engine, const char *key, const struct figure *figure);

/* Has every gang reviewed. */
void engine_touch_all(struct engine *engine);

/* Returns the searcher that answers as if every node were empty. */
struct searcher *engine_if_empty(struct engine *engine);

/* Returns the work so far, in steps, that no search counts as its own. */
int64_t engine_effort(const struct engine *engine);

/* Returns whether the round has done enough work to yield. */
bool engine_must_yield(const struct engine *engine);
