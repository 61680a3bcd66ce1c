/* Each guard, as the webhook refuses by it and as the store has gangs wait by it. */
#include "support/unit.h"

#include <string.h>

#include "admission/admission.h"
#include "api/config.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "base/yaml.h"
#include "support/stock.h"

#define CLASS(name, value)                                                                         \
    OBJECT("scheduling.k8s.io/v1", "PriorityClass") "metadata: {name: " name "}, value: " value "}"
#define CLASSES CLASS("high", "11") CLASS("highest", "12") CLASS("service", "1000000")
#define NAMESPACE(notes)                                                                           \
    OBJECT("v1", "Namespace") "metadata: {name: default, annotations: {" notes "}}}"
#define GROUP(notes, spec)                                                                         \
    VOLCANO_GROUP "metadata: {name: g, annotations: {" notes "}}, spec: {" spec "}}"
#define ALONE(notes, spec)                                                                         \
    POD "metadata: {name: g, annotations: {" notes "}}, spec: {" OURS ", " spec "}}"
#define MEMBER(name, notes, spec)                                                                  \
    POD "metadata: {name: " name ", labels: {muster.dev/gang: g}, "                                \
        "annotations: {muster.dev/min-members: 2, " notes "}}, spec: {" OURS ", " spec "}}"
#define BATCH(notes, spec)                                                                         \
    JOB "metadata: {name: g, annotations: {" notes "}}, spec: {template: {spec: {" OURS            \
        "}}, " spec "}}"
#define VOLCANO_JOB(spec)                                                                          \
    OBJECT("batch.volcano.sh/v1alpha1", "Job")                                                     \
    "metadata: {name: g}, spec: {tasks: [{name: w, "                                               \
    "replicas: 3, template: {spec: {" OURS "}}}], " spec "}}"

static struct stock stock_of(const char *config, const char *objects)
{
    struct stock stock = stock_open(STORE_LIVE);

    store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_ALL);
    stock_configure(&stock, config);
    assert_string_equal(stock_load(&stock, CLASSES), "");
    assert_string_equal(stock_load(&stock, objects), "");
    return stock;
}

static const struct json *parsed(const struct stock *stock, const char *yaml)
{
    struct error err;
    const struct json *object = yaml_parse(stock->arena, yaml, strlen(yaml), &err);

    assert_non_null(object);
    return object;
}

/* Returns the body of the answer. */
static const char *post(const struct stock *stock, const char *path, const char *body, int status)
{
    struct config config = config_default();
    struct admission_context context = {stock->store, &config, TAKE_OVER_ALL, "muster"};
    struct buffer out = {0};

    assert_int_equal(admission_answer(&context, path, body, strlen(body), &out), status);
    return buffer_finish(&out, stock->arena);
}

/* Returns the refusal of a creation, or with `before` of an update; else empty text. */
static const char *refusal_of(const struct stock *stock, const char *before, const char *after)
{
    const struct json *object = parsed(stock, after);
    const struct kind *kind = kind_find(json_string(json_get(object, "apiVersion")),
                                        json_string(json_get(object, "kind")));
    struct buffer body = {0};

    buffer_printf(&body,
                  "{\"apiVersion\":\"admission.k8s.io/v1\",\"request\":{\"uid\":\"u\","
                  "\"kind\":{\"group\":\"%s\",\"version\":\"%s\",\"kind\":\"%s\"},"
                  "\"namespace\":\"default\",\"operation\":\"%s\",\"object\":",
                  kind->group, kind->versions[0], kind->name, before ? "UPDATE" : "CREATE");
    json_print(&body, object);
    if (before) {
        buffer_add(&body, ",\"oldObject\":");
        json_print(&body, parsed(stock, before));
    }
    buffer_add(&body, "}}");

    const char *path = kind->id == KIND_NAMESPACE ? "/guard-namespaces" : "/guard-gangs";
    const struct json *answer =
        parsed(stock, post(stock, path, buffer_finish(&body, stock->arena), 200));
    const char *message = json_string(json_at(answer, "response.status.message"));

    assert_int_equal(json_is_true(json_at(answer, "response.allowed")), !message);
    return message ? message : "";
}

