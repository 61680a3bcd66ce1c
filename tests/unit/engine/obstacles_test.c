/* Gangs that other pods stand in the way of: what they are told, and what it costs to find out. */
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "engine/state.h"
#include "support/fleet.h"
#include "support/stock.h"
#include "support/unit.h"

#define GPUS(count) "resources: {limits: {nvidia.com/gpu: " count "}}"
#define ONE_NODE                                                                                   \
    NODE "metadata: {name: n0, labels: {host: n0}}, status: {allocatable: {nvidia.com/gpu: 8}}}"
#define WAITING(metadata, spec)                                                                    \
    POD "metadata: {name: job, " metadata "}, spec: {schedulerName: muster, " spec "}}"
#define RUNNING(metadata, spec)                                                                    \
    POD "metadata: {name: db, labels: {app: db}, " metadata "}, status: {phase: Running, "         \
        "startTime: '2026-01-15T10:00:00Z'}, spec: {schedulerName: muster, nodeName: n0, " spec    \
        "}}"
#define ONE_GPU "containers: [{name: c, " GPUS("1") "}]"
#define PORT "containers: [{name: c, ports: [{containerPort: 80, hostPort: 80}]}]"
#define EXCLUSIVE "annotations: {muster.dev/exclusive: 'true'}"
#define AVOIDING(more)                                                                             \
    ONE_GPU ", affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "      \
            "[{topologyKey: host, labelSelector: {matchLabels: {app: db}}, " more "}]}}"
#define IN_NAMESPACE(name)                                                                         \
    "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " name "}}"
#define GROUP_OF_TWO(status)                                                                       \
    VOLCANO_GROUP "metadata: {name: job}, spec: {minMember: 2}, status: {" status "}}" RUNNING(    \
        "annotations: {scheduling.k8s.io/group-name: job}, ownerReferences: [{apiVersion: "        \
        "a/v1, kind: K, name: k, uid: u, controller: true}]",                                      \
        ONE_GPU)

static void test_what_a_plan_says(void **state)
{
    static const struct {
        const char *name, *objects, *want;
    } rows[] = {
        {"a host port", RUNNING("", PORT) WAITING("", PORT),
         "no node has room for its 1 pod, with host port 80; the pod default/db is in the way on "
         "node n0"},
        {"an exclusive pod", RUNNING(EXCLUSIVE, ONE_GPU) WAITING("", ONE_GPU),
         "; the exclusive pod default/db is in the way on node n0"},
        {"an exclusive gang", RUNNING("", ONE_GPU) WAITING(EXCLUSIVE, ONE_GPU),
         "on exclusive nodes; the pod default/db is in the way on node n0"},
        {"its own anti-affinity", RUNNING("", ONE_GPU) WAITING("", AVOIDING("")),
         "with anti-affinity to pod default/db over host"},
        {"a namespace that is only named",
         RUNNING("namespace: data", ONE_GPU) WAITING("", AVOIDING(IN_NAMESPACE("data"))),
         "with anti-affinity to pod data/db over host"},
        {"another namespace",
         RUNNING("namespace: data", ONE_GPU) WAITING("", AVOIDING(IN_NAMESPACE("web"))),
         "1 pod on node n0"},
        {"a member has succeeded and is gone", GROUP_OF_TWO("succeeded: 1"), "1 pod on node n0"},
        {"a member is just gone", GROUP_OF_TWO(""), "it had 1 of the 2 pods"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct stock stock = stock_open(STORE_PLAN);
        struct settings settings = settings_default();

        assert_string_equal(stock_load(&stock, ONE_NODE), "");
        assert_string_equal(stock_load(&stock, rows[i].objects), "");

        struct engine *engine = engine_create(stock.cluster, &settings, true);

        engine_round(engine, STOCK_NOW);
        expect_part(rows[i].name,
                    engine_explain(engine, stock_gang(&stock, "job"), stock.arena).message,
                    rows[i].want);
        engine_destroy(engine);
        stock_close(&stock);
    }
}

/* Three cliques hold a segment of 16, and two more fall one node short. */
static void test_a_masters_segment_is_weighed_whole(void **state)
{
    struct fleet *fleet = fleet_create();
    struct gang_rules rules = {.segment_size = 16, .segment_level = "clique"};
    struct gang *gang = fleet_gang(fleet, "job", 64, rules);

    (void)state;
    for (int n = 0; n < 3 * 18 + 2 * 15; n++) {
        fleet_node(fleet, (struct node_spec){
                              .name = arena_printf(fleet->arena, "n%d", n),
                              .gpus = 4,
                              .clique = arena_printf(fleet->arena, "c%d",
                                                     n < 30 ? n / 15 : 2 + (n - 30) / 18),
                          });
    }
    fleet_pods(fleet, gang, 1, fleet_shape(fleet, 4, 8, (struct shape){0}));
    fleet_pods(fleet, gang, 63, fleet_gpus(fleet, 4));
    fleet_round(fleet);
    expect_part("reason", fleet_explain(fleet, gang), "Wait NeverFits");
    expect_part("message", fleet_explain(fleet, gang), "segments of 16 in one clique each");
    fleet_destroy(fleet);
}

static void test_a_wide_deadlock_takes_few_steps_for_each_gang(void **state)
{
    enum {
        GANGS = 100
    };
    struct fleet *fleet = fleet_create();
    struct gang *gangs[GANGS];

    (void)state;
    for (int n = 0; n < GANGS; n++) {
        const char *name = arena_printf(fleet->arena, "n%d", n);

        fleet_node(fleet, (struct node_spec){.name = name, .gpus = 8});
        gangs[n] = fleet_job(fleet, name, 2, 8);
        fleet_run(fleet, gangs[n]->pods.items[0], name);
    }
    fleet_round(fleet);
    assert_in_range(fleet->engine->steps, 1, 100 * GANGS);
    for (int n = 0; n < GANGS; n++)
        expect_part(gangs[n]->facts.name, fleet_explain(fleet, gangs[n]),
                    n < GANGS / 2 ? "Preempt" : "Release");
    fleet_destroy(fleet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_a_plan_says),
        cmocka_unit_test(test_a_masters_segment_is_weighed_whole),
        cmocka_unit_test(test_a_wide_deadlock_takes_few_steps_for_each_gang),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
