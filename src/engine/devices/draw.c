#include "engine/devices/draw.h"

#include "base/number.h"

const struct device_spec *draw_spec(const struct draw *draw, const struct wanted *wanted)
{
    return draw->site->tasks[wanted->task].specs[wanted->spec];
}

static const struct device_option *option_of(const struct draw *draw, const struct wanted *wanted)
{
    return &draw_spec(draw, wanted)->requests[wanted->request].options[wanted->option];
}

static bool list_requests(struct draw *draw, int index, bool of_accelerators)
{
    const struct task *task = &draw->site->tasks[index];

    for (int spec = 0; spec < task->spec_count; spec++) {
        const struct device_request *requests = task->specs[spec]->requests;

        for (int request = 0; request < task->specs[spec]->request_count; request++) {
            if ((requests[request].options[0].sieve->resource != NULL) != of_accelerators)
                continue;
            if (draw->wanted_count == draw->inventory->stock.count)
                return false;
            draw->wanted[draw->wanted_count++] =
                (struct wanted){.task = index, .spec = spec, .request = request, .twin = -1};
        }
    }
    return true;
}

static void open_reach(struct draw *draw, int task)
{
    const struct site *site = draw->site;
    int lead = site_lead(site, task);

    draw->leads[task] = lead;
    draw->of_gang[task] = draw->of_task[task] = (struct reach){0};
    draw->others[task] = (struct device_set){0};
    if (lead != task || !site->tasks[task].is_own)
        return;

    struct reach *reach = &draw->of_gang[task];

    reach->devices = site->near;
    set_intersect(&reach->devices, &draw->inventory->accelerators);
    for (int link = 0; link < LINK_COUNT; link++)
        reach->domains[link] = inventory_domains(draw->inventory, link, reach->devices);
}

static int fewest_candidates(const struct site *site, const struct task *task)
{
    int fewest = DEVICES_MAX;

    for (int i = 0; i < task->spec_count; i++) {
        for (int j = 0; j < task->specs[i]->request_count; j++) {
            struct device_set passing =
                inventory_sift(site->inventory, task->specs[i]->requests[j].options[0].sieve);

            fewest = (int)min64(fewest, set_count(&passing));
        }
    }
    return fewest;
}

/* Where devices share counters, the large ones, which have the fewest places, are drawn first. */
static void order_tasks(const struct site *site, int *order)
{
    bool has_counters = site->inventory->stock.counters.count > 0;
    int places[DEVICES_MAX];

    for (int task = 0; task < site->task_count; task++) {
        int at = task;

        places[task] = has_counters ? fewest_candidates(site, &site->tasks[task]) : 0;
        for (; at > 0 && places[order[at - 1]] > places[task]; at--)
            order[at] = order[at - 1];
        order[at] = task;
    }
}

/* The gang's own tasks go first, so that once their price is known the others need only fit. */
static bool list_tasks(struct draw *draw, bool own)
{
    const struct task *tasks = draw->site->tasks;
    int count = draw->site->task_count;
    int order[DEVICES_MAX] = {0};
    int before = -1;

    order_tasks(draw->site, order);
    for (int i = 0; i < count; i++) {
        int task = order[i];
        int first = draw->wanted_count;

        if (tasks[task].is_own != own)
            continue;
        open_reach(draw, task);
        if (!list_requests(draw, task, true) || !list_requests(draw, task, false))
            return false;
        if (before >= 0 && tasks_are_twins(&tasks[draw->wanted[before].task], &tasks[task]))
            draw->wanted[first].twin = before;
        before = first;
    }
    return true;
}

bool draw_open(struct draw *draw, const struct site *site)
{
    draw->site = site;
    draw->inventory = site->inventory;
    draw->free = site->inventory->accelerators;
    set_subtract(&draw->free, &site->taken);
    draw->drawn = (struct device_set){0};
    draw->wanted_count = 0;
    return !site->is_crowded && list_tasks(draw, true) && list_tasks(draw, false);
}

static const struct trait *trait_for(const struct draw *draw, int device,
                                     const struct device_constraint *constraint)
{
    return traits_get(&draw->inventory->stock.devices[device]->attributes, constraint->attribute);
}

static void keep_those_with_attributes(const struct draw *draw, struct wanted *wanted)
{
    const struct device_constraint *constraints = draw_spec(draw, wanted)->constraints;
    struct device_set *set = &wanted->candidates;

    for (uint32_t bits = option_of(draw, wanted)->constraints; bits; bits &= bits - 1) {
        for (int device = set_next(set, -1); device >= 0; device = set_next(set, device)) {
            if (!trait_for(draw, device, &constraints[__builtin_ctz(bits)]))
                set_remove(set, device);
        }
    }
}

