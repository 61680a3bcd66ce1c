/* DRA devices, from manifests to a round's plan. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/engine.h"
#include "engine/explain/span.h"
#include "model/devices/grant.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"
#include "support/machines.h"
#include "support/stock.h"

#define REQUEST(name, class, more)                                                                 \
    "{name: " name ", exactly: {deviceClassName: " class ", " more "}}"
#define GPUS(count) "requests: [" REQUEST("g", "gpu", "count: " #count) "]"
#define GPUS_AND_NICS(gpus, nics)                                                                  \
    "requests: [" REQUEST("n", "nic", "count: " #nics) ", " REQUEST("g", "gpu", "count: " #gpus) "]"
#define ONE(class, more) "requests: [" REQUEST("g", class, more) "]"
#define SAME_ROOT ", constraints: [{matchAttribute: resource.kubernetes.io/pcieRoot}]"
#define LARGE_OR_TWO                                                                               \
    "requests: [{name: g, firstAvailable: [{name: a, deviceClassName: gpu, " LARGE                 \
    "}, {name: b, deviceClassName: gpu, count: 2}]}]"
#define REQUIRED(level) "muster.dev/topology-required: " level

#define SLICE(name, fields)                                                                        \
    DRA("ResourceSlice") "metadata: {name: " name "}, spec: {driver: gpu.nvidia.com, " fields "}}"
#define POOL(generation, count)                                                                    \
    "nodeName: n0, pool: {name: p, generation: " #generation ", resourceSliceCount: " #count "}, "
#define DEVICE(name, type, more)                                                                   \
    "{name: " name ", attributes: {type: {string: " type "}}, " more "}, "
#define EATS(amount) "consumesCounters: [{counterSet: s, counters: {c: {value: " #amount "}}}]"

#define CLAIM(name, devices, status)                                                               \
    DRA("ResourceClaim")                                                                           \
    "metadata: {name: " name "}, spec: {devices: {" devices "}}, status: {" status "}}"
#define HAS(pool, device, more)                                                                    \
    "allocation: {devices: {results: [{request: g, driver: gpu.nvidia.com, pool: " pool            \
    ", device: " device "}]}, " more "}"
#define ON_N1                                                                                      \
    "nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, "        \
    "values: [n1]}]}]}"
#define USER(metadata, claim, more)                                                                \
    POD "metadata: {" metadata "}, spec: {" OURS ", " more                                         \
        "resourceClaims: [{name: c, resourceClaimName: " claim "}]}}"
#define MEMBER(name)                                                                               \
    "name: " name ", labels: {muster.dev/gang: job}, annotations: {muster.dev/min-members: '2'}"

struct row {
    const char *name;
    struct machine machines[3]; /* Called n0, n1 and n2. */
    struct claimant job;        /* Called job. */
    const char *others;
    const char *want; /* Part of what describe() says of the gang "job". */
};

/* "n0 gpu-0 gpu-1, n1 gpu-0 in rack", or "Decision Reason: message". */
static const char *describe(struct stock *stock, struct engine *engine, struct gang *gang)
{
    struct explanation said = engine_explain(engine, gang, stock->arena);
    struct list pods = {
        arena_copy(stock->arena, gang->pods.items, gang->pods.count, sizeof(void *)),
        .count = gang->pods.count};
    struct buffer text = {0};

    if (said.decision != DECISION_ADMIT) {
        return arena_printf(stock->arena, "%s %s: %s", decision_name(said.decision),
                            reason_name(said.reason), said.message);
    }
    list_sort(&pods, pod_compare_rank);
    for (size_t i = 0; i < pods.count; i++) {
        const struct hold *hold = ((const struct pod *)pods.items[i])->hold;
        struct list ids = {0};

        buffer_printf(&text, "%s%s", i ? ", " : "", hold->node->name);
        hold_list_devices(hold, &ids);
        for (size_t j = 0; j < ids.count; j++)
            buffer_printf(&text, " %s", device_name_in(ids.items[j]));
        list_free(&ids);
    }

    struct span span = span_measure(stock->cluster, gang, stock->arena);

    buffer_printf(&text, " in %s", span_within(&span));
    return buffer_finish(&text, stock->arena);
}

