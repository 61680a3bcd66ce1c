#include "engine/bid.h"

#include "base/arena.h"
#include "engine/life/life.h"
#include "engine/quota/flavors.h"
#include "engine/quota/tree.h"
#include "engine/state.h"

static bool is_second_best(struct engine *engine, const struct way *way)
{
    const struct branch *branch = way->demand.terms.branch;

    if (!branch || !branch->facts.flavoring.shuns_borrowing)
        return false;

    struct bill bill = bill_make(engine, &way->demand, way->choice.members, way->choice.count);

    return bill_borrows(engine, &bill);
}

static struct bid bid_for(struct engine *engine, const struct demand *demand, int need)
{
    struct menu menu = menu_make(engine, demand->request.gang->life, demand);
    struct bid bid = {.ways = arena_alloc(engine->scratch, menu.count, sizeof(*bid.ways))};

    while (bid.count < menu.count) {
        struct way *way = &bid.ways[bid.count];

        way->index = bid.count++;
        way->demand = menu_variant(engine, &menu, way->index);
        way->choice = choose_now(engine, &way->demand, need);
        if (way->choice.answer.verdict != VERDICT_FITS)
            continue;
        if (!is_second_best(engine, way)) {
            bid.won = way;
            break;
        }
        bid.won = bid.won ? bid.won : way;
    }
    return bid;
}

struct bid bid_make(struct engine *engine, const struct demand *demand)
{
    return bid_for(engine, demand, demand->need);
}

struct bid bid_for_most(struct engine *engine, const struct demand *demand)
{
    struct bid best = bid_make(engine, demand);
    int too_many = demand->ready_count + 1;

    for (int next = demand->ready_count; best.won && next > best.won->choice.count;
         next = (best.won->choice.count + too_many) / 2) {
        struct bid bid = bid_for(engine, demand, next);

        if (bid.won)
            best = bid;
        else
            too_many = next;
    }
    return best;
}

struct bid bid_near(struct engine *engine, const struct demand *demand, const struct list *haunts)
{
    struct demand homing = *demand;

    homing.request.haunts = haunts;

    struct bid bid = bid_make(engine, &homing);

    for (int i = 0; i < bid.count; i++)
        bid.ways[i].demand.request.haunts = NULL;
    return bid.won || haunts->count == 0 ? bid : bid_make(engine, demand);
}

bool way_wants_room(const struct way *way)
{
    return way->choice.lack.kind == LACK_NONE || way->choice.lack.passes;
}

bool bid_wants_room(const struct bid *bid)
{
    for (int i = 0; i < bid->count; i++) {
        if (way_wants_room(&bid->ways[i]))
            return true;
    }
    return false;
}
