/* From Volcano's Queues to the model's, and from gangs to their queues. */
#include "support/unit.h"

#include <inttypes.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "support/stock.h"

#define QUEUE_OBJECT OBJECT("scheduling.volcano.sh/v1beta1", "Queue")
#define QUEUE(name, spec) QUEUE_OBJECT "metadata: {name: " name "}, spec: {" spec "}}"
#define GROUP(spec) VOLCANO_GROUP "metadata: {name: g}, spec: {" spec "}}"
#define MEMBER                                                                                     \
    POD "metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}}, spec: {" OURS "}}"
#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

static const char *queue_text(const struct stock *stock, const char *key)
{
    const struct queue_facts *facts = map_get(&stock->cluster->queues, key);
    struct buffer out = {0};

    if (!facts)
        return "none";
    buffer_printf(&out, "%s under %s weight=%" PRId64 " priority=%d idle=%" PRId64 "%s%s%s",
                  facts->title, facts->parent ? facts->parent : "nothing", facts->weight,
                  facts->priority, facts->idle_cap, facts->strict ? " strict" : "",
                  facts->reclaimable ? "" : " unreclaimable",
                  facts->state == QUEUE_CLOSED ? " closed" : "");
    for (const struct quota *one = facts->quotas; one < facts->quotas + facts->quota_count; one++) {
        buffer_printf(&out, " %s=%" PRId64 "/%" PRId64 "/%" PRId64, one->resource, one->guarantee,
                      one->deserved, one->ceiling);
    }
    buffer_printf(&out, "; %s", facts->problem ? facts->problem : "usable");
    return buffer_finish(&out, stock->arena);
}

static void test_fields(void **state)
{
    static const struct {
        const char *name, *objects, *key, *want;
    } cases[] = {
        {"nothing said", QUEUE("a", ""), "a",
         "queue a under nothing weight=1000 priority=0 idle=-1; usable"},
        {"all said",
         QUEUE_OBJECT "metadata: {name: a, annotations: {muster.dev/max-idle-gpus: '16'}}, spec: "
                      "{parent: org, weight: 3, priority: 2, dequeueStrategy: fifo, "
                      "reclaimable: false}}",
         "a", "under org weight=3000 priority=2 idle=16 strict unreclaimable;"},
        {"amounts, of which zero is one",
         QUEUE("a", "capability: {gpu: 0, cpu: 4}, deserved: {cpu: 2}, "
                    "guarantee: {resource: {cpu: 500m, memory: 1Ki}}"),
         "a", " gpu=-1/-1/0 cpu=500/2000/4000 memory=1024/-1/-1;"},
        {"closing", QUEUE_OBJECT "metadata: {name: a}, status: {state: Closing}}", "a", " closed;"},
        {"a state that Muster wrote", QUEUE_OBJECT "metadata: {name: a}, status: {state: Unknown}}",
         "a", "idle=-1; usable"},
        {"a root that is only named", QUEUE("a", "parent: root"), "a", "under nothing"},
        {"a root that exists", QUEUE("a", "") QUEUE("root", ""), "a", "under root"},
        {"the default under it", QUEUE("root", ""), "default", "queue default under root"},
        {"the root as Volcano keeps it",
         QUEUE("root", "reclaimable: false, deserved: {cpu: 1}, capability: {cpu: 2}"), "root",
         "idle=-1 cpu=-1/-1/2000;"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        expect_text(cases[i].name, stock_load(&stock, cases[i].objects), "");
        expect_part(cases[i].name, queue_text(&stock, cases[i].key), cases[i].want);
        stock_close(&stock);
    }
}

static void test_a_fault_is_refused_in_a_file_and_is_the_queues_problem_in_a_cluster(void **state)
{
    struct stock stock = stock_open(STORE_PLAN);

    (void)state;
    expect_part("plan", stock_load(&stock, QUEUE("a", "capability: {cpu: lots}")),
                "Queue a: spec.capability.cpu: \"lots\"");
    stock_close(&stock);
    stock = stock_open(STORE_LIVE);
    stock_load(&stock, QUEUE("a", "capability: {cpu: lots}"));
    store_sync(stock.store);
    expect_part("live", queue_text(&stock, "a"), "; Queue a: spec.capability.cpu: \"lots\"");
    stock_close(&stock);
}

static void test_the_root_comes_and_goes(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, QUEUE("a", "") QUEUE("default", "weight: 2"));
    stock_load(&stock, QUEUE("root", ""));
    expect_part("come", queue_text(&stock, "a"), "under root");
    stock_delete(&stock, KIND_VOLCANO_QUEUE, "default");
    store_sync(stock.store);
    expect_part("no default", queue_text(&stock, "default"), "under root weight=1000");
    stock_delete(&stock, KIND_VOLCANO_QUEUE, "root");
    store_sync(stock.store);
    expect_part("gone", queue_text(&stock, "a"), "under nothing");
    assert_int_equal(map_count(&stock.cluster->queues), 1);
    stock_close(&stock);
}

