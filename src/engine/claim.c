#include "engine/claim.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/bid.h"
#include "engine/evict/clearing.h"
#include "engine/evict/rights.h"
#include "engine/life/life.h"
#include "engine/life/stop.h"
#include "engine/state.h"
#include "engine/victims.h"
#include "model/cluster.h"
#include "model/ledger.h"

#define LONGEST_CLAIM (30 * MINUTE)
#define CLAIM_CHECK (5 * SECOND) /* A pod that misses its deletion deadline causes no event. */

static struct list leaving_holds(const struct engine *engine)
{
    const struct ledger *ledger = engine->cluster->ledger;
    struct list holds = {0};

    for (size_t i = 0; i < ledger->entry_count; i++) {
        if (victims_is_leaving(engine, ledger->entries[i].hold))
            list_add(&holds, ledger->entries[i].hold);
    }
    return holds;
}

/* A rival has its pods, lacks room as this gang does, and can be released. It must come later in
 * the order, unless this gang is one that cannot be released in its stead. */
static bool is_rival(struct engine *engine, const struct life *life, const struct roster *own,
                     const struct life *other)
{
    if (other == life || other->shortfall.claiming || own->bound == 0 ||
        (own->bare == 0 && life_compare(other, life) < 0))
        return false;

    struct roster roster = roster_take(other, engine->now);

    if (roster.bound == 0 || roster.bare > 0 || roster.preparing > 0 || roster.binding > 0)
        return false;

    struct demand demand = demand_make(engine, other, &roster, FOR_REPAIR);
    size_t mark = ledger_mark(engine->cluster->ledger);

    seats_lift(&other->seats, engine->cluster);

    bool is_blocked = demand.obstacle.reason == REASON_NONE &&
                      choose_if(engine, &demand).answer.verdict != VERDICT_FITS;

    ledger_undo(engine->cluster->ledger, mark);
    return is_blocked;
}

static struct choice choose_once_gone(struct engine *engine, const struct life *life,
                                      const struct demand *demand, const struct list *holds,
                                      struct list *rivals)
{
    struct ledger *ledger = engine->cluster->ledger;
    size_t mark = ledger_mark(ledger);

    seats_lift(&life->seats, engine->cluster);
    for (size_t i = 0; i < holds->count; i++)
        ledger_remove(ledger, holds->items[i]);

    struct choice choice = victims_choose(engine, demand, rivals);

    ledger_undo(ledger, mark);
    return choice;
}

/* Adds rivals, the last in order first, until the gang fits without them or there are no more. It
 * asks after each doubling, so that a few victims among many gangs cost only a few searches. */
static struct choice gather_rivals(struct engine *engine, const struct life *life,
                                   const struct demand *demand, const struct roster *roster,
                                   struct list *rivals)
{
    size_t count = engine->repairs.count;
    struct list others = {
        .items = arena_copy(engine->scratch, engine->repairs.items, count, sizeof(void *)),
        .count = count,
    };
    struct list holds = leaving_holds(engine);
    struct choice choice = {0};

    if (holds.count > 0)
        choice = choose_once_gone(engine, life, demand, &holds, rivals);
    list_sort(&others, life_compare);
    while (choice.answer.verdict != VERDICT_FITS && others.count > 0) {
        size_t before = rivals->count;

        while (others.count > 0 && rivals->count <= 2 * before) {
            struct life *other = list_pop(&others);

            if (is_rival(engine, life, roster, other))
                list_add(rivals, other);
        }
        list_sort(rivals, life_compare);
        if (rivals->count > before)
            choice = choose_once_gone(engine, life, demand, &holds, rivals);
    }
    list_free(&holds);
    return choice;
}

static void release_rivals(struct engine *engine, const struct life *life,
                           const struct list *rivals)
{
    const struct gang_facts *facts = &life->gang->facts;
    struct stop stop = {
        .why =
            arena_printf(engine->scratch,
                         "it was partly bound, and in the way of %s/%s, which is completed first",
                         facts->namespace, facts->name),
        .beneficiary = life->gang,
    };

    victims_stop(engine, rivals, stop);
}

static void stake(struct engine *engine, struct life *life, const struct choice *choice)
{
    seats_release(&life->seats, engine->cluster);
    for (int i = 0; i < choice->count; i++) {
        struct seat seat = {
            .node = choice->answer.nodes[i],
            .shape = choice->members[i].pod->facts.shape,
            .is_claim = true,
        };

        seats_keep(&life->seats, engine->cluster, life->gang, seat);
    }
    queues_charge(engine, life);
    life->shortfall.claiming = true;
    if (!life->shortfall.claimed_at)
        life->shortfall.claimed_at = engine->now;
    life_wake_by(engine, life, engine->now + CLAIM_CHECK);
}

void claim_drop(struct engine *engine, struct life *life)
{
    if (life->shortfall.claiming)
        seats_release(&life->seats, engine->cluster);
    life->shortfall.claiming = false;
}

/* Room that is on its way, and that of rivals, goes before any that must be preempted. */
static struct clearing clear_room(struct engine *engine, struct hunter hunter,
                                  const struct bid *bid, const struct roster *roster)
{
    struct list rivals = {0};
    struct clearing clearing = {
        .choice = gather_rivals(engine, hunter.life, &bid->ways[0].demand, roster, &rivals),
    };

    clearing.found = clearing.choice.answer.verdict == VERDICT_FITS;
    if (clearing.found)
        release_rivals(engine, hunter.life, &rivals);
    else if ((hunter.has_claim && hunter.life->record.owns_room) ||
             rights_are_conceivable(engine, &bid->ways[0].demand.terms))
        clearing = clearing_find(engine, hunter, bid);
    list_free(&rivals);
    return clearing;
}

/* A gang that has had others asked to checkpoint, or evicted, waits as long as any preemptor. */
static int64_t end_of_claim(const struct engine *engine, const struct life *life)
{
    int64_t begun = life->shortfall.claimed_at;

    return max64(begun + LONGEST_CLAIM,
                 life->record.owns_room ? berth_end_of_claim(engine, begun) : 0);
}

bool claim_room(struct engine *engine, struct life *life, const struct bid *bid,
                const struct roster *roster)
{
    struct shortfall *shortfall = &life->shortfall;
    struct hunter hunter = {
        .life = life, .reminder = &shortfall->changed, .has_claim = shortfall->claiming};
    struct clearing clearing = {0};

    if (!shortfall->claimed_at || engine->now < end_of_claim(engine, life))
        clearing = clear_room(engine, hunter, bid, roster);
    if (!clearing.found) {
        claim_drop(engine, life);
        return false;
    }
    stake(engine, life, &clearing.choice);
    clearing_carry_out(engine, hunter, &clearing);
    return true;
}
