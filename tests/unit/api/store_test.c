/* What the store promises its drivers, apart from the order of events. */
#include "support/unit.h"

#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/timestamp.h"
#include "model/ledger.h"
#include "support/stock.h"

#define OF_JOB                                                                                     \
    "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: j, uid: ju, controller: true}]"
#define THE_JOB(notes, suspend)                                                                    \
    JOB "metadata: {name: j, uid: ju, annotations: {" notes "}}, spec: {suspend: " suspend         \
        ", template: {spec: {" OURS "}}}}"
#define JOB_POD(metadata, status)                                                                  \
    POD "metadata: {name: p, uid: pu, " OF_JOB ", " metadata "}, spec: {" OURS                     \
        ", nodeName: n}, status: {" status "}}"
#define BEATING(version)                                                                           \
    NODE "metadata: {name: n, resourceVersion: '" version                                          \
         "', labels: {topology.k8s.aws/network-node-layer-1: a, "                                  \
         "topology.k8s.aws/network-node-layer-2: b}}}" JOB_POD(                                    \
             "resourceVersion: '" version "'", "") THE_JOB("other: '" version "'", "false")

/* Stands in for the engine's look at the gangs that have changed. Returns how many had. */
static size_t take_changes(struct cluster *cluster)
{
    size_t count = cluster->changed_gangs.count;

    while (cluster->changed_gangs.count)
        ((struct gang *)list_pop(&cluster->changed_gangs))->changed = false;
    return count;
}

static void test_heartbeats_cause_no_work(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, BEATING("1"));

    uint64_t revisions = stock.cluster->node_revision + stock.cluster->ledger->revision;

    stock.cluster->watched = true;
    stock_load(&stock, BEATING("2"));
    stock.cluster->watched = false;
    assert_int_equal(take_changes(stock.cluster), 0);
    assert_int_equal(stock.cluster->node_revision + stock.cluster->ledger->revision, revisions);
    assert_string_equal(store_pod_ref(store_find_pod(stock.store, "default", "p")).version, "2");
    stock_close(&stock);
}

static void test_a_success_is_seen_though_the_pod_goes_before_the_sync(void **state)
{
    static const char succeeded[] = JOB_POD("", "phase: Succeeded");
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, THE_JOB("", "false") JOB_POD("", ""));
    stock.cluster->watched = true;
    assert_int_equal(store_load(stock.store, "f", succeeded, strlen(succeeded), NULL), 0);
    stock_delete(&stock, KIND_POD, "p");
    store_sync(stock.store);
    stock.cluster->watched = false;
    assert_int_equal(take_changes(stock.cluster), 1);
    assert_int_equal(stock_gang(&stock, "j")->departed.count, 1);
    stock_close(&stock);
}

static void test_a_suspended_job_keeps_its_gang(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);
    struct job_view view;

    (void)state;
    stock_load(&stock, THE_JOB("", "false") JOB_POD("", ""));

    const struct gang *gang = store_take_stale(stock.store);

    assert_string_equal(gang->facts.key, "job/default/j#ju");
    assert_null(store_take_stale(stock.store));

    struct object_ref owner = store_pod_job(stock.store, gang->pods.items[0]);

    assert_true(store_find_job(stock.store, &owner, &view));
    assert_int_equal(view.pods_gone_by, TIME_NEVER);
    assert_int_equal(store_suspended_count(stock.store), 0);

    stock_load(&stock, THE_JOB(ANNOTATION_SUSPENDED ": x", "true")
                           JOB_POD("deletionTimestamp: '2026-01-15T12:00:00Z'", ""));
    assert_int_equal(store_suspended_count(stock.store), 1);
    view = store_suspended_job(stock.store, 0);
    assert_true(view.suspended && view.suspended_by_muster && !view.finished);
    assert_int_equal(view.pods_gone_by, STOCK_NOW);

    stock_delete(&stock, KIND_POD, "p");
    store_sync(stock.store);
    assert_true(store_find_job(stock.store, &view.ref, &view));
    assert_int_equal(view.pods_gone_by, 0);
    assert_ptr_equal(store_take_stale(stock.store), gang);
    assert_string_equal(store_gang_ref(gang).uid, "ju");
    stock_close(&stock);
}

static void test_taking_over_adopts_pods_and_giving_back_only_counts_them(void **state)
{
    static const char *const names[] = {"muster"};
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, POD "metadata: {name: a}, spec: {schedulerName: volcano, nodeName: n}}" POD
                           "metadata: {name: b}, spec: {schedulerName: volcano}}");
    store_serve(stock.store, names, 1, TAKE_OVER_VOLCANO);
    store_sync(stock.store);
    assert_string_equal(stock_gangs_text(&stock), "a min=1 [a@n]; b min=1 [b]");
    store_serve(stock.store, names, 1, 0);
    store_sync(stock.store);
    assert_string_equal(stock_gangs_text(&stock), "");
    assert_false(store_find_pod(stock.store, "default", "a")->facts.evictable);
    assert_null(store_find_pod(stock.store, "default", "b"));
    stock_close(&stock);
}

