#include "support/unit.h"

#include <string.h>

#include "api/config.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "support/stock.h"

static struct config parsed(struct arena *arena, const char *text)
{
    struct config config;
    struct error err;

    if (config_parse(arena, "c.yaml", text, strlen(text), &config, &err) < 0)
        fail_msg("%s", err.message);
    return config;
}

static void test_settings(void **state)
{
    struct arena *arena = arena_create();
    struct config empty = parsed(arena, "# nothing\n");
    struct config full = parsed(arena, "paused: true\npermitTimeout: 90s\nrecoveryTimeout: 0\n"
                                       "readyTimeout: 1d\nforceDeleteAfter: 2h30m\n");

    (void)state;
    assert_false(empty.settings.paused);
    assert_int_equal(empty.settings.permit_timeout, MINUTE);
    assert_int_equal(parsed(arena, "forceDeleteAfter: never").settings.force_delete_after,
                     TIME_NEVER);
    assert_true(full.settings.paused);
    assert_int_equal(full.settings.permit_timeout, 90 * SECOND);
    assert_int_equal(full.settings.recovery_timeout, 0);
    assert_int_equal(full.settings.ready_timeout, DAY);
    assert_int_equal(full.settings.force_delete_after, 150 * MINUTE);
    assert_int_equal(full.warning_count, 0);
    arena_destroy(arena);
}

static void test_what_is_not_honoured_is_reported(void **state)
{
    struct arena *arena = arena_create();
    struct config config =
        parsed(arena, "taintHeldNodes: false\npreemption: {victims: none}\n"
                      "gangs: {allGpuJobs: true, defaults: {last-checkpoint: '', spread: rack}}\n");

    (void)state;
    assert_int_equal(config.warning_count, 1);
    assert_string_equal(config.warnings[0],
                        "gangs.defaults.last-checkpoint is not honoured, and has no effect");
    assert_true(config.all_gpu_jobs);
    assert_int_equal(config.settings.preemption.victims, VICTIMS_NONE);
    arena_destroy(arena);
}

static void test_errors_leave_the_config_as_it_was(void **state)
{
    static const struct {
        const char *text, *want;
    } cases[] = {
        {"paused: true\npermitTimout: 1m",
         "c.yaml: line 2: permitTimout: unknown key; the keys here are paused, permitTimeout"},
        {"preemption:\n  victim: any", "c.yaml: line 2: preemption.victim: unknown key"},
        {"preemption: {victims: all}",
         "preemption.victims: \"all\" is not any, checkpointing or none"},
        {"preemption: none", "preemption: expected a mapping, not the text \"none\""},
        {"permitTimeout: 60", "permitTimeout: \"60\""},
        {"permitTimeout: 0s", "permitTimeout: must be longer than zero"},
        {"paused: maybe", "paused: expected true or false"},
        {"topology: {levels: [rack]}", "topology.levels[0]: expected a mapping"},
        {"topology: {levels: [{name: a}]}", "topology.levels[0]: label is missing"},
        {"topology: {levels: [{name: a, label: b, tier: 1}]}", "levels[0].tier: unknown key"},
        {"topology: {levels: [{name: a, label: b}, {name: a, label: c}]}",
         "levels[1]: the level \"a\" has this name"},
        {"topology: {levels: [{name: cluster, label: b}]}", "built-in level"},
        {"gangs: {defaults: {muster.dev/spread: rack}}", "without muster.dev/"},
        {"gangs: {defaults: {topology-patience: soon}}",
         "gangs.defaults.topology-patience: \"soon\""},
        {"gangs: {defaults: {min-members: 2}}", "cannot have a default"},
        {"- a", "c.yaml: line 1: expected keys and their values"},
        {"apiVersion: v1\nkind: ConfigMap", "this is a Kubernetes object"},
        {"paused: true\npaused: false", "c.yaml: line 2: the key \"paused\" is given twice"},
    };
    struct arena *arena = arena_create();

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct config config = config_default();
        struct error err = {""};

        config_parse(arena, "c.yaml", cases[i].text, strlen(cases[i].text), &config, &err);
        expect_part(cases[i].text, err.message, cases[i].want);
        assert_false(config.settings.paused);
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_settings),
        cmocka_unit_test(test_what_is_not_honoured_is_reported),
        cmocka_unit_test(test_errors_leave_the_config_as_it_was),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
