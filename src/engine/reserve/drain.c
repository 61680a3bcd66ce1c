#include "engine/reserve/drain.h"

#include "base/arena.h"
#include "base/number.h"

#include "base/timestamp.h"
#include "engine/life/limit.h"
#include "engine/search/fit.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

/* What is supposed of a job that says nothing, and the most that any job counts for. */
#define UNKNOWN_REST (12 * HOUR)

/* A node must promise to be free in less than half the time to replace one that is being
 * drained. */
enum {
    WEIGHT_IF_DRAINING = 1,
    WEIGHT_OTHERWISE = 2,
};

static int64_t expected_rest(const struct engine *engine, const struct hold *hold)
{
    int64_t end = limit_expected_end(engine, hold);

    return end ? min64(UNKNOWN_REST, max64(0, end - engine->now)) : UNKNOWN_REST;
}

static int compare_waits(const void *first, const void *second)
{
    const struct drainable *a = first;
    const struct drainable *b = second;

    if (a->wait != b->wait)
        return a->wait < b->wait ? -1 : 1;
    return compare64(a->position, b->position);
}

static bool is_of_use(const struct demand *demand, const struct node *node)
{
    const struct shape *tried = NULL;

    for (int i = 0; i < demand->ready_count; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;

        if (shape != tried && node_admits(node, shape->rules) &&
            (!shape->accelerator || amounts_get(&node->facts.allocatable, shape->accelerator)))
            return true;
        tried = shape;
    }
    return false;
}

/* Every job on a node must end, so their times add up: few jobs beat many. */
static void consider(struct engine *engine, const struct demand *demand, struct heap *nodes,
                     struct node *node, int weight)
{
    const struct account *account = node ? &engine->cluster->ledger->accounts[node->id] : NULL;

    if (!account || account->job_holds == 0 || !is_of_use(demand, node))
        return;

    struct drainable *drainable = arena_alloc(engine->scratch, 1, sizeof(*drainable));

    drainable->node = node;
    drainable->position = topology_position(cluster_topology(engine->cluster), node->id);
    for (size_t i = 0; i < account->holds.count; i++) {
        if (hold_is_of_a_job(account->holds.items[i]))
            drainable->wait += weight * expected_rest(engine, account->holds.items[i]);
    }
    list_add(&nodes->items, drainable);
    engine->steps++;
}

/* Some booked nodes have their room already, and draining those would only move the bookings. */
static bool is_draining(const struct ledger *ledger, const struct node *node)
{
    const struct list *booked = &ledger->accounts[node->id].booked;
    const struct hold *first = booked->items[0];
    struct asker asker = {.gang = first->gang, .exclusive = first->exclusive};

    return (size_t)fit_slots(ledger, first->shape, node, asker) < booked->count;
}

static void consider_recent(struct engine *engine, const struct demand *demand, struct heap *nodes)
{
    const struct promise *promise = &engine->promise;
    const struct ledger *ledger = engine->cluster->ledger;

    for (size_t i = 0; i < promise->nodes.count; i++) {
        if (is_draining(ledger, promise->nodes.items[i]))
            consider(engine, demand, nodes, promise->nodes.items[i], WEIGHT_IF_DRAINING);
    }
    for (size_t id = recency_first(&ledger->freed, promise->freed_clock); id != RECENCY_END;
         id = recency_next(&ledger->freed, id, promise->freed_clock)) {
        if (ledger->accounts[id].booked.count == 0)
            consider(engine, demand, nodes, engine->cluster->nodes.items[id], WEIGHT_OTHERWISE);
    }
}

struct outlook drain_choose(struct engine *engine, const struct life *life,
                            const struct demand *demand)
{
    struct heap nodes = {.order = compare_waits};
    struct outlook outlook = {0};

    if (engine->promise.holder == life && engine->promise.start == TIME_NEVER) {
        consider_recent(engine, demand, &nodes);
        heap_arrange(&nodes);
        outlook = outlook_by_draining(engine, life, demand, &nodes);
    }
    if (!outlook.found) {
        nodes.items.count = 0;
        for (size_t id = 0; id < engine->cluster->nodes.count; id++)
            consider(engine, demand, &nodes, engine->cluster->nodes.items[id], WEIGHT_OTHERWISE);
        heap_arrange(&nodes);
        outlook = outlook_by_draining(engine, life, demand, &nodes);
    }
    list_free(&nodes.items);
    return outlook;
}
