#include "engine/evict/prices.h"

#include <math.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/topology.h"

/* A GPU, a pod and a rank, in GPU-milliseconds: so little that they only break ties. */
#define GPU_PRICE 1e-3
#define POD_PRICE 1e-6
#define RANK_PRICE 1e-11

/* One hold of a victim. Those on a node are chained, the cheapest room first. */
struct tenancy {
    struct victim *victim;
    const struct hold *hold;
    double price;
    double rate; /* For each unit that it frees of the resource that counts most. */
    struct tenancy *next;
};

/* Room for some more pods on one node, once the lots before it there are taken. */
struct lot {
    int domain;
    size_t index; /* In the order of the nodes. */
    int slots;
    double price;
    double rate; /* For each slot; no less than that of the lots before it. */
    const struct tenancy *first;
    int count;
};

struct market {
    struct engine *engine;
    const struct demand *demand;
    const struct topology *topology;
    const struct shape *shape;
    const char *resource;
    int wanted;
    struct tenancy **tenancies; /* By node id. */
    struct map label_domains;   /* A fence label's value to the first node that has it. */
    int64_t *left;              /* By the shape's requests, on the node at hand. */
    struct lot *lots;
    size_t lot_count;
};

static void choose_shape(struct market *market)
{
    const struct demand *demand = market->demand;
    int64_t largest = 0;

    market->resource = demand->terms.size.resource;
    market->shape = demand->ready[0].pod->facts.shape;
    for (int i = 0; i < demand->need; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;
        int64_t size = amounts_get(&shape->requests, market->resource);

        market->wanted += size > 0;
        market->shape = size > largest ? shape : market->shape;
        largest = max64(largest, size);
    }
}

static void add_tenancy(struct market *market, struct tenancy *tenancy)
{
    struct tenancy **link = &market->tenancies[tenancy->hold->node->id];
    int64_t freed = amounts_get(&tenancy->hold->shape->requests, market->resource);

    tenancy->rate = freed ? tenancy->price / (double)freed : INFINITY;
    while (*link && (*link)->rate <= tenancy->rate)
        link = &(*link)->next;
    tenancy->next = *link;
    *link = tenancy;
}

static size_t add_tenancies(struct market *market, struct victim *victim, enum pricing pricing)
{
    const struct loss *loss = &victim->loss;
    struct tenancy *all = arena_alloc(market->engine->scratch, victim->hold_count, sizeof(*all));
    double price = (double)loss->work + (double)loss->gpus * GPU_PRICE +
                   (double)loss->pods * POD_PRICE + victim->rank * RANK_PRICE;

    if (pricing == PRICING_BY_COUNT)
        price = 1;
    if (pricing != PRICING_FULL)
        price /= victim->hold_count;
    for (int i = 0; i < victim->hold_count; i++) {
        all[i] = (struct tenancy){.victim = victim, .hold = victim->holds[i], .price = price};
        add_tenancy(market, &all[i]);
    }
    return (size_t)victim->hold_count;
}

/* Returns the node's domain at the narrowest level that binds the demand, or -1 if it has none. */
static int domain_of(struct market *market, int position)
{
    const struct layout *layout = &market->demand->request.layout;
    struct node *node = market->topology->nodes[position];
    int level = CLUSTER_LEVEL;

    if (layout->fence_label) {
        const char *value = labels_get(&node->facts.labels, layout->fence_label);

        if (value && !map_get(&market->label_domains, value))
            map_put(&market->label_domains, value, node);
        return value ? (int)((const struct node *)map_get(&market->label_domains, value))->id : -1;
    }
    for (int i = 0; i < layout->fence_count; i++)
        level = (int)max64(level, layout->fences[i]);
    return market->topology->levels[level].domain_at[position];
}

static bool is_of_use(const struct market *market, int position)
{
    const struct request *request = &market->demand->request;
    const struct node *node = market->topology->nodes[position];
    int pin = request->layout.pin_level;

    return node_admits(node, market->shape->rules) && !(node->windows & request->access.barred) &&
           !(~node->windows & request->access.confined) &&
           (pin == NO_LEVEL || text_compare(topology_domain(market->topology, pin, position)->name,
                                            request->layout.pin_domain) == 0);
}

/* Frees a hold's room, if there is one, and returns how many pods fit on the node at hand. */
static int slots_without(struct market *market, const struct hold *hold)
{
    const struct amounts *requests = &market->shape->requests;
    int64_t slots = market->wanted;

    for (size_t i = 0; i < requests->count; i++) {
        int64_t freed = hold ? amounts_get(&hold->shape->requests, requests->items[i].resource) : 0;

        market->left[i] = add_saturating(market->left[i], freed);
        slots = min64(slots, max64(0, market->left[i]) / requests->items[i].value);
    }
    return (int)slots;
}

/* A pod of a gang's surplus is there twice, alone and with its gang, and frees its room once. */
static void drop_doubles(struct tenancy *first)
{
    for (; first; first = first->next) {
        for (struct tenancy **link = &first->next; *link;) {
            if ((*link)->hold == first->hold)
                *link = (*link)->next;
            else
                link = &(*link)->next;
        }
    }
}

