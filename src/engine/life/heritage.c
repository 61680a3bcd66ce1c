#include "engine/life/heritage.h"

#include "base/alloc.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/roster.h"
#include "engine/state.h"
#include "model/cluster.h"

static int count_active(const struct gang *gang)
{
    int count = 0;

    for (size_t i = 0; i < gang->pods.count; i++)
        count += pod_is_active(gang->pods.items[i]);
    return count;
}

static void inherit(struct engine *engine, struct gang *gang, const struct gang_record *terms)
{
    struct life *heir = life_get(engine, gang->facts.key);
    struct gang_record record = heir->record;

    /* What it needs beyond these pods is asked for in line, and is no repair. */
    if (!record.started)
        record.admitted = (int)min64(terms->admitted, count_active(gang));
    record.started = time_earlier(record.started, terms->started);
    record.limit = time_earlier(record.limit, terms->limit);
    record.asked = time_earlier(record.asked, terms->asked);
    record.preemptible |= terms->preemptible;
    record.movable |= terms->movable;
    record.queue = record.queue ? record.queue : terms->queue;
    life_set_record(engine, &heir->record, record);
}

/* The pods that left still have their room, so it is not owed again. */
static void forfeit(struct engine *engine, struct life *life)
{
    struct roster roster = roster_take(life, engine->now);

    if (roster.bound == 0)
        life_start_over(engine, life);
    else
        life->record.admitted = (int)min64(life->record.admitted, roster.bound + roster.succeeded);
}

static void take_arrivals(struct engine *engine, struct gang *gang, struct map *left)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        struct pod *pod = gang->pods.items[i];
        struct life *former = pod->origin ? map_get(&engine->lives, pod->origin) : NULL;

        if (former && former != gang->life && former->record.started && pod_is_active(pod)) {
            inherit(engine, gang, &former->record);
            map_put(left, former->key, former);
            if (former->notice.issuer.reminder)
                *former->notice.issuer.reminder = true;
        }
        text_replace(&pod->origin, NULL);
    }
}

void heritage_take(struct engine *engine)
{
    const struct list *changed = &engine->cluster->changed_gangs;
    struct map left = {0};

    for (size_t i = 0; i < changed->count; i++)
        take_arrivals(engine, changed->items[i], &left);
    for (struct map_entry *entry = map_first(&left); entry; entry = map_next(entry)) {
        struct life *life = map_value(entry);

        if (life->gang && !life->gang->removed)
            forfeit(engine, life);
    }
    map_clear(&left, NULL);
}
