/* The controllers that stand in for Kueue's. None of them decides who runs: the engine admits a
 * gang, with quota and nodes together, and these write that down as Kueue's users expect it.
 *
 *     workload.c    the life of a Workload, which calls on the next five
 *     spec.c        what it asks for
 *     admission.c   what it was given, and its admission checks
 *     eviction.c    how it loses that, and gets back in line
 *     job.c         starting and stopping its job
 *     pods.c        the same for pods that have no job to suspend
 *     changes.c     what admission adds to a pod template
 *     queues.c      the status of ClusterQueues and LocalQueues
 *     finalizers.c  the finalizers that the real Kueue has left behind
 */
#pragma once

#include "controllers/controller.h"

/* Its key is a Workload's, which need not exist yet. */
extern const struct controller_type kueue_workload_controller;

/* Its key is a LocalQueue's, or with no namespace a ClusterQueue's. */
extern const struct controller_type kueue_queue_controller;

/* The name in its key is "PLURAL/NAME". */
extern const struct controller_type kueue_finalizer_controller;
