#include "engine/order.h"

#include <math.h>

#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/search/room.h"
#include "engine/state.h"
#include "model/pod.h"

#define HEAD_START_PER_DOUBLING (4 * HOUR)

void order_measure(struct terms *terms, const struct demand *demand)
{
    const struct shape *first = demand->ready[0].pod->facts.shape;

    terms->accelerated = first->accelerator != NULL;
    terms->size = (struct amount){.resource = room_main_request(first).resource};
    for (int i = 0; i < demand->need; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;

        terms->size.value =
            add_saturating(terms->size.value, amounts_get(&shape->requests, terms->size.resource));
    }
}

int64_t order_urgency(const struct engine *engine, const struct life *life,
                      const struct terms *terms)
{
    int64_t wait = engine->now - life->standing.queued;

    if (engine->settings.by_age_alone || !terms->accelerated || wait <= 0)
        return wait;

    int64_t gpus = terms->size.value;
    int64_t head_start = (int64_t)(log2((double)gpus) * HEAD_START_PER_DOUBLING);

    return min64(multiply_saturating(wait, multiply_saturating(gpus, gpus)), wait + head_start);
}

int order_compare(const struct terms *a, const struct terms *b)
{
    return a->priority != b->priority ? compare64(b->priority, a->priority)
                                      : compare64(b->urgency, a->urgency);
}
