/* From manifests with volumes to nodes, picks and messages. */
#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "engine/engine.h"
#include "model/ledger.h"
#include "support/dice.h"
#include "support/stock.h"

#define STORAGE(kind, name) OBJECT("storage.k8s.io/v1", kind) "metadata: {name: " name "}, "
#define CLASS(fields)                                                                              \
    STORAGE("StorageClass", "c") "volumeBindingMode: WaitForFirstConsumer, " fields "}"
#define LOCAL CLASS("provisioner: kubernetes.io/no-provisioner")
#define DYNAMIC CLASS("provisioner: d")
#define REPORTS_CAPACITY STORAGE("CSIDriver", "d") "spec: {storageCapacity: true}}"
#define CAPACITY(node, fields)                                                                     \
    STORAGE("CSIStorageCapacity", node)                                                            \
    "storageClassName: c, nodeTopology: {matchLabels: {h: " node "}}, " fields "}"
#define LIMIT(node, count)                                                                         \
    STORAGE("CSINode", node) "spec: {drivers: [{name: d, allocatable: {count: " count "}}]}}"
#define LIMITS(count) LIMIT("n0", count) LIMIT("n1", count) LIMIT("n2", count)

#define ONCE "accessModes: [ReadWriteOnce], "
#define MANY "accessModes: [ReadWriteMany], "
#define ONE_POD "accessModes: [ReadWriteOncePod], "
#define ON(nodes)                                                                                  \
    "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: h, operator: In, "    \
    "values: [" nodes "]}]}]}}, "
#define VOLUME_AS(metadata, size, spec)                                                            \
    OBJECT("v1", "PersistentVolume")                                                               \
    "metadata: {name: " metadata "}, spec: {" spec                                                 \
    "storageClassName: c, capacity: {storage: " size "}}}"
#define VOLUME(name, nodes) VOLUME_AS(name, "5", ONCE ON(nodes))
#define ASKS(size) "storageClassName: c, resources: {requests: {storage: " size "}}"
#define CLAIM_AS(metadata, size, spec)                                                             \
    OBJECT("v1", "PersistentVolumeClaim")                                                          \
    "metadata: {name: " metadata "}, spec: {" spec ASKS(size) "}}"
#define CLAIM(name) CLAIM_AS(name, "5", ONCE)
#define SELECTED(node) ", annotations: {volume.kubernetes.io/selected-node: " node "}"
#define BOUND(name, modes)                                                                         \
    CLAIM_AS(name ", annotations: {pv.kubernetes.io/bind-completed: x}", "5",                      \
             modes "volumeName: " name ", ")                                                       \
    VOLUME_AS(name, "5", modes "csi: {driver: d, volumeHandle: " name "}, ")

#define CPUS(count) "containers: [{resources: {limits: {cpu: " count "}}}], "
#define MOUNTS(claim) "volumes: [{name: v, persistentVolumeClaim: {claimName: " claim "}}]"
#define ALONE(name, spec) POD "metadata: {name: " name "}, spec: {" spec "}}"
#define MEMBER(name, spec)                                                                         \
    POD "metadata: {name: " name ", labels: {muster.dev/gang: g}, annotations: "                   \
        "{muster.dev/min-members: '2'}}, spec: {" spec "}}"
#define PAIR(cpus, first, second)                                                                  \
    MEMBER("g-0", CPUS(cpus) MOUNTS(first)) MEMBER("g-1", CPUS(cpus) MOUNTS(second))
#define PAIR_WITH_CLAIMS(cpus) PAIR(cpus, "a", "b") CLAIM("a") CLAIM("b")
#define EPHEMERAL_JOB(spec)                                                                        \
    JOB "metadata: {name: g}, spec: {parallelism: 2, template: {spec: {schedulerName: "            \
        "muster, " CPUS(                                                                           \
            "2") "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {" ONCE spec         \
                 "}}}}]}}}}"

/* The nodes n0, n1 and n2, with two CPUs each. */
static struct stock open_with_nodes(void)
{
    struct stock stock = stock_open(STORE_PLAN);

