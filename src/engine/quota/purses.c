#include "engine/quota/purses.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/intern.h"
#include "base/number.h"
#include "engine/quota/tree.h"
#include "model/cluster.h"
#include "model/ledger.h"

static size_t column_of(struct tree *tree, const char *resource)
{
    for (size_t i = 0; i < tree->resources.count; i++) {
        if (tree->resources.items[i] == resource)
            return i;
    }
    return list_add(&tree->resources, (void *)resource);
}

static struct purse *open_purse(struct tree *tree, struct branch *branch, const char *flavor,
                                const char *resource)
{
    struct purse *purse = branch_purse(branch, flavor, resource);
    bool is_top = !branch->parent || (branch->facts.pools && branch->parent == tree->root);

    if (purse)
        return purse;
    purse = arena_alloc(tree->arena, 1, sizeof(*purse));
    *purse = (struct purse){
        .branch = branch,
        .parent = is_top ? NULL : open_purse(tree, branch->parent, flavor, resource),
        .flavor = flavor,
        .resource = resource,
        .column = column_of(tree, resource),
        .deserved = branch->facts.pools ? 0 : QUOTA_UNSET,
        .ceiling = INT64_MAX,
        .share = INT64_MAX,
    };
    list_add(&branch->purses, purse);
    return purse;
}

static void open_own_purses(struct tree *tree, struct branch *branch)
{
    const struct queue_facts *facts = &branch->facts;

    for (size_t i = 0; i < facts->quota_count; i++) {
        const struct quota *quota = &facts->quotas[i];
        struct purse *purse = open_purse(tree, branch, quota->flavor, quota->resource);

        purse->deserved = max64(purse->deserved, quota->deserved);
        purse->guarantee = max64(0, quota->guarantee);
        purse->ceiling = quota->ceiling == QUOTA_UNSET ? INT64_MAX : quota->ceiling;
    }
    for (size_t g = 0; g < facts->group_count; g++) {
        const struct flavor_group *group = &facts->groups[g];

        for (size_t f = 0; f < group->flavor_count; f++) {
            for (size_t r = 0; r < group->resource_count; r++)
                open_purse(tree, branch, group->flavors[f], group->resources[r]);
        }
    }
}

void purses_create(struct tree *tree, struct cluster *cluster)
{
    const struct list *columns = &cluster->ledger->columns;

    for (size_t i = 0; i < columns->count; i++) {
        const struct column *column = columns->items[i];

        column_of(tree, intern(cluster->strings, tree->arena, column->resource));
    }
    for (size_t i = 0; i < tree->branches.count; i++)
        open_own_purses(tree, tree->branches.items[i]);
    for (size_t i = 0; i < tree->branches.count; i++) {
        struct branch *branch = tree->branches.items[i];

        for (size_t r = 0; !branch->facts.pools && r < tree->resources.count; r++)
            open_purse(tree, branch, NULL, tree->resources.items[r]);
    }
    tree->capacity = arena_alloc(tree->arena, tree->resources.count, sizeof(*tree->capacity));
}

static const char *describe_excess(struct arena *arena, const struct purse *purse)
{
    struct buffer text = {0};

    buffer_add(&text, purse->guarantee > purse->ceiling ? "its guarantee of "
                                                        : "its children's guarantee of ");
    amount_write(&text, purse->resource,
                 purse->guarantee > purse->ceiling ? purse->guarantee : purse->load);
    buffer_printf(&text, " %s is above its ceiling of ", purse->resource);
    amount_write(&text, purse->resource, purse->ceiling);
    return buffer_finish(&text, arena);
}

static void load_parents(const struct branch *branch)
{
    for (size_t i = 0; i < branch->purses.count; i++) {
        const struct purse *purse = branch->purses.items[i];

        if (purse->parent) {
            purse->parent->load =
                add_saturating(purse->parent->load, max64(purse->guarantee, purse->load));
        }
    }
}

static void clear_loads(const struct branch *branch)
{
    for (size_t i = 0; i < branch->purses.count; i++)
        ((struct purse *)branch->purses.items[i])->load = 0;
}

void purses_check(struct tree *tree)
{
    for (size_t b = tree->branches.count; b > 0; b--) {
        struct branch *branch = tree->branches.items[b - 1];

        for (size_t i = 0; i < branch->purses.count && !branch->facts.problem; i++) {
            const struct purse *purse = branch->purses.items[i];

            if (max64(purse->guarantee, purse->load) > purse->ceiling)
                branch->facts.problem = describe_excess(tree->arena, purse);
        }
        if (!branch->facts.problem)
            load_parents(branch);
        clear_loads(branch);
    }
    clear_loads(tree->root);
}

static void apply_limits(const struct branch *branch, const struct quota *quota)
{
    struct purse *purse = branch_purse(branch, quota->flavor, quota->resource);
    int64_t deserved = max64(0, purse->deserved);

    if (quota->borrowing_limit != QUOTA_UNSET)
        purse->ceiling = min64(purse->ceiling, add_saturating(deserved, quota->borrowing_limit));
    if (quota->lending_limit != QUOTA_UNSET)
        purse->guarantee = max64(purse->guarantee, deserved - quota->lending_limit);
}

/* A pool that is at fault lends nothing. */
static void pool(const struct branch *branch, struct purse *purse)
{
    purse->share = purse->deserved;
    if (!purse->parent)
        purse->ceiling = min64(purse->ceiling, purse->deserved);
    else if (!branch->facts.problem)
        purse->parent->deserved = add_saturating(purse->parent->deserved, purse->deserved);
}

void purses_sum_up(struct tree *tree)
{
    for (size_t b = tree->branches.count; b > 0; b--) {
        const struct branch *branch = tree->branches.items[b - 1];

        for (size_t i = 0; i < branch->facts.quota_count; i++)
            apply_limits(branch, &branch->facts.quotas[i]);
        for (size_t i = 0; i < branch->purses.count; i++) {
            struct purse *purse = branch->purses.items[i];

            if (branch->facts.pools)
                pool(branch, purse);
            if (branch->facts.problem)
                purse->guarantee = 0;
        }
        load_parents(branch);
    }
}
