/* The fault simulation: two replicas of the real client, loop and engine, against an API server in
 * memory, on a virtual clock. A seed chooses a cluster, its workloads and what goes wrong, and
 * replays the whole run.
 *
 *     0 ... workloads arrive, faults strike ... calm ... until the cluster has settled
 *
 *     scenario.c     what a seed's cluster and workloads are
 *     nodes.c        stand-in kubelets, and what Kubernetes does about lost nodes
 *     workloads.c    stand-in controllers, and the users behind bare pods
 *     queueing.c     Kueue's queues, and the promises of the controllers that serve them
 *     replicas.c     the two schedulers' processes
 *     faults.c       what goes wrong with processes, nodes and workloads
 *     mishaps.c      what goes wrong with one request
 *     checkers.c     the promises
 *     sharing.c      those about queues and preemption
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* What is counted, to show that the runs reach the paths that matter. */
enum tally {
    TALLY_FAULTS,
    TALLY_MISHAPS,
    TALLY_REQUESTS,
    TALLY_BINDS,
    TALLY_EVICTIONS,
    TALLY_SUSPENSIONS,
    TALLY_ADMISSIONS,
    TALLY_REQUEUES,
    TALLY_PREEMPTIONS,
    TALLY_RECLAIMS,
    TALLY_CHECKPOINTS,
    TALLY_FORCED_DELETIONS,
    TALLY_LEADERS,
    TALLY_WAKINGS,
    TALLY_NAMESAKES,
    TALLY_STRAGGLERS,
    TALLY_SECONDS,
    TALLY_COUNT,
};

struct verdict {
    bool failed;
    struct error failure;
    uint64_t digest; /* Of every change on the server, and its time. */
    uint64_t tallies[TALLY_COUNT];
};

/* Runs one seed, and tells its story to `trace` unless that is NULL. */
struct verdict simulation_run(uint64_t seed, FILE *trace);

/* Returns what a tally counts: "binds". */
const char *tally_name(enum tally tally);
