#include "engine/evict/hunt.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/evict/company.h"
#include "engine/evict/cull.h"
#include "engine/evict/exact.h"
#include "engine/evict/prices.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

enum {
    HUNT_STEPS = 20000000
};

bool hunt_is_spent(const struct hunt *hunt)
{
    return hunt->engine->steps > hunt->step_limit;
}

/* A hunt makes thousands of searches, so each gets a scratch arena of its own. */
bool hunt_fits_without(struct hunt *hunt, void *const *victims, size_t count)
{
    struct engine *engine = hunt->engine;
    struct arena *scratch = engine->scratch;
    size_t mark = ledger_mark(engine->cluster->ledger);

    victims_remove(engine, victims, count);
    engine->scratch = hunt->arena;
    engine->steps += hunt->demand.need;

    bool fits = choose_if(engine, &hunt->demand).answer.verdict == VERDICT_FITS;

    engine->scratch = scratch;
    arena_reset(hunt->arena);
    ledger_undo(engine->cluster->ledger, mark);
    return fits;
}

void hunt_offer(struct hunt *hunt, const struct list *set)
{
    struct loss loss = {0};
    size_t paid = 0;

    for (size_t i = 0; i < set->count; i++)
        loss = loss_add(loss, ((const struct victim *)set->items[i])->loss);
    if (hunt->found && loss_compare(loss, hunt->loss) >= 0)
        return;
    while (paid < set->count && toll_pay(hunt->toll, set->items[paid]))
        paid++;
    if (paid == set->count && toll_is_within_caps(hunt->toll)) {
        hunt->found = true;
        hunt->loss = loss;
        hunt->best.count = 0;
        for (size_t i = 0; i < set->count; i++)
            list_add(&hunt->best, set->items[i]);
    }
    while (paid > 0)
        toll_refund(hunt->toll, set->items[--paid]);
}

static void try_prices(struct hunt *hunt, const struct list *victims, enum pricing pricing,
                       struct list *promising)
{
    struct lineups orders = prices_order(hunt, victims, pricing);

    for (int i = 0; i < orders.count; i++)
        cull(hunt, &orders.items[i], victims);
    if (promising && orders.count > 0)
        *promising = orders.items[0].victims;
}

static bool some_span_nodes(const struct list *victims)
{
    for (size_t i = 0; i < victims->count; i++) {
        if (((const struct victim *)victims->items[i])->hold_count > 1)
            return true;
    }
    return false;
}

static void hunt_in_tier(struct hunt *hunt, struct list victims, bool lacks_quota)
{
    struct list promising = {0};

    victims.items = arena_copy(hunt->engine->scratch, victims.items, victims.count, sizeof(void *));
    list_sort(&victims, victim_compare);
    try_prices(hunt, &victims, PRICING_SHARED, &promising);
    if (some_span_nodes(&victims))
        try_prices(hunt, &victims, PRICING_FULL, NULL);
    if (!hunt->found)
        try_prices(hunt, &victims, PRICING_BY_COUNT, NULL);
    if (!hunt->found || lacks_quota)
        cull(hunt, &(struct lineup){0}, &victims);
    exact_search(hunt, &promising, &victims);
}

static int compare_tiers(const void *a, const void *b)
{
    return compare64(((const struct victim *)a)->tier, ((const struct victim *)b)->tier);
}

/* Sorts the victims by tier, and returns where each tier ends. */
static size_t *find_tiers(struct arena *arena, struct list *victims, size_t *count)
{
    size_t *ends = arena_alloc(arena, victims->count, sizeof(*ends));

    list_sort(victims, compare_tiers);
    *count = 0;
    for (size_t i = 1; i <= victims->count; i++) {
        if (i == victims->count || compare_tiers(victims->items[i - 1], victims->items[i]) != 0)
            ends[(*count)++] = i;
    }
    return ends;
}

/* Leaves out the victims that the toll forbids even alone. */
static void drop_forbidden(struct toll *toll, struct list *victims)
{
    size_t count = victims->count;

    victims->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (toll_pay(toll, victims->items[i])) {
            toll_refund(toll, victims->items[i]);
            victims->items[victims->count++] = victims->items[i];
        }
    }
}

static void hunt_by_tiers(struct hunt *hunt, struct list *victims, bool lacks_quota)
{
    size_t count = 0;
    const size_t *ends = find_tiers(hunt->engine->scratch, victims, &count);
    size_t low = 0;

    for (size_t high = count; low < high;) {
        size_t middle = (low + high - 1) / 2;

        if (hunt_fits_without(hunt, victims->items, ends[middle]))
            high = middle;
        else
            low = middle + 1;
    }
    /* The toll may forbid every set of the lowest tier that has the room. */
    for (; low < count && !hunt->found && !hunt_is_spent(hunt); low++)
        hunt_in_tier(hunt, (struct list){.items = victims->items, .count = ends[low]}, lacks_quota);
}

static int64_t top_tier(const struct list *victims)
{
    int64_t top = TIER_FIRST;

    for (size_t i = 0; i < victims->count; i++)
        top = max64(top, ((const struct victim *)victims->items[i])->tier);
    return top;
}

static bool is_cheaper(const struct hunt *a, const struct hunt *b)
{
    int order = compare64(top_tier(&a->best), top_tier(&b->best));

    return a->found && (!b->found || (order ? order : loss_compare(a->loss, b->loss)) < 0);
}

/* More victims make more room, unless the demand must be beside one of them. */
static void hunt_sparing_company(struct hunt *hunt, const struct list *victims, bool lacks_quota)
{
    struct list others = company_leave_out(hunt->engine, &hunt->demand, victims);
    struct hunt sparing = *hunt;

    if (others.count == victims->count)
        return;
    sparing.found = false;
    sparing.best = (struct list){0};
    hunt_by_tiers(&sparing, &others, lacks_quota);
    if (is_cheaper(&sparing, hunt)) {
        list_free(&hunt->best);
        *hunt = sparing;
    } else {
        list_free(&sparing.best);
    }
}

bool hunt_cheapest(struct toll *toll, const struct demand *demand, bool lacks_quota,
                   struct list *victims, struct list *chosen)
{
    struct hunt hunt = {
        .engine = toll->engine,
        .demand = *demand,
        .toll = toll,
        .arena = arena_create(),
        .step_limit = toll->engine->steps + HUNT_STEPS,
        .best = *chosen,
    };

    hunt.demand.request.any_will_do = true;
    hunt.best.count = 0;
    hunt.found = hunt_fits_without(&hunt, NULL, 0);
    if (!hunt.found) {
        drop_forbidden(toll, victims);
        for (size_t i = 0; i < victims->count; i++)
            ((struct victim *)victims->items[i])->mark = 0;
        hunt_by_tiers(&hunt, victims, lacks_quota);
        hunt_sparing_company(&hunt, victims, lacks_quota);
    }
    arena_destroy(hunt.arena);
    *chosen = hunt.best;
    return hunt.found;
}
