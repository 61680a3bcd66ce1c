#include "sim/replay.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "sim/classes.h"
#include "sim/site.h"
#include "sim/trace.h"
#include "support/dice.h"
#include "support/unit.h"
#include "support/workload.h"

/* The second job needs both nodes. The third would delay it, and the fourth would not. */
#define BLOCKED "0,100,8,100\n1,50,16,50\n2,200,8,200\n3,20,8,20\n"
#define TWINS "0,100,16,100\n0,100,16,100\n"

static struct schedule replay(struct arena *arena, const struct trace *trace,
                              const struct site *site, const struct policy *policy)
{
    struct schedule schedule;
    struct error err;

    if (replay_run(arena, trace, site, policy, NULL, &schedule, &err) < 0)
        fail_msg("%s", err.message);
    return schedule;
}

/* Replays rows of submit,duration,gpus,limit on two nodes of 8 GPUs. Tells each start in seconds,
 * and then the idle GPU-seconds by cause. */
static const char *tell(struct arena *arena, const char *policy, const char *rows)
{
    const char *text = arena_printf(arena, "submit,duration,gpus,limit\n%s", rows);
    struct site site = site_make(arena, &(struct site_layout){.nodes = 2, .node_gpus = 8});
    struct trace_options options = {.site = &site};
    struct buffer out = {0};
    struct trace trace;
    struct error err;

    assert_int_equal(trace_parse(arena, text, strlen(text), &options, &trace, &err), 0);

    struct schedule schedule = replay(arena, &trace, &site, policy_find(policy));

    for (size_t i = 0; i < trace.job_count; i++) {
        if (schedule.runs[i].start == TIME_NEVER)
            buffer_add(&out, "never ");
        else
            buffer_printf(&out, "%d ", (int)(schedule.runs[i].start / SECOND));
    }
    buffer_printf(&out, "held %g, fragmented %g, stranded %g", schedule.usage.held / SECOND,
                  schedule.usage.fragmented / SECOND, schedule.usage.stranded / SECOND);
    return buffer_finish(&out, arena);
}

static void test_each_policy_keeps_its_rule(void **state)
{
    static const struct {
        const char *policy, *rows, *want;
    } cases[] = {
        {"greedy", BLOCKED, "0 202 2 100 held 0, fragmented 0, stranded 0"},
        {"easy", BLOCKED, "0 100 150 3 held 632, fragmented 0, stranded 0"},
        {"muster", BLOCKED, "0 100 150 3 held 632, fragmented 0, stranded 0"},
        {"fifo", BLOCKED, "0 100 150 150 held 792, fragmented 0, stranded 0"},
        {"per-pod", BLOCKED, "0 100 150 150 held 0, fragmented 0, stranded 792"},
        {"muster", TWINS, "0 100 held 0, fragmented 0, stranded 0"},
        {"per-pod", TWINS "10,1,1,1\n", "never never never held 0, fragmented 0, stranded 160"},
        {"greedy", "0,10,5,\n0,10,5,\n0,10,5,\n", "0 0 10 held 0, fragmented 60, stranded 0"},
        {"easy", "0,10,16,10\n10,10,16,10\n", "0 10 held 0, fragmented 0, stranded 0"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        const char *got = tell(arena, cases[i].policy, cases[i].rows);

        if (strcmp(got, cases[i].want) != 0)
            fail_msg("case %zu, %s: got \"%s\"", i, cases[i].policy, got);
    }
    arena_destroy(arena);
}

static int gpus_in_use(const struct trace *trace, const struct run *runs, int node, int64_t time)
{
    int gpus = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        const struct job *job = &trace->jobs[i];
        bool running = runs[i].start <= time && time < runs[i].start + job->duration;

        for (int pod = 0; running && pod < job->pods; pod++)
            gpus += runs[i].nodes[pod] == node ? job->pod_gpus : 0;
    }
    return gpus;
}

static void audit(const struct trace *trace, const struct site *site, const struct policy *policy,
                  const struct schedule *schedule)
{
    const struct usage *usage = &schedule->usage;
    double work = 0;

    for (size_t i = 0; i < trace->job_count; i++) {
        const struct job *job = &trace->jobs[i];
        const struct run *run = &schedule->runs[i];

        if (run->start == TIME_NEVER && policy->per_pod)
            continue;
        assert_in_range(run->start, job->submit, schedule->end - job->duration);
        for (int pod = 0; pod < job->pods; pod++)
            assert_in_range(gpus_in_use(trace, schedule->runs, run->nodes[pod], run->start),
                            job->pod_gpus, site->node_gpus);
        if (policy->blocking == BLOCKING_ALL && i > 0)
            assert_true(run->start >= schedule->runs[i - 1].start);
        work += (double)job->duration * job->gpus;
    }
    assert_true(usage->used == work);
    assert_true(usage->used + usage->held + usage->fragmented + usage->stranded <= usage->offered);
}

