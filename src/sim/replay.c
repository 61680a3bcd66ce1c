#include "sim/replay.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/engine.h"
#include "sim/meter.h"
#include "sim/stage.h"

/* The engine's clock is ahead of the trace's by this much, since it takes a time of 0 for none. */
#define CLOCK_LEAD DAY

enum {
    PROGRESS_STEP = 256, /* Jobs. */
};

static const struct policy policies[] = {
    {.name = "muster"},
    {.name = "easy", .by_age_alone = true},
    {.name = "greedy", .by_age_alone = true, .blocking = BLOCKING_NOBODY},
    {.name = "fifo", .by_age_alone = true, .blocking = BLOCKING_ALL},
    {.name = "per-pod", .by_age_alone = true, .blocking = BLOCKING_NOBODY, .per_pod = true},
    {0},
};

struct replay {
    struct arena *arena;
    const struct trace *trace;
    const struct policy *policy;
    const struct progress *progress;
    struct stage stage;
    struct engine *engine;
    struct meter meter;
    struct run *runs;
    struct cast **casts; /* By job; NULL while it is not in the model. */
    struct heap running; /* Casts, by their end. */
    size_t submitted;
    size_t ended;
    int64_t now;  /* On the trace's clock, as is `wake`. */
    int64_t wake; /* When the engine wants a round. */
};

const struct policy *policies_all(void)
{
    return policies;
}

const struct policy *policy_find(const char *name)
{
    for (const struct policy *policy = policies; policy->name; policy++) {
        if (strcasecmp(policy->name, name) == 0)
            return policy;
    }
    return NULL;
}

static int compare_ends(const void *a, const void *b)
{
    const struct cast *first = a;
    const struct cast *second = b;
    int order = compare64(first->end, second->end);

    return order ? order : compare64((int64_t)first->index, (int64_t)second->index);
}

static void end_jobs(struct replay *replay)
{
    for (struct cast *cast; (cast = heap_top(&replay->running)) && cast->end <= replay->now;) {
        heap_pop(&replay->running);
        meter_end(&replay->meter, cast->job, replay->runs[cast->index].nodes);
        replay->casts[cast->index] = NULL;
        stage_leave(&replay->stage, cast);
        if (replay->ended++ % PROGRESS_STEP == 0 && replay->progress)
            replay->progress->tell(replay->progress->context, replay->ended,
                                   replay->trace->job_count);
    }
}

static int64_t next_submission(const struct replay *replay)
{
    const struct trace *trace = replay->trace;

    return replay->submitted < trace->job_count ? trace->jobs[replay->submitted].submit
                                                : TIME_NEVER;
}

static void submit_jobs(struct replay *replay)
{
    while (next_submission(replay) <= replay->now) {
        size_t index = replay->submitted++;

        replay->casts[index] = stage_enter(&replay->stage, replay->trace, index,
                                           replay->now + CLOCK_LEAD, replay->policy->per_pod);
        replay->runs[index].start = TIME_NEVER;
        meter_submit(&replay->meter, &replay->trace->jobs[index]);
    }
}

static void start_job(struct replay *replay, struct cast *cast)
{
    int *nodes = arena_alloc(replay->arena, cast->job->pods, sizeof(*nodes));

    for (int i = 0; i < cast->job->pods; i++)
        nodes[i] = (int)cast->pods[i]->node->id;
    replay->runs[cast->index] = (struct run){.start = replay->now, .nodes = nodes};
    cast->end = replay->now + cast->job->duration;
    heap_push(&replay->running, cast);
    meter_start(&replay->meter, cast->job);
}

static void bind_pod(struct replay *replay, struct pod *pod, const struct node *node)
{
    struct cast *cast = pod->record;

    stage_bind(&replay->stage, pod, node, replay->now + CLOCK_LEAD);
    meter_bind(&replay->meter, cast->job, (int)node->id);
    if (++cast->bound == cast->job->pods)
        start_job(replay, cast);
}

static int carry_out(struct replay *replay, const struct action *action, struct error *err)
{
    if (action->kind == ACTION_PREPARE)
        engine_permit(replay->engine, action->gang);
    else if (action->kind == ACTION_BIND)
        bind_pod(replay, action->pod, action->node);
    else if (action->kind == ACTION_RELEASED || action->kind == ACTION_REJECTED)
        return error_set(err, "under %s the engine took back a placement, which is a bug: %s",
                         replay->policy->name, action->message);
    return 0;
}

/* Runs rounds until the engine has no more to do at this instant. */
static int settle(struct replay *replay, struct error *err)
{
    do {
        const struct plan *plan = engine_round(replay->engine, replay->now + CLOCK_LEAD);

        for (size_t i = 0; i < plan->action_count; i++) {
            if (carry_out(replay, &plan->actions[i], err) < 0)
                return -1;
        }
        replay->wake = plan->wake - CLOCK_LEAD;
    } while (engine_has_news(replay->engine));
    return 0;
}

/* Moves the clock to the next event. Returns false if no job is left to arrive or to end: on a
 * site that is empty or deadlocked, the passing of time changes nothing. */
static bool advance(struct replay *replay)
{
    const struct cast *first = heap_top(&replay->running);
    struct reservation reservation = engine_reservation(replay->engine);
    int64_t next = min64(next_submission(replay), first ? first->end : TIME_NEVER);

    if (next == TIME_NEVER)
        return false;
    next = min64(next, max64(replay->wake, replay->now + 1));
    meter_pass(&replay->meter, next - replay->now, &reservation);
    replay->now = next;
    return true;
}

static void release(struct replay *replay)
{
    engine_destroy(replay->engine);
    for (size_t i = 0; i < replay->submitted; i++) {
        if (replay->casts[i])
            stage_leave(&replay->stage, replay->casts[i]);
    }
    stage_close(&replay->stage);
    list_free(&replay->running.items);
    free(replay->casts);
}

int replay_run(struct arena *arena, const struct trace *trace, const struct site *site,
               const struct policy *policy, const struct progress *progress,
               struct schedule *schedule, struct error *err)
{
    struct settings settings = settings_default();
    struct replay replay = {
        .arena = arena,
        .trace = trace,
        .policy = policy,
        .progress = progress,
        .stage = stage_open(site),
        .meter = meter_make(arena, site),
        .runs = arena_alloc(arena, trace->job_count, sizeof(struct run)),
        .casts = xcalloc(trace->job_count, sizeof(struct cast *)),
        .running.order = compare_ends,
        .now = trace->jobs[0].submit,
    };
    int rc;

    settings.blocking = policy->blocking;
    settings.by_age_alone = policy->by_age_alone;
    replay.engine = engine_create(replay.stage.cluster, &settings, false);
    do {
        end_jobs(&replay);
        submit_jobs(&replay);
        rc = settle(&replay, err);
    } while (rc == 0 && advance(&replay));
    *schedule = (struct schedule){
        .policy = policy->name,
        .runs = replay.runs,
        .end = replay.now,
        .usage = replay.meter.usage,
    };
    release(&replay);
    return rc;
}
