#include "engine/evict/exact.h"

#include "engine/state.h"

enum {
    SHORTLIST_MAX = 24,
    STEPS_IF_COMPLETE = 2000000,
    STEPS_OTHERWISE = 100000,
};

struct exact {
    struct hunt *hunt;
    struct list shortlist; /* The dearest first. */
    struct list taken;
    int64_t step_limit;
};

static bool fits_with_rest(struct exact *exact, size_t from)
{
    size_t count = exact->taken.count;

    for (size_t i = from; i < exact->shortlist.count; i++)
        list_add(&exact->taken, exact->shortlist.items[i]);

    bool fits = hunt_fits_without(exact->hunt, exact->taken.items, exact->taken.count);

    exact->taken.count = count;
    return fits;
}

static void keep(struct exact *exact, struct loss loss)
{
    struct hunt *hunt = exact->hunt;

    hunt->found = true;
    hunt->loss = loss;
    hunt->best.count = 0;
    for (size_t i = 0; i < exact->taken.count; i++)
        list_add(&hunt->best, exact->taken.items[i]);
}

/* What is taken suffices together with all from `next` on. */
static void decide(struct exact *exact, size_t next, struct loss loss)
{
    struct hunt *hunt = exact->hunt;

    if ((hunt->found && loss_compare(loss, hunt->loss) >= 0) ||
        hunt->engine->steps > exact->step_limit)
        return;
    if (next == exact->shortlist.count) {
        keep(exact, loss);
        return;
    }

    struct victim *victim = exact->shortlist.items[next];

    if (fits_with_rest(exact, next + 1))
        decide(exact, next + 1, loss);
    if (!toll_pay(hunt->toll, victim))
        return;
    if (toll_is_within_caps(hunt->toll)) {
        list_add(&exact->taken, victim);
        decide(exact, next + 1, loss_add(loss, victim->loss));
        list_pop(&exact->taken);
    }
    toll_refund(hunt->toll, victim);
}

static void shortlist(struct exact *exact, const struct list *victims, unsigned mark)
{
    for (size_t i = 0; i < victims->count && exact->shortlist.count < SHORTLIST_MAX; i++) {
        struct victim *victim = victims->items[i];

        if (victim->mark != mark)
            list_add(&exact->shortlist, victim);
        victim->mark = mark;
    }
}

static int compare_dearest_first(const void *a, const void *b)
{
    return victim_compare(b, a);
}

void exact_search(struct hunt *hunt, const struct list *promising, const struct list *rest)
{
    bool is_complete = rest->count <= SHORTLIST_MAX;
    unsigned mark = ++hunt->marks;
    struct exact exact = {
        .hunt = hunt,
        .step_limit = hunt->engine->steps + (is_complete ? STEPS_IF_COMPLETE : STEPS_OTHERWISE),
    };

    if (!is_complete && hunt->best.count > SHORTLIST_MAX / 2)
        return;
    shortlist(&exact, &hunt->best, mark);
    shortlist(&exact, promising, mark);
    shortlist(&exact, rest, mark);
    list_sort(&exact.shortlist, compare_dearest_first);
    if (fits_with_rest(&exact, 0))
        decide(&exact, 0, (struct loss){0});
    list_free(&exact.shortlist);
    list_free(&exact.taken);
}
