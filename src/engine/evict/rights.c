#include "engine/evict/rights.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/life/checkpoint.h"
#include "engine/life/life.h"
#include "engine/quota/shares.h"
#include "engine/quota/tree.h"
#include "engine/reserve/outlook.h"
#include "engine/state.h"
#include "model/ledger.h"
#include "model/pod.h"

/* Which gangs are looked for. */
enum scope {
    SCOPE_NOW,
    SCOPE_BUT_FOR_LIMITS,
    SCOPE_ONCE_SHRUNK,
};

struct claimant {
    struct toll *toll;
    const struct life *hunter;
    struct preemption_policy policy;
    struct bill bill; /* What it lacks comes first. */
    bool borrows;
    enum scope scope;
};

static struct preemption_policy policy_of(const struct branch *branch)
{
    return branch ? branch->facts.preemption : queue_facts_default().preemption;
}

static bool reaches(enum prey prey, int priority, int victims_priority)
{
    return prey == PREY_ANY || (prey != PREY_NONE && victims_priority < priority) ||
           (prey == PREY_LOWER_OR_NEWER && victims_priority == priority);
}

bool rights_are_conceivable(const struct engine *engine, const struct terms *terms)
{
    const struct life *lowest = heap_top(&engine->holders);
    const struct branch *branch = terms->branch;

    if (!lowest || terms->meek || engine->settings.preemption.victims == VICTIMS_NONE)
        return false;

    struct preemption_policy policy = policy_of(branch);
    int floor = lowest->standing.priority;

    if (reaches(policy.within, terms->priority, floor))
        return true;
    if (!branch || branch->workers == branch->tree->root->workers)
        return false;
    return reaches(policy.borrowing, terms->priority, floor) ||
           (reaches(policy.reclaim, terms->priority, floor) &&
            (policy.fair || !share_is_exceeded(branch, terms->size)));
}

static bool is_prey(enum prey prey, const struct life *hunter, const struct life *life)
{
    const struct standing *own = &hunter->standing;

    return reaches(prey, own->priority, life->standing.priority) &&
           (prey == PREY_ANY || life->standing.priority < own->priority ||
            life->standing.queued > own->queued);
}

static const struct purse *top_of(const struct purse *purse)
{
    while (purse->parent)
        purse = purse->parent;
    return purse;
}

static struct purse *purse_of_hold(const struct hold *hold, const struct purse *top)
{
    for (size_t i = 0; hold && hold->tab && i < hold->tab->count; i++) {
        struct purse *purse = hold->tab->purses[i];

        if (top_of(purse) == top && purse_price(purse, hold->shape) > 0)
            return purse;
    }
    return NULL;
}

/* Returns the gang's purse that draws on the same source as `wanted`, or NULL. */
static struct purse *purse_beside(const struct life *life, const struct purse *wanted)
{
    const struct purse *top = top_of(wanted);
    struct purse *purse = NULL;

    for (size_t i = 0; !purse && i < life->gang->pods.count; i++)
        purse = purse_of_hold(((const struct pod *)life->gang->pods.items[i])->hold, top);
    for (size_t i = 0; !purse && i < life->berth.count; i++)
        purse = purse_of_hold(life->berth.places[i].hold, top);
    for (size_t i = 0; !purse && i < life->seats.kept.count; i++)
        purse = purse_of_hold(life->seats.kept.items[i], top);
    return purse;
}

/* Returns how far above its share the other side must be to be further above it, by weight, than
 * the hunter's side would be. */
static int64_t fair_margin(struct charge charge, const struct branch *own,
                           const struct branch *other)
{
    const struct purse *purse = charge.purse;

    while (purse->branch != own && purse->parent)
        purse = purse->parent;

    int64_t excess = add_saturating(add_saturating(purse->used, charge.amount), -purse->share);

    if (excess <= 0)
        return 0;
    return own->facts.weight ? multiply_saturating(excess, other->facts.weight) / own->facts.weight
                             : INT64_MAX;
}