static void test_a_bad_bound_pod_is_still_counted(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    expect_part("error",
                stock_load(&stock, POD "metadata: {name: p}, spec: {nodeName: n, containers: "
                                       "[{resources: {limits: {cpu: x, memory: 1Ki}}}]}}"),
                "limits.cpu");
    assert_string_equal(
        stock_shape_text(&stock, store_find_pod(stock.store, "default", "p")->hold->shape),
        "memory=1024 pods=1");
    stock_close(&stock);
}

static void test_programs_of_other_systems(void **state)
{
    static const struct {
        const char *image, *app;
        unsigned want;
    } cases[] = {
        {"volcanosh/vc-controller-manager", NULL, TAKE_OVER_VOLCANO},
        {"mirror:5000/renamed", "volcano-scheduler", TAKE_OVER_VOLCANO},
        {"registry.k8s.io/kueue/kueue@sha256:0", NULL, TAKE_OVER_KUEUE},
        {"registry.k8s.io/scheduler-plugins/kube-scheduler:v0.30", NULL, TAKE_OVER_COSCHEDULING},
        {"registry.k8s.io/kube-scheduler:v1.34", NULL, 0},
        {"registry.k8s.io/kueue/kueueviz", NULL, 0},
        {"kueue:5000/train", NULL, 0},
    };
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_int_equal(take_over_of_program(cases[i].image, cases[i].app), cases[i].want);
    stock_load(&stock,
               POD "metadata: {name: k, namespace: s}, spec: {containers: [{image: kueue}]}}");
    assert_string_equal(store_rival_pod(stock.store, TAKE_OVER_KUEUE), "s/k");
    assert_null(store_rival_pod(stock.store, TAKE_OVER_VOLCANO));
    stock_load(&stock, POD "metadata: {name: k, namespace: s}, status: {phase: Failed}}");
    assert_null(store_rival_pod(stock.store, TAKE_OVER_KUEUE));
    assert_int_equal(store_count(stock.store, &kinds[KIND_POD]), 0);
    stock_close(&stock);
}

static void test_files_as_people_type_them(void **state)
{
    struct stock stock = stock_open(STORE_PLAN);

    (void)state;
    stock_load(&stock, POD "metadata: {name: z}, spec: {containers: []}}" POD
                           "metadata: {generateName: a-, creationTimestamp: null}, spec: "
                           "{containers: []}}" OBJECT("v1", "Service") "spec: {ports: []}}" OBJECT(
                               "apps/v1", "Deployment") "spec: {template: {spec: {containers: "
                                                        "[{}]}}}}" OBJECT("v1", "Service") "}");
    assert_int_equal(stock_gang(&stock, "z")->facts.created, STOCK_NOW);
    assert_true(stock_gang(&stock, "z")->facts.sequence <
                stock_gang(&stock, "a-2")->facts.sequence);

    const struct list *skipped = store_skipped(stock.store);
    const struct skipped_kind *services = skipped->items[0];
    const struct skipped_kind *deployments = skipped->items[1];

    assert_int_equal(skipped->count, 2);
    assert_true(services->count == 2 && !services->holds_pods);
    assert_true(strcmp(deployments->api_version, "apps/v1") == 0 && deployments->holds_pods);
    expect_text(
        "JSON",
        stock_load(&stock,
                   "{\"apiVersion\": \"v1\", \"kind\": \"Node\", \"metadata\": {\"name\": \"n\"},\n"
                   "\"spec\": {\"taints\": [\n{\"key\": \"a\", \"effect\": "
                   "\"NoSchedule\"},\n{\"key\": \"b\"}]}}"),
        "f.yaml: line 4: Node n: spec.taints[1]: effect is missing");
    expect_text("no name", stock_load(&stock, NODE "}"),
                "f.yaml: line 2: Node: metadata.name is missing");
    expect_text("case", stock_load(&stock, OBJECT("v1", "node") "}"),
                "f.yaml: line 2: kind: \"node\" must be spelled Node");
    expect_part("template", stock_load(&stock, NODE "metadata: {name: 'n-${ID}'}}"),
                "unrendered template");
    stock_close(&stock);
}

static void test_the_table_of_kinds(void **state)
{
    struct buffer path = {0};

    (void)state;
    for (size_t id = 0; id < KIND_COUNT; id++) {
        const struct kind *kind = &kinds[id];

        buffer_clear(&path);
        kind_write_api_version(&path, kind);
        assert_int_equal(kind->id, id);
        assert_ptr_equal(kind_find(buffer_text(&path), kind->name), kind);
        assert_true(!kind->watched || (kind->type && (kind->rights[0].verbs & VERB_WATCH)));
    }
    assert_null(kind_find("batch.example.com/v1", "Job"));
    buffer_free(&path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_heartbeats_cause_no_work),
        cmocka_unit_test(test_a_success_is_seen_though_the_pod_goes_before_the_sync),
        cmocka_unit_test(test_a_suspended_job_keeps_its_gang),
        cmocka_unit_test(test_taking_over_adopts_pods_and_giving_back_only_counts_them),
        cmocka_unit_test(test_a_bad_bound_pod_is_still_counted),
        cmocka_unit_test(test_programs_of_other_systems),
        cmocka_unit_test(test_files_as_people_type_them),
        cmocka_unit_test(test_the_table_of_kinds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
