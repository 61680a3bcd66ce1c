/* Expected starts. The holder's is its promise. For the others the queue is played forward in
 * order, counting only the resource that matters most to each gang, in the cluster and under each
 * queue's ceiling: shapes, topology, shares and backfill are left out, which is why those are
 * estimates. */
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "engine/turns.h"
#include "model/cluster.h"
#include "model/ledger.h"

struct ending {
    int64_t time;
    int64_t amount;
};

/* One resource over time: in the cluster, or under one queue's ceiling. */
struct pool {
    int64_t size; /* INT64_MAX for a queue that has no ceiling. */
    int64_t free;
    int64_t clock; /* When the last gang started; TIME_NEVER once one's start is unknown. */
    struct heap endings;
};

struct pools {
    const char *resource;
    struct pool cluster;
    struct pool *queues; /* By each branch's index. */
    size_t queue_count;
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

static struct pool make_pool(const struct engine *engine)
{
    return (struct pool){.clock = engine->now, .endings.order = compare_endings};
}

/* Its flavors are taken together. */
static struct pool open_queue(const struct engine *engine, const struct branch *branch,
                              const char *resource)
{
    struct pool pool = make_pool(engine);
    bool is_metered = false;

    for (size_t i = 0; i < branch->purses.count; i++) {
        const struct purse *purse = branch->purses.items[i];

        if (purse->resource != resource)
            continue;
        is_metered = true;
        pool.size = add_saturating(pool.size, purse->ceiling);
        pool.free = add_saturating(pool.free, purse->ceiling - purse->used);
    }
    if (!is_metered)
        pool.size = INT64_MAX;
    return pool;
}

/* Returns the pool of the first queue from `*branch` up that has a ceiling, and moves `*branch`
 * above that; or NULL. */
static struct pool *next_ceiling(const struct pools *pools, const struct branch **branch)
{
    while (*branch && (*branch)->parent) {
        struct pool *pool = &pools->queues[(*branch)->index];

        *branch = (*branch)->parent;
        if (pool->size != INT64_MAX)
            return pool;
    }
    return NULL;
}

static void add_hold(struct engine *engine, struct pools *pools, const struct hold *hold)
{
    const struct branch *branch = hold->gang && hold->gang->life ? hold->gang->life->branch : NULL;
    struct ending ending = {limit_expected_end(engine, hold),
                            amounts_get(&hold->shape->requests, pools->resource)};

    add_ending(engine, &pools->cluster, ending);
    for (struct pool *pool; (pool = next_ceiling(pools, &branch));)
        add_ending(engine, pool, ending);
}

static struct pools *open_pools(struct engine *engine, const char *resource)
{
    const struct ledger *ledger = engine->cluster->ledger;
    const struct tree *tree = engine->queues.tree;
    const int64_t *left = ledger_column(ledger, resource);
    struct pools *pools = arena_alloc(engine->arena, 1, sizeof(*pools));

    *pools = (struct pools){.resource = resource,
                            .cluster = make_pool(engine),
                            .queue_count = tree ? tree->branches.count : 0};
    pools->queues = arena_alloc(engine->arena, pools->queue_count, sizeof(*pools->queues));
    for (size_t i = 0; i < pools->queue_count; i++)
        pools->queues[i] = open_queue(engine, tree->branches.items[i], resource);
    for (size_t id = 0; left && id < engine->cluster->nodes.count; id++)
        pools->cluster.free = add_saturating(pools->cluster.free, max64(0, left[id]));
    for (size_t i = 0; i < ledger->entry_count; i++)
        add_hold(engine, pools, ledger->entries[i].hold);
    return pools;
}

static void close_pools(struct pools *pools)
{
    list_free(&pools->cluster.endings.items);
    for (size_t i = 0; i < pools->queue_count; i++)
        list_free(&pools->queues[i].endings.items);
}

static struct pools *pools_of(struct engine *engine, struct list *all, const char *resource)
{
    for (size_t i = 0; i < all->count; i++) {
        if (((struct pools *)all->items[i])->resource == resource)
            return all->items[i];
    }
    list_add(all, open_pools(engine, resource));
    return all->items[all->count - 1];
}

/* Lets things end until the pool has `amount` and its clock is past `after`. Returns the clock. */
static int64_t wait_for(struct pool *pool, int64_t amount, int64_t after)
{
    while (pool->clock != TIME_NEVER && (pool->free < amount || pool->clock <= after)) {
        const struct ending *next = heap_pop(&pool->endings);

        pool->clock = next ? max64(pool->clock, next->time) : TIME_NEVER;
        pool->free = add_saturating(pool->free, next ? next->amount : 0);
    }
    return pool->clock;
}

static void take(struct engine *engine, struct pool *pool, const struct life *life, int64_t start)
{
    const struct terms *terms = &life->line->terms;
    int64_t duration = time_earlier(terms->duration, life->gang->facts.timing.estimate);
    int64_t end = time_earlier(duration ? add_saturating(start, duration) : 0, terms->deadline);

    pool->free -= terms->size.value;
    add_ending(engine, pool, (struct ending){end, terms->size.value});
}

/* Returns when the ceilings above a gang have room for it. */
static int64_t wait_for_quota(const struct engine *engine, struct pools *pools,
                              const struct life *life)
{
    int64_t amount = life->line->terms.size.value;
    const struct branch *branch = life->branch;
    int64_t time = engine->now;

    for (struct pool *pool; time != TIME_NEVER && (pool = next_ceiling(pools, &branch));)
        time = max64(time, amount > pool->size ? TIME_NEVER : wait_for(pool, amount, 0));
    /* Whatever quota it lacks, it is not this. */
    return time == engine->now && life->line->refusal.is_of_quota ? TIME_NEVER : time;
}

/* Returns when a gang starts, and takes its share. It does not fit now, so something must end. One
 * that waits longer for quota than the line does for nodes holds up nobody in other queues. */
static int64_t play(struct engine *engine, struct pools *pools, const struct life *life,
                    int64_t not_before)
{
    struct pool *cluster = &pools->cluster;
    const struct branch *branch = life->branch;
    int64_t start = wait_for_quota(engine, pools, life);

    if (not_before || start <= cluster->clock) {
        cluster->clock = max64(cluster->clock, not_before);
        start = wait_for(cluster, life->line->terms.size.value, engine->now);
        if (start != TIME_NEVER)
            take(engine, cluster, life, start);
    }
    for (struct pool *pool; start != TIME_NEVER && (pool = next_ceiling(pools, &branch));)
        take(engine, pool, life, start);
    return start;
}

/* Queues are compared by the gangs at their heads, which is no order that a sort could use. So the
 * gangs take turns as in a round, each in a line of its own. */
static struct list take_turns(struct engine *engine, const struct list *lives)
{
    struct line *lines = arena_alloc(engine->scratch, lives->count, sizeof(*lines));
    struct turns turns = {.tree = engine->queues.tree};
    struct list ordered = {0};