static void test_schedules_are_sound_and_repeat(void **state)
{
    static const struct site_layout layout = {.nodes = 8, .node_gpus = 4, .nodes_per_rack = 4};

    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct arena *arena = arena_create();
        struct site site = site_make(arena, &layout);
        struct trace trace = workload_make(arena, &site, 150, 95, seed);

        for (const struct policy *policy = policies_all(); policy->name; policy++) {
            struct schedule first = replay(arena, &trace, &site, policy);
            struct schedule again = replay(arena, &trace, &site, policy);

            audit(&trace, &site, policy, &first);
            for (size_t i = 0; i < trace.job_count; i++)
                assert_int_equal(first.runs[i].start, again.runs[i].start);
        }
        arena_destroy(arena);
    }
}

static struct trace varied_workload(struct arena *arena, const struct site *site, uint64_t seed)
{
    static const struct slowdown slowdowns[] = {{"node", 5}, {"rack", 20}};
    struct trace trace = workload_make(arena, site, 100, 90, seed);
    struct job *jobs = arena_copy(arena, trace.jobs, trace.job_count, sizeof(*jobs));
    struct dice dice = {seed};
    struct error err;

    for (size_t i = 0; i < trace.job_count; i++) {
        jobs[i].queue = dice_roll(&dice, 0, 2) ? "a" : "b";
        jobs[i].priority = dice_roll(&dice, 0, 2);
        jobs[i].checkpoint_interval = dice_roll(&dice, 0, 3) * (20 * MINUTE);
        jobs[i].movable = dice_roll(&dice, 0, 3) == 0;
    }
    trace.jobs = jobs;
    trace.premises = (struct premises){
        .checkpoint_time = seed % 2 ? MINUTE : 0,
        .restart_cost = 2 * MINUTE,
        .patience = 10 * MINUTE,
        .node_mtbf = 2 * DAY,
        .node_repair = HOUR,
        .seed = (int)seed,
        .slowdowns = slowdowns,
        .slowdown_count = ARRAY_LEN(slowdowns),
    };
    assert_int_equal(classes_find(arena, &trace, jobs, &err), 0);
    return trace;
}

/* Checks that a job's runs follow each other and add up to its work. Returns their length. */
static int64_t audit_runs(const struct job *job, const struct run *run, int64_t *outcomes)
{
    int64_t free_from = job->submit;
    int64_t length = 0;
    int64_t wasted = 0;

    for (; run; run = run->next) {
        assert_in_range(run->start, free_from, run->end);
        assert_int_equal(run->outcome == OUTCOME_FINISHED, !run->next);
        if (job->checkpoint_interval)
            assert_in_range(run->lost, 0, job->checkpoint_interval - 1);
        free_from = run->end;
        length += run->end - run->start;
        wasted += run->lost + run->restarting + run->slowed;
        outcomes[run->outcome]++;
    }
    assert_in_range(length - wasted, job->duration, job->duration + 1);
    return length;
}

static void test_every_job_ends_and_all_time_is_accounted_for(void **state)
{
    static const struct site_layout layout = {.nodes = 8, .node_gpus = 4, .nodes_per_rack = 4};
    int64_t outcomes[OUTCOME_COUNT] = {0};

    (void)state;
    for (uint64_t seed = 1; seed <= 2; seed++) {
        struct arena *arena = arena_create();
        struct site site = site_make(arena, &layout);
        struct trace trace = varied_workload(arena, &site, seed);

        for (const struct policy *policy = policies_all(); policy->name; policy++) {
            struct schedule schedule = replay(arena, &trace, &site, policy);
            double used = 0;

            if (policy->per_pod)
                continue;
            for (size_t i = 0; i < trace.job_count; i++)
                used += (double)audit_runs(&trace.jobs[i], &schedule.runs[i], outcomes) *
                        trace.jobs[i].gpus;
            assert_true(schedule.usage.used == used);
        }
        arena_destroy(arena);
    }
    for (size_t i = 0; i < OUTCOME_COUNT; i++)
        assert_true(outcomes[i] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_policy_keeps_its_rule),
        cmocka_unit_test(test_schedules_are_sound_and_repeat),
        cmocka_unit_test(test_every_job_ends_and_all_time_is_accounted_for),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
