/* Where gangs go, and what they are told when they cannot. */
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "model/ledger.h"
#include "support/fleet.h"
#include "support/unit.h"

struct example {
    const char *name;
    const char *nodes;
    int pods;
    int minimum; /* 0 for all. */
    int gpus;
    struct gang_rules rules;
    const char *want; /* The nodes by rank, or the start of the explanation. */
};

static void check(const struct example *examples, size_t count)
{
    for (const struct example *one = examples; one < examples + count; one++) {
        struct fleet *fleet = fleet_create();
        struct gang *gang =
            fleet_gang(fleet, "job", one->minimum ? one->minimum : one->pods, one->rules);

        fleet_nodes(fleet, one->nodes);
        fleet_pods(fleet, gang, one->pods, fleet_gpus(fleet, one->gpus));
        fleet_round(fleet);

        const char *nodes = fleet_nodes_of(fleet, gang);
        const char *got = nodes[0] ? nodes : fleet_explain(fleet, gang);

        if (nodes[0] ? strcmp(got, one->want) != 0 : strstr(got, one->want) != got)
            fail_msg("%s: got \"%s\", want \"%s\"", one->name, got, one->want);
        fleet_destroy(fleet);
    }
}

static void test_gang_takes_the_closest_and_tightest_room(void **state)
{
    static const struct example examples[] = {
        {"one node before one rack", "4 4 | 8", 2, 0, 4, {0}, "n2 n2"},
        {"the tightest node", "8 3 2 4", 1, 0, 2, {0}, "n2"},
        {"among equal nodes, the tightest rack", "8 8 8 | 8 | 8 8", 1, 0, 8, {0}, "n3"},
        {"the larger rack stays whole", "8 8 8 | 8 8", 2, 0, 8, {0}, "n3 n4"},
        {"fewer nodes before a tighter rack", "4 4 4 4 | 8 8 8", 4, 0, 4, {0}, "n4 n4 n5 n5"},
        {"not the largest spine", "3 | 3 | 3 / 4 | 4", 8, 0, 1, {0}, "n3 n3 n3 n3 n4 n4 n4 n4"},
        {"the rest goes where it is tight", "8 8 8 | 8 8 | 8", 4, 0, 8, {0}, "n0 n1 n2 n5"},
        {"elastic: where all of it fits", "8 8 | 8 8 8 8", 4, 2, 8, {0}, "n2 n3 n4 n5"},
        {"elastic: as many as fit", "8 8 | 8", 5, 1, 8, {0}, "n0 n1 n2"},
    };

    (void)state;
    check(examples, ARRAY_LEN(examples));
}

static void test_rules_are_obeyed(void **state)
{
    static const struct example examples[] = {
        {"required", "8 8 | 8 8 8", 5, 1, 8, {.required = "rack"}, "n2 n3 n4"},
        {"pin", "8 | 8 8", 1, 0, 8, {.pin_level = "rack", .pin_domain = "r1"}, "n1"},
        {"spread", "8 8 | 8 | 8", 3, 0, 1, {.spread = "rack"}, "n0 n2 n3"},
        {"spread evenly", "8 | 8 | 1", 7, 0, 1, {.spread = "rack"}, "n0 n0 n0 n1 n1 n1 n2"},
        {"segments",
         "8 8 8 | 8 | 8 8",
         4,
         0,
         8,
         {.segment_size = 2, .segment_level = "rack"},
         "n0 n1 n4 n5"},
        {"growth by segments",
         "8 8 8 | 8 8",
         6,
         2,
         8,
         {.segment_size = 2, .segment_level = "rack"},
         "n0 n1 n3 n4"},
        {"no patience for a rack that cannot be",
         "8 | 8",
         2,
         0,
         8,
         {.preferred = "rack", .patience = HOUR},
         "n0 n1"},
        {"a preferred level that no node has",
         "8 | 8",
         2,
         0,
         8,
         {.preferred = "zone", .patience = HOUR},
         "n0 n1"},
    };

    (void)state;
    check(examples, ARRAY_LEN(examples));
}

