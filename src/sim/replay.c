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
#include "sim/outages.h"
#include "sim/stage.h"

/* Once nothing runs and nothing is to come, the engine's own timers are followed for this long. */
#define IDLE_MAX DAY

enum {
    PROGRESS_STEP = 256,     /* Jobs. */
    STOPS_AT_ONCE_MAX = 100, /* Of one job at one instant. */
};

static const struct policy policies[] = {
    {.name = "muster"},
    {.name = "easy", .by_age_alone = true},
    {.name = "greedy", .by_age_alone = true, .blocking = BLOCKING_NOBODY},
    {.name = "fifo", .by_age_alone = true, .blocking = BLOCKING_ALL},
    {.name = "per-pod", .by_age_alone = true, .blocking = BLOCKING_NOBODY, .per_pod = true},
    {.name = "by-priority", .by_priority_alone = true, .variant = true},
    {.name = "patient", .patient = true, .variant = true},
    {0},
};

struct replay {
    struct arena *arena;
    const struct trace *trace;
    const struct site *site;
    const struct progress *progress;
    struct schedule *schedule;
    struct stage stage;
    struct engine *engine;
    struct meter meter;
    struct outages outages;
    struct run *runs;
    struct cast **casts; /* By job; NULL while it is not in the model. */
    struct heap running; /* Casts, by their end. */
    struct heap saving;  /* The same, by their next checkpoint. */
    struct list asked;   /* Those that owe an answer, oldest first. */
    struct list doomed;  /* Those that are about to be stopped. */
    size_t submitted;
    size_t ended;
    int64_t now;   /* On the trace's clock, as are the rest. */
    int64_t wake;  /* When the engine wants a round. */
    int64_t event; /* The last that did not come from the engine's timers. */
    /* Where only jobs that checkpoint are victims: when the last of them first does so. */
    int64_t first_saves_until;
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

static int compare_casts(const struct cast *a, int64_t a_time, const struct cast *b, int64_t b_time)
{
    int order = compare64(a_time, b_time);

    return order ? order : compare64((int64_t)a->index, (int64_t)b->index);
}

static int compare_ends(const void *a, const void *b)
{
    const struct cast *first = a;
    const struct cast *second = b;

    return compare_casts(first, first->stint.end, second, second->stint.end);
}

static int compare_saves(const void *a, const void *b)
{
    const struct cast *first = a;
    const struct cast *second = b;

    return compare_casts(first, stint_next_save(&first->stint), second,
                         stint_next_save(&second->stint));
}

static void on_end_moved(void *item, size_t index)
{
    ((struct cast *)item)->end_index = index;
}

static void on_save_moved(void *item, size_t index)
{
    ((struct cast *)item)->save_index = index;
}

/* The schedule ends with the last submission or ending, whatever timers ring after it. */
static void extend_schedule(struct replay *replay)
{
    replay->schedule->end = replay->now;
    replay->schedule->usage = replay->meter.usage;
}

static void note_first_save(struct replay *replay, const struct cast *cast)
{
    const struct settings *settings = replay->trace->premises.settings;
    int64_t time = stint_next_save(&cast->stint);

    if (settings && settings->preemption.victims == VICTIMS_CHECKPOINTING && time < cast->stint.end)
        replay->first_saves_until = max64(replay->first_saves_until, time);
}

static void start_run(struct replay *replay, struct cast *cast)
{
    const struct premises *premises = &replay->trace->premises;
    const struct job *job = cast->job;
    int *nodes = arena_alloc(replay->arena, job->pods, sizeof(*nodes));
    struct run *last = cast->run;

    for (int i = 0; i < job->pods; i++)
        nodes[i] = (int)cast->pods[i]->node->id;
    cast->run = last ? arena_alloc(replay->arena, 1, sizeof(*last)) : &replay->runs[cast->index];
    *cast->run = (struct run){.start = replay->now, .nodes = nodes};
    if (last)
        last->next = cast->run;
    cast->stint = stint_begin(job, replay->now, cast->work, last ? premises->restart_cost : 0,
                              stint_stretch(premises, replay->site, nodes, job->pods));
    cast->contended = replay->meter.contended;
    heap_push(&replay->running, cast);
    heap_push(&replay->saving, cast);
    note_first_save(replay, cast);
    meter_start(&replay->meter, job);
    stage_report(&replay->stage, cast, 0);
}

static void end_run(struct replay *replay, struct cast *cast)
{
    heap_remove(&replay->running, cast->end_index);
    heap_remove(&replay->saving, cast->save_index);
    if (cast->answer_at)
        list_remove(&replay->asked, cast);
    cast->answer_at = 0;
    cast->work -= stint_close(&cast->stint, replay->now, cast->run);
    cast->empty_runs = cast->run->start == replay->now ? cast->empty_runs + 1 : 0;
    cast->run->outcome = cast->fate;
    cast->run->contended = replay->meter.contended - cast->contended;
    meter_stop(&replay->meter, cast->job);
    extend_schedule(replay);
}

static void vacate(struct replay *replay, struct cast *cast)
{
    if (cast->bound == cast->job->pods)
        end_run(replay, cast);
    for (int i = 0; i < cast->job->pods; i++)
        meter_leave(&replay->meter, cast->job,
                    cast->pods[i]->node ? (int)cast->pods[i]->node->id : -1);
}

static void end_jobs(struct replay *replay)
{
    for (struct cast *cast;
         (cast = heap_top(&replay->running)) && cast->stint.end <= replay->now;) {
        vacate(replay, cast);
        replay->casts[cast->index] = NULL;
        stage_leave(&replay->stage, cast);
        if (replay->ended++ % PROGRESS_STEP == 0 && replay->progress)
            replay->progress->tell(replay->progress->context, replay->ended,
                                   replay->trace->job_count);
    }
}

static void doom(struct replay *replay, struct cast *cast, enum outcome fate)
{
    if (cast->fate == OUTCOME_FINISHED)
        list_add(&replay->doomed, cast);
    cast->fate = fate;
}

static void stop_doomed(struct replay *replay)
{
    for (size_t i = 0; i < replay->doomed.count; i++) {
        struct cast *cast = replay->doomed.items[i];

        vacate(replay, cast);
        if (cast->fate == OUTCOME_NODE_FAILED)
            stage_resubmit(&replay->stage, cast, replay->now);
        else
            stage_replace_pods(&replay->stage, cast, replay->now);
        cast->fate = OUTCOME_FINISHED;
        meter_submit(&replay->meter, cast->job);
    }
    replay->doomed.count = 0;
}

static void fail_node(struct replay *replay, int node)
{
    const struct list *gangs = &replay->stage.cluster->gangs;

    stage_set_failed(&replay->stage, node, true);
    for (size_t i = 0; i < gangs->count; i++) {
        const struct list *pods = &((const struct gang *)gangs->items[i])->pods;

        for (size_t at = 0; at < pods->count; at++) {
            const struct pod *pod = pods->items[at];

            if (pod->node && pod->node->id == (size_t)node)
                doom(replay, pod->record, OUTCOME_NODE_FAILED);
        }
    }
}

static void follow_outages(struct replay *replay)
{
    for (int node; (node = outages_take_repair(&replay->outages, replay->now)) >= 0;)
        stage_set_failed(&replay->stage, node, false);
    for (int node; (node = outages_take_failure(&replay->outages, replay->now)) >= 0;)
        fail_node(replay, node);
    stop_doomed(replay);
}

/* A periodic checkpoint is no event of its own: the engine hears of it before its next round. */
static void report_checkpoints(struct replay *replay)
{
    for (struct cast *cast;
         (cast = heap_top(&replay->saving)) && stint_next_save(&cast->stint) <= replay->now;) {
        heap_pop(&replay->saving);
        stint_catch_up(&cast->stint, replay->now);
        heap_push(&replay->saving, cast);
        stage_report(&replay->stage, cast, cast->stint.saved);
    }
}

/* But a job's first one may make it a victim, so until then each is followed. */
static int64_t next_telling_save(const struct replay *replay)
{
    const struct cast *cast = heap_top(&replay->saving);
    int64_t time = cast ? stint_next_save(&cast->stint) : TIME_NEVER;

    return time <= replay->first_saves_until ? time : TIME_NEVER;
}

static int64_t next_answer(const struct replay *replay)
{
    return replay->asked.count ? ((struct cast *)replay->asked.items[0])->answer_at : TIME_NEVER;
}

/* An answer keeps the work that was done when it was asked for. */
static void answer_requests(struct replay *replay)
{
    while (next_answer(replay) <= replay->now) {
        struct cast *cast = replay->asked.items[0];
        int64_t asked = cast->answer_at - replay->trace->premises.checkpoint_time;

        list_remove(&replay->asked, cast);
        cast->answer_at = 0;
        heap_remove(&replay->saving, cast->save_index);
        cast->stint.saved = max64(cast->stint.saved, asked);
        heap_push(&replay->saving, cast);
        stage_report(&replay->stage, cast, replay->now);
    }
}

static void ask(struct replay *replay, struct cast *cast)
{
    if (cast->answer_at || cast->bound < cast->job->pods || !cast->job->checkpoint_interval ||
        !replay->trace->premises.checkpoint_time)
        return;
    cast->answer_at = replay->now + replay->trace->premises.checkpoint_time;
    list_add(&replay->asked, cast);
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

        replay->casts[index] = stage_enter(&replay->stage, index);
        replay->runs[index].start = TIME_NEVER;
        meter_submit(&replay->meter, &replay->trace->jobs[index]);
        extend_schedule(replay);
    }
}

