/* The lifecycle policies of a Volcano Job or task: what is done when something happens. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct fields;
struct findings;
struct json;

/* In the order of `job_event_names`. */
enum job_event {
    ON_ANY,
    ON_POD_FAILED,
    ON_POD_EVICTED,
    ON_POD_PENDING,
    ON_TASK_COMPLETED,
    ON_TASK_FAILED,
    ON_UNKNOWN,
    ON_JOB_UPDATED,
};

/* In the order of `job_action_names`. */
enum job_action {
    DO_RESTART_JOB,
    DO_RESTART_TASK,
    DO_RESTART_PARTITION,
    DO_RESTART_POD,
    DO_ABORT,
    DO_TERMINATE,
    DO_COMPLETE,
    DO_RESUME,
};

/* Each ends with NULL. */
extern const char *const job_event_names[];
extern const char *const job_action_names[];

struct lifecycle_policy {
    unsigned events; /* A bit for each enum job_event. */
    int exit_code;   /* 0 if it has events. */
    enum job_action action;
    int64_t timeout;
};

struct policies {
    const struct lifecycle_policy *items;
    size_t count;
};

/* Reads the `policies` of `holder`, whose path is `where`, into the arena of `findings`. One that
 * breaks a rule is left out. */
struct policies policies_read(struct fields *fields, const struct json *holder, const char *where,
                              struct findings *findings);

/* Returns the first policy of a task, else of its Job, that an event sets off; or NULL. `of_task`
 * may be NULL, and `exit_code` is 0 unless a pod has failed. */
const struct lifecycle_policy *policies_find(const struct policies *of_task,
                                             const struct policies *of_job, enum job_event event,
                                             int exit_code);
