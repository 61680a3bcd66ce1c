/* Any order of puts, deletions, new lists, syncs and changes of config leaves the model as a fresh
 * load of the surviving objects does. Names are few, so that objects keep meeting each other. */
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/yaml.h"
#include "support/stock.h"

enum {
    SEEDS = 25,
    EVENTS = 150,
    NAMES_MAX = 6,
};

/* In these texts, (a|b|c) stands for one of its choices. They may nest. */
#define NAME "(o0|o1)"
#define UID "uid: (u1|u2)"
#define NOTES                                                                                      \
    "(|||muster.dev/spread: (rack|node|''),)(|||muster.dev/time-limit: (1h|2h|x|y),)"              \
    "(|muster.dev/movable: true,)(|||muster.dev/default-time-limit: 3h,)"
#define SCHEDULER "schedulerName: (muster|muster|volcano|other), "
#define SPEC                                                                                       \
    SCHEDULER "containers: [{image: (x|x|x|x|vc-scheduler), resources: {limits: {cpu: (1|2)}}}], " \
              "(|||priorityClassName: " NAME ",)(|||runtimeClassName: o0,)"                        \
              "(|activeDeadlineSeconds: (60|90),)"                                                 \
              "(||volumes: [{persistentVolumeClaim: {claimName: " NAME "}}],)"
#define OWNER(api_version)                                                                         \
    "ownerReferences: [{apiVersion: " api_version ", kind: Job, name: " NAME ", " UID              \
    ", controller: true}],"
#define QUEUED "kueue.x-k8s.io/queue-name: " NAME ", (|kueue.x-k8s.io/priority-class: o0,)"
#define IN_GROUP "scheduling.k8s.io/group-name: " NAME ","

