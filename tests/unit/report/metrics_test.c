#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/map.h"
#include "base/timestamp.h"
#include "model/gang.h"
#include "model/pod.h"
#include "report/metrics.h"

static void expect_lines(const struct metrics *metrics, const struct census *census,
                         const char *const *lines, size_t count)
{
    struct buffer text = {0};
    struct buffer wanted = {0};

    metrics_write(&text, metrics, census);
    for (size_t i = 0; i < count; i++) {
        buffer_clear(&wanted);
        buffer_printf(&wanted, "\n%s\n", lines[i]);
        if (!strstr(buffer_text(&text), buffer_text(&wanted)))
            fail_msg("no line \"%s\" in:\n%s", lines[i], buffer_text(&text));
    }
    buffer_free(&wanted);
    buffer_free(&text);
}

static void test_histograms_are_cumulative_and_split_by_size(void **state)
{
    static const char *const lines[] = {
        "gang_wait_duration_seconds_bucket{size=\"2-8\",le=\"0.25\"} 0",
        "gang_wait_duration_seconds_bucket{size=\"2-8\",le=\"1\"} 1",
        "gang_wait_duration_seconds_bucket{size=\"2-8\",le=\"172800\"} 2",
        "gang_wait_duration_seconds_bucket{size=\"2-8\",le=\"+Inf\"} 3",
        "gang_wait_duration_seconds_sum{size=\"2-8\"} 259202.500",
        "gang_wait_duration_seconds_count{size=\"9-32\"} 1",
        "gang_wait_duration_seconds_count{size=\"1\"} 0",
        "muster_round_duration_seconds_bucket{le=\"0.005\"} 1",
        "muster_round_duration_seconds_sum 0.003",
    };
    struct metrics metrics = {0};

    (void)state;
    metrics_add_wait(&metrics, 2, SECOND);
    metrics_add_wait(&metrics, 8, 1500);
    metrics_add_wait(&metrics, 8, 3 * DAY);
    metrics_add_wait(&metrics, 9, 0);
    metrics_add_round(&metrics, 3);
    expect_lines(&metrics, &(struct census){0}, lines, ARRAY_LEN(lines));
}

static void test_census_shows_a_partly_bound_gang(void **state)
{
    static const char *const lines[] = {
        "gang_assigned_vs_requested{size=\"2-8\"} 0.5",
        "gang_assigned_vs_requested{size=\"1\"} 1",
        "muster_gangs{state=\"Binding\"} 1",
        "muster_gangs_waiting{reason=\"Fragmented\"} 1",
    };
    struct pod pods[] = {
        {.facts = {.node = "n0", .phase = POD_RUNNING}},
        {.facts = {.node = "n1", .phase = POD_SUCCEEDED}},
        {.facts = {.node = "n2", .phase = POD_RUNNING, .gone_by = 1}},
        {.facts = {.phase = POD_PENDING}},
    };
    struct gang gang = {.facts.minimum = 4};
    struct census census = {0};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(pods); i++)
        list_add(&gang.pods, &pods[i]);
    census_add(&census, &gang, GANG_BINDING, REASON_FRAGMENTED);
    expect_lines(&(struct metrics){0}, &census, lines, ARRAY_LEN(lines));
    list_free(&gang.pods);
}

/* Prometheus refuses a whole scrape that repeats a series or a family's head. */
static void test_nothing_is_repeated(void **state)
{
    struct buffer text = {0};
    struct map seen = {0};
    char *rest = NULL;

    (void)state;
    metrics_write(&text, &(struct metrics){0}, &(struct census){0});
    for (char *line = strtok_r(text.bytes, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (map_put(&seen, line, line))
            fail_msg("repeated: %s", line);
    }
    assert_non_null(map_get(&seen, "gang_scheduling_attempts_total{result=\"placed\"} 0"));
    map_clear(&seen, NULL);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_histograms_are_cumulative_and_split_by_size),
        cmocka_unit_test(test_census_shows_a_partly_bound_gang),
        cmocka_unit_test(test_nothing_is_repeated),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
