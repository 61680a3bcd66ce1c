#include "model/ledger.h"

#include "model/topology.h"
#include "support/fleet.h"
#include "support/unit.h"

static int64_t free_gpus(struct fleet *fleet, const char *name)
{
    return ledger_free(fleet->cluster->ledger, cluster_find_node(fleet->cluster, name),
                       fleet_text(fleet, FLEET_GPU));
}

static struct hold *keep(struct fleet *fleet, const struct shape *shape)
{
    struct hold hold = {HOLD_KEPT, cluster_find_node(fleet->cluster, "n0"), .shape = shape};

    return ledger_add(fleet->cluster->ledger, &hold);
}

static void test_marks_nest(void **state)
{
    struct fleet *fleet = fleet_create();
    struct ledger *ledger = fleet->cluster->ledger;

    (void)state;
    fleet_nodes(fleet, "8");

    struct hold *first = keep(fleet, fleet_gpus(fleet, 1));
    uint64_t freed = ledger->freed.clock;
    size_t outer = ledger_mark(ledger);

    ledger_remove(ledger, first);
    ledger_mark(ledger);
    keep(fleet, fleet_gpus(fleet, 4));
    ledger_commit(ledger);
    assert_int_equal(free_gpus(fleet, "n0"), 4);
    ledger_undo(ledger, outer);
    assert_int_equal(free_gpus(fleet, "n0"), 7);
    assert_int_equal(ledger->freed.clock, freed);
    ledger_remove(ledger, first);
    assert_int_equal(ledger->freed.clock, freed + 1);
    fleet_destroy(fleet);
}

static void test_a_sum_that_overflowed_comes_back(void **state)
{
    struct fleet *fleet = fleet_create();
    struct amount huge = {fleet_text(fleet, FLEET_GPU), INT64_MAX};
    struct shape shape = {.sharing.references = 1, .requests = {&huge, 1}};
    struct hold *holds[3];

    (void)state;
    fleet_nodes(fleet, "8");
    for (int i = 0; i < 3; i++)
        holds[i] = keep(fleet, &shape);
    for (int i = 0; i < 3; i++) {
        assert_true(free_gpus(fleet, "n0") < 0);
        ledger_remove(fleet->cluster->ledger, holds[i]);
    }
    assert_int_equal(free_gpus(fleet, "n0"), 8);
    fleet_destroy(fleet);
}

static void test_a_pod_may_come_before_its_node(void **state)
{
    struct fleet *fleet = fleet_create();

    (void)state;
    fleet_run(fleet, fleet_job(fleet, "early", 1, 3)->pods.items[0], "n0");
    assert_int_equal(cluster_topology(fleet->cluster)->node_count, 0);
    fleet_nodes(fleet, "8");
    assert_int_equal(free_gpus(fleet, "n0"), 5);
    cluster_remove_node(fleet->cluster, "n0");
    fleet_delete(fleet, fleet_pod(fleet, "early-0"));
    assert_null(cluster_find_node(fleet->cluster, "n0"));
    fleet_destroy(fleet);
}

static void test_a_heartbeat_is_no_news(void **state)
{
    struct fleet *fleet = fleet_create();

    (void)state;
    fleet_nodes(fleet, "8");
    fleet_job(fleet, "job", 1, 1);
    fleet_settle(fleet);
    fleet_nodes(fleet, "8");
    fleet_set_phase(fleet, fleet_pod(fleet, "job-0"), POD_RUNNING);
    assert_false(engine_has_news(fleet->engine));
    fleet_nodes(fleet, "7");
    assert_true(engine_has_news(fleet->engine));
    fleet_destroy(fleet);
}

static void test_domains_are_whole_paths(void **state)
{
    struct fleet *fleet = fleet_create();

    (void)state;
    fleet_node(fleet, (struct node_spec){"n10", .spine = "s", .rack = "1", .clique = "c"});
    fleet_node(fleet, (struct node_spec){"n2", .spine = "s", .rack = "1", .clique = "c"});
    fleet_node(fleet, (struct node_spec){"other", .spine = "t", .rack = "1", .clique = "c"});
    fleet_node(fleet, (struct node_spec){.name = "bare1"});
    fleet_node(fleet, (struct node_spec){.name = "bare2"});

    const struct topology *topology = cluster_topology(fleet->cluster);

    assert_int_equal(topology_find_level(topology, "zone"), NO_LEVEL);
    assert_int_equal(topology->levels[topology_find_level(topology, "rack")].domain_count, 4);
    assert_int_equal(topology->clique_parent, CLUSTER_LEVEL);
    assert_string_equal(topology->nodes[0]->name, "n2");
    fleet_destroy(fleet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_marks_nest),
        cmocka_unit_test(test_a_sum_that_overflowed_comes_back),
        cmocka_unit_test(test_a_pod_may_come_before_its_node),
        cmocka_unit_test(test_a_heartbeat_is_no_news),
        cmocka_unit_test(test_domains_are_whole_paths),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