    for (int i = 0; i < 3; i++) {
        stock_load(&stock, arena_printf(stock.arena,
                                        NODE "metadata: {name: n%d, labels: {h: n%d}}, "
                                             "status: {allocatable: {cpu: 2, pods: 9}}}",
                                        i, i));
    }
    return stock;
}

/* Runs a round, and returns each pod of the gang "g" as "NODE" or "NODE:PICK"; or why it waits. */
static const char *outcome(const struct stock *stock, struct engine *engine)
{
    const struct pod *alone = store_find_pod(stock->store, "default", "g");
    struct gang *gang = alone ? alone->facts.gang : stock_gang(stock, "g");
    struct list pods = {
        arena_copy(stock->arena, gang->pods.items, gang->pods.count, sizeof(void *)),
        gang->pods.count, 0};
    struct buffer out = {0};

    engine_round(engine, STOCK_NOW);

    struct explanation said = engine_explain(engine, gang, stock->arena);

    if (said.decision != DECISION_ADMIT)
        return arena_printf(stock->arena, "%s: %s", reason_name(said.reason), said.message);
    list_sort(&pods, pod_compare_rank);
    for (size_t i = 0; i < pods.count; i++) {
        const struct pod *pod = pods.items[i];

        buffer_printf(&out, "%s%s", i ? " " : "", pod->hold->node->name);
        for (size_t j = 0; j < pod->facts.mounts.count; j++) {
            const struct mount *mount = &pod->facts.mounts.items[j];
            const char *pick = map_get(&stock->cluster->storage.picks, mount->claim);

            if (mount->stage == CLAIM_OPEN)
                buffer_printf(&out, ":%s", *pick ? pick : "new");
        }
    }
    return buffer_finish(&out, stock->arena);
}

struct row {
    const char *name;
    const char *objects;
    const char *want;
};

/* With `in_turn`, each row adds to the ones before it, under one engine. */
static void check_rows(const struct row *rows, size_t count, bool in_turn)
{
    struct settings settings = settings_default();

    for (size_t i = 0; i < count;) {
        struct stock stock = open_with_nodes();
        struct engine *engine = engine_create(stock.cluster, &settings, true);

        do {
            expect_text(rows[i].name, stock_load(&stock, rows[i].objects), "");
            expect_text(rows[i].name, outcome(&stock, engine), rows[i].want);
        } while (++i < count && in_turn);
        engine_destroy(engine);
        stock_close(&stock);
    }
}

#define BUT_FOR "VolumeUnavailable: it would fit but for "
#define TOO_FEW BUT_FOR "the lack of free volumes of the class c for claims such as a"
#define NO_CAPACITY                                                                                \
    BUT_FOR "the lack of free volumes of the class c, and of capacity to make them in, for "       \
            "claims such as a"

