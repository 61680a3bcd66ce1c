/* What objects say of evictions: gangs' manners, budgets, and nodes that are ending. */
#include "support/unit.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "support/stock.h"

#define GROUP(notes, spec)                                                                         \
    VOLCANO_GROUP "metadata: {name: g, annotations: {" notes "}}, spec: {" spec "}}"
#define MEMBER(name, notes, spec)                                                                  \
    POD "metadata: {name: " name ", annotations: {scheduling.k8s.io/group-name: g, " notes "}}, "  \
        "spec: {" OURS ", " spec "}}"
#define MEEK_CLASS                                                                                 \
    OBJECT("scheduling.k8s.io/v1", "PriorityClass")                                                \
    "metadata: {name: meek}, value: 5, preemptionPolicy: Never}"
#define MEEK_DEFAULT                                                                               \
    OBJECT("scheduling.k8s.io/v1", "PriorityClass")                                                \
    "metadata: {name: usual}, value: 5, globalDefault: true, preemptionPolicy: Never}"
#define SAVED(minute) "muster.dev/last-checkpoint: '2026-01-15T12:" minute ":00Z'"

static int64_t minutes(int64_t time)
{
    return time ? (time - STOCK_NOW) / MINUTE : 0;
}

static void test_manners(void **state)
{
    static const struct {
        const char *name, *objects, *want;
    } cases[] = {
        {"none", GROUP("", "") MEMBER("p", "", ""), "grace=0 saved=0,0"},
        {"Volcano's word", GROUP("", "") MEMBER("p", "volcano.sh/preemptable: 'false'", ""),
         "unpreemptible grace=0 saved=0,0"},
        {"a pod's policy", GROUP("", "") MEMBER("p", "", "preemptionPolicy: Never"),
         "meek grace=0 saved=0,0"},
        {"a pod's class", MEEK_CLASS GROUP("", "") MEMBER("p", "", "priorityClassName: meek"),
         "meek grace=0 saved=0,0"},
        {"the group's class", MEEK_CLASS GROUP("", "priorityClassName: meek") MEMBER("p", "", ""),
         "meek grace=0 saved=0,0"},
        {"the default class", MEEK_DEFAULT GROUP("", "") MEMBER("p", "", ""),
         "meek grace=0 saved=0,0"},
        {"a pod that has its priority", MEEK_DEFAULT GROUP("", "") MEMBER("p", "", "priority: 1"),
         "grace=0 saved=0,0"},
        {"on the group",
         GROUP("muster.dev/checkpoint-grace: 5m, " SAVED("07"), "") MEMBER("p", "", ""),
         "grace=5 saved=7,0"},
        {"pods need not agree",
         GROUP("", "") MEMBER("p", SAVED("01"), "") MEMBER("q", SAVED("02"), ""),
         "grace=0 saved=0,1"},
        {"an answer that cannot be read",
         GROUP("", "") MEMBER("p", "muster.dev/last-checkpoint: soon", ""),
         "invalid grace=0 saved=0,0"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        expect_text(cases[i].name, stock_load(&stock, cases[i].objects), "");

        const struct gang_facts *gang = &stock_gang(&stock, "g")->facts;
        const struct pod *pod = store_find_pod(stock.store, "default", "p");

        expect_text(cases[i].name,
                    arena_printf(stock.arena, "%s%s%sgrace=%" PRId64 " saved=%" PRId64 ",%" PRId64,
                                 gang->obstacle.reason ? "invalid " : "",
                                 gang->manners.unpreemptible ? "unpreemptible " : "",
                                 gang->manners.meek ? "meek " : "", gang->manners.grace / MINUTE,
                                 minutes(gang->manners.checkpointed),
                                 minutes(pod->facts.checkpointed)),
                    cases[i].want);
        assert_int_equal(gang->warning_count, 0);
        stock_close(&stock);
    }
}

#define IGNORES "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}"
#define FAILS "{action: FailJob, onExitCodes: {operator: NotIn, values: [1]}}"

static void test_a_jobs_pod_goes_alone_only_if_that_costs_the_job_nothing(void **state)
{
    static const struct {
        const char *rules;
        bool inseparable;
    } cases[] = {
        {"", true}, {IGNORES, false}, {IGNORES "," FAILS, false}, {FAILS "," IGNORES, true}};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_LIVE);
        const char *objects = arena_printf(
            stock.arena,
            JOB
            "metadata: {name: j}, spec: {podFailurePolicy: {rules: [%s]}, template: {spec: {" OURS
            "}}}}" POD "metadata: {name: p, ownerReferences: [{apiVersion: batch/v1, kind: Job, "
            "name: j, controller: true}]}, spec: {" OURS "}}",
            cases[i].rules);

        expect_text(cases[i].rules, stock_load(&stock, objects), "");
        assert_int_equal(store_find_pod(stock.store, "default", "p")->facts.inseparable,
                         cases[i].inseparable);
        stock_close(&stock);
    }
}

