#include "api/jobs/templates.h"

#include <limits.h>

#include "api/classes.h"
#include "api/guards/limit_ranges.h"
#include "api/jobs/jobs.h"
#include "api/pods/shapes.h"
#include "base/arena.h"
#include "base/number.h"

struct templates templates_of(const struct record *object, struct arena *arena)
{
    const struct group_record *group = (const struct group_record *)object;
    const struct job_record *job = (const struct job_record *)object;

    if (!object)
        return (struct templates){0};
    if (!job_kind_of(object->kind))
        return (struct templates){.sets = group->pod_sets, .count = group->pod_set_count};

    struct pod_set *sets = arena_alloc(arena, job->set_count, sizeof(*sets));

    for (size_t i = 0; i < job->set_count; i++)
        sets[i] = (struct pod_set){.count = job->sets[i].plan.count, .spec = job->sets[i].spec};
    return (struct templates){sets, job->set_count, job->deadline.after};
}

int templates_size(const struct templates *templates)
{
    int64_t size = 0;

    for (size_t i = 0; i < templates->count; i++)
        size += templates->sets[i].count;
    return (int)min64(size, INT_MAX);
}

struct pod_spec template_complete(struct store *store, const char *namespace,
                                  const struct pod_spec *spec, struct arena *arena)
{
    struct pod_spec complete = *spec;

    if (spec->sizes) {
        struct fields fields = {.scratch = store->scratch};
        struct parts parts = {&fields, store->strings, arena};
        struct amounts requests = limit_range_defaults(store, namespace, SIDE_REQUESTS);
        struct amounts limits = limit_range_defaults(store, namespace, SIDE_LIMITS);

        if (requests.count)
            complete.shape = shape_resize(store, arena, spec->shape, spec->sizes, &requests);
        if (limits.count)
            complete.limits = sizes_sum(&parts, spec->sizes, SIDE_LIMITS, &limits);
    }
    if (spec->runtime_class)
        complete.shape = runtime_class_apply(store, arena, complete.shape, spec->runtime_class);
    return complete;
}

static const struct pod_spec *template_for(const struct templates *templates,
                                           const struct member_set *set)
{
    const struct pod_spec *found = NULL;

    for (size_t i = 0; i < templates->count; i++) {
        const struct pod_spec *spec = &templates->sets[i].spec;

        if (spec->shape == set->shape && (!found || spec->role == set->role))
            found = spec;
    }
    return found;
}

struct gang_outline templates_outline(struct store *store, const struct declaration *declaration,
                                      struct arena *arena)
{
    struct gang_outline outline = declaration->outline;

    if (outline.set_count == 0)
        return outline;

    struct templates templates = templates_of(declaration->object, store->scratch);
    struct member_set *sets = arena_copy(arena, outline.sets, outline.set_count, sizeof(*sets));

    for (struct member_set *set = sets; set < sets + outline.set_count; set++) {
        const struct pod_spec *spec = template_for(&templates, set);

        if (spec)
            set->shape =
                template_complete(store, declaration->object->namespace, spec, arena).shape;
    }
    outline.sets = sets;
    return outline;
}
