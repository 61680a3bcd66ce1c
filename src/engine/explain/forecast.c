/* Expected starts. The holder's is its promise. For the others the queue is played forward in
 * order, counting only the resource that matters most to each gang: shapes, topology and backfill
 * are left out, which is why those are estimates. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/order.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

struct ending {
    int64_t time;
    int64_t amount;
};

/* One resource over time. */
struct pool {
    const char *resource;
    int64_t free;
    int64_t clock; /* When the last gang started; TIME_NEVER once one's start is unknown. */
    struct heap endings;
};

static int compare_endings(const void *a, const void *b)
{
    return compare64(((const struct ending *)a)->time, ((const struct ending *)b)->time);
}

static void add_ending(struct engine *engine, struct pool *pool, struct ending ending)
{
    if (ending.time && ending.amount)
        heap_push(&pool->endings, arena_copy(engine->arena, &ending, 1, sizeof(ending)));
}

static struct pool *open_pool(struct engine *engine, const char *resource)
{
    const struct ledger *ledger = engine->cluster->ledger;
    const int64_t *left = ledger_column(ledger, resource);
    struct pool *pool = arena_alloc(engine->arena, 1, sizeof(*pool));

    *pool =
        (struct pool){.resource = resource, .clock = engine->now, .endings.order = compare_endings};
    for (size_t id = 0; left && id < engine->cluster->nodes.count; id++)
        pool->free = add_saturating(pool->free, max64(0, left[id]));
    for (size_t i = 0; i < ledger->entry_count; i++) {
        const struct hold *hold = ledger->entries[i].hold;

        add_ending(engine, pool,
                   (struct ending){limit_expected_end(engine, hold),
                                   amounts_get(&hold->shape->requests, resource)});
    }
    return pool;
}

static struct pool *pool_of(struct engine *engine, struct list *pools, const char *resource)
{
    for (size_t i = 0; i < pools->count; i++) {
        if (((struct pool *)pools->items[i])->resource == resource)
            return pools->items[i];
    }
    list_add(pools, open_pool(engine, resource));
    return pools->items[pools->count - 1];
}

/* Returns when a gang starts, and takes its share. It does not fit now, so something must end. */
static int64_t play(struct engine *engine, struct pool *pool, const struct life *life,
                    int64_t not_before)
{
    const struct line *line = life->line;
    int64_t duration = time_earlier(line->terms.duration, life->gang->facts.timing.estimate);

    pool->clock = max64(pool->clock, not_before);
    while (pool->clock != TIME_NEVER &&
           (pool->free < line->terms.size.value || pool->clock <= engine->now)) {
        const struct ending *next = heap_pop(&pool->endings);

        pool->clock = next ? max64(pool->clock, next->time) : TIME_NEVER;
        pool->free = add_saturating(pool->free, next ? next->amount : 0);
    }
    if (pool->clock == TIME_NEVER)
        return TIME_NEVER;
    pool->free -= line->terms.size.value;
    add_ending(engine, pool,
               (struct ending){time_earlier(duration ? add_saturating(pool->clock, duration) : 0,
                                            line->terms.deadline),
                               line->terms.size.value});
    return pool->clock;
}

static int compare_turns(const void *first, const void *second, void *context)
{
    const struct engine *engine = context;
    const struct life *a = *(struct life *const *)first;
    const struct life *b = *(struct life *const *)second;

    if ((a == engine->promise.holder) != (b == engine->promise.holder))
        return a == engine->promise.holder ? -1 : 1;

    struct terms of_a = a->line->terms;
    struct terms of_b = b->line->terms;

    of_a.queued = a->standing.queued;
    of_b.queued = b->standing.queued;

    int order = order_compare(&of_a, &of_b, engine->now);

    return order ? order : life_compare(a, b);
}

static bool has_a_turn(struct engine *engine, struct line *line)
{
    const struct life *head = heap_top(&line->lives);

    if (!head)
        return false;

    struct roster roster = roster_take(head, engine->now);
    struct demand demand = demand_make(engine, head, &roster, FOR_ADMISSION);
    bool fits = demand.obstacle.reason == REASON_NONE && promise_ever_fits(engine, line, &demand);

    arena_reset(engine->scratch);
    return fits;
}

static struct list in_order(struct engine *engine)
{
    struct list lives = {0};

    for (size_t i = 0; i < engine->waiting.all.count; i++) {
        struct line *line = engine->waiting.all.items[i];
        bool counts = has_a_turn(engine, line);

        for (size_t j = 0; j < line->lives.items.count; j++) {
            struct life *life = line->lives.items.items[j];

            life->expected = (struct expected_start){0};
            if (counts)
                list_add(&lives, life);
        }
    }
    if (lives.count > 1)
        qsort_r(lives.items, lives.count, sizeof(void *), compare_turns, engine);
    return lives;
}

static void forecast(struct engine *engine)
{
    struct list lives = in_order(engine);
    struct list pools = {0};

    for (size_t i = 0; i < lives.count; i++) {
        struct life *life = lives.items[i];
        bool is_promised = life == engine->promise.holder && engine->promise.start != TIME_NEVER &&
                           !engine->promise.is_capped;
        struct pool *pool = pool_of(engine, &pools, life->line->terms.size.resource);
        int64_t time = play(engine, pool, life, is_promised ? engine->promise.start : 0);

        life->expected = (struct expected_start){
            .certainty = time == TIME_NEVER ? START_UNKNOWN : START_ESTIMATE,
            .time = is_promised ? engine->promise.start : time,
            .place = (int)i + 1,
        };
        if (is_promised)
            life->expected.certainty = START_PROMISE;
    }
    while (pools.count)
        list_free(&((struct pool *)list_pop(&pools))->endings.items);
    list_free(&pools);
    list_free(&lives);
    engine->is_forecast = true;
}

struct expected_start engine_expected_start(struct engine *engine, const struct gang *gang)
{
    const struct life *life = gang->life;

    if (!life || !life->line || life->line->terms.is_growth)
        return (struct expected_start){0};
    if (!engine->is_forecast)
        forecast(engine);
    return life->expected;
}

const char *certainty_name(enum certainty certainty)
{
    static const char *const names[] = {
        [START_UNKNOWN] = "Unknown",
        [START_ESTIMATE] = "Estimate",
        [START_PROMISE] = "Promise",
    };

    return names[certainty];
}
