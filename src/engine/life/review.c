#include "engine/life/review.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/explain/span.h"
#include "engine/life/checkpoint.h"
#include "engine/life/commit.h"
#include "engine/life/life.h"
#include "engine/life/limit.h"
#include "engine/life/members.h"
#include "engine/life/obey.h"
#include "engine/life/roster.h"
#include "engine/life/shortfall.h"
#include "engine/life/stop.h"
#include "engine/state.h"
#include "model/cluster.h"

static void take_standing(struct life *life)
{
    const struct gang_facts *facts = &life->gang->facts;
    struct buffer name = {0};

    buffer_add(&name, facts->namespace);
    buffer_add(&name, " ");
    buffer_add(&name, facts->name);
    free(life->standing.name);
    life->standing = (struct standing){
        .priority = facts->priority,
        .queued = life->record.queued ? min64(life->record.queued, facts->created) : facts->created,
        .sequence = facts->sequence,
        .name = xstrdup(buffer_text(&name)),
    };
    buffer_free(&name);
}

static bool is_under_way(const struct roster *roster)
{
    return roster->preparing > 0 || roster->binding > 0;
}

static void announce(struct engine *engine, struct life *life, enum action_kind kind)
{
    engine_act(engine, (struct action){
                           .kind = kind,
                           .gang = life->gang,
                           .message = span_summary(engine->cluster, life->gang, engine->arena),
                           .waited = max64(0, engine->now - life->standing.queued),
                       });
    life->attempt.unannounced = false;
}

static void note_whole(struct engine *engine, struct life *life, const struct roster *roster)
{
    const struct gang *gang = life->gang;
    bool is_ours = life->attempt.unannounced;

    if (!life->whole_since)
        life->whole_since = engine->snapshot ? roster->start : engine->now;
    if (!life->record.started) {
        life->record.started = is_ours || !roster->start ? engine->now : roster->start;
        if (is_ours)
            announce(engine, life, ACTION_STARTED);
        life->attempt.unannounced = is_ours && roster->binding > 0;
    } else if (is_ours && roster->binding == 0) {
        announce(engine, life, ACTION_CHANGED);
    }
    if (roster_is_whole(life, roster, gang->facts.minimum)) {
        /* The pods of a later stage get the whole of `ready_timeout` too. */
        if (life->record.admitted && life->record.admitted < gang->facts.minimum)
            life->whole_since = engine->now;
        life->record.admitted = gang->facts.minimum;
    }
    shortfall_end(life);
    if (!engine->snapshot)
        seats_remember(&life->seats, engine->cluster, gang);
}

/* Returns false if the gang's pods took too long to start, so that it has been released. */
static bool await_start(struct engine *engine, struct life *life, const struct roster *roster)
{
    int64_t timeout = engine->settings.ready_timeout;
    int64_t deadline = add_saturating(life->whole_since, timeout);
    struct buffer why = {0};

    if (roster->bound + roster->succeeded - roster->unstarted >= roster_owed_minimum(life)) {
        life->record.failures = 0;
        life->record.retry_at = 0;
        return true;
    }
    if (roster->bare > 0 || engine->settings.paused)
        return true;
    if (engine->now < deadline) {
        life_wake_by(engine, life, deadline);
        return true;
    }
    buffer_printf(&why, "%d of its %d bound pods did not start within ", roster->unstarted,
                  roster->bound);
    duration_write(&why, timeout);
    stop_gang(engine, life,
              (struct stop){.why = buffer_finish(&why, engine->scratch), .back_off = true});
    return false;
}

static void review_whole(struct engine *engine, struct life *life, const struct roster *roster)
{
    bool is_over = roster->bound + roster->ready + roster->hindered == 0 && !is_under_way(roster);

    life->state = is_over ? GANG_ENDED : GANG_RUNNING;
    note_whole(engine, life, roster);
    if (!await_start(engine, life, roster) || is_under_way(roster) || roster->ready == 0)
        return;
    /* More than it was admitted with is asked for in line, as a new gang's minimum is. */
    if (life->record.admitted < life->gang->facts.minimum)
        berth_or_line(engine, life, roster);
    else
        line_join(&engine->growing, engine, life, roster);
}

