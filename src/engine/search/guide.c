#include "engine/search/guide.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "engine/search/knapsack.h"

enum {
    BUDGET_BASE = 200000,
    BUDGET_PER_UNIT = 4000,
};

/* The tree of a scope, in the making. Cliques need not nest in racks, so there are two ways to make
 * one: with cliques cut up by racks, or with racks cut up by cliques. */
struct tree {
    struct problem *problem;
    int levels[LEVELS_MAX]; /* From the root down. */
    int depth;
    int stride;         /* The units in a segment, or 1. */
    struct list spread; /* The branches at the level that the gang spreads over. */
};

/* Counts equal leaves under one parent, of which only the first few can matter. */
struct likes {
    struct {
        struct offer offer;
        int count;
    } kinds[32];
    size_t count;
};

int64_t guide_budget(const struct problem *problem)
{
    return BUDGET_BASE + (int64_t)BUDGET_PER_UNIT * problem->units;
}

static int domain_at(const struct tree *tree, int depth, int position)
{
    return tree->problem->topology->levels[tree->levels[depth]].domain_at[position];
}

static bool is_surplus_leaf(const struct tree *tree, struct likes *likes, int position)
{
    const struct problem *problem = tree->problem;
    int level = problem->topology->node_level;
    struct offer offer = room_offer(problem->room, position);
    bool fills_nodes = tree->stride == 1 && problem->request->layout.spread_level == NO_LEVEL;
    size_t i = 0;

    while (i < likes->count && (likes->kinds[i].offer.slots != offer.slots ||
                                likes->kinds[i].offer.spare != offer.spare ||
                                likes->kinds[i].offer.appeal != offer.appeal))
        i++;
    if (i == ARRAY_LEN(likes->kinds) || problem->use[level][position])
        return false;
    if (i == likes->count) {
        likes->kinds[likes->count].offer = offer;
        likes->kinds[likes->count++].count = 0;
    }
    return (int64_t)likes->kinds[i].count++ * (fills_nodes ? offer.slots : 1) >= problem->units;
}

static struct branch *grow(struct tree *tree, int depth, struct scope scope);

static void add_children(struct tree *tree, struct branch *branch, int depth, struct scope scope)
{
    struct list children = {0};
    struct likes likes;

    likes.count = 0;
    for (int first = 0, end = 0; first < scope.count; first = end) {
        int domain = domain_at(tree, depth, scope.nodes[first]);

        while (end < scope.count && domain_at(tree, depth, scope.nodes[end]) == domain)
            end++;
        if (depth == tree->depth - 1 && is_surplus_leaf(tree, &likes, scope.nodes[first]))
            continue;

        struct branch *child = grow(tree, depth, (struct scope){scope.nodes + first, end - first});

        if (child->capacity > 0)
            list_add(&children, child);
        branch->capacity += child->capacity;
    }
    branch->children =
        arena_copy(tree->problem->arena, children.items, children.count, sizeof(void *));
    branch->child_count = (int)children.count;
    list_free(&children);
}

static struct branch *grow(struct tree *tree, int depth, struct scope scope)
{
    const struct problem *problem = tree->problem;
    const struct layout *layout = &problem->request->layout;
    struct branch *branch = arena_alloc(problem->arena, 1, sizeof(*branch));
    int level = tree->levels[depth];
    int domain = domain_at(tree, depth, scope.nodes[0]);

    branch->position = scope.nodes[0];
    branch->stride = level == layout->segment_level ? tree->stride : 1;
    if (level != CLUSTER_LEVEL && !problem->use[level][domain]) {
        cost_count(&branch->price.cost, level, 1);
        branch->price.spare = problem->room->spare[level][domain];
    }
    if (depth + 1 < tree->depth) {
        add_children(tree, branch, depth + 1, scope);
    } else {
        branch->capacity = problem->room->slots[level][domain];
        branch->price.distaste = -problem->room->appeal[domain];
    }
    branch->capacity -= branch->capacity % branch->stride;
    if (level == layout->spread_level && tree->stride == 1)
        list_add(&tree->spread, branch);
    return branch;
}

