/* The state of one run, which the parts of the simulation share. It follows the server's objects
 * and takes nothing from Muster's own model, so that the checkers are independent of it. */
#pragma once

#include "api/config.h"
#include "base/list.h"
#include "base/log.h"
#include "base/map.h"
#include "base/timestamp.h"
#include "kube/kubeconfig.h"
#include "simulation/simulation.h"
#include "support/sim/host.h"
#include "support/sim/tree.h"
#include "support/sim/world.h"

#define TENANT "team"
#define OWN_NAMESPACE "muster-system"
#define JOBS "jobs.batch"
#define KUEUE_WORKLOADS "workloads.kueue.x-k8s.io"
#define LEASES "leases.coordination.k8s.io"
#define VOLCANO_GROUPS "podgroups.scheduling.volcano.sh"
#define VOLCANO_QUEUES "queues.scheduling.volcano.sh"
#define COSCHEDULING_GROUPS "podgroups.scheduling.x-k8s.io"

enum {
    MACHINES_MAX = 8,
    RACKS_MAX = 3,
    WORKLOADS_MAX = 6,
    TEAMS_MAX = 3,
    PROCESS_COUNT = 2,
    GPUS_PER_MACHINE = 8,
};

struct stage;

/* How far behind a leader can be: a dead watch, then a list that is lost, or a change of leader. */
#define LAG_MAX (100 * SECOND)

/* A Volcano Queue, or a ClusterQueue. */
struct team {
    const char *name;
    int weight;
    int ceiling; /* In GPUs. */
};

struct machine {
    struct stage *stage;
    const char *name;
    int rack;
    const struct json *object; /* NULL while there is no Node. */
    bool dead;                 /* Its kubelet does nothing. */
    bool unreachable;          /* The Node says so. */
    bool cordoned;
    int64_t binds_refused_until; /* By an admission policy. */
    int64_t pods_refused_until;  /* By its kubelet. */
    int64_t pods_stuck_until;    /* Pulling their images. */
};

enum member_phase {
    MEMBER_PENDING,
    MEMBER_RUNNING,
    MEMBER_SUCCEEDED,
    MEMBER_FAILED,
};

/* One pod. A namesake is another. */
struct member {
    struct workload *workload;
    const char *name;
    int64_t serial;            /* The revision that created it. */
    const struct json *object; /* NULL once it is gone. */
    struct machine *machine;
    enum member_phase phase;
    bool terminating;
    bool counted;   /* By its Job; or dismissed by it, which does not count. */
    bool straggled; /* A frozen leader's bind in flight put it where it is. */
};

enum owner {
    OWNER_NONE,
    OWNER_REPLICA_SET,
    OWNER_STATEFUL_SET, /* It reuses names. */
    OWNER_JOB,
    OWNER_COUNT,
};

enum dialect {
    DIALECT_OWN,
    DIALECT_VOLCANO,
    DIALECT_COSCHEDULING,
    DIALECT_COUNT,
};

struct workload {
    struct stage *stage;
    const char *name;
    enum owner owner;
    enum dialect dialect;
    int size;
    int minimum;
    int least_minimum; /* The fewest pods with which it may rightly stay bound. */
    int gpus;          /* For each pod. */
    int priority;
    int backoff_limit;
    bool one_rack;
    bool queued; /* In a queue of Kueue's, as a suspended Job or a group of gated pods. */
    const struct team *team;
    bool movable;
    int grace;    /* For a checkpoint, in seconds; or 0. */
    bool answers; /* Its pods report the checkpoints that they are asked for. */
    int64_t arrival;
    int64_t run_time; /* May be TIME_NEVER. */

    struct list members; /* Those that exist. */
    const char *uid;     /* Its owner's; NULL until it arrives. */
    int created;
    int succeeded;
    int failed;
    bool sync_due;
    bool finishing; /* It has done its work, and its pods end one by one. */
    bool ended;
    bool held_by_user;
    bool straggled;
    int64_t refused_until; /* Until then, an admission policy refuses to bind its last pod. */
    int64_t partial_since; /* Each is TIME_NEVER while it does not hold. */
    int64_t running_since;
    int64_t wanted_at; /* When it last waited for room; TIME_NEVER if it never has. */
    bool was_stopped;  /* By Muster, ever. */
    int calm_stops;    /* Writes that stopped its pods, long after the last fault. */
};

/* A place for one replica, which outlasts its restarts. */
struct process {
    struct stage *stage;
    struct host *host;
    struct log log;
    struct live *live; /* NULL while it is down. */
    const char *identity;
    int starts;
    bool stopping;
    int64_t cut_off_until;
    int64_t frozen_at;
    int64_t woke_at;    /* TIME_NEVER, unless it outslept its Lease and has not read it since. */
    int64_t newest_pod; /* The highest serial that it has been told of. */
};

/* The `note` of a replica's request. */
struct dispatch {
    struct process *process;
    int64_t sent_at;
    int64_t newest_pod;
    bool straggles;
};

struct stage {
    struct world *world;
    struct server *server;
    struct verdict verdict;
    struct config config;
    struct kubeconfig kubeconfig;
    struct machine machines[MACHINES_MAX];
    int machine_count;
    struct team teams[TEAMS_MAX];
    int team_count; /* With none, all workloads are in the default queue. */
    struct workload workloads[WORKLOADS_MAX];
    int workload_count;
    struct process processes[PROCESS_COUNT];
    struct map members; /* By name. */
    const char *lease_holder;
    unsigned take_over;

    int64_t storm_until; /* No fault begins after this. */
    int64_t calm_from;   /* By when all have ended. */
    int64_t server_down_until;
    uint64_t fault_mask; /* The types of fault that this run may have. */
    int mishap_percent;
    int ambush_percent; /* The chance that a write sets off a fault. */
};

/* How many of a workload's pods are in each state. A pod that is on its way out is in none. */
struct headcount {
    int unbound;
    int holding;
    int running;
};

/* Counts a workload's pods. */
struct headcount workload_count(const struct workload *workload);

/* Returns whether a pod takes up room on its node. */
bool member_occupies(const struct member *member);

/* Returns a pod's annotation, or NULL. */
const char *member_note(const struct member *member, const char *key);

/* Returns how many pods it lacks for its minimum, which may be below zero. */
int workload_lack(const struct workload *workload);

/* Returns the machine of that name, or NULL. */
struct machine *stage_find_machine(struct stage *stage, const char *name);

/* Returns the GPUs that pods take up on a machine; or only those that its kubelet has started. */
int machine_gpus_used(const struct machine *machine, bool only_started);

/* Makes the verdict a failure, unless it is one already. */
void stage_fail(struct stage *stage, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Chooses the cluster, the workloads and the config. */
void scenario_draw(struct stage *stage);