static const struct {
    enum kind_id kind;
    int names;
    const char *metadata, *rest;
} sorts[] = {
    {KIND_POD, 6,
     "(|" OWNER("batch/v1") "|" OWNER(
         "batch.volcano.sh/v1alpha1") ")(|||deletionTimestamp: '2026-01-15T12:00:30Z',)"
                                      "labels: {(||muster.dev/gang: " NAME
                                      "|scheduling.x-k8s.io/pod-group: " NAME "|" QUEUED "|" QUEUED
                                      "kueue.x-k8s.io/pod-group-name: " NAME ")}, "
                                      "annotations: {" NOTES
                                      "(|muster.dev/min-members: (1|2),)(||" IN_GROUP ")}",
     "spec: {" SPEC "(|nodeName: " NAME ",)(|||||overhead: {cpu: bad},)"
     "(|||schedulingGroup: {podGroupName: o0}|workloadRef: {name: o0, podGroup: (a|b)})}, "
     "status: {phase: (Pending|Running|Succeeded|Failed), reason: (x|OutOfcpu)}"},
    {KIND_NODE, 3,
     "labels: {(|muster.dev/rack: (a|b),)(|topology.kubernetes.io/zone: (a|b),)"
     "(|fabric.topograph.run/tier-1: a, fabric.topograph.run/tier-2: (a|b))}",
     "spec: {unschedulable: (true|false)}, status: {allocatable: {cpu: (4|8)}}"},
    {KIND_JOB, 2, "labels: {(|" QUEUED ")}, annotations: {" NOTES "(|muster.dev/suspended: x)}",
     "spec: {parallelism: (0|1|2), (|completions: 2,) suspend: (false|false|true), "
     "(|activeDeadlineSeconds: 70,) "
     "template: {metadata: {annotations: {(||" IN_GROUP ")}}, spec: {" SPEC "}}}, "
     "status: {(|startTime: '2026-01-15T11:30:00Z')}"},
    {KIND_VOLCANO_GROUP, 2,
     "(|" OWNER("batch.volcano.sh/v1alpha1") ") annotations: {" NOTES "(|muster.dev/placement: x)}",
     "spec: {minMember: (1|2|2|bad), minTaskMember: {w: 1}, minResources: {cpu: 3}, "
     "(|priorityClassName: " NAME ",)(|networkTopology: {highestTierAllowed: (1|2)})}"},
    {KIND_VOLCANO_JOB, 2, "",
     "spec: {tasks: [{name: w, replicas: (1|2), template: {spec: {" SPEC "}}}]}"},
    {KIND_COSCHEDULING_GROUP, 2, "", "spec: {minMember: (1|2)}"},
    {KIND_UPSTREAM_GROUP, 1, "", "spec: {schedulingPolicy: {(basic: {}|gang: {minCount: 2})}}"},
    {KIND_UPSTREAM_WORKLOAD, 1, "",
     "spec: {podGroups: [{name: a, policy: {(basic: {}|gang: {minCount: 2})}}]}"},
    {KIND_HYPERNODE, 3, "",
     "spec: {tier: (1|2), (|tierName: (a|b),) members: [{type: Node, selector: {(exactMatch: "
     "{name: " NAME "}|"
     "regexMatch: {pattern: '[12]'}|labelMatch: {matchLabels: {muster.dev/rack: a}})}}, "
     "{type: HyperNode, selector: {(exactMatch: {name: " NAME "}|regexMatch: {pattern: o})}}]}"},
    {KIND_NAMESPACE, 1,
     "labels: {team: (a|b)}, annotations: {" NOTES
     "(|||muster.dev/max-gang-size: 1|muster.dev/max-priority: 1|muster.dev/max-time-limit: 1h)}",
     ""},
    {KIND_CLUSTER_QUEUE, 2, "",
     "spec: {namespaceSelector: {(|matchLabels: {team: a})}, (|cohortName: o0,)(|other: x,)"
     "(||admissionChecks: [o0],) resourceGroups: [{coveredResources: [cpu], flavors: [{name: o0, "
     "resources: [{name: cpu, nominalQuota: (1|2|bad)}]}]}]}"},
    {KIND_LOCAL_QUEUE, 2, "", "spec: {clusterQueue: " NAME ", (||stopPolicy: Hold)}"},
    {KIND_FLAVOR, 1, "", "spec: {nodeLabels: {a: b}, (|topologyName: o0,)(|other: x)}"},
    {KIND_KUEUE_TOPOLOGY, 1, "", "spec: {levels: [{nodeLabel: (muster.dev/rack|a)}]}"},
    {KIND_WORKLOAD_CLASS, 1, "", "value: (5|6)"},
    {KIND_KUEUE_WORKLOAD, 2, "",
     "spec: {queueName: " NAME
     ", active: (true|false), podSets: [{template: {}}], (|priority: 7)}, "
     "status: {(|admission: {clusterQueue: " NAME "})}"},
    {KIND_PRIORITY_CLASS, 2, "", "value: (1|2|3), globalDefault: (true|false)"},
    {KIND_RUNTIME_CLASS, 1, "", "overhead: {podFixed: {cpu: (1|2)}}"},
    {KIND_LIMIT_RANGE, 2, "", "spec: {limits: [{type: Container, (max|min): {memory: (1|2)}}]}"},
    {KIND_RESOURCE_QUOTA, 2, "",
     "spec: {hard: {(cpu|limits.cpu|memory|pods): (1|3|6)}, (|scopes: [Terminating])}"},
    {KIND_BUDGET, 2, "",
     "spec: {(|selector: {(|matchLabels: {muster.dev/gang: " NAME "}|bad: x)})}"},
    {KIND_RESERVATION, 2, "",
     "spec: {start: '2026-01-15T13:00:00Z', duration: (1h|2h|bad), (|nodes: 1,)"
     "(|nodeSelector: {muster.dev/rack: (a|b)},)(|namespaces: [default])}, "
     "status: {(|nodes: [" NAME "])}"},
    {KIND_CLAIM, 2,
     "annotations: {(|pv.kubernetes.io/bind-completed: x,)(||volume.kubernetes.io/selected-node: "
     "o0)}",
     "spec: {(|storageClassName: o0,)(||volumeName: " NAME ")}"},
    {KIND_VOLUME, 2, "labels: {(|topology.kubernetes.io/zone: (a|b))}",
     "spec: {(|csi: {driver: o0},)(|claimRef: {namespace: default, name: " NAME "})}"},
    {KIND_STORAGE_CLASS, 1, "annotations: {storageclass.kubernetes.io/is-default-class: (x|true)}",
     "provisioner: " NAME
     ", volumeBindingMode: (Immediate|WaitForFirstConsumer|WaitForFirstConsumer)"},
    {KIND_CSI_DRIVER, 1, "", "spec: {storageCapacity: (true|false)}"},
    {KIND_CSI_CAPACITY, 1, "", "storageClassName: o0, capacity: (1|2|bad)"},
    {KIND_CSI_NODE, 2, "", "spec: {drivers: [{name: " NAME ", allocatable: {(|count: (0|1))}}]}"},
};

static const char config_text[] = "{(|topology: {levels: [{name: row, label: muster.dev/rack}]},)"
                                  "(|gangs: {defaults: {spread: (spine|zone)}})}";

struct run {
    unsigned short seed[3];
    enum store_mode mode;
    struct stock stock;
    const char *objects[ARRAY_LEN(sorts)][NAMES_MAX]; /* What exists now. */
    const char *config;
    unsigned take_over;
    int version;
};

static int below(struct run *run, int limit)
{
    return (int)(nrand48(run->seed) % limit);
}

/* Writes text up to the end of the current choice, and returns where that is. */
static const char *generate(struct run *run, struct buffer *out, const char *text)
{
    for (; *text && *text != '|' && *text != ')'; text++) {
        if (*text != '(') {
            buffer_add_bytes(out, text, 1);
            continue;
        }

        const char *chosen = "";

        for (int count = 1; *text != ')'; count++) {
            struct buffer choice = {0};

            text = generate(run, &choice, text + 1);
            if (below(run, count) == 0)
                chosen = buffer_finish(&choice, run->stock.arena);
            buffer_free(&choice);
        }
        buffer_add(out, chosen);
    }
    return text;
}

