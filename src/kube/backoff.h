/* Waits that double after each failure, with jitter so that clients do not return together.
 *     struct backoff backoff = {.first = 100, .most = 10 * SECOND};  */
#pragma once

#include <stdint.h>

struct io;

struct backoff {
    int64_t first;
    int64_t most;
    int64_t last; /* The latest wait before jitter, or 0 after a success. */
};

/* Counts a failure, and returns how long to wait: three quarters of the doubled wait to all of
 * it, and no less than `at_least`, which is for a reply's `retry_after`. */
int64_t backoff_next(struct backoff *backoff, struct io *io, int64_t at_least);

/* Counts a success. */
void backoff_reset(struct backoff *backoff);
