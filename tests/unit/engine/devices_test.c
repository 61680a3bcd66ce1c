/* DRA devices, from manifests to a round's plan. */
#include "support/unit.h"

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/engine.h"
#include "engine/explain/span.h"
#include "model/devices/grant.h"
#include "model/devices/inventory.h"
#include "model/ledger.h"
#include "support/dice.h"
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
#define MIG(size)                                                                                  \
    REQUEST(size, "mig", SELECT("device.attributes['gpu.nvidia.com'].size == '" size "'"))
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

#define NEAR(name)                                                                                 \
    "name: " name                                                                                  \
    ", labels: {muster.dev/gang: job}, annotations: {muster.dev/min-members: '2', " REQUIRED(      \
        "nvlink") "}"

#define RUNNER(name, device, metadata, more)                                                       \
    CLAIM(name, GPUS(1), HAS("n0", device, ""))                                                    \
    USER("name: " name ", " metadata, name, "nodeName: n0, " more)
#define LIMIT(time) "annotations: {muster.dev/time-limit: " time "}"
#define QUEUE_OF(gpus)                                                                             \
    OBJECT("scheduling.volcano.sh/v1beta1", "Queue")                                               \
    "metadata: {name: default}, spec: {capability: {nvidia.com/gpu: " #gpus "}}}"

struct row {
    const char *name;
    struct machine machines[3]; /* Called n0, n1 and n2. */
    struct claimant job;        /* Called job. */
    const char *others;
    const char *want; /* Part of what describe() says. */
};

