#include "model/pod.h"

#include "base/number.h"
#include "base/text.h"

static int compare_ranks(const struct pod_facts *a, const struct pod_facts *b)
{
    if (a->rank.leads != b->rank.leads)
        return a->rank.leads ? -1 : 1;
    if (a->role != b->role)
        return text_compare(a->role, b->role);
    if (a->rank.job_index != b->rank.job_index)
        return compare64(a->rank.job_index, b->rank.job_index);
    return compare64(a->rank.pod_index, b->rank.pod_index);
}

bool pod_facts_equal(const struct pod_facts *a, const struct pod_facts *b)
{
    return a->shape == b->shape && a->gang == b->gang && a->phase == b->phase &&
           a->created == b->created && a->started == b->started && a->gone_by == b->gone_by &&
           a->ends_by == b->ends_by && a->evictable == b->evictable &&
           a->controlled == b->controlled && a->refused == b->refused &&
           a->checkpointed == b->checkpointed && a->inseparable == b->inseparable &&
           a->subgroup == b->subgroup && compare_ranks(a, b) == 0 &&
           text_compare(a->node, b->node) == 0 && labels_equal(&a->labels, &b->labels) &&
           mounts_equal(&a->mounts, &b->mounts) && device_claims_equal(&a->claims, &b->claims) &&
           obstacle_equal(&a->obstacle, &b->obstacle);
}

bool pod_is_finished(const struct pod *pod)
{
    return pod->facts.phase == POD_SUCCEEDED || pod->facts.phase == POD_FAILED;
}

bool pod_is_active(const struct pod *pod)
{
    return pod->facts.node && !pod->facts.gone_by && !pod_is_finished(pod);
}

bool pod_is_unbound(const struct pod *pod)
{
    return !pod->facts.node && !pod->facts.gone_by && !pod_is_finished(pod);
}

int pod_compare_rank(const void *a, const void *b)
{
    const struct pod_facts *first = &((const struct pod *)a)->facts;
    const struct pod_facts *second = &((const struct pod *)b)->facts;

    if (first->subgroup != second->subgroup)
        return text_compare(first->subgroup, second->subgroup);
    if (!first->shape->accelerator != !second->shape->accelerator)
        return first->shape->accelerator ? -1 : 1;

    int order = compare_ranks(first, second);

    return order ? order : text_compare(first->name, second->name);
}
