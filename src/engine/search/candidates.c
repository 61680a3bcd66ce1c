#include "engine/search/candidates.h"

#include "base/arena.h"

/* So many equally tight nodes, each from another rack, are compared by the domains around them. */
enum {
    NODE_BATCH = 64,
    CANDIDATE_EFFORT = 4,
};

int candidate_compare_tightness(const struct candidate *a, const struct candidate *b)
{
    const struct topology *topology = a->room->topology;
    int order = compare64(a->spare, b->spare);

    for (int level = a->level - 1; order == 0 && level > CLUSTER_LEVEL; level--) {
        const int *domain_at = topology->levels[level].domain_at;
        const int64_t *spare = a->room->spare[level];

        order = compare64(spare[domain_at[a->position]], spare[domain_at[b->position]]);
    }
    return order;
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first;
    const struct candidate *b = second;
    int order = candidate_compare_tightness(a, b);

    if (order == 0)
        order = compare64(b->appeal, a->appeal);
    return order ? order : compare64(a->domain, b->domain);
}

static bool has_preferences(const struct problem *problem)
{
    return problem->unit->rules->preference_count || filters_narrow(problem);
}

static int64_t best_appeal(const struct room *room, const struct domain *domain)
{
    int64_t best = INT64_MIN;

    for (int i = 0; i < domain->count; i++) {
        if (room->slots[room->topology->node_level][domain->nodes[i]])
            best = max64(best, room->appeal[domain->nodes[i]]);
    }
    return best;
}

/* Adds a domain if it has room, and returns it or NULL. */
static const struct candidate *consider(struct candidates *candidates, int index)
{
    const struct problem *problem = candidates->problem;
    const struct room *room = problem->room;
    int level = candidates->level;

    if (room->slots[level][index] < problem->units)
        return NULL;

    const struct domain *domain = &problem->topology->levels[level].domains[index];
    struct candidate *candidate = arena_alloc(problem->arena, 1, sizeof(*candidate));
    bool is_node = level == problem->topology->node_level;

    *candidate = (struct candidate){
        .room = room,
        .level = level,
        .domain = index,
        .position = is_node ? index : domain->nodes[0],
        .spare = room->spare[level][index],
    };
    if (is_node)
        candidate->appeal = room->appeal[index];
    else if (has_preferences(problem))
        candidate->appeal = best_appeal(room, domain);
    list_add(&candidates->heap.items, candidate);
    candidates->problem->searcher->effort += CANDIDATE_EFFORT;
    return candidate;
}

/* Returns the last position whose node could only tie with this one, where the room alone decides:
 * such nodes need not be looked at. */
static int last_equal(const struct candidates *candidates, const struct candidate *candidate)
{
    const struct problem *problem = candidates->problem;
    const struct topology *topology = problem->topology;
    int parent = topology->node_level - 1;
    bool parent_is_a_run =
        parent != topology->clique_level || topology->clique_parent == parent - 1;

    if (problem->set_count > 1 || problem->filter_count || !parent_is_a_run ||
        candidates->bucket >= ROOM_EXACT_BUCKETS || candidate->appeal < problem->room->most_appeal)
        return candidate->position;

    const struct domain *domain = topology_domain(topology, parent, candidate->position);

    return domain->nodes[domain->count - 1];
}

static void take_batch_of_nodes(struct candidates *candidates)
{
    struct problem *problem = candidates->problem;
    const struct list *found = &candidates->heap.items;
    size_t most = has_preferences(problem) ? SIZE_MAX : NODE_BATCH;

    while (candidates->bucket < ROOM_BUCKETS && found->count < most) {
        int position = room_next(problem->room, candidates->bucket, candidates->position);

        if (position < 0) {
            candidates->bucket++;
            candidates->position = 0;
            if (found->count)
                break;
            continue;
        }

        const struct candidate *candidate = consider(candidates, position);

        candidates->position = (candidate ? last_equal(candidates, candidate) : position) + 1;
    }
    heap_arrange(&candidates->heap);
}

/* Where the anchors have come to lie in several domains of the widest level, the first decides. */
static void consider_around_posts(struct candidates *candidates)
{
    const struct problem *problem = candidates->problem;
    int level = candidates->level;
    int domain = problem->topology->levels[level].domain_at[problem->posts[0]];

    if (level == problem->widest || problem->use[level][domain] == problem->post_count)
        consider(candidates, domain);
}

void candidates_begin(struct candidates *candidates, struct problem *problem, int level)
{
    const struct topology *topology = problem->topology;

    *candidates = (struct candidates){
        .problem = problem,
        .level = level,
        .heap = {.order = compare_candidates},
        .bucket = ROOM_BUCKETS,
    };
    if (problem->post_count) {
        consider_around_posts(candidates);
    } else if (level != topology->node_level) {
        for (int domain = 0; domain < topology->levels[level].domain_count; domain++)
            consider(candidates, domain);
        heap_arrange(&candidates->heap);
    } else if (problem->units <= problem->room->most_slots) {
        candidates->bucket = room_bucket(min64(problem->units, ROOM_EXACT_BUCKETS));
    }
}

const struct candidate *candidates_next(struct candidates *candidates)
{
    if (candidates->heap.items.count == 0)
        take_batch_of_nodes(candidates);
    return heap_pop(&candidates->heap);
}

bool candidates_are_over(const struct candidates *candidates)
{
    return candidates->heap.items.count == 0 && candidates->bucket >= ROOM_BUCKETS;
}

void candidates_end(struct candidates *candidates)
{
    list_free(&candidates->heap.items);
}
