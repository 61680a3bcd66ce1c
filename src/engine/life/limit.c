#include "engine/life/limit.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/life/obey.h"
#include "engine/life/stop.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* The warning comes a tenth of the limit ahead, but no earlier than this. */
#define LONGEST_NOTICE (15 * MINUTE)

static const struct window *window_of(const struct engine *engine, const struct gang *gang)
{
    const char *name = gang->facts.timing.window;

    return name ? map_get(&engine->cluster->windows, name) : NULL;
}

static int64_t window_end(const struct engine *engine, const struct gang *gang)
{
    const struct window *window = window_of(engine, gang);

    return window && !window->facts.problem && window_admits(window, gang->facts.namespace)
               ? window->facts.end
               : 0;
}

static int64_t duration_of(const struct engine *engine, const struct life *life)
{
    const struct gang_timing *timing = &life->gang->facts.timing;
    int64_t limit = time_earlier(timing->limit, life->record.limit);

    return time_earlier(obey_extension(engine, life, limit), timing->run_limit);
}

static int64_t deadline_of(const struct engine *engine, const struct gang *gang)
{
    return time_earlier(gang->facts.timing.deadline, window_end(engine, gang));
}

static int64_t end_if_started(const struct engine *engine, const struct life *life, int64_t start)
{
    int64_t duration = duration_of(engine, life);

    return time_earlier(duration ? add_saturating(start, duration) : 0,
                        deadline_of(engine, life->gang));
}

static bool is_movable(const struct engine *engine, const struct life *life,
                       const struct roster *roster)
{
    return (life->gang->facts.timing.movable || life->record.movable) && roster->bare == 0 &&
           roster->uncontrolled == 0 &&
           life->gang->facts.priority < engine->settings.preemption.protected_priority;
}

struct terms limit_terms(const struct engine *engine, const struct life *life,
                         const struct roster *roster, enum purpose purpose)
{
    const struct window *window = window_of(engine, life->gang);
    struct terms terms = {
        .priority = life->gang->facts.priority,
        .duration = duration_of(engine, life),
        .deadline = deadline_of(engine, life->gang),
        /* Only a gang that starts after the blocked one is made to give its room back. */
        .movable = is_movable(engine, life, roster) && !life->record.started,
        .window = window ? window->bit : 0,
    };

    if (life->record.started && purpose != FOR_MOVE)
        terms.deadline = end_if_started(engine, life, life->record.started);
    return terms;
}

void limit_begin(struct engine *engine, struct life *life)
{
    if (!life->record.started)
        cluster_retime_gang(engine->cluster, life->gang, end_if_started(engine, life, engine->now));
}

int64_t limit_expected_end(const struct engine *engine, const struct hold *hold)
{
    const struct life *life = hold->gang ? hold->gang->life : NULL;
    int64_t estimate = life ? hold->gang->facts.timing.estimate : 0;
    int64_t end =
        estimate
            ? add_saturating(life->record.started ? life->record.started : engine->now, estimate)
            : 0;

    return time_earlier(hold->until, end > engine->now ? end : 0);
}

static void warn(struct engine *engine, struct life *life, int64_t end)
{
    struct buffer message = {0};

    buffer_add(&message, "it reaches its time limit at ");
    timestamp_write(&message, end);
    buffer_add(&message, ", and its pods are then deleted");
    life->warned_of_end = true;
    engine_act(engine, (struct action){
                           .kind = ACTION_ENDING,
                           .gang = life->gang,
                           .message = buffer_finish(&message, engine->arena),
                       });
}

static void end_gang(struct engine *engine, struct life *life, bool with_window)
{
    struct buffer why = {0};

    if (with_window) {
        buffer_printf(&why, "the reservation %s, in which it ran, is over",
                      life->gang->facts.timing.window);
    } else {
        buffer_add(&why, "it ran past its time limit of ");
        duration_write(&why, obey_extension(engine, life, life->record.limit));
    }
    life->record.ended = true;
    stop_gang(
        engine, life,
        (struct stop){.cause = CAUSE_TIME_LIMIT, .why = buffer_finish(&why, engine->scratch)});
}

static void enforce(struct engine *engine, struct life *life, int64_t start)
{
    int64_t limit = obey_extension(engine, life, life->record.limit);
    int64_t own_end = limit ? add_saturating(start, limit) : 0;
    int64_t end = time_earlier(own_end, window_end(engine, life->gang));

    if (!end || engine->settings.paused)
        return;

    int64_t warning = end - min64(LONGEST_NOTICE, max64(0, end - start) / 10);

    if (engine->now >= end) {
        end_gang(engine, life, end != own_end);
        return;
    }
    if (engine->now < warning)
        life->warned_of_end = false; /* It may have been extended since. */
    else if (!life->warned_of_end)
        warn(engine, life, end);
    life_wake_by(engine, life, engine->now < warning ? warning : end);
}

void limit_review(struct engine *engine, struct life *life, const struct roster *roster)
{
    int64_t start = life->record.started ? life->record.started : roster->start;

    if (life->state == GANG_STOPPING || (!life->record.started && life->record.admitted) ||
        (!start && roster->preparing > 0))
        return; /* Its end was set when it was stopped, or got its room. */
    if (!start || life->state == GANG_ENDED) {
        cluster_retime_gang(engine->cluster, life->gang, 0);
        return;
    }
    life->record.limit = time_earlier(life->record.limit, life->gang->facts.timing.limit);
    cluster_retime_gang(engine->cluster, life->gang, end_if_started(engine, life, start));
    if (life->state == GANG_RUNNING && is_movable(engine, life, roster)) {
        life->is_movable = true;
        life->movable_index = list_add(&engine->movables, life);
    }
    enforce(engine, life, start);
}

struct run_times engine_run_times(const struct engine *engine, const struct gang *gang)
{
    const struct life *life = gang->life;

    if (!life)
        return (struct run_times){0};
    return (struct run_times){
        .queued = life->standing.queued,
        .started = life->record.started,
        .short_since = life->shortfall.since,
        .is_over = life->record.ended,
        .limit = obey_extension(engine, life,
                                time_earlier(gang->facts.timing.limit, life->record.limit)),
    };
}