static bool counts_suffice(const struct draw *draw, int index)
{
    const struct wanted *last = &draw->wanted[index];
    struct device_set all = {0};
    int within = 0;
    int of_claim = 0;

    for (const struct wanted *one = draw->wanted; one <= last; one++) {
        set_join(&all, &one->candidates);
        within += set_covers(&last->candidates, &one->candidates) ? one->count : 0;
        of_claim += one->task == last->task && one->spec == last->spec ? one->count : 0;
    }
    return last->count > 0 && of_claim <= CLAIM_DEVICES_MAX &&
           within <= set_count(&last->candidates) && last->first + last->count <= set_count(&all);
}

bool draw_set_option(struct draw *draw, int index, int option)
{
    const struct site *site = draw->site;
    struct wanted *wanted = &draw->wanted[index];
    struct device_set taken = site->taken;

    wanted->option = option;
    wanted->first = index ? wanted[-1].first + wanted[-1].count : 0;

    const struct device_option *chosen = option_of(draw, wanted);

    wanted->candidates = inventory_sift(site->inventory, chosen->sieve);
    wanted->count = chosen->sieve->takes_all ? set_count(&wanted->candidates) : chosen->count;
    if (site->tasks[wanted->task].is_later)
        set_subtract(&taken, &site->leaving);
    set_subtract(&wanted->candidates, &taken);
    keep_those_with_attributes(draw, wanted);
    return counts_suffice(draw, index);
}

static void heed_device(const struct draw *draw, const struct device_constraint *constraint,
                        int drawn, struct device_set *open)
{
    const struct device *const *devices = draw->inventory->stock.devices;

    for (int device = set_next(open, -1); device >= 0; device = set_next(open, device)) {
        if (devices_agree(devices[device], devices[drawn], constraint->attribute) ==
            constraint->distinct)
            set_remove(open, device);
    }
}

static void heed_constraints(const struct draw *draw, int index, int count, struct device_set *open)
{
    const struct wanted *wanted = &draw->wanted[index];
    const struct device_constraint *constraints = draw_spec(draw, wanted)->constraints;
    uint32_t own = option_of(draw, wanted)->constraints;

    for (int i = index; own && i >= 0 && draw->wanted[i].task == wanted->task; i--) {
        const struct wanted *other = &draw->wanted[i];
        uint32_t bits = other->spec == wanted->spec ? own & option_of(draw, other)->constraints : 0;

        for (; bits; bits &= bits - 1) {
            for (int at = other->first; at < min64(count, other->first + other->count); at++)
                heed_device(draw, &constraints[__builtin_ctz(bits)], draw->order[at], open);
        }
    }
}

static void heed_nearness(const struct draw *draw, int task, struct device_set *open)
{
    const struct nearness *nearness = &draw->site->tasks[task].nearness;
    const struct reach *reach =
        nearness->per_pod ? &draw->of_task[task] : &draw->of_gang[draw->leads[task]];

    if (nearness->most == 0 || reach->domains[nearness->link] < nearness->most)
        return;
    for (int device = set_next(open, -1); device >= 0; device = set_next(open, device)) {
        if (set_has(&draw->inventory->accelerators, device) &&
            draw_opens(draw, reach, nearness->link, device))
            set_remove(open, device);
    }
}

static bool can_consume(const struct inventory *inventory, int device, const int64_t *used)
{
    const struct amounts *consumes = &inventory->stock.devices[device]->consumes;

    for (size_t i = 0; i < consumes->count; i++) {
        int counter = inventory->shelved[device].counters[i];

        if (add_saturating(used[counter], consumes->items[i].value) >
            inventory->stock.counters.items[counter].value)
            return false;
    }
    return true;
}

static void heed_counters(const struct draw *draw, struct device_set *open)
{
    const struct inventory *inventory = draw->inventory;
    struct device_set busy = draw->drawn;
    int64_t used[COUNTERS_MAX] = {0};

    set_join(&busy, &draw->site->taken);
    for (int device = set_next(&busy, -1); device >= 0; device = set_next(&busy, device)) {
        const struct amounts *consumes = &inventory->stock.devices[device]->consumes;

        for (size_t i = 0; i < consumes->count; i++) {
            int64_t *sum = &used[inventory->shelved[device].counters[i]];

            *sum = add_saturating(*sum, consumes->items[i].value);
        }
    }
    for (int device = set_next(open, -1); device >= 0; device = set_next(open, device)) {
        if (!set_has(&busy, device) && !can_consume(inventory, device, used))
            set_remove(open, device);
    }
}

