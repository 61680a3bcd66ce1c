#include "engine/search/trial.h"

#include <stdlib.h>

#include "base/arena.h"
#include "model/ledger.h"
#include "model/pod.h"

struct trial trial_begin(struct problem *problem)
{
    return (struct trial){
        .problem = problem,
        .positions = arena_alloc(problem->arena, problem->request->member_count, sizeof(int)),
    };
}

int trial_room(const struct trial *trial, const struct pod_set *set, int position)
{
    int slots = problem_slots(trial->problem, set, position);

    trial->problem->steps++;
    return slots ? (int)min64(slots, filters_allow(trial->problem, set->members[0], position)) : 0;
}

static void count_step(struct trial *trial, const struct step *step, int sign)
{
    int count = sign * step->count;

    filters_count(trial->problem, step->set->members[0], step->position, count);
    if (step->set->counted)
        trial->cost = cost_sum(trial->cost, problem_use(trial->problem, step->position, count));
}

bool trial_take(struct trial *trial, struct step *step)
{
    struct problem *problem = trial->problem;
    struct hold hold = {
        .kind = HOLD_PREPARING,
        .node = problem->topology->nodes[step->position],
        .shape = step->set->shape,
        .gang = problem->asker.gang,
        .exclusive = problem->asker.exclusive,
    };

    step->mark = ledger_mark(problem->ledger);
    for (int i = 0; i < step->count; i++) {
        trial->positions[step->set->members[step->first + i]] = step->position;
        ledger_add(problem->ledger, &hold);
    }
    problem->steps += step->count;
    count_step(trial, step, +1);
    return filters_viable(problem);
}

void trial_undo(struct trial *trial, const struct step *step)
{
    count_step(trial, step, -1);
    ledger_undo(trial->problem->ledger, step->mark);
}

static int compare_ints(const void *a, const void *b)
{
    return compare64(*(const int *)a, *(const int *)b);
}

static void sort_set(struct arena *arena, const struct pod_set *set, int *positions)
{
    int *sorted = arena_alloc(arena, set->count, sizeof(int));

    for (int i = 0; i < set->count; i++)
        sorted[i] = positions[set->members[i]];
    qsort(sorted, set->count, sizeof(int), compare_ints);
    for (int i = 0; i < set->count; i++)
        positions[set->members[i]] = sorted[i];
}

struct solution trial_solution(const struct trial *trial, bool sort)
{
    struct problem *problem = trial->problem;
    int count = problem->request->member_count;
    struct solution solution = {
        .positions = arena_copy(problem->arena, trial->positions, count, sizeof(int)),
        .cost = trial->cost,
    };

    for (int i = 0; i < problem->set_count; i++) {
        const struct pod_set *set = &problem->sets[i];

        if (sort)
            sort_set(problem->arena, set, solution.positions);
        for (int j = 0; j < set->count; j++)
            solution.appeal +=
                set->units * problem->room->appeal[trial->positions[set->members[j]]];
    }
    problem->steps += count;
    return solution;
}