static const char *objection_to(const struct stock *stock, const char *name)
{
    const struct obstacle *obstacle = &stock_gang(stock, name)->facts.obstacle;

    return obstacle->reason == REASON_NOT_ALLOWED ? obstacle->message : "";
}

static const struct {
    const char *annotation, *config_key, *limit, *allowed, *refused, *offence;
} rules[] = {
    {"gangs", "access", "denied", ALONE("", ""), GROUP("", "minMember: 2"),
     "it is a gang of 2 pods"},
    {"gangs", "access", "denied", BATCH("", ""), MEMBER("p", "", ""), "it is a gang of 2 pods"},
    {"gangs", "access", "denied", BATCH("muster.dev/min-members: 1", "parallelism: 4"),
     BATCH("muster.dev/min-members: 1, muster.dev/segment-size: 4, muster.dev/segment-level: node",
           "parallelism: 4"),
     "its pods start 4 at a time"},
    {"gangs", "access", "denied", GROUP("", "subGroupPolicy: [{labelSelector: {}}]"),
     GROUP("", "subGroupPolicy: [{labelSelector: {}, subGroupSize: 3}]"),
     "its pods start 3 at a time"},
    {"max-gang-size", "maxSize", "2", GROUP("", "minMember: 2"), GROUP("", "minMember: 3"),
     "its size is 3 pods"},
    {"max-gang-size", "maxSize", "2", BATCH("", "parallelism: 2"),
     BATCH("muster.dev/min-members: 1", "parallelism: 3"), "its size is 3 pods"},
    {"max-gang-size", "maxSize", "2", GROUP("", ""), VOLCANO_JOB("minAvailable: 1"),
     "its size is 3 pods"},
    {"max-priority", "maxPriority", "11", GROUP("", "priorityClassName: high"),
     GROUP("", "priorityClassName: highest"), "its priority is 12"},
    {"max-priority", "maxPriority", "-1", ALONE("", "priority: -1"), ALONE("", ""),
     "its priority is 0"},
    {"non-preemptible", "nonPreemptible", "denied", ALONE("muster.dev/preemptible: true", ""),
     ALONE("muster.dev/preemptible: false", ""), "its muster.dev/preemptible is \"false\""},
    {"non-preemptible", "nonPreemptible", "denied", GROUP("", ""),
     GROUP("volcano.sh/preemptable: false", ""), "its volcano.sh/preemptable is \"false\""},
    {"non-preemptible", "nonPreemptible", "denied", GROUP("", "priorityClassName: highest"),
     GROUP("", "priorityClassName: service"),
     "its priority is 1000000, and from 1000000 up nothing is preempted"},
    {"queues", "queues", "a, ab", GROUP("", "queue: ab"), GROUP("", "queue: b"),
     "its queue is \"b\""},
    {"queues", "queues", "a", ALONE("scheduling.volcano.sh/queue-name: a", ""), ALONE("", ""),
     "its queue is \"default\""},
    {"max-time-limit", "maxTimeLimit", "1h", BATCH("muster.dev/time-limit: 1h", ""),
     BATCH("muster.dev/time-limit: 61m", ""), "its time limit is 1h1m"},
    {"max-time-limit", "maxTimeLimit", "1h", BATCH("", "activeDeadlineSeconds: 3600"),
     BATCH("", ""), "it has no time limit (give it muster.dev/time-limit)"},
};

static void check_rule(size_t row, bool of_namespace)
{
    struct arena *arena = arena_create();
    const char *key = of_namespace ? rules[row].annotation : rules[row].config_key;
    const char *limit = rules[row].limit;
    struct stock stock =
        of_namespace
            ? stock_of("", arena_printf(arena, NAMESPACE("muster.dev/%s: '%s'"), key, limit))
            : stock_of(arena_printf(arena, "gangs: {%s: '%s'}", key, limit), NAMESPACE(""));
    const char *want =
        arena_printf(arena, "%s, but %s%s %s is \"%s\"", rules[row].offence,
                     of_namespace ? "muster.dev/" : "gangs.", key,
                     of_namespace ? "on the Namespace" : "in Muster's config", limit);

    expect_text(want, refusal_of(&stock, NULL, rules[row].allowed), "");
    expect_part(want, refusal_of(&stock, NULL, rules[row].refused), want);
    stock_load(&stock, rules[row].refused);
    expect_text("without the webhook", objection_to(&stock, "g"), want);
    stock_close(&stock);
    arena_destroy(arena);
}

