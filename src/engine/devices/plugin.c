#include "engine/devices/plugin.h"

#include <string.h>

#include "base/number.h"
#include "model/ledger.h"
#include "model/node.h"

/* A node with more of either is taken to have no links. */
enum {
    GROUPS_MAX = 64,
    LINKED_GPUS_MAX = 1024,
};

/* The free GPUs of a node's domains. */
struct domains {
    int64_t sizes[GROUPS_MAX];
    int count;
    int64_t alone; /* GPUs that are in none. */
};

/* The groups say nothing of MIG devices, or of other kinds of accelerator. */
static bool is_linked(const char *resource)
{
    const char *name = strrchr(resource, '/');

    return name && strcmp(name, "/gpu") == 0;
}

bool plugin_is_one_group(const struct node *node, const char *resource)
{
    const struct nvlinks *links = &node->facts.nvlinks;

    return links->count == 1 && is_linked(resource) &&
           (int64_t)links->widest >= amounts_get(&node->facts.allocatable, resource);
}

static int64_t *largest(struct domains *domains)
{
    int64_t *found = domains->sizes;

    for (int i = 1; i < domains->count; i++)
        found = domains->sizes[i] > *found ? &domains->sizes[i] : found;
    return found;
}

/* At worst, each GPU that is taken came from the group that then had the most. */
static struct domains at_worst(const struct node *node, const char *resource, int link,
                               int64_t left)
{
    const struct nvlinks *links = &node->facts.nvlinks;
    struct domains domains = {.alone = left};
    int64_t grouped = 0;

    if (link != LINK_NVLINK || !is_linked(resource) || links->count == 0 ||
        links->count > GROUPS_MAX || links->widest > LINKED_GPUS_MAX)
        return domains;
    for (; domains.count < (int)links->count; domains.count++)
        grouped += domains.sizes[domains.count] = (int64_t)links->groups[domains.count].count;

    int64_t outside = max64(0, amounts_get(&node->facts.allocatable, resource) - grouped);

    for (; grouped > 0 && grouped + outside > left; grouped--)
        --*largest(&domains);
    domains.alone = left - grouped;
    return domains;
}

static int64_t within(struct domains domains, int most)
{
    int64_t gpus = 0;

    for (; most > 0 && *largest(&domains) > 0; most--) {
        gpus += *largest(&domains);
        *largest(&domains) = 0;
    }
    return gpus + min64(most, domains.alone);
}

static int64_t pods_in_one_domain_each(const struct domains *domains, int64_t each)
{
    int64_t pods = each == 1 ? domains->alone : 0;

    for (int i = 0; i < domains->count; i++)
        pods += domains->sizes[i] / each;
    return pods;
}

static bool has_gpus_on(const struct ledger *ledger, const struct node *node,
                        const struct gang *gang)
{
    const struct list *holds = &ledger->accounts[node->id].holds;

    for (size_t i = 0; gang && i < holds->count; i++) {
        const struct hold *hold = holds->items[i];

        if (hold->gang == gang && hold->kind != HOLD_TERMINATING && hold->shape->accelerator)
            return true;
    }
    return false;
}

int plugin_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                 struct asker asker)
{
    const char *resource = shape->accelerator;
    struct nearness nearness = asker.nearness;

    if (!resource || shape->claims_accelerator)
        return SLOTS_MAX;
    if (node->facts.claimable.count && amounts_get(&node->facts.claimable, resource))
        return 0;
    if (nearness.most == 0)
        return SLOTS_MAX;

    int64_t all = amounts_get(&node->facts.allocatable, resource);
    int64_t each = max64(1, amounts_get(&shape->requests, resource));
    int64_t left = max64(0, ledger_free(ledger, node, resource));
    struct domains domains = at_worst(node, resource, nearness.link, left);

    if (nearness.per_pod)
        return (int)min64(pods_in_one_domain_each(&domains, each), SLOTS_MAX);
    if (within(at_worst(node, resource, nearness.link, all), nearness.most) >= all)
        return SLOTS_MAX;
    /* The kubelet serves each pod on its own, so nothing keeps two of them together. */
    return within(domains, nearness.most) >= each && !has_gpus_on(ledger, node, asker.gang);
}
