#include "live/term.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/engine.h"
#include "kube/alarm.h"
#include "live/commit/binds.h"
#include "live/commit/checkpoints.h"
#include "live/commit/evictions.h"
#include "live/commit/permits.h"
#include "live/commit/releases.h"
#include "live/commit/suspensions.h"
#include "live/control/reconciler.h"
#include "live/held/idle.h"
#include "live/held/upkeep.h"
#include "live/status/announce.h"
#include "live/status/events.h"
#include "live/status/statuses.h"
#include "live/stored/obedience.h"
#include "live/stored/profile.h"
#include "live/stored/records.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"
#include "report/queues.h"

/* To meet the wall clock, the term's runs faster or slower by at most one part in this many. */
#define CLOCK_STEERING 16

struct term *term_create(const struct replica *replica, const struct lease *lease,
                         const struct settings *settings)
{
    struct term *term = xcalloc(1, sizeof(*term));
    struct io *io = replica->io;

    term->replica = *replica;
    term->dry_run = !lease;
    term->taints_held_nodes = settings->taint_held_nodes;
    term->max_grace = settings->preemption.max_grace;
    term->clock_steered = io->monotonic(io);
    term->clock_offset = io->wall(io) - term->clock_steered;
    term->engine = engine_create(replica->cluster, settings, false);
    term->writer = writer_create(replica->client, lease);
    term->records = records_create(term);
    term->permits = permits_create(term);
    term->releases = releases_create(term);
    term->binds = binds_create(term);
    term->checkpoints = checkpoints_create(term);
    term->evictions = evictions_create(term);
    term->suspensions = suspensions_create(term);
    term->statuses = statuses_create(term);
    term->events = events_create(term);
    term->upkeep = upkeep_create(term);
    term->obedience = obedience_create(term);
    term->publisher = publisher_create(term);
    term->reconciler = reconciler_create(term);
    return term;
}

void term_destroy(struct term *term)
{
    if (!term)
        return;
    reconciler_destroy(term->reconciler);
    publisher_destroy(term->publisher);
    obedience_destroy(term->obedience);
    upkeep_destroy(term->upkeep);
    events_destroy(term->events);
    statuses_destroy(term->statuses);
    suspensions_destroy(term->suspensions);
    evictions_destroy(term->evictions);
    checkpoints_destroy(term->checkpoints);
    binds_destroy(term->binds);
    permits_destroy(term->permits);
    releases_destroy(term->releases);
    records_destroy(term->records);
    writer_destroy(term->writer);
    engine_destroy(term->engine);
    free(term);
}

void term_configure(struct term *term, const struct settings *settings)
{
    engine_configure(term->engine, settings);
    term->taints_held_nodes = settings->taint_held_nodes;
    term->max_grace = settings->preemption.max_grace;
    term->wake = 0;
}

void term_wake(struct term *term)
{
    alarm_set_sooner(term->replica.step, 0);
}

int64_t term_now(const struct term *term)
{
    return term->replica.io->monotonic(term->replica.io) + term->clock_offset;
}

/* It takes back less than has passed since the last step, so no round is earlier than the last. */
static void steer_clock(struct term *term)
{
    struct io *io = term->replica.io;
    int64_t elapsed = io->monotonic(io) - term->clock_steered;
    int64_t most = elapsed / CLOCK_STEERING;
    int64_t error = io->wall(io) - term_now(term);

    term->clock_offset += max64(-most, min64(error, most));
    term->clock_steered += elapsed;
}

static void carry_out(struct term *term, const struct action *action)
{
    switch (action->kind) {
    case ACTION_PREPARE:
        permits_begin(term->permits, action->gang);
        break;
    case ACTION_BIND:
        binds_add(term->binds, action->pod, action->node);
        break;
    case ACTION_CANCEL:
        permits_cancel(term->permits, action->gang);
        binds_cancel(term->binds, action->gang);
        break;
    case ACTION_CHECKPOINT:
    case ACTION_REPRIEVE:
        checkpoints_note(term->checkpoints, action);
        break;
    case ACTION_EVICT:
    case ACTION_FORCE_DELETE:
        evictions_add(term->evictions, action);
        break;
    case ACTION_HURRY:
        evictions_hurry(term->evictions, action);
        break;
    case ACTION_SAVE:
        records_save(term->records, action->key, action->record);
        break;
    case ACTION_SAVE_FIGURE:
        records_save_figure(term->records, action->key, action->figure);
        break;
    default:
        announce(term, action);
        break;
    }
}

static void run_round(struct term *term)
{
    struct metrics *metrics = term->replica.metrics;
    int64_t began = term_now(term);
    const struct plan *plan = engine_round(term->engine, began);

    metrics_add_round(metrics, term_now(term) - began);
    metrics->counters[COUNT_PLACED] += plan->searches - plan->searches_failed;
    metrics->counters[COUNT_NOT_PLACED] += plan->searches_failed;
    for (size_t i = 0; i < plan->action_count; i++) {
        if (term->dry_run)
            announce_dry_run(term, &plan->actions[i]);
        else
            carry_out(term, &plan->actions[i]);
        statuses_note_action(term->statuses, &plan->actions[i]);
        reconciler_note_action(term->reconciler, &plan->actions[i]);
    }
    evictions_commit(term->evictions);
    statuses_note_round(term->statuses);
    term->wake = plan->unfinished ? 0 : plan->wake;
}

bool term_is_ready(const struct term *term)
{
    return records_are_loaded(term->records) && obedience_is_ready(term->obedience);
}

int64_t term_step(struct term *term)
{
    if (!term_is_ready(term))
        return TIME_NEVER;
    steer_clock(term);
    if (engine_has_news(term->engine) || term_now(term) >= term->wake)
        run_round(term);
    if (!term->dry_run) {
        suspensions_resume(term->suspensions);
        releases_step(term->releases);
    }

    int64_t wake = min64(term->wake, statuses_step(term->statuses));

    if (!term->dry_run)
        wake = min64(wake, upkeep_step(term->upkeep));
    wake = min64(wake, reconciler_step(term->reconciler));
    return wake == TIME_NEVER ? TIME_NEVER : max64(wake - term_now(term), 0);
}

bool term_is_settled(const struct term *term)
{
    return !writer_is_busy(term->writer, LANE_STOP) && writer_count(term->writer, LANE_BIND) == 0;
}

bool term_is_in_doubt(const struct term *term)
{
    return writer_is_busy(term->writer, LANE_STOP) || binds_may_land(term->binds);
}

void term_write_queue_metrics(const struct term *term, struct buffer *out)
{
    struct arena *scratch = arena_create();
    struct queue_report report = queue_report_make(scratch, term->replica.cluster, term->engine);

    queue_report_write_metrics(out, &report);
    arena_destroy(scratch);
}

void term_take_census(const struct term *term, struct census *census)
{
    const struct list *gangs = &term->replica.cluster->gangs;

    census->now = term_now(term);
    idle_count(term, census);
    for (size_t i = 0; i < gangs->count; i++) {
        const struct gang *gang = gangs->items[i];

        census_add(census, gang, engine_state(gang), statuses_reason(term->statuses, gang));
    }
}
