/* What held room and time limits show in the cluster, on the server in memory. */
#include "support/unit.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "live/status/outlook.h"
#include "support/scene.h"
#include "support/stock.h"

#define GROUPS "podgroups.scheduling.volcano.sh"
#define RESERVATIONS "reservations.muster.dev"
#define KEEP_FOR_AUTOSCALER "cluster-autoscaler.kubernetes.io/scale-down-disabled"
#define KEEP_FOR_KARPENTER "karpenter.sh/do-not-disrupt"
#define OWN_TAINT "{\"key\":\"own\",\"effect\":\"PreferNoSchedule\"}"

static const struct json *node(struct scene *scene, const char *name)
{
    return server_get(scene->rig->server, "nodes", "", name);
}

static void patch_node(struct scene *scene, const char *name, const char *patch)
{
    server_patch(scene->rig->server, "nodes", node(scene, name),
                 tree_of(scene->rig->world->arena, "%s", patch));
}

static const char *printed(struct scene *scene, const struct json *object, const char *path)
{
    const struct json *value = json_at(object, path);

    return json_first(value) ? tree_print(scene->rig->world->arena, value) : "";
}

static const char *annotations(struct scene *scene, const char *name)
{
    return printed(scene, node(scene, name), "metadata.annotations");
}

static const char *taints(struct scene *scene, const char *name)
{
    return printed(scene, node(scene, name), "spec.taints");
}

static const char *metrics_text(struct scene *scene)
{
    struct buffer text = {0};

    live_write_metrics(scene->live, &text);
    return buffer_finish(&text, scene->rig->world->arena);
}

static void add_foreign_pod(struct scene *scene, const char *name, const char *on)
{
    server_put(scene->rig->server, "pods",
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'%s'},'spec':{'nodeName':'%s',"
                       "'containers':[{'resources':{'requests':{'nvidia.com/gpu':'1'}}}]}}",
                       name, on));
}

static void remove_object(struct scene *scene, const char *resource, const char *name)
{
    server_remove(scene->rig->server, resource, scene_get(scene, resource, name));
}

/* The gang "big" needs both nodes, and another scheduler's pod is on n0. */
static struct scene *blocked_gang(void)
{
    struct scene *scene = scene_create(NULL);

    scene->config.settings.taint_held_nodes = true;
    scene_add_nodes(scene, 2);
    add_foreign_pod(scene, "old", "n0");
    scene_add_gang(scene, "big", 2, NO_OWNER);
    return scene;
}

static void test_marks_come_and_go_and_an_operators_stay(void **state)
{
    struct scene *scene = blocked_gang();

    (void)state;
    patch_node(scene, "n1",
               "{'metadata':{'annotations':{'" KEEP_FOR_KARPENTER "':'true'}},"
               "'spec':{'taints':[" OWN_TAINT "]}}");
    scene_spoil(scene, "PATCH nodes", 2,
                (struct mishap){.kind = MISHAP_FAILED_AFTER, .status = 500});
    scene_start(scene);
    scene_run(scene, MINUTE);
    expect_part("n0", annotations(scene, "n0"), KEEP_FOR_KARPENTER "\":\"true\"");
    expect_part("n1", annotations(scene, "n1"), KEEP_FOR_AUTOSCALER "\":\"true\"");
    expect_text("n1", taints(scene, "n1"),
                "[" OWN_TAINT ",{\"key\":\"muster.dev/held\",\"effect\":\"NoSchedule\"}]");
    assert_int_equal(count_occurrences(&scene->writes, "PATCH nodes"), 2);

    remove_object(scene, "pods", "old");
    scene_run(scene, SECOND);
    assert_int_equal(scene_count_bound(scene), 2);
    scene_run(scene, MINUTE);
    expect_text("n0", annotations(scene, "n0"), "");
    expect_text("n1", annotations(scene, "n1"), "{\"" KEEP_FOR_KARPENTER "\":\"true\"}");
    expect_text("n1", taints(scene, "n1"), "[" OWN_TAINT "]");
    assert_int_equal(count_occurrences(&scene->writes, "PATCH nodes"), 4);
    scene_destroy(scene);
}

