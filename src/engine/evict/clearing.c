#include "engine/evict/clearing.h"

#include "base/timestamp.h"
#include "engine/evict/hunt.h"
#include "engine/evict/moves.h"
#include "engine/evict/rights.h"
#include "engine/evict/sentences.h"
#include "engine/life/life.h"
#include "engine/life/members.h"
#include "engine/reserve/outlook.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* A kubelet kills at a deletion's deadline, and the pod goes a little later. */
#define KUBELETS_LAG MINUTE

/* A claim rests only on the notices of earlier ones, or two could call each other's off in turn. */
static bool may_count_on(const struct hunter *hunter, const struct issuer *issuer)
{
    const struct life *own = hunter->life;
    const struct life *other = issuer->hunter;

    return issuer->reminder != hunter->reminder &&
           (!other || !other->record.claimed || !own->record.claimed || !own->berth.ticket ||
            other->berth.ticket < own->berth.ticket);
}

/* A claim that takes its queue above the share would void a reclaim for that queue. */
static bool would_void(const struct hunter *hunter, const struct life *victim)
{
    const struct life *other = victim->notice.issuer.hunter;

    return hunter->borrows && other && other->branch == hunter->life->branch &&
           victim->branch != other->branch;
}

static bool is_on_its_way_out(const struct engine *engine, const struct hunter *hunter,
                              const struct hold *hold)
{
    const struct pod *pod = hold->pod;
    const struct life *life = hold->gang ? hold->gang->life : NULL;

    if (hold->kind == HOLD_TERMINATING) {
        int64_t wait = pod->facts.gone_by - engine->now;

        return wait > (hunter->has_claim ? -KUBELETS_LAG : 0) && !members_lingers(engine, pod);
    }
    if (hold->kind != HOLD_BOUND || !life)
        return false;
    /* Its owner's controller may be down, so that nobody ever deletes it. */
    if (pod->eviction_asked)
        return engine->now < berth_end_of_claim(engine, life->evicted_at);
    return pod->doomed && may_count_on(hunter, &life->notice.issuer) && !would_void(hunter, life);
}

/* Removing a hold moves the last one, which has been looked at, to its place. */
static void lift_leaving(struct engine *engine, const struct hunter *hunter)
{
    struct ledger *ledger = engine->cluster->ledger;

    engine->steps += (int64_t)ledger->entry_count;
    for (size_t i = ledger->entry_count; i > 0; i--) {
        if (is_on_its_way_out(engine, hunter, ledger->entries[i - 1].hold))
            ledger_remove(ledger, ledger->entries[i - 1].hold);
    }
}

/* A filler that may be preempted as well is there only as a filler. */
static void drop_doubles(const struct life *hunter, struct list *victims, size_t fillers)
{
    size_t count = victims->count;

    victims->count = fillers;
    for (size_t i = fillers; i < count; i++) {
        const struct victim *victim = victims->items[i];

        if (!victim->is_whole || !outlook_is_filler(victim->flock->life, hunter))
            victims->items[victims->count++] = victims->items[i];
    }
}

/* Returns whether the way would fit without `victims` and all that some limit protects. */
static bool limits_are_in_the_way(struct toll *toll, const struct life *hunter,
                                  const struct way *way, struct list *victims)
{
    struct engine *engine = toll->engine;
    struct demand demand = way->demand;
    size_t mark = ledger_mark(engine->cluster->ledger);

    demand.request.any_will_do = true;
    rights_but_for_limits(toll, hunter, way, victims);
    victims_remove(engine, victims->items, victims->count);

    bool fits = choose_if(engine, &demand).answer.verdict != VERDICT_NO;

    ledger_undo(engine->cluster->ledger, mark);
    return fits;
}

static bool stops_a_gang(const struct list *victims)
{
    for (size_t i = 0; i < victims->count; i++) {
        const struct victim *victim = victims->items[i];

        if (victim->is_whole && victim->loss.pods > 0 && victim->tier != TIER_FIRST)
            return true;
    }
    return false;
}

/* A gang has one notice at a time, so one that is shrinking for another is no victim yet. Returns
 * whether the cheapest set has such a gang, which is then worth waiting for. */
static bool is_cheaper_later(struct toll *toll, const struct life *hunter, const struct way *way,
                             struct list *victims)
{
    size_t count = victims->count;
    struct list chosen = {0};
    bool is_cheaper = false;

    rights_once_shrunk(toll, hunter, way, victims);
    if (victims->count > count &&
        hunt_cheapest(toll, &way->demand, way->choice.lack.kind != LACK_NONE, victims, &chosen)) {
        for (size_t i = 0; i < chosen.count; i++)
            is_cheaper |= ((const struct victim *)chosen.items[i])->flock->is_shrinking;
    }
    list_free(&chosen);
    return is_cheaper;
}

static void adopt(struct engine *engine, const struct life *hunter, const struct list *chosen,
                  struct clearing *clearing)
{
    size_t mark = ledger_mark(engine->cluster->ledger);

