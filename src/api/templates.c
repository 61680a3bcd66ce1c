#include "api/templates.h"

#include <limits.h>

#include "api/jobs/jobs.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"

struct templates templates_of(const struct record *object, struct arena *arena)
{
    const struct group_record *group = (const struct group_record *)object;
    const struct job_record *job = (const struct job_record *)object;

    if (!object)
        return (struct templates){0};
    if (!job_kind_of(object->kind))
        return (struct templates){group->pod_sets, group->pod_set_count};

    struct pod_set *sets = arena_alloc(arena, job->set_count, sizeof(*sets));

    for (size_t i = 0; i < job->set_count; i++) {
        sets[i] = (struct pod_set){.count = job->sets[i].plan.count, .spec = job->sets[i].spec};
        sets[i].spec.deadline.after =
            time_earlier(sets[i].spec.deadline.after, job->deadline.after);
    }
    return (struct templates){sets, job->set_count};
}

int templates_size(const struct templates *templates)
{
    int64_t size = 0;

    for (size_t i = 0; i < templates->count; i++)
        size += templates->sets[i].count;
    return (int)min64(size, INT_MAX);
}
