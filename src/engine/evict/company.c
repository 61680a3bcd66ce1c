#include "engine/evict/company.h"

#include "base/arena.h"
#include "engine/demand.h"
#include "engine/evict/victim.h"
#include "engine/filters/tally.h"
#include "engine/state.h"
#include "model/ledger.h"
#include "model/pod.h"

static struct list shapes_with_affinity(const struct demand *demand)
{
    struct list shapes = {0};

    for (int i = 0; i < demand->ready_count; i++) {
        const struct shape *shape = demand->ready[i].pod->facts.shape;

        if (shape->affinity.count > 0 && !list_has(&shapes, shape))
            list_add(&shapes, (void *)shape);
    }
    return shapes;
}

static bool is_company(const struct engine *engine, const struct list *shapes,
                       const struct victim *victim)
{
    for (int h = 0; h < victim->hold_count; h++) {
        const struct pod *pod = victim->holds[h]->pod;

        for (size_t i = 0; pod && i < shapes->count; i++) {
            const struct shape *shape = shapes->items[i];

            if (terms_all_match(engine->cluster, &shape->affinity, pod))
                return true;
        }
    }
    return false;
}

struct list company_leave_out(struct engine *engine, const struct demand *demand,
                              const struct list *victims)
{
    struct list shapes = shapes_with_affinity(demand);

    if (shapes.count == 0)
        return *victims;

    struct list others = {.items = arena_alloc(engine->scratch, victims->count, sizeof(void *))};

    for (size_t i = 0; i < victims->count; i++) {
        if (!is_company(engine, &shapes, victims->items[i]))
            others.items[others.count++] = victims->items[i];
    }
    list_free(&shapes);
    return others;
}
