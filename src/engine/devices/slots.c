#include "engine/devices/slots.h"

#include "base/number.h"
#include "engine/devices/plugin.h"
#include "engine/devices/solver.h"
#include "model/node.h"

void devices_open_site(struct site *site, const struct ledger *ledger, const struct node *node,
                       struct asker asker)
{
    site_open(site, ledger, node, asker.gang, asker.nearness,
              asker.access.heeds_bookings ? COMPANY_BOOKED : COMPANY_PRESENT);
}

/* Returns an upper bound: how often the request could be met if it were alone. */
static int bound_of_request(const struct site *site, const struct device_request *request)
{
    int total = 0;

    for (int i = 0; i < request->option_count; i++) {
        struct device_set open = inventory_sift(site->inventory, request->options[i].sieve);

        set_subtract(&open, &site->taken);
        total += set_count(&open) / option_least(&request->options[i]);
    }
    return total;
}

/* Returns whether counting is enough: all that is to be served is one simple request, repeated. */
static bool is_plain(const struct site *site, const struct shape *shape)
{
    const struct device_spec *spec = shape->claims[0];

    for (int i = 0; i < site->task_count; i++) {
        const struct task *task = &site->tasks[i];

        if (!task->is_own || task->spec_count != 1 || task->specs[0] != spec)
            return false;
    }
    return shape->claim_count == 1 && spec->request_count == 1 && spec->constraint_count == 0 &&
           spec->requests->option_count == 1 && !spec->requests->options->sieve->takes_all &&
           site->inventory->stock.counters.count == 0 &&
           (site->nearness.most == 0 || set_count(&site->near) == 0);
}

/* Takes the largest domain out of `open`, and returns its size. */
static int take_largest(const struct site *site, struct device_set *open)
{
    struct device_set unseen = *open;
    struct device_set largest = {0};
    int most = 0;

    for (int i = set_next(&unseen, -1); i >= 0; i = set_next(&unseen, i)) {
        const struct device_set *mates = site->inventory->shelved[i].mates[site->nearness.link];
        struct device_set domain = mates ? *mates : (struct device_set){0};

        set_add(&domain, i);

        int size = sets_overlap(&domain, open);

        if (size > most) {
            most = size;
            largest = domain;
        }
        set_subtract(&unseen, &domain);
    }
    set_subtract(open, &largest);
    return most;
}

static int plain_slots(const struct site *site, const struct device_option *option)
{
    const struct nearness *nearness = &site->nearness;
    struct device_set open = inventory_sift(site->inventory, option->sieve);
    int total = 0;

    set_subtract(&open, &site->taken);
    if (nearness->most == 0 || !option->sieve->resource)
        return set_count(&open) / option->count;
    for (int i = 0, size = 1; size > 0 && (nearness->per_pod || i < nearness->most); i++) {
        size = take_largest(site, &open);
        total += nearness->per_pod ? size - size % option->count : size;
    }
    return total / option->count;
}

static bool fits_so_many(struct site *site, const struct shape *shape, int count)
{
    int before = site->task_count;
    bool was_crowded = site->is_crowded;

    for (int i = 0; i < count; i++)
        site_add(site, shape->claims, shape->claim_count);

    bool fits = solver_fits(site);

    site->task_count = before;
    site->is_crowded = was_crowded;
    return fits;
}

int site_slots(struct site *site, const struct shape *shape, int most)
{
    int bound = DEVICES_MAX;

    if (shape->claim_count == 0)
        return solver_fits(site) ? most : 0;
    if (is_plain(site, shape)) {
        int slots = plain_slots(site, shape->claims[0]->requests->options);

        return (int)min64(most, max64(0, slots - site->task_count));
    }
    for (size_t i = 0; i < shape->claim_count; i++) {
        const struct device_spec *spec = shape->claims[i];

        for (int request = 0; request < spec->request_count; request++)
            bound = (int)min64(bound, bound_of_request(site, &spec->requests[request]));
    }
    most = (int)min64(most, bound);

    int least = 0;

    /* The bound is mostly right, so it is tried first. */
    for (int count = most; least < most; count = (least + most + 1) / 2) {
        if (fits_so_many(site, shape, count))
            least = count;
        else
            most = count - 1;
    }
    return least;
}

static int claim_slots(const struct ledger *ledger, const struct shape *shape,
                       const struct node *node, struct asker asker)
{
    struct site site;

    if (!node->inventory)
        return 0;
    devices_open_site(&site, ledger, node, asker);
    return site_slots(&site, shape, fit_resources(ledger, shape, node));
}

int devices_slots(const struct ledger *ledger, const struct shape *shape, const struct node *node,
                  struct asker asker)
{
    int slots = plugin_slots(ledger, shape, node, asker);

    if (slots == 0 || shape->claim_count == 0)
        return slots;
    return (int)min64(slots, claim_slots(ledger, shape, node, asker));
}
