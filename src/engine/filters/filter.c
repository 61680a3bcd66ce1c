#include "engine/filters/filter.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "engine/search/problem.h"

static const struct filter_type *const types[] = {
    &confine_filter,      &together_filter,        &anti_affinity_filter,
    &affinity_filter,     &spread_filter,          &volume_filter,
    &shared_claim_filter, &allocated_claim_filter, &preference_filter,
};

_Static_assert(ARRAY_LEN(types) <= FILTER_TYPES_MAX, "a problem has room for every filter");

void filters_open(struct problem *problem)
{
    for (size_t i = 0; i < ARRAY_LEN(types); i++) {
        struct filter *filter = types[i]->open(problem);

        if (filter) {
            filter->type = types[i];
            filter->problem = problem;
            problem->filters[problem->filter_count++] = filter;
        }
    }
}

bool filters_alike(const struct problem *problem, int a, int b)
{
    for (int i = 0; i < problem->filter_count; i++) {
        const struct filter *filter = problem->filters[i];

        if (filter->type->alike && !filter->type->alike(filter, a, b))
            return false;
    }
    return true;
}

int filters_stage(const struct problem *problem, int member)
{
    int stage = 0;

    for (int i = 0; i < problem->filter_count; i++) {
        if (problem->filters[i]->type->stage)
            stage += problem->filters[i]->type->stage(problem->filters[i], member);
    }
    return stage;
}

int filters_limit(const struct problem *problem, int member, int position)
{
    int64_t most = SLOTS_MAX;

    for (int i = 0; i < problem->filter_count; i++) {
        if (problem->filters[i]->type->limit)
            most = min64(most,
                         problem->filters[i]->type->limit(problem->filters[i], member, position));
    }
    return (int)most;
}

int filters_usual_limit(const struct problem *problem, int member)
{
    int64_t most = SLOTS_MAX;

    for (int i = 0; i < problem->filter_count; i++) {
        if (problem->filters[i]->type->usual_limit)
            most = min64(most, problem->filters[i]->type->usual_limit(problem->filters[i], member));
    }
    return (int)most;
}

void filters_ready(const struct problem *problem)
{
    for (int i = 0; i < problem->filter_count; i++) {
        if (problem->filters[i]->type->ready)
            problem->filters[i]->type->ready(problem->filters[i]);
    }
}

int filters_allow(const struct problem *problem, int member, int position)
{
    int64_t most = SLOTS_MAX;

    for (int i = 0; i < problem->filter_count && most > 0; i++) {
        const struct filter *filter = problem->filters[i];

        if (filter->type->allow)
            most = min64(most, filter->type->allow(filter, member, position));
    }
    return (int)most;
}

void filters_count(const struct problem *problem, int member, int position, int count)
{
    for (int i = 0; i < problem->filter_count; i++) {
        if (problem->filters[i]->type->count)
            problem->filters[i]->type->count(problem->filters[i], member, position, count);
    }
}

bool filters_viable(const struct problem *problem)
{
    for (int i = 0; i < problem->filter_count; i++) {
        struct filter *filter = problem->filters[i];

        if (filter->type->viable && !filter->type->viable(filter))
            return false;
    }
    return true;
}

bool filters_have_room(const struct problem *problem, const struct pod_set *set,
                       struct supply supply)
{
    int64_t total = 0;

    for (int i = 0; i < supply.count; i++)
        total += supply.slots[i];
    for (int i = 0; i < problem->filter_count && total >= set->count; i++) {
        const struct filter *filter = problem->filters[i];

        if (filter->type->has_room &&
            !filter->type->has_room(filter, set->members[0], set->count, supply))
            return false;
    }
    return total >= set->count;
}

int64_t filters_appeal(const struct problem *problem, int member, int position)
{
    int64_t appeal = 0;

    for (int i = 0; i < problem->filter_count; i++) {
        if (problem->filters[i]->type->appeal)
            appeal += problem->filters[i]->type->appeal(problem->filters[i], member, position);
    }
    return appeal;
}

bool filters_narrow(const struct problem *problem)
{
    bool any = false;

    for (int i = 0; i < problem->filter_count; i++)
        any |= problem->filters[i]->narrows;
    return any;
}

bool filters_are_particular(const struct problem *problem)
{
    bool any = false;

    for (int i = 0; i < problem->filter_count; i++)
        any |= problem->filters[i]->particular;
    return any;
}

const char *filters_blame(const struct problem *problem, struct arena *arena)
{
    struct buffer all = {0};
    struct buffer one = {0};

    for (int i = 0; i < problem->filter_count; i++) {
        buffer_clear(&one);
        if (problem->filters[i]->type->describe)
            problem->filters[i]->type->describe(problem->filters[i], &one);
        if (one.length)
            buffer_printf(&all, "%s%s", all.length ? " and " : "", buffer_text(&one));
    }
    buffer_free(&one);
    return all.length ? buffer_finish(&all, arena) : NULL;
}
