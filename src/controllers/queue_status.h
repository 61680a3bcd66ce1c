/* The status of Volcano's Queues. live/status/queue_keeper.h drives it.
 *
 *     Open <-> Unknown        as the engine finds a problem with it, or no longer does
 *     Closing -> Closed       once it has no PodGroups; only a Command or a person reopens it */
#pragma once

#include "api/volcano/queues.h"
#include "controllers/controller.h"

/* What the engine says of a queue. */
struct queue_standing {
    const char *problem; /* May be NULL. */
    const struct usage *uses;
    size_t use_count;
};

/* Returns, by the name of each queue that has any, the GROUP_PHASE_COUNT counts of its PodGroups.
 * Those live in `arena`; clear the map. */
struct map queue_count_groups(const struct store *store, struct arena *arena);

/* Orders a patch if the Queue's status says something else. `groups` is NULL if it has none. */
void queue_order_status(struct orders *orders, const struct queue_record *queue,
                        const struct queue_standing *standing, const int *groups);

/* Orders the Queue "default" if it is missing, as Volcano's scheduler does. */
void queue_order_default(struct orders *orders, const struct store *store);
