#include <inttypes.h>

#include "simulation/simulation.h"
#include "support/unit.h"

enum {
    SEEDS = 300
};

static void test_the_promises_hold_on_paths_that_matter(void **state)
{
    uint64_t tallies[TALLY_COUNT] = {0};

    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct verdict verdict = simulation_run(seed, NULL);

        if (verdict.failed)
            fail_msg("%s; see `make trace SEED=%" PRIu64 "`", verdict.failure.message, seed);
        for (enum tally tally = 0; tally < TALLY_COUNT; tally++)
            tallies[tally] += verdict.tallies[tally];
    }
    for (enum tally tally = 0; tally < TALLY_COUNT; tally++) {
        if (tallies[tally] < 5)
            fail_msg("the runs had only %" PRIu64 " %s", tallies[tally], tally_name(tally));
    }
}

static void test_a_seed_replays_its_run_also_when_traced(void **state)
{
    FILE *trace = tmpfile();

    (void)state;
    assert_non_null(trace);
    for (uint64_t seed = 1; seed <= 10; seed++)
        assert_int_equal(simulation_run(seed, NULL).digest, simulation_run(seed, trace).digest);
    assert_int_not_equal(simulation_run(1, NULL).digest, simulation_run(2, NULL).digest);
    assert_int_equal(fclose(trace), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_promises_hold_on_paths_that_matter),
        cmocka_unit_test(test_a_seed_replays_its_run_also_when_traced),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
