#include "engine/life/life.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/commit.h"
#include "engine/quota/tree.h"
#include "engine/state.h"
#include "model/cluster.h"

#define LONGEST_FIRST_BACK_OFF MINUTE
#define LONGEST_BACK_OFF (15 * MINUTE)
#define REST_AFTER_EVICTION (10 * MINUTE)

int life_compare(const void *a, const void *b)
{
    const struct life *first = a;
    const struct life *second = b;
    int order = compare64(second->standing.priority, first->standing.priority);

    if (order == 0)
        order = compare64(first->standing.queued, second->standing.queued);
    if (order == 0)
        order = compare64(first->standing.sequence, second->standing.sequence);
    if (order == 0)
        order = text_compare(first->standing.name, second->standing.name);
    return order ? order : text_compare(first->key, second->key);
}

static int compare_wakes(const void *a, const void *b)
{
    return compare64(((const struct life *)a)->wake, ((const struct life *)b)->wake);
}

static void note_timer_index(void *life, size_t index)
{
    ((struct life *)life)->timer_index = index;
}

struct heap life_timers(void)
{
    return (struct heap){.order = compare_wakes, .moved = note_timer_index};
}

static int compare_priorities(const void *a, const void *b)
{
    return compare64(((const struct life *)a)->standing.priority,
                     ((const struct life *)b)->standing.priority);
}

static void note_holder_index(void *life, size_t index)
{
    ((struct life *)life)->holder_index = index;
}

struct heap life_holders(void)
{
    return (struct heap){.order = compare_priorities, .moved = note_holder_index};
}

void life_file_as_holder(struct engine *engine, struct life *life)
{
    life->is_holder =
        life->state == GANG_RUNNING || life->state == GANG_BINDING || life->berth.is_listed;
    if (!life->is_holder)
        return;
    heap_push(&engine->holders, life);
    engine->holders_revision++;
}

struct life *life_get(struct engine *engine, const char *key)
{
    struct life *life = map_get(&engine->lives, key);

    if (!life) {
        life = xcalloc(1, sizeof(*life));
        life->key = xstrdup(key);
        life->wake = TIME_NEVER;
        map_put(&engine->lives, key, life);
    }
    return life;
}

void life_destroy(struct engine *engine, struct life *life)
{
    if (engine->promise.holder == life)
        promise_drop(engine);
    life_withdraw(engine, life);
    life_sleep(engine, life);
    life_start_over(engine, life);
    life_forgive_nodes(engine, life);
    notice_drop(engine, life);
    notices_disown(engine, life);
    berth_release(engine, life);
    queues_set_working(engine, life, false);
    life_set_record(engine, &life->record, (struct gang_record){0});
    life_set_record(engine, &life->saved, (struct gang_record){0});
    if (life->gang) {
        commit_drop_holds(engine, life, true);
        cluster_retime_gang(engine->cluster, life->gang, 0);
        life->gang->life = NULL;
    }
    map_remove(&engine->lives, life->key);
    map_clear(&life->departed, NULL);
    free(life->standing.name);
    free(life->setback);
    free(life->key);
    free(life);
}

void life_withdraw(struct engine *engine, struct life *life)
{
    line_leave(life);
    if (life->in_repair) {
        list_remove(&engine->repairs, life);
        engine->repairs_changed = true;
    }
    life->in_repair = false;
    berth_leave(engine, life);
    if (life->is_holder)
        heap_remove(&engine->holders, life->holder_index);
    life->is_holder = false;
    if (life->is_movable) {
        struct life *moved = list_swap_out(&engine->movables, life->movable_index);

        if (moved)
            moved->movable_index = life->movable_index;
    }
    life->is_movable = false;
}

void life_sleep(struct engine *engine, struct life *life)
{
    if (life->wake != TIME_NEVER)
        heap_remove(&engine->timers, life->timer_index);
    life->wake = TIME_NEVER;
}

void life_wake_by(struct engine *engine, struct life *life, int64_t time)
{
    if (time >= life->wake)
        return;
    life_sleep(engine, life);
    life->wake = time;
    heap_push(&engine->timers, life);
}

static bool records_equal(const struct gang_record *a, const struct gang_record *b)
{
    return a->admitted == b->admitted && a->succeeded == b->succeeded &&
           a->failures == b->failures && a->queued == b->queued && a->started == b->started &&
           a->retry_at == b->retry_at && a->limit == b->limit && a->ended == b->ended &&
           a->granted == b->granted && a->claimed == b->claimed && a->asked == b->asked &&
           a->evicted == b->evicted && a->stopping == b->stopping && a->cause == b->cause &&
           a->reclaimed == b->reclaimed && a->owns_room == b->owns_room &&
           a->preemptible == b->preemptible && a->movable == b->movable && a->queue == b->queue;
}