#define BUDGET(metadata, spec, status)                                                             \
    OBJECT("policy/v1", "PodDisruptionBudget")                                                     \
    "metadata: {name: b, " metadata "}, spec: {selector: {matchLabels: {app: db}}, " spec "}, "    \
    "status: {" status "}}"
#define DB(name, spec)                                                                             \
    POD "metadata: {name: " name ", labels: {app: db}}, spec: {" OURS ", " spec "}}"
#define THREE_OF_FOUR                                                                              \
    DB("a", "nodeName: n") DB("b", "nodeName: n") DB("c", "nodeName: n") DB("d", "")

static void test_budgets(void **state)
{
    static const struct {
        const char *name, *objects;
        int allowed;
    } cases[] = {
        {"its status", BUDGET("generation: 2", "", "observedGeneration: 2, disruptionsAllowed: 5"),
         5},
        {"one that lags",
         BUDGET("generation: 3", "", "observedGeneration: 2, disruptionsAllowed: 5"), 0},
        {"a number to keep", BUDGET("", "minAvailable: 1", "") THREE_OF_FOUR, 2},
        {"a part to keep, rounded up", BUDGET("", "minAvailable: 30%", "") THREE_OF_FOUR, 1},
        {"a number to lose, of which one is lost",
         BUDGET("", "maxUnavailable: 2", "") THREE_OF_FOUR, 1},
        {"none to lose", BUDGET("", "maxUnavailable: 0", "") THREE_OF_FOUR, 0},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        expect_text(cases[i].name, stock_load(&stock, cases[i].objects), "");
        store_sync(stock.store);

        const struct disruption_budget *budget =
            map_get(map_get(&stock.cluster->budgets, "default"), "b");

        if (budget->facts.allowed != cases[i].allowed)
            fail_msg("%s: it allows %d", cases[i].name, budget->facts.allowed);
        stock_delete(&stock, KIND_BUDGET, "b");
        store_sync(stock.store);
        assert_int_equal(map_count(&stock.cluster->budgets), 0);
        stock_close(&stock);
    }
}

#define TAINTED(name, key)                                                                         \
    NODE "metadata: {name: " name "}, spec: {taints: [{key: " key ", effect: NoSchedule}]}}"

static void test_a_hint_is_no_end(void **state)
{
    struct stock stock = stock_open(STORE_PLAN);

    (void)state;
    stock_load(&stock, TAINTED("spot", "aws-node-termination-handler/spot-itn") TAINTED(
                           "hint", "aws-node-termination-handler/rebalance-recommendation"));
    assert_string_equal(cluster_find_node(stock.cluster, "spot")->facts.ending,
                        "aws-node-termination-handler/spot-itn");
    assert_null(cluster_find_node(stock.cluster, "hint")->facts.ending);
    stock_close(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_manners),
        cmocka_unit_test(test_a_jobs_pod_goes_alone_only_if_that_costs_the_job_nothing),
        cmocka_unit_test(test_budgets),
        cmocka_unit_test(test_a_hint_is_no_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