static void test_free_volumes(void **state)
{
    static const struct row rows[] = {
        {"one for each pod", LOCAL PAIR_WITH_CLAIMS("2") VOLUME("x", "n1") VOLUME("y", "n2"),
         "n1:x n2:y"},
        {"too few", LOCAL PAIR_WITH_CLAIMS("2") VOLUME("x", "n1"), TOO_FEW},
        {"one that all nodes reach is given once",
         LOCAL PAIR_WITH_CLAIMS("2") VOLUME_AS("x", "5", ONCE), TOO_FEW},
        {"the smallest that will do",
         LOCAL ALONE("g", CPUS("1") MOUNTS("a")) CLAIM("a") VOLUME_AS("w", "9", ONCE)
             VOLUME_AS("x", "4", ONCE) VOLUME_AS("y", "6", ONCE),
         "n0:y"},
        {"the first claim makes way",
         LOCAL PAIR_WITH_CLAIMS("2") VOLUME("x", "n0, n1") VOLUME("y", "n0"), "n0:y n1:x"},
        {"modes, selectors and Block must agree",
         LOCAL ALONE("g", CPUS("1") MOUNTS("a"))
             CLAIM_AS("a", "5", ONCE "selector: {matchLabels: {k: v}}, ") VOLUME_AS("w", "5", ONCE)
                 VOLUME_AS("x, labels: {k: v}", "5", MANY)
                     VOLUME_AS("y, labels: {k: v}", "5", ONCE "volumeMode: Block, ")
                         VOLUME_AS("z, labels: {k: v}", "5", ONCE),
         "n0:z"},
        {"a volume that another claim names is not free",
         LOCAL ALONE("g", CPUS("1") MOUNTS("a")) CLAIM("a") BOUND("x", ONCE), TOO_FEW},
        {"nor one picked for an earlier gang",
         LOCAL ALONE("f", CPUS("1") MOUNTS("b")) ALONE("g", CPUS("1") MOUNTS("a")) CLAIM("a")
             CLAIM("b") VOLUME("x", "n0") VOLUME("y", "n2"),
         "n2:y"},
        {"one that is set aside",
         LOCAL ALONE("g", CPUS("1") MOUNTS("a")) CLAIM("a") VOLUME("x", "n0")
             VOLUME_AS("y", "5", ONCE ON("n2") "claimRef: {namespace: default, name: a}, "),
         "n2"},
        {"a Job's template", LOCAL EPHEMERAL_JOB(ASKS("5")) VOLUME("x", "n0") VOLUME("y", "n2"),
         "n0:x n2:y"},
        {"room is blamed where volumes abound",
         LOCAL PAIR_WITH_CLAIMS("3") VOLUME("x", "n1") VOLUME("y", "n2"),
         "NeverFits: even if every node were empty, no node has room for any of its 2 pods, at 3 "
         "cpu each"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows), false);
}

static void test_provisioning(void **state)
{
    static const struct row rows[] = {
        {"a free volume goes before a new one", DYNAMIC PAIR_WITH_CLAIMS("2") VOLUME("x", "n1"),
         "n0:new n1:x"},
        {"allowed topologies",
         CLASS("provisioner: d, allowedTopologies: [{matchLabelExpressions: [{key: h, values: [n1, "
               "n2]}]}]") PAIR_WITH_CLAIMS("2"),
         "n1:new n2:new"},
        {"capacity, claim by claim",
         DYNAMIC REPORTS_CAPACITY CAPACITY("n0", "capacity: 99, maximumVolumeSize: 4")
             CAPACITY("n2", "capacity: 5") PAIR_WITH_CLAIMS("1"),
         "n2:new n2:new"},
        {"no capacity", DYNAMIC REPORTS_CAPACITY PAIR_WITH_CLAIMS("1"), NO_CAPACITY},
        {"a selected node",
         DYNAMIC PAIR("2", "a", "b") CLAIM_AS("a" SELECTED("n2"), "5", ONCE) CLAIM("b"),
         "n2 n0:new"},
        {"a selected node that has gone",
         DYNAMIC ALONE("g", CPUS("1") MOUNTS("a")) CLAIM_AS("a" SELECTED("n7"), "5", ONCE),
         "VolumeUnavailable: for the claim a, no node matches its claim's selected node"},
        {"the default class",
         OBJECT("storage.k8s.io/v1",
                "StorageClass") "metadata: {name: c, annotations: "
                                "{storageclass.kubernetes.io/is-default-class: 'true'}}, "
                                "provisioner: d}" EPHEMERAL_JOB(""),
         "n0 n1"},
        {"no such class", ALONE("g", CPUS("1") MOUNTS("a")) CLAIM("a"),
         "VolumeUnavailable: pod g needs the claim a, which has the StorageClass c, which "
         "does not exist"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows), false);
}

