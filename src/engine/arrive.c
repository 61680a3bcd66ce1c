#include "engine/arrive.h"

#include "base/arena.h"
#include "engine/bid.h"
#include "engine/grow.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

void arrive_start(struct engine *engine, struct life *life, const struct bid *bid)
{
    const struct way *way = bid->won;

    if (!way->demand.is_outline) {
        commit_reserve(engine, life, &way->choice);
        grow_later(engine, life);
        return;
    }
    berth_grant(engine, life, &way->choice, terms_end(&way->demand.terms, engine->now));
    review_berthed(engine, life);
}

static void give_up(struct engine *engine, struct life *life, const char *why)
{
    berth_revoke(engine, life, why);
    review(engine, life);
}

/* These pass by themselves, or are the very thing that a grant waits for. */
static bool is_passing(enum reason reason)
{
    return reason == REASON_WAITING_FOR_PODS || reason == REASON_SCHEDULING_GATED ||
           reason == REASON_BACKING_OFF || reason == REASON_VOLUME_UNAVAILABLE;
}

static struct bid bid_in_berth(struct engine *engine, const struct life *life,
                               const struct demand *demand)
{
    struct list haunts = berth_haunts(life);
    size_t mark = ledger_mark(engine->cluster->ledger);

    berth_lift(engine, life);

    struct bid bid =
        demand->is_outline ? bid_for_most(engine, demand) : bid_near(engine, demand, &haunts);

    ledger_undo(engine->cluster->ledger, mark);
    list_free(&haunts);
    return bid;
}

/* Bookings may lie over its berth, and do not count there. Those elsewhere keep it off their
 * nodes. */
static struct list nodes_to_shun(const struct engine *engine, const struct life *life,
                                 const struct terms *terms)
{
    const struct list *booked = &engine->promise.nodes;
    struct list nodes = {0};

    for (size_t i = 0; i < life->shunned.count; i++)
        list_add(&nodes, life->shunned.items[i]);
    if (life->berth.count == 0 || terms->window || !promise_is_before(engine, terms))
        return nodes;

    bool *is_own = arena_alloc(engine->scratch, engine->cluster->nodes.count, sizeof(*is_own));

    for (size_t i = 0; i < life->berth.count; i++)
        is_own[life->berth.places[i].hold->node->id] = true;
    for (size_t i = 0; i < booked->count; i++) {
        if (!is_own[((const struct node *)booked->items[i])->id])
            list_add(&nodes, booked->items[i]);
    }
    return nodes;
}

static void take_up(struct engine *engine, struct life *life, struct demand demand, bool is_due)
{
    struct list shunned = nodes_to_shun(engine, life, &demand.terms);

    /* Its share is paid for, and those of its queue that came since are the ones that borrow. */
    if (life->record.claimed && life->berth.count > 0 && !notices_are_pending(engine, life))
        demand.terms.must_own = false;
    demand.request.shunned = &shunned;
    demand.request.access.heeds_bookings = false;

    struct bid bid = bid_in_berth(engine, life, &demand);

    if (bid.won) {
        arrive_start(engine, life, &bid);
    } else if (!is_due) {
        life->berth.is_blocked = true;
        life->berth.freed_clock = engine->cluster->ledger->freed.clock;
    } else if (!preempt_in_berth(engine, life, &bid)) {
        give_up(engine, life, "the room that was held for it is no longer there");
    }
    list_free(&shunned);
}

static void serve(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);
    struct demand demand = demand_make(engine, life, &roster, FOR_ADMISSION);
    bool only_waits_for_pods = !life->record.claimed && life->berth.count > 0;
    bool is_due = life->berth.is_due;

    life->berth.is_due = false;
    life->berth.is_blocked = false;
    if (demand.obstacle.reason != REASON_NONE) {
        if (!is_passing(demand.obstacle.reason) || !berth_is_granted(engine, life) ||
            life->gang->facts.closed)
            give_up(engine, life, demand.obstacle.message);
    } else if (!demand.is_outline && life->berth.count > 0 && !berth_covers(life, &demand)) {
        give_up(engine, life, "its pods ask for more than it was let in with");
    } else if (!demand.is_outline || !only_waits_for_pods) {
        take_up(engine, life, demand, is_due);
    }
}

static bool has_news(const struct engine *engine, const struct berth *berth)
{
    return berth->is_due ||
           (berth->is_blocked && berth->freed_clock != engine->cluster->ledger->freed.clock);
}

void arrive_gangs(struct engine *engine)
{
    struct list lives = {0};

    for (size_t i = 0; i < engine->berthed.count; i++) {
        struct life *life = engine->berthed.items[i];

        if (has_news(engine, &life->berth))
            list_add(&lives, life);
    }
    list_sort(&lives, life_compare);
    for (size_t i = 0; i < lives.count && !engine->plan.unfinished; i++) {
        struct life *life = lives.items[i];

        if (life->berth.is_listed)
            serve(engine, life);
        arena_reset(engine->scratch);
        engine->plan.unfinished = engine_must_yield(engine);
    }
    list_free(&lives);
}