static void review_waiting(struct engine *engine, struct life *life, const struct roster *roster)
{
    if (is_under_way(roster)) {
        life->state = roster->binding ? GANG_BINDING : GANG_PREPARING;
        return;
    }
    life->state = GANG_WAITING;
    life_start_over(engine, life);
    notice_drop(engine, life);
    berth_or_line(engine, life, roster);
}

/* A gang whose owner is winding it up, or whose minimum cannot be known, is left as it is. */
static bool is_beyond_judging(const struct life *life)
{
    const struct gang_facts *facts = &life->gang->facts;

    return facts->closed || facts->obstacle.reason == REASON_WAITING_FOR_GROUP ||
           (facts->obstacle.reason != REASON_NONE && !life->record.admitted);
}

static void decide(struct engine *engine, struct life *life, const struct roster *roster)
{
    bool has_begun = roster->bound > 0 || life->record.started;

    if (life->state == GANG_STOPPING && !stop_is_done(engine, life, roster))
        return;
    life->record.stopping = false;
    life->record.cause = CAUSE_ROLLBACK;
    if (life->record.ended) {
        life->state = stop_is_done(engine, life, roster) ? GANG_ENDED : GANG_STOPPING;
    } else if (roster_is_whole(life, roster, roster_owed_minimum(life))) {
        review_whole(engine, life, roster);
    } else if (has_begun && !is_beyond_judging(life)) {
        shortfall_review(engine, life, roster);
    } else if (roster->bound > 0) {
        life_start_over(engine, life);
        life->state = GANG_RUNNING;
    } else {
        review_waiting(engine, life, roster);
    }
}

static enum admission_state admission_of(const struct engine *engine, const struct life *life)
{
    if (life->state == GANG_STOPPING || life->state == GANG_ENDED)
        return ADMISSION_NONE;
    if (life->state != GANG_WAITING || berth_is_granted(engine, life))
        return ADMISSION_HELD;
    return berth_is_invited(engine, life) ? ADMISSION_INVITED : ADMISSION_NONE;
}

void review_admission(struct engine *engine, struct life *life)
{
    static const char *const messages[] = {
        [ADMISSION_NONE] = "it holds no quota",
        [ADMISSION_INVITED] = "its pods should be created, and nothing is held for them",
        [ADMISSION_HELD] = "it has its quota and its nodes",
    };
    enum admission_state state = admission_of(engine, life);

    queues_set_working(engine, life,
                       life->line || life->berth.is_listed || state == ADMISSION_HELD);
    if (state != life->admission && (life->branch || life->gang->facts.outline.set_count)) {
        engine_act(engine, (struct action){
                               .kind = ACTION_ADMISSION,
                               .gang = life->gang,
                               .message = messages[state],
                           });
    }
    life->admission = state;
    life_save(engine, life);
}

void review_berthed(struct engine *engine, struct life *life)
{
    life_withdraw(engine, life);
    promise_check_holder(engine);
    berth_review(engine, life);
    berth_join(engine, life);
    life->berth.is_due = false;
    life_file_as_holder(engine, life);
    review_admission(engine, life);
}

void review(struct engine *engine, struct life *life)
{
    life_withdraw(engine, life);
    life_sleep(engine, life);
    take_standing(life);
    engine->reviews++;
    life->alone = false;
    life->impatient = false;
    members_review(engine, life);
    queues_enrol(engine, life);
    commit_review(engine, life);
    berth_review(engine, life);

    struct roster roster = roster_take(life, engine->now);

    life->record.succeeded = (int)min64(roster.succeeded, life->gang->facts.minimum);
    obey_stops(engine, life, &roster);
    decide(engine, life, &roster);
    limit_review(engine, life, &roster);
    if (life->record.retry_at > engine->now)
        life_wake_by(engine, life, life->record.retry_at);
    /* Only a shortfall that is overdue keeps a node shunned past its time, and it may just have
     * ended. */
    if (life->shunned.count && !life->shortfall.since)
        life_wake_by(engine, life, max64(life->shunned_until, engine->now + 1));
    if (roster.bound > 0 && life->state != GANG_STOPPING)
        life_freeze(engine, life);
    if (life->record.claimed && !life->berth.is_listed)
        berth_forget(engine, life); /* It has found room, or has ended. */
    notice_review(engine, life);
    checkpoint_review(engine, life);
    life_file_as_holder(engine, life);
    queues_charge(engine, life);
    review_admission(engine, life);
}
