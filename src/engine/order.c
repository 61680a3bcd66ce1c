#include "engine/order.h"

#include <math.h>

#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/search/room.h"
#include "engine/state.h"
#include "model/pod.h"

#define HEAD_START_PER_DOUBLING (4 * HOUR)

void order_measure(struct demand *demand, const struct engine *engine, const struct life *life)
{
    const struct shape *first = demand->ready[0].pod->facts.shape;
    struct terms *terms = &demand->terms;

    terms->size = (struct amount){.resource = room_main_request(first).resource};
    for (int i = 0; i < demand->need; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;

        terms->size.value =
            add_saturating(terms->size.value, amounts_get(&shape->requests, terms->size.resource));
    }

    int64_t gpus = first->accelerator && !engine->settings.by_age_alone ? terms->size.value : 1;

    terms->queued = life->standing.queued;
    terms->weight = multiply_saturating(gpus, gpus);
    terms->head_start = (int64_t)(log2((double)gpus) * HEAD_START_PER_DOUBLING);
}

static int64_t urgency(const struct terms *terms, int64_t now)
{
    int64_t wait = now - terms->queued;

    return wait > 0 ? min64(multiply_saturating(wait, terms->weight), wait + terms->head_start)
                    : wait;
}

int order_compare(const struct terms *a, const struct terms *b, int64_t now)
{
    if (a->priority != b->priority)
        return compare64(b->priority, a->priority);
    return compare64(urgency(b, now), urgency(a, now));
}
