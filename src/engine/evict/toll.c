#include "engine/evict/toll.h"

#include "base/arena.h"
#include "base/number.h"
#include "engine/evict/budgets.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/purse.h"

static void count_the_doomed(struct toll *toll, int sign)
{
    const struct list *noticed = &toll->engine->noticed;

    for (size_t n = 0; n < noticed->count; n++) {
        const struct life *life = noticed->items[n];

        if (life->notice.issuer.reminder == toll->issuer || !life->gang)
            continue;
        for (size_t i = 0; i < life->gang->pods.count; i++) {
            const struct pod *pod = life->gang->pods.items[i];

            if (pod->doomed) {
                toll->gpus = add_saturating(toll->gpus, sign * shape_gpus(pod->facts.shape));
                budgets_take(toll->engine, pod, sign);
            }
        }
    }
}

struct toll toll_open(struct engine *engine, const bool *issuer)
{
    struct toll toll = {
        .engine = engine,
        .issuer = issuer,
        .allowance = breaker_allowance(engine),
        .eases_at = TIME_NEVER,
    };

    count_the_doomed(&toll, +1);
    return toll;
}

void toll_close(struct toll *toll)
{
    count_the_doomed(toll, -1);
}

static bool is_above_share(const struct warrant *warrant)
{
    for (const struct purse *purse = warrant->purse; purse; purse = purse->parent) {
        bool is_top = purse->branch == warrant->top;

        if (purse->used - purse->taken <=
            add_saturating(purse->share, is_top ? warrant->margin : 0))
            return false;
        if (is_top)
            break;
    }
    return true;
}

static bool is_sealed(const struct victim *victim)
{
    return victim->flock->life->notice.is_sealed && victim->tier == TIER_FIRST;
}

/* Returns a budget that is overdrawn then, or NULL. */
static const struct disruption_budget *count(struct toll *toll, const struct victim *victim,
                                             int sign)
{
    struct flock *flock = victim->flock;
    const struct disruption_budget *overdrawn = NULL;
    int parts = victim->is_whole ? 0 : sign * victim->hold_count;

    toll->gangs -= flock->taken > 0;
    flock->taken += sign;
    toll->gangs += flock->taken > 0;
    toll->gpus = add_saturating(toll->gpus, sign * victim->loss.gpus);
    flock->spare -= parts;
    if (victim->role_spare)
        *victim->role_spare -= parts;
    for (int i = 0; i < victim->hold_count; i++) {
        const struct hold *hold = victim->holds[i];
        const struct disruption_budget *budget =
            hold->pod ? budgets_take(toll->engine, hold->pod, sign) : NULL;

        overdrawn = budget ? budget : overdrawn;
        for (struct purse *purse = flock->warrant.purse; purse; purse = purse->parent)
            purse->taken += sign * purse_price(purse, hold->shape);
    }
    return overdrawn;
}

static void blame_budget(struct toll *toll, const struct disruption_budget *budget)
{
    if (budget->spent_at + BUDGET_LAG > toll->engine->now)
        toll->eases_at = min64(toll->eases_at, budget->spent_at + BUDGET_LAG);
    if (!toll->restraint) {
        toll->restraint =
            arena_printf(toll->engine->scratch,
                         "the PodDisruptionBudget %s/%s protects gangs that it could evict",
                         budget->facts.namespace, budget->name);
    }
}

bool toll_pay(struct toll *toll, const struct victim *victim)
{
    if (!is_sealed(victim) && !is_above_share(&victim->flock->warrant))
        return false;

    const struct disruption_budget *overdrawn = count(toll, victim, +1);
    bool keeps_minimum = victim->is_whole || (victim->flock->spare >= 0 &&
                                              (!victim->role_spare || *victim->role_spare >= 0));

    if (!overdrawn && keeps_minimum)
        return true;
    if (overdrawn)
        blame_budget(toll, overdrawn);
    toll_refund(toll, victim);
    return false;
}

void toll_refund(struct toll *toll, const struct victim *victim)
{
    count(toll, victim, -1);
}

bool toll_is_within_caps(struct toll *toll)
{
    if (toll->gangs > toll->engine->settings.preemption.max_victim_gangs) {
        toll->restraint = "room for it would take more victims than preemption.maxVictimGangs";
        return false;
    }
    if (toll->gpus > toll->allowance) {
        toll->restraint = "room for it would evict more GPUs than preemption.maxGpusPerHour leaves";
        toll->eases_at = min64(toll->eases_at, breaker_next_time(toll->engine));
        return false;
    }
    return true;
}
