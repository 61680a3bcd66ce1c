/* Why a gang waits. Where several reasons apply, the first in this order is given. */
#pragma once

#include <stdbool.h>

enum reason {
    REASON_NONE,
    REASON_ENDED,
    REASON_INVALID,
    REASON_NOT_ALLOWED,
    REASON_HELD,
    REASON_WAITING_FOR_GROUP,
    REASON_QUEUE_UNAVAILABLE,
    REASON_WAITING_FOR_PODS,
    REASON_SCHEDULING_GATED,
    REASON_PAUSED,
    REASON_BACKING_OFF,
    REASON_QUOTA_EXCEEDED,
    REASON_QUEUED,
    REASON_VOLUME_UNAVAILABLE,
    REASON_NEVER_FITS,
    REASON_RESERVED,
    REASON_WAITING_FOR_TOPOLOGY,
    REASON_FRAGMENTED,
    REASON_INSUFFICIENT_CAPACITY,
    REASON_SEARCH_BUDGET_SPENT,
    REASON_COUNT,
};

/* Something that keeps a pod or a gang from starting, however much room there is.
 * A zeroed obstacle is none. */
struct obstacle {
    enum reason reason;
    const char *message;
};

/* Returns whether two obstacles say the same. */
bool obstacle_equal(const struct obstacle *a, const struct obstacle *b);

/* Returns the name that users see: "NeverFits". It is empty for REASON_NONE. */
const char *reason_name(enum reason reason);

/* Returns whether more nodes could end the wait, which is what autoscalers are to be told. */
bool reason_wants_nodes(enum reason reason);

/* Returns whether the gang is ready to start, and waits for the cluster. */
bool reason_is_of_the_cluster(enum reason reason);
