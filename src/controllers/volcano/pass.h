/* One pass over a Volcano Job, which the parts of its controller share.
 *
 *                      Aborting ──> Aborted ──┐ ResumeJob
 *                         ^                   v
 *     (new) ──> Pending <─┴─> Running ──> Restarting ──> Pending, or Failed
 *                                ├──> Completed, Failed
 *                                └──> Completing ──> Completed;  Terminating ──> Terminated
 *
 * A decision is one write of the status, on the precondition of the Job's version. What follows
 * from it is done by later passes, from what the status says. So a retry is counted once, and a
 * successor finishes whatever was begun. */
#pragma once

#include "api/volcano/job.h"
#include "api/volcano/member.h"
#include "controllers/controller.h"

/* Memos: what the controller has to remember, among the status's `controlledResources`. */
#define MEMO "muster.v1/"
#define MEMO_SIZES MEMO "sizes"     /* Those for which the PodGroup and the plugins are set up. */
#define MEMO_RESTART MEMO "restart" /* "TASK FIRST COUNT": the pods of a partial restart. */
#define MEMO_COMMAND MEMO "command" /* The UID of the Command that was last obeyed. */
#define MEMO_STOPPED MEMO "stopped" /* When Muster last evicted pods of the Job. */
#define MEMO_DUE MEMO "due/"        /* With an event and a pod: when a policy's timeout ends. */

/* Pods by their phase, or as terminating. */
struct pod_tally {
    int pending;
    int running;
    int succeeded;
    int failed;
    int unknown;
    int terminating;

    int ready; /* Or succeeded. */
    int restarts;
};

struct pass {
    const struct view *view;
    struct orders *orders;
    struct arena *arena;
    const struct volcano_job *job;
    const struct volcano_spec *spec;
    const char *invalid; /* Why the spec cannot be run, or NULL. */
    struct progress progress;

    struct list pods;          /* Each a `struct pod_record` that the Job owns, in order of name. */
    struct pod_tally *tallies; /* One for each task. */
    struct pod_tally total;
    struct list discards; /* Pods that are to be deleted without setting off a policy. */
    bool unsettled;       /* A failure is yet to be acted on, so the Job's outcome is open. */

    /* The status as it is stored, and as it is to be. */
    const struct json *stored;
    enum job_phase phase;
    const char *reason; /* Empty for none, as is the message. */
    const char *message;
    int version;
    int retries;
    struct map memos; /* All of `controlledResources`. The values are texts. */
    struct remark remark;
};

/* Some pods of one task: those with `count` indexes from `first` on. */
struct pod_range {
    const struct volcano_task *task; /* NULL for the whole Job. */
    int first;
    int count;
};

/* roll.c */

/* Lists and counts the Job's pods. */
void roll_take(struct pass *pass);

/* Returns the task that has a place for the pod, or NULL if it is surplus. */
const struct volcano_task *roll_task_of(const struct pass *pass, const struct pod_record *pod);

/* Returns the tally of a task. */
const struct pod_tally *roll_tally(const struct pass *pass, const struct volcano_task *task);

/* Returns how many pods of a tally are not terminating. */
int tally_staying(const struct pod_tally *tally);

/* Returns whether a task's pods may be made, as far as its `dependsOn` goes. */
bool roll_may_start(const struct pass *pass, const struct volcano_task *task);

/* status.c */

/* Begins the new status as the stored one. */
void status_begin(struct pass *pass);

/* Orders the new status written, and returns true, unless it is the stored one. */
bool status_order(struct pass *pass);

/* Returns when the Job entered its stored phase. */
int64_t status_since(const struct pass *pass);

/* Returns whether the Job is Running, or was so just before its stored phase. */
bool status_has_run(const struct pass *pass);

/* Returns a memo, or NULL. */
const char *memo_get(const struct pass *pass, const char *key);

/* Sets a memo, which it borrows, or with NULL removes it. */
void memo_set(struct pass *pass, const char *key, const char *text);

