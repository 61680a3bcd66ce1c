/* What the hooks that stand in for Volcano's refuse, warn of and fill in. */
#include "support/unit.h"

#include <string.h>

#include "admission/volcano.h"
#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/yaml.h"
#include "support/stock.h"

#define TEMPLATE "template: {spec: {containers: [{name: c, image: i}]}}"
#define TASK(name, more) "{name: " name ", replicas: 2, " TEMPLATE ", " more "}"
#define JOB_OF(tasks, more) "{metadata: {name: j}, spec: {tasks: [" tasks "], " more "}}"
#define JOB_WITH(more) JOB_OF(TASK("w", ""), more)
#define POLICIES(list) JOB_WITH("policies: [" list "]")
#define QUEUE(name, spec) "{metadata: {name: " name "}, spec: {" spec "}}"
#define STORED_QUEUE(name, rest)                                                                   \
    OBJECT("scheduling.volcano.sh/v1beta1", "Queue") "metadata: {name: " name "}, " rest "}"
#define QUEUES                                                                                     \
    STORED_QUEUE("shut", "status: {state: Closed}")                                                \
    STORED_QUEUE("org", "spec: {deserved: {cpu: 10}, capability: {cpu: 20}}")                      \
    STORED_QUEUE("team", "spec: {parent: org, deserved: {cpu: 6}}")

struct row {
    const char *before, *after; /* Either may be NULL. */
    const char *want;           /* The refusal, else the first warning, else the patch. */
};

static const struct json *parsed(struct arena *arena, const char *yaml)
{
    struct error err;

    return yaml ? yaml_parse(arena, yaml, strlen(yaml), &err) : NULL;
}

static void check_rows(const struct hook *hook, const struct row *rows, size_t count)
{
    struct stock stock = stock_open(STORE_LIVE);
    struct admission_context context = {.store = stock.store};

    assert_string_equal(stock_load(&stock, QUEUES), "");
    for (size_t i = 0; i < count; i++) {
        struct review review = {
            .context = &context,
            .arena = arena_create(),
            .object = parsed(stock.arena, rows[i].after),
            .old_object = parsed(stock.arena, rows[i].before),
        };
        struct verdict verdict = {.review = &review};

        hook->judge(&review, &verdict);

        const char *got =
            verdict.warnings.count
                ? arena_printf(stock.arena, "warning: %s", (const char *)verdict.warnings.items[0])
                : buffer_text(&verdict.patch);

        expect_text(rows[i].after ? rows[i].after : rows[i].before,
                    verdict.refusal ? verdict.refusal : got, rows[i].want);
        list_free(&verdict.warnings);
        buffer_free(&verdict.patch);
        map_clear(&verdict.made, NULL);
        arena_destroy(review.arena);
    }
    stock_close(&stock);
}

static void test_a_jobs_defaults(void **state)
{
    static const struct row rows[] = {
        {NULL,
         JOB_OF("{replicas: 4, partitionPolicy: {totalPartitions: 2, partitionSize: 2, "
                "minPartitions: 1}, template: {spec: {hostNetwork: true}}}",
                "plugins: {mpi: []}, maxRetry: 0"),
         "{\"op\":\"add\",\"path\":\"/spec\",\"value\":{\"tasks\":[{\"replicas\":4,"
         "\"partitionPolicy\":{\"totalPartitions\":2,\"partitionSize\":2,\"minPartitions\":1},"
         "\"name\":\"default0\",\"minAvailable\":2,\"maxRetry\":3,\"template\":{\"spec\":{"
         "\"hostNetwork\":true,\"dnsPolicy\":\"ClusterFirstWithHostNet\"}}}],\"queue\":\"default\","
         "\"schedulerName\":\"volcano\",\"maxRetry\":3,\"minAvailable\":2,\"plugins\":{\"mpi\":[],"
         "\"svc\":[],\"ssh\":[]}}}"},
    };

    (void)state;
    check_rows(&volcano_job_defaults_hook, rows, ARRAY_LEN(rows));
}

