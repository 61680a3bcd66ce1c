#include "engine/quota/tree.h"

#include "base/arena.h"
#include "base/intern.h"
#include "base/number.h"
#include "base/text.h"
#include "engine/quota/purses.h"
#include "model/cluster.h"

enum {
    DEPTH_MAX = 32
};

struct builder {
    struct tree *tree;
    struct strings *strings;
};

static const char *keep(const struct builder *builder, const char *text)
{
    return intern(builder->strings, builder->tree->arena, text);
}

static const char *const *keep_all(const struct builder *builder, const char *const *texts,
                                   size_t count)
{
    const char **copy = arena_alloc(builder->tree->arena, count, sizeof(*copy));

    for (size_t i = 0; i < count; i++)
        copy[i] = keep(builder, texts[i]);
    return copy;
}

static void add_flavor(const struct builder *builder, const char *name,
                       const struct flavor_facts *facts)
{
    struct arena *arena = builder->tree->arena;
    struct flavor_facts *copy = arena_copy(arena, facts, 1, sizeof(*facts));

    copy->labels = labels_make(builder->strings, arena, facts->labels.items, facts->labels.count);
    copy->tolerations =
        tolerations_copy(builder->strings, arena, facts->tolerations, facts->toleration_count);
    copy->taints = arena_copy(arena, facts->taints, facts->taint_count, sizeof(*facts->taints));
    for (size_t i = 0; i < facts->taint_count; i++) {
        keep(builder, facts->taints[i].key);
        keep(builder, facts->taints[i].value);
    }
    map_put(&builder->tree->flavors, name, copy);
}

static struct queue_facts copy_facts(const struct builder *builder, struct queue_facts facts)
{
    struct arena *arena = builder->tree->arena;
    struct flavor_group *groups =
        arena_copy(arena, facts.groups, facts.group_count, sizeof(*groups));

    facts.name = keep(builder, facts.name);
    facts.title = keep(builder, facts.title);
    facts.problem = keep(builder, facts.problem);
    facts.parent = keep(builder, facts.parent);
    facts.parent_title = keep(builder, facts.parent_title);
    facts.unmetered = keep_all(builder, facts.unmetered, facts.unmetered_count);
    facts.quotas = arena_copy(arena, facts.quotas, facts.quota_count, sizeof(*facts.quotas));
    for (size_t i = 0; i < facts.quota_count; i++) {
        keep(builder, facts.quotas[i].flavor);
        keep(builder, facts.quotas[i].resource);
    }
    for (size_t i = 0; i < facts.group_count; i++) {
        groups[i].resources = keep_all(builder, groups[i].resources, groups[i].resource_count);
        groups[i].flavors = keep_all(builder, groups[i].flavors, groups[i].flavor_count);
    }
    facts.groups = groups;
    return facts;
}

static const char *check_groups(const struct tree *tree, const struct queue_facts *facts)
{
    if (facts->group_count > FLAVOR_GROUPS_MAX)
        return arena_printf(tree->arena, "it has more than %d resource groups", FLAVOR_GROUPS_MAX);
    for (size_t g = 0; g < facts->group_count; g++) {
        for (size_t i = 0; i < facts->groups[g].flavor_count; i++) {
            const char *name = facts->groups[g].flavors[i];

            if (!map_get(&tree->flavors, name))
                return arena_printf(tree->arena, "its flavor %s does not exist", name);
        }
    }
    return NULL;
}

static struct branch *add_branch(const struct builder *builder, const char *key,
                                 struct queue_facts facts)
{
    struct tree *tree = builder->tree;
    struct branch *branch = arena_alloc(tree->arena, 1, sizeof(*branch));

    branch->tree = tree;
    branch->key = keep(builder, key);
    branch->facts = copy_facts(builder, facts);
    if (!facts.problem)
        branch->facts.problem = check_groups(tree, &branch->facts);
    if (facts.group_count > FLAVOR_GROUPS_MAX)
        branch->facts.group_count = 0;
    list_add(&tree->branches, branch);
    map_put(&tree->by_key, key, branch);
    return branch;
}

static struct branch *add_implied(const struct builder *builder, const char *key, const char *title,
                                  bool pools)
{
    struct queue_facts facts = queue_facts_default();

    facts.name = key;
    facts.title = title;
    facts.pools = pools;
    return add_branch(builder, key, facts);
}

static void blame(struct branch *branch, const char *problem)
{
    if (!branch->facts.problem)
        branch->facts.problem = problem;
}