static void test_a_missing_queue_stops_a_gang_only_where_muster_keeps_the_queues(void **state)
{
    static const struct {
        const char *name, *queues;
        unsigned take_over;
        bool no_api;
        const char *key, *warning;
    } cases[] = {
        {"taken over", "", TAKE_OVER_VOLCANO, false, "a", ""},
        {"no API", "", TAKE_OVER_VOLCANO, true, "", "lacks Volcano's CRD for the Queue \"a\""},
        {"not taken over", "", 0, false, "", "there is no Queue \"a\""},
        {"not taken over, but there", QUEUE("a", ""), 0, false, "a", ""},
        {"a field without effect", QUEUE("a", "parent: b") QUEUE("b", "type: kube"), 0, false, "a",
         "spec.type of its queue b is not honoured"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_LIVE);

        stock_load(&stock, GROUP("queue: a") MEMBER);
        store_serve(stock.store, (const char *[]){"muster"}, 1, cases[i].take_over);
        store_set_absent(stock.store, &kinds[KIND_VOLCANO_QUEUE], cases[i].no_api);
        store_sync(stock.store);
        stock_load(&stock, cases[i].queues);

        const struct gang_facts *gang = &stock_gang(&stock, "g")->facts;

        expect_text(cases[i].name, gang->queue_key ? gang->queue_key : "", cases[i].key);
        expect_part(cases[i].name, gang->warning_count ? gang->warnings[0] : "", cases[i].warning);
        assert_int_equal(gang->warning_count, *cases[i].warning != 0);
        stock_close(&stock);
    }
}

static void test_a_gang_is_in_the_queue_of_its_spec(void **state)
{
#define TASKS "tasks: [{replicas: 1, template: {spec: {" OURS "}}}]"
#define VOLCANO_JOB OBJECT("batch.volcano.sh/v1alpha1", "Job")
#define NOTED(name) "metadata: {name: g, annotations: {scheduling.volcano.sh/queue-name: " name "}}"
    static const struct {
        const char *objects, *queue, *warning;
    } cases[] = {
        {VOLCANO_GROUP NOTED("b") ", spec: {queue: a}}" MEMBER, "a",
         "scheduling.volcano.sh/queue-name has no effect, since spec.queue is \"a\""},
        {VOLCANO_GROUP NOTED("a") ", spec: {queue: a}}" MEMBER, "a", ""},
        {VOLCANO_JOB NOTED("b") ", spec: {" TASKS "}}", "default",
         "scheduling.volcano.sh/queue-name has no effect, since spec.queue is \"default\""},
        {VOLCANO_JOB "metadata: {name: g, labels: {kueue.x-k8s.io/queue-name: b}}, "
                     "spec: {queue: a, " TASKS "}}",
         "a", "kueue.x-k8s.io/queue-name has no effect, since spec.queue is \"a\""},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        stock_load(&stock, QUEUE("a", "") QUEUE("b", ""));
        assert_string_equal(stock_load(&stock, cases[i].objects), "");

        const struct gang_facts *gang = &stock_gang(&stock, "g")->facts;

        assert_string_equal(gang->queue, cases[i].queue);
        assert_string_equal(gang->warning_count ? gang->warnings[0] : "", cases[i].warning);
        stock_close(&stock);
    }
}