/* As those two, for a time in whole seconds; 0 is none. */
int64_t memo_get_time(const struct pass *pass, const char *key);
void memo_set_time(struct pass *pass, const char *key, int64_t time);

/* phases.c */

/* Puts the Job into another phase. `reason` and `message` are borrowed. */
void phase_enter(struct pass *pass, enum job_phase phase, const char *reason, const char *message);

/* Takes an action, for `range` if it restarts pods. With `costs`, a restart spends a retry. Returns
 * false if the action means nothing in the Job's phase. */
bool phase_act(struct pass *pass, enum job_action action, struct pod_range range, bool costs);

/* Makes the transition that the Job's pods call for, if any. */
void phase_follow_pods(struct pass *pass);

/* Returns whether the restart that is under way has yet to dismiss or delete the pod. */
bool phase_restarts(const struct pass *pass, const struct pod_record *pod);

/* incidents.c */

/* Returns the hint that tells of a pod which has gone, or NULL if that sets off no policy. */
const char *incidents_hint(const struct store *store, const struct pod_record *pod,
                           struct arena *arena);

/* Finds what has happened to a Job that is pending or running, and applies its policies. */
void incidents_review(struct pass *pass);

/* obedience.c */

/* Obeys the Job's oldest Command, or deletes it once that is done. Returns whether it did either.
 * `pass->job` may be NULL. */
bool obey_command(struct pass *pass);

/* belongings.c */

/* Returns what MEMO_SIZES is to be: all of the spec that may change. */
const char *belongings_sizes(const struct pass *pass);

/* Orders the claims that are missing, and their names written to the spec. Returns false if they
 * are all there. */
bool belongings_order_claims(struct pass *pass);

/* Orders the PodGroup made, or brought up to date. */
void belongings_order_group(struct pass *pass);

/* Returns the start of an object that the Job owns: its kind and metadata. */
struct json *belonging_begin(const struct pass *pass, enum kind_id kind, const char *name,
                             const struct json *labels, const struct json *annotations);

/* Orders an object made that belonging_begin() began. */
struct order *belonging_create(struct pass *pass, enum kind_id kind, const struct json *object);

/* pods.c */

/* Orders some of the pods that are missing. */
void pods_order_missing(struct pass *pass);

/* Orders the discards dismissed, and those that are dismissed deleted. */
void pods_order_discards(struct pass *pass);

/* Orders pods of an older version deleted; or, with `all_unfinished`, those that have not ended. */
void pods_order_deletions(struct pass *pass, bool all_unfinished);

/* plugins.c and plugin_objects.c */

/* Returns a pod with what the Job's plugins add to it. */
const struct json *plugins_equip(const struct pass *pass, const struct volcano_task *task,
                                 int index, const struct json *pod);

/* Orders the ConfigMap and the Secret that the plugins mount, or brings them up to date. */
void plugins_order_mounts(struct pass *pass);

/* Orders the Services and the NetworkPolicy, unless there are such. */
void plugins_order_network(struct pass *pass);

/* Returns the name of one of a task's pods. */
const char *plugins_pod_name(const struct pass *pass, const struct volcano_task *task, int index);

/* Returns the name by which the others reach that pod. */
const char *plugins_host(const struct pass *pass, const struct volcano_task *task, int index);

/* Returns those of all the task's pods, with `separator` between them. */
const char *plugins_hosts(const struct pass *pass, const struct volcano_task *task,
                          const char *separator);

/* Returns how many different ones those are. */
int plugins_host_count(const struct volcano_task *task);

/* Returns a task's name between two texts, as part of a key; `upper` makes it capitals. */
const char *plugins_key(const struct pass *pass, const char *before,
                        const struct volcano_task *task, const char *after, bool upper);

/* Returns the name of the ConfigMap or Secret of a plugin. */
const char *plugins_object_name(const struct pass *pass, enum plugin plugin);