/* Returns how many units a domain takes if all are filled to `height`, counting those there. */
static int share_at(const struct tree *tree, const struct branch *branch, int height)
{
    const struct problem *problem = tree->problem;
    int level = problem->request->layout.spread_level;
    int there = problem->use[level][problem->topology->levels[level].domain_at[branch->position]];

    return (int)max64(0, min64(branch->capacity, height - there));
}

static int64_t total_at(const struct tree *tree, int height)
{
    int64_t total = 0;

    for (size_t i = 0; i < tree->spread.count; i++)
        total += share_at(tree, tree->spread.items[i], height);
    return total;
}

static int recount_capacity(struct branch *branch)
{
    int total = 0;

    for (int i = 0; i < branch->child_count; i++)
        total += recount_capacity(branch->children[i]);
    if (branch->child_count)
        branch->capacity = (int)min64(branch->capacity, total);
    return branch->capacity;
}

/* Caps the domains of the spread level, so that the units must lie evenly over them. Where there
 * are domains enough for one unit each, the knapsack still chooses which. */
static void level_out(struct tree *tree, struct branch *root)
{
    int units = tree->problem->units;
    int height = 1;

    while (total_at(tree, height) < units)
        height++;

    int64_t on_top = height == 1 ? INT64_MAX : units - total_at(tree, height - 1);

    for (size_t i = 0; i < tree->spread.count; i++) {
        struct branch *branch = tree->spread.items[i];
        int low = share_at(tree, branch, height - 1);
        bool rises = on_top > 0 && share_at(tree, branch, height) > low;

        branch->capacity = low + rises;
        on_top -= rises;
    }
    recount_capacity(root);
}

static int compare_paths(const void *first, const void *second, void *context)
{
    const struct tree *tree = context;
    int order = 0;

    for (int depth = 0; depth < tree->depth && order == 0; depth++) {
        order = compare64(domain_at(tree, depth, *(const int *)first),
                          domain_at(tree, depth, *(const int *)second));
    }
    return order;
}

/* Returns the scope's nodes that have room, in the tree's order. */
static struct scope usable_nodes(struct tree *tree, struct scope scope, bool cliques_first)
{
    struct problem *problem = tree->problem;
    const int *slots = problem->room->slots[problem->topology->node_level];
    int *nodes = arena_alloc(problem->arena, scope.count, sizeof(int));
    int count = 0;

    for (int i = 0; i < scope.count; i++) {
        if (slots[scope.nodes[i]] > 0)
            nodes[count++] = scope.nodes[i];
    }
    if (cliques_first)
        qsort_r(nodes, count, sizeof(int), compare_paths, tree);
    problem->steps += scope.count;
    return (struct scope){nodes, count};
}

static void list_levels(struct tree *tree, bool cliques_first)
{
    const struct topology *topology = tree->problem->topology;

    for (int level = 0; level < topology->level_count; level++) {
        if (!cliques_first || level != topology->clique_level)
            tree->levels[tree->depth++] = level;
        if (cliques_first && level == topology->clique_parent)
            tree->levels[tree->depth++] = topology->clique_level;
    }
}

/* Whole segments of equal pods can be left to the knapsack; anything else is left to the filter. */
static int stride_of(const struct problem *problem)
{
    const struct request *request = problem->request;
    int size = request->layout.segment_size;

    if (request->layout.segment_level == NO_LEVEL || problem->units % size != 0)
        return 1;
    for (int i = 0; i < problem->set_count; i++) {
        if (problem->sets[i].counted && problem->sets[i].units != 1)
            return 1;
    }
    for (int i = 0; i < problem->units; i += size) {
        if (request->members[i].segment != request->members[i + size - 1].segment)
            return 1;
    }
    return size;
}

