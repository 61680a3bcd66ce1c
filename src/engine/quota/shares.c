#include "engine/quota/shares.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/number.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"

/* What a branch divides among its children, of one resource. */
struct estate {
    int64_t portion;  /* Its own. */
    int64_t assigned; /* What the children with work deserve by name. */
    int64_t weight;   /* Of the others with work. */
};

static void measure_capacity(struct tree *tree, const struct cluster *cluster)
{
    memset(tree->capacity, 0, tree->resources.count * sizeof(*tree->capacity));
    for (size_t id = 0; id < cluster->nodes.count; id++) {
        const struct node *node = cluster->nodes.items[id];

        if (!node || !node_is_in_service(node))
            continue;
        for (size_t r = 0; r < tree->resources.count; r++) {
            int64_t offered = amounts_get(&node->facts.allocatable, tree->resources.items[r]);

            tree->capacity[r] = add_saturating(tree->capacity[r], offered);
        }
    }
    tree->node_revision = cluster->node_revision;
}

static bool names_a_share(const struct branch *branch)
{
    for (size_t i = 0; i < branch->facts.quota_count; i++) {
        if (branch->facts.quotas[i].deserved != QUOTA_UNSET)
            return true;
    }
    return false;
}

/* The root's is the first. */
static struct estate *estate_of(struct estate *estates, const struct branch *branch)
{
    return &estates[branch->parent ? branch->index + 1 : 0];
}

/* A queue that has no work gets the share that it would have with some. */
static int64_t portion_by_weight(const struct estate *above, const struct branch *branch)
{
    int64_t weight = above->weight + (branch->workers ? 0 : branch->facts.weight);
    int64_t left = max64(0, above->portion - above->assigned);

    if (weight == branch->facts.weight)
        return left;
    return (int64_t)((long double)left * (long double)branch->facts.weight / (long double)weight);
}

static void give_share(const struct tree *tree, struct estate *estates, struct purse *purse)
{
    const struct branch *branch = purse->branch;
    const struct estate *above = estate_of(estates, branch->parent);
    int64_t portion = purse->deserved;
    bool applies = portion != QUOTA_UNSET;

    if (!applies && names_a_share(branch)) {
        portion = above->portion;
    } else if (!applies) {
        portion = portion_by_weight(above, branch);
        applies =
            portion < tree->capacity[purse->column] && strcmp(purse->resource, RESOURCE_PODS) != 0;
    }
    portion = max64(min64(portion, purse->ceiling), purse->guarantee);
    estate_of(estates, branch)->portion = portion;
    purse->share = applies ? portion : INT64_MAX;
}

static void divide(const struct tree *tree, size_t column)
{
    const char *resource = tree->resources.items[column];
    struct estate *estates = xcalloc(tree->branches.count + 1, sizeof(*estates));

    estates[0].portion = tree->capacity[column];
    for (size_t i = 0; i < tree->branches.count; i++) {
        const struct branch *branch = tree->branches.items[i];
        const struct purse *purse = branch_purse(branch, NULL, resource);
        struct estate *above = estate_of(estates, branch->parent);

        if (purse && branch->workers && purse->deserved != QUOTA_UNSET)
            above->assigned = add_saturating(above->assigned, purse->deserved);
        else if (purse && branch->workers && !names_a_share(branch))
            above->weight += branch->facts.weight;
    }
    for (size_t i = 0; i < tree->branches.count; i++) {
        struct purse *purse = branch_purse(tree->branches.items[i], NULL, resource);

        if (purse)
            give_share(tree, estates, purse);
    }
    free(estates);
}

void shares_update(struct engine *engine)
{
    struct tree *tree = engine->queues.tree;

    if (!tree || (!tree->shares_are_stale && tree->node_revision == engine->cluster->node_revision))
        return;
    if (tree->node_revision != engine->cluster->node_revision)
        measure_capacity(tree, engine->cluster);
    for (size_t column = 0; column < tree->resources.count; column++)
        divide(tree, column);
    tree->shares_are_stale = false;
}

void shares_count_work(struct tree *tree, struct branch *branch, int sign)
{
    for (; branch; branch = branch->parent) {
        bool had_work = branch->workers > 0;

        branch->workers += sign;
        tree->shares_are_stale |= had_work != (branch->workers > 0) && !branch->facts.pools;
    }
}

static int64_t used_in_all_flavors(const struct branch *branch, const struct purse *purse)
{
    int64_t used = 0;

    for (size_t i = 0; purse->flavor && i < branch->purses.count; i++) {
        const struct purse *other = branch->purses.items[i];

        used = add_saturating(used, other->column == purse->column ? other->used : 0);
    }
    return purse->flavor ? used : purse->used;
}

double share_dominant(const struct branch *branch)
{
    double most = 0;

    for (size_t i = 0; i < branch->purses.count; i++) {
        const struct purse *purse = branch->purses.items[i];
        int64_t capacity = branch->tree->capacity[purse->column];

        if (purse->used > 0 && capacity > 0 && strcmp(purse->resource, RESOURCE_PODS) != 0)
            most = fmax(most, (double)used_in_all_flavors(branch, purse) / (double)capacity);
    }
    return most;
}

double share_weighted(const struct branch *branch)
{
    if (branch->facts.weight == 0)
        return DBL_MAX;
    return (share_dominant(branch) + branch->past) * 1000 / (double)branch->facts.weight;
}

bool share_is_exceeded(const struct branch *branch, struct amount size)
{
    bool is_metered = false;

    for (size_t i = 0; i < branch->purses.count; i++) {
        const struct purse *purse = branch->purses.items[i];

        if (purse->resource != size.resource)
            continue;
        if (add_saturating(purse->used, size.value) <= purse->share)
            return false;
        is_metered = true;
    }
    return is_metered;
}