static void bind_pod(struct replay *replay, struct pod *pod, const struct node *node)
{
    struct cast *cast = pod->record;

    stage_bind(&replay->stage, pod, node, replay->now);
    meter_bind(&replay->meter, cast->job, (int)node->id);
    if (++cast->bound == cast->job->pods)
        start_run(replay, cast);
}

static enum outcome outcome_of(enum cause cause)
{
    if (cause == CAUSE_PREEMPTION)
        return OUTCOME_PREEMPTED;
    return cause == CAUSE_RECLAIM ? OUTCOME_RECLAIMED : OUTCOME_MOVED;
}

static int evict(struct replay *replay, const struct action *action, struct error *err)
{
    struct cast *cast = action->pod->record;

    if (cast->empty_runs > STOPS_AT_ONCE_MAX)
        return error_set(err, "under %s the engine evicts job %s without end, which is a bug: %s",
                         replay->schedule->policy, cast->job->id, action->message);
    doom(replay, cast, outcome_of(action->cause));
    return 0;
}

static int carry_out(struct replay *replay, const struct action *action, struct error *err)
{
    if (action->kind == ACTION_PREPARE)
        engine_permit(replay->engine, action->gang);
    else if (action->kind == ACTION_BIND)
        bind_pod(replay, action->pod, action->node);
    else if (action->kind == ACTION_CHECKPOINT)
        ask(replay, action->pod->record);
    else if (action->kind == ACTION_EVICT)
        return evict(replay, action, err);
    else if (action->kind == ACTION_REJECTED ||
             (action->kind == ACTION_RELEASED && action->cause == CAUSE_ROLLBACK))
        return error_set(err, "under %s the engine took back a placement, which is a bug: %s",
                         replay->schedule->policy, action->message);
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
        stop_doomed(replay);
    } while (engine_has_news(replay->engine));
    return 0;
}

