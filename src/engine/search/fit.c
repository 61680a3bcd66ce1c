#include "engine/search/fit.h"

#include "base/number.h"
#include "engine/devices/slots.h"
#include "model/ledger.h"
#include "model/node.h"

int fit_resources(const struct ledger *ledger, const struct shape *shape, const struct node *node)
{
    int64_t slots = SLOTS_MAX;

    if (shape->accelerator && ledger_free(ledger, node, shape->accelerator) <= 0)
        return 0; /* The usual answer on a busy fleet. */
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

/* Returns what is left of a resource once the node's bookings have begun. */
static int64_t left_beside_bookings(const struct ledger *ledger, const struct node *node,
                                    const char *resource)
{
    const struct account *account = &ledger->accounts[node->id];
    const struct hold *first = account->booked.items[0];
    int64_t left = ledger_free(ledger, node, resource);

    for (size_t i = 0; i < account->holds.count; i++) {
        const struct hold *hold = account->holds.items[i];

        if (hold->until && hold->until <= first->from)
            left = add_saturating(left, amounts_get(&hold->shape->requests, resource));
    }
    for (size_t i = 0; i < account->booked.count; i++) {
        const struct hold *booking = account->booked.items[i];

        left = add_saturating(left, -amounts_get(&booking->shape->requests, resource));
    }
    return left;
}

static int fit_bookings(const struct ledger *ledger, const struct shape *shape,
                        const struct node *node, struct asker asker)
{
    const struct list *booked = &ledger->accounts[node->id].booked;
    int64_t slots = SLOTS_MAX;

    if (!asker.access.heeds_bookings || booked->count == 0)
        return SLOTS_MAX;
    for (size_t i = 0; i < booked->count; i++) {
        const struct hold *booking = booked->items[i];

        if (excludes(booking, asker) || fit_ports_clash(shape, booking->shape))
            return 0;
    }
    for (size_t i = 0; i < shape->requests.count && slots > 0; i++) {
        const struct amount *request = &shape->requests.items[i];

        slots =
            min64(slots, left_beside_bookings(ledger, node, request->resource) / request->value);
    }
    return (int)max64(slots, 0);
}

const struct hold *fit_obstacle(const struct ledger *ledger, const struct shape *shape,
                                const struct node *node, struct asker asker)
{
    const struct account *account = &ledger->accounts[node->id];
    bool may_clash = account->exclusive_holds || (asker.exclusive && account->job_holds) ||
                     (shape->port_count && account->port_holds);

    for (size_t i = 0; may_clash && i < account->holds.count; i++) {
        const struct hold *hold = account->holds.items[i];

        if (excludes(hold, asker) || fit_ports_clash(shape, hold->shape))
            return hold;
    }
    return NULL;
}

int fit_neighbours(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                   struct asker asker)
{
    if ((node->windows & asker.access.barred) || (~node->windows & asker.access.confined))
        return 0;
    if (fit_obstacle(ledger, shape, node, asker))
        return 0;

    int64_t slots =
        min64(shape->port_count ? 1 : SLOTS_MAX, fit_bookings(ledger, shape, node, asker));

    return slots ? (int)min64(slots, devices_slots(ledger, shape, node, asker)) : 0;
}

int fit_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
              struct asker asker)
{
    int slots = fit_resources(ledger, shape, node);

    if (slots == 0 || !node_admits(node, shape->rules))
        return 0;
    return (int)min64(slots, fit_neighbours(ledger, shape, node, asker));
}
