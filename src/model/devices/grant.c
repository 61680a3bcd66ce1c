#include "model/devices/grant.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/intern.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"
#include "model/node.h"
#include "model/pod.h"

struct grant *grant_create(int capacity)
{
    struct grant *grant = xcalloc(1, sizeof(*grant) + (size_t)capacity * sizeof(*grant->items));

    grant->references = 1;
    return grant;
}

void grant_hold(struct grant *grant)
{
    if (grant)
        grant->references++;
}

void grant_drop(struct grant *grant)
{
    if (!grant || --grant->references > 0)
        return;
    for (int i = 0; i < grant->count; i++)
        strings_drop(grant->items[i].device);
    free(grant);
}

static struct device_claims claims_of(const struct hold *hold)
{
    return hold->pod ? hold->pod->facts.claims : (struct device_claims){0};
}

bool hold_floats(const struct hold *hold)
{
    if (hold->shape->claim_count == 0 || hold->grant)
        return false;

    struct device_claims claims = claims_of(hold);

    for (size_t i = 0; i < claims.count; i++) {
        if (claim_is_open(&claims.items[i]))
            return true;
    }
    return claims.count == 0;
}

typedef void device_visitor(void *context, const struct hold *hold, const char *id);

static void visit_devices(const struct hold *hold, device_visitor *visit, void *context)
{
    struct device_claims claims = claims_of(hold);

    for (size_t i = 0; i < claims.count; i++) {
        const struct device_claim *claim = &claims.items[i];

        for (size_t j = 0; j < claim->device_count; j++)
            visit(context, hold, claim->devices[j]);
        for (int j = 0; !claim->allocated && hold->grant && j < hold->grant->count; j++) {
            if (hold->grant->items[j].claim == (int)i)
                visit(context, hold, hold->grant->items[j].device);
        }
    }
}

static void add_to_set(void *set, const struct hold *hold, const char *id)
{
    int index = inventory_find(hold->node->inventory, id);

    if (index >= 0)
        set_add(set, index);
}

struct device_set hold_devices(const struct hold *hold)
{
    struct device_set devices = {0};

    visit_devices(hold, add_to_set, &devices);
    return devices;
}

static void add_to_list(void *list, const struct hold *hold, const char *id)
{
    (void)hold;
    list_add(list, (void *)id);
}

void hold_list_devices(const struct hold *hold, struct list *ids)
{
    visit_devices(hold, add_to_list, ids);
}