static void test_sharing(void **state)
{
    static const struct row rows[] = {
        {"an unbound claim on one node", DYNAMIC PAIR("1", "a", "a") CLAIM("a"), "n0:new n0:new"},
        {"and on two", DYNAMIC PAIR("2", "a", "a") CLAIM("a"),
         BUT_FOR "the unbound claim a, whose pods must share a node"},
        {"with an earlier gang",
         DYNAMIC ALONE("f", CPUS("1") "nodeSelector: {h: n2}, " MOUNTS("a"))
             ALONE("g", CPUS("1") MOUNTS("a")) CLAIM("a"),
         "n2:new"},
        {"one for many nodes is waited for", DYNAMIC PAIR("2", "a", "a") CLAIM_AS("a", "5", MANY),
         "n0:new n1:new"},
        {"or is one that both reach",
         LOCAL PAIR("2", "a", "a") CLAIM_AS("a", "5", MANY) VOLUME_AS("x", "5", MANY ON("n0"))
             VOLUME_AS("y", "5", MANY ON("n0, n2")),
         "n0:y n2:y"},
        {"a claim for one pod, in use",
         ALONE("f", CPUS("1") "nodeName: n0, " MOUNTS("a")) ALONE("g", CPUS("1") MOUNTS("a"))
             BOUND("a", ONE_POD),
         "VolumeUnavailable: the claim a is ReadWriteOncePod, and pod f uses it"},
        {"and within a gang", PAIR("1", "a", "a") BOUND("a", ONE_POD),
         BUT_FOR "the claim a, which is ReadWriteOncePod and has another pod"},
        {"attach limits spread a gang",
         LIMITS("1") PAIR("1", "a", "b") BOUND("a", ONCE) BOUND("b", ONCE), "n0 n1"},
        {"a shared volume counts once", LIMITS("1") PAIR("1", "a", "a") BOUND("a", ONCE), "n0 n0"},
        {"other pods' volumes count",
         LIMITS("1") ALONE("f", CPUS("1") "nodeName: n0, " MOUNTS("b"))
             ALONE("g", CPUS("1") MOUNTS("a")) BOUND("a", ONCE) BOUND("b", ONCE),
         "n1"},
        {"so do those that are to be made", LIMITS("0") DYNAMIC PAIR_WITH_CLAIMS("1"),
         BUT_FOR "the attach limit of d on claims such as a"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows), false);
}

static void test_changes_reach_a_waiting_gang(void **state)
{
    static const struct row rows[] = {
        {"at first", LOCAL PAIR_WITH_CLAIMS("2") VOLUME("x", "n1"), TOO_FEW},
        {"the class gets a provisioner", DYNAMIC LIMITS("0"),
         BUT_FOR "the attach limit of d on claims such as a"},
        {"a limit rises", LIMIT("n1", "1") LIMIT("n2", "1") REPORTS_CAPACITY, NO_CAPACITY},
        {"capacity comes", CAPACITY("n2", "capacity: 5"), "n1:x n2:new"},
        {"the picks are written",
         CLAIM_AS("b" SELECTED("n2"), "5", ONCE)
             VOLUME_AS("x", "5", ONCE ON("n1") "claimRef: {namespace: default, name: a}, "),
         "n1 n2"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows), true);
}

static void test_a_new_label_brings_a_volume_within_reach(void **state)
{
    static const struct row rows[] = {
        {"at first", LOCAL PAIR_WITH_CLAIMS("2") VOLUME("x", "n1") VOLUME("y", "n7"), TOO_FEW},
        {"then",
         NODE "metadata: {name: n2, labels: {h: n7}}, status: {allocatable: {cpu: 2, pods: 9}}}",
         "n1:x n2:y"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows), true);
}

static void test_a_gang_is_not_held_up_by_a_twin_without_volumes(void **state)
{
    static const struct row row = {
        "twins", LOCAL ALONE("f", CPUS("1") MOUNTS("a")) CLAIM("a") ALONE("g", CPUS("1")), "n0"};

    (void)state;
    check_rows(&row, 1, false);
}

enum {
    SEEDS = 300,
    PODS = 4,
    VOLUMES = 5,
};

