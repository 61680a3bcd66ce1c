#include "engine/devices/site.h"

#include "model/cluster.h"
#include "model/devices/grant.h"
#include "model/ledger.h"

static void add_task(struct site *site, struct task task)
{
    if (site->task_count == DEVICES_MAX)
        site->is_crowded = true;
    else if (task.spec_count > 0)
        site->tasks[site->task_count++] = task;
}

void site_add(struct site *site, const struct device_spec *const *specs, size_t count)
{
    add_task(site, (struct task){
                       .specs = specs,
                       .spec_count = (int)count,
                       .gang = site->gang,
                       .nearness = site->nearness,
                       .is_own = true,
                   });
}

static void add_other(struct site *site, const struct hold *hold)
{
    struct task task = {
        .specs = hold->shape->claims,
        .spec_count = (int)hold->shape->claim_count,
        .gang = hold->gang,
        .is_later = hold->kind == HOLD_BOOKED,
    };

    if (hold->gang)
        task.nearness = nearness_of(&hold->gang->facts.rules, false);
    add_task(site, task);
}

static bool is_own(const struct site *site, const struct hold *hold)
{
    return site->gang && hold->gang == site->gang && hold->kind != HOLD_TERMINATING;
}

void site_open(struct site *site, const struct ledger *ledger, const struct node *node,
               const struct gang *gang, struct nearness nearness, enum company company)
{
    const struct account *account = &ledger->accounts[node->id];
    size_t bookings = company == COMPANY_BOOKED ? account->booked.count : 0;
    int64_t booked_from = bookings ? ((const struct hold *)account->booked.items[0])->from : 0;
    /* Any other ledger is a what-if, in which nothing is taken but by its holds. */
    struct device_set lasting =
        ledger == ledger->cluster->ledger ? node->inventory->strays : (struct device_set){0};

    site->inventory = node->inventory;
    site->index = &ledger->cluster->devices;
    site->gang = gang;
    site->nearness = nearness;
    site->leaving = site->near = (struct device_set){0};
    site->is_crowded = false;
    site->task_count = 0;
    for (size_t i = 0; i < account->holds.count; i++) {
        const struct hold *hold = account->holds.items[i];
        struct device_set devices = hold_devices(hold);

        set_join(hold->until && hold->until <= booked_from ? &site->leaving : &lasting, &devices);
        if (is_own(site, hold))
            set_join(&site->near, &devices);
        if (hold_floats(hold) && is_own(site, hold))
            site_add(site, hold->shape->claims, hold->shape->claim_count);
        else if (hold_floats(hold) && company != COMPANY_NONE)
            add_other(site, hold);
    }
    for (size_t i = 0; i < bookings; i++)
        add_other(site, account->booked.items[i]);
    set_subtract(&site->leaving, &lasting);
    site->taken = lasting;
    set_join(&site->taken, &site->leaving);
}

static bool are_of_one_gang(const struct task *a, const struct task *b)
{
    return a->is_own == b->is_own && a->gang == b->gang;
}

int site_lead(const struct site *site, int index)
{
    int lead = 0;

    while (!are_of_one_gang(&site->tasks[lead], &site->tasks[index]))
        lead++;
    return lead;
}

bool tasks_are_twins(const struct task *a, const struct task *b)
{
    for (int i = 0; a->spec_count == b->spec_count && i < a->spec_count; i++) {
        if (a->specs[i] != b->specs[i])
            return false;
    }
    return a->spec_count == b->spec_count && a->is_later == b->is_later && are_of_one_gang(a, b);
}
