#include "kube/backoff.h"

#include "base/number.h"
#include "kube/io.h"

int64_t backoff_next(struct backoff *backoff, struct io *io, int64_t at_least)
{
    int64_t wait = min64(max64(backoff->first, 2 * backoff->last), backoff->most);
    int64_t jitter = (int64_t)(io->random(io) % (uint64_t)(wait / 4 + 1));

    backoff->last = wait;
    return max64(wait - jitter, at_least);
}

void backoff_reset(struct backoff *backoff)
{
    backoff->last = 0;
}