    victims_remove(engine, chosen->items, chosen->count);
    clearing->choice = choose_if(engine, &clearing->way->demand);
    clearing->found = clearing->choice.answer.verdict == VERDICT_FITS;
    ledger_undo(engine->cluster->ledger, mark);
    clearing->sentences = sentences_pass(engine, hunter, chosen, &clearing->count);
}

static void preempt(struct toll *toll, const struct hunter *hunter, struct clearing *clearing)
{
    struct engine *engine = toll->engine;
    const struct way *way = clearing->way;
    const char *restraint = toll->restraint;
    struct list victims = {0};
    struct list chosen = {0};

    if (hunter->has_claim) { /* As a rule, its victims are on their way out already. */
        clearing->choice = choose_if(engine, &way->demand);
        clearing->found = clearing->choice.answer.verdict == VERDICT_FITS;
        if (clearing->found)
            return;
    }
    if (hunter->is_first &&
        (way_wants_room(way) || hunter->has_claim || hunter->life == engine->promise.holder))
        rights_to_fillers(toll, hunter->life, &victims);

    size_t fillers = victims.count;

    rights_to_preempt(toll, hunter->life, way, &victims);
    if (fillers > 0)
        drop_doubles(hunter->life, &victims, fillers);
    if ((victims.count > 0 || way->demand.terms.window) &&
        hunt_cheapest(toll, &way->demand, way->choice.lack.kind != LACK_NONE, &victims, &chosen)) {
        if (!hunter->has_claim && stops_a_gang(&chosen) &&
            is_cheaper_later(toll, hunter->life, way, &victims))
            toll->restraint =
                "the gang that is cheapest to evict must first checkpoint for another";
        else
            adopt(engine, hunter->life, &chosen, clearing);
    } else if (toll->restraint != restraint &&
               !limits_are_in_the_way(toll, hunter->life, way, &victims)) {
        toll->restraint = restraint;
    }
    list_free(&victims);
    list_free(&chosen);
}

static bool borrows(struct engine *engine, const struct demand *demand)
{
    struct bill bill = bill_make(engine, demand, demand->ready, demand->need);

    return bill_borrows(engine, &bill);
}

struct clearing clearing_find(struct engine *engine, struct hunter hunter, const struct bid *bid)
{
    struct ledger *ledger = engine->cluster->ledger;
    size_t mark = ledger_mark(ledger);
    struct toll toll = toll_open(engine, hunter.reminder);
    struct clearing clearing = {0};
    const struct way *end = bid->won ? bid->won : bid->ways + bid->count;

    if (hunter.is_first && engine->now < life_rests_until(hunter.life)) {
        hunter.is_first = false;
        toll.eases_at = life_rests_until(hunter.life);
    }
    seats_lift(&hunter.life->seats, engine->cluster);
    berth_lift(engine, hunter.life);
    hunter.borrows =
        engine->noticed.count > 0 && bid->count > 0 && borrows(engine, &bid->ways[0].demand);
    lift_leaving(engine, &hunter);
    for (const struct way *way = bid->ways; way < end && !clearing.found; way++) {
        clearing = (struct clearing){.way = way};
        preempt(&toll, &hunter, &clearing);
    }
    for (const struct way *way = bid->ways; way < end && !clearing.found; way++) {
        clearing = (struct clearing){.way = rights_within_share(engine, way)};
        if (clearing.way)
            preempt(&toll, &hunter, &clearing);
    }
    for (const struct way *way = bid->ways; way < end && !clearing.found; way++) {
        clearing = (struct clearing){.way = way};
        if (hunter.is_first && !bid->won && (!way->choice.lack.kind || hunter.has_claim))
            moves_find(&toll, hunter.life, &clearing);
    }
    clearing.restraint = toll.restraint;
    clearing.eases_at = toll.eases_at;
    toll_close(&toll);
    ledger_undo(ledger, mark);
    return clearing;
}

static bool has_new_victims(const struct hunter *hunter, const struct clearing *clearing)
{
    for (size_t i = 0; i < clearing->count; i++) {
        if (clearing->sentences[i].life->notice.issuer.reminder != hunter->reminder)
            return true;
    }
    return false;
}

void clearing_carry_out(struct engine *engine, struct hunter hunter,
                        const struct clearing *clearing)
{
    struct issuer issuer = {.reminder = hunter.reminder, .hunter = hunter.life};

    hunter.life->record.owns_room |= clearing->count > 0;
    life_save(engine, hunter.life);
    if (has_new_victims(&hunter, clearing)) {
        engine_act(engine, (struct action){
                               .kind = ACTION_PREEMPTS,
                               .gang = hunter.life->gang,
                               .cause = clearing->sentences[0].stop.cause,
                               .message = sentences_describe(clearing->sentences, clearing->count,
                                                             engine->arena),
                           });
    }
    notices_serve(engine, issuer, clearing->sentences, clearing->count);
}