static const char *member_shape(const struct stock *stock)
{
    return stock_shape_text(stock, store_find_pod(stock->store, "default", "p")->facts.shape);
}

static void test_node_groups_follow_the_nearest_queue_that_has_any(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, GROUP("queue: a") MEMBER QUEUE("a", "parent: org"));
    stock_load(&stock, QUEUE("org", "affinity: {nodeGroupAffinity: {" REQUIRED ": [x, z]}}"));
    expect_part("inherited", member_shape(&stock), "volcano.sh/nodegroup-name in (x,z)");
    stock_load(&stock, QUEUE("a", "affinity: {nodeGroupAntiAffinity: {" REQUIRED ": [x, w]}}"));
    expect_part("its own", member_shape(&stock), "volcano.sh/nodegroup-name notin (x,w)");
    stock_load(&stock, QUEUE("a", ""));
    expect_text("none", member_shape(&stock), "pods=1");
    stock_close(&stock);
}

static const char *outline_text(const struct stock *stock)
{
    const struct gang_outline *outline = &stock_gang(stock, "g")->facts.outline;
    struct buffer out = {0};

    for (size_t i = 0; i < outline->set_count; i++) {
        const struct amounts *requests = &outline->sets[i].shape->requests;

        buffer_printf(&out, "%d of", outline->sets[i].count);
        for (size_t at = 0; at < requests->count; at++)
            buffer_printf(&out, " %s=%" PRId64, requests->items[at].resource,
                          requests->items[at].value);
        buffer_add(&out, "; ");
    }
    buffer_add(&out, outline->let_in ? "let in" : "");
    return buffer_finish(&out, stock->arena);
}

#define IN_PHASE(phase)                                                                            \
    VOLCANO_GROUP "metadata: {name: g}, spec: {minResources: {cpu: 1}}, status: {phase: " phase "}}"

static void test_outlines(void **state)
{
    static const struct {
        const char *name, *objects, *want;
    } cases[] = {
        {"even", GROUP("minMember: 2, minResources: {nvidia.com/gpu: 16, cpu: 3}"),
         "2 of cpu=1500 nvidia.com/gpu=8 pods=1; "},
        {"uneven", GROUP("minMember: 3, minResources: {nvidia.com/gpu: 16}"),
         "2 of nvidia.com/gpu=5 pods=1; 1 of nvidia.com/gpu=6 pods=1; "},
        {"as Volcano's controller sums",
         GROUP("minMember: 0, minResources: {cpu: 1, requests.cpu: 1, count/pods: 1, pods: 5}"),
         "1 of cpu=1000 pods=1; "},
        {"nothing to go by", GROUP("minMember: 2"), ""},
        {"let in already", IN_PHASE("Inqueue"), "1 of cpu=1000 pods=1; let in"},
        {"over", IN_PHASE("Completed"), ""},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        expect_text(cases[i].name, stock_load(&stock, cases[i].objects), "");
        expect_text(cases[i].name, outline_text(&stock), cases[i].want);
        stock_close(&stock);
    }
}

static void test_a_tenant_cannot_let_a_group_in_by_its_status(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_VOLCANO);
    stock_load(&stock, IN_PHASE("Inqueue"));
    expect_text("live", outline_text(&stock), "1 of cpu=1000 pods=1; ");
    stock_close(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fields),
        cmocka_unit_test(test_a_fault_is_refused_in_a_file_and_is_the_queues_problem_in_a_cluster),
        cmocka_unit_test(test_the_root_comes_and_goes),
        cmocka_unit_test(test_a_missing_queue_stops_a_gang_only_where_muster_keeps_the_queues),
        cmocka_unit_test(test_a_gang_is_in_the_queue_of_its_spec),
        cmocka_unit_test(test_node_groups_follow_the_nearest_queue_that_has_any),
        cmocka_unit_test(test_outlines),
        cmocka_unit_test(test_a_tenant_cannot_let_a_group_in_by_its_status),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
