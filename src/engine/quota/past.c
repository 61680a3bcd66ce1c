#include "engine/quota/past.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "engine/quota/shares.h"
#include "engine/quota/tree.h"
#include "engine/state.h"

#define KEY_PREFIX "past/"
#define MILLIONTHS 1e6
#define WORTH_SAVING 0.001
#define SAVE_INTERVAL MINUTE

struct past {
    double mean;
    int64_t time;
    double share; /* Since then; below 0 if no round has seen it. */
    struct figure saved;
};

static struct past *past_of(struct engine *engine, const char *key)
{
    struct past *past = map_get(&engine->queues.pasts, key);

    if (!past) {
        past = xcalloc(1, sizeof(*past));
        past->time = engine->now;
        map_put(&engine->queues.pasts, key, past);
    }
    return past;
}

void past_restore(struct engine *engine, const char *key, struct figure figure)
{
    if (strncmp(key, KEY_PREFIX, strlen(KEY_PREFIX)) != 0)
        return;
    *past_of(engine, key + strlen(KEY_PREFIX)) = (struct past){
        .mean = fmax(0, fmin(1, (double)figure.value / MILLIONTHS)),
        .time = figure.time,
        .share = -1,
        .saved = figure,
    };
}

static void save(struct engine *engine, const char *key, const struct figure *figure)
{
    engine_save_figure(engine, arena_printf(engine->scratch, KEY_PREFIX "%s", key), figure);
}

static void forget_the_gone(struct engine *engine)
{
    for (struct map_entry *entry = map_first(&engine->queues.pasts), *next; entry; entry = next) {
        const struct past *past = map_value(entry);

        next = map_next(entry);
        if (engine->settings.half_life && tree_find(engine->queues.tree, map_key(entry)))
            continue;
        if (past->saved.time)
            save(engine, map_key(entry), NULL);
        free(map_remove(&engine->queues.pasts, map_key(entry)));
    }
}

/* What a queue has when a successor first sees it, it is taken to have had since the last save. */
static void advance(struct engine *engine, struct branch *branch)
{
    struct past *past = past_of(engine, branch->key);
    double share = past->share < 0 ? share_dominant(branch) : past->share;
    double elapsed = fmax(0, (double)engine->now - (double)past->time);
    double kept = exp2(-elapsed / (double)engine->settings.half_life);

    past->mean = past->mean * kept + share * (1 - kept);
    past->time = engine->now;
    branch->past = past->mean;
}

void past_advance(struct engine *engine)
{
    const struct tree *tree = engine->queues.tree;

    forget_the_gone(engine);
    for (size_t i = 0; tree && engine->settings.half_life && i < tree->branches.count; i++)
        advance(engine, tree->branches.items[i]);
}

void past_note(struct engine *engine)
{
    const struct tree *tree = engine->queues.tree;

    for (size_t i = 0; tree && engine->settings.half_life && i < tree->branches.count; i++) {
        const struct branch *branch = tree->branches.items[i];
        struct past *past = past_of(engine, branch->key);

        past->share = share_dominant(branch);
        if (fabs(past->mean - (double)past->saved.value / MILLIONTHS) < WORTH_SAVING ||
            engine->now - SAVE_INTERVAL < past->saved.time)
            continue;
        past->saved = (struct figure){llround(past->mean * MILLIONTHS), engine->now};
        save(engine, branch->key, &past->saved);
    }
}
