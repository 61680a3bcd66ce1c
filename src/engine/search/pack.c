#include "engine/search/pack.h"

#include "base/arena.h"
#include "engine/search/order.h"
#include "engine/search/trial.h"
#include "model/ledger.h"

enum {
    POLISH_STEPS = 100000, /* For improving on a placement that is known. */
    POLISH_NODES = 128,    /* Among more, those steps would only shuffle the last few pods. */
    BRIEF_POLISH_STEPS = 5000,
    LOOKAHEAD_SETS = 4,
    PLENTY = 1 << 29, /* Slots to spare, when there are so many that counting them was cut short. */
};

struct packer {
    struct trial trial;
    struct order order;
    struct cost floor;
    int *slots; /* Scratch, by index in the order. */
    bool cut_short;
};

/* Where the search stands in one set. */
struct cursor {
    int set;
    int placed;
    int index; /* In the order. */
    int slack; /* Slots from here on, less the pods that are left. */
    int last;  /* How many pods the node before `index` took. */
};

static int nodes_open_to(const struct packer *packer, const struct pod_set *set)
{
    return set->counted ? packer->order.scope_count : packer->order.count;
}

/* Returns by how many slots the nodes exceed the set's needs; it is negative if they fall short. */
static int slack_of(struct packer *packer, const struct pod_set *set)
{
    struct problem *problem = packer->trial.problem;
    int count = nodes_open_to(packer, set);
    int total = 0;

    for (int i = 0; i < count; i++) {
        problem->steps++;
        total += problem_slots(problem, set, packer->order.nodes[i]);
        if (total > 4 * set->count + 64)
            return PLENTY;
    }
    return total - set->count;
}

/* Returns whether the filters' own bounds, such as one pod to a zone, leave room for the set. */
static bool filters_leave_room(struct packer *packer, const struct pod_set *set)
{
    struct problem *problem = packer->trial.problem;
    int count = nodes_open_to(packer, set);

    for (int i = 0; i < count; i++) {
        int position = packer->order.nodes[i];

        packer->slots[i] = (int)min64(problem_slots(problem, set, position),
                                      filters_limit(problem, set->members[0], position));
    }
    problem->steps += count;
    return filters_have_room(problem, set,
                             (struct supply){packer->order.nodes, packer->slots, count});
}

static bool sum_suffices(const struct packer *packer, const char *resource)
{
    const struct problem *problem = packer->trial.problem;
    int64_t wanted = 0;
    int open = 0;

    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];
        int64_t each = amounts_get(&set->shape->requests, resource);

        wanted = add_saturating(wanted, multiply_saturating(each, set->count));
        open = (int)max64(open, each ? nodes_open_to(packer, set) : 0);
    }
    for (int i = 0; i < open && wanted > 0; i++) {
        const struct node *node = problem->topology->nodes[packer->order.nodes[i]];

        wanted -= max64(0, ledger_free(problem->ledger, node, resource));
    }
    return wanted <= 0;
}

static bool may_fit(struct packer *packer)
{
    const struct problem *problem = packer->trial.problem;
    const struct amounts *requests = &problem->sets[0].shape->requests;

    for (size_t i = 0; i < requests->count; i++) {
        if (!sum_suffices(packer, requests->items[i].resource))
            return false;
    }
    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];

        if (slack_of(packer, set) < 0)
            return false;
        if (problem->filter_count && i < LOOKAHEAD_SETS && !filters_leave_room(packer, set))
            return false;
    }
    return true;
}

static bool suits_alike(const struct problem *problem, const struct shape *shape,
                        const struct node *const nodes[2], const struct step *since)
{
    for (size_t i = 0; i < shape->requests.count; i++) {
        const char *resource = shape->requests.items[i].resource;
        int64_t taken = since->count * amounts_get(&since->set->shape->requests, resource);

        if (add_saturating(ledger_free(problem->ledger, nodes[0], resource), taken) !=
            ledger_free(problem->ledger, nodes[1], resource))
            return false;
    }
    return !shape->port_count &&
           node_admits(nodes[0], shape->rules) == node_admits(nodes[1], shape->rules);
}

/* Returns whether the node at the cursor is as the one before it was. Of two such twins the second
 * need never take more than the first: that would only mirror what was tried. */
