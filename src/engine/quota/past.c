#include "engine/quota/past.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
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
    double saved_share; /* What it had then; below 0 if that is not known. */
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
        .saved_share = -1,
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

/* A successor takes a queue's share to have been the same since the last save, so a new share is
 * worth one as a new mean is. */
static bool has_moved(const struct past *past)
{
    return fabs(past->mean - (double)past->saved.value / MILLIONTHS) >= WORTH_SAVING ||
           fabs(past->share - past->saved_share) >= WORTH_SAVING;
}

int64_t past_note(struct engine *engine)
{
    const struct tree *tree = engine->queues.tree;
    int64_t next = TIME_NEVER;

    for (size_t i = 0; tree && engine->settings.half_life && i < tree->branches.count; i++) {
        const struct branch *branch = tree->branches.items[i];
        struct past *past = past_of(engine, branch->key);
        int64_t due = add_saturating(past->saved.time, SAVE_INTERVAL);

        past->share = share_dominant(branch);
        if (!has_moved(past))
            continue;
        if (engine->now < due) {
            next = min64(next, due);
            continue;
        }
        past->saved = (struct figure){llround(past->mean * MILLIONTHS), engine->now};
        past->saved_share = past->share;
        save(engine, branch->key, &past->saved);
    }
    return next;
}