static void test_new_jobs(void **state)
{
    static const struct row rows[] = {
        {NULL, JOB_WITH("queue: team"), ""},
        {NULL, JOB_OF("", ""), "spec.tasks has no task with replicas"},
        {NULL, JOB_OF(TASK("w", "") "," TASK("w", ""), ""),
         "spec.tasks[1]: another task is called \"w\" too"},
        {NULL, JOB_WITH("minAvailable: 3"), "spec.minAvailable is 3, but its tasks have 2 pods"},
        {NULL, JOB_OF(TASK("W", ""), ""),
         "a task is called \"W\": use small letters, digits and '-'"},
        {NULL, JOB_OF("{name: w, replicas: 1, template: {spec: {containers: [{name: c}]}}}", ""),
         "task w: containers[0] needs an image"},
        {NULL,
         JOB_OF(TASK("a", "dependsOn: {name: [b]}") "," TASK("b", "dependsOn: {name: [a]}"), ""),
         "task a depends on itself, through dependsOn"},
        {NULL, JOB_OF(TASK("a", "dependsOn: {name: [c]}"), ""),
         "task a depends on \"c\", which is no task"},
        {NULL, JOB_OF(TASK("a", "partitionPolicy: {totalPartitions: 2, partitionSize: 2}"), ""),
         "task a: replicas is 2, and must be totalPartitions (2) times partitionSize (2)"},
        {NULL, JOB_WITH("networkTopology: {highestTierAllowed: 1, highestTierName: a}"),
         "it gives both a highest tier and a tier's name"},
        {NULL, JOB_WITH("plugins: {mpi: []}"),
         "spec.plugins.mpi: it has no master task \"master\""},
        {NULL, JOB_WITH("plugins: {ssh: [--ssh-port=x]}"),
         "spec.plugins.ssh: --ssh-port takes a port, from 1 to 65535"},
        {NULL, JOB_WITH("plugins: {ssh: [--private-key=secret]}"),
         "warning: spec.plugins.ssh: \"--private-key\" is not an argument that it has"},
        {NULL, JOB_WITH("volumes: [{mountPath: /a}]"),
         "spec.volumes[0] needs volumeClaimName or volumeClaim"},
        {NULL, JOB_WITH("volumes: [{mountPath: /a, volumeClaimName: a, volumeClaim: {}}]"),
         "spec.volumes[0] has both volumeClaimName and volumeClaim"},
        {NULL, JOB_WITH("queue: nope"), "spec.queue: there is no Queue \"nope\""},
        {NULL, JOB_WITH("queue: shut"), "spec.queue: the Queue shut is closed"},
        {NULL, JOB_WITH("queue: org"),
         "spec.queue: the Queue org is above others; name one of those"},
        {NULL, POLICIES("{action: AbortJob}"),
         "spec.policies[0]: give either events or an exitCode"},
        {NULL, POLICIES("{exitCode: 0, action: AbortJob}"),
         "spec.policies[0]: an exitCode of 0 is no failure"},
        {NULL, POLICIES("{event: OutOfSync, action: AbortJob}"),
         "spec.policies[0]: \"OutOfSync\" is not an event that a policy may name"},
        {NULL, POLICIES("{event: PodFailed, action: SyncJob}"),
         "spec.policies[0]: \"SyncJob\" is not an action that a policy may take"},
        {NULL,
         POLICIES("{event: PodFailed, action: AbortJob}, {events: [PodFailed], action: AbortJob}"),
         "spec.policies[1]: an earlier policy has the same event"},
        {NULL, POLICIES("{events: ['*', PodFailed], action: AbortJob}"),
         "spec.policies[0]: the event \"*\" cannot stand beside another"},
        {NULL, POLICIES("{event: PodPending, action: AbortJob}"),
         "warning: spec.policies[0]: PodPending has no effect without a timeout"},
    };

    (void)state;
    check_rows(&volcano_job_rules_hook, rows, ARRAY_LEN(rows));
}

