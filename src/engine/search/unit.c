#include "engine/search/unit.h"

#include "base/arena.h"
#include "base/intern.h"
#include "engine/search/problem.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* Pods of very different sizes are counted in units coarse enough to be at most this many. */
enum {
    UNITS_MAX = GANG_SIZE_MAX
};

static const struct pod_set *largest_counted_set(const struct problem *problem)
{
    const struct pod_set *largest = &problem->sets[0]; /* It ranks first, so it is counted. */

    for (int i = 1; i < problem->set_count; i++) {
        if (problem->sets[i].counted && problem->sets[i].count > largest->count)
            largest = &problem->sets[i];
    }
    return largest;
}

/* What the counted sets have in common with their lead. */
struct likeness {
    bool shape;
    bool main_request;
    bool rules;
    bool ports; /* All want the lead's first one. */
    bool claims;
    bool plugin; /* None gets its accelerator by claims. */
};

static bool has_port(const struct shape *shape, const struct host_port *port)
{
    for (size_t i = 0; i < shape->port_count; i++) {
        if (shape->ports[i].port == port->port && shape->ports[i].address == port->address &&
            shape->ports[i].protocol == port->protocol)
            return true;
    }
    return false;
}

static bool has_claims_of(const struct shape *shape, const struct shape *lead)
{
    for (size_t i = 0; i < lead->claim_count; i++) {
        if (i >= shape->claim_count || shape->claims[i] != lead->claims[i])
            return false;
    }
    return true;
}

static struct likeness compare_with(const struct problem *problem, const struct shape *lead)
{
    struct amount main = room_main_request(lead);
    struct likeness same = {true, true, true, lead->port_count > 0, true, true};

    for (int i = 0; i < problem->set_count; i++) {
        const struct shape *shape = problem->sets[i].shape;

        if (!problem->sets[i].counted)
            continue;
        same.shape &= shape == lead;
        same.main_request &= amounts_get(&shape->requests, main.resource) == main.value;
        same.rules &= shape->rules == lead->rules;
        same.ports = same.ports && has_port(shape, &lead->ports[0]);
        same.claims = same.claims && has_claims_of(shape, lead);
        same.plugin &= !shape->claims_accelerator;
    }
    return same;
}

/* Returns the least that a counted set asks of `resource`, leaving out zeros if
 * `of_those_asking`. */
static int64_t least_request(const struct problem *problem, const char *resource,
                             bool of_those_asking)
{
    int64_t least = INT64_MAX;

    for (int i = 0; i < problem->set_count; i++) {
        int64_t value = amounts_get(&problem->sets[i].shape->requests, resource);

        if (problem->sets[i].counted && (value || !of_those_asking))
            least = min64(least, value);
    }
    return least;
}

static struct amounts common_requests(const struct problem *problem, const struct shape *lead,
                                      struct arena *parts)
{
    struct amount *items = arena_alloc(parts, lead->requests.count, sizeof(*items));
    size_t count = 0;

    for (size_t i = 0; i < lead->requests.count; i++) {
        const char *resource = lead->requests.items[i].resource;
        int64_t value = least_request(problem, resource, false);

        if (value) {
            resource = intern(problem->ledger->cluster->strings, parts, resource);
            items[count++] = (struct amount){resource, value};
        }
    }
    return (struct amounts){items, count};
}

static struct amounts main_request_only(const struct problem *problem, const char *resource,
                                        struct arena *parts)
{
    struct amount *item = arena_alloc(parts, 1, sizeof(*item));
    int64_t total = 0;

    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];
        int64_t each = amounts_get(&set->shape->requests, resource);

        total = add_saturating(total, multiply_saturating(each, set->counted ? set->count : 0));
    }
    item->resource = intern(problem->ledger->cluster->strings, parts, resource);
    item->value = max64(least_request(problem, resource, true), total / UNITS_MAX + 1);
    return (struct amounts){item, 1};
}

/* The unit leaves out what looks at other pods, so that gangs which differ only in that
 * share it. */
static const struct shape *make_unit(const struct problem *problem, const struct shape *lead,
                                     struct likeness same)
{
    struct cluster *cluster = problem->ledger->cluster;
    struct arena *parts = arena_create();
    struct shape draft = {.accelerator = lead->accelerator, .rules = lead->rules};

    sharing_lend(&lead->sharing, parts);
    if (same.main_request)
        draft.requests = common_requests(problem, lead, parts);
    else
        draft.requests = main_request_only(problem, room_main_request(lead).resource, parts);
    if (same.main_request && same.ports) {
        draft.ports = lead->ports;
        draft.port_count = same.shape ? lead->port_count : 1;
    }
    if (same.main_request && same.claims) {
        draft.claims = lead->claims;
        draft.claim_count = lead->claim_count;
    }
    draft.claims_accelerator = !same.plugin;
    return shape_intern(&cluster->shapes, problem->arena, parts, &draft);
}