void draw_narrow(const struct draw *draw, int index, int count, struct device_set *open)
{
    set_subtract(open, &draw->drawn);
    heed_constraints(draw, index, count, open);
    heed_nearness(draw, draw->wanted[index].task, open);
    if (draw->inventory->stock.counters.count)
        heed_counters(draw, open);
}

static bool constraints_leave_enough(const struct draw *draw, int index, int count)
{
    int task = draw->wanted[index].task;

    for (int i = index + 1; i < draw->wanted_count && draw->wanted[i].task == task; i++) {
        struct device_set open = draw->wanted[i].candidates;

        set_subtract(&open, &draw->drawn);
        heed_constraints(draw, i, count, &open);
        if (set_count(&open) < draw->wanted[i].count)
            return false;
    }
    return true;
}

/* Returns how many of the candidates of `one` the requests from `first` on need; or 0 if that has
 * been asked for an earlier one. */
static int need_within(const struct draw *draw, const struct wanted *first,
                       const struct wanted *one)
{
    int need = 0;

    for (const struct wanted *other = first; other < draw->wanted + draw->wanted_count; other++) {
        if (!set_covers(&one->candidates, &other->candidates))
            continue;
        if (other < one && set_covers(&other->candidates, &one->candidates))
            return 0;
        need += other->count;
    }
    return need;
}

/* A small MIG device in the wrong place takes the only place that a large one has on its GPU. */
static bool counters_leave_enough(const struct draw *draw, int index)
{
    const struct wanted *first = &draw->wanted[index];
    const struct wanted *end = draw->wanted + draw->wanted_count;
    struct device_set open = {0};

    for (const struct wanted *one = first; one < end; one++)
        set_join(&open, &one->candidates);
    set_subtract(&open, &draw->drawn);
    heed_counters(draw, &open);
    for (const struct wanted *one = first; one < end; one++) {
        if (need_within(draw, first, one) > sets_overlap(&one->candidates, &open))
            return false;
    }
    return true;
}

bool draw_may_finish(const struct draw *draw, int index, int count)
{
    return constraints_leave_enough(draw, index, count) &&
           (draw->inventory->stock.counters.count == 0 || counters_leave_enough(draw, index));
}

static bool suit_alike(const struct draw *draw, const struct wanted *wanted, int a, int b)
{
    const struct device *const *devices = draw->inventory->stock.devices;
    const struct device_constraint *constraints = draw_spec(draw, wanted)->constraints;

    if (!set_has(&wanted->candidates, a) || !set_has(&wanted->candidates, b))
        return set_has(&wanted->candidates, a) == set_has(&wanted->candidates, b);
    for (uint32_t bits = option_of(draw, wanted)->constraints; bits; bits &= bits - 1) {
        if (!devices_agree(devices[a], devices[b], constraints[__builtin_ctz(bits)].attribute))
            return false;
    }
    return true;
}

static bool are_alike(const struct draw *draw, int a, int b)
{
    const struct inventory *inventory = draw->inventory;
    const struct device *first = inventory->stock.devices[a];
    const struct device *second = inventory->stock.devices[b];

    for (int link = 0; link < LINK_COUNT; link++) {
        if (inventory->shelved[a].mates[link] != inventory->shelved[b].mates[link])
            return false;
    }
    if (first->resource != second->resource || !amounts_equal(&first->consumes, &second->consumes))
        return false;
    for (int i = 0; i < draw->wanted_count; i++) {
        if (!suit_alike(draw, &draw->wanted[i], a, b))
            return false;
    }
    return true;
}

void draw_rule_out(const struct draw *draw, int device, struct device_set *open)
{
    set_remove(open, device);
    for (int other = set_next(open, -1); other >= 0; other = set_next(open, other)) {
        if (are_alike(draw, device, other))
            set_remove(open, other);
    }
}

static void flip(struct device_set *set, int device, int sign)
{
    if (sign > 0)
        set_add(set, device);
    else
        set_remove(set, device);
}

static void count_in_reach(const struct draw *draw, struct reach *reach, int device, int sign)
{
    set_remove(&reach->devices, device);
    for (int link = 0; link < LINK_COUNT; link++)
        reach->domains[link] += draw_opens(draw, reach, link, device) ? sign : 0;
    flip(&reach->devices, device, sign);
}

void draw_count(struct draw *draw, int task, int device, int sign)
{
    flip(&draw->drawn, device, sign);
    if (set_has(&draw->inventory->accelerators, device)) {
        count_in_reach(draw, &draw->of_task[task], device, sign);
        count_in_reach(draw, &draw->of_gang[draw->leads[task]], device, sign);
    } else {
        flip(&draw->others[task], device, sign);
    }
}
