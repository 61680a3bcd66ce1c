/* How many pods a gang needs, where being in one of Kueue's queues changes that. */
#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/tickets.h"
#include "base/number.h"

/* A Job's job-min-parallelism is about pods that run at once, and not about those that are done. */
static void count_down(const struct ticket *ticket, struct gang_facts *facts)
{
    facts->minimum = (int)max64(min64(facts->minimum, job_minimum(ticket->group, ticket->job)), 1);
    facts->minimum_excludes_succeeded = true;
    facts->succeeded = 0;
}

/* In a cluster its outline is admitted whole, whatever it could run with. A plan has no outline. */
static void need_all_planned(const struct group *group, struct gang_facts *facts)
{
    size_t planned = 0;

    for (size_t i = 0; i < group->members.count; i++)
        planned += ((const struct pod_record *)group->members.items[i])->expanded;
    facts->minimum = (int)max64(facts->minimum, min64((int64_t)planned, GANG_SIZE_MAX));
}

/* What another scheduler has bound one by one is not released for being short of the rest. */
static void spare_adopted(const struct group *group, struct gang_facts *facts)
{
    int bound = 0;
    bool foreign = false;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (!pod->node || !pod_record_is_live(pod))
            continue;
        bound++;
        foreign |= !scheduler_is_own(group->store, pod->spec.scheduler);
    }
    if (!foreign || bound >= facts->minimum)
        return;
    facts->minimum = bound;
    facts->role_count = 0;
}

void ticket_settle_minimum(const struct ticket *ticket, struct gang_facts *facts)
{
    const struct group *group = ticket->group;
    const struct job_record *job = ticket->job;

    if (job && job->completions >= 0)
        count_down(ticket, facts);
    if (group->store->mode == STORE_PLAN) {
        if (job && job->kind->dialect.kind != KIND_JOB)
            need_all_planned(group, facts);
        return;
    }
    /* What succeeded before an eviction would make it seem whole, and keep it out of line. */
    facts->minimum_excludes_succeeded |= job && job->suspended;
    spare_adopted(group, facts);
}