/* The first of the hunter's resources that the gang has any of decides whether it borrows. */
static bool may_reclaim(const struct claimant *claimant, const struct life *life,
                        struct warrant *warrant)
{
    const struct preemption_policy *policy = &claimant->policy;
    const struct branch *own = claimant->hunter->branch;
    bool by_right = is_prey(policy->reclaim, claimant->hunter, life);
    bool by_priority = !policy->fair && is_prey(policy->borrowing, claimant->hunter, life) &&
                       life->standing.priority <= policy->borrowing_up_to;
    bool by_fairness = by_right && claimant->borrows && !by_priority;

    if (!life->branch->facts.reclaimable || !(by_right || by_priority) ||
        (by_fairness && !policy->fair) || (claimant->borrows && claimant->hunter->record.evicted))
        return false;
    warrant->cause = CAUSE_RECLAIM;
    warrant->top = life->branch;
    if (!branches_part(&own, &warrant->top))
        warrant->top = life->branch;
    for (size_t i = 0; i < claimant->bill.count && !warrant->purse; i++) {
        warrant->purse = purse_beside(life, claimant->bill.charges[i].purse);
        if (warrant->purse && by_fairness)
            warrant->margin = fair_margin(claimant->bill.charges[i], own, warrant->top);
    }
    return warrant->purse &&
           (life->notice.is_sealed || warrant->purse->used > warrant->purse->share);
}

static bool has_run_enough(struct toll *toll, int64_t ripe_at)
{
    if (ripe_at > toll->engine->now)
        toll->eases_at = min64(toll->eases_at, ripe_at);
    return ripe_at <= toll->engine->now;
}

/* A gang that has not started loses nothing, so only its own word and the service band
 * shield it. */
static bool is_shielded(const struct claimant *claimant, const struct life *life)
{
    struct toll *toll = claimant->toll;
    const struct preemption_settings *settings = &toll->engine->settings.preemption;

    if (!life_is_preemptible(life) || life->standing.priority >= settings->protected_priority)
        return true;
    if (life->state == GANG_WAITING || claimant->scope == SCOPE_BUT_FOR_LIMITS)
        return false;
    if (settings->victims == VICTIMS_CHECKPOINTING && !claimant->policy.own && !life->is_movable &&
        !life->gang->facts.manners.grace && !checkpoint_last(life)) {
        toll->restraint =
            "gangs that it could evict do not checkpoint, which preemption.victims asks";
        return true;
    }
    if (!has_run_enough(toll, add_saturating(life->record.started, settings->min_runtime))) {
        toll->restraint = "gangs that it could evict have not run for preemption.minRuntime";
        return true;
    }
    return false;
}

static bool has_right(const struct claimant *claimant, const struct life *life,
                      struct warrant *warrant)
{
    const struct life *hunter = claimant->hunter;

    if (life->branch == hunter->branch || !life->branch || !hunter->branch)
        return is_prey(claimant->policy.within, hunter, life);
    return may_reclaim(claimant, life, warrant);
}

/* Room that another gang has yet to clear is only of use to one that may evict the same gangs. */
static bool may_take_over(const struct claimant *claimant, const struct life *life)
{
    const struct list *noticed = &claimant->toll->engine->noticed;

    for (size_t i = 0; life->record.claimed && i < noticed->count; i++) {
        const struct life *victim = noticed->items[i];

        if (victim->notice.issuer.hunter == life &&
            !has_right(claimant, victim, &(struct warrant){0}))
            return false;
    }
    return true;
}