static void add_lot(struct market *market, struct lot lot)
{
    lot.index = market->lot_count;
    market->lots[market->lot_count++] = lot;
}

static void add_lots(struct market *market, const struct node *node, int domain)
{
    const struct ledger *ledger = market->engine->cluster->ledger;
    const struct amounts *requests = &market->shape->requests;
    struct lot lot = {.domain = domain, .first = market->tenancies[node->id]};

    drop_doubles(market->tenancies[node->id]);
    for (size_t i = 0; i < requests->count; i++)
        market->left[i] = ledger_free(ledger, node, requests->items[i].resource);

    int slots = slots_without(market, NULL);

    if (slots > 0)
        add_lot(market, (struct lot){.domain = domain, .slots = slots});
    for (const struct tenancy *next = lot.first; next; next = next->next) {
        lot.count++;
        lot.price += next->price;
        lot.slots = slots_without(market, next->hold) - slots;
        if (lot.slots == 0)
            continue;
        slots += lot.slots;
        lot.rate = fmax(lot.rate, lot.price / lot.slots);
        add_lot(market, lot);
        lot = (struct lot){.domain = domain, .rate = lot.rate, .first = next->next};
    }
}

static int compare_lots(const void *first, const void *second)
{
    const struct lot *a = first;
    const struct lot *b = second;

    if (a->domain != b->domain)
        return compare64(a->domain, b->domain);
    if (a->rate != b->rate)
        return a->rate < b->rate ? -1 : 1;
    return compare64((int64_t)a->index, (int64_t)b->index);
}

static void survey(struct market *market)
{
    const struct request *request = &market->demand->request;
    int home = request->anchor_count > 0
                   ? topology_position(market->topology, request->anchors[0].node->id)
                   : -1;
    int only = home >= 0 ? domain_of(market, home) : -1;

    for (int position = 0; position < market->topology->node_count; position++) {
        int domain = is_of_use(market, position) ? domain_of(market, position) : -1;

        if (domain >= 0 && (only < 0 || domain == only))
            add_lots(market, market->topology->nodes[position], domain);
    }
    qsort(market->lots, market->lot_count, sizeof(*market->lots), compare_lots);
    map_clear(&market->label_domains, NULL);
}

/* The lots of one domain. */
struct stall {
    const struct lot *lots;
    size_t count;
    size_t enough;
    double price; /* Of that many; INFINITY if all do not suffice. */
};

static struct stall stall_at(const struct market *market, size_t first)
{
    struct stall stall = {.lots = &market->lots[first]};
    int slots = 0;

    for (; first + stall.count < market->lot_count &&
           stall.lots[stall.count].domain == stall.lots[0].domain;
         stall.count++) {
        if (slots >= market->wanted)
            continue;
        slots += stall.lots[stall.count].slots;
        stall.price += stall.lots[stall.count].price;
        stall.enough++;
    }
    if (slots < market->wanted)
        stall.price = INFINITY;
    return stall;
}

static struct lineup order_of(struct market *market, const struct stall *stall)
{
    struct lineup order = {0};
    size_t total = 0;

    for (size_t i = 0; i < stall->count; i++)
        total += (size_t)stall->lots[i].count;
    order.victims.items = arena_alloc(market->engine->scratch, total, sizeof(void *));
    for (size_t i = 0; i < stall->count; i++) {
        const struct tenancy *tenancy = stall->lots[i].first;

        for (int n = 0; n < stall->lots[i].count; n++, tenancy = tenancy->next)
            order.victims.items[order.victims.count++] = tenancy->victim;
        if (i < stall->enough)
            order.enough = order.victims.count;
    }
    return order;
}

static struct lineups cheapest_stalls(struct market *market)
{
    struct stall best[LINEUPS_MAX + 1];
    struct lineups orders = {0};

    for (size_t first = 0; first < market->lot_count;) {
        struct stall stall = stall_at(market, first);
        int place = orders.count;

        for (; place > 0 && stall.price < best[place - 1].price; place--)
            best[place] = best[place - 1];
        best[place] = stall;
        orders.count += orders.count < LINEUPS_MAX;
        first += stall.count;
    }
    for (int i = 0; i < orders.count; i++)
        orders.items[i] = order_of(market, &best[i]);
    return orders;
}

struct lineups prices_order(struct hunt *hunt, const struct list *victims, enum pricing pricing)
{
    struct engine *engine = hunt->engine;
    size_t nodes = engine->cluster->nodes.count;
    size_t holds = 0;
    struct market market = {
        .engine = engine,
        .demand = &hunt->demand,
        .topology = cluster_topology(engine->cluster),
        .tenancies = arena_alloc(engine->scratch, nodes, sizeof(void *)),
    };

    choose_shape(&market);
    for (size_t i = 0; i < victims->count; i++)
        holds += add_tenancies(&market, victims->items[i], pricing);
    market.left = arena_alloc(engine->scratch, market.shape->requests.count, sizeof(*market.left));
    market.lots = arena_alloc(engine->scratch, nodes + holds, sizeof(*market.lots));
    engine->steps += (int64_t)(nodes + holds);
    survey(&market);
    return cheapest_stalls(&market);
}
