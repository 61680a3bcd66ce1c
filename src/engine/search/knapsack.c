#include "engine/search/knapsack.h"

#include <stdlib.h>

#include "base/arena.h"

/* The `spare` of a count that cannot be taken. */
#define IMPOSSIBLE (-1)

/* Past the budget, branches with so many times the room that is needed are choice enough. */
enum {
    AMPLE = 8
};

struct knapsack {
    struct arena *arena;
    int64_t budget;
    int64_t steps;
};

static inline struct price price_sum(const struct price *a, const struct price *b)
{
    return (struct price){
        .cost = cost_sum(a->cost, b->cost),
        .spare = add_saturating(a->spare, b->spare),
        .distaste = a->distaste + b->distaste,
    };
}

static inline bool is_cheaper(const struct price *a, const struct price *b)
{
    if (b->spare == IMPOSSIBLE)
        return true;

    int order = cost_compare(&a->cost, &b->cost);

    if (order != 0)
        return order < 0;
    return a->spare != b->spare ? a->spare < b->spare : a->distaste < b->distaste;
}

static int reach(const struct branch *branch, int units)
{
    return (int)min64(branch->capacity, units);
}

static int64_t work_in(const struct branch *branch, int units);

static int64_t work_of_child(const struct branch *child, int units)
{
    return work_in(child, reach(child, units)) + (int64_t)units * reach(child, units);
}

static int64_t work_in(const struct branch *branch, int units)
{
    int64_t work = units;

    for (int i = 0; i < branch->child_count; i++)
        work += work_of_child(branch->children[i], units);
    return work;
}

/* Lets a child take part of every count in its parent's table, which is filled up to `filled`.
 * Counts go downwards, so each reads entries that this child has not touched. On a tie the earlier
 * children keep the units. */
static void merge(struct branch *parent, const struct branch *child, int *shares, int filled)
{
    struct price *table = parent->table;
    int most = child->table_size - 1;

    for (int count = (int)min64(parent->table_size - 1, filled + most); count > 0; count--) {
        int last = (int)min64(count, most);

        for (int share = (int)max64(1, count - filled); share <= last; share++) {
            if (table[count - share].spare == IMPOSSIBLE || child->table[share].spare == IMPOSSIBLE)
                continue;

            struct price price = price_sum(&table[count - share], &child->table[share]);

            if (is_cheaper(&price, &table[count])) {
                table[count] = price;
                shares[count] = share;
            }
        }
    }
}

static void add_own_price(struct branch *branch)
{
    for (int count = 1; count < branch->table_size; count++) {
        struct price own = branch->price;
        struct price *entry = &branch->table[count];

        own.distaste *= count;
        if (count % branch->stride != 0)
            entry->spare = IMPOSSIBLE;
        else if (entry->spare != IMPOSSIBLE)
            *entry = price_sum(entry, &own);
    }
}

static void tabulate(struct arena *arena, struct branch *branch, int units)
{
    size_t size = (size_t)units + 1;
    int filled = 0;

    branch->table_size = units + 1;
    branch->table = arena_alloc(arena, size, sizeof(*branch->table));
    branch->shares = arena_alloc(arena, size * branch->child_count, sizeof(int));
    for (int count = 1; branch->child_count && count <= units; count++)
        branch->table[count].spare = IMPOSSIBLE;
    for (int i = 0; i < branch->child_count; i++) {
        struct branch *child = branch->children[i];

        tabulate(arena, child, reach(child, units));
        merge(branch, child, branch->shares + size * i, filled);
        filled = (int)min64(units, filled + reach(child, units));
    }
    add_own_price(branch);
}

static void trace(struct branch *branch, int units)
{
    branch->taken += units;
    for (int i = branch->child_count; i > 0 && units > 0; i--) {
        int share = branch->shares[(size_t)branch->table_size * (i - 1) + units];

        trace(branch->children[i - 1], share);
        units -= share;
    }
}

static void fill(struct branch *branch)
{
    branch->taken = branch->capacity;
    for (int i = 0; i < branch->child_count; i++)
        fill(branch->children[i]);
}

static bool is_all_needed(const struct branch *branch, int units)
{
    int64_t total = 0;

    for (int i = 0; i < branch->child_count; i++) {
        if (!is_all_needed(branch->children[i], branch->children[i]->capacity))
            return false;
        total += branch->children[i]->capacity;
    }
    return units == branch->capacity && (branch->child_count == 0 || total == units);
}

/* Branches that cost nothing, because the gang is there already, and then the largest. */
static int compare_promise(const void *first, const void *second)
{
    const struct branch *a = *(struct branch *const *)first;
    const struct branch *b = *(struct branch *const *)second;
    int order = cost_compare(&a->price.cost, &b->price.cost);

    if (order == 0)
        order = compare64(b->capacity, a->capacity);
    if (order == 0)
        order = compare64(a->price.spare, b->price.spare);
    if (order == 0)
        order = compare64(a->price.distaste, b->price.distaste);
    return order ? order : compare64(a->position, b->position);
}

/* Returns how many of the first children the budget affords, or 0 if they would not suffice. */
static int affordable(const struct knapsack *knapsack, const struct branch *branch, int units)
{
    int64_t work = 0;
    int64_t capacity = 0;
    int count = 0;

    for (; count < branch->child_count && capacity < (int64_t)AMPLE * units; count++) {
        work += work_of_child(branch->children[count], units);
        if (work > knapsack->budget)
            break;
        capacity += branch->children[count]->capacity;
    }
    return capacity >= units ? count : 0;
}

static void solve(struct knapsack *knapsack, struct branch *branch, int units);

static void solve_roughly(struct knapsack *knapsack, struct branch *branch, int units)
{
    struct branch rest = {
        .children = branch->children,
        .child_count = branch->child_count,
        .stride = 1,
    };
    int next_try = units;

    branch->taken = units;
    qsort(rest.children, rest.child_count, sizeof(void *), compare_promise);
    for (; units > 0; rest.children++, rest.child_count--) {
        int share = reach(rest.children[0], units);

        if (units <= next_try || share == units) {
            int count = affordable(knapsack, &rest, units);

            next_try = units / 2;
            if (count > 0) {
                rest.child_count = count;
                knapsack->steps += work_in(&rest, units);
                tabulate(knapsack->arena, &rest, units);
                trace(&rest, units);
                return;
            }
        }
        solve(knapsack, rest.children[0], share);
        units -= share;
    }
}

static void solve(struct knapsack *knapsack, struct branch *branch, int units)
{
    if (branch->child_count == 0) {
        branch->taken = units;
        return;
    }
    if (is_all_needed(branch, units)) {
        fill(branch);
        return;
    }
    if (branch->child_count == 1) {
        branch->taken = units;
        solve(knapsack, branch->children[0], units);
        return;
    }

    int64_t work = work_in(branch, units);

    if (work > knapsack->budget) {
        solve_roughly(knapsack, branch, units);
        return;
    }
    knapsack->steps += work;
    tabulate(knapsack->arena, branch, units);
    trace(branch, units);
}

void knapsack_solve(struct arena *arena, struct branch *root, int units, int64_t budget,
                    int64_t *steps)
{
    struct knapsack knapsack = {.arena = arena, .budget = budget};

    solve(&knapsack, root, units);
    *steps += knapsack.steps;
}