static void test_a_conflict_that_no_change_follows_is_tried_again(void **state)
{
    struct scene *scene = blocked_gang();

    (void)state;
    scene_spoil(scene, "PATCH nodes n0", 1, (struct mishap){MISHAP_REFUSED, .status = 409});
    scene_start(scene);
    scene_run(scene, 2 * MINUTE);
    expect_part("n0", annotations(scene, "n0"), KEEP_FOR_KARPENTER "\":\"true\"");
    scene_destroy(scene);
}

static void test_a_successor_removes_only_its_installations_marks(void **state)
{
    struct scene *first = blocked_gang();
    struct scene *second = scene_create(first);

    (void)state;
    scene_start(first);
    scene_run(first, MINUTE);
    scene_leave(first);
    remove_object(second, "pods", "big-0");
    patch_node(second, "n1", "{'metadata':{'annotations':{'muster.dev/held-by':'elsewhere'}}}");
    scene_start(second);
    scene_run(second, MINUTE);
    expect_text("n0", annotations(second, "n0"), "");
    expect_text("n0", taints(second, "n0"), "");
    expect_part("n1", taints(second, "n1"), "muster.dev/held");
    scene_destroy(second);
}

static void test_a_short_hold_leaves_no_mark(void **state)
{
    struct scene *scene = blocked_gang();

    (void)state;
    remove_object(scene, "pods", "big-1");
    scene_start(scene);
    scene_run(scene, MINUTE);
    scene_add_gang(scene, "brief", 2, NO_OWNER);
    scene_run(scene, SECOND / 2);
    remove_object(scene, "pods", "old");
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_int_equal(count_occurrences(&scene->writes, "PATCH nodes"), 0);
    scene_destroy(scene);
}

static void test_an_intruder_is_reported_once(void **state)
{
    struct scene *scene = blocked_gang();

    (void)state;
    scene_start(scene);
    scene_run(scene, MINUTE);
    expect_part("held", metrics_text(scene), "muster_idle_gpus{cause=\"held\"} 1\n");
    add_foreign_pod(scene, "new", "n1");
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_logged(scene, "another scheduler took held GPUs"), 1);
    assert_int_equal(scene_count_logged(scene, "the gang default/big"), 1);
    expect_part("taken", metrics_text(scene), "muster_held_gpus_taken_total 1\n");
    expect_part("oldest", metrics_text(scene), "waiting_gang_seconds{size=\"2-8\"} 120\n");
    scene_destroy(scene);
}

static void test_idle_gpus_by_cause(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 3);
    scene_add_gang(scene, "half", 2, NO_OWNER);
    scene_patch(scene, "pods", "half-0", "{'spec':{'nodeName':'n0'}}");
    scene_patch(scene, "pods", "half-1",
                "{'spec':{'containers':[{'resources':{'requests':{'nvidia.com/gpu':'2'}}}]}}");
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    expect_part("stranded", metrics_text(scene), "muster_idle_gpus{cause=\"stranded\"} 1\n");
    expect_part("fragmented", metrics_text(scene), "muster_idle_gpus{cause=\"fragmented\"} 2\n");
    expect_part("used", metrics_text(scene), "\nmuster_gpus_used 1\n");
    scene_run(scene, 20 * MINUTE + SECOND / 2);
    expect_part("short", metrics_text(scene), "partly_bound_gang_seconds 1210\n");
    scene_destroy(scene);
}

static void add_reservation(struct scene *scene, const char *name, int nodes)
{
    struct world *world = scene->rig->world;

    server_put(scene->rig->server, RESERVATIONS,
               tree_of(world->arena,
                       "{'metadata':{'name':'%s'},'spec':{'start':'%s','duration':'10m',"
                       "'drainBefore':'10m','nodes':%d}}",
                       name, world_timestamp(world, 20 * MINUTE), nodes));
}

static const char *status_of(struct scene *scene, const char *name)
{
    return printed(scene, server_get(scene->rig->server, RESERVATIONS, "", name), "status");
}

