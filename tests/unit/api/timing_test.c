/* Time limits from each source, movable gangs, and Reservations. Times show as seconds. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/timestamp.h"
#include "support/stock.h"

#define GROUP(notes) VOLCANO_GROUP "metadata: {name: g, annotations: {" notes "}}}"
#define MEMBER(name, rest)                                                                         \
    POD "metadata: {name: " name ", labels: {app: " name "}, "                                     \
        "annotations: {scheduling.k8s.io/group-name: g}}, spec: {" OURS ", " rest "}}"
#define NAMESPACE(notes)                                                                           \
    OBJECT("v1", "Namespace") "metadata: {name: default, annotations: {" notes "}}}"
#define BUDGET(metadata, spec)                                                                     \
    OBJECT("policy/v1", "PodDisruptionBudget") "metadata: {" metadata "}, spec: {" spec "}}"
#define TIMED_JOB(spec, status)                                                                    \
    JOB "metadata: {name: j}, spec: {template: {spec: {" OURS "}}, " spec "}, status: {" status "}}"
#define RESERVATION(rest)                                                                          \
    OBJECT("muster.dev/v1alpha1", "Reservation") "metadata: {name: w}, " rest "}"
#define AT_ONE "start: '2026-01-15T13:00:00Z', "
#define STARTED "startTime: '2026-01-15T11:59:00Z'"
#define MOVABLE GROUP("muster.dev/movable: 'true'") MEMBER("p", "")
#define KUEUE_LIMIT "kueue.x-k8s.io/max-exec-time-seconds"

struct row {
    const char *name, *config, *objects, *want;
};

static void check_gangs(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stock stock = stock_open(STORE_PLAN);

        stock_configure(&stock, rows[i].config);
        expect_text(rows[i].name, stock_load(&stock, rows[i].objects), "");
        expect_part(rows[i].name, stock_gangs_text(&stock), rows[i].want);
        stock_close(&stock);
    }
}

static void test_limits_that_muster_enforces(void **state)
{
    static const struct row rows[] = {
        {"its own", "", GROUP("muster.dev/time-limit: 2m"), "min=1 limit=120 []"},
        {"Kueue's", "", GROUP(KUEUE_LIMIT ": '90'"), "min=1 limit=90 []"},
        {"the shorter of both", "", GROUP("muster.dev/time-limit: 1m, " KUEUE_LIMIT ": '90'"),
         "min=1 limit=60 []"},
        {"Kueue's before the Namespace's", "",
         NAMESPACE("muster.dev/time-limit: 1m") GROUP(KUEUE_LIMIT ": '90'"), "min=1 limit=90 []"},
        {"the Namespace's default before the config's", "gangs: {defaults: {time-limit: 1m}}",
         NAMESPACE("muster.dev/default-time-limit: 3m") GROUP(""), "min=1 limit=180 []"},
        {"the config's default", "gangs: {defaultTimeLimit: 4m}", GROUP(""), "min=1 limit=240 []"},
        {"its own before a default", "gangs: {defaultTimeLimit: 4m}",
         GROUP("muster.dev/time-limit: 5m"), "min=1 limit=300 []"},
        {"no default beside a deadline", "gangs: {defaultTimeLimit: 4m}",
         GROUP("") MEMBER("p", "activeDeadlineSeconds: 600"), "min=1 run-limit=600 [p]"},
        {"unreadable", "", GROUP("muster.dev/time-limit: soon"),
         "Invalid(muster.dev/time-limit: \"soon\""},
        {"zero", "", GROUP("muster.dev/time-limit: '0'"), "\"0\" is no time at all"},
        {"an unreadable default", "", NAMESPACE("muster.dev/default-time-limit: x") GROUP(""),
         "Invalid(muster.dev/default-time-limit on the Namespace: \"x\""},
    };

    (void)state;
    check_gangs(rows, ARRAY_LEN(rows));
}

static void test_limits_that_it_only_knows_of(void **state)
{
    static const struct row rows[] = {
        {"the longest of its pods'", "",
         GROUP("") MEMBER("p", "activeDeadlineSeconds: 60")
             MEMBER("q", "activeDeadlineSeconds: 90"),
         "min=1 run-limit=90 [p q]"},
        {"none if a pod has none", "",
         GROUP("") MEMBER("p", "activeDeadlineSeconds: 60") MEMBER("q", ""), "min=1 [p q]"},
        {"a Job's clock runs while its pods wait", "",
         TIMED_JOB("activeDeadlineSeconds: 600", STARTED), "min=1 run-limit=600 deadline=+540 ["},
        {"but not while it is suspended", "",
         TIMED_JOB("activeDeadlineSeconds: 600, suspend: true", STARTED), "min=1 run-limit=600 ["},
        {"a Job's that means never", "", TIMED_JOB("activeDeadlineSeconds: 99999999999", STARTED),
         "min=1 [j-0]"},
        {"Volcano's estimate", "",
         OBJECT("batch.volcano.sh/v1alpha1",
                "Job") "metadata: {name: j}, spec: {runningEstimate: 1h, "
                       "tasks: [{replicas: 1, template: {spec: {" OURS "}}}]}}",
         " estimate=3600 ["},
    };

    (void)state;
    check_gangs(rows, ARRAY_LEN(rows));
}

static void test_a_pod_of_any_scheduler_ends_by_its_deadline_once_started(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock,
               POD "metadata: {name: taken}, status: {" STARTED "}, "
                   "spec: {nodeName: n, activeDeadlineSeconds: 90}}" POD "metadata: {name: bound}, "
                   "spec: {nodeName: n, activeDeadlineSeconds: 90}}");
    assert_int_equal(store_find_pod(stock.store, "default", "taken")->facts.ends_by,
                     STOCK_NOW + 30 * SECOND);
    assert_int_equal(store_find_pod(stock.store, "default", "bound")->facts.ends_by, 0);
    stock_close(&stock);
}

static void test_a_job_that_has_ended_keeps_its_gang(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, TIMED_JOB("suspend: true", "") JOB
               "metadata: {name: over, annotations: {muster.dev/ended: late}}, "
               "spec: {suspend: true, template: {spec: {" OURS "}}}}");
    assert_string_equal(stock_gangs_text(&stock), "over min=1 closed []");
    stock_close(&stock);
}

static void test_movable(void **state)
{
    static const struct row rows[] = {
        {"as asked", "", MOVABLE, "min=1 movable [p]"},
        {"under a budget", "", MOVABLE BUDGET("name: b", "selector: {matchLabels: {app: p}}"),
         "min=1 warning(muster.dev/movable has no effect, since the PodDisruptionBudget b "},
        {"under a budget for all", "gangs: {defaults: {movable: true}}",
         GROUP("") MEMBER("p", "") BUDGET("name: b", "selector: {}"), "min=1 [p]"},
        {"beside budgets for others", "",
         MOVABLE BUDGET("name: a", "selector: {matchLabels: {app: q}}") BUDGET("name: b", "")
             BUDGET("name: c, namespace: other", "selector: {}"),
         "min=1 movable [p]"},
        {"not preemptible", "gangs: {defaults: {movable: true}}",
         GROUP("volcano.sh/preemptable: 'false'"), "min=1 []"},
        {"in a reservation", "", GROUP("muster.dev/reservation: w"), "min=1 window=w []"},
    };

    (void)state;
    check_gangs(rows, ARRAY_LEN(rows));
}

static void test_reservations(void **state)
{
    static const struct {
        const char *name, *object, *want;
    } rows[] = {
        {"the least", RESERVATION("spec: {" AT_ONE "duration: 1h}"),
         "w <everything> start=+3600 end=+7200 drain=86400"},
        {"all of it",
         RESERVATION("spec: {" AT_ONE "duration: 1d, nodes: 2, nodeSelector: {pool: a}, "
                     "topologyRequired: rack, namespaces: [x, z], drainBefore: 0}, "
                     "status: {nodes: [n1]}"),
         "w pool=a start=+3600 end=+90000 nodes=2 required=rack for=x for=z held=n1"},
        {"a label selector",
         RESERVATION("spec: {" AT_ONE "duration: 1h, nodeSelector: {matchLabels: {pool: b}}}"),
         "w pool=b start"},
        {"no start", RESERVATION("spec: {duration: 1h}"), "start is missing"},
        {"a bad duration", RESERVATION("spec: {" AT_ONE "duration: long}"),
         "Reservation w: spec.duration: \"long\""},
        {"no nodes", RESERVATION("spec: {" AT_ONE "duration: 1h, nodes: 0}"), "spec.nodes: 0 is"},
        {"a misspelt field", RESERVATION("spec: {" AT_ONE "duration: 1h, namespace: [x]}"),
         "spec.namespace: unknown field"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct stock stock = stock_open(STORE_LIVE);

        stock_load(&stock, rows[i].object);
        expect_part(rows[i].name, stock_window_text(&stock, map_get(&stock.cluster->windows, "w")),
                    rows[i].want);
        stock_delete(&stock, KIND_RESERVATION, "w");
        store_sync(stock.store);
        assert_int_equal(map_count(&stock.cluster->windows), 0);
        stock_close(&stock);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_limits_that_muster_enforces),
        cmocka_unit_test(test_limits_that_it_only_knows_of),
        cmocka_unit_test(test_a_pod_of_any_scheduler_ends_by_its_deadline_once_started),
        cmocka_unit_test(test_a_job_that_has_ended_keeps_its_gang),
        cmocka_unit_test(test_movable),
        cmocka_unit_test(test_reservations),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
