/* The ways in which one request goes wrong. */
#include "base/alloc.h"
#include "base/timestamp.h"
#include "support/sim/host.h"
#include "support/sim/world.h"

struct mishap mishap_draw(struct world *world)
{
    static const struct mishap mishaps[] = {
        {.kind = MISHAP_UNREACHABLE},
        {MISHAP_REFUSED, .status = 401},
        {MISHAP_REFUSED, .status = 403},
        {MISHAP_REFUSED, .status = 409},
        {MISHAP_REFUSED, .status = 429, .retry_after = SECOND},
        {MISHAP_REFUSED, .status = 500},
        {MISHAP_REFUSED, .status = 503},
        {MISHAP_FAILED_AFTER, .status = 500},
        {.kind = MISHAP_REQUEST_LOST},
        {.kind = MISHAP_REPLY_LOST},
        {.kind = MISHAP_RESET},
        {MISHAP_RESET, .request_delay = 10 * SECOND},
        {.kind = MISHAP_REPEATED},
        {.request_delay = 10 * SECOND},
        {.reply_delay = 10 * SECOND},
    };
    struct mishap mishap = mishaps[world_pick(world, ARRAY_LEN(mishaps))];

    mishap.request_delay = world_between(world, 0, mishap.request_delay);
    mishap.reply_delay = world_between(world, 0, mishap.reply_delay);
    return mishap;
}
