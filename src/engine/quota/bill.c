#include "engine/quota/bill.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "engine/quota/shares.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* The accelerator comes first, so that a message names it where several things are lacking. */
static void add_charge(struct bill *bill, struct charge charge, bool leads)
{
    for (size_t i = 0; i < bill->count; i++) {
        if (bill->charges[i].purse == charge.purse) {
            bill->charges[i].amount = add_saturating(bill->charges[i].amount, charge.amount);
            return;
        }
    }
    bill->charges[bill->count] = bill->charges[0];
    bill->charges[leads ? 0 : bill->count] = charge;
    bill->count++;
}

static void add_members(struct bill *bill, const struct member *member, int count)
{
    const struct shape *shape = member->pod->facts.shape;

    for (size_t i = 0; i < member->tab->count; i++) {
        const struct purse *purse = member->tab->purses[i];
        struct charge charge = {purse, multiply_saturating(purse_price(purse, shape), count)};

        if (charge.amount)
            add_charge(bill, charge, purse->resource == shape->accelerator);
    }
}

struct bill bill_make(struct engine *engine, const struct demand *variant,
                      const struct member *members, int count)
{
    struct bill bill = {
        .must_own = variant->terms.must_own,
        .heeds_bookings = variant->request.access.heeds_bookings,
    };

    if (count == 0 || !members[0].tab)
        return bill;
    bill.charges = arena_alloc(engine->scratch, variant->terms.branch->purses.count + 1,
                               sizeof(*bill.charges));
    for (int i = 0, alike = 1; i < count; i++, alike++) {
        const struct member *next = i + 1 < count ? &members[i + 1] : NULL;

        if (!next || next->tab != members[i].tab ||
            next->pod->facts.shape != members[i].pod->facts.shape) {
            add_members(&bill, &members[i], alike);
            alike = 0;
        }
    }
    return bill;
}

static bool borrows(struct charge charge)
{
    return charge.purse->share != INT64_MAX &&
           add_saturating(charge.purse->used, charge.amount) > charge.purse->share;
}

/* Where too little is free anyway, it is the search that says no. */
static void check_cluster(const struct engine *engine, struct lack *lack, const struct purse *root,
                          int64_t rise)
{
    int64_t amount = lack->charge.amount;
    int64_t capacity = engine->queues.tree->capacity[root->column];
    int64_t spare = ledger_spare(engine->cluster->ledger, root->resource);
    int64_t booked = lack->heeds_bookings ? root->booked : 0;

    lack->kept = add_saturating(root->load - root->used, rise - amount);
    lack->passes = amount <= capacity - lack->kept;
    if (lack->kept > 0 && amount <= capacity &&
        (!lack->passes || (amount <= spare && spare - amount - booked < lack->kept))) {
        lack->kind = LACK_GUARANTEE;
        lack->short_purse = root;
    }
}

static struct lack check(const struct engine *engine, struct charge charge, bool must_own,
                         bool heeds_bookings)
{
    struct lack lack = {.charge = charge, .must_own = must_own, .heeds_bookings = heeds_bookings};
    const struct purse *purse = charge.purse;
    bool is_above_share = must_own && borrows(charge);

    for (int64_t rise = charge.amount; purse && rise > 0 && !lack.kind; purse = purse->parent) {
        int64_t load = add_saturating(purse->load, heeds_bookings ? purse->booked : 0);

        if (add_saturating(load, rise) > purse->ceiling) {
            lack.kind = LACK_CEILING;
            lack.short_purse = purse;
            lack.kept = purse->load - purse->used;
        } else if (!purse->branch->parent) {
            check_cluster(engine, &lack, purse, rise);
        }
        rise = purse_passes_on(purse, load, rise);
    }
    if (!lack.kind && is_above_share) {
        lack.kind = LACK_SHARE;
        lack.short_purse = charge.purse;
    }
    lack.passes &= lack.kind == LACK_GUARANTEE;
    return lack;
}

struct lack bill_check(struct engine *engine, const struct bill *bill)
{
    struct lack lack = {0};

    shares_update(engine);
    for (size_t i = 0; i < bill->count && !lack.kind; i++)
        lack = check(engine, bill->charges[i], bill->must_own, bill->heeds_bookings);
    return lack;
}

bool bill_borrows(struct engine *engine, const struct bill *bill)
{
    shares_update(engine);
    for (size_t i = 0; i < bill->count; i++) {
        if (borrows(bill->charges[i]))
            return true;
    }
    return false;
}

bool lack_stands(const struct engine *engine, const struct lack *lack, bool heeds_bookings)
{
    struct lack now =
        check(engine, lack->charge, lack->must_own, lack->heeds_bookings && heeds_bookings);

    return now.kind != LACK_NONE && now.passes == lack->passes;
}

static void write_part(struct buffer *out, const char *before, const struct purse *purse,
                       int64_t amount)
{
    buffer_add(out, before);
    amount_write(out, purse->resource, amount);
}

static void write_claims(struct buffer *out, const struct purse *purse)
{
    if (purse->claimed > 0) {
        write_part(out, ", and holds ", purse, purse->claimed);
        buffer_add(out, " for gangs that wait for pods to leave");
    }
}

static void write_ceiling(struct buffer *out, const struct lack *lack)
{
    const struct purse *purse = lack->short_purse;

    buffer_printf(out, "%s", purse->branch->facts.title);
    if (purse != lack->charge.purse)
        buffer_printf(out, ", which %s is in,", lack->charge.purse->branch->facts.title);
    write_part(out, " uses ", purse, purse_shown(purse));
    write_part(out, " of the ", purse, purse->ceiling);
    buffer_add(out, " that it may have");
    write_claims(out, purse);
    if (lack->kept > 0)
        write_part(out, ", and keeps for guarantees ", purse, lack->kept);
    if (lack->heeds_bookings && purse->booked > 0)
        write_part(out, ", and for the gang that is first in line ", purse, purse->booked);
}

void lack_write(struct buffer *out, const struct lack *lack)
{
    const struct purse *purse = lack->charge.purse;

    write_part(out, "it needs ", purse, lack->charge.amount);
    buffer_printf(out, " %s", purse->resource);
    if (purse->flavor)
        buffer_printf(out, " of flavor %s", purse->flavor);
    buffer_add(out, ", but ");
    if (lack->kind == LACK_CEILING) {
        write_ceiling(out, lack);
    } else if (lack->kind == LACK_SHARE) {
        buffer_printf(out, "it is not preemptible and so may not borrow, and %s",
                      purse->branch->facts.title);
        write_part(out, " uses ", purse, purse_shown(purse));
        write_part(out, " of its share of ", purse, purse->share);
        write_claims(out, purse);
    } else {
        buffer_printf(out, "%s must leave", purse->branch->facts.title);
        write_part(out, " ", purse, lack->kept);
        buffer_add(out, " free for the guarantees of other queues");
    }
}
