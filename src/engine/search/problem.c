#include "engine/search/problem.h"

#include <stdlib.h>

#include "base/arena.h"
#include "engine/search/unit.h"
#include "model/cluster.h"
#include "model/ledger.h"

static bool uses_accelerators(const struct request *request)
{
    /* Members with accelerators rank first. */
    return request->members[0].pod->facts.shape->accelerator ||
           (request->anchor_count && request->anchors[0].pod->facts.shape->accelerator);
}

static struct pod_set *find_set(const struct problem *problem, int member)
{
    const struct shape *shape = problem->request->members[member].pod->facts.shape;

    for (int i = problem->set_count; i > 0; i--) {
        struct pod_set *set = &problem->sets[i - 1];

        if (set->shape == shape && filters_alike(problem, set->members[0], member))
            return set;
    }
    return NULL;
}

static void form_sets(struct problem *problem)
{
    const struct request *request = problem->request;
    int count = request->member_count;
    int *numbers = arena_alloc(problem->arena, count, sizeof(int));
    struct pod_set **set_of = arena_alloc(problem->arena, count, sizeof(void *));
    bool by_accelerators = request->members[0].pod->facts.shape->accelerator != NULL;

    problem->sets = arena_alloc(problem->arena, count, sizeof(*problem->sets));
    for (int member = 0; member < count; member++) {
        const struct shape *shape = request->members[member].pod->facts.shape;

        numbers[member] = member;
        set_of[member] = find_set(problem, member);
        if (!set_of[member]) {
            set_of[member] = &problem->sets[problem->set_count++];
            *set_of[member] = (struct pod_set){
                .shape = shape,
                .members = &numbers[member],
                .stage = filters_stage(problem, member),
                .in_subgroup = request->members[member].pod->facts.subgroup != NULL,
                .counted = shape->accelerator || !by_accelerators,
            };
        }
        set_of[member]->count++;
    }
    for (int i = 0; i < problem->set_count; i++) {
        problem->sets[i].members = arena_alloc(problem->arena, problem->sets[i].count, sizeof(int));
        problem->sets[i].count = 0;
    }
    for (int member = 0; member < count; member++)
        set_of[member]->members[set_of[member]->count++] = member;
}

static int size_as_subgroup(const struct pod_set *set)
{
    return set->in_subgroup ? set->count : 0;
}

/* Large pods and then large subgroups go first, since they have the fewest choices. Equal ones go
 * by rank. */
static int compare_sets(const void *first, const void *second)
{
    const struct pod_set *a = first;
    const struct pod_set *b = second;

    if (a->stage != b->stage)
        return compare64(a->stage, b->stage);
    if (a->units != b->units)
        return compare64(b->units, a->units);
    if (size_as_subgroup(a) != size_as_subgroup(b))
        return compare64(size_as_subgroup(b), size_as_subgroup(a));
    return compare64(a->members[0], b->members[0]);
}

struct cost problem_use(struct problem *problem, int position, int count)
{
    const struct topology *topology = problem->topology;
    struct cost added = {{0}};

    for (int level = CLUSTER_LEVEL + 1; level < topology->level_count; level++) {
        int *use = &problem->use[level][topology->levels[level].domain_at[position]];
        int opened = (*use + count > 0) - (*use > 0);

        *use += count;
        cost_count(&added, level, opened);
        if (level == problem->request->layout.spread_level)
            cost_count(&added, COST_CROWDING, count - opened);
    }
    return added;
}

static void add_post(struct problem *problem, const struct node *node)
{
    int position = topology_position(problem->topology, node->id);

    if (position < 0)
        return;
    problem->posts[problem->post_count++] = position;
    problem_use(problem, position, +1);
}

static void add_posts(struct problem *problem)
{
    const struct request *request = problem->request;
    size_t haunt_count = request->haunts ? request->haunts->count : 0;
    bool by_accelerators = uses_accelerators(request);

    problem->posts = arena_alloc(problem->arena, request->anchor_count + haunt_count, sizeof(int));
    for (int i = 0; i < request->anchor_count; i++) {
        if (request->anchors[i].pod->facts.shape->accelerator || !by_accelerators)
            add_post(problem, request->anchors[i].node);
    }
    for (size_t i = 0; i < haunt_count; i++)
        add_post(problem, request->haunts->items[i]);
}

void problem_open(struct problem *problem, struct searcher *searcher, const struct request *request)
{
    *problem = (struct problem){
        .searcher = searcher,
        .arena = searcher->scratch,
        .ledger = searcher->ledger,
        .topology = cluster_topology(searcher->ledger->cluster),
        .request = request,
        .asker = {.gang = request->gang,
                  .exclusive = request->layout.exclusive,
                  .access = request->access,
                  .nearness = request->layout.nearness},
        .use = searcher->use,
        .widest = CLUSTER_LEVEL,
    };
    for (int i = 0; i < request->layout.fence_count; i++)
        problem->widest = (int)max64(problem->widest, request->layout.fences[i]);
    filters_open(problem);
    form_sets(problem);
    unit_choose(problem);
    qsort(problem->sets, problem->set_count, sizeof(*problem->sets), compare_sets);
    add_posts(problem);
    filters_ready(problem);
}

void problem_close(struct problem *problem)
{
    for (int i = 0; i < problem->post_count; i++)
        problem_use(problem, problem->posts[i], -1);
    unit_restore_room(problem);
    list_free(&problem->exceptions);
    arena_reset(problem->arena);
}

int problem_slots(const struct problem *problem, const struct pod_set *set, int position)
{
    const struct node *node = problem->topology->nodes[position];

    return (int)min64(set->count, fit_slots(problem->ledger, set->shape, node, problem->asker));
}

bool problem_is_spent(const struct problem *problem)
{
    return problem->steps > problem->step_limit;
}
