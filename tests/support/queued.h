/* A scene in which Kueue is taken over. Nodes n0, n1 and so on have one GPU each, and the label
 * kind=spot if their number is even and else kind=fixed. All JSON has ' for ". */
#pragma once

#include "support/scene.h"

#define JOBS "jobs.batch"
#define WORKLOADS "workloads.kueue.x-k8s.io"
#define CLUSTER_QUEUES "clusterqueues.kueue.x-k8s.io"
#define LOCAL_QUEUES "localqueues.kueue.x-k8s.io"
#define KUEUE_KEY "kueue.x-k8s.io/"

/* Returns a replica that is not started, with the flavors "any", "spot" and "fixed". */
struct scene *queued_create(int nodes);

/* Kills the replica, and returns a successor that is started. */
struct scene *queued_restart(struct scene *scene);

/* Creates or replaces an object, and returns it. */
const struct json *queued_put(struct scene *scene, const char *resource, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Adds a ClusterQueue with `gpus` of each of `flavors`, which ends with NULL, and with the members
 * `more` in its spec, each followed by a comma; and a LocalQueue of the same name. */
void queued_add_queue(struct scene *scene, const char *name, int gpus, const char *const *flavors,
                      const char *more);

/* Adds a Job of `size` pods with a GPU each, as the webhook leaves it. */
void queued_add_job(struct scene *scene, const char *name, const char *queue, int size);

/* Adds a group of gated pods NAME-0, NAME-1 and so on. */
void queued_add_group(struct scene *scene, const char *name, const char *queue, int size);

/* Lets time pass, while it plays the Job controller and the kubelets. */
void queued_play(struct scene *scene, int64_t duration);

/* Has the pods whose names begin with `prefix` succeed. */
void queued_finish(struct scene *scene, const char *prefix);

/* Returns the Workload of a Job or of a group, or NULL. */
const struct json *queued_workload(struct scene *scene, const char *name);

/* Patches that Workload. */
void queued_patch_workload(struct scene *scene, const char *name, const char *patch);

/* Returns the conditions of an object that are true, as "Admitted Evicted(Preempted)", with the
 * reason where that is not the type; then the false ones, as "!Admitted(NoReservation)". */
const char *queued_conditions(struct scene *scene, const struct json *object);

/* Returns the reasons of the events about an object, in order: "CreatedWorkload Started". */
const char *queued_events(struct scene *scene, const char *name);

/* Returns what is at a dotted path, as JSON with ' for ". */
const char *queued_text(struct scene *scene, const struct json *object, const char *path);
