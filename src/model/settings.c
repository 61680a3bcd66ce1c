#include "model/settings.h"

#include "base/timestamp.h"

struct settings settings_default(void)
{
    return (struct settings){
        .permit_timeout = MINUTE,
        .recovery_timeout = 5 * MINUTE,
        .ready_timeout = 30 * MINUTE,
        .force_delete_after = TIME_NEVER,
    };
}
