#include "engine/search/search.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "engine/filters/together.h"
#include "engine/search/bound.h"
#include "engine/search/candidates.h"
#include "engine/search/follow.h"
#include "engine/search/pack.h"
#include "engine/search/refine.h"
#include "engine/volumes/shelves.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* The widest level decides whether the gang fits at all, and gets the most steps; a narrower one
 * only decides how well. Each also gets a few passes over the nodes. */
enum {
    WIDEST_LEVEL_STEPS = 4000000,
    NARROW_LEVEL_STEPS = 200000,
    STEPS_PER_NODE = 16,
    SHARES_OF_A_LEVEL = 8, /* One hard domain must leave steps for the others. */
};

/* The search of one level. */
struct sweep {
    struct problem *problem;
    int level;
    struct cost floor;
    const struct candidate *chosen; /* Where the best placement is. */
    int64_t limit;
    bool complete; /* No domain was given up for lack of steps. */
};

struct searcher *searcher_create(struct ledger *ledger)
{
    struct searcher *searcher = xcalloc(1, sizeof(*searcher));

    searcher->ledger = ledger;
    searcher->scratch = arena_create();
    searcher->indexes = arena_create();
    return searcher;
}

void searcher_destroy(struct searcher *searcher)
{
    if (!searcher)
        return;
    rooms_clear(&searcher->rooms);
    groupings_clear(&searcher->groupings);
    shelves_destroy(searcher->shelves);
    arena_destroy(searcher->scratch);
    arena_destroy(searcher->indexes);
    free(searcher);
}

int64_t searcher_effort(const struct searcher *searcher)
{
    return searcher ? searcher->effort + searcher->rooms.surveyed : 0;
}

void searcher_trim(struct searcher *searcher)
{
    rooms_trim(&searcher->rooms);
}

static void follow_topology(struct searcher *searcher)
{
    struct cluster *cluster = searcher->ledger->cluster;
    const struct topology *topology = cluster_topology(cluster);

    if (searcher->use[CLUSTER_LEVEL] && searcher->topology_revision == cluster->topology_revision)
        return;
    searcher->topology_revision = cluster->topology_revision;
    rooms_clear(&searcher->rooms);
    arena_reset(searcher->indexes);
    for (int level = 0; level < topology->level_count; level++) {
        int count = topology->levels[level].domain_count;

        searcher->use[level] = arena_alloc(searcher->indexes, count, sizeof(int));
        searcher->marks[level] = arena_alloc(searcher->indexes, count, sizeof(bool));
    }
}

/* Returns whether a placement in `candidate` that costs `cost` could be preferred to the best. */
static bool may_improve(const struct sweep *sweep, const struct candidate *candidate,
                        const struct cost *cost)
{
    const struct problem *problem = sweep->problem;

    if (!problem->best.positions)
        return true;
    if (problem->request->any_will_do)
        return false;

    int order = cost_compare(cost, &problem->best.cost);

    if (order != 0)
        return order < 0;
    return problem->best.appeal < problem->room->most_appeal * problem->units &&
           sweep->level != problem->topology->node_level && /* Those come in order of appeal. */
           candidate_compare_tightness(candidate, sweep->chosen) == 0;
}

static void try_scope(struct sweep *sweep, const struct candidate *candidate, struct scope scope)
{
    struct problem *problem = sweep->problem;
    const int *before = problem->best.positions;
    struct guide guide = {0};
    bool guided = guide_find(problem, scope, &guide);

    if (guided && may_improve(sweep, candidate, &guide.floor)) {
        struct solution found = follow_guide(problem, &guide);

        if (found.positions && may_improve(sweep, candidate, &found.cost) &&
            (!before || cost_compare(&found.cost, &problem->best.cost) < 0 ||
             found.appeal > problem->best.appeal))
            problem->best = found;
    }
    if (!problem->best.positions ||
        (!problem->request->any_will_do && cost_compare(&guide.floor, &problem->best.cost) < 0))
        sweep->complete &= pack(problem, scope, guided ? &guide : NULL, guide.floor);
    if (problem->best.positions != before)
        sweep->chosen = candidate;
}

static bool share_fences(const struct problem *problem, int a, int b)
{
    const struct layout *layout = &problem->request->layout;

    for (int i = 0; i < layout->fence_count; i++) {
        if (!together_at_level(problem->topology, layout->fences[i], a, b))
            return false;
    }
    return true;
}

/* For equal pods the room's slots are the pods', so the filters can rule a domain out at once. That
 * is every narrow domain, for a gang that must spread over wider ones. */
static bool filters_rule_out(struct problem *problem, const struct domain *domain)
{
    if (problem->filter_count == 0 || problem->set_count > 1)
        return false;

    int *slots = arena_alloc(problem->arena, domain->count, sizeof(int));

    for (int i = 0; i < domain->count; i++)
        slots[i] = problem->room->slots[problem->topology->node_level][domain->nodes[i]];
    problem->steps += domain->count;
    return !filters_have_room(problem, &problem->sets[0],
                              (struct supply){domain->nodes, slots, domain->count});
}

/* A clique may cross a level that the gang must not, and then each part is a scope. */
static void try_domain(struct sweep *sweep, const struct candidate *candidate)
{
    struct problem *problem = sweep->problem;
    const struct domain *domain =
        &problem->topology->levels[sweep->level].domains[candidate->domain];
    struct cost bound = bound_of_domain(problem, sweep->level, domain);

    problem->steps++;
    if (!may_improve(sweep, candidate, &bound) || filters_rule_out(problem, domain))
        return;
    if (problem->request->layout.fence_count == 0) {
        try_scope(sweep, candidate, (struct scope){domain->nodes, domain->count});
        return;
    }
    for (int first = 0, end = 0; first < domain->count; first = end) {
        while (end < domain->count &&
               share_fences(problem, domain->nodes[first], domain->nodes[end]))
            end++;
        try_scope(sweep, candidate, (struct scope){domain->nodes + first, end - first});
    }
}

