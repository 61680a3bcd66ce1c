#include "engine/order.h"

#include <math.h>

#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/quota/shares.h"
#include "engine/quota/tree.h"
#include "engine/search/room.h"
#include "engine/state.h"
#include "model/pod.h"

#define HEAD_START_PER_DOUBLING (4 * HOUR)

void order_measure(struct demand *demand, const struct engine *engine, const struct life *life)
{
    const struct shape *first = demand->ready[0].pod->facts.shape;
    struct terms *terms = &demand->terms;
    const char *resource = room_main_request(first).resource;
    bool by_age_alone =
        engine->settings.by_age_alone || (life->branch && life->branch->facts.strict);

    terms->size = (struct amount){resource, demand_sum(demand->ready, demand->need, resource)};

    int64_t gpus = first->accelerator && !by_age_alone ? terms->size.value : 1;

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

static int compare_queues(const struct terms *a, const struct terms *b)
{
    const struct branch *of_a = a->branch;
    const struct branch *of_b = b->branch;

    if (of_a == of_b || !of_a || !of_b || !branches_part(&of_a, &of_b))
        return 0;
    if (of_a->facts.priority != of_b->facts.priority)
        return compare64(of_b->facts.priority, of_a->facts.priority);

    int order = compare64(share_is_exceeded(of_a, a->size), share_is_exceeded(of_b, b->size));
    double share_a = share_weighted(of_a);
    double share_b = share_weighted(of_b);

    return order ? order : (share_a > share_b) - (share_a < share_b);
}

int order_compare(const struct terms *a, const struct terms *b, int64_t now)
{
    int order = compare_queues(a, b);

    if (order)
        return order;
    if (a->priority != b->priority)
        return compare64(b->priority, a->priority);
    return compare64(urgency(b, now), urgency(a, now));
}
