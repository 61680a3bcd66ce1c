#include "engine/search/follow.h"

#include "base/arena.h"
#include "engine/search/trial.h"

struct follower {
    struct trial trial;
    const struct guide *guide;
    int *quotas;
    int first_open; /* The guide's nodes before this one have no quota left. */
    struct step *steps;
    int step_count;
};

/* Puts up to `most` more of the set on a node, and returns how many. */
static int put(struct follower *follower, const struct pod_set *set, int placed, int position,
               int most)
{
    int count =
        (int)min64(min64(most, set->count - placed), trial_room(&follower->trial, set, position));

    for (; count > 0; count--) {
        struct step *step = &follower->steps[follower->step_count];

        *step = (struct step){.set = set, .first = placed, .count = count, .position = position};
        if (trial_take(&follower->trial, step)) {
            follower->step_count++;
            break;
        }
        trial_undo(&follower->trial, step);
    }
    return count;
}

/* Returns how many of the set it placed on the guide's nodes. */
static int put_on_guide(struct follower *follower, const struct pod_set *set)
{
    const struct guide *guide = follower->guide;
    int placed = 0;

    for (int i = set->units ? follower->first_open : 0; i < guide->count && placed < set->count;
         i++) {
        int most = set->units ? follower->quotas[i] / set->units : set->count;
        int count = put(follower, set, placed, guide->nodes[i], most);

        follower->quotas[i] -= count * set->units;
        placed += count;
    }
    while (follower->first_open < guide->count && follower->quotas[follower->first_open] == 0)
        follower->first_open++;
    return placed;
}

/* Goes on from `placed` in ever wider domains around the guide, and returns the new count. */
static int put_nearby(struct follower *follower, const struct pod_set *set, int placed)
{
    const struct problem *problem = follower->trial.problem;
    const struct topology *topology = problem->topology;

    for (int level = topology->node_level - 1; level >= problem->widest; level--) {
        const struct domain *domain = topology_domain(topology, level, follower->guide->nodes[0]);

        for (int i = 0; i < domain->count && placed < set->count; i++)
            placed += put(follower, set, placed, domain->nodes[i], set->count);
    }
    return placed;
}

static bool put_all(struct follower *follower)
{
    const struct problem *problem = follower->trial.problem;

    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];
        int placed = put_on_guide(follower, set);

        if (!set->counted)
            placed = put_nearby(follower, set, placed);
        if (placed < set->count)
            return false;
    }
    return true;
}

struct solution follow_guide(struct problem *problem, const struct guide *guide)
{
    struct follower follower = {
        .trial = trial_begin(problem),
        .guide = guide,
        .quotas = arena_copy(problem->arena, guide->quotas, guide->count, sizeof(int)),
        .steps = arena_alloc(problem->arena, problem->request->member_count, sizeof(struct step)),
    };
    struct solution solution = {0};

    if (put_all(&follower))
        solution = trial_solution(&follower.trial, false);
    while (follower.step_count > 0)
        trial_undo(&follower.trial, &follower.steps[--follower.step_count]);
    return solution;
}
