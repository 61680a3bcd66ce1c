/* Keeps Volcano's Queues while Volcano is taken over. A Queue's use changes with every pod, so all
 * are reviewed together, at the pace of the upkeep. */
#pragma once

#include <stdint.h>

struct term;

/* Zeroed, it has nothing under way. */
struct queue_keeper {
    struct errand *errand;
    int64_t rests_until;
    char *refusal; /* The last that was logged. */
};

/* Sends what the Queues need. Returns when it wants to be called again, or TIME_NEVER. */
int64_t queue_keeper_review(struct queue_keeper *keeper, struct term *term);

/* Drops what is not sent yet. */
void queue_keeper_clear(struct queue_keeper *keeper);