static void test_a_gang_that_waits_says_why(void **state)
{
    static const struct example examples[] = {
        {"too large",
         "8 7",
         2,
         0,
         8,
         {0},
         "Wait NeverFits: even if every node were empty, it needs 16 example.com/gpu, and the 2 "
         "nodes that it may use have 15 free"},
        {"no node large enough",
         "4 4",
         1,
         0,
         8,
         {0},
         "Wait NeverFits: even if every node were empty, no node has room for its 1 pod, "
         "at 8 example.com/gpu each"},
        {"no rack large enough",
         "8 | 8 8",
         3,
         0,
         8,
         {.required = "rack"},
         "Wait NeverFits: even if every node were empty, no rack has room for its 3 pods: the "
         "best, r1, has room for 2"},
        {"too few pods", "8", 1, 2, 1, {0}, "Wait WaitingForPods: it has 1 of the 2 pods"},
        {"unknown level",
         "8",
         1,
         0,
         1,
         {.required = "rak"},
         "Wait Invalid: the required level \"rak\" is unknown; this cluster's levels are node, "
         "rack, spine, cluster"},
        {"absent level",
         "8",
         1,
         0,
         1,
         {.required = "zone"},
         "Wait Invalid: the required level \"zone\" is on no"},
        {"uneven segments",
         "8",
         3,
         0,
         1,
         {.segment_size = 2, .segment_level = "rack"},
         "Wait Invalid: its 3 ranks"},
    };

    (void)state;
    check(examples, ARRAY_LEN(examples));
}

static void set_role(struct fleet *fleet, struct pod *pod, const char *role, bool leads)
{
    struct pod_facts facts = pod->facts;

    facts.role = fleet_text(fleet, role);
    facts.rank.leads = leads;
    cluster_update_pod(fleet->cluster, pod, &facts);
}

/* Six cliques of 18 nodes, less some that are away. The master is added last. */
static struct gang *master_and_workers(struct fleet *fleet, int nodes_per_rack, int master_cpus)
{
    static const int away[] = {3, 0, 2, 5, 1, 2};
    struct gang_rules rules = {.segment_size = 16, .segment_level = "clique"};
    struct gang *gang = fleet_gang(fleet, "job", 64, rules);

    for (int n = 0; n < 6 * 18; n++) {
        fleet_node(fleet, (struct node_spec){
                              .name = arena_printf(fleet->arena, "n%d", n),
                              .gpus = n % 18 < away[n / 18] ? 0 : 4,
                              .rack = arena_printf(fleet->arena, "r%d", n / nodes_per_rack),
                              .clique = arena_printf(fleet->arena, "c%d", n / 18),
                          });
    }
    for (int i = 0; i < 63; i++)
        set_role(fleet, fleet_pods(fleet, gang, 1, fleet_gpus(fleet, 4)), "worker", false);
    set_role(fleet,
             fleet_pods(fleet, gang, 1, fleet_shape(fleet, 4, master_cpus, (struct shape){0})),
             "zmaster", true);
    return gang;
}

static void test_segments_of_ranks_stay_in_their_cliques(void **state)
{
    static const char *const want[] = {"c1", "c2", "c4", "c5"};
    static const int variants[][2] = {{18, 1}, {18, 8}, {9, 8}, {12, 1}, {36, 8}};

    (void)state;
    for (size_t v = 0; v < ARRAY_LEN(variants); v++) {
        struct fleet *fleet = fleet_create();
        struct gang *gang = master_and_workers(fleet, variants[v][0], variants[v][1]);
        const struct node *last = NULL;

        assert_string_equal(fleet_step(fleet), "prepare job");
        for (int rank = 0; rank < 64; rank++) {
            const struct pod *pod = gang->pods.items[rank == 0 ? 63 : rank - 1];

            assert_string_equal(pod->hold->node->facts.clique, want[rank / 16]);
            assert_true(!last || strverscmp(last->name, pod->hold->node->name) < 0);
            last = pod->hold->node;
        }
        fleet_destroy(fleet);
    }
}

static void test_exclusive_gangs_share_no_node(void **state)
{
    struct fleet *fleet = fleet_create();

    (void)state;
    fleet_nodes(fleet, "8 8");
    fleet_job(fleet, "before", 1, 1);
    fleet_settle(fleet);

    struct gang *alone = fleet_gang(fleet, "alone", 2, (struct gang_rules){.exclusive = true});

    fleet_pods(fleet, alone, 2, fleet_gpus(fleet, 1));
    fleet_settle(fleet);

    struct gang *after = fleet_job(fleet, "after", 2, 4);

    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, alone), "n1 n1");
    assert_string_equal(fleet_nodes_of(fleet, after), "");
    fleet_destroy(fleet);
}

static void test_patience_ends_on_time(void **state)
{
    struct fleet *fleet = fleet_create();
    struct gang *gang =
        fleet_gang(fleet, "job", 2, (struct gang_rules){.preferred = "rack", .patience = HOUR});

    (void)state;
    fleet_nodes(fleet, "8 8 | 8");
    fleet_run(fleet, fleet_job(fleet, "busy", 1, 8)->pods.items[0], "n0");
    fleet_pods(fleet, gang, 2, fleet_gpus(fleet, 8));
    assert_string_equal(fleet_settle(fleet), "");
    assert_non_null(strstr(fleet_explain(fleet, gang),
                           "Wait WaitingForTopology: it fits, but not in one rack"));
    assert_int_equal(fleet->plan->wake, gang->facts.created + HOUR);
    fleet->now = fleet->plan->wake;
    assert_string_equal(fleet_settle(fleet), "started job");
    fleet_destroy(fleet);
}

