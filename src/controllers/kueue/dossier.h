/* What the files of the Workload's controller share. A step that returns a bool says whether it has
 * ordered a write or has to wait, either of which ends the pass. */
#pragma once

#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/tickets.h"
#include "controllers/kueue/report.h"

/* All that is known of one Workload. */
struct dossier {
    const struct view *view;
    struct orders *orders;
    struct arena *arena;
    const struct ticket *ticket;            /* NULL if no gang names it. */
    const struct gang_facts *facts;         /* With a ticket, its gang's, */
    struct progress progress;               /* and where that stands. */
    const struct workload_record *workload; /* NULL if it does not exist. */
    struct report report;                   /* If it does, its next status. */
};

/* Sends the report, with an event on the Workload unless `reason` is NULL. */
bool dossier_send(struct dossier *dossier, bool warning, const char *reason, const char *message);

/* Returns an event about the ticket's job, or its first pod. */
struct remark dossier_remark(const struct dossier *dossier, const char *reason,
                             const char *message);

/* Returns the ticket's ClusterQueue, or NULL. */
const struct pool_record *dossier_pool(const struct dossier *dossier);

/* spec.c: creates the Workload. */
void spec_create(struct dossier *dossier);

/* spec.c: returns whether the Workload asks for something else than its ticket does. */
bool spec_is_outdated(const struct dossier *dossier);

/* spec.c: brings a Workload that has no quota in line with its ticket. */
bool spec_update(struct dossier *dossier);

/* admission.c: writes what the engine has given the gang into the report. */
void admission_reserve(struct dossier *dossier);

/* admission.c: sets the checks of a Workload that has quota, and admits it if all have passed. */
void admission_check(struct dossier *dossier);

/* admission.c: returns whether the Workload's flavors are those that the gang has now. */
bool admission_is_current(const struct dossier *dossier);

/* admission.c: takes the quota out of the report, and has the checks begin again. */
void admission_withdraw(struct dossier *dossier, const char *message);

/* eviction.c: evicts a Workload that has quota, if it is to lose that. */
bool eviction_begin(struct dossier *dossier);

/* eviction.c: stops what an evicted Workload has started, and then takes its quota. */
void eviction_continue(struct dossier *dossier);

/* eviction.c: has the report put the Workload back in line, if it may be. */
void eviction_requeue(struct dossier *dossier);

/* job.c: resumes the job of an admitted Workload, with its templates changed. */
bool job_start(struct dossier *dossier);

/* job.c: suspends the job, unless it is suspended. */
bool job_suspend(struct dossier *dossier, const char *why);

/* job.c: undoes what job_start() did to a suspended job, once its pods have gone. */
bool job_restore(struct dossier *dossier);

/* pods.c: lets the pods of an admitted Workload through Kueue's gates. */
bool pods_ungate(struct dossier *dossier);

/* pods.c: deletes the pods that were let through. */
bool pods_delete(struct dossier *dossier, const char *why);

/* pods.c: waits for the pods that are terminating. */
bool pods_await(struct dossier *dossier);

/* changes.c: returns `template` with all that admission adds to the pods of the set `name`. */
const struct json *changes_apply(const struct dossier *dossier, const char *name,
                                 const struct json *template);

/* changes.c: returns `template` without that, given the Workload's copy from before. */
const struct json *changes_undo(const struct dossier *dossier, const struct workload_set *set,
                                const struct json *template);