static int compare_positions(const void *a, const void *b)
{
    return compare64((*(struct branch *const *)a)->position,
                     (*(struct branch *const *)b)->position);
}

static void collect(struct branch *branch, struct guide *guide)
{
    if (branch->taken == 0)
        return;
    if (branch->child_count == 0) {
        guide->nodes[guide->count] = branch->position;
        guide->quotas[guide->count++] = branch->taken;
        return;
    }
    qsort(branch->children, branch->child_count, sizeof(void *), compare_positions);
    for (int i = 0; i < branch->child_count; i++)
        collect(branch->children[i], guide);
}

static void measure(struct problem *problem, struct guide *guide)
{
    for (int i = 0; i < guide->count; i++)
        guide->cost =
            cost_sum(guide->cost, problem_use(problem, guide->nodes[i], guide->quotas[i]));
    for (int i = 0; i < guide->count; i++)
        problem_use(problem, guide->nodes[i], -guide->quotas[i]);
    /* Units that lie evenly prove nothing about how far unlike pods can be spread. */
    if (problem->request->layout.spread_level == NO_LEVEL || problem->set_count == 1)
        guide->floor = guide->cost;
}

static bool find_in_tree(struct problem *problem, struct scope scope, bool cliques_first,
                         struct guide *guide)
{
    struct tree tree = {.problem = problem, .stride = stride_of(problem)};

    list_levels(&tree, cliques_first);
    scope = usable_nodes(&tree, scope, cliques_first);

    struct branch *root = scope.count ? grow(&tree, 0, scope) : NULL;
    bool found = root && root->capacity >= problem->units;

    if (found && tree.spread.count)
        level_out(&tree, root);
    list_free(&tree.spread);
    if (!found)
        return false;
    knapsack_solve(problem->arena, root, problem->units, guide_budget(problem), &problem->steps);
    *guide = (struct guide){
        .nodes = arena_alloc(problem->arena, problem->units, sizeof(int)),
        .quotas = arena_alloc(problem->arena, problem->units, sizeof(int)),
    };
    collect(root, guide);
    measure(problem, guide);
    return true;
}

static bool find_on_node(struct problem *problem, int position, struct guide *guide)
{
    if (problem->room->slots[problem->topology->node_level][position] < problem->units)
        return false;
    *guide = (struct guide){
        .nodes = arena_copy(problem->arena, &position, 1, sizeof(int)),
        .quotas = arena_copy(problem->arena, &problem->units, 1, sizeof(int)),
        .count = 1,
    };
    measure(problem, guide);
    return true;
}

/* Neither tree counts both racks and cliques rightly, so below the racks nothing is proved. */
static bool find_across_cliques(struct problem *problem, struct scope scope, struct guide *guide)
{
    const struct layout *layout = &problem->request->layout;
    int clique = problem->topology->clique_level;
    struct guide other;
    bool needs_cliques = layout->segment_level == clique || layout->spread_level == clique;
    bool found = !needs_cliques && find_in_tree(problem, scope, false, guide);
    bool needs_racks =
        !needs_cliques && (layout->segment_level != NO_LEVEL || layout->spread_level != NO_LEVEL);

    if (!needs_racks && find_in_tree(problem, scope, true, &other) &&
        (!found || cost_compare(&other.cost, &guide->cost) < 0)) {
        *guide = other;
        found = true;
    }
    for (int level = needs_cliques ? CLUSTER_LEVEL + 1 : clique; found && level <= clique + 1;
         level++)
        cost_count(&guide->floor, level, -cost_at(&guide->floor, level));
    return found;
}

bool guide_find(struct problem *problem, struct scope scope, struct guide *guide)
{
    const struct topology *topology = problem->topology;
    int clique = topology->clique_level;

    if (scope.count == 1)
        return find_on_node(problem, scope.nodes[0], guide);
    if (clique != NO_LEVEL && topology->clique_parent != clique - 1)
        return find_across_cliques(problem, scope, guide);
    return find_in_tree(problem, scope, false, guide);
}
