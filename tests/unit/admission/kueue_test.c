/* The hooks that stand in for Kueue's. */
#include "support/unit.h"

#include <string.h>

#include "admission/kueue.h"
#include "api/config.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "support/stock.h"

#define KEY "kueue.x-k8s.io/"
#define IN_LINE "labels: {" KEY "queue-name: q}"
#define TEMPLATE "template: {spec: {containers: []}}"
#define BATCH(metadata, spec)                                                                      \
    JOB "metadata: {name: j, " metadata "}, spec: {" TEMPLATE ", " spec "}}"
#define LONE(metadata) POD "metadata: {name: p, " metadata "}, spec: {containers: []}}"
#define QUEUE(version, spec)                                                                       \
    OBJECT(KEY version, "ClusterQueue") "metadata: {name: c}, spec: {" spec "}}"
#define DEFAULT_QUEUE                                                                              \
    OBJECT(KEY "v1beta2", "LocalQueue") "metadata: {name: default}, spec: {clusterQueue: c}}"
#define JOB_SET(metadata)                                                                          \
    OBJECT("jobset.x-k8s.io/v1alpha2", "JobSet")                                                   \
    "metadata: {name: s, uid: s, " metadata "}, "                                                  \
    "spec: {replicatedJobs: [{name: a, template: {spec: {" TEMPLATE "}}}]}}"
#define RAY_GUEST(metadata)                                                                        \
    OBJECT("ray.io/v1", "RayJob")                                                                  \
    "metadata: {name: j, " metadata "}, spec: {clusterSelector: {ray.io/cluster: c}}}"
#define UNDER(api_version, kind, name)                                                             \
    "ownerReferences: [{apiVersion: " api_version ", kind: " kind ", name: " name                  \
    ", controller: true}]"

struct row {
    const char *name;
    const struct hook *hook;
    const char *stored, *before, *after;
    const char *want; /* The refusal, a warning, or each step of the patch as "POINTER=VALUE ". */
};

static const struct json *parsed(struct arena *arena, const char *yaml)
{
    struct error err;

    return yaml ? yaml_parse(arena, yaml, strlen(yaml), &err) : NULL;
}

static const char *verdict_text(struct arena *arena, const struct verdict *verdict)
{
    const struct json *steps =
        parsed(arena, arena_printf(arena, "[%s]", buffer_text(&verdict->patch)));
    struct buffer out = {0};

    if (verdict->refusal || verdict->warnings.count)
        return verdict->refusal ? verdict->refusal : verdict->warnings.items[0];
    for (const struct json *step = json_first(steps); step; step = json_next(step)) {
        const struct json *value = json_get(step, "value");

        if (json_type(value) >= JSON_ARRAY && !json_first(value))
            continue;
        buffer_printf(&out, "%s=", json_string(json_get(step, "path")));
        json_print(&out, value);
        buffer_add(&out, " ");
    }
    return buffer_finish(&out, arena);
}

static const char *ask(struct stock *stock, const struct row *row)
{
    struct arena *arena = arena_create();
    struct config config = config_default();
    struct admission_context context = {stock->store, &config, TAKE_OVER_ALL, "muster"};
    const struct json *object = parsed(arena, row->after);
    const char *api_version = json_string(json_get(object, "apiVersion"));
    const char *slash = strchr(api_version, '/');
    struct review review = {
        .context = &context,
        .arena = arena,
        .operation = row->before ? OPERATION_UPDATE : OPERATION_CREATE,
        .version = slash ? slash + 1 : api_version,
        .kind = kind_find(api_version, json_string(json_get(object, "kind"))),
        .namespace = "default",
        .object = object,
        .old_object = parsed(arena, row->before),
    };
    struct verdict verdict = {.review = &review};

    row->hook->judge(&review, &verdict);

    const char *text = arena_strdup(stock->arena, verdict_text(arena, &verdict));

    buffer_free(&verdict.patch);
    list_free(&verdict.warnings);
    map_clear(&verdict.made, NULL);
    arena_destroy(arena);
    return text;
}

static void check_rows(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct stock stock = stock_open(STORE_LIVE);

        store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_ALL);
        assert_string_equal(stock_load(&stock, row->stored), "");
        if (row->hook->mutates || !*row->want)
            expect_text(row->name, ask(&stock, row), row->want);
        else
            expect_part(row->name, ask(&stock, row), row->want);
        stock_close(&stock);
    }
}

