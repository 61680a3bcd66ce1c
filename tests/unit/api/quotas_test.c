/* ResourceQuotas and LimitRanges, for pods that do not exist yet. */
#include "support/unit.h"

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "model/pod.h"
#include "support/stock.h"

#define QUOTA(spec) OBJECT("v1", "ResourceQuota") "metadata: {name: q}, spec: {" spec "}}"
#define RANGE(name, item)                                                                          \
    OBJECT("v1", "LimitRange") "metadata: {name: " name "}, spec: {limits: [{" item "}]}}"
#define SPEC(resources, rest)                                                                      \
    "spec: {schedulerName: muster, containers: [{resources: {" resources "}}], " rest "}"
#define CPU(amount) "requests: {cpu: " amount "}"
#define JOB_OF(metadata, size, spec)                                                               \
    JOB "metadata: {" metadata "}, spec: {parallelism: " size ", template: {" spec "}}}"
#define KUEUE(kind, spec)                                                                          \
    OBJECT("kueue.x-k8s.io/v1beta2", kind) "metadata: {name: default}, spec: {" spec "}}"
#define QUEUES                                                                                     \
    KUEUE("ClusterQueue", "namespaceSelector: {}") KUEUE("LocalQueue", "clusterQueue: default")
#define QUEUED(name, size, spec)                                                                   \
    JOB "metadata: {name: " name ", labels: {kueue.x-k8s.io/queue-name: default}}, "               \
        "spec: {suspend: true, parallelism: " size ", template: {" spec "}}}"
#define OTHER_POD(spec) POD "metadata: {name: other}, " spec "}"
#define MEMBER(name, spec)                                                                         \
    POD "metadata: {name: " name ", labels: {muster.dev/gang: g}, "                                \
        "annotations: {muster.dev/min-members: 3}}, " spec "}"
#define POD_OF(job, name)                                                                          \
    POD "metadata: {name: " name                                                                   \
        ", ownerReferences: [{apiVersion: batch/v1, kind: Job, name: " job                         \
        ", controller: true}]}, " SPEC(CPU("1"), "") "}"

struct row {
    const char *name, *objects, *want;
};

static struct stock stock_of(enum store_mode mode, const char *objects)
{
    struct stock stock = stock_open(mode);

    store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_ALL);
    assert_string_equal(stock_load(&stock, QUEUES), "");
    assert_string_equal(stock_load(&stock, objects), "");
    return stock;
}

static const char *absence_of(const struct stock *stock, const char *name)
{
    const char *absence = stock_gang(stock, name)->facts.absence;

    return absence ? absence : "";
}

static void check_absences(enum store_mode mode, const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stock stock = stock_of(mode, rows[i].objects);

        expect_text(rows[i].name, absence_of(&stock, "g"), rows[i].want);
        stock_close(&stock);
    }
}

static void test_what_a_quota_blocks(void **state)
{
    static const struct row rows[] = {
        {"an exact fit", QUOTA("hard: {cpu: 1500m}") JOB_OF("name: g", "3", SPEC(CPU("0.5"), "")),
         ""},
        {"other pods count",
         QUOTA("hard: {requests.cpu: 1500m}") JOB_OF("name: g", "3", SPEC(CPU("0.5"), ""))
             OTHER_POD(SPEC(CPU("1m"), "nodeName: n")),
         "its 3 missing pods would take 1500m requests.cpu, but the ResourceQuota q has 1499m of "
         "1500m left"},
        {"finished pods do not",
         QUOTA("hard: {pods: 3}") JOB_OF("name: g", "3", SPEC("", ""))
             OTHER_POD(SPEC("", "nodeName: n") ", status: {phase: Failed, reason: OutOfcpu}"),
         ""},
        {"nor do other namespaces",
         QUOTA("hard: {pods: 0}") JOB_OF("name: g, namespace: b", "3", SPEC("", "")), ""},
        {"a count of pods", QUOTA("hard: {count/pods: 2}") JOB_OF("name: g", "3", SPEC("", "")),
         "its 3 missing pods would take 3 count/pods, but the ResourceQuota q has 2 of 2 left"},
        {"no GPUs at all",
         QUOTA("hard: {requests.nvidia.com/gpu: 0}")
             JOB_OF("name: g", "1", SPEC("limits: {nvidia.com/gpu: 1}", "")),
         "its 1 missing pod would take 1 requests.nvidia.com/gpu, but the ResourceQuota q has 0 of "
         "0 left"},
        {"what it does not ask for may be overdrawn",
         QUOTA("hard: {requests.nvidia.com/gpu: 0, services: 0}")
             JOB_OF("name: g", "1", SPEC("", ""))
                 OTHER_POD(SPEC("limits: {nvidia.com/gpu: 1}", "nodeName: n")),
         ""},
        {"limits",
         QUOTA("hard: {limits.memory: 3Gi}")
             JOB_OF("name: g", "2", SPEC("requests: {memory: 1Gi}, limits: {memory: 2Gi}", "")),
         "its 2 missing pods would take 4Gi limits.memory, but the ResourceQuota q has 3Gi of 3Gi "
         "left"},
        {"a container without a limit",
         QUOTA("hard: {limits.cpu: 9}") JOB_OF("name: g", "1", SPEC(CPU("1"), "")),
         "the ResourceQuota q limits limits.cpu, which not every container sets"},
        {"one that a LimitRange gives a limit",
         QUOTA("hard: {limits.cpu: 9}") RANGE("r", "type: Container, default: {cpu: 5}")
             JOB_OF("name: g", "2", SPEC(CPU("1"), "")),
         "its 2 missing pods would take 10 limits.cpu, but the ResourceQuota q has 9 of 9 left"},
        {"only the minimum counts",
         QUOTA("hard: {pods: 2}")
             JOB_OF("name: g, annotations: {muster.dev/min-members: 2}", "5", SPEC("", "")),
         ""},
        {"a sum that overflows",
         QUOTA("hard: {memory: 7Ei}") JOB_OF("name: g", "4", SPEC("requests: {memory: 5Ei}", "")),
         "its 4 missing pods would take a boundless amount of memory, but the ResourceQuota q has "
         "7Ei of 7Ei left"},
    };

    (void)state;
    check_absences(STORE_LIVE, rows, ARRAY_LEN(rows));
    check_absences(STORE_PLAN, rows, ARRAY_LEN(rows));
}

