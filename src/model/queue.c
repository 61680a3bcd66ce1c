#include "model/queue.h"

#include <limits.h>

struct queue_facts queue_facts_default(void)
{
    return (struct queue_facts){
        .weight = 1000,
        .reclaimable = true,
        .idle_cap = QUOTA_UNSET,
        .preemption = {.within = PREY_LOWER, .reclaim = PREY_ANY, .borrowing_up_to = INT_MAX},
    };
}

struct quota quota_unset(const char *flavor, const char *resource)
{
    return (struct quota){
        .flavor = flavor,
        .resource = resource,
        .deserved = QUOTA_UNSET,
        .guarantee = QUOTA_UNSET,
        .ceiling = QUOTA_UNSET,
        .borrowing_limit = QUOTA_UNSET,
        .lending_limit = QUOTA_UNSET,
    };
}

static bool names_equal(const char *const *a, size_t a_count, const char *const *b, size_t b_count)
{
    for (size_t i = 0; a_count == b_count && i < a_count; i++) {
        if (a[i] != b[i])
            return false;
    }
    return a_count == b_count;
}

static bool quotas_equal(const struct quota *a, const struct quota *b)
{
    return a->flavor == b->flavor && a->resource == b->resource && a->deserved == b->deserved &&
           a->guarantee == b->guarantee && a->ceiling == b->ceiling &&
           a->borrowing_limit == b->borrowing_limit && a->lending_limit == b->lending_limit;
}

static bool groups_equal(const struct flavor_group *a, const struct flavor_group *b)
{
    return names_equal(a->resources, a->resource_count, b->resources, b->resource_count) &&
           names_equal(a->flavors, a->flavor_count, b->flavors, b->flavor_count);
}

static bool policies_equal(const struct preemption_policy *a, const struct preemption_policy *b)
{
    return a->within == b->within && a->reclaim == b->reclaim && a->borrowing == b->borrowing &&
           a->borrowing_up_to == b->borrowing_up_to && a->fair == b->fair && a->own == b->own;
}

bool queue_facts_equal(const struct queue_facts *a, const struct queue_facts *b)
{
    if (a->quota_count != b->quota_count || a->group_count != b->group_count)
        return false;
    for (size_t i = 0; i < a->quota_count; i++) {
        if (!quotas_equal(&a->quotas[i], &b->quotas[i]))
            return false;
    }
    for (size_t i = 0; i < a->group_count; i++) {
        if (!groups_equal(&a->groups[i], &b->groups[i]))
            return false;
    }
    return a->name == b->name && a->title == b->title && a->problem == b->problem &&
           a->parent == b->parent && a->parent_title == b->parent_title && a->pools == b->pools &&
           names_equal(a->unmetered, a->unmetered_count, b->unmetered, b->unmetered_count) &&
           a->state == b->state && a->priority == b->priority && a->weight == b->weight &&
           a->strict == b->strict && a->reclaimable == b->reclaimable &&
           a->idle_cap == b->idle_cap && policies_equal(&a->preemption, &b->preemption) &&
           a->flavoring.shuns_borrowing == b->flavoring.shuns_borrowing &&
           a->flavoring.preempts_first == b->flavoring.preempts_first;
}
