#include "engine/engine.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "engine/life/life.h"
#include "engine/life/suspects.h"
#include "engine/quota/past.h"
#include "engine/search/search.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* A round yields between gangs after about this much work: a tenth of a second or so. */
enum {
    ROUND_STEPS = 5000000,
    STEPS_PER_CHANGE = 16, /* To the ledger, even one that is undone. */
};

struct engine *engine_create(struct cluster *cluster, const struct settings *settings,
                             bool snapshot)
{
    struct engine *engine = xcalloc(1, sizeof(*engine));

    engine->cluster = cluster;
    engine->settings = *settings;
    engine->snapshot = snapshot;
    engine->has_news = true;
    engine->searcher = searcher_create(cluster->ledger);
    engine->timers = life_timers();
    engine->holders = life_holders();
    engine->arena = arena_create();
    engine->scratch = arena_create();
    cluster->watched = true;
    engine_touch_all(engine);
    return engine;
}

static void stop_watching(struct cluster *cluster)
{
    for (struct gang *gang; (gang = list_pop(&cluster->changed_gangs));) {
        gang->changed = false;
        if (gang->removed)
            cluster_free_gang(gang);
    }
    cluster->watched = false;
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    queues_drop_tree(engine);
    windows_clear(engine);
    while (map_first(&engine->lives))
        life_destroy(engine, map_value(map_first(&engine->lives)));
    stop_watching(engine->cluster);
    suspects_clear(engine);
    lines_clear(&engine->waiting);
    lines_clear(&engine->growing);
    searcher_destroy(engine->searcher);
    searcher_destroy(engine->empty_searcher);
    ledger_destroy(engine->empty_ledger);
    list_free(&engine->timers.items);
    list_free(&engine->repairs);
    list_free(&engine->berthed);
    list_free(&engine->holders.items);
    list_free(&engine->noticed);
    map_clear(&engine->queues.pasts, free);
    list_free(&engine->placed);
    list_free(&engine->movables);
    arena_destroy(engine->arena);
    arena_destroy(engine->scratch);
    free(engine->level_names);
    free(engine->actions);
    free(engine);
}

void engine_touch_all(struct engine *engine)
{
    for (size_t i = 0; i < engine->cluster->gangs.count; i++)
        cluster_touch_gang(engine->cluster, engine->cluster->gangs.items[i]);
}

void engine_configure(struct engine *engine, const struct settings *settings)
{
    engine->settings = *settings;
    engine_touch_all(engine);
}

bool engine_has_news(const struct engine *engine)
{
    const struct cluster *cluster = engine->cluster;

    return engine->has_news || cluster->changed_gangs.count > 0 || !cluster->topology ||
           cluster->window_revision != engine->calendar.window_revision ||
           cluster->queue_revision != engine->queues.revision ||
           cluster->budget_revision != engine->seen_budgets ||
           cluster->ledger->revision != engine->seen_revision;
}

void engine_act(struct engine *engine, struct action action)
{
    engine->actions = array_grow(engine->actions, &engine->action_capacity,
                                 engine->plan.action_count + 1, sizeof(action));
    engine->actions[engine->plan.action_count++] = action;
    engine->plan.actions = engine->actions;
}

void engine_save_figure(struct engine *engine, const char *key, const struct figure *figure)
{
    struct action action = {
        .kind = ACTION_SAVE_FIGURE,
        .key = arena_strdup(engine->arena, key),
        .figure = figure ? arena_copy(engine->arena, figure, 1, sizeof(*figure)) : NULL,
    };

    if (!engine->snapshot)
        engine_act(engine, action);
}

void engine_restore_figure(struct engine *engine, const char *key, struct figure figure)
{
    past_restore(engine, key, figure);
    breaker_restore(engine, key, figure);
    defrag_restore(engine, key, figure);
}

struct searcher *engine_if_empty(struct engine *engine)
{
    if (!engine->empty_ledger) {
        engine->empty_ledger = ledger_create(engine->cluster);
        engine->empty_searcher = searcher_create(engine->empty_ledger);
    }
    return engine->empty_searcher;
}

int64_t engine_effort(const struct engine *engine)
{
    return searcher_effort(engine->searcher) + searcher_effort(engine->empty_searcher) +
           STEPS_PER_CHANGE * (int64_t)engine->cluster->ledger->touched.clock;
}

bool engine_must_yield(const struct engine *engine)
{
    return !engine->snapshot &&
           engine->steps + engine_effort(engine) - engine->effort_before > ROUND_STEPS;
}

const char *decision_name(enum decision decision)
{
    static const char *const names[] = {
        [DECISION_WAIT] = "Wait",       [DECISION_ADMIT] = "Admit",
        [DECISION_PREEMPT] = "Preempt", [DECISION_RUNNING] = "Running",
        [DECISION_RELEASE] = "Release",
    };

    return names[decision];
}

const char *cause_name(enum cause cause)
{
    static const char *const names[] = {
        [CAUSE_ROLLBACK] = "Rollback",       [CAUSE_TIME_LIMIT] = "TimeLimit",
        [CAUSE_RESERVATION] = "Reservation", [CAUSE_PREEMPTION] = "Preemption",
        [CAUSE_RECLAIM] = "Reclaim",         [CAUSE_DEFRAGMENTATION] = "Defragmentation",
        [CAUSE_DRAIN] = "QueueDrained",      [CAUSE_REQUEUE] = "Requeue",
    };

    return names[cause];
}