static void test_scopes(void **state)
{
    static const struct {
        const char *scope, *within, *without;
    } rows[] = {
        {"scopes: [Terminating]", "activeDeadlineSeconds: 5", ""},
        {"scopes: [NotTerminating]", "", "activeDeadlineSeconds: 5"},
        {"scopes: [BestEffort]", "", "initContainers: [{resources: {limits: {cpu: 1}}}]"},
        {"scopes: [NotBestEffort]", "initContainers: [{resources: {limits: {cpu: 1}}}]", ""},
        {"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: "
         "[a]}]}",
         "priorityClassName: a", "priorityClassName: b"},
        {"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: NotIn, values: "
         "[a]}]}",
         "", "priorityClassName: a"},
        {"scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: Exists}]}",
         "priorityClassName: a", ""},
        {"scopes: [CrossNamespacePodAffinity]",
         "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
         "[{topologyKey: k, namespaces: [b]}]}}",
         "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
         "[{topologyKey: k}]}}"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct stock stock = stock_open(STORE_LIVE);

        stock_load(&stock,
                   arena_printf(stock.arena,
                                QUOTA("hard: {pods: 0}, %s") JOB_OF("name: in", "1", SPEC("", "%s"))
                                    JOB_OF("name: out", "1", SPEC("", "%s")),
                                rows[i].scope, rows[i].within, rows[i].without));
        expect_part(rows[i].scope, absence_of(&stock, "in"), "the ResourceQuota q has 0");
        expect_text(rows[i].scope, absence_of(&stock, "out"), "");
        stock_close(&stock);
    }
}

static void test_missing_pods_are_taken_to_be_like_the_others(void **state)
{
    struct stock stock =
        stock_of(STORE_LIVE, QUOTA("hard: {cpu: 5}") MEMBER("a", SPEC(CPU("2"), ""))
                                 MEMBER("b", SPEC(CPU("2"), "")));

    (void)state;
    assert_string_equal(stock_gangs_text(&stock),
                        "g min=3 absent(its 1 missing pod would take 2 cpu, but the ResourceQuota "
                        "q has 1 of 5 left) [a b]");
    stock_load(&stock, QUOTA("hard: {cpu: 6}"));
    assert_string_equal(stock_gangs_text(&stock), "g min=3 [a b]");
    stock_close(&stock);
}

static void test_two_gangs_are_not_let_in_on_one_quota(void **state)
{
    struct stock stock =
        stock_of(STORE_LIVE, QUOTA("hard: {cpu: 3}") QUEUED("a", "2", SPEC(CPU("1"), ""))
                                 QUEUED("b", "2", SPEC(CPU("1"), "")));

    (void)state;
    assert_string_equal(absence_of(&stock, "a"), "");
    assert_string_equal(stock_gang(&stock, "b")->facts.obstacle.message,
                        "its 2 missing pods would take 2 cpu, but the ResourceQuota q has 1 of 3 "
                        "left after the gangs ahead of it");

    /* One that has begun keeps its turn, whoever comes. */
    stock_load(&stock, POD_OF("a", "a-0") QUEUED("urgent", "2", SPEC(CPU("1"), "priority: 9")));
    assert_string_equal(absence_of(&stock, "a"), "");
    stock_delete(&stock, KIND_POD, "a-0");
    stock_delete(&stock, KIND_JOB, "a");
    stock_delete(&stock, KIND_JOB, "urgent");
    store_sync(stock.store);
    assert_string_equal(absence_of(&stock, "b"), "");
    stock_close(&stock);
}

/* In a cluster it already counts the pod that the watch is yet to show. */
static void test_only_a_plan_heeds_the_status(void **state)
{
    static const char objects[] =
        OBJECT("v1", "ResourceQuota") "metadata: {name: q}, spec: {hard: {cpu: 2}}, status: {used: "
                                      "{cpu: 1}}}" QUEUED("g", "2", SPEC(CPU("1"), ""));

    (void)state;
    check_absences(STORE_LIVE, &(struct row){"live", objects, ""}, 1);
    check_absences(
        STORE_PLAN,
        &(struct row){
            "plan", objects,
            "its 2 missing pods would take 2 cpu, but the ResourceQuota q has 1 of 2 left"},
        1);
}

static void test_defaults_count_for_pods_to_come(void **state)
{
    static const struct {
        const char *name, *ranges, *resources, *rest, *want;
    } rows[] = {
        {"a default request",
         RANGE("r", "type: Container, defaultRequest: {cpu: 250m}, default: {cpu: 1}"), "", "",
         "cpu=250 pods=1"},
        {"what stands in for it",
         RANGE("r", "type: Container, max: {cpu: 4}, min: {cpu: 1, memory: 1Gi}"), "", "",
         "cpu=4000 memory=1073741824 pods=1"},
        {"a limit comes first", RANGE("r", "type: Container, default: {cpu: 1}"),
         "limits: {cpu: 3}", "", "cpu=3000 pods=1"},
        {"so does a zero", RANGE("r", "type: Container, default: {cpu: 1}"), CPU("0"), "",
         "pods=1"},
        {"each container has them", RANGE("r", "type: Container, default: {cpu: 1}"), "",
         "initContainers: [{restartPolicy: Always}, {name: early}]", "cpu=2000 pods=1"},
        {"two ranges",
         RANGE("r", "type: Container, default: {cpu: 1}")
             RANGE("s", "type: Container, default: {cpu: 2}"),
         "", "", "cpu=2000 pods=1"},
        {"a range for whole pods", RANGE("r", "type: Pod, max: {cpu: 4}"), "", "", "pods=1"},
        {"a RuntimeClass",
         OBJECT("node.k8s.io/v1",
                "RuntimeClass") "metadata: {name: vm}, overhead: {podFixed: "
                                "{cpu: 1}}}" RANGE("r", "type: Container, default: {cpu: 1}"),
         "", "runtimeClassName: vm", "cpu=2000 pods=1"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        for (enum store_mode mode = 0; mode < 2; mode++) {
            struct stock stock = stock_of(mode, "");

            stock_load(&stock, arena_printf(stock.arena, QUEUED("g", "1", SPEC("%s", "%s")),
                                            rows[i].resources, rows[i].rest));
            stock_load(&stock, rows[i].ranges);

            const struct gang *gang = stock_gang(&stock, "g");
            const struct shape *shape = gang->pods.count
                                            ? ((struct pod *)gang->pods.items[0])->facts.shape
                                            : gang->facts.outline.sets[0].shape;

            expect_text(rows[i].name, stock_shape_text(&stock, shape), rows[i].want);
            stock_close(&stock);
        }
    }
}

static void test_pods_that_exist_get_no_defaults(void **state)
{
    struct stock stock =
        stock_of(STORE_PLAN, RANGE("r", "type: Container, default: {cpu: 1}") POD
                 "metadata: {name: old, creationTimestamp: '2026-01-01T00:00:00Z'}, " SPEC(
                     "", "") "}" POD "metadata: {name: new}, " SPEC("", "") "}");
    const struct pod *old = stock_gang(&stock, "old")->pods.items[0];
    const struct pod *new = stock_gang(&stock, "new")->pods.items[0];

    (void)state;
    assert_string_equal(stock_shape_text(&stock, old->facts.shape), "pods=1");
    assert_string_equal(stock_shape_text(&stock, new->facts.shape), "cpu=1000 pods=1");
    stock_close(&stock);
}

static void test_bad_input_is_named(void **state)
{
    static const struct row rows[] = {
        {"a quantity", QUOTA("hard: {limits.cpu: lots}"), "ResourceQuota default/q: spec.hard"},
        {"an operator", QUOTA("scopeSelector: {matchExpressions: [{scopeName: x, operator: Is}]}"),
         "spec.scopeSelector.matchExpressions[0].operator: \"Is\" is not"},
        {"a default", RANGE("r", "type: Container, default: {cpu: -1}"),
         "LimitRange default/r: spec.limits[0].default.cpu"},
        {"no type", RANGE("r", "default: {cpu: 1}"), "spec.limits[0]: type is missing"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        expect_part(rows[i].name, stock_load(&stock, rows[i].objects), rows[i].want);
        stock_close(&stock);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_a_quota_blocks),
        cmocka_unit_test(test_scopes),
        cmocka_unit_test(test_missing_pods_are_taken_to_be_like_the_others),
        cmocka_unit_test(test_two_gangs_are_not_let_in_on_one_quota),
        cmocka_unit_test(test_only_a_plan_heeds_the_status),
        cmocka_unit_test(test_defaults_count_for_pods_to_come),
        cmocka_unit_test(test_pods_that_exist_get_no_defaults),
        cmocka_unit_test(test_bad_input_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
