#include "engine/explain/devices.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "model/cluster.h"
#include "model/devices/inventory.h"
#include "model/topology.h"

static void list_sieves(const struct device_spec *spec, struct list *sieves)
{
    for (int i = 0; i < spec->request_count; i++) {
        for (int j = 0; j < spec->requests[i].option_count; j++) {
            const struct device_sieve *sieve = spec->requests[i].options[j].sieve;

            if (!list_has(sieves, sieve))
                list_add(sieves, (void *)sieve);
        }
    }
}

/* Returns the first fault of a sieve that no device passes, or NULL. */
static const char *fault_of(const struct topology *topology, const struct device_sieve *sieve,
                            struct arena *arena)
{
    const char *fault = NULL;
    struct error err;

    for (int position = 0; position < topology->node_count; position++) {
        const struct node *node = topology->nodes[position];

        for (int i = 0; node->inventory && i < node->inventory->stock.count; i++) {
            const struct device *device = node->inventory->stock.devices[i];
            int answer = device_sieve_test(sieve, device, &err);

            if (answer > 0)
                return NULL;
            if (answer < 0 && !fault) {
                fault = arena_printf(arena, "on the device %s of node %s, %s", device->name,
                                     node->name, err.message);
            }
        }
    }
    return fault;
}

struct obstacle devices_diagnose(struct cluster *cluster, const struct demand *demand,
                                 struct arena *arena)
{
    struct list sieves = {0};
    const char *fault = NULL;

    for (int member = 0; member < demand->ready_count; member++) {
        const struct device_claims *claims = &demand->ready[member].pod->facts.claims;

        for (size_t i = 0; i < claims->count; i++) {
            if (claim_is_open(&claims->items[i]))
                list_sieves(claims->items[i].spec, &sieves);
        }
    }
    for (size_t i = 0; i < sieves.count && !fault; i++)
        fault = fault_of(cluster_topology(cluster), sieves.items[i], arena);
    list_free(&sieves);
    return (struct obstacle){fault ? REASON_INVALID : REASON_NONE, fault};
}

static void write_request(struct buffer *out, const struct device_request *request)
{
    for (int i = 0; i < request->option_count; i++) {
        const struct device_option *option = &request->options[i];

        buffer_add(out, i ? " or " : "");
        if (option->sieve->takes_all)
            buffer_add(out, "all devices");
        else
            buffer_printf(out, "%d device%s", option->count, plural(option->count));
        buffer_printf(out, " of the class %s%s", option->class,
                      option->is_selective ? " by its selectors" : "");
    }
}

void devices_write_needs(struct buffer *out, const struct shape *shape, struct nearness nearness)
{
    for (size_t i = 0; i < shape->claim_count; i++) {
        const struct device_spec *spec = shape->claims[i];

        for (int j = 0; j < spec->request_count; j++) {
            buffer_add(out, i || j ? " and " : ", with ");
            write_request(out, &spec->requests[j]);
        }
        for (int j = 0; j < spec->constraint_count; j++) {
            buffer_printf(out, ", %s in %s", spec->constraints[j].distinct ? "unlike" : "alike",
                          spec->constraints[j].attribute);
        }
    }
    if (shape->accelerator && nearness.most) {
        buffer_printf(out, ", %s in one %s", nearness.per_pod ? "each" : "all",
                      link_domain_name(nearness.link));
    }
}

bool devices_are_within_reach(const struct node *node, const struct shape *shape)
{
    if (!shape->claims_accelerator)
        return !amounts_get(&node->facts.claimable, shape->accelerator);
    return node->inventory || !amounts_get(&node->facts.allocatable, shape->accelerator);
}

static void write_out_of_reach(struct buffer *out, const struct topology *topology,
                               const struct shape *shape)
{
    int count = 0;

    for (int position = 0; position < topology->node_count; position++)
        count += !devices_are_within_reach(topology->nodes[position], shape);
    if (count > 0) {
        buffer_printf(out, "; on %d node%s, %s ResourceClaim can get %s", count, plural(count),
                      shape->claims_accelerator ? "no" : "only a", shape->accelerator);
    }
}

void devices_write_problem(struct buffer *out, struct cluster *cluster, const struct demand *demand)
{
    const struct topology *topology = cluster_topology(cluster);
    bool has_claims = false;

    write_out_of_reach(out, topology, demand->ready[0].pod->facts.shape);
    for (int member = 0; member < demand->ready_count; member++)
        has_claims |= demand->ready[member].pod->facts.claims.count > 0;
    for (int position = 0; has_claims && position < topology->node_count; position++) {
        const struct node *node = topology->nodes[position];

        if (node->inventory && node->inventory->stock.problem) {
            buffer_printf(out, "; on node %s, %s", node->name, node->inventory->stock.problem);
            return;
        }
    }
    if (has_claims && cluster->devices.homeless_pool) {
        buffer_printf(out, "; the pool %s is left out, since it has no nodeName",
                      cluster->devices.homeless_pool);
    }
}
