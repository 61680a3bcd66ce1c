#include "admission/gpu_jobs.h"

#include "api/config.h"
#include "api/jobs/jobs.h"
#include "base/arena.h"

static bool is_on(const struct config *config)
{
    return config->all_gpu_jobs;
}

static void route(const struct review *review, struct verdict *verdict)
{
    struct store *store = review->context->store;
    const struct kind *kind = review->kind;

    if (!review->object || !kind_is_job(kind))
        return;

    const struct job_record *job =
        (const struct job_record *)store_preview(store, kind, review->object, review->arena);

    if (job->group.record.fault || !job_is_routed(store, job, review->arena))
        return;
    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++)
        verdict_set_text(verdict, arena_printf(review->arena, "%s/spec", set->plan.path),
                         "schedulerName", review->context->scheduler);
}

const struct hook gpu_jobs_hook = {
    .name = "route-gpu-jobs",
    .mutates = true,
    .is_on = is_on,
    .covers = kind_is_job,
    .operations = OPERATION_CREATE,
    .condition = "request.kind.group != 'batch' || "
                 "object.spec.template.spec.schedulerName == 'default-scheduler'",
    .judge = route,
};