void life_set_record(struct engine *engine, struct gang_record *record, struct gang_record value)
{
    value.queue = strings_hold(engine->cluster->strings, value.queue);
    strings_drop(record->queue);
    *record = value;
}

/* Returns whether its owner has tried to take back what it started as. */
static bool has_reneged(const struct life *life)
{
    const struct gang_facts *facts = &life->gang->facts;
    const struct gang_record *record = &life->record;

    return (record->preemptible && facts->manners.unpreemptible) ||
           (record->movable && !facts->timing.movable) ||
           (record->queue &&
            text_compare(record->queue, facts->queue_key ? facts->queue_key : QUEUE_DEFAULT) != 0);
}

/* Finished pods may stay for good, and the records of their gangs would crowd out the others. */
static bool shows_its_success(const struct life *life)
{
    return life->gang && life->state == GANG_ENDED && !life->record.ended &&
           !life->departed_before && !map_first(&life->departed);
}

/* A gang of one cannot be partly bound, so its pod says all, unless more has happened to it. */
static bool is_worth_keeping(const struct life *life)
{
    const struct gang_record *record = &life->record;
    bool is_movable = record->movable || (life->gang && life->gang->facts.timing.movable);

    if (shows_its_success(life))
        return false;
    return record->queued || record->failures || record->limit || record->granted ||
           record->claimed || record->asked || (record->owns_room && is_movable) ||
           (life->gang && (life->gang->facts.minimum > 1 || has_reneged(life)));
}

void life_save(struct engine *engine, struct life *life)
{
    static const struct gang_record none;
    const struct gang_record *record = is_worth_keeping(life) ? &life->record : &none;

    if (engine->snapshot || records_equal(record, &life->saved))
        return;
    life_set_record(engine, &life->saved, *record);

    struct gang_record *copy = arena_copy(engine->arena, record, 1, sizeof(*record));

    copy->queue = arena_strdup(engine->arena, record->queue);
    engine_act(engine, (struct action){
                           .kind = ACTION_SAVE,
                           .gang = life->gang,
                           .key = arena_strdup(engine->arena, life->key),
                           .record = records_equal(record, &none) ? NULL : copy,
                       });
}

void life_freeze(struct engine *engine, struct life *life)
{
    const struct gang_facts *facts = &life->gang->facts;

    life->record.preemptible |= !facts->manners.unpreemptible;
    life->record.movable |= facts->timing.movable;
    if (!life->record.queue && life->branch)
        life->record.queue = strings_hold(engine->cluster->strings, life->branch->key);
}

bool life_is_preemptible(const struct life *life)
{
    return life->record.preemptible || !life->gang->facts.manners.unpreemptible;
}

int64_t life_rests_until(const struct life *life)
{
    return life->record.evicted ? add_saturating(life->record.evicted, REST_AFTER_EVICTION) : 0;
}

void life_set_back(struct life *life, const char *why)
{
    char *copy = xstrdup(why);

    free(life->setback);
    life->setback = copy;
}

void life_forgive_nodes(struct engine *engine, struct life *life)
{
    while (life->shunned.count)
        cluster_drop_node(engine->cluster, list_pop(&life->shunned));
    list_free(&life->shunned);
    life->rebuffs = 0;
}

void life_start_over(struct engine *engine, struct life *life)
{
    if (life->record.started || life->record.admitted)
        berth_forget(engine, life);
    seats_clear(&life->seats, engine->cluster);
    refusal_forget(&life->shortfall.refusal);
    life->shortfall = (struct shortfall){0};
    life->record.admitted = 0;
    life->record.started = 0;
    life->record.limit = 0;
    life->record.preemptible = false;
    life->record.movable = false;
    strings_drop(life->record.queue);
    life->record.queue = NULL;
    life->warned_of_end = false;
    life->whole_since = 0;
}

int64_t life_next_back_off(const struct engine *engine, const struct life *life)
{
    int64_t first = max64(SECOND, min64(engine->settings.permit_timeout, LONGEST_FIRST_BACK_OFF));

    return min64(first << min64(max64(life->record.failures, 0), 16), LONGEST_BACK_OFF);
}

void life_back_off(struct engine *engine, struct life *life)
{
    life->record.retry_at = engine->now + life_next_back_off(engine, life);
    life->record.failures = (int)min64(life->record.failures + INT64_C(1), INT16_MAX);
    life_forgive_nodes(engine, life);
}

enum gang_state engine_state(const struct gang *gang)
{
    return gang->life ? gang->life->state : GANG_WAITING;
}

bool engine_was_stopped(const struct gang *gang)
{
    return gang->life && gang->life->record.queued && !gang->life->record.started;
}