/* "n0 gpu-0 gpu-1, n1 gpu-0 in rack", or "Wait Reason: message", of the gang "job". */
static const char *describe(struct stock *stock, struct engine *engine, const struct plan *plan)
{
    struct gang *gang = stock_gang(stock, "job");
    struct explanation said = engine_explain(engine, gang, stock->arena);
    struct list pods = {
        arena_copy(stock->arena, gang->pods.items, gang->pods.count, sizeof(void *)),
        .count = gang->pods.count};
    struct buffer text = {0};

    if (said.decision != DECISION_ADMIT) {
        buffer_add(&text, decision_name(said.decision));
        for (size_t i = 0; i < plan->action_count; i++) {
            if (plan->actions[i].kind == ACTION_EVICT)
                buffer_printf(&text, ", evicts %s", plan->actions[i].pod->facts.name);
        }
        if (said.decision == DECISION_WAIT)
            buffer_printf(&text, " %s", reason_name(said.reason));
        buffer_printf(&text, ": %s", said.message);
        return buffer_finish(&text, stock->arena);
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
    const struct plan *plan = engine_round(engine, STOCK_NOW);

    expect_part(row->name, *error ? error : describe(&stock, engine, plan), row->want);
    engine_destroy(engine);
    stock_close(&stock);
}

static void check_rows(const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check_row(&rows[i]);
}

/* Eight GPUs in two halves. A `large` device takes the first half, and a `small` one either. */
static void write_halved_gpus(struct buffer *yaml, const char *node, int second_half)
{
    static const char *const parts[][2] = {{"small", "a"}, {"small", "b"}, {"large", "a"}};

    buffer_printf(yaml,
                  DRA("ResourceSlice") "metadata: {name: mig-%s}, spec: {nodeName: %s, "
                                       "driver: gpu.nvidia.com, sharedCounters: [",
                  node, node);
    for (int gpu = 0; gpu < 8; gpu++)
        buffer_printf(yaml, "{name: g%d, counters: {a: {value: 1}, b: {value: %d}}}, ", gpu,
                      second_half);
    buffer_add(yaml, "], devices: [");
    for (int gpu = 0; gpu < 8; gpu++) {
        for (size_t i = 0; i < ARRAY_LEN(parts); i++)
            buffer_printf(yaml,
                          "{name: %s-%d%s, attributes: {type: {string: mig}, size: {string: %s}}, "
                          "consumesCounters: [{counterSet: g%d, counters: {%s: {value: 1}}}]}, ",
                          parts[i][0], gpu, parts[i][1], parts[i][0], gpu, parts[i][1]);
    }
    buffer_add(yaml, "]}}");
}

static void test_a_full_machine_of_mig_devices(void **state)
{
    struct buffer yaml = {0};

    (void)state;
    /* The two differ only in a counter, and so must not share an answer. */
    write_halved_gpus(&yaml, "n0", 0);
    write_halved_gpus(&yaml, "n1", 1);
    check_row(&(struct row){
        "small devices leave the large ones' places",
        {{.roots = ""}, {.roots = ""}},
        {.pods = 8, "requests: [" MIG("small") ", " MIG("large") "]"},
        buffer_text(&yaml),
        "n1 small-0b large-0a, n1 small-1b large-1a, ",
    });
    buffer_free(&yaml);
}

static void test_many_pairs_on_a_machine_that_lacks_a_nic(void **state)
{
    struct buffer claim = {0};

    (void)state;
    buffer_add(&claim, "requests: [");
    for (int i = 0; i < 8; i++)
        buffer_printf(&claim, REQUEST("g%d", "gpu", "") ", " REQUEST("n%d", "nic", "") ", ", i, i);
    buffer_add(&claim, "], constraints: [");
    for (int i = 0; i < 8; i++)
        buffer_printf(&claim, "{requests: [g%d, n%d], matchAttribute: %s}, ", i, i,
                      "resource.kubernetes.io/pcieRoot");
    buffer_add(&claim, "]");
    check_row(&(struct row){
        "the GPU without a NIC is left",
        {{.roots = "012345678", .nics = "12345678"}},
        {.pods = 1, buffer_text(&claim)},
        .want = "n0 gpu-1 gpu-2 gpu-3 gpu-4 gpu-5 gpu-6 gpu-7 gpu-8 nic-0",
    });
    buffer_free(&claim);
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
         .want = "may use no node; on 1 node, only a ResourceClaim can get nvidia.com/gpu"},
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
        {"allocated in two groups, where one is required",
         {{.roots = "11", .groups = "ab"}},
         .others =
             CLAIM("c", GPUS(1), HAS("n0", "gpu-0", "")) CLAIM("d", GPUS(1), HAS("n0", "gpu-1", ""))
                 USER(NEAR("a"), "c", "") USER(NEAR("b"), "d", ""),
         .want = "NeverFits"},
        {"allocated in a group that is too small for the rest",
         {{.roots = "111", .groups = "abb"}},
         .others = CLAIM("c", GPUS(1), HAS("n0", "gpu-0", "")) CLAIM("d", GPUS(1), "")
             USER(NEAR("a"), "c", "") USER(NEAR("b"), "d", ""),
         .want = "the devices that are allocated to it already, all in one NVLink group"},
        {"allocated in a group that has room for the rest",
         {{.roots = "111", .groups = "abb"}},
         .others = CLAIM("c", GPUS(1), HAS("n0", "gpu-1", "")) CLAIM("d", GPUS(1), "")
             USER(NEAR("a"), "c", "") USER(NEAR("b"), "d", ""),
         .want = "n0 gpu-1, n0 gpu-2 in nvlink"},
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

#define ALL_GPUS ONE("gpu", "allocationMode: All")
#define BESIDE_A_GPU(count, device)                                                                \
    SLICE("a", POOL(1, count) "devices: [" DEVICE("well", "gpu", "") device "]")

static void test_all_is_never_a_part(void **state)
{
    static const struct row rows[] = {
        {"one is tainted",
         {{.roots = ""}},
         {.pods = 1, ALL_GPUS},
         BESIDE_A_GPU(1, DEVICE("ill", "gpu", "taints: [{key: k, effect: NoSchedule}]")),
         "NeverFits"},
        {"its taint is tolerated",
         {{.roots = ""}},
         {.pods = 1, ONE("gpu", "allocationMode: All, tolerations: [{key: k, operator: Exists}]")},
         BESIDE_A_GPU(1, DEVICE("ill", "gpu", "taints: [{key: k, effect: NoSchedule}]")),
         "n0 well ill in"},
        {"one is left out",
         {{.roots = ""}},
         {.pods = 1, ALL_GPUS},
         BESIDE_A_GPU(1, DEVICE("odd", "gpu", "allowMultipleAllocations: true")),
         "the device odd of the pool gpu.nvidia.com/p is left out"},
        {"one that it does not select is left out",
         {{.roots = ""}},
         {.pods = 1, ALL_GPUS},
         BESIDE_A_GPU(1, DEVICE("odd", "other", "allowMultipleAllocations: true")),
         "n0 well in"},
        {"another pool is incomplete",
         {{.roots = "11"}},
         {.pods = 1, ALL_GPUS},
         BESIDE_A_GPU(2, ""),
         "the pool gpu.nvidia.com/p is left out"},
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

static void test_devices_are_holds(void **state)
{
    static const struct row rows[] = {
        {"quota counts them",
         {{.roots = "1111"}},
         {.pods = 1, GPUS(2)},
         QUEUE_OF(2) RUNNER("a", "gpu-0", "", ""),
         "Wait QuotaExceeded"},
        {"and lets in what is left",
         {{.roots = "1111"}},
         {.pods = 1, GPUS(2)},
         QUEUE_OF(3) RUNNER("a", "gpu-0", "", ""),
         "n0 gpu-1 gpu-2 in"},
        {"an option that no device meets lowers no charge",
         {{.roots = "1111"}},
         {.pods = 1, LARGE_OR_TWO},
         QUEUE_OF(1),
         "Wait QuotaExceeded"},
        {"the victim is the one with the right device",
         {{.roots = "111", .large = "-L-"}},
         {.pods = 1, ONE("gpu", LARGE)},
         RUNNER("a", "gpu-0", "", "priority: -2, ") RUNNER("b", "gpu-1", "", "priority: -1, "),
         "Preempt, evicts b:"},
        {"a promise keeps the device that it needs",
         {{.roots = "111", .large = "LL-"}},
         {.pods = 1, GPUS(1)},
         RUNNER("a", "gpu-0", LIMIT("1h"), "") CLAIM("big", ONE("gpu", "count: 2, " LARGE), "")
             USER("name: big, creationTimestamp: '2026-01-15T11:00:00Z'", "big", ""),
         "n0 gpu-2 in"},
        {"and holds it against a later gang",
         {{.roots = "111", .large = "LL-"}},
         {.pods = 1, ONE("gpu", LARGE)},
         RUNNER("a", "gpu-0", LIMIT("1h"), "") CLAIM("big", ONE("gpu", "count: 2, " LARGE), "")
             USER("name: big, creationTimestamp: '2026-01-15T11:00:00Z'", "big", ""),
         "Wait Reserved"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_a_claim_is_charged_the_devices_that_it_has(void **state)
{
    static const struct row rows[] = {
        {"with a selector that cannot be read",
         {{.roots = "11"}},
         {.pods = 1, GPUS(1)},
         QUEUE_OF(1) CLAIM("c", ONE("gpu", SELECT("int(1) == 1")), HAS("n0", "gpu-0", ""))
             USER("name: z", "c", "nodeName: n0, "),
         "QuotaExceeded"},
        {"a MIG device, by a class that has whole GPUs too",
         {{.roots = ""}},
         {.pods = 1, GPUS(1)},
         DEVICE_CLASS("any", "true") CLAIM("c", ONE("any", ""), HAS("p", "part", ""))
             USER("name: z", "c", "nodeName: n0, ") BESIDE_A_GPU(1, DEVICE("part", "mig", "")),
         "n0 well in"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

#define SHARING_JOB(name)                                                                          \
    JOB "metadata: {name: " name "}, spec: {parallelism: 2, template: {spec: {" OURS               \
        ", resourceClaims: [{name: c, resourceClaimName: c}]}}}}"

static void test_a_shared_claim_is_no_way_around_quota(void **state)
{
    static const struct row rows[] = {
        {"behind a pod that lacks it",
         {{.roots = "11"}},
         .others = QUEUE_OF(1) CLAIM("c", GPUS(2), "") USER("name: old", "c", "")
             USER("name: job", "c", ""),
         .want = "default/c, whose oldest pod is charged for it and must start first"},
        {"behind a Job that lacks it",
         {{.roots = "11"}},
         .others = QUEUE_OF(1) CLAIM("c", GPUS(2), "") SHARING_JOB("a") SHARING_JOB("job"),
         .want = "must start first"},
        {"behind a pod that has just enough",
         {{.roots = "1"}},
         .others = QUEUE_OF(1) CLAIM("c", GPUS(1), "") USER("name: old", "c", "")
             USER("name: job", "c", ""),
         .want = "n0 gpu-0 in"},
        {"with no quota, behind a pod that cannot start",
         {{.roots = "1"}},
         .others = CLAIM("c", GPUS(1), "") USER("name: old", "c", "schedulingGates: [{name: g}], ")
             USER("name: job", "c", ""),
         .want = "n0 gpu-0 in"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_an_outline_has_its_templates_gpus(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);
    struct buffer yaml = {0};

    (void)state;
    store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_ALL);
    buffer_add(
        &yaml, DEVICE_CLASSES JOB
        "metadata: {name: job, labels: {kueue.x-k8s.io/queue-name: q}}, spec: {suspend: true, "
        "parallelism: 2, template: {spec: {" OURS
        ", resourceClaims: [{name: c, resourceClaimTemplateName: t}]}}}}");
    assert_string_equal(stock_load(&stock, buffer_finish(&yaml, stock.arena)), "");
    claimant_write(&yaml, (struct claimant){.name = "t", .devices = GPUS(2)});
    assert_string_equal(stock_load(&stock, buffer_finish(&yaml, stock.arena)), "");
    machine_write(&yaml, (struct machine){.name = "n0", .roots = "1111"});
    assert_string_equal(stock_load(&stock, buffer_finish(&yaml, stock.arena)), "");

    const struct gang_outline *outline = &stock_gang(&stock, "job")->facts.outline;

    assert_int_equal(outline->set_count, 1);
    assert_int_equal(outline->sets[0].shape->claim_count, 1);
    assert_int_equal(shape_gpus(outline->sets[0].shape), 2);
    stock_close(&stock);
}

static void test_the_order_of_events_does_not_matter(void **state)
{
    static const struct {
        enum kind_id kind;
        const char *name;
        const char *yaml;
    } objects[] = {
        {KIND_NODE, "n0", NODE "metadata: {name: n0}}"},
        {KIND_DEVICE_CLASS, "gpu", DEVICE_CLASSES},
        {KIND_SLICE, "a",
         SLICE("a", POOL(1, 2) "devices: [" DEVICE("x", "gpu", "") DEVICE("m", "mig", "") "]")},
        {KIND_SLICE, "b",
         SLICE("b", POOL(1, 2) "devices: [" DEVICE("y", "gpu", "") DEVICE("z", "gpu", "") "]")},
        {KIND_DEVICE_CLAIM, "stray", CLAIM("stray", GPUS(1), HAS("p", "x", ""))},
        {KIND_DEVICE_CLAIM, "busy", CLAIM("busy", ONE("gone", ""), HAS("p", "y", ""))},
        {KIND_POD, "busy", USER("name: busy", "busy", "nodeName: n0, ")},
        {KIND_DEVICE_CLAIM, "c", CLAIM("c", GPUS(1), "")},
        {KIND_POD, "a", USER(MEMBER("a"), "c", "")},
        {KIND_POD, "b", USER(MEMBER("b"), "c", "")},
    };
    struct settings settings = settings_default();

    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct stock stock = stock_open(STORE_PLAN);
        struct dice dice = {seed};
        bool is_there[ARRAY_LEN(objects)] = {false};

        for (int event = 0; event < 30 + (int)ARRAY_LEN(objects); event++) {
            int i = event < 30 ? dice_roll(&dice, 0, ARRAY_LEN(objects) - 1) : event - 30;
            bool puts = event < 30 ? dice_roll(&dice, 0, 2) > 0 : !is_there[i];

            if (puts)
                assert_string_equal(stock_load(&stock, objects[i].yaml), "");
            else if (event < 30)
                stock_delete(&stock, objects[i].kind, objects[i].name);
            is_there[i] = puts;
        }
        store_sync(stock.store);

        struct engine *engine = engine_create(stock.cluster, &settings, true);
        const struct plan *plan = engine_round(engine, STOCK_NOW);
        const char *gpu = store_find_pod(stock.store, "default", "busy")->facts.shape->accelerator;

        expect_text("the plan", describe(&stock, engine, plan), "n0 z, n0 z in node");
        assert_int_equal(
            ledger_free(stock.cluster->ledger, cluster_find_node(stock.cluster, "n0"), gpu), 1);
        engine_destroy(engine);
        stock_close(&stock);
    }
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
        cmocka_unit_test(test_a_full_machine_of_mig_devices),
        cmocka_unit_test(test_many_pairs_on_a_machine_that_lacks_a_nic),
        cmocka_unit_test(test_the_choice_inside_a_node),
        cmocka_unit_test(test_levels_inside_a_node),
        cmocka_unit_test(test_the_device_plugin),
        cmocka_unit_test(test_shared_and_allocated_claims),
        cmocka_unit_test(test_slices),
        cmocka_unit_test(test_all_is_never_a_part),
        cmocka_unit_test(test_bad_claims),
        cmocka_unit_test(test_devices_are_holds),
        cmocka_unit_test(test_a_claim_is_charged_the_devices_that_it_has),
        cmocka_unit_test(test_a_shared_claim_is_no_way_around_quota),
        cmocka_unit_test(test_an_outline_has_its_templates_gpus),
        cmocka_unit_test(test_the_order_of_events_does_not_matter),
        cmocka_unit_test(test_a_claim_outlives_its_pod),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
