#include "engine/devices/span.h"

#include "engine/devices/plugin.h"
#include "model/devices/grant.h"
#include "model/devices/inventory.h"
#include "model/gang.h"
#include "model/ledger.h"
#include "model/node.h"
#include "model/pod.h"

static bool counts(const struct hold *hold, const struct gang *gang)
{
    return hold && hold->pod && hold->gang == gang && hold->kind != HOLD_TERMINATING &&
           hold->shape->accelerator;
}

static int span_of_devices(const struct node *node, enum link_level link, struct device_set devices)
{
    const struct inventory *inventory = node->inventory;

    set_intersect(&devices, &inventory->accelerators);
    if (link == LINK_NVLINK && (!node->facts.nvlinks.text || node->facts.nvlinks.problem))
        return 0;
    for (int i = set_next(&devices, -1); link == LINK_PCIE && i >= 0; i = set_next(&devices, i)) {
        if (!inventory->stock.devices[i]->root)
            return 0;
    }
    return inventory_domains(inventory, link, devices);
}

/* Returns the domains on the node of `own`, 0 if they are not known, or -1 if another hold of the
 * gang comes first there, and so stands for the node. */
static int span_on_node(const struct ledger *ledger, const struct hold *own, enum link_level link)
{
    const struct node *node = own->node;
    const struct list *holds = &ledger->accounts[node->id].holds;
    struct device_set devices = {0};

    for (size_t i = 0; i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        if (!counts(hold, own->gang))
            continue;
        if (i < own->index_on_node)
            return -1;
        if (!hold->shape->claims_accelerator)
            return link == LINK_NVLINK && plugin_is_one_group(node, hold->shape->accelerator);
        if (!node->inventory)
            return 0;

        struct device_set more = hold_devices(hold);

        set_join(&devices, &more);
    }
    return span_of_devices(node, link, devices);
}

int devices_span(const struct ledger *ledger, const struct gang *gang, enum link_level link)
{
    int total = 0;

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];
        int count = counts(pod->hold, gang) ? span_on_node(ledger, pod->hold, link) : -1;

        if (count == 0)
            return 0;
        total += count > 0 ? count : 0;
    }
    return total;
}