static bool is_settled(const struct sweep *sweep)
{
    return sweep->chosen && !may_improve(sweep, sweep->chosen, &sweep->floor);
}

/* Returns whether every domain of the level was looked at, or need not be. */
static bool sweep_level(struct problem *problem, int level)
{
    int64_t budget = (level == problem->widest ? WIDEST_LEVEL_STEPS : NARROW_LEVEL_STEPS) +
                     (int64_t)STEPS_PER_NODE * problem->topology->node_count +
                     2 * guide_budget(problem);
    struct sweep sweep = {problem, level, .limit = problem->steps + budget, .complete = true};
    struct candidates candidates;

    candidates_begin(&candidates, problem, level);
    for (const struct candidate *next;
         !is_settled(&sweep) && (next = candidates_next(&candidates));) {
        bool had_none = !sweep.chosen;

        if (problem->steps > sweep.limit) {
            sweep.complete = false;
            break;
        }
        if (sweep.chosen && !may_improve(&sweep, next, &sweep.floor))
            break;
        problem->step_limit = sweep.limit;
        if (!candidates_are_over(&candidates))
            problem->step_limit = min64(sweep.limit, problem->steps + budget / SHARES_OF_A_LEVEL);
        try_domain(&sweep, next);
        if (had_none && sweep.chosen) {
            sweep.floor = bound_of_level(problem, level);
            sweep.limit = min64(sweep.limit, problem->steps + guide_budget(problem));
        }
    }
    candidates_end(&candidates);
    return sweep.complete;
}

/* The guide knows only the counted pods. One that fits nowhere would fail in every domain. */
static bool every_set_has_room(struct problem *problem)
{
    for (int i = 0; problem->set_count > 1 && i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];
        int total = 0;

        if (i > 0 && set->shape == set[-1].shape && set->count <= set[-1].count)
            continue;
        for (int at = 0; at < problem->topology->node_count && total < set->count; at++) {
            total += problem_slots(problem, set, at);
            problem->steps++;
        }
        if (total < set->count)
            return false;
    }
    return true;
}

static enum verdict solve(struct problem *problem)
{
    const struct topology *topology = problem->topology;
    /* Narrow domains are no use to a gang that spreads, and with filters no short cut to a
     * verdict. */
    bool starts_wide = problem->request->layout.spread_level != NO_LEVEL ||
                       (problem->request->any_will_do && problem->filter_count > 0);
    bool complete = true;

    if (problem->room->slots[CLUSTER_LEVEL][0] < problem->units || !every_set_has_room(problem))
        return VERDICT_NO;
    for (int level = starts_wide ? problem->widest : topology->node_level; level >= problem->widest;
         level--) {
        complete = sweep_level(problem, level);
        if (problem->best.positions)
            return VERDICT_FITS;
    }
    return complete ? VERDICT_NO : VERDICT_UNKNOWN;
}

static void describe_placement(const struct problem *problem, struct answer *answer,
                               struct arena *arena)
{
    int count = problem->request->member_count;

    answer->surplus = problem->room->spare[CLUSTER_LEVEL][0] -
                      problem->units * room_main_request(problem->unit).value;
    answer->nodes = arena_alloc(arena, count, sizeof(void *));
    for (int member = 0; member < count; member++)
        answer->nodes[member] = problem->topology->nodes[problem->best.positions[member]];
    for (int level = CLUSTER_LEVEL + 1; level < problem->topology->node_level; level++)
        answer->widens |= cost_at(&problem->best.cost, level) > 0;
}

static void describe_failure(const struct problem *problem, struct answer *answer,
                             struct arena *arena)
{
    answer->missing = 1;
    if (problem->set_count == 1)
        answer->missing = (int)max64(1, problem->units - problem->room->slots[CLUSTER_LEVEL][0]);
    answer->particular = filters_are_particular(problem);
    answer->blame = filters_blame(problem, arena);
}

static struct outcome search_once(struct searcher *searcher, const struct request *request,
                                  struct arena *arena)
{
    const struct device_index *devices = &searcher->ledger->cluster->devices;
    uint64_t doubts = devices->doubts;
    struct problem problem;

    follow_topology(searcher);
    problem_open(&problem, searcher, request);

    struct answer answer = {.verdict = solve(&problem)};

    if (answer.verdict == VERDICT_NO && (devices->doubts != doubts || problem.room->doubtful))
        answer.verdict = VERDICT_UNKNOWN;
    if (answer.verdict == VERDICT_FITS)
        describe_placement(&problem, &answer, arena);
    else
        describe_failure(&problem, &answer, arena);
    answer.steps = problem.steps + request->member_count;
    problem_close(&problem);
    return (struct outcome){answer, problem.best.cost};
}

/* This spares a pass over the nodes for each shape that somebody has mistyped. */
static bool has_oversized_member(const struct ledger *ledger, const struct request *request)
{
    for (int i = 0; i < request->member_count; i++) {
        const struct shape *shape = request->members[i].pod->facts.shape;

        if ((i == 0 || shape != request->members[i - 1].pod->facts.shape) &&
            ledger_is_too_small(ledger, &shape->requests))
            return true;
    }
    return false;
}

struct answer search(struct searcher *searcher, const struct request *request, struct arena *arena)
{
    if (has_oversized_member(searcher->ledger, request))
        return (struct answer){.missing = 1, .steps = request->member_count};

    struct outcome found = search_once(searcher, request, arena);

    if (found.answer.verdict != VERDICT_FITS || request->any_will_do)
        return found.answer;
    return refine(searcher, request, found, search_once, arena);
}
