/* Where nodes are, from their labels, from HyperNodes and from the config. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "support/stock.h"

#define ZONE "topology.kubernetes.io/zone"
#define AWS "topology.k8s.aws/network-node-layer-"
#define NVIDIA "network.topology.nvidia.com/"
#define TIER "fabric.topograph.run/tier-"
#define OCI "oci.oraclecloud.com/"

#define NODE_WITH(name, labels) NODE "metadata: {name: " name ", labels: {" labels "}}}"
#define HYPERNODE(name, spec)                                                                      \
    OBJECT("topology.volcano.sh/v1alpha1", "HyperNode")                                            \
    "metadata: {name: " name "}, spec: {" spec "}}"
#define MEMBERS(type, selector) "members: [{type: " type ", selector: {" selector "}}]"
#define LEAVES                                                                                     \
    HYPERNODE("left",                                                                              \
              "tier: 1, tierName: leaf, " MEMBERS("Node", "regexMatch: {pattern: '^a\\d$'}"))      \
    HYPERNODE("right", "tier: 1, " MEMBERS("Node", "labelMatch: {matchLabels: {side: r}}"))
#define TOP HYPERNODE("top", "tier: 3, " MEMBERS("HyperNode", "regexMatch: {pattern: 't'}"))

static void test_labels(void **state)
{
    static const struct {
        const char *labels, *want;
    } cases[] = {
        {"", "n"},
        {"muster.dev/rack: 01, muster.dev/spine: s, " ZONE ": z", "n zone=z spine=s rack=01"},
        {ZONE ": '1', topology.kubernetes.io/region: east", "n under=east zone=1"},
        {"muster.dev/rack: r, " NVIDIA "leaf: l, " NVIDIA "spine: s", "n spine=s rack=r"},
        {TIER "0: a, " TIER "1: b, " TIER "2: c, " TIER "3: d", "n under=c/d spine=b rack=a"},
        {NVIDIA "block: b, " NVIDIA "spine: s, " NVIDIA "datacenter: d, " NVIDIA "accelerator: q",
         "n under=d spine=s rack=b clique=q"},
        {AWS "1: a, " AWS "2: b, " AWS "3: c", "n under=a spine=b rack=c"},
        {AWS "1: a, " AWS "2: b, " AWS "3: c, " AWS "4: d", "n under=b/a spine=c rack=d"},
        {AWS "1: a, " AWS "2: b", "n under=a spine=b"},
        {"cloud.google.com/gce-topology-block: b, cloud.google.com/gce-topology-subblock: s, "
         "cloud.google.com/gce-topology-host: h",
         "n spine=b rack=s"},
        {OCI "rdma.local_block_id: l, " OCI "rdma.network_block_id: b", "n spine=b rack=l"},
        {OCI "rdma.local_block_id: no-imds-data, " OCI "host.rack_id: r", "n rack=r"},
        {"ib.coreweave.cloud/leafgroup: 1, ib.coreweave.cloud/superpod: 2, "
         "node.coreweave.cloud/rack: 3",
         "n spine=2 rack=1"},
        {"topology.nebius.com/tier-1: a, topology.nebius.com/tier-2: b", "n spine=b rack=a"},
        {"nvidia.com/gpu.clique: u.1, topology.k8s.aws/ultraserver-id: x", "n clique=u.1"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);

        stock_load(&stock, arena_printf(stock.arena, NODE_WITH("n", "%s"), cases[i].labels));
        expect_text(cases[i].labels, stock_places_text(&stock), cases[i].want);
        stock_close(&stock);
    }
}

static void test_hypernodes_and_configured_levels(void **state)
{
    static const struct {
        const char *name, *config, *objects, *want;
    } cases[] = {
        {"HyperNodes replace labels", "",
         LEAVES TOP NODE_WITH("a1", ZONE ": z") NODE_WITH("a10", "muster.dev/rack: r")
             NODE_WITH("b", "side: r, " ZONE ": z"),
         "a1 zone=z spine=top rack=left; a10; b zone=z spine=top rack=right"},
        {"one that spans zones replaces the zone", "",
         LEAVES TOP NODE_WITH("a1", ZONE ": x") NODE_WITH("b", "side: r, " ZONE ": z"),
         "a1 spine=top rack=left; b spine=top rack=right"},
        {"a third tier, and a node directly in it", "",
         LEAVES TOP HYPERNODE("core", "tier: 7, " MEMBERS("Node", "exactMatch: {name: c}"))
             NODE_WITH("c", ""),
         "c tier-7=core"},
        {"a cycle", "",
         HYPERNODE("x", "tier: 1, members: [{type: HyperNode, selector: {exactMatch: {name: x}}}, "
                        "{type: Node, selector: {exactMatch: {name: c}}}]") NODE_WITH("c", ""),
         "c rack=x"},
        {"a pattern that backtracks", "",
         HYPERNODE("x", "tier: 1, " MEMBERS("Node", "regexMatch: {pattern: '^(a+)+$'}"))
             NODE_WITH("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab", ""),
         "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"},
        {"a bad pattern", "",
         HYPERNODE("x", "tier: 1, " MEMBERS("Node", "regexMatch: {pattern: '(a'}")),
         "f.yaml: line 2: HyperNode x: spec.members[0].selector.regexMatch.pattern: \"(a\" is not "
         "a pattern: missing closing parenthesis"},
        {"the config replaces both",
         "topology: {levels: [{name: hall, label: h}, {name: clique, label: q}, {name: node, "
         "label: kubernetes.io/hostname}]}",
         LEAVES NODE_WITH("a1", "h: 1, q: 2, muster.dev/rack: r, " ZONE ": z"),
         "a1 zone=z hall=1 clique=2"},
        {"a config that names the zone",
         "topology: {levels: [{name: site, label: s}, {name: az, label: " ZONE "}]}",
         NODE_WITH("a1", "s: 1, " ZONE ": z"), "a1 site=1 az=z"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);
        const char *error = stock_load(&stock, cases[i].objects);

        stock_configure(&stock, cases[i].config);
        expect_text(cases[i].name, *error ? error : stock_places_text(&stock), cases[i].want);
        stock_close(&stock);
    }
}

static void test_a_tier_follows_the_hypernodes(void **state)
{
    struct stock stock = stock_open(STORE_PLAN);

    (void)state;
    stock_load(&stock, VOLCANO_GROUP
               "metadata: {name: g}, spec: {networkTopology: {highestTierAllowed: 2}}}");
    assert_string_equal(stock_gang(&stock, "g")->facts.rules.required, "spine");
    stock_load(&stock, LEAVES TOP);
    assert_string_equal(stock_gang(&stock, "g")->facts.rules.required, "rack");
    assert_string_equal(stock.cluster->levels[2].alias, "leaf");
    stock_close(&stock);
}

static void test_taints_and_allocatable(void **state)
{
    static const struct {
        enum store_mode mode;
        const char *fields, *want;
    } cases[] = {
        {STORE_PLAN, "status: {capacity: {cpu: 2}}", "cpu=2000 pods=110 kubernetes.io/hostname=n"},
        {STORE_LIVE, "status: {capacity: {cpu: 2}, allocatable: {cpu: 1, memory: 9Ei}}",
         "cpu=1000 memory=9223372036854775806"},
        {STORE_LIVE,
         "spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: "
         "NoSchedule}]}",
         " taint=node.kubernetes.io/unschedulable"},
        {STORE_LIVE, "status: {conditions: [{type: Ready, status: True}]}", ""},
        {STORE_LIVE, "status: {conditions: [{type: Ready, status: 'False'}]}",
         " taint=node.kubernetes.io/not-ready"},
        {STORE_LIVE, "status: {conditions: [{type: Ready, status: Unknown}]}",
         " taint=node.kubernetes.io/unreachable"},
        {STORE_LIVE, "status: {allocatable: {cpu: many}}", " taint=muster.dev/unreadable"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(cases[i].mode);

        stock_load(&stock,
                   arena_printf(stock.arena, NODE "metadata: {name: n}, %s}", cases[i].fields));
        expect_text(cases[i].fields, stock_model_text(&stock),
                    arena_printf(stock.arena, "\nn\n\nnode n present=1 %s", cases[i].want));
        stock_close(&stock);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_labels),
        cmocka_unit_test(test_hypernodes_and_configured_levels),
        cmocka_unit_test(test_a_tier_follows_the_hypernodes),
        cmocka_unit_test(test_taints_and_allocatable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
