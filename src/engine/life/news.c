#include "engine/life/news.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/heritage.h"
#include "engine/life/life.h"
#include "engine/life/review.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/topology.h"

/* How long a released gang that has no pods and no group object keeps its place in line. */
#define ABSENCE (10 * MINUTE)

void engine_restore(struct engine *engine, const char *key, const struct gang_record *record)
{
    struct life *life = life_get(engine, key);

    life_set_record(engine, &life->record, *record);
    life_set_record(engine, &life->saved, *record);
    life->restored = true;
    life_wake_by(engine, life, 0);
}

int64_t news_next_time(const struct engine *engine)
{
    const struct life *next = heap_top(&engine->timers);

    return next ? next->wake : TIME_NEVER;
}

static void forget(struct engine *engine, struct life *life)
{
    life_set_record(engine, &life->record, (struct gang_record){0});
    life_save(engine, life);
    life_destroy(engine, life);
}

static void take_due_lives(struct engine *engine)
{
    while (news_next_time(engine) <= engine->now) {
        struct life *life = heap_top(&engine->timers);
        bool just_restored = life->wake == 0;

        life_sleep(engine, life);
        if (life->gang)
            cluster_touch_gang(engine->cluster, life->gang);
        else if (just_restored)
            life_wake_by(engine, life, engine->now + ABSENCE);
        else
            forget(engine, life);
    }
}

/* A level that comes or goes makes some gangs' rules valid or not, and renumbers the others. */
static void take_levels(struct engine *engine)
{
    const struct topology *topology = cluster_topology(engine->cluster);
    struct buffer names = {0};

    buffer_add(&names, topology->node_count ? "nodes" : "");
    for (int i = 0; i < topology->level_count; i++) {
        buffer_add(&names, "\n");
        buffer_add(&names, topology->levels[i].name);
        buffer_add(&names, "\n");
        buffer_add(&names, topology->levels[i].alias ? topology->levels[i].alias : "");
    }
    if (text_compare(engine->level_names, buffer_text(&names)) != 0) {
        free(engine->level_names);
        engine->level_names = xstrdup(buffer_text(&names));
        engine_touch_all(engine);
    }
    buffer_free(&names);
}

static void take_removal(struct engine *engine, struct gang *gang)
{
    struct life *life = gang->life;
    bool was_released = life && life->record.queued && !life->record.started;

    if (life)
        life->gang = NULL;
    if (was_released) {
        life_withdraw(engine, life);
        life_sleep(engine, life);
        life_start_over(engine, life);
        berth_release(engine, life);
        notice_drop(engine, life);
        notices_disown(engine, life);
        queues_set_working(engine, life, false);
        map_clear(&life->departed, NULL);
        life->admission = ADMISSION_NONE;
        life->state = GANG_WAITING;
        life->attempt = (struct attempt){0};
        life_wake_by(engine, life, engine->now + ABSENCE);
    } else if (life) {
        forget(engine, life);
    }
    cluster_free_gang(gang);
}

static void take_change(struct engine *engine, struct gang *gang)
{
    if (!gang->life) {
        struct life *life = life_get(engine, gang->facts.key);

        gang->life = life;
        life->gang = gang;
    }
    review(engine, gang->life);
    arena_reset(engine->scratch);
}

void news_take(struct engine *engine)
{
    struct list *changed = &engine->cluster->changed_gangs;

    take_due_lives(engine);
    take_levels(engine);
    heritage_take(engine);
    for (size_t i = 0; i < changed->count; i++) {
        struct gang *gang = changed->items[i];

        gang->changed = false;
        if (gang->removed)
            take_removal(engine, gang);
        else
            take_change(engine, gang);
    }
    changed->count = 0;
}
