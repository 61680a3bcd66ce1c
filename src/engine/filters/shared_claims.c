/* Device claims that several pods have, and that are not allocated yet. The first of those pods to
 * be placed needs the devices on its node, and the others must join it there. Only one of
 * them is charged for the claim, so under a quota no other gang may go first. */
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/devices/slots.h"
#include "engine/search/problem.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "model/purse.h"

struct share {
    const struct device_claim *claim;
    const struct node *node; /* Where it is, or NULL. */
    bool is_granted;         /* A hold there has its devices already. */
    int pods;                /* Those that the search has placed. */
};

struct shares {
    struct filter filter;
    struct list all;
    struct list *of_member;
    const struct share *unpaid; /* One that the gang may not be the first to take, or NULL. */
};

static bool is_shared_and_open(const struct device_claim *claim)
{
    return claim->shared && claim_is_open(claim);
}

static struct share *find_share(const struct shares *shares, const char *key)
{
    for (size_t i = 0; i < shares->all.count; i++) {
        struct share *share = shares->all.items[i];

        if (share->claim->key == key)
            return share;
    }
    return NULL;
}

static size_t count_uses(const struct request *request)
{
    size_t count = 0;

    for (int member = 0; member < request->member_count; member++) {
        const struct device_claims *claims = &request->members[member].pod->facts.claims;

        for (size_t i = 0; i < claims->count; i++)
            count += is_shared_and_open(&claims->items[i]);
    }
    return count;
}

static void add_member(struct shares *shares, const struct problem *problem, int member)
{
    const struct device_claims *claims = &problem->request->members[member].pod->facts.claims;
    struct list *own = &shares->of_member[member];

    own->items = arena_alloc(problem->arena, claims->count, sizeof(void *));
    for (size_t i = 0; i < claims->count; i++) {
        if (!is_shared_and_open(&claims->items[i]))
            continue;

        struct share *share = find_share(shares, claims->items[i].key);

        if (!share) {
            share = arena_alloc(problem->arena, 1, sizeof(*share));
            share->claim = &claims->items[i];
            shares->all.items[shares->all.count++] = share;
        }
        own->items[own->count++] = share;
    }
}

static void note_grant(const struct shares *shares, const struct hold *hold)
{
    for (size_t i = 0; hold->grant && i < hold->pod->facts.claims.count; i++) {
        struct share *share = find_share(shares, hold->pod->facts.claims.items[i].key);

        if (share) {
            share->node = hold->node;
            share->is_granted = true;
        }
    }
}

static bool is_under_quota(const struct request *request)
{
    const struct tab *tab = request->members[0].tab;

    for (size_t i = 0; tab && i < tab->count; i++) {
        for (const struct purse *purse = tab->purses[i]; purse; purse = purse->parent) {
            if (purse->ceiling != INT64_MAX)
                return true;
        }
    }
    return false;
}

static bool has_accelerators(const struct device_spec *spec)
{
    for (int i = 0; i < spec->request_count; i++) {
        for (int j = 0; j < spec->requests[i].option_count; j++) {
            if (spec->requests[i].options[j].sieve->resource)
                return true;
        }
    }
    return false;
}

static bool gang_pays(const struct gang *gang, const char *key)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct device_claims *claims =
            &((const struct pod *)gang->pods.items[i])->facts.claims;
        int index = device_claims_find(claims, key);

        if (index >= 0 && claims->items[index].is_charged)
            return true;
    }
    return false;
}

static const struct share *find_unpaid(const struct shares *shares, const struct request *request)
{
    if (request->hopeful || !is_under_quota(request))
        return NULL;
    for (size_t i = 0; i < shares->all.count; i++) {
        const struct share *share = shares->all.items[i];

        if (!share->is_granted && has_accelerators(share->claim->spec) &&
            !gang_pays(request->members[0].pod->facts.gang, share->claim->key))
            return share;
    }
    return NULL;
}

static struct filter *open_filter(struct problem *problem)
{
    size_t uses = count_uses(problem->request);

    if (uses == 0)
        return NULL;

    struct shares *shares = arena_alloc(problem->arena, 1, sizeof(*shares));
    int count = problem->request->member_count;

    shares->filter = (struct filter){.narrows = true, .particular = true};
    shares->all.items = arena_alloc(problem->arena, uses, sizeof(void *));
    shares->of_member = arena_alloc(problem->arena, count, sizeof(*shares->of_member));
    for (int member = 0; member < count; member++)
        add_member(shares, problem, member);
    for (size_t i = 0; i < problem->ledger->entry_count; i++)
        note_grant(shares, problem->ledger->entries[i].hold);
    problem->steps += (int64_t)problem->ledger->entry_count;
    shares->unpaid = find_unpaid(shares, problem->request);
    return &shares->filter;
}

static bool alike(const struct filter *filter, int a, int b)
{
    const struct list *first = &((const struct shares *)filter)->of_member[a];
    const struct list *second = &((const struct shares *)filter)->of_member[b];

    for (size_t i = 0; first->count == second->count && i < first->count; i++) {
        if (first->items[i] != second->items[i])
            return false;
    }
    return first->count == second->count;
}

static bool is_wanted_on(const struct share *share, const struct list *own, const struct node *node)
{
    return !share->is_granted && (share->node == node || list_has(own, share));
}

static int allow(const struct filter *filter, int member, int position)
{
    const struct shares *shares = (const struct shares *)filter;
    const struct problem *problem = filter->problem;
    const struct node *node = problem->topology->nodes[position];
    const struct list *own = &shares->of_member[member];
    struct site site;
    bool is_open = false;

    if (shares->unpaid)
        return 0;
    for (size_t i = 0; i < shares->all.count; i++) {
        const struct share *share = shares->all.items[i];

        if (share->node && share->node != node && list_has(own, share))
            return 0;
        if (!is_wanted_on(share, own, node))
            continue;
        if (!node->inventory)
            return 0;
        if (!is_open)
            devices_open_site(&site, problem->ledger, node, problem->asker);
        is_open = true;
        site_add(&site, &share->claim->spec, 1);
    }
    if (!is_open)
        return SLOTS_MAX;
    return site_slots(&site, problem->request->members[member].pod->facts.shape, SLOTS_MAX);
}

static void count_pods(struct filter *filter, int member, int position, int count)
{
    const struct list *own = &((struct shares *)filter)->of_member[member];

    for (size_t i = 0; i < own->count; i++) {
        struct share *share = own->items[i];

        share->pods += count;
        if (!share->is_granted)
            share->node = share->pods ? filter->problem->topology->nodes[position] : NULL;
    }
}

static bool has_room(const struct filter *filter, int member, int count, struct supply supply)
{
    for (int i = 0; i < supply.count; i++) {
        if (supply.slots[i] >= count)
            return true;
    }
    return ((const struct shares *)filter)->of_member[member].count == 0;
}

static void describe(const struct filter *filter, struct buffer *out)
{
    const struct shares *shares = (const struct shares *)filter;
    const struct share *share = shares->unpaid ? shares->unpaid : shares->all.items[0];

    buffer_printf(out, "the device claim %s, %s", share->claim->key,
                  shares->unpaid ? "whose oldest pod is charged for it and must start first"
                                 : "whose pods must share a node that has its devices");
}

const struct filter_type shared_claim_filter = {
    .open = open_filter,
    .alike = alike,
    .limit = allow,
    .allow = allow,
    .count = count_pods,
    .has_room = has_room,
    .describe = describe,
};