static const char *generated(struct run *run, const char *pattern)
{
    struct buffer out = {0};

    generate(run, &out, pattern);
    return buffer_finish(&out, run->stock.arena);
}

static const char *new_object(struct run *run, size_t sort, int name)
{
    struct arena *arena = run->stock.arena;
    bool is_namespace = sorts[sort].kind == KIND_NAMESPACE;

    return generated(run, arena_printf(arena,
                                       "{metadata: {name: %s, " UID ", resourceVersion: '%d', "
                                       "creationTimestamp: '2026-01-15T11:0(1|2):00Z', %s}, %s}",
                                       is_namespace ? "default" : arena_printf(arena, "o%d", name),
                                       ++run->version, sorts[sort].metadata, sorts[sort].rest));
}

static const struct json *tree_of(struct stock *stock, const char *text)
{
    struct error err;
    const struct json *tree = yaml_parse(stock->arena, text, strlen(text), &err);

    if (!tree)
        fail_msg("%s: %s", text, err.message);
    return tree;
}

/* Returns whether the store kept it. */
static bool put(struct stock *stock, enum store_mode mode, size_t sort, const char *text)
{
    struct error err;

    return store_put(stock->store, &kinds[sorts[sort].kind], tree_of(stock, text), &err) == 0 ||
           mode == STORE_LIVE;
}

static void put_new(struct run *run, size_t sort, int name)
{
    const char *text = new_object(run, sort, name);

    while (!put(&run->stock, run->mode, sort, text))
        text = new_object(run, sort, name);
    run->objects[sort][name] = text;
}

/* While nobody watched, each object stayed, changed or went. */
static void list_again(struct run *run, size_t sort)
{
    store_mark(run->stock.store, &kinds[sorts[sort].kind]);
    for (int name = 0; name < sorts[sort].names; name++) {
        int fate = below(run, 4);

        if (fate == 0)
            run->objects[sort][name] = NULL;
        else if (fate == 1)
            put_new(run, sort, name);
        else if (run->objects[sort][name])
            put(&run->stock, run->mode, sort, run->objects[sort][name]);
        if (below(run, 4) == 0)
            store_sync(run->stock.store);
    }
    store_sweep(run->stock.store, &kinds[sorts[sort].kind]);
}

static void serve(struct stock *stock, unsigned take_over)
{
    store_serve(stock->store, (const char *[]){"muster"}, 1, take_over);
}

static void happen(struct run *run)
{
    size_t sort = below(run, 3) == 0 ? 0 : (size_t)below(run, ARRAY_LEN(sorts));
    int name = below(run, sorts[sort].names);
    const char **object = &run->objects[sort][name];
    int event = below(run, 40);

    if (event == 0) {
        run->config = generated(run, config_text);
        stock_configure(&run->stock, run->config);
    } else if (event == 1) {
        run->take_over ^= TAKE_OVER_ALL;
        serve(&run->stock, run->take_over);
    } else if (event < 5) {
        list_again(run, sort);
    } else if (event < 15 && *object) {
        store_delete(run->stock.store, &kinds[sorts[sort].kind], tree_of(&run->stock, *object));
        *object = NULL;
    } else {
        put_new(run, sort, name);
    }
}

static void compare_with_fresh_load(struct run *run, const char *row)
{
    struct stock fresh = stock_open(run->mode);

    stock_configure(&fresh, run->config);
    serve(&fresh, run->take_over);
    for (size_t sort = 0; sort < ARRAY_LEN(sorts); sort++) {
        for (int name = 0; name < NAMES_MAX; name++) {
            if (run->objects[sort][name])
                put(&fresh, run->mode, sort, run->objects[sort][name]);
        }
    }
    store_sync(fresh.store);
    store_sync(run->stock.store);
    expect_text(row, stock_model_text(&run->stock), stock_model_text(&fresh));
    assert_int_equal(store_suspended_count(run->stock.store), store_suspended_count(fresh.store));
    assert_int_equal(!store_rival_pod(run->stock.store, TAKE_OVER_VOLCANO),
                     !store_rival_pod(fresh.store, TAKE_OVER_VOLCANO));
    stock_close(&fresh);
}

static void check_mode(enum store_mode mode)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        struct run run = {
            .seed = {(unsigned short)mode, (unsigned short)seed, 1},
            .mode = mode,
            .stock = stock_open(mode),
            .config = "",
            .take_over = mode == STORE_PLAN ? TAKE_OVER_ALL : 0,
        };

        for (int event = 1; event <= EVENTS; event++) {
            happen(&run);
            if (below(&run, 1 + seed % 5) == 0)
                store_sync(run.stock.store);
            if (event % 15 == 0)
                compare_with_fresh_load(
                    &run, arena_printf(run.stock.arena, "seed %d, event %d", seed, event));
        }
        stock_close(&run.stock);
    }
}

static void test_in_a_cluster(void **state)
{
    (void)state;
    check_mode(STORE_LIVE);
}

static void test_in_a_plan(void **state)
{
    (void)state;
    check_mode(STORE_PLAN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_in_a_cluster),
        cmocka_unit_test(test_in_a_plan),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