static void test_each_guard_of_a_namespace(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rules); i++)
        check_rule(i, true);
}

static void test_each_guard_of_the_config(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rules); i++)
        check_rule(i, false);
}

static void test_a_namespace_overrides_the_config(void **state)
{
    struct stock stock =
        stock_of("gangs: {access: denied, maxSize: 2, queues: [a, b]}",
                 NAMESPACE("muster.dev/gangs: allowed, muster.dev/max-gang-size: ''"));

    (void)state;
    assert_string_equal(refusal_of(&stock, NULL, GROUP("", "minMember: 99, queue: b")), "");
    expect_part("queues", refusal_of(&stock, NULL, GROUP("", "queue: c")), "gangs.queues");
    stock_close(&stock);
}

static void test_updates(void **state)
{
    static const struct {
        const char *name, *before, *after, *want;
    } rows[] = {
        {"a larger minimum", GROUP("", "minMember: 2"), GROUP("", "minMember: 3"), "its size is 3"},
        {"more parallelism", BATCH("muster.dev/time-limit: 1h", "parallelism: 2"),
         BATCH("muster.dev/time-limit: 1h", "parallelism: 3"), "its size is 3"},
        {"a higher class", GROUP("", ""), GROUP("", "priorityClassName: high"),
         "its priority is 11"},
        {"another queue", GROUP("", ""), GROUP("", "queue: b"), "its queue is \"b\""},
        {"immunity", MEMBER("p", "", ""), MEMBER("p", "muster.dev/preemptible: false", ""),
         "preemptible"},
        {"a longer limit", GROUP("muster.dev/time-limit: 1h", ""),
         GROUP("muster.dev/time-limit: 2h", ""), "its time limit is 2h"},
        {"no limit", GROUP("muster.dev/time-limit: 1h", ""), GROUP("", ""), "it has no time limit"},
        {"an empty limit", MEMBER("p", "muster.dev/time-limit: 1h", ""),
         MEMBER("p", "muster.dev/time-limit: ''", ""), "it has no time limit"},
        {"a later deadline", BATCH("", "activeDeadlineSeconds: 60"),
         BATCH("", "activeDeadlineSeconds: 3601"), "its time limit is 1h1s"},
        {"a guard of its own", GROUP("", "minMember: 2"),
         GROUP("muster.dev/max-gang-size: 9", "minMember: 3"),
         "max-gang-size on the Namespace is \"2\""},
        {"what was there before the guard may stay", GROUP("", "minMember: 5, queue: b"),
         GROUP("a: b", "minMember: 5, queue: b"), NULL},
        {"and shrink", GROUP("", "minMember: 5"), GROUP("", "minMember: 4"), NULL},
        {"but not grow", GROUP("", "minMember: 5"), GROUP("", "minMember: 6"), "its size is 6"},
        {"a finalizer can always be removed", GROUP("", ""),
         VOLCANO_GROUP
         "metadata: {name: g, deletionTimestamp: '2026-01-01T00:00:00Z'}, spec: {minMember: 9}}",
         NULL},
    };
    struct stock stock =
        stock_of("", NAMESPACE("muster.dev/max-gang-size: 2, muster.dev/max-priority: 10, "
                               "muster.dev/queues: default, muster.dev/non-preemptible: denied, "
                               "muster.dev/max-time-limit: 1h"));

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *refusal = refusal_of(&stock, rows[i].before, rows[i].after);

        if (rows[i].want)
            expect_part(rows[i].name, refusal, rows[i].want);
        else
            expect_text(rows[i].name, refusal, "");
    }
    stock_close(&stock);
}

