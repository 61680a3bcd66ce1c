#include "engine/devices/solver.h"

#include "base/number.h"
#include "engine/devices/memo.h"
#include "engine/devices/price.h"

enum {
    FIT_STEPS = 20000,
    PICK_STEPS = 200000, /* For a first solution, which the search has shown to be there. */
    POLISH_STEPS = 3000, /* For improving on one. */
};

struct solver {
    struct draw draw;
    struct picks *picks; /* NULL if any solution will do. */
    int terms;           /* How many of a price's count. */
    int64_t steps_left;
    bool found;
    struct device_price best;
    int own_accelerators; /* How many the gang's own requests take. */
};

/* Where the search stands in one request. */
struct cursor {
    int index;
    int count; /* The devices that are drawn, for all requests. */
    struct device_set open;
    struct device_price price;
};

/* These two return true when the search is to stop. */
static bool begin_request(struct solver *solver, int index, const struct device_price *price);
static bool draw_rest(struct solver *solver, struct cursor at);

static void keep_solution(struct solver *solver)
{
    const struct draw *draw = &solver->draw;
    struct picks *picks = solver->picks;

    picks->count = 0;
    for (const struct wanted *one = draw->wanted; one < draw->wanted + draw->wanted_count; one++) {
        for (int at = one->first; at < one->first + one->count; at++) {
            picks->items[picks->count++] =
                (struct pick){draw->order[at], one->task, one->spec, one->request, one->option};
        }
    }
}

static bool is_priced(const struct solver *solver, const struct wanted *wanted)
{
    return solver->picks && solver->draw.site->tasks[wanted->task].is_own;
}

static int most_promising(const struct solver *solver, const struct cursor *at, int left)
{
    const struct draw *draw = &solver->draw;
    const struct wanted *wanted = &draw->wanted[at->index];
    int best = set_next(&at->open, -1);

    if (!is_priced(solver, wanted) || set_count(&at->open) == left)
        return best;

    int gang_left = solver->own_accelerators - sets_overlap(&draw->drawn, &draw->free);
    struct device_price least = price_ahead(draw, wanted->task, best, left, gang_left);

    for (int device = set_next(&at->open, best); device >= 0;
         device = set_next(&at->open, device)) {
        struct device_price price = price_ahead(draw, wanted->task, device, left, gang_left);

        if (price_is_lower(&price, &least, PRICE_TERMS)) {
            least = price;
            best = device;
        }
    }
    return best;
}

static bool may_improve(const struct solver *solver, const struct device_price *price)
{
    return !solver->found || price_is_lower(price, &solver->best, solver->terms);
}

static bool try_device(struct solver *solver, struct cursor at, int device)
{
    struct draw *draw = &solver->draw;
    struct wanted *wanted = &draw->wanted[at.index];

    if (is_priced(solver, wanted))
        at.price = price_add(price_of_device(draw, wanted->task, device), &at.price);
    if (!may_improve(solver, &at.price))
        return false;
    if (at.count == wanted->first)
        wanted->untried = at.open;
    draw->order[at.count++] = device;
    draw_count(draw, wanted->task, device, +1);

    bool stop = at.count == wanted->first + wanted->count
                    ? begin_request(solver, at.index + 1, &at.price)
                    : draw_rest(solver, at);

    draw_count(draw, wanted->task, device, -1);
    return stop;
}

/* The request either takes the most promising device, or from here on none that is like it. */
static bool draw_rest(struct solver *solver, struct cursor at)
{
    const struct wanted *wanted = &solver->draw.wanted[at.index];
    int left = wanted->first + wanted->count - at.count;

    draw_narrow(&solver->draw, at.index, at.count, &at.open);
    while (set_count(&at.open) >= left) {
        int device = most_promising(solver, &at, left);

        if (--solver->steps_left < 0 || try_device(solver, at, device))
            return true;
        if (set_count(&at.open) == left || !may_improve(solver, &at.price))
            break;
        draw_rule_out(&solver->draw, device, &at.open);
    }
    return false;
}

static bool have_same_options(const struct draw *draw, int twin, int index)
{
    for (int i = 0; twin + i < index; i++) {
        if (draw->wanted[twin + i].option != draw->wanted[index + i].option)
            return false;
    }
    return true;
}

static bool begin_request(struct solver *solver, int index, const struct device_price *price)
{
    const struct draw *draw = &solver->draw;

    if (index == draw->wanted_count) {
        solver->found = true;
        solver->best = *price;
        solver->steps_left = min64(solver->steps_left, POLISH_STEPS);
        if (solver->picks)
            keep_solution(solver);
        return !solver->picks;
    }

    const struct wanted *wanted = &draw->wanted[index];
    struct cursor at = {index, wanted->first, wanted->candidates, *price};

    if (!draw_may_finish(draw, index, at.count))
        return false;
    /* What its twin has ruled out would only mirror a solution that was tried. */
    if (wanted->twin >= 0 && have_same_options(draw, wanted->twin, index))
        at.open = draw->wanted[wanted->twin].untried;
    return draw_rest(solver, at);
}

/* Choosing among many NICs could use up the steps, so the GPUs' spans are settled on their own
 * first. */
static void draw_devices(struct solver *solver)
{
    const struct draw *draw = &solver->draw;
    const struct device_price nothing = {0};
    bool has_others = false;

    solver->own_accelerators = 0;
    for (const struct wanted *one = draw->wanted; one < draw->wanted + draw->wanted_count; one++) {
        if (is_priced(solver, one) && sets_meet(&one->candidates, &draw->free))
            solver->own_accelerators += one->count;
        else
            has_others |= is_priced(solver, one);
    }
    solver->terms = has_others ? PRICE_ASTRAY : PRICE_TERMS;
    begin_request(solver, 0, &nothing);
    if (!solver->found || !has_others)
        return;
    solver->terms = PRICE_TERMS;
    solver->steps_left = POLISH_STEPS;
    begin_request(solver, 0, &nothing);
}

static void choose_options(struct solver *solver, int index)
{
    struct draw *draw = &solver->draw;

    if (index == draw->wanted_count) {
        draw_devices(solver);
        return;
    }

    const struct wanted *wanted = &draw->wanted[index];
    int allowed = draw->site->tasks[wanted->task].nearness.options;
    int count = draw_spec(draw, wanted)->requests[wanted->request].option_count;

    for (int option = wanted->twin < 0 ? 0 : draw->wanted[wanted->twin].option;
         option < (allowed ? min64(allowed, count) : count) && !solver->found; option++) {
        if (--solver->steps_left >= 0 && draw_set_option(draw, index, option))
            choose_options(solver, index + 1);
    }
}

static enum verdict solve(const struct site *site, struct picks *picks)
{
    struct solver solver; /* Too large to be zeroed on every call. */

    solver.picks = picks;
    solver.steps_left = picks ? PICK_STEPS : FIT_STEPS;
    solver.found = false;
    if (draw_open(&solver.draw, site))
        choose_options(&solver, 0);
    if (solver.found)
        return VERDICT_FITS;
    return solver.steps_left < 0 ? VERDICT_UNKNOWN : VERDICT_NO;
}

bool solver_fits(const struct site *site)
{
    return memo_solve(site, NULL, solve);
}

bool solver_pick(const struct site *site, struct picks *picks)
{
    return memo_solve(site, picks, solve);
}
