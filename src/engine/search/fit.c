#include "engine/search/fit.h"

#include "base/number.h"
#include "model/ledger.h"
#include "model/node.h"

int fit_resources(const struct ledger *ledger, const struct shape *shape, const struct node *node)
{
    int64_t slots = SLOTS_MAX;

    for (size_t i = 0; i < shape->requests.count; i++) {
        const struct amount *request = &shape->requests.items[i];
        int64_t left = ledger_free(ledger, node, request->resource);

        if (left < request->value)
            return 0;
        slots = min64(slots, left / request->value);
    }
    return (int)slots;
}

static bool is_same_port(const struct host_port *a, const struct host_port *b)
{
    return a->port == b->port && a->protocol == b->protocol &&
           (!a->address || !b->address || a->address == b->address);
}

bool fit_ports_clash(const struct shape *a, const struct shape *b)
{
    for (size_t i = 0; i < a->port_count; i++) {
        for (size_t j = 0; j < b->port_count; j++) {
            if (is_same_port(&a->ports[i], &b->ports[j]))
                return true;
        }
    }
    return false;
}

static bool excludes(const struct hold *hold, struct asker asker)
{
    if (asker.gang && hold->gang == asker.gang)
        return false;
    return hold->exclusive || (asker.exclusive && hold_is_of_a_job(hold));
}

int fit_neighbours(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                   struct asker asker)
{
    const struct account *account = &ledger->accounts[node->id];
    bool may_clash = account->exclusive_holds || (asker.exclusive && account->job_holds) ||
                     (shape->port_count && account->port_holds);

    for (size_t i = 0; may_clash && i < account->holds.count; i++) {
        const struct hold *hold = account->holds.items[i];

        if (excludes(hold, asker) || fit_ports_clash(shape, hold->shape))
            return 0;
    }
    return shape->port_count ? 1 : SLOTS_MAX;
}

int fit_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
              struct asker asker)
{
    int slots = fit_resources(ledger, shape, node);

    if (slots == 0 || !node_admits(node, shape->rules))
        return 0;
    return (int)min64(slots, fit_neighbours(ledger, shape, node, asker));
}