static bool follows_twin(const struct packer *packer, const struct cursor *at)
{
    const struct problem *problem = packer->trial.problem;
    const struct topology *topology = problem->topology;
    struct step since = {.set = &problem->sets[at->set], .count = at->last};

    if (at->index == 0 || at->index == packer->order.scope_count || problem->filter_count)
        return false;

    int a = packer->order.nodes[at->index - 1];
    int b = packer->order.nodes[at->index];
    const struct node *const nodes[2] = {topology->nodes[a], topology->nodes[b]};
    const int *use = problem->use[topology->node_level];
    const struct account *accounts = problem->ledger->accounts;

    if (use[a] - (since.set->counted ? at->last : 0) != use[b] || problem->asker.exclusive ||
        accounts[nodes[0]->id].exclusive_holds || accounts[nodes[0]->id].booked.count ||
        nodes[0]->windows != nodes[1]->windows || nodes[0]->inventory || nodes[1]->inventory ||
        problem->asker.nearness.most)
        return false;
    for (int level = 0; level < topology->node_level; level++) {
        if (topology->levels[level].domain_at[a] != topology->levels[level].domain_at[b])
            return false;
    }
    for (int i = at->set; i < problem->set_count; i++) {
        if (!suits_alike(problem, problem->sets[i].shape, nodes, &since))
            return false;
    }
    return true;
}

static bool beats_best(const struct packer *packer)
{
    const struct solution *best = &packer->trial.problem->best;

    return !best->positions || cost_compare(&packer->trial.cost, &best->cost) < 0;
}

static void limit_to_polish(const struct packer *packer)
{
    struct problem *problem = packer->trial.problem;
    int steps = packer->order.scope_count > POLISH_NODES ? BRIEF_POLISH_STEPS : POLISH_STEPS;

    problem->step_limit = min64(problem->step_limit, problem->steps + steps);
}

/* These three return true when the search is to stop. */
static bool place_set(struct packer *packer, int index);
static bool place_rest(struct packer *packer, struct cursor at);

static bool try_step(struct packer *packer, struct cursor at, int count, int slots)
{
    const struct pod_set *set = &packer->trial.problem->sets[at.set];
    struct step step = {
        .set = set,
        .first = at.placed,
        .count = count,
        .position = packer->order.nodes[at.index],
    };
    struct cursor next = {at.set, at.placed + count, at.index + 1, at.slack - slots + count, count};
    bool stop = false;

    if (trial_take(&packer->trial, &step) && beats_best(packer))
        stop = next.placed == set->count ? place_set(packer, at.set + 1) : place_rest(packer, next);
    trial_undo(&packer->trial, &step);
    return stop;
}

static bool place_rest(struct packer *packer, struct cursor at)
{
    struct problem *problem = packer->trial.problem;
    const struct pod_set *set = &problem->sets[at.set];

    for (; at.index < nodes_open_to(packer, set) && at.slack >= 0; at.index++, at.last = 0) {
        int position = packer->order.nodes[at.index];
        int slots = problem_slots(problem, set, position);
        int most = (int)min64(trial_room(&packer->trial, set, position), set->count - at.placed);

        packer->cut_short = problem_is_spent(problem);
        if (packer->cut_short)
            return true;
        if (most > at.last && follows_twin(packer, &at))
            most = at.last;
        for (int count = most; count > 0 && slots - count <= at.slack; count--) {
            if (try_step(packer, at, count, slots))
                return true;
            if (!beats_best(packer))
                return false;
        }
        at.slack -= slots;
    }
    return false;
}

static bool place_set(struct packer *packer, int index)
{
    struct problem *problem = packer->trial.problem;

    if (index == problem->set_count) {
        problem->best = trial_solution(&packer->trial, true);
        limit_to_polish(packer);
        return problem->request->any_will_do ||
               cost_compare(&problem->best.cost, &packer->floor) <= 0;
    }
    for (int later = index + 1; later < min64(problem->set_count, index + LOOKAHEAD_SETS);
         later++) {
        if (slack_of(packer, &problem->sets[later]) < 0)
            return false;
    }
    return place_rest(
        packer, (struct cursor){.set = index, .slack = slack_of(packer, &problem->sets[index])});
}

bool pack(struct problem *problem, struct scope scope, const struct guide *guide, struct cost floor)
{
    int64_t limit = problem->step_limit;
    struct packer packer = {
        .trial = trial_begin(problem),
        .order = order_nodes(problem, scope, guide),
        .floor = floor,
    };

    packer.slots = arena_alloc(problem->arena, packer.order.count, sizeof(int));
    if (problem->best.positions)
        limit_to_polish(&packer);
    if (may_fit(&packer))
        place_set(&packer, 0);
    problem->step_limit = limit;
    return !packer.cut_short;
}
