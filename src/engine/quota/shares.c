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
    int64_t floor;    /* Its guarantee, or its children's together if that is more. */
    bool is_floored;  /* Its weight would give it less than that. */
    int64_t assigned; /* What the children get that do not go by weight. */
    int64_t weight;   /* Of the others. */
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

static bool goes_by_weight(const struct estate *estate, const struct branch *branch)
{
    return branch->workers && !names_a_share(branch) && !estate->is_floored;
}

/* Any other queue gets the share that it would have if it did go by weight. */
static int64_t portion_by_weight(struct estate *estates, const struct branch *branch)
{
    const struct estate *own = estate_of(estates, branch);
    const struct estate *above = estate_of(estates, branch->parent);
    bool is_counted = goes_by_weight(own, branch);
    int64_t weight = above->weight + (is_counted ? 0 : branch->facts.weight);
    int64_t left = max64(0, above->portion - (above->assigned - (is_counted ? 0 : own->floor)));

    if (weight == branch->facts.weight)
        return left;
    return (int64_t)((long double)left * (long double)branch->facts.weight / (long double)weight);
}

/* Returns whether the queue has turned out to be floored, which leaves less for its siblings. */
static bool give_share(const struct tree *tree, struct estate *estates, struct purse *purse)
{
    const struct branch *branch = purse->branch;
    struct estate *own = estate_of(estates, branch);
    int64_t portion = purse->deserved;
    bool applies = portion != QUOTA_UNSET;

    if (!applies && names_a_share(branch)) {
        portion = estate_of(estates, branch->parent)->portion;
    } else if (!applies) {
        portion = own->is_floored ? own->floor : portion_by_weight(estates, branch);
        applies =
            portion < tree->capacity[purse->column] && strcmp(purse->resource, RESOURCE_PODS) != 0;
    }

    bool falls_short = portion < own->floor && goes_by_weight(own, branch);

    own->is_floored |= falls_short;
    own->portion = max64(min64(portion, purse->ceiling), own->floor);
    purse->share = applies ? own->portion : INT64_MAX;
    return falls_short;
}

static void find_floors(struct estate *estates, const struct list *purses)
{
    for (size_t i = purses->count; i > 0; i--) {
        const struct purse *purse = purses->items[i - 1];
        struct estate *own = estate_of(estates, purse->branch);
        struct estate *above = estate_of(estates, purse->branch->parent);

        own->floor = max64(own->floor, purse->guarantee);
        above->floor = add_saturating(above->floor, own->floor);
    }
}

/* A guarantee is kept from the others even while its queue has no work. */
static void count_heirs(struct estate *estates, const struct list *purses)
{
    estates[0].assigned = 0;
    estates[0].weight = 0;
    for (size_t i = 0; i < purses->count; i++) {
        const struct purse *purse = purses->items[i];
        const struct branch *branch = purse->branch;
        struct estate *own = estate_of(estates, branch);
        struct estate *above = estate_of(estates, branch->parent);
        int64_t named = max64(own->floor, branch->workers ? purse->deserved : 0);

        own->assigned = 0;
        own->weight = 0;
        if (goes_by_weight(own, branch))
            above->weight += branch->facts.weight;
        else
            above->assigned = add_saturating(above->assigned, named);
    }
}

static void divide(const struct tree *tree, size_t column)
{
    const char *resource = tree->resources.items[column];
    struct estate *estates = xcalloc(tree->branches.count + 1, sizeof(*estates));
    struct list purses = {0}; /* Parents' before their children's. */

    for (size_t i = 0; i < tree->branches.count; i++) {
        struct purse *purse = branch_purse(tree->branches.items[i], NULL, resource);

        if (purse)
            list_add(&purses, purse);
    }
    estates[0].portion = tree->capacity[column];
    find_floors(estates, &purses);
    for (bool again = true; again;) {
        again = false;
        count_heirs(estates, &purses);
        for (size_t i = 0; i < purses.count; i++)
            again |= give_share(tree, estates, purses.items[i]);
    }
    list_free(&purses);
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
    engine->queues.divisions++;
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
