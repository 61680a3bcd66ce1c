#include "model/settings.h"

#include "base/timestamp.h"
#include "model/queue.h"

struct settings settings_default(void)
{
    return (struct settings){
        .permit_timeout = MINUTE,
        .recovery_timeout = 5 * MINUTE,
        .ready_timeout = 30 * MINUTE,
        .force_delete_after = TIME_NEVER,
        .preemption =
            {
                .protected_priority = 1000000,
                .max_victim_gangs = 64,
                .max_grace = 30 * MINUTE,
                .max_gpus_per_hour = INT64_MAX,
            },
        .idle_cap = QUOTA_UNSET,
        .defrag_gpus = 64,
    };
}