static void test_preferences_break_ties(void **state)
{
    struct fleet *fleet = fleet_create();
    struct pod_term term = fleet_term(fleet, "db", FLEET_ZONE);
    struct gang *near = fleet_gang(fleet, "near", 1, (struct gang_rules){0});
    struct gang *plain = fleet_job(fleet, "plain", 1, 8);

    (void)state;
    term.weight = 10;
    fleet_node(fleet, (struct node_spec){"a", 8, .zone = "x",
                                         .taint = {"soft", "", EFFECT_PREFER_NO_SCHEDULE}});
    fleet_node(fleet, (struct node_spec){"b", 8, .zone = "y"});
    fleet_node(fleet, (struct node_spec){"c", 8, .zone = "z"});
    fleet_run(fleet, fleet_job(fleet, "db", 1, 0)->pods.items[0], "c");
    fleet_pods(fleet, near, 1, fleet_shape(fleet, 8, 1, (struct shape){.preferences = {&term, 1}}));
    fleet_settle(fleet);
    assert_string_equal(fleet_nodes_of(fleet, near), "c");
    assert_string_equal(fleet_nodes_of(fleet, plain), "b");
    fleet_destroy(fleet);
}

static void test_affinity_to_a_later_gang_is_met_in_the_same_round(void **state)
{
    struct fleet *fleet = fleet_create();
    struct pod_term term = fleet_term(fleet, "later", FLEET_HOST);
    struct gang *first = fleet_gang(fleet, "first", 1, (struct gang_rules){0});

    (void)state;
    fleet_nodes(fleet, "8");
    fleet_pods(fleet, first, 1, fleet_shape(fleet, 1, 1, (struct shape){.affinity = {&term, 1}}));
    fleet_job(fleet, "later", 1, 1);
    assert_string_equal(fleet_step(fleet), "prepare later, prepare first");
    fleet_destroy(fleet);
}

/* Racks alternate between 16 and 8 nodes, so the fewest racks are all large ones. */
static void test_a_gang_beyond_the_exact_budget_is_still_close(void **state)
{
    struct fleet *fleet = fleet_create();
    struct gang *gang = fleet_job(fleet, "job", 4096, 2);
    struct map racks = {0};

    (void)state;
    for (int n = 0; n < 4800; n++) {
        fleet_node(fleet, (struct node_spec){
                              .name = arena_printf(fleet->arena, "n%d", n),
                              .gpus = 8,
                              .rack = arena_printf(fleet->arena, "r%d", n / 24 * 2 + (n % 24 >= 8)),
                          });
    }
    assert_string_equal(fleet_step(fleet), "prepare job");
    for (size_t i = 0; i < gang->pods.count; i++)
        map_put(&racks, ((const struct pod *)gang->pods.items[i])->hold->node->facts.places[2].name,
                gang);
    assert_int_equal(map_count(&racks), 64);
    map_clear(&racks, NULL);
    fleet_destroy(fleet);
}

/* Each node holds two of these pods and never three, which no bound sees. */
static void test_a_search_that_stops_does_not_say_no(void **state)
{
    struct fleet *fleet = fleet_create();
    struct gang *gang = fleet_gang(fleet, "job", 26, (struct gang_rules){0});

    (void)state;
    for (int n = 0; n < 12; n++)
        fleet_node(fleet,
                   (struct node_spec){arena_printf(fleet->arena, "n%d", n), .cpus = 280 + n});
    for (int i = 0; i < 25; i++)
        fleet_pods(fleet, gang, 1, fleet_shape(fleet, 0, i ? 100 + i : 1, (struct shape){0}));
    fleet_pods(fleet, gang, 1, fleet_shape(fleet, 0, 99, (struct shape){0}));
    assert_string_equal(fleet_step(fleet), "");
    assert_non_null(strstr(fleet_explain(fleet, gang), "Wait SearchBudgetSpent"));
    fleet_destroy(fleet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gang_takes_the_closest_and_tightest_room),
        cmocka_unit_test(test_rules_are_obeyed),
        cmocka_unit_test(test_a_gang_that_waits_says_why),
        cmocka_unit_test(test_segments_of_ranks_stay_in_their_cliques),
        cmocka_unit_test(test_exclusive_gangs_share_no_node),
        cmocka_unit_test(test_patience_ends_on_time),
        cmocka_unit_test(test_preferences_break_ties),
        cmocka_unit_test(test_affinity_to_a_later_gang_is_met_in_the_same_round),
        cmocka_unit_test(test_a_gang_beyond_the_exact_budget_is_still_close),
        cmocka_unit_test(test_a_search_that_stops_does_not_say_no),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