static void test_pods_beyond_the_minimum_count(void **state)
{
    struct stock stock = stock_of("", NAMESPACE("muster.dev/max-gang-size: 2") MEMBER("a", "", "")
                                          MEMBER("b", "", ""));

    (void)state;
    assert_string_equal(objection_to(&stock, "g"), "");
    expect_part("webhook", refusal_of(&stock, NULL, MEMBER("c", "", "")), "its size is 3 pods");
    expect_part(
        "by a label",
        refusal_of(&stock, POD "metadata: {name: c}, spec: {" OURS "}}", MEMBER("c", "", "")),
        "its size is 3 pods");
    assert_string_equal(refusal_of(&stock, MEMBER("b", "", ""), MEMBER("b", "a: b", "")), "");
    stock_load(&stock, MEMBER("c", "", ""));
    expect_part("store", objection_to(&stock, "g"), "its size is 3 pods");
    stock_close(&stock);
}

static void test_other_schedulers_are_left_alone(void **state)
{
    struct stock stock =
        stock_of("", NAMESPACE("muster.dev/max-priority: 0, muster.dev/gangs: denied"));

    (void)state;
    assert_string_equal(
        refusal_of(&stock, NULL,
                   POD "metadata: {name: p}, spec: {schedulerName: other, priority: 9}}"),
        "");
    assert_string_equal(
        refusal_of(&stock, NULL,
                   JOB "metadata: {name: j}, spec: {parallelism: 9, template: {spec: {}}}}"),
        "");
    stock_close(&stock);
}

/* A gang that runs is not stopped by a guard, so it must not keep what it was refused. */
static void test_a_running_gang_gains_nothing(void **state)
{
    struct stock stock =
        stock_of("", NAMESPACE("muster.dev/max-priority: 5, muster.dev/max-time-limit: 1h, "
                               "muster.dev/non-preemptible: denied")
                         ALONE("muster.dev/preemptible: false",
                               "nodeName: n, priority: 9, activeDeadlineSeconds: 60"));
    const struct gang_facts *facts = &stock_gang(&stock, "g")->facts;

    (void)state;
    assert_int_equal(facts->priority, 5);
    assert_false(facts->manners.unpreemptible);
    assert_int_equal(facts->timing.limit, HOUR);
    stock_close(&stock);
}

#define KUEUE(kind) OBJECT("kueue.x-k8s.io/v1beta2", kind)
#define KUEUE_QUEUES(name, selector)                                                               \
    KUEUE("ClusterQueue")                                                                          \
    "metadata: {name: " name "}, spec: {" selector                                                 \
    "}}" KUEUE("LocalQueue") "metadata: {name: " name "}, spec: {clusterQueue: " name "}}"
#define QUEUED_POD(metadata) POD "metadata: {name: p, " metadata "}, spec: {" OURS "}}"
#define IN_QUEUE(name)                                                                             \
    "labels: {kueue.x-k8s.io/pod-group-name: g, kueue.x-k8s.io/queue-name: " name "}"
#define OF_ONE "annotations: {kueue.x-k8s.io/pod-group-total-count: 1"
#define WORKLOAD(spec, status)                                                                     \
    KUEUE("Workload")                                                                              \
    "metadata: {name: g}, spec: {podSets: [{count: 1, template: {spec: {" OURS "}}}], " spec       \
    "}, status: {" status "}}"