/* Pods with one claim each, and volumes that some of the three nodes reach. */
struct puzzle {
    int cpus[PODS];
    int asks[PODS];
    int sizes[VOLUMES];
    int reaches[VOLUMES]; /* One bit for each node. */
    bool taken[VOLUMES];
    int used[3];
};

static bool try_pod(struct puzzle *puzzle, int pod, int node, int volume)
{
    if (puzzle->taken[volume] || puzzle->sizes[volume] < puzzle->asks[pod] ||
        !(puzzle->reaches[volume] >> node & 1) || puzzle->used[node] + puzzle->cpus[pod] > 2)
        return false;
    puzzle->taken[volume] = true;
    puzzle->used[node] += puzzle->cpus[pod];
    return true;
}

static bool can_be_solved(struct puzzle puzzle, int pod)
{
    for (int choice = 0; pod < PODS && choice < 3 * VOLUMES; choice++) {
        struct puzzle next = puzzle;

        if (try_pod(&next, pod, choice % 3, choice / 3) && can_be_solved(next, pod + 1))
            return true;
    }
    return pod == PODS;
}

static struct puzzle load_puzzle(struct stock *stock, struct dice *dice)
{
    static const char *const reaches[] = {"",   "n0",    "n1",    "n0,n1",
                                          "n2", "n0,n2", "n1,n2", "n0,n1,n2"};
    struct puzzle puzzle = {0};
    struct buffer text = {0};

    for (int i = 0; i < PODS; i++) {
        puzzle.cpus[i] = 1 + (dice_roll(dice, 0, 3) == 0);
        puzzle.asks[i] = dice_roll(dice, 1, 3);
        buffer_printf(&text,
                      POD "metadata: {name: g-%d, labels: {muster.dev/gang: g}, annotations: "
                          "{muster.dev/min-members: '%d'}}, spec: {" CPUS("%d")
                              MOUNTS("c%d") "}}" CLAIM_AS("c%d", "%d", ONCE),
                      i, PODS, puzzle.cpus[i], i, i, puzzle.asks[i]);
    }
    for (int i = 0; i < VOLUMES; i++) {
        puzzle.sizes[i] = dice_roll(dice, 1, 4);
        puzzle.reaches[i] = dice_roll(dice, 1, 7);
        buffer_printf(&text, VOLUME_AS("v%d", "%d", ONCE ON("%s")), i, reaches[puzzle.reaches[i]],
                      puzzle.sizes[i]);
    }
    buffer_add(&text, LOCAL);
    expect_text("a puzzle", stock_load(stock, buffer_finish(&text, stock->arena)), "");
    return puzzle;
}

static void test_the_search_agrees_with_trying_everything(void **state)
{
    struct settings settings = settings_default();
    int solved = 0;

    (void)state;
    for (int seed = 0; seed < SEEDS; seed++) {
        struct stock stock = open_with_nodes();
        struct puzzle puzzle = load_puzzle(&stock, &(struct dice){seed});
        struct engine *engine = engine_create(stock.cluster, &settings, true);
        const char *got = outcome(&stock, engine);
        bool fits = can_be_solved(puzzle, 0);

        if (fits != (*got == 'n'))
            fail_msg("seed %d: %s", seed, got);
        for (int pod = 0; fits && pod < PODS; pod++) {
            const char *pick = got + pod * strlen("n0:v0 ");

            if (!try_pod(&puzzle, pod, pick[1] - '0', pick[4] - '0'))
                fail_msg("seed %d: pod %d of %s", seed, pod, got);
        }
        solved += fits;
        engine_destroy(engine);
        stock_close(&stock);
    }
    assert_in_range(solved, SEEDS / 10, SEEDS * 9 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_free_volumes),
        cmocka_unit_test(test_provisioning),
        cmocka_unit_test(test_sharing),
        cmocka_unit_test(test_changes_reach_a_waiting_gang),
        cmocka_unit_test(test_a_new_label_brings_a_volume_within_reach),
        cmocka_unit_test(test_a_gang_is_not_held_up_by_a_twin_without_volumes),
        cmocka_unit_test(test_the_search_agrees_with_trying_everything),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
