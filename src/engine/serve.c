#include "engine/serve.h"

#include "base/arena.h"
#include "engine/life/life.h"
#include "engine/quota/shares.h"
#include "engine/state.h"
#include "engine/turns.h"

static bool is_refused(struct engine *engine, const struct line *line)
{
    const struct refusal *refusal = &line->refusal;
    bool may_be_bound = refusal->heeded_bookings || refusal->lack_count > 0;
    bool is_bound = may_be_bound && promise_binds(engine, &line->terms);
    bool has_slack =
        is_bound && refusal->heeded_bookings && refusal->shapes.count && !line->terms.is_growth;

    return refusal_stands(refusal, engine, is_bound,
                          has_slack ? promise_slack(engine, refusal->shapes.items[0]) : 0);
}

static bool is_due(struct engine *engine, const struct line *line, bool ahead_only)
{
    if (line->lives.items.count == 0)
        return false;
    if ((ahead_only || engine->settings.blocking == BLOCKING_ALL) &&
        promise_is_before(engine, &line->terms))
        return false;
    return !is_refused(engine, line) || promise_is_wanted(engine, line) ||
           preempt_is_due(engine, line);
}

/* A strict queue has all its lines there, since one that is not due stops those behind it. */
static void gather(struct turns *turns, const struct lines *lines, struct engine *engine,
                   bool ahead_only)
{
    turns_clear(turns);
    shares_update(engine);
    for (size_t i = 0; i < lines->all.count; i++) {
        struct line *line = lines->all.items[i];

        if (line->lives.items.count && (line_is_strict(line) || is_due(engine, line, ahead_only)))
            turns_add(turns, line);
    }
    turns_arrange(turns);
}

static enum comeback take_turn(struct engine *engine, struct line *line, line_server *serve,
                               bool ahead_only)
{
    enum comeback if_refused = line_is_strict(line) ? COMEBACK_NONE : COMEBACK_QUEUE;
    struct life *head = heap_top(&line->lives);

    if (!is_due(engine, line, ahead_only)) /* Gangs before it have taken what was freed. */
        return if_refused;
    engine->plan.unfinished = engine_must_yield(engine);
    if (engine->plan.unfinished)
        return COMEBACK_NONE;
    serve(engine, head);
    arena_reset(engine->scratch);
    if (line_is_strict(line) && head->line && !head->line->terms.is_growth)
        return COMEBACK_NONE;
    if (head->line == line) /* Even if its refusal does not stand, the answer would be the same. */
        return COMEBACK_QUEUE;
    if (line->lives.items.count && (line_is_strict(line) || is_due(engine, line, ahead_only)))
        return COMEBACK_LINE;
    return COMEBACK_QUEUE;
}

void lines_serve(struct lines *lines, struct engine *engine, line_server *serve, bool ahead_only)
{
    struct turns turns = {.tree = engine->queues.tree};

    gather(&turns, lines, engine, ahead_only);
    for (struct line *line; !engine->plan.unfinished && (line = turns_take(&turns));) {
        const struct life *holder = engine->promise.holder;
        uint64_t reviews = engine->reviews;
        enum comeback comeback = take_turn(engine, line, serve, ahead_only);

        if (engine->promise.holder != holder || engine->reviews != reviews)
            gather(&turns, lines, engine, ahead_only);
        else
            turns_put_back(&turns, comeback);
    }
    turns_clear(&turns);
}
