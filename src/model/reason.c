#include "model/reason.h"

#include "base/text.h"

bool obstacle_equal(const struct obstacle *a, const struct obstacle *b)
{
    return a->reason == b->reason && text_compare(a->message, b->message) == 0;
}

const char *reason_name(enum reason reason)
{
    static const char *const names[REASON_COUNT] = {
        [REASON_NONE] = "",
        [REASON_ENDED] = "Ended",
        [REASON_INVALID] = "Invalid",
        [REASON_NOT_ALLOWED] = "NotAllowed",
        [REASON_HELD] = "Held",
        [REASON_WAITING_FOR_GROUP] = "WaitingForGroup",
        [REASON_QUEUE_UNAVAILABLE] = "QueueUnavailable",
        [REASON_WAITING_FOR_PODS] = "WaitingForPods",
        [REASON_SCHEDULING_GATED] = "SchedulingGated",
        [REASON_PAUSED] = "Paused",
        [REASON_BACKING_OFF] = "BackingOff",
        [REASON_QUOTA_EXCEEDED] = "QuotaExceeded",
        [REASON_QUEUED] = "Queued",
        [REASON_VOLUME_UNAVAILABLE] = "VolumeUnavailable",
        [REASON_NEVER_FITS] = "NeverFits",
        [REASON_RESERVED] = "Reserved",
        [REASON_WAITING_FOR_TOPOLOGY] = "WaitingForTopology",
        [REASON_FRAGMENTED] = "Fragmented",
        [REASON_INSUFFICIENT_CAPACITY] = "InsufficientCapacity",
        [REASON_SEARCH_BUDGET_SPENT] = "SearchBudgetSpent",
    };

    return names[reason];
}

bool reason_wants_nodes(enum reason reason)
{
    return reason == REASON_NEVER_FITS || reason == REASON_FRAGMENTED ||
           reason == REASON_INSUFFICIENT_CAPACITY;
}

bool reason_is_of_the_cluster(enum reason reason)
{
    return reason > REASON_SCHEDULING_GATED;
}
