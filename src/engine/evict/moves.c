#include "engine/evict/moves.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/evict/hunt.h"
#include "engine/evict/rights.h"
#include "engine/evict/sentences.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* So many kinds of gang may turn out to have nowhere to go before the hunt is given up. */
enum {
    ATTEMPTS_MAX = 16
};

static int compare_largest_first(const void *first, const void *second)
{
    const struct victim *a = first;
    const struct victim *b = second;
    int order = compare64(shape_gpus(b->holds[0]->shape), shape_gpus(a->holds[0]->shape));

    return order ? order : victim_compare(b, a);
}

const struct victim *moves_place(struct engine *engine, struct list *movers,
                                 struct move_terms terms, struct sentence *sentences)
{
    list_sort(movers, compare_largest_first);
    for (size_t i = 0; i < movers->count; i++) {
        const struct victim *mover = movers->items[i];
        struct life *life = mover->flock->life;
        struct roster roster = roster_take(life, engine->now);
        struct demand demand = demand_make(engine, life, &roster, FOR_MOVE);

        demand.request.shunned = terms.shunned;
        demand.request.access.heeds_bookings = terms.heeds_bookings;

        struct bid bid = demand.obstacle.reason ? (struct bid){0} : bid_make(engine, &demand);

        if (!bid.won)
            return mover;
        choice_suppose(engine, &demand, &bid.won->choice);
        sentences[i] = sentence_to_move(engine, life, &bid.won->choice, terms.purpose);
    }
    return NULL;
}

static bool is_alike(const struct victim *a, const struct victim *b)
{
    return a->hold_count == b->hold_count && a->holds[0]->shape == b->holds[0]->shape &&
           gang_rules_equal(&a->flock->life->gang->facts.rules, &b->flock->life->gang->facts.rules);
}

static void drop_alike(struct list *victims, const struct victim *stuck)
{
    for (size_t i = victims->count; i > 0; i--) {
        if (is_alike(victims->items[i - 1], stuck))
            list_swap_out(victims, i - 1);
    }
}

/* Returns the mover that has nowhere to go, if that is why the clearing is not found. */
static const struct victim *try_movers(struct engine *engine, const struct life *hunter,
                                       struct list *movers, struct clearing *clearing)
{
    const struct gang_facts *facts = &hunter->gang->facts;
    const struct demand *demand = &clearing->way->demand;
    size_t mark = ledger_mark(engine->cluster->ledger);
    const struct victim *stuck = NULL;
    struct move_terms terms = {
        .heeds_bookings =
            engine->promise.holder != hunter && promise_is_before(engine, &demand->terms),
        .purpose =
            arena_printf(engine->scratch, "to make room for %s/%s", facts->namespace, facts->name),
    };

    victims_remove(engine, movers->items, movers->count);
    clearing->choice = choose_if(engine, demand);
    if (clearing->choice.answer.verdict == VERDICT_FITS) {
        choice_suppose(engine, demand, &clearing->choice);
        clearing->count = movers->count;
        clearing->sentences = arena_alloc(engine->scratch, movers->count, sizeof(struct sentence));
        stuck = moves_place(engine, movers, terms, clearing->sentences);
        clearing->found = !stuck;
    }
    for (size_t i = 0; clearing->found && i < clearing->count; i++)
        clearing->sentences[i].stop.beneficiary = hunter->gang;
    ledger_undo(engine->cluster->ledger, mark);
    return stuck;
}

void moves_find(struct toll *toll, const struct life *hunter, struct clearing *clearing)
{
    struct engine *engine = toll->engine;
    const struct demand *demand = &clearing->way->demand;
    const struct amount *size = &demand->terms.size;
    struct list victims = {0};
    struct list movers = {0};

    if (ledger_spare(engine->cluster->ledger, size->resource) < size->value)
        return;
    for (size_t i = 0; i < engine->movables.count; i++) {
        struct life *life = engine->movables.items[i];
        struct warrant warrant = {.cause = CAUSE_DEFRAGMENTATION, .tier = life->standing.priority};

        if (life != hunter && rights_to_move(toll, life))
            victims_of(engine, life, warrant, false, toll->issuer, &victims);
    }
    for (int attempt = 0; attempt < ATTEMPTS_MAX && victims.count > 0; attempt++) {
        const struct victim *stuck = hunt_cheapest(toll, demand, false, &victims, &movers)
                                         ? try_movers(engine, hunter, &movers, clearing)
                                         : NULL;

        if (!stuck)
            break;
        drop_alike(&victims, stuck);
    }
    list_free(&victims);
    list_free(&movers);
}