static void find_parent(const struct builder *builder, struct branch *branch)
{
    struct tree *tree = builder->tree;
    const struct queue_facts *facts = &branch->facts;
    struct branch *parent = facts->parent ? map_get(&tree->by_key, facts->parent) : NULL;

    if (facts->parent && !parent && facts->parent_title)
        parent = add_implied(builder, facts->parent, facts->parent_title, true);
    if (facts->parent && (!parent || parent->facts.pools != facts->pools)) {
        blame(branch, arena_printf(tree->arena, "its parent %s does not exist", facts->parent));
        parent = NULL;
    }
    branch->parent = parent ? parent : tree->root;
}

/* A branch that does not reach the root is left at depth 0. */
static void measure_depth(struct tree *tree, struct branch *branch)
{
    const struct branch *above = branch->parent;
    int depth = 1;

    for (; above != tree->root && above != branch && depth < DEPTH_MAX; depth++)
        above = above->parent;
    if (above == tree->root) {
        branch->depth = depth;
    } else if (above == branch) {
        blame(branch, arena_printf(tree->arena, "it and its parent %s are in a cycle",
                                   branch->parent->facts.name));
    } else {
        blame(branch,
              arena_printf(tree->arena, "its parents form a cycle, or are more than %d deep",
                           DEPTH_MAX));
    }
}

static int compare_branches(const void *first, const void *second)
{
    const struct branch *a = first;
    const struct branch *b = second;

    return a->depth != b->depth ? compare64(a->depth, b->depth) : text_compare(a->key, b->key);
}

static void link_branches(const struct builder *builder)
{
    struct tree *tree = builder->tree;
    struct list *branches = &tree->branches;

    for (size_t i = 0; i < branches->count; i++)
        find_parent(builder, branches->items[i]);
    for (size_t i = 0; i < branches->count; i++)
        measure_depth(tree, branches->items[i]);
    for (size_t i = 0; i < branches->count; i++) {
        struct branch *branch = branches->items[i];

        if (branch->depth == 0) {
            branch->parent = tree->root;
            branch->depth = 1;
        }
    }
    list_sort(branches, compare_branches);
    for (size_t i = 0; i < branches->count; i++)
        ((struct branch *)branches->items[i])->index = i;
}

static void inherit(struct tree *tree)
{
    for (size_t i = 0; i < tree->branches.count; i++) {
        struct branch *branch = tree->branches.items[i];
        const struct queue_facts *above = &branch->parent->facts;

        if (above->state > branch->facts.state)
            branch->facts.state = above->state;
        if (above->problem && !branch->facts.problem) {
            blame(branch, arena_printf(tree->arena, "its parent, %s, cannot be used: %s",
                                       above->title, above->problem));
        }
    }
}

struct tree *tree_create(struct cluster *cluster)
{
    struct arena *arena = arena_create();
    struct tree *tree = arena_alloc(arena, 1, sizeof(*tree));
    struct builder builder = {tree, cluster->strings};

    tree->arena = arena;
    tree->root = arena_alloc(arena, 1, sizeof(*tree->root));
    tree->shares_are_stale = true;
    for (struct map_entry *entry = map_first(&cluster->flavors); entry; entry = map_next(entry))
        add_flavor(&builder, map_key(entry), map_value(entry));
    for (struct map_entry *entry = map_first(&cluster->queues); entry; entry = map_next(entry))
        add_branch(&builder, map_key(entry), *(const struct queue_facts *)map_value(entry));
    if (!tree_find(tree, NULL))
        add_implied(&builder, QUEUE_DEFAULT, "queue " QUEUE_DEFAULT, false);
    link_branches(&builder);
    purses_create(tree, cluster);
    inherit(tree);
    purses_check(tree);
    inherit(tree);
    purses_sum_up(tree);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    for (struct branch *branch; (branch = list_pop(&tree->branches));) {
        list_free(&branch->purses);
        map_clear(&branch->tabs, NULL);
    }
    list_free(&tree->root->purses);
    list_free(&tree->branches);
    list_free(&tree->resources);
    map_clear(&tree->by_key, NULL);
    map_clear(&tree->flavors, NULL);
    arena_destroy(tree->arena);
}

struct branch *tree_find(const struct tree *tree, const char *key)
{
    return tree ? map_get(&tree->by_key, key ? key : QUEUE_DEFAULT) : NULL;
}

struct purse *branch_purse(const struct branch *branch, const char *flavor, const char *resource)
{
    for (size_t i = 0; i < branch->purses.count; i++) {
        struct purse *purse = branch->purses.items[i];

        if (purse->flavor == flavor && purse->resource == resource)
            return purse;
    }
    return NULL;
}

bool branches_part(const struct branch **a, const struct branch **b)
{
    while ((*a)->depth > (*b)->depth)
        *a = (*a)->parent;
    while ((*b)->depth > (*a)->depth)
        *b = (*b)->parent;
    while ((*a)->parent != (*b)->parent) {
        *a = (*a)->parent;
        *b = (*b)->parent;
    }
    return *a != *b;
}
