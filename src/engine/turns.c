#include "engine/turns.h"

#include "base/arena.h"
#include "engine/line.h"
#include "engine/quota/tree.h"

/* A line, or a fork: a queue, which stands for the first line below it. */
struct turn {
    struct line *line;
    struct turn *parent;
    struct heap below;
};

static int compare_turns(const void *a, const void *b)
{
    return line_compare(((const struct turn *)a)->line, ((const struct turn *)b)->line);
}

static size_t fork_count(const struct turns *turns)
{
    return 1 + (turns->tree ? turns->tree->branches.count : 0);
}

static struct turn *fork_of(const struct turns *turns, const struct branch *branch)
{
    return &turns->forks[branch && branch->parent ? branch->index + 1 : 0];
}

static void make_forks(struct turns *turns)
{
    turns->arena = arena_create();
    turns->forks = arena_alloc(turns->arena, fork_count(turns), sizeof(*turns->forks));
    for (size_t i = 0; i < fork_count(turns); i++) {
        const struct branch *branch = i ? turns->tree->branches.items[i - 1] : NULL;

        turns->forks[i].parent = branch ? fork_of(turns, branch->parent) : NULL;
        turns->forks[i].below.order = compare_turns;
    }
}

void turns_add(struct turns *turns, struct line *line)
{
    if (!turns->forks)
        make_forks(turns);

    struct turn *turn = arena_alloc(turns->arena, 1, sizeof(*turn));

    turn->line = line;
    turn->parent = fork_of(turns, line->terms.branch);
    list_add(&turn->parent->below.items, turn);
}

static bool has_a_turn(struct turn *fork)
{
    const struct turn *first = heap_top(&fork->below);

    fork->line = first ? first->line : NULL;
    return first != NULL;
}

void turns_arrange(struct turns *turns)
{
    for (size_t i = turns->forks ? fork_count(turns) : 0; i > 0; i--) {
        struct turn *fork = &turns->forks[i - 1];

        heap_arrange(&fork->below);
        if (fork->parent && has_a_turn(fork))
            list_add(&fork->parent->below.items, fork);
    }
}

struct line *turns_take(struct turns *turns)
{
    struct turn *turn = turns->forks;

    while (turn && turn->below.order)
        turn = heap_pop(&turn->below);
    turns->taken = turn;
    return turn ? turn->line : NULL;
}

void turns_put_back(struct turns *turns, enum comeback comeback)
{
    struct turn *fork = turns->taken->parent;

    if (comeback == COMEBACK_LINE)
        heap_push(&fork->below, turns->taken);
    else if (comeback == COMEBACK_NONE)
        fork->below.items.count = 0;
    for (; fork->parent; fork = fork->parent) {
        if (has_a_turn(fork))
            heap_push(&fork->parent->below, fork);
    }
}

void turns_clear(struct turns *turns)
{
    for (size_t i = 0; turns->forks && i < fork_count(turns); i++)
        list_free(&turns->forks[i].below.items);
    arena_destroy(turns->arena);
    *turns = (struct turns){.tree = turns->tree};
}