static void test_changes_to_a_job(void **state)
{
#define ONLY                                                                                       \
    " cannot be changed; only minAvailable, priorityClassName and each task's replicas and "       \
    "minAvailable can"
    static const struct row rows[] = {
        {JOB_WITH("queue: shut"), JOB_OF("{name: w, replicas: 5, " TEMPLATE "}", "queue: shut"),
         ""},
        {JOB_OF(TASK("w", "maxRetry: 3"), "schedulerName: volcano"), JOB_WITH("policies: []"), ""},
        {JOB_WITH("volumes: [{mountPath: /a, volumeClaimName: a, volumeClaim: {}}]"),
         JOB_WITH("volumes: [{mountPath: /a, volumeClaim: {}}]"), ""},
        {JOB_WITH("plugins: {nope: []}"), JOB_WITH(""), ""},
        {JOB_WITH(""), JOB_WITH("minAvailable: 3"),
         "spec.minAvailable is 3, but its tasks have 2 pods"},
        {JOB_WITH(""), JOB_WITH("queue: team"), "spec.queue" ONLY},
        {JOB_WITH(""), JOB_WITH("plugins: {env: []}"), "spec.plugins" ONLY},
        {JOB_WITH(""),
         JOB_OF("{name: w, replicas: 2, template: {spec: {containers: [{name: c, image: x}]}}}",
                ""),
         "spec.tasks[].template.spec.containers[].image" ONLY},
    };

    (void)state;
    check_rows(&volcano_job_rules_hook, rows, ARRAY_LEN(rows));
}

static void test_pod_groups(void **state)
{
    static const struct row rows[] = {
        {NULL, QUEUE("g", "queue: default"), ""},
        {NULL, QUEUE("g", "queue: shut"), "spec.queue: the Queue shut is closed"},
    };

    (void)state;
    check_rows(&volcano_group_rules_hook, rows, ARRAY_LEN(rows));
}

static void test_queues(void **state)
{
    static const struct row defaults[] = {
        {NULL, QUEUE("q", "reclaimable: false"),
         "{\"op\":\"add\",\"path\":\"/spec/weight\",\"value\":1}"},
    };
    static const struct row rows[] = {
        {NULL, QUEUE("q", "parent: org, deserved: {cpu: 4}"), ""},
        {QUEUE("team", ""), QUEUE("team", "parent: org, deserved: {cpu: 10}"), ""},
        {NULL, QUEUE("q", "parent: org, deserved: {cpu: 5}"),
         "cpu: the children of org would together have a higher deserved than it"},
        {QUEUE("org", ""), QUEUE("org", "deserved: {cpu: 5}"),
         "cpu: the children of org would together have a higher deserved than it"},
        {NULL, QUEUE("q", "parent: team, capability: {cpu: 21}"),
         "cpu: its capability is higher than that of org, above it"},
        {NULL, QUEUE("q", "deserved: {cpu: 2}, guarantee: {resource: {cpu: 3}}"),
         "cpu: guarantee must be at most deserved, and both at most capability"},
        {NULL, QUEUE("q", "parent: nope"), "spec.parent: there is no Queue \"nope\""},
        {QUEUE("org", ""), QUEUE("org", "parent: team"),
         "spec.parent: the Queue would be above itself"},
        {QUEUE("team", ""), NULL, ""},
        {QUEUE("org", ""), NULL, "the Queue org is the parent of team; delete that first"},
        {QUEUE("default", ""), NULL, "the Queue default cannot be deleted"},
    };

    (void)state;
    check_rows(&volcano_queue_defaults_hook, defaults, ARRAY_LEN(defaults));
    check_rows(&volcano_queue_rules_hook, rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_jobs_defaults),  cmocka_unit_test(test_new_jobs),
        cmocka_unit_test(test_changes_to_a_job), cmocka_unit_test(test_pod_groups),
        cmocka_unit_test(test_queues),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
