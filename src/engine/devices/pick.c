#include "engine/devices/pick.h"

#include "base/arena.h"
#include "base/intern.h"
#include "engine/devices/solver.h"
#include "model/cluster.h"
#include "model/devices/grant.h"
#include "model/ledger.h"

/* A pod that needs devices, and those of its open claims that no other pod sees to. */
struct taker {
    struct hold *hold;
    struct list specs;
    struct list claims;
    int task; /* -1 if it has no such claim. */
};

struct picker {
    struct ledger *ledger;
    const struct gang *gang;
    const struct node *node;
    struct list takers;
    struct site site;
    struct picks picks;
};

static bool needs_devices(const struct hold *hold, const struct gang *gang)
{
    if (!hold || !hold->pod || hold->gang != gang || hold->kind != HOLD_PREPARING || hold->grant)
        return false;
    for (size_t i = 0; i < hold->pod->facts.claims.count; i++) {
        if (claim_is_open(&hold->pod->facts.claims.items[i]))
            return true;
    }
    return false;
}

static const struct list *holds_here(const struct picker *picker)
{
    return &picker->ledger->accounts[picker->node->id].holds;
}

/* Returns a hold that has been granted the claim, and sets the claim's index there; or NULL. */
static const struct hold *find_sharer(const struct picker *picker, const char *key, int *index)
{
    const struct list *holds = holds_here(picker);

    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        *index = hold->grant ? device_claims_find(&hold->pod->facts.claims, key) : -1;
        for (int j = 0; *index >= 0 && j < hold->grant->count; j++) {
            if (hold->grant->items[j].claim == *index)
                return hold;
        }
    }
    return NULL;
}

static bool is_seen_to(const struct picker *picker, const struct device_claim *claim)
{
    int index = 0;

    for (size_t i = 0; claim->shared && i < picker->takers.count; i++) {
        const struct taker *taker = picker->takers.items[i];

        if (device_claims_find(&taker->hold->pod->facts.claims, claim->key) >= 0)
            return true;
    }
    return claim->shared && find_sharer(picker, claim->key, &index);
}

static void add_taker(struct picker *picker, struct hold *hold, struct arena *arena)
{
    const struct device_claims *claims = &hold->pod->facts.claims;
    struct taker *taker = arena_alloc(arena, 1, sizeof(*taker));

    taker->hold = hold;
    taker->specs.items = arena_alloc(arena, claims->count, sizeof(void *));
    taker->claims.items = arena_alloc(arena, claims->count, sizeof(void *));
    for (const struct device_claim *one = claims->items; one < claims->items + claims->count;
         one++) {
        if (claim_is_open(one) && !is_seen_to(picker, one)) {
            taker->specs.items[taker->specs.count++] = (void *)one->spec;
            taker->claims.items[taker->claims.count++] = (void *)one;
        }
    }
    list_add(&picker->takers, taker);
}

/* The takers have their grants already, which are empty, and so are no tasks by themselves. */
static bool solve_with(struct picker *picker, struct nearness nearness, enum company company)
{
    struct site *site = &picker->site;

    site_open(site, picker->ledger, picker->node, picker->gang, nearness, company);
    for (size_t i = 0; i < picker->takers.count; i++) {
        struct taker *taker = picker->takers.items[i];

        taker->task = taker->specs.count ? site->task_count : -1;
        site_add(site, (const struct device_spec *const *)taker->specs.items, taker->specs.count);
    }
    return solver_pick(site, &picker->picks);
}

/* Gives up on what is not the gang's to honour, in turn: bookings, and then kept seats. */
static bool solve(struct picker *picker)
{
    const struct gang *gang = picker->gang;
    const struct list *booked = &picker->ledger->accounts[picker->node->id].booked;
    const struct hold *booking = booked->count ? booked->items[0] : NULL;
    struct nearness preferred = nearness_of(&gang->facts.rules, true);
    struct nearness required = nearness_of(&gang->facts.rules, false);
    bool outlasts = booking && (!gang->ends_at || gang->ends_at > booking->from);

    for (int company = outlasts ? COMPANY_BOOKED : COMPANY_PRESENT; company >= 0; company--) {
        if (solve_with(picker, preferred, (enum company)company))
            return true;
        if (!nearness_equal(&preferred, &required) &&
            solve_with(picker, required, (enum company)company))
            return true;
    }
    return false;
}

static void add_item(struct grant *grant, struct granted item)
{
    item.device = strings_keep(item.device);
    grant->items[grant->count++] = item;
}

static void fill_own(const struct picker *picker, const struct taker *taker)
{
    for (int i = 0; i < picker->picks.count; i++) {
        const struct pick *pick = &picker->picks.items[i];

        if (pick->task != taker->task)
            continue;

        const struct device_claim *claim = taker->claims.items[pick->spec];

        add_item(taker->hold->grant,
                 (struct granted){
                     .device = picker->node->inventory->ids[pick->device],
                     .claim = (int)(claim - taker->hold->pod->facts.claims.items),
                     .request = pick->request,
                     .option = pick->option,
                 });
    }
}

static void fill_shared(const struct picker *picker, const struct taker *taker)
{
    const struct device_claims *claims = &taker->hold->pod->facts.claims;

    for (size_t i = 0; i < claims->count; i++) {
        const struct device_claim *claim = &claims->items[i];
        bool is_anothers = claim_is_open(claim) && !list_has(&taker->claims, claim);
        int index = 0;
        const struct hold *sharer = is_anothers ? find_sharer(picker, claim->key, &index) : NULL;

        for (int j = 0; sharer && j < sharer->grant->count; j++) {
            struct granted item = sharer->grant->items[j];

            if (item.claim != index)
                continue;
            item.claim = (int)i;
            add_item(taker->hold->grant, item);
        }
    }
}

static int most_devices(const struct device_claims *claims)
{
    int most = 0;

    for (size_t i = 0; i < claims->count; i++) {
        if (claim_is_open(&claims->items[i]))
            most += device_spec_most(claims->items[i].spec);
    }
    return most;
}

static void pick_on_node(struct picker *picker, struct arena *arena)
{
    const struct list *holds = holds_here(picker);

    picker->takers.count = 0;
    for (size_t i = 0; i < holds->count; i++) {
        if (needs_devices(holds->items[i], picker->gang))
            add_taker(picker, holds->items[i], arena);
    }
    for (size_t i = 0; i < picker->takers.count; i++) {
        struct hold *hold = ((struct taker *)picker->takers.items[i])->hold;

        ledger_set_grant(picker->ledger, hold,
                         grant_create(most_devices(&hold->pod->facts.claims)));
    }
    if (!picker->node->inventory || !solve(picker))
        return;
    for (size_t i = 0; i < picker->takers.count; i++)
        fill_own(picker, picker->takers.items[i]);
    for (size_t i = 0; i < picker->takers.count; i++)
        fill_shared(picker, picker->takers.items[i]);
}

void devices_pick(struct ledger *ledger, const struct gang *gang, struct arena *arena)
{
    struct picker picker; /* Too large to be zeroed for every gang. */

    picker.ledger = ledger;
    picker.gang = gang;
    picker.takers = (struct list){0};
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (needs_devices(pod->hold, gang)) {
            picker.node = pod->hold->node;
            pick_on_node(&picker, arena);
        }
    }
    list_free(&picker.takers);
}