static void test_kueues_objects_gain_nothing(void **state)
{
    struct stock stock =
        stock_of("", NAMESPACE("muster.dev/max-priority: 5, muster.dev/queues: 'a,shut'")
                         KUEUE_QUEUES("a", "namespaceSelector: {}")
                             KUEUE_QUEUES("b", "namespaceSelector: {}") KUEUE_QUEUES("shut", "")
                                 QUEUED_POD(IN_QUEUE("a") ", " OF_ONE "}"));
    const struct gang_facts *facts = &stock_gang(&stock, "g")->facts;

    (void)state;
    expect_part("webhook",
                refusal_of(&stock, WORKLOAD("priority: 5", ""), WORKLOAD("priority: 6", "")),
                "its priority is 6");
    assert_string_equal(stock_load(&stock, WORKLOAD("priority: 6", "")), "");
    expect_part("a Workload's priority", objection_to(&stock, "g"), "its priority is 6");

    stock_load(&stock, WORKLOAD("", "admission: {clusterQueue: b}"));
    assert_int_equal(facts->obstacle.reason, REASON_NONE);
    expect_text("a forged admission", strchr(facts->queue_key, '/'), "/a");

    stock_load(&stock, WORKLOAD("", "admission: {clusterQueue: shut}")
                           QUEUED_POD(IN_QUEUE("shut") ", " OF_ONE "}"));
    expect_part("one past a selector", facts->obstacle.message, "namespaceSelector");

    stock_load(&stock,
               JOB "metadata: {name: j, labels: {kueue.x-k8s.io/queue-name: b}, "
                   "annotations: {kueue.x-k8s.io/queue-name: a}}, spec: {template: {spec: {" OURS
                   "}}}}");
    expect_part("an annotation for show", objection_to(&stock, "j"), "its queue is \"b\"");
    stock_close(&stock);
}

static void test_a_default_limit_meets_the_guard(void **state)
{
    struct stock stock =
        stock_of("", NAMESPACE("muster.dev/max-time-limit: 2h, muster.dev/default-time-limit: 1h"));

    (void)state;
    assert_string_equal(refusal_of(&stock, NULL, BATCH("", "")), "");
    stock_load(&stock, ALONE("muster.dev/default-time-limit: 9h", ""));
    expect_part("its own default", objection_to(&stock, "g"), "its time limit is 9h");
    stock_close(&stock);
}

static void test_a_limit_that_cannot_be_read(void **state)
{
    struct stock stock = stock_of("", NAMESPACE("muster.dev/max-gang-size: many") GROUP("", ""));

    (void)state;
    assert_int_equal(stock_gang(&stock, "g")->facts.obstacle.reason, REASON_INVALID);
    assert_string_equal(refusal_of(&stock, NULL, NAMESPACE("muster.dev/gangs: never")),
                        "muster.dev/gangs: \"never\" is not \"allowed\" or \"denied\"");
    assert_string_equal(refusal_of(&stock, NAMESPACE("muster.dev/gangs: never"),
                                   NAMESPACE("muster.dev/gangs: never, a: b")),
                        "");
    stock_close(&stock);
}

static void test_malformed_reviews(void **state)
{
    static const struct {
        const char *body, *want;
    } rows[] = {
        {"", "line 1"},
        {"{\"request\":", "line 1"},
        {"[]", "expected an AdmissionReview"},
        {"{\"apiVersion\":\"v1\",\"request\":{}}", "expected an AdmissionReview"},
        {"{\"apiVersion\":\"admission.k8s.io/v1\",\"request\":{}}", "uid is missing"},
        {"{\"apiVersion\":\"admission.k8s.io/"
         "v1\",\"request\":{\"uid\":\"u\",\"operation\":\"UPDATE\","
         "\"object\":{}}}",
         "it has no oldObject"},
        {"{\"apiVersion\":\"admission.k8s.io/"
         "v1\",\"request\":{\"uid\":\"u\",\"operation\":\"CREATE\","
         "\"object\":7}}",
         "request.object: expected a mapping"},
    };
    struct stock stock = stock_of("", NAMESPACE(""));

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_part(rows[i].body, post(&stock, "/guard-gangs", rows[i].body, 400), rows[i].want);
    expect_part("path", post(&stock, "/other", "{}", 404), "no hook");
    stock_close(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_guard_of_a_namespace),
        cmocka_unit_test(test_each_guard_of_the_config),
        cmocka_unit_test(test_a_namespace_overrides_the_config),
        cmocka_unit_test(test_updates),
        cmocka_unit_test(test_pods_beyond_the_minimum_count),
        cmocka_unit_test(test_other_schedulers_are_left_alone),
        cmocka_unit_test(test_a_running_gang_gains_nothing),
        cmocka_unit_test(test_kueues_objects_gain_nothing),
        cmocka_unit_test(test_a_default_limit_meets_the_guard),
        cmocka_unit_test(test_a_limit_that_cannot_be_read),
        cmocka_unit_test(test_malformed_reviews),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
