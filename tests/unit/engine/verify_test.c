/* The verifier, against placements that were sound until something was changed behind them. */
#include "engine/verify.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "support/fleet.h"
#include "support/unit.h"

static void shrink_node(struct fleet *fleet, struct gang *gang)
{
    (void)gang;
    fleet_node(fleet, (struct node_spec){.name = "n1", .gpus = 3, .rack = "r1"});
}

static void taint_node(struct fleet *fleet, struct gang *gang)
{
    (void)gang;
    fleet_node(fleet, (struct node_spec){.name = "n1",
                                         .gpus = 4,
                                         .rack = "r1",
                                         .taint = {"repair", "", EFFECT_NO_SCHEDULE}});
}

static void add_foe(struct fleet *fleet, struct gang *gang)
{
    struct pod_term term = fleet_term(fleet, gang->facts.name, FLEET_HOST);
    struct shape draft = {.anti_affinity = {arena_copy(fleet->arena, &term, 1, sizeof(term)), 1}};
    struct gang *foe = fleet_gang(fleet, "foe", 1, (struct gang_rules){0});

    fleet_run(fleet, fleet_pods(fleet, foe, 1, fleet_shape(fleet, 0, 1, draft)), "n0");
}

static void add_hermit(struct fleet *fleet, struct gang *gang)
{
    struct gang *hermit = fleet_gang(fleet, "hermit", 1, (struct gang_rules){.exclusive = true});

    (void)gang;
    fleet_run(fleet, fleet_pods(fleet, hermit, 1, fleet_gpus(fleet, 0)), "n0");
}

static void raise_minimum(struct fleet *fleet, struct gang *gang)
{
    (void)fleet;
    gang->facts.minimum = 3;
}

static void want_a_role(struct fleet *fleet, struct gang *gang)
{
    struct role_minimum role = {fleet_text(fleet, "master"), 1};

    gang->facts.roles = arena_copy(fleet->arena, &role, 1, sizeof(role));
    gang->facts.role_count = 1;
}

static void require_rack(struct fleet *fleet, struct gang *gang)
{
    gang->facts.rules.required = fleet_text(fleet, "rack");
}

static void require_label(struct fleet *fleet, struct gang *gang)
{
    gang->facts.rules.required_label = fleet_text(fleet, FLEET_HOST);
}

static void pin(struct fleet *fleet, struct gang *gang)
{
    gang->facts.rules.pin_level = fleet_text(fleet, "rack");
    gang->facts.rules.pin_domain = fleet_text(fleet, "r0");
}

static void forbid(struct fleet *fleet, struct gang *gang)
{
    (void)fleet;
    gang->facts.obstacle = (struct obstacle){REASON_NOT_ALLOWED, "no"};
}

static void test_each_fault_is_named(void **state)
{
    static const struct {
        void (*spoil)(struct fleet *fleet, struct gang *gang);
        const char *want;
    } cases[] = {
        {shrink_node, "node n1 has too little " FLEET_GPU},
        {taint_node, "pod g-1 may not go on node n1"},
        {add_foe, "pod g-0 may not share node n0 with pod foe-0"},
        {add_hermit, "pod g-0 may not share node n0 with pod hermit-0"},
        {raise_minimum, "it would have 2 of its 3 pods"},
        {want_a_role, "role master would be below its minimum"},
        {require_rack, "it would span more than one rack"},
        {require_label, "it would span more than one " FLEET_HOST},
        {pin, "it would leave rack r0"},
        {forbid, "it may not start"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct fleet *fleet = fleet_create();

        fleet_nodes(fleet, "4 | 4");

        struct gang *gang = fleet_job(fleet, "g", 2, 4);

        assert_string_equal(fleet_step(fleet), "prepare g");
        assert_null(verify_placement(fleet->engine, gang->life, fleet->arena));
        cases[i].spoil(fleet, gang);

        const char *fault = verify_placement(fleet->engine, gang->life, fleet->arena);

        assert_string_equal(fault ? fault : "nothing", cases[i].want);
        fleet_destroy(fleet);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_fault_is_named)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
