#include "support/unit.h"

#include <string.h>

#include "ab/steps.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define AT(seconds) "2026-01-15T12:00:" seconds "000000Z "

static struct steps read_log(struct arena *arena, const char *text, const char *log)
{
    struct error err;
    const struct step_pattern *pattern = step_pattern_compile(arena, text, STEP_SECONDS, &err);

    assert_non_null(pattern);
    return steps_read(arena, pattern, log, strlen(log));
}

static void test_finds_the_times_in_a_log(void **state)
{
    static const struct {
        const char *pattern;
        const char *log;
        const char *want;
    } cases[] = {
        {NULL, "step_time: 0.52\nStep Time = 523 ms\nsteptime .5s\n", "0.52 0.523 0.5 "},
        {NULL, "{\"step\": 7, \"step_time_ms\": 250, \"loss\": 3}\n", "0.25 "},
        {NULL, "{'step_time': 1.5e-2}\n", "0.015 "},
        {NULL, " iteration 10/ 500 | elapsed time per iteration (ms): 8123.4 | lr: 3\n", "8.1234 "},
        {NULL, "Epoch 0: 3/9 [00:04, 1.2s/it, train_step_timing in s=0.611]\r", "0.611 "},
        {NULL, "step=10 loss=2.1 data_time=0.01 time=0.52s\n", "0.52 "},
        {NULL, "iter 20: loss 2.1, time 140.5ms, mfu 30%\n", "0.1405 "},
        {NULL, "Step 3 took 2 seconds.\nstep 4 took 3 min\n", "2 180 "},
        {NULL, "12/100 - 3s 52ms/step - loss: 0.3\n", "0.052 "},
        {NULL, AT("01.000") "\x1B[32mstep_time\x1B[0m: 2\r\n", "2 "},
        {NULL, "Loading shards: 3/4 [00:03, 1.20s/it]\n", ""},
        {NULL, "step 5 time: 12:30:05\nstep 6 time: 2026-01-15\nstep_time: 1,5\n", ""},
        {NULL, "step_time: -1\nstep_time: 0\nstep_time: nan\nstep_time: 1e999\n", ""},
        {NULL, "step_time: 0.52\nstep_time: 0.5", "0.52 "},
        {"^T (\\S+)", AT("01.000") "T 3\nT three\n", "3 "},
        {"(a|b) (?<time>\\d+)", "b 4\n", "4 "},
        {"([\\d.]+)(?<unit>s/it|it/s)", "4.00it/s\r2.00s/it\r", "0.25 2 "},
        {"loss",
         AT("01.000") "loss\n" AT("01.100") "x\n" AT("01.250") "loss\n" AT("02.250") "loss\n",
         "0.25 1 "},
        {NULL, "step 1 | data time: 0.01 | step time: 0.5\nstep 2 time: 70 step_time: 0.6\n",
         "0.5 0.6 "},
        {NULL, "iter 1 data time 0.01 batch time 0.5\nstep 2 load/time 1, time 0.6\n", "0.5 0.6 "},
        {NULL, "step 1 elapsed time: 61\nstep 2, remaining time 99 s\nstep 3: saving took 9 s\n",
         ""},
        {NULL, "eval_step_time: 1\nvalidation_step_timing in s=2\nmax_step_time=3\n", ""},
        {NULL, "optimizer_step_time: 0.01, step_time: 0.5\nstep_time: 1m30s\n", "0.5 "},
        {NULL, "epoch 0, iteration 3/99 | global_step: 3 | train_step_timing in s: 2.5 | n: 8\n",
         "2.5 "},
        {NULL,
         "[0] step 1 took 2 s\n[1] step 1 took 3 s\n[1] step 2 took 4 s\n[0] step 2 took 5 s\n",
         "2 4 "},
        {NULL, "time per step: 2\ntime per step: 2\nsteps: 9 step_time: 3\nsteps: 9 step_time: 3\n",
         "2 2 3 3 "},
        {"step (\\S+) s", "step 0.5 s\nstep 0.6 s\nstep 2 s\nstep 2 s\n", "0.5 0.6 2 2 "},
        {"loss:",
         AT("01.000") "step:  1 loss: 9\n" AT("01.004") "step:  1 loss: 9\n" AT(
             "03.000") "step: 10 loss: 8\n" AT("03.002") "step: 10 loss: 8\n",
         "2 "},
        {"^(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab\n", ""},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct steps steps = read_log(arena, cases[i].pattern, cases[i].log);
        struct buffer times = {0};

        for (size_t at = 0; at < steps.count; at++)
            buffer_printf(&times, "%g ", steps.seconds[at]);

        const char *got = buffer_finish(&times, arena);

        if (strcmp(got, cases[i].want) != 0)
            fail_msg("%s: got \"%s\", want \"%s\"", cases[i].log, got, cases[i].want);
    }
    arena_destroy(arena);
}

static void test_the_sample_is_the_line_most_like_a_step(void **state)
{
    struct arena *arena = arena_create();

    (void)state;
    assert_string_equal(read_log(arena, NULL, "start\nstep 3: 40 img/s\n8 GPUs\n\n").sample,
                        "step 3: 40 img/s");
    assert_null(read_log(arena, NULL, AT("01.000") "\n").sample);
    arena_destroy(arena);
}

static void test_tells_a_total_from_step_times(void **state)
{
    double seconds[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10};

    (void)state;
    assert_false(steps_only_rise(&(struct steps){seconds, .count = 9}));
    assert_true(steps_only_rise(&(struct steps){seconds, .count = 10}));
    assert_false(steps_only_rise(&(struct steps){seconds, .count = 11}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_finds_the_times_in_a_log),
        cmocka_unit_test(test_the_sample_is_the_line_most_like_a_step),
        cmocka_unit_test(test_tells_a_total_from_step_times),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