static void test_a_reservation_goes_through_its_phases(void **state)
{
    static const struct {
        const char *phase, *nodes;
        bool marked;
    } steps[] = {
        {"Booked", "[\"n0\"]", false},
        {"Draining", "[\"n0\"]", true},
        {"Active", "[\"n0\"]", true},
        {"Ended", "[]", false},
    };
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 1);
    server_serve(scene->rig->server, RESERVATIONS, "");
    scene_start(scene);
    scene_run(scene, SECOND);
    assert_true(live_is_leading(scene->live));

    server_serve(scene->rig->server, RESERVATIONS, "v1alpha1");
    add_reservation(scene, "small", 1);
    add_reservation(scene, "large", 5);
    scene_run(scene, 2 * MINUTE);
    expect_part("large", status_of(scene, "large"), "Unmet");
    for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
        expect_part(steps[i].phase, status_of(scene, "small"), steps[i].phase);
        expect_part(steps[i].phase, status_of(scene, "small"), steps[i].nodes);
        assert_int_equal(*annotations(scene, "n0") != '\0', steps[i].marked);
        expect_text(steps[i].phase, taints(scene, "n0"), "");
        scene_run(scene, 10 * MINUTE);
    }
    assert_int_equal(count_occurrences(&scene->writes, "/status small"), ARRAY_LEN(steps));
    scene_destroy(scene);
}

static void test_an_expected_start_moves_only_by_minutes(void **state)
{
    static const struct {
        struct expected_start expected;
        const char *want;
    } steps[] = {
        {{START_UNKNOWN, 0, 3}, "waits; expected start: unknown"},
        {{START_ESTIMATE, HOUR, 3}, "waits; expected start: 1970-01-01T01:00:00Z (an estimate)"},
        {{START_ESTIMATE, HOUR + MINUTE, 2},
         "waits; expected start: 1970-01-01T01:00:00Z (an estimate)"},
        {{START_ESTIMATE, HOUR - 5 * MINUTE, 2},
         "waits; expected start: 1970-01-01T00:55:00Z (an estimate)"},
        {{START_PROMISE, HOUR - 5 * MINUTE, 1},
         "waits; expected start: 1970-01-01T00:55:00Z (a promise)"},
        {{START_ESTIMATE, HOUR, OUTLOOK_PLACES + 1}, "waits"},
    };
    struct arena *arena = arena_create();
    struct expected_start told = {0};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
        outlook_update(&told, steps[i].expected);
        assert_string_equal(outlook_append(arena, "waits", &told), steps[i].want);
    }
    arena_destroy(arena);
}

static void test_a_gang_that_ended_stays_so_under_a_successor(void **state)
{
    struct scene *first = scene_create(NULL);
    struct scene *second = scene_create(first);

    (void)state;
    scene_add_nodes(first, 2);
    scene_add_gang(first, "g", 2, NO_OWNER);
    scene_patch(first, GROUPS, "g", "{'metadata':{'annotations':{'muster.dev/time-limit':'5m'}}}");
    scene_start(first);
    scene_run(first, MINUTE);
    scene_patch(first, GROUPS, "g", "{'metadata':{'annotations':{'muster.dev/time-limit':'9h'}}}");
    scene_run(first, 3 * MINUTE);
    assert_int_equal(scene_count_bound(first), 2);
    scene_run(first, 2 * MINUTE);
    assert_int_equal(scene_count_logged(first, "near its time limit"), 1);
    assert_int_equal(scene_count_bound(first), 0);
    scene_leave(first);

    const struct json *group = scene_get(second, GROUPS, "g");

    for (int i = 0; i < 2; i++) {
        const char *name = i ? "g-1" : "g-0";

        if (scene_get(second, "pods", name))
            remove_object(second, "pods", name);
    }
    scene_add_gang(second, "g", 2, NO_OWNER);
    server_put(second->rig->server, GROUPS, group);
    scene_start(second);
    scene_run(second, MINUTE);
    assert_int_equal(scene_count_bound(second), 0);
    expect_part("g-0", printed(second, scene_get(second, "pods", "g-0"), "status"), "Ended");
    scene_destroy(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_marks_come_and_go_and_an_operators_stay),
        cmocka_unit_test(test_a_conflict_that_no_change_follows_is_tried_again),
        cmocka_unit_test(test_a_successor_removes_only_its_installations_marks),
        cmocka_unit_test(test_a_short_hold_leaves_no_mark),
        cmocka_unit_test(test_an_intruder_is_reported_once),
        cmocka_unit_test(test_idle_gpus_by_cause),
        cmocka_unit_test(test_a_reservation_goes_through_its_phases),
        cmocka_unit_test(test_an_expected_start_moves_only_by_minutes),
        cmocka_unit_test(test_a_gang_that_ended_stays_so_under_a_successor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
