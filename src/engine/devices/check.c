#include "engine/devices/check.h"

#include "base/arena.h"
#include "model/cluster.h"
#include "model/devices/grant.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"

static const struct device *device_of(const struct hold *hold, const struct granted *item)
{
    const struct inventory *inventory = hold->node->inventory;
    int index = inventory ? inventory_find(inventory, item->device) : -1;

    return index < 0 ? NULL : inventory->stock.devices[index];
}

static const struct device_claim *claim_of(const struct hold *hold, const struct granted *item)
{
    return &hold->pod->facts.claims.items[item->claim];
}

/* The claim may have been made again since, with another spec. */
static const struct device_option *option_of(const struct hold *hold, const struct granted *item)
{
    const struct device_spec *spec = claim_of(hold, item)->spec;

    if (item->request >= spec->request_count ||
        item->option >= spec->requests[item->request].option_count)
        return NULL;
    return &spec->requests[item->request].options[item->option];
}

static bool passes(const struct hold *hold, const struct granted *item)
{
    const struct device_option *option = device_of(hold, item) ? option_of(hold, item) : NULL;

    if (!option)
        return false;

    struct device_set passed = inventory_sift(hold->node->inventory, option->sieve);

    return set_has(&passed, inventory_find(hold->node->inventory, item->device));
}

/* Returns the devices that are taken by others than the pods which have this claim. */
static struct device_set taken_by_others(const struct cluster *cluster, const struct hold *own,
                                         const char *key)
{
    const struct list *holds = &cluster->ledger->accounts[own->node->id].holds;
    struct device_set taken = own->node->inventory->strays;

    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        if (hold->pod && device_claims_find(&hold->pod->facts.claims, key) < 0) {
            struct device_set devices = hold_devices(hold);

            set_join(&taken, &devices);
        }
    }
    return taken;
}

static bool go_together(const struct hold *hold, const struct granted *a, const struct granted *b)
{
    if (a->device == b->device)
        return false;
    if (a->claim != b->claim)
        return true;

    const struct device_spec *spec = claim_of(hold, a)->spec;
    uint32_t both = option_of(hold, a)->constraints & option_of(hold, b)->constraints;

    for (int i = 0; both && i < spec->constraint_count; i++) {
        if ((both >> i & 1) &&
            devices_agree(device_of(hold, a), device_of(hold, b), spec->constraints[i].attribute) ==
                spec->constraints[i].distinct)
            return false;
    }
    return true;
}

static bool is_met(const struct hold *hold, int claim, int request)
{
    const struct device_option *option = NULL;
    int count = 0;

    for (int i = 0; i < hold->grant->count; i++) {
        const struct granted *item = &hold->grant->items[i];

        if (item->claim == claim && item->request == request) {
            option = option_of(hold, item);
            count++;
        }
    }
    if (!option || !option->sieve->takes_all)
        return option && count == option->count;

    struct device_set all = inventory_sift(hold->node->inventory, option->sieve);

    return count == set_count(&all);
}

static const char *check_claim(const struct cluster *cluster, const struct hold *hold, int index)
{
    const struct device_claim *claim = &hold->pod->facts.claims.items[index];
    const struct grant *grant = hold->grant;

    if (!grant || !hold->node->inventory)
        return "has no devices";

    struct device_set taken = taken_by_others(cluster, hold, claim->key);

    for (const struct granted *item = grant->items; item < grant->items + grant->count; item++) {
        if (item->claim != index)
            continue;
        if (!passes(hold, item))
            return "has a device that it does not select";
        if (set_has(&taken, inventory_find(hold->node->inventory, item->device)))
            return "has a device that is taken";
        for (const struct granted *other = grant->items; other < item; other++) {
            if (!go_together(hold, other, item))
                return "has devices that do not go together";
        }
    }
    for (int request = 0; request < claim->spec->request_count; request++) {
        if (!is_met(hold, index, request))
            return "has the wrong number of devices";
    }
    return NULL;
}

const char *devices_check(const struct cluster *cluster, const struct pod *pod, struct arena *arena)
{
    const struct device_claims *claims = &pod->facts.claims;

    for (size_t i = 0; i < claims->count; i++) {
        const char *fault =
            claim_is_open(&claims->items[i]) ? check_claim(cluster, pod->hold, (int)i) : NULL;

        if (fault)
            return arena_printf(arena, "the claim %s %s", claims->items[i].key, fault);
    }
    return NULL;
}