    for (size_t i = 0; i < lives->count; i++) {
        struct life *life = lives->items[i];

        lines[i] = (struct line){
            .lives.items = {.items = &lives->items[i], .count = 1},
            .terms = life->line->terms,
            .now = &engine->now,
        };
        lines[i].terms.queued = life->standing.queued;
        if (life == engine->promise.holder)
            list_add(&ordered, life);
        else
            turns_add(&turns, &lines[i]);
    }
    turns_arrange(&turns);
    for (const struct line *line; (line = turns_take(&turns));) {
        list_add(&ordered, heap_top(&line->lives));
        turns_put_back(&turns, COMEBACK_QUEUE);
    }
    turns_clear(&turns);
    arena_reset(engine->scratch);
    return ordered;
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

    struct list ordered = take_turns(engine, &lives);

    list_free(&lives);
    return ordered;
}

static void forecast(struct engine *engine)
{
    struct list lives = in_order(engine);
    struct list pools = {0};

    for (size_t i = 0; i < lives.count; i++) {
        struct life *life = lives.items[i];
        bool is_promised = life == engine->promise.holder && engine->promise.start != TIME_NEVER &&
                           !engine->promise.is_capped;
        struct pools *of_size = pools_of(engine, &pools, life->line->terms.size.resource);
        int64_t time = play(engine, of_size, life, is_promised ? engine->promise.start : 0);

        life->expected = (struct expected_start){
            .certainty = time == TIME_NEVER ? START_UNKNOWN : START_ESTIMATE,
            .time = is_promised ? engine->promise.start : time,
            .place = (int)i + 1,
        };
        if (is_promised)
            life->expected.certainty = START_PROMISE;
    }
    while (pools.count)
        close_pools(list_pop(&pools));
    list_free(&pools);
    list_free(&lives);
    engine->is_forecast = true;
}

static enum reason reason_of(struct engine *engine, const struct life *life)
{
    struct arena *arena = arena_create();
    enum reason reason = engine_explain(engine, life->gang, arena).reason;

    arena_destroy(arena);
    return reason;
}

/* A gang that fits, and waits only for its preferred level, starts when its patience ends. */
static struct expected_start heed_patience(struct engine *engine, const struct life *life)
{
    const struct gang_rules *rules = &life->gang->facts.rules;
    struct expected_start expected = life->expected;
    int64_t end = add_saturating(life->standing.queued, rules->patience);

    if (!rules->preferred || end <= engine->now ||
        (expected.certainty != START_UNKNOWN && expected.time <= end))
        return expected;
    if (reason_of(engine, life) == REASON_WAITING_FOR_TOPOLOGY) {
        expected.certainty = START_ESTIMATE;
        expected.time = end;
    }
    return expected;
}

/* A gang that waits only for its reservation to begin has no place in line until then. */
static struct expected_start heed_window(struct engine *engine, const struct life *life)
{
    const char *name = life->gang->facts.timing.window;
    const struct window *window = name ? map_get(&engine->cluster->windows, name) : NULL;

    if (!window || window->facts.start <= engine->now || reason_of(engine, life) != REASON_RESERVED)
        return (struct expected_start){0};
    return (struct expected_start){.certainty = START_ESTIMATE, .time = window->facts.start};
}

struct expected_start engine_expected_start(struct engine *engine, const struct gang *gang)
{
    const struct life *life = gang->life;

    if (life && !life->line)
        return heed_window(engine, life);
    if (!life || life->line->terms.is_growth)
        return (struct expected_start){0};
    if (!engine->is_forecast)
        forecast(engine);
    return heed_patience(engine, life);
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
