/* What a running scheduler counts, and its text for Prometheus.
 *
 * Every label takes its values from a fixed list, so the number of series does not grow with the
 * cluster, and every series is there from the start. A zeroed struct has counted nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/engine.h"

struct buffer;

enum {
    SIZE_CLASS_COUNT = 6,
    BUCKET_COUNT = 12,
    EVICTION_CAUSE_COUNT = CAUSE_DRAIN + 1,
};

enum counter {
    COUNT_PLACED,
    COUNT_NOT_PLACED,
    COUNT_BINDS,
    COUNT_BINDS_FAILED,
    COUNT_PERMITS_DENIED,
    COUNT_PLACEMENTS_REJECTED,
    COUNT_RELEASES,
    COUNT_STRANDED,
    COUNT_PODS_DELETED,
    COUNT_PODS_FORCED,
    COUNT_OWNERS_SUSPENDED,
    COUNT_CHECKPOINTS_REQUESTED,
    COUNT_CHECKPOINTS_ANSWERED,
    COUNT_CHECKPOINTS_MISSED,
    COUNT_CHECKPOINTS_CALLED_OFF,
    COUNT_NODES_AVOIDED,
    COUNT_INTRUDERS,
    COUNT_REQUESTS_DONE,
    COUNT_REQUESTS_REFUSED,
    COUNT_REQUESTS_THROTTLED,
    COUNT_REQUESTS_FAILED,
    COUNT_REQUESTS_UNANSWERED,
    COUNT_EVENTS_DROPPED,
    COUNT_RECORDS_UNREADABLE,
    COUNT_RECORD_SAVES_FAILED,
    COUNT_CONFIGS_LOADED,
    COUNT_CONFIGS_REFUSED,
    COUNTER_COUNT,
};

enum gauge {
    GAUGE_LEADER,
    GAUGE_READY,
    GAUGE_PAUSED,
    GAUGE_WRITES_QUEUED,
    GAUGE_COUNT,
};

/* Durations, in milliseconds. */
struct histogram {
    uint64_t buckets[BUCKET_COUNT]; /* Each holds only what the one before it does not. */
    uint64_t count;
    int64_t sum;
};

/* Why an accelerator does no work. */
enum idleness {
    IDLE_HELD,       /* It is free, and held for a gang or a Reservation. */
    IDLE_FRAGMENTED, /* It is free, on a node that has too few for any pod that waits. */
    IDLE_STRANDED,   /* It is bound to a gang that is below its minimum. */
    IDLENESS_COUNT,
};

/* The gangs at one moment. */
struct census {
    int64_t now; /* Set it before the first gang is added. */
    int64_t longest_wait[SIZE_CLASS_COUNT];
    int64_t longest_shortfall; /* Among the gangs that have pods bound. */
    int64_t gpus;
    int64_t used_gpus;
    int64_t idle_gpus[IDLENESS_COUNT];
    int64_t states[GANG_ENDED + 1];
    int64_t assigned[SIZE_CLASS_COUNT];
    int64_t requested[SIZE_CLASS_COUNT];
    int64_t reasons[REASON_COUNT];
};

struct metrics {
    uint64_t counters[COUNTER_COUNT];
    int64_t gauges[GAUGE_COUNT];
    struct histogram waits[SIZE_CLASS_COUNT];
    struct histogram rounds;
    int64_t evicted_pods[EVICTION_CAUSE_COUNT];
    int64_t evicted_gpus[EVICTION_CAUSE_COUNT];
};

/* Returns the size class of a gang with this minimum. */
size_t metrics_size_class(int size);

/* Returns the largest minimum in a size class. */
int metrics_size_limit(size_t size_class);

/* Counts a gang with a minimum of `size` that started after waiting that long. */
void metrics_add_wait(struct metrics *metrics, int size, int64_t waited);

/* Counts a pod with that many GPUs that is evicted. */
void metrics_add_eviction(struct metrics *metrics, enum cause cause, int64_t gpus);

/* Counts a round that took that long. */
void metrics_add_round(struct metrics *metrics, int64_t took);

/* Counts one gang, which is in `state`, and whose unbound pods wait for `reason`. */
void census_add(struct census *census, const struct gang *gang, enum gang_state state,
                enum reason reason);

/* Appends everything in Prometheus' text format. */
void metrics_write(struct buffer *out, const struct metrics *metrics, const struct census *census);