static bool looks_at_pods(const struct shape *shape)
{
    return shape->affinity.count || shape->anti_affinity.count || shape->preferences.count ||
           shape->spread_count;
}

static void count_units(struct problem *problem)
{
    struct amount unit = room_main_request(problem->unit);

    for (int i = 0; i < problem->set_count; i++) {
        struct pod_set *set = &problem->sets[i];
        int64_t units = amounts_get(&set->shape->requests, unit.resource) / unit.value;

        set->units = set->counted ? (int)min64(units, UNITS_MAX / set->count) : 0;
        problem->units += set->units * set->count;
    }
}

/* Returns the most units that the sets' own rules and the filters let onto a node. */
static int allowed_units(const struct problem *problem, int position, int wanted)
{
    const struct node *node = problem->topology->nodes[position];
    int64_t units = 0;

    for (int i = 0; i < problem->set_count && units < wanted; i++) {
        const struct pod_set *set = &problem->sets[i];

        if (set->units && node_admits(node, set->shape->rules))
            units += (int64_t)set->units * filters_limit(problem, set->members[0], position);
    }
    return (int)min64(units, wanted);
}

/* As allowed_units(), for a node that is no exception. Returns 0 if there is no limit. */
static int usual_units(const struct problem *problem)
{
    int64_t units = 0;

    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];

        units += (int64_t)set->units * filters_usual_limit(problem, set->members[0]);
    }
    return units < SLOTS_MAX ? (int)units : 0;
}

static struct offer own_offer(const struct problem *problem, const struct pod_set *lead,
                              int position)
{
    const struct node *node = problem->topology->nodes[position];
    int slots = fit_resources(problem->ledger, problem->unit, node);

    if (slots > 0)
        slots =
            (int)min64(slots, fit_neighbours(problem->ledger, problem->unit, node, problem->asker));
    slots = allowed_units(problem, position, slots);
    if (slots == 0)
        return (struct offer){0};
    return (struct offer){
        .slots = slots,
        .spare = ledger_free(problem->ledger, node, room_main_request(problem->unit).resource),
        .appeal = node_appeal(node, lead->shape->rules) +
                  filters_appeal(problem, lead->members[0], position),
    };
}

static void make_own_room(struct problem *problem, const struct pod_set *lead)
{
    struct amount main = room_main_request(problem->unit);
    const int64_t *left = ledger_column(problem->ledger, main.resource);

    problem->room = room_create(problem->arena, problem->topology);
    for (int position = 0; left && position < problem->topology->node_count; position++) {
        if (left[problem->topology->ids[position]] >= main.value)
            room_set(problem->room, position, own_offer(problem, lead, position));
    }
    problem->steps += problem->topology->node_count;
}

static int position_of_exception(const struct problem *problem, size_t index)
{
    const struct node *node = problem->exceptions.items[index];

    return topology_position(problem->topology, node->id);
}

static void borrow_room(struct problem *problem, const struct pod_set *lead)
{
    struct asker asker = problem->asker;
    size_t count = problem->exceptions.count;

    asker.most = usual_units(problem);
    problem->room = rooms_get(&problem->searcher->rooms, problem->ledger, problem->unit, asker);
    problem->displaced = arena_alloc(problem->arena, count, sizeof(*problem->displaced));
    for (size_t i = 0; i < count; i++) {
        int position = position_of_exception(problem, i);

        problem->displaced[i] = room_offer(problem->room, position);
        room_set(problem->room, position, own_offer(problem, lead, position));
    }
    problem->steps += (int64_t)count;
}

void unit_restore_room(struct problem *problem)
{
    for (size_t i = problem->exceptions.count; problem->displaced && i > 0; i--)
        room_set(problem->room, position_of_exception(problem, i - 1), problem->displaced[i - 1]);
}

void unit_choose(struct problem *problem)
{
    const struct pod_set *lead = largest_counted_set(problem);
    struct likeness same = compare_with(problem, lead->shape);
    bool heeds_anchors = (problem->asker.exclusive || problem->asker.nearness.most) &&
                         problem->request->anchor_count;

    if (same.shape && !looks_at_pods(lead->shape))
        problem->unit = lead->shape;
    else
        problem->unit = make_unit(problem, lead->shape, same);
    count_units(problem);
    if (!same.rules || heeds_anchors || filters_narrow(problem))
        make_own_room(problem, lead);
    else
        borrow_room(problem, lead);
}