static void consider(const struct claimant *claimant, struct life *life, struct list *victims)
{
    const struct toll *toll = claimant->toll;
    struct warrant warrant = {.cause = CAUSE_PREEMPTION, .tier = life->standing.priority};

    if (!has_right(claimant, life, &warrant) || life == claimant->hunter ||
        is_shielded(claimant, life) || !may_take_over(claimant, life))
        return;
    if (claimant->scope == SCOPE_ONCE_SHRUNK)
        victims_once_shrunk(toll->engine, life, warrant, toll->issuer, victims);
    else
        victims_of(toll->engine, life, warrant, true, toll->issuer, victims);
}

static void put_lack_first(struct bill *bill, const struct lack *lack)
{
    for (size_t i = 1; lack->kind && i < bill->count; i++) {
        struct charge charge = bill->charges[i];

        if (charge.purse == lack->charge.purse) {
            bill->charges[i] = bill->charges[0];
            bill->charges[0] = charge;
        }
    }
}

static void add_prey(struct toll *toll, const struct life *hunter, const struct way *way,
                     enum scope scope, struct list *victims)
{
    struct engine *engine = toll->engine;
    const struct demand *demand = &way->demand;
    const struct list *holders = &engine->holders.items;

    if (!rights_are_conceivable(engine, &demand->terms))
        return;

    struct claimant claimant = {
        .toll = toll,
        .hunter = hunter,
        .policy = policy_of(hunter->branch),
        .bill = bill_make(engine, demand, demand->ready, demand->need),
        .scope = scope,
    };

    claimant.borrows = !demand->terms.must_own && bill_borrows(engine, &claimant.bill);
    if (claimant.borrows && hunter->record.reclaimed)
        return; /* It would only be reclaimed again. */
    put_lack_first(&claimant.bill, &way->choice.lack);
    for (size_t i = 0; i < holders->count; i++)
        consider(&claimant, holders->items[i], victims);
    engine->steps += (int64_t)holders->count;
}

void rights_to_preempt(struct toll *toll, const struct life *hunter, const struct way *way,
                       struct list *victims)
{
    add_prey(toll, hunter, way, SCOPE_NOW, victims);
}

void rights_but_for_limits(struct toll *toll, const struct life *hunter, const struct way *way,
                           struct list *victims)
{
    add_prey(toll, hunter, way, SCOPE_BUT_FOR_LIMITS, victims);
}

void rights_once_shrunk(struct toll *toll, const struct life *hunter, const struct way *way,
                        struct list *victims)
{
    if (toll->engine->noticed.count > 0)
        add_prey(toll, hunter, way, SCOPE_ONCE_SHRUNK, victims);
}

const struct way *rights_within_share(struct engine *engine, const struct way *way)
{
    const struct demand *demand = &way->demand;
    const struct branch *branch = demand->terms.branch;
    const struct life *lowest = heap_top(&engine->holders);
    struct preemption_policy policy = policy_of(branch);

    if (!branch || !lowest || demand->terms.must_own || policy.reclaim == PREY_NONE ||
        !reaches(policy.within, demand->terms.priority, lowest->standing.priority))
        return NULL;

    struct bill bill = bill_make(engine, demand, demand->ready, demand->need);

    if (!bill_borrows(engine, &bill))
        return NULL;

    struct way *modest = arena_copy(engine->scratch, way, 1, sizeof(*way));

    bill.must_own = true;
    modest->demand.terms.must_own = true;
    modest->choice.lack = bill_check(engine, &bill);
    return modest;
}

void rights_to_fillers(struct toll *toll, const struct life *hunter, struct list *victims)
{
    const struct list *movables = &toll->engine->movables;
    struct warrant warrant = {.cause = CAUSE_RESERVATION, .tier = TIER_FIRST};

    for (size_t i = 0; i < movables->count; i++) {
        if (movables->items[i] != hunter && outlook_is_filler(movables->items[i], hunter))
            victims_of(toll->engine, movables->items[i], warrant, false, toll->issuer, victims);
    }
}

bool rights_to_move(struct toll *toll, const struct life *life)
{
    return life->is_movable && has_run_enough(toll, life_rests_until(life));
}