static void test_jobs_are_suspended_and_pods_gated(void **state)
{
    static const struct row rows[] = {
        {"a Job", &kueue_job_hook, "", NULL, BATCH(IN_LINE, ""),
         "/spec/template/spec/schedulerName=\"muster\" /spec/suspend=true "},
        {"a scheduler of its own", &kueue_job_hook, "", NULL,
         JOB "metadata: {name: j, " IN_LINE
             "}, spec: {template: {spec: {schedulerName: volcano}}}}",
         "/spec/suspend=true "},
        {"a flag that is nested", &kueue_job_hook, "", NULL,
         OBJECT("kubeflow.org/v1",
                "PyTorchJob") "metadata: {name: j, " IN_LINE
                              "}, spec: {pytorchReplicaSpecs: {Worker: {" TEMPLATE "}}}}",
         "/spec/pytorchReplicaSpecs/Worker/template/spec/schedulerName=\"muster\" "
         "/spec/runPolicy/suspend=true "},
        {"a kind with no flag", &kueue_job_hook, "", NULL,
         OBJECT("leaderworkerset.x-k8s.io/v1",
                "LeaderWorkerSet") "metadata: {name: j, " IN_LINE "}, "
                                   "spec: {leaderWorkerTemplate: {leaderTemplate: {spec: {" OURS
                                   "}}, workerTemplate: {spec: {" OURS "}}}}}",
         "/spec/leaderWorkerTemplate/leaderTemplate/metadata/labels/"
         "kueue.x-k8s.io~1queue-name=\"q\" "
         "/spec/leaderWorkerTemplate/workerTemplate/metadata/labels/"
         "kueue.x-k8s.io~1queue-name=\"q\" "},
        {"a leader with no template", &kueue_job_hook, "", NULL,
         OBJECT("leaderworkerset.x-k8s.io/v1",
                "LeaderWorkerSet") "metadata: {name: j, " IN_LINE "}, "
                                   "spec: {leaderWorkerTemplate: {size: 2, workerTemplate: {spec: "
                                   "{" OURS "}}}}}",
         "/spec/leaderWorkerTemplate/workerTemplate/metadata/labels/"
         "kueue.x-k8s.io~1queue-name=\"q\" "
         "/spec/leaderWorkerTemplate/workerTemplate/metadata/annotations/"
         "kueue.x-k8s.io~1role-hash=\"main\" "},
        {"a child", &kueue_job_hook, "", NULL,
         BATCH(IN_LINE ", " UNDER("jobset.x-k8s.io/v1alpha2", "JobSet", "s"), ""),
         "/spec/template/spec/schedulerName=\"muster\" "},
        {"a RayJob on another's cluster", &kueue_job_hook, "", NULL, RAY_GUEST(IN_LINE), ""},
        {"the same, with no queue", &kueue_default_hook, DEFAULT_QUEUE, NULL, RAY_GUEST(""), ""},
        {"no queue", &kueue_default_hook, "", NULL, BATCH("", ""), ""},
        {"the default queue", &kueue_default_hook, DEFAULT_QUEUE, NULL, BATCH("", ""),
         "/metadata/labels/kueue.x-k8s.io~1queue-name=\"default\" "
         "/spec/template/spec/schedulerName=\"muster\" /spec/suspend=true "},
        {"a child of a queued job", &kueue_default_hook, JOB_SET(IN_LINE), NULL,
         BATCH(UNDER("jobset.x-k8s.io/v1alpha2", "JobSet", "s"), ""),
         "/spec/template/spec/schedulerName=\"muster\" "},
        {"a child of another", &kueue_default_hook, DEFAULT_QUEUE JOB_SET(""), NULL,
         BATCH(UNDER("jobset.x-k8s.io/v1alpha2", "JobSet", "s"), ""), ""},
        {"a pod", &kueue_pod_hook, "", NULL, LONE(IN_LINE),
         "/spec/schedulerName=\"muster\" /metadata/labels/kueue.x-k8s.io~1managed=\"true\" "
         "/spec/schedulingGates/-={\"name\":\"kueue.x-k8s.io/admission\"} "},
        {"a pod of a queued job", &kueue_pod_hook, BATCH(IN_LINE, ""), NULL,
         LONE(IN_LINE ", " UNDER("batch/v1", "Job", "j")), "/spec/schedulerName=\"muster\" "},
        {"a Deployment", &kueue_apps_hook, "", NULL,
         OBJECT("apps/v1", "Deployment") "metadata: {" IN_LINE "}, spec: {" TEMPLATE "}}",
         "/spec/template/metadata/labels/kueue.x-k8s.io~1queue-name=\"q\" "},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_a_cohort_reads_the_same_in_both_versions(void **state)
{
    static const struct row rows[] = {
        {"made in v1beta1", &kueue_cohort_hook, "", NULL, QUEUE("v1beta1", "cohort: a"),
         "/spec/cohortName=\"a\" "},
        {"made in v1beta2", &kueue_cohort_hook, "", NULL, QUEUE("v1beta2", "cohortName: a"),
         "/spec/cohort=\"a\" "},
        {"made with the other spelling", &kueue_cohort_hook, "", NULL,
         QUEUE("v1beta2", "cohort: a"), "/spec/cohortName=\"a\" "},
        {"changed", &kueue_cohort_hook, "", QUEUE("v1beta1", "cohort: a, cohortName: a"),
         QUEUE("v1beta1", "cohort: b, cohortName: a"), "/spec/cohortName=\"b\" "},
        {"changed in the other spelling", &kueue_cohort_hook, "",
         QUEUE("v1beta2", "cohort: a, cohortName: a"), QUEUE("v1beta2", "cohort: b, cohortName: a"),
         "/spec/cohortName=\"b\" "},
        {"left", &kueue_cohort_hook, "", QUEUE("v1beta2", "cohort: a, cohortName: a"),
         QUEUE("v1beta2", "cohort: a"), "/spec/cohort=null "},
        {"replaced whole", &kueue_cohort_hook, "", QUEUE("v1beta2", "cohort: a, cohortName: a"),
         QUEUE("v1beta2", "cohortName: a"), "/spec/cohort=\"a\" "},
        {"at odds", &kueue_cohort_hook, "", NULL, QUEUE("v1beta2", "cohort: a, cohortName: b"), ""},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_what_is_refused(void **state)
{
    static const struct row rows[] = {
        {"nothing wrong", &kueue_job_rules_hook, "", NULL, BATCH(IN_LINE, ""), ""},
        {"a RayJob on another's cluster", &kueue_job_rules_hook, "", NULL, RAY_GUEST(IN_LINE), ""},
        {"no name", &kueue_job_rules_hook, "", NULL, BATCH("labels: {" KEY "queue-name: Q_1}", ""),
         "\"Q_1\" is not the name"},
        {"no time", &kueue_job_rules_hook, "", NULL,
         BATCH("labels: {" KEY "queue-name: q, " KEY "max-exec-time-seconds: 1h}", ""),
         "max-exec-time-seconds: \"1h\" is not a whole number"},
        {"too high a minimum", &kueue_job_rules_hook, "", NULL,
         BATCH(IN_LINE ", annotations: {" KEY "job-min-parallelism: '3'}", "parallelism: 2"),
         "is 3, and it runs only 2"},
        {"two topologies", &kueue_job_rules_hook, "", NULL,
         LONE(IN_LINE ", annotations: {" KEY "podset-required-topology: a, " KEY
                      "podset-preferred-topology: a}"),
         "exclude each other"},
        {"a group with no size", &kueue_job_rules_hook, "", NULL,
         LONE("labels: {" KEY "queue-name: q, " KEY "pod-group-name: g}"),
         "needs the annotation " KEY "pod-group-total-count"},
        {"out of its queue while it runs", &kueue_job_rules_hook, "", BATCH(IN_LINE, ""),
         BATCH("", ""), "only while the Job is suspended"},
        {"out of its queue while it waits", &kueue_job_rules_hook, "",
         BATCH(IN_LINE, "suspend: true"), BATCH("", "suspend: true"), ""},
        {"a bad queue", &kueue_object_rules_hook, "", NULL, QUEUE("v1beta2", "stopPolicy: Now"),
         "spec.stopPolicy: "},
        {"a bad queue that stays so", &kueue_object_rules_hook, "",
         QUEUE("v1beta2", "stopPolicy: Now"), QUEUE("v1beta2", "stopPolicy: Now"), ""},
        {"what is not honoured", &kueue_object_rules_hook, "", NULL,
         QUEUE("v1beta2", "concurrentAdmissionPolicy: {}"),
         "spec.concurrentAdmissionPolicy of ClusterQueue c is not honoured"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_jobs_are_suspended_and_pods_gated),
        cmocka_unit_test(test_a_cohort_reads_the_same_in_both_versions),
        cmocka_unit_test(test_what_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
