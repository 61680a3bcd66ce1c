/* Gangs for the whole cluster: which new jobs `gangs.allGpuJobs` gives to Muster. */
#include <string.h>

#include "api/guards/guards.h"
#include "api/jobs/jobs.h"

static bool asks_for_gpus_of_no_scheduler(const struct job_record *job)
{
    bool asks = false;

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        /* The API server has filled this name in before any webhook can look. */
        if (strcmp(set->spec.scheduler, "default-scheduler") != 0)
            return false;
        asks |= set->spec.shape->accelerator || set->spec.devices.count;
    }
    return asks;
}

static bool may_have_gangs(const struct store *store, const char *namespace, struct arena *arena)
{
    struct guards guards = guards_of(store, namespace);
    struct ask pair = {.minimum = 2, .size = 2};

    return !guards_judge(&guards, &pair, &(struct ask){0}, arena).message;
}

bool job_is_routed(const struct store *store, const struct job_record *job, struct arena *scratch)
{
    /* A Job under another job goes where that goes, or their gang would lack its other pods. */
    bool follows = job->kind->dialect.kind == KIND_JOB && job->parent.kind;
    /* The webhook is never sent these, which a plan has to foresee. */
    bool is_exempt = strcmp(job->group.record.namespace, "kube-system") == 0;

    return store->all_gpu_jobs && !follows && !is_exempt && !job->given_scheduler &&
           asks_for_gpus_of_no_scheduler(job) &&
           may_have_gangs(store, job->group.record.namespace, scratch);
}
