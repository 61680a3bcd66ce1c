#include "engine/evict/breaker.h"

#include "base/arena.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/evict/budgets.h"
#include "engine/life/life.h"
#include "engine/state.h"
#include "model/gang.h"
#include "model/pod.h"

#define SLOT (5 * MINUTE)

static const char *key_of(struct engine *engine, int slot)
{
    return arena_printf(engine->scratch, "evicted/%d", slot);
}

void breaker_restore(struct engine *engine, const char *key, struct figure figure)
{
    for (int slot = 0; slot < BREAKER_SLOTS; slot++) {
        if (text_compare(key, key_of(engine, slot)) == 0 && figure.value > 0)
            engine->breaker.slots[slot] = figure;
    }
}

void breaker_count(struct engine *engine, const struct life *life)
{
    int slot = (int)(engine->now / SLOT % BREAKER_SLOTS);
    struct figure *figure = &engine->breaker.slots[slot];

    if (figure->time / SLOT != engine->now / SLOT)
        figure->value = 0;
    figure->time = engine->now;
    for (size_t i = 0; i < life->gang->pods.count; i++) {
        const struct pod *pod = life->gang->pods.items[i];

        if (pod->doomed && !pod->eviction_asked) {
            figure->value = add_saturating(figure->value, shape_gpus(pod->facts.shape));
            budgets_spend(engine, pod);
        }
    }
    if (engine->settings.preemption.max_gpus_per_hour != INT64_MAX)
        engine_save_figure(engine, key_of(engine, slot), figure);
}

static bool counts(const struct engine *engine, const struct figure *figure)
{
    return figure->value > 0 && figure->time > engine->now - HOUR;
}

int64_t breaker_allowance(const struct engine *engine)
{
    int64_t left = engine->settings.preemption.max_gpus_per_hour;

    for (int slot = 0; slot < BREAKER_SLOTS && left != INT64_MAX; slot++) {
        if (counts(engine, &engine->breaker.slots[slot]))
            left = add_saturating(left, -engine->breaker.slots[slot].value);
    }
    return max64(left, 0);
}

int64_t breaker_next_time(const struct engine *engine)
{
    int64_t next = TIME_NEVER;

    for (int slot = 0; slot < BREAKER_SLOTS; slot++) {
        if (counts(engine, &engine->breaker.slots[slot]))
            next = min64(next, add_saturating(engine->breaker.slots[slot].time, HOUR));
    }
    return next;
}