static void check_row(const struct row *row)
{
    static const char *const names[] = {"n0", "n1", "n2"};
    struct stock stock = stock_open(STORE_PLAN);
    struct settings settings = settings_default();
    struct claimant job = row->job;
    struct buffer yaml = {0};

    buffer_add(&yaml, DEVICE_CLASSES);
    for (size_t i = 0; i < ARRAY_LEN(names) && row->machines[i].roots; i++) {
        struct machine machine = row->machines[i];

        machine.name = names[i];
        machine_write(&yaml, machine);
    }
    buffer_add(&yaml, row->others ? row->others : "");
    job.name = "job";
    claimant_write(&yaml, job);

    const char *error = stock_load(&stock, buffer_finish(&yaml, stock.arena));
    struct engine *engine = engine_create(stock.cluster, &settings, true);

    engine_round(engine, STOCK_NOW);
    expect_part(row->name, *error ? error : describe(&stock, engine, stock_gang(&stock, "job")),
                row->want);
    engine_destroy(engine);
    stock_close(&stock);
}

static void check_rows(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_row(&rows[i]);
}

static void test_the_choice_inside_a_node(void **state)
{
    static const struct row rows[] = {
        {"one root", {{.roots = "1232"}}, {.pods = 1, GPUS(2)}, .want = "n0 gpu-1 gpu-3 in pcie"},
        {"a group before a root",
         {{.roots = "1112", "aabb", .taken = "x---"}},
         {.pods = 1, GPUS(2)},
         .want = "n0 gpu-2 gpu-3 in nvlink"},
        {"one GPU leaves pairs whole",
         {{.roots = "1111", "aabb", .taken = "--x-"}},
         {.pods = 1, GPUS(1)},
         .want = "n0 gpu-3 in"},
        {"each pod in a pair",
         {{.roots = "1111", "abab"}},
         {.pods = 2, GPUS(2)},
         .want = "n0 gpu-0 gpu-2, n0 gpu-1 gpu-3 in pcie"},
        {"a NIC on the GPU's root",
         {{.roots = "12", .taken = "x-", .nics = "12"}},
         {.pods = 1, GPUS_AND_NICS(1, 1)},
         .want = "n0 gpu-1 nic-1 in"},
        {"a NIC elsewhere if it must",
         {{.roots = "1", .nics = "2"}},
         {.pods = 1, GPUS_AND_NICS(1, 1)},
         .want = "n0 gpu-0 nic-0 in"},
        {"many NICs, evenly",
         {{.roots = "12345678",
           "aaaaaaaa",
           .taken = "xxxxx---",
           .nics = "11112222333344445555666677778888"}},
         {.pods = 1, GPUS_AND_NICS(2, 4)},
         .want = "n0 gpu-5 gpu-6 nic-20 nic-24 nic-21 nic-25 in"},
        {"a constraint",
         {{.roots = "1", .nics = "2"}, {.roots = "12", .nics = "2"}},
         {.pods = 1, GPUS_AND_NICS(1, 1) SAME_ROOT},
         .want = "n1 gpu-1 nic-0 in"},
        {"all",
         {{.roots = "11", .taken = "x-"}, {.roots = "111"}},
         {.pods = 1, ONE("gpu", "allocationMode: All")},
         .want = "n1 gpu-0 gpu-1 gpu-2 in"},
        {"the first option, on a looser node",
         {{.roots = "11"}, {.roots = "111", .large = "--L"}},
         {.pods = 1, LARGE_OR_TWO},
         .want = "n1 gpu-2 in"},
        {"the second option",
         {{.roots = "111", .large = "L--"}},
         {.pods = 2, LARGE_OR_TWO},
         .want = "n0 gpu-0, n0 gpu-1 gpu-2 in"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_levels_inside_a_node(void **state)
{
    static const struct row rows[] = {
        {"links before a tight fit",
         {{.roots = "1111", "aabb"}, {.roots = "111111", "aaaaaa"}},
         {.pods = 1, GPUS(4)},
         .want = "n1 gpu-0 gpu-1 gpu-2 gpu-3 in nvlink"},
        {"the fewest groups",
         {{.roots = "1111", "abcd"}, {.roots = "111111", "aabbcc"}},
         {.pods = 1, GPUS(4)},
         .want = "n1 gpu-0 gpu-1 gpu-2 gpu-3 in pcie"},
        {"but not at the price of a rack",
         {{.roots = "11", "ab", .rack = "a"},
          {.roots = "11", "aa", .rack = "a"},
          {.roots = "11", "aa", .rack = "b"}},
         {.pods = 2, GPUS(2)},
         .want = "n0 gpu-0 gpu-1, n1 gpu-0 gpu-1 in rack"},
        {"required",
         {{.roots = "1111", "aabb", .taken = "x--x"}},
         {.pods = 1, GPUS(2), .annotations = REQUIRED("nvlink")},
         .want =
             "Wait Fragmented: no node has room for its 1 pod, at 2 nvidia.com/gpu each, with 2 "
             "devices of the class gpu, all in one NVLink group"},
        {"required of all pods",
         {{.roots = "1111", "aabb"}},
         {.pods = 3, GPUS(1), .annotations = REQUIRED("nvlink")},
         .want = "Wait NeverFits"},
        {"a required root outranks a group",
         {{.roots = "122", "aab"}},
         {.pods = 2, GPUS(1), .annotations = REQUIRED("pcie")},
         .want = "n0 gpu-1, n0 gpu-2 in pcie"},
        {"a preferred root",
         {{.roots = "12"}, {.roots = "122"}},
         {.pods = 1, GPUS(2), .annotations = "muster.dev/topology-preferred: pcie"},
         .want = "n1 gpu-1 gpu-2 in pcie"},
        {"patience",
         {{.roots = "1111", "aabb", .taken = "x--x"}},
         {.pods = 1,
          GPUS(2),
          .annotations = "muster.dev/topology-preferred: nvlink, muster.dev/topology-patience: 1h"},
         .want = "Wait WaitingForTopology"},
        {"segments of one pod",
         {{.roots = "1111", "aabc"}, {.roots = "111", "aaa"}},
         {.pods = 2,
          GPUS(2),
          .annotations = "muster.dev/segment-level: nvlink, muster.dev/segment-size: '1'"},
         .want = "n0 gpu-0 gpu-1, n1 gpu-0 gpu-1 in cluster"},
        {"no spread",
         {{.roots = "1"}},
         {.pods = 1, GPUS(1), .annotations = "muster.dev/spread: pcie"},
         .want = "Invalid: the spread level \"pcie\" lies inside a node"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_the_device_plugin(void **state)
{
    static const struct row rows[] = {
        {"the node by its links",
         {{.roots = "1111", "aabb", .plugin = true},
          {.roots = "11111111", "aaaaaaaa", .plugin = true}},
         {.pods = 1, .plugin_gpus = 4},
         .want = "n1 in nvlink"},
        {"else the tightest",
         {{.roots = "11111111", "aaaaaaaa", .plugin = true},
          {.roots = "1111", "aabb", .plugin = true}},
         {.pods = 1, .plugin_gpus = 2},
         .want = "n1 in node"},
        {"a pair that may be broken is none",
         {{.roots = "1111", "aabb", .plugin = true}},
         {.pods = 1, .plugin_gpus = 2, .annotations = REQUIRED("nvlink")},
         POD "metadata: {name: x}, spec: {nodeName: n0, containers: [{resources: {limits: "
             "{nvidia.com/gpu: 2}}}]}}",
         "Wait Fragmented"},
        {"it cannot have DRA's GPUs",
         {{.roots = "11"}},
         {.pods = 1, .plugin_gpus = 1},
         .want = "Wait NeverFits"},
        {"but NICs and channels beside its own",
         {{.roots = "11", .plugin = true}, {.roots = "111", .nics = "-", .plugin = true}},
         {.pods = 1, ONE("nic", ""), .plugin_gpus = 2},
         .want = "n1 nic-0 in node"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_shared_and_allocated_claims(void **state)
{
    static const struct row rows[] = {
        {"allocated",
         {{.roots = "1"}, {.roots = "11"}},
         .others = CLAIM("c", GPUS(1), HAS("n1", "gpu-1", ON_N1)) USER("name: job", "c", ""),
         .want = "n1 gpu-1 in"},
        {"shared in a gang",
         {{.roots = "1"}, {.roots = "1"}},
         .others = CLAIM("c", GPUS(1), "") USER(MEMBER("a"), "c", "") USER(MEMBER("b"), "c", ""),
         .want = "n0 gpu-0, n0 gpu-0 in"},
        {"shared with an older gang",
         {{.roots = "11"}, {.roots = "1"}},
         .others = CLAIM("c", GPUS(1), "") USER("name: z", "c", "") USER("name: job", "c", ""),
         .want = "n1 gpu-0 in"},
        {"shared with a running pod",
         {{.roots = "1"}, {.roots = "1"}},
         .others = CLAIM("c", GPUS(1), HAS("n1", "gpu-0", ON_N1))
             USER("name: z", "c", "nodeName: n1, ") USER("name: job", "c", ""),
         .want = "n1 gpu-0 in"},
        {"shared by a Job's pods",
         {{.roots = "1"}},
         .others = CLAIM("c", GPUS(1), "") JOB
         "metadata: {name: job}, spec: {parallelism: 2, template: {spec: {" OURS
         ", resourceClaims: [{name: c, resourceClaimName: c}]}}}}",
         .want = "n0 gpu-0, n0 gpu-0 in"},
        {"missing",
         {{.roots = "1"}},
         .others = USER("name: job", "c", ""),
         .want = "WaitingForPods: pod job needs the ResourceClaim c, which does not exist"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_slices(void **state)
{
    static const struct row rows[] = {
        {"the newest generation",
         {{.roots = ""}},
         {.pods = 1, GPUS(1)},
         SLICE("a", POOL(1, 1) "devices: [" DEVICE("old", "gpu", "") "]")
             SLICE("b", POOL(2, 1) "devices: [" DEVICE("new", "gpu", "") "]"),
         "n0 new in"},
        {"an incomplete pool",
         {{.roots = ""}},
         {.pods = 1, GPUS(1)},
         SLICE("a", POOL(1, 2) "devices: [" DEVICE("g", "gpu", "") "]"),
         "on node n0, the pool gpu.nvidia.com/p is left out: it has 1 ResourceSlice, and should "
         "have 2"},
        {"which harms no other node",
         {{.roots = ""}, {.roots = "11"}},
         {.pods = 1, GPUS(1)},
         SLICE("a", POOL(1, 2) "devices: [" DEVICE("g", "gpu", "") "]"),
         "n1 gpu-0 in"},
        {"no node",
         {{.roots = ""}},
         {.pods = 1, GPUS(1)},
         SLICE("a", "allNodes: true, devices: [" DEVICE("g", "gpu", "") "]"),
         "the pool gpu.nvidia.com/a is left out, since it has no nodeName"},
        {"a taint",
         {{.roots = ""}},
         {.pods = 1, GPUS(1)},
         SLICE("a", POOL(1, 1) "devices: [" DEVICE("ill", "gpu",
                                                   "taints: [{key: k, effect: NoSchedule}]")
                        DEVICE("well", "gpu", "") "]"),
         "n0 well in"},
        {"MIG devices that share counters",
         {{.roots = ""}},
         {.pods = 2, ONE("mig", "")},
         SLICE(
             "a",
             POOL(1, 1) "sharedCounters: [{name: s, counters: {c: {value: 7}}}], devices: [" DEVICE(
                 "whole", "gpu", EATS(7)) DEVICE("five", "mig", EATS(5))
                 DEVICE("four", "mig", EATS(4)) DEVICE("three", "mig", EATS(3)) "]"),
         "n0 four, n0 three in"},
        {"an attribute without its type",
         {{.roots = ""}},
         {.pods = 1, GPUS(1)},
         SLICE("a", POOL(1, 1) "devices: [{name: g, attributes: {type: gpu}}]"),
         "ResourceSlice a: spec.devices[0].attributes.type: should give its type"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_bad_claims(void **state)
{
    static const struct row rows[] = {
        {"syntax",
         {{.roots = "1"}},
         {.pods = 1, ONE("gpu", SELECT("1 +"))},
         .want = "Invalid: ResourceClaimTemplate job: the selector \"1 +\" cannot be read: at "
                 "column 4"},
        {"a failure on every device",
         {{.roots = "1"}},
         {.pods = 1, ONE("gpu", SELECT("device.attributes['a'].b"))},
         .want =
             "Invalid: on the device gpu-0 of node n0, the selector \"device.attributes['a'].b\" "
             "fails: it has no a/b"},
        {"no class",
         {{.roots = "1"}},
         {.pods = 1, ONE("tpu", "")},
         .want = "Invalid: ResourceClaimTemplate job: the DeviceClass tpu does not exist"},
        {"too many", {{.roots = "1"}}, {.pods = 1, GPUS(33)}, .want = "may have at most 32"},
        {"adminAccess",
         {{.roots = "1"}},
         {.pods = 1, ONE("gpu", "adminAccess: true")},
         .want = "Invalid: ResourceClaimTemplate job: Muster does not support adminAccess"},
        {"a constraint on nothing",
         {{.roots = "1"}},
         {.pods = 1, GPUS(1) ", constraints: [{requests: [x], matchAttribute: a/b}]"},
         .want = "constraints[0].requests: there is no request \"x\""},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

/* A claim whose pod has gone is about to be freed, and one that no pod ever had is not. */
static void test_a_claim_outlives_its_pod(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);
    struct buffer yaml = {0};

    (void)state;
    machine_write(&yaml, (struct machine){.name = "n0", .roots = "11"});
    buffer_add(&yaml, DEVICE_CLASSES CLAIM(
                          "c", GPUS(1),
                          HAS("n0", "gpu-1", "") ", reservedFor: [{resource: pods, name: p}]")
                          USER("name: p", "c", "nodeName: n0, "));
    assert_string_equal(stock_load(&stock, buffer_finish(&yaml, stock.arena)), "");

    const struct node *node = cluster_find_node(stock.cluster, "n0");
    const char *gpu = store_find_pod(stock.store, "default", "p")->facts.shape->accelerator;

    assert_string_equal(gpu, "nvidia.com/gpu");
    assert_int_equal(ledger_free(stock.cluster->ledger, node, gpu), 1);
    assert_int_equal(set_count(&node->inventory->strays), 0);

    stock_delete(&stock, KIND_POD, "p");
    store_sync(stock.store);
    assert_int_equal(set_count(&node->inventory->strays), 0);
    assert_int_equal(cluster_allocations(stock.cluster, "gpu.nvidia.com/n0/gpu-1"), 1);

    stock_load(&stock, CLAIM("c", GPUS(1), HAS("n0", "gpu-1", "")));
    assert_int_equal(set_next(&node->inventory->strays, -1), 1);
    stock_close(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_choice_inside_a_node),
        cmocka_unit_test(test_levels_inside_a_node),
        cmocka_unit_test(test_the_device_plugin),
        cmocka_unit_test(test_shared_and_allocated_claims),
        cmocka_unit_test(test_slices),
        cmocka_unit_test(test_bad_claims),
        cmocka_unit_test(test_a_claim_outlives_its_pod),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
