/* Preferred pod affinity and anti-affinity. They forbid nothing, and only break ties, by the pods
 * that were there before the gang. */
#include "base/arena.h"
#include "engine/filters/tally.h"
#include "engine/search/problem.h"

struct preference {
    struct filter filter;
    struct tally *tallies;
    size_t count;
};

static bool has_terms(const struct shape *shape)
{
    return shape->preferences.count > 0;
}

static struct filter *open_filter(struct problem *problem)
{
    struct list shapes = member_shapes(problem, has_terms);
    struct preference made = {.filter = {.narrows = true}};
    size_t total = 0;

    if (shapes.count == 0)
        return NULL;
    for (size_t i = 0; i < shapes.count; i++)
        total += ((const struct shape *)shapes.items[i])->preferences.count;
    made.tallies = arena_alloc(problem->arena, total, sizeof(*made.tallies));
    for (size_t i = 0; i < shapes.count; i++) {
        const struct shape *shape = shapes.items[i];

        for (size_t j = 0; j < shape->preferences.count; j++, made.count++) {
            tally_open(&made.tallies[made.count], problem, shape, &shape->preferences.items[j]);
            tally_count_holds(&made.tallies[made.count], problem);
        }
    }
    list_free(&shapes);
    return arena_copy(problem->arena, &made, 1, sizeof(made));
}

static int64_t appeal(const struct filter *filter, int member, int position)
{
    const struct preference *preference = (const struct preference *)filter;
    int64_t sum = 0;

    for (size_t i = 0; i < preference->count; i++) {
        const struct tally *tally = &preference->tallies[i];

        if (tally_is_of(tally, filter->problem, member))
            sum += tally->term->weight * max64(0, tally_at(tally, position));
    }
    return sum;
}

const struct filter_type preference_filter = {
    .open = open_filter,
    .appeal = appeal,
};
