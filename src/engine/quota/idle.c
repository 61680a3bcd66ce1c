#include "engine/quota/idle.h"

#include "base/number.h"
#include "engine/life/life.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/ledger.h"
#include "model/pod.h"

int64_t idle_allowance(const struct engine *engine, const struct branch *branch)
{
    bool has_own = branch && branch->facts.idle_cap != QUOTA_UNSET;
    int64_t left = has_own ? branch->facts.idle_cap : engine->settings.idle_cap;

    if (left == QUOTA_UNSET)
        return INT64_MAX;
    for (size_t i = 0; i < engine->berthed.count; i++) {
        const struct life *life = engine->berthed.items[i];

        if (life->branch != branch || life->record.claimed)
            continue;
        for (size_t place = 0; place < life->berth.count; place++)
            left = add_saturating(left, -shape_gpus(life->berth.places[place].hold->shape));
    }
    return max64(left, 0);
}

bool idle_allows(const struct engine *engine, const struct demand *demand)
{
    return !demand->ready[0].pod->facts.shape->accelerator ||
           demand->terms.size.value <= idle_allowance(engine, demand->terms.branch);
}
