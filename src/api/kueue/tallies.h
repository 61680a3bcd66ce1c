/* How many Workloads each queue has, and what they were given. The sums follow each change, so that
 * a queue's status costs the same however long its line is. */
#pragma once

#include "api/kueue/workloads.h"

struct tally_counts {
    int pending; /* For a ClusterQueue, those of its LocalQueues. */
    int reserving;
    int admitted;
};

struct tally_use {
    int64_t reserved;
    int64_t admitted;
};

/* Puts a Workload into the sums of its queues, or takes it out, unless that is done already. */
void tallies_count(struct store *store, struct workload_record *workload, bool counted);

/* Returns the counts of a LocalQueue or a ClusterQueue. */
struct tally_counts tallies_counts(const struct store *store, const struct record *queue);

/* Returns what its Workloads have of the flavor and resource of `quota`. */
struct tally_use tallies_use(const struct store *store, const struct record *queue,
                             const struct quota *quota);