/* Moves the clock to the next event. Returns false if all jobs have ended, or none that is left can
 * ever start. */
static bool advance(struct replay *replay)
{
    const struct cast *first = heap_top(&replay->running);
    struct reservation reservation = engine_reservation(replay->engine);
    int64_t event = min64(min64(next_submission(replay), first ? first->stint.end : TIME_NEVER),
                          min64(next_answer(replay), outages_next(&replay->outages)));
    int64_t next =
        min64(event, max64(min64(replay->wake, next_telling_save(replay)), replay->now + 1));

    if (replay->ended == replay->trace->job_count ||
        (event == TIME_NEVER && next > replay->event + IDLE_MAX))
        return false;
    meter_pass(&replay->meter, next - replay->now, &reservation);
    replay->now = next;
    if (next == event)
        replay->event = event;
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
    outages_close(&replay->outages);
    list_free(&replay->running.items);
    list_free(&replay->saving.items);
    list_free(&replay->asked);
    list_free(&replay->doomed);
    free(replay->casts);
}

static struct settings settings_of(const struct premises *premises, const struct policy *policy)
{
    const struct settings *given = premises->settings;
    struct settings settings = settings_default();

    if (given) {
        settings.preemption = given->preemption;
        settings.half_life = given->half_life;
        settings.idle_cap = given->idle_cap;
        settings.defrag_interval = given->defrag_interval;
        settings.defrag_gpus = given->defrag_gpus;
    }
    settings.blocking = policy->blocking;
    settings.by_age_alone = policy->by_age_alone;
    settings.preemption.by_priority_alone = policy->by_priority_alone;
    return settings;
}

int replay_run(struct arena *arena, const struct trace *trace, const struct site *site,
               const struct policy *policy, const struct progress *progress,
               struct schedule *schedule, struct error *err)
{
    struct settings settings = settings_of(&trace->premises, policy);
    struct replay replay = {
        .arena = arena,
        .trace = trace,
        .site = site,
        .progress = progress,
        .schedule = schedule,
        .stage = stage_open(site, trace, policy),
        .meter = meter_make(arena, site),
        .outages = outages_open(trace, site),
        .runs = arena_alloc(arena, trace->job_count, sizeof(struct run)),
        .casts = xcalloc(trace->job_count, sizeof(struct cast *)),
        .running = {.order = compare_ends, .moved = on_end_moved},
        .saving = {.order = compare_saves, .moved = on_save_moved},
        .now = trace->jobs[0].submit,
        .event = trace->jobs[0].submit,
    };
    int rc;

    *schedule = (struct schedule){.policy = policy->name, .runs = replay.runs};
    replay.engine = engine_create(replay.stage.cluster, &settings, false);
    do {
        end_jobs(&replay);
        report_checkpoints(&replay);
        answer_requests(&replay);
        follow_outages(&replay);
        submit_jobs(&replay);
        rc = settle(&replay, err);
    } while (rc == 0 && advance(&replay));
    release(&replay);
    return rc;
}
