/* Devices that members have already, by claims that were allocated before they had a node. They
 * count towards the NVLink groups or PCIe roots that the gang may span on that node. */
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/devices/slots.h"
#include "engine/search/problem.h"
#include "model/cluster.h"
#include "model/ledger.h"

struct allocated {
    struct filter filter;
    struct device_set **devices; /* By position; NULL where the members have none. */
};

static void add_device(struct allocated *allocated, const struct problem *problem, const char *id)
{
    const struct node *node = cluster_find_device_node(problem->ledger->cluster, id);
    int position = node ? topology_position(problem->topology, node->id) : -1;

    if (position < 0)
        return;
    if (!allocated->devices) {
        allocated->devices =
            arena_alloc(problem->arena, problem->topology->node_count, sizeof(void *));
    }
    if (!allocated->devices[position])
        allocated->devices[position] = arena_alloc(problem->arena, 1, sizeof(struct device_set));
    set_add(allocated->devices[position], inventory_find(node->inventory, id));
}

static struct filter *open_filter(struct problem *problem)
{
    const struct request *request = problem->request;
    struct allocated allocated = {.filter.particular = true};

    if (problem->asker.nearness.most == 0 || problem->asker.nearness.per_pod)
        return NULL;
    for (int member = 0; member < request->member_count; member++) {
        const struct device_claims *claims = &request->members[member].pod->facts.claims;

        for (size_t i = 0; i < claims->count; i++) {
            for (size_t j = 0; j < claims->items[i].device_count; j++)
                add_device(&allocated, problem, claims->items[i].devices[j]);
        }
    }
    return allocated.devices ? arena_copy(problem->arena, &allocated, 1, sizeof(allocated)) : NULL;
}

static int allow(const struct filter *filter, int member, int position)
{
    const struct problem *problem = filter->problem;
    const struct device_set *devices = ((const struct allocated *)filter)->devices[position];
    struct site site;

    if (!devices)
        return SLOTS_MAX;
    devices_open_site(&site, problem->ledger, problem->topology->nodes[position], problem->asker);
    set_join(&site.near, devices);
    if (inventory_domains(site.inventory, site.nearness.link, site.near) > site.nearness.most)
        return 0;
    return site_slots(&site, problem->request->members[member].pod->facts.shape, SLOTS_MAX);
}

static void describe(const struct filter *filter, struct buffer *out)
{
    buffer_printf(out, "the devices that are allocated to it already, all in one %s",
                  link_domain_name(filter->problem->asker.nearness.link));
}

const struct filter_type allocated_claim_filter = {
    .open = open_filter,
    .allow = allow,
    .describe = describe,
};
