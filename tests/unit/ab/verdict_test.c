#include "support/unit.h"

#include "ab/steps.h"
#include "ab/verdict.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "support/dice.h"

enum {
    STEPS = 50,
    RUNS_MAX = 3,
    TRIALS = 1000,
};

/* One run around each of `medians`, which 0 ends. Every tenth step also writes a checkpoint. */
static struct timing make_timing(struct arena *arena, struct dice *dice, const double *medians,
                                 double noise)
{
    struct steps runs[RUNS_MAX] = {0};
    size_t count = 0;

    for (; count < RUNS_MAX && medians[count] > 0; count++) {
        runs[count] = (struct steps){arena_alloc(arena, STEPS, sizeof(double)), .count = STEPS};
        for (int i = 0; i < STEPS; i++) {
            double jitter = noise * dice_roll(dice, -1000, 1000) / 1000;

            runs[count].seconds[i] = medians[count] * (1 + jitter) + (i % 10 == 9 ? 60 : 0);
        }
    }
    return timing_of(arena, runs, count);
}

static void test_sums_up_a_run(void **state)
{
    struct arena *arena = arena_create();
    double seconds[20];

    (void)state;
    for (int i = 0; i < 20; i++)
        seconds[i] = 20 - i;

    struct timing timing = timing_of(arena, &(struct steps){seconds, .count = 20}, 1);

    assert_float_equal(timing.median, 10.5, 0);
    assert_float_equal(timing.lower_quartile, 5.75, 0);
    assert_float_equal(timing.upper_quartile, 15.25, 0);
    /* By the binomial distribution, the 6th and the 15th of 20 hold the median at 95.9%. */
    assert_float_equal(timing.low, 6, 0);
    assert_float_equal(timing.high, 15, 0);
    arena_destroy(arena);
}

static void test_gives_the_verdict_that_the_times_bear(void **state)
{
    static const struct {
        const char *name;
        double near[RUNS_MAX];
        double far[RUNS_MAX];
        double noise;
        enum ab_verdict want;
    } cases[] = {
        {"far is slower", {1}, {1.2}, 0.02, AB_PLACEMENT},
        {"far is much slower, in noise", {1}, {3}, 0.5, AB_PLACEMENT},
        {"they are alike", {1}, {1}, 0.02, AB_NOT_PLACEMENT},
        {"far is slower, but hardly", {1}, {1.02}, 0.005, AB_NOT_PLACEMENT},
        {"near is slower", {2}, {1}, 0.02, AB_NOT_PLACEMENT},
        {"the steps scatter", {1}, {1.1}, 0.5, AB_TOO_NOISY},
        {"the runs disagree", {1, 1, 1}, {1.3, 1, 1.3}, 0.01, AB_TOO_NOISY},
        {"the runs agree", {1, 1.02, 1}, {1.3, 1.2, 1.4}, 0.01, AB_PLACEMENT},
    };
    struct arena *arena = arena_create();
    struct dice dice = {1};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct timing near = make_timing(arena, &dice, cases[i].near, cases[i].noise);
        struct timing far = make_timing(arena, &dice, cases[i].far, cases[i].noise);
        enum ab_verdict got = judgement_of(&near, &far, 0.05).verdict;

        if (got != cases[i].want)
            fail_msg("%s: got verdict %d, want %d", cases[i].name, got, cases[i].want);
    }
    arena_destroy(arena);
}

static void test_noise_alone_seldom_blames_placement(void **state)
{
    static const double alike[RUNS_MAX] = {1};
    struct arena *arena = arena_create();
    struct dice dice = {1};
    int blamed = 0;

    (void)state;
    for (int trial = 0; trial < TRIALS; trial++, arena_reset(arena)) {
        struct timing near = make_timing(arena, &dice, alike, 0.9);
        struct timing far = make_timing(arena, &dice, alike, 0.9);

        blamed += judgement_of(&near, &far, 0.05).verdict == AB_PLACEMENT;
    }
    assert_in_range(blamed, 0, TRIALS / 100);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sums_up_a_run),
        cmocka_unit_test(test_gives_the_verdict_that_the_times_bear),
        cmocka_unit_test(test_noise_alone_seldom_blames_placement),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
