/* Kubernetes' own groups in `run`, on the server in memory: the real one of the end-to-end tests is
 * too old to have them. */
#include "support/unit.h"

#include "base/alloc.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/scene.h"

#define GROUPS "podgroups.scheduling.k8s.io"
#define WORKLOADS "workloads.scheduling.k8s.io"
#define IN_GROUP "'schedulingGroup':{'podGroupName':'g'}"
#define IN_PART(part) "'workloadRef':{'name':'g','podGroup':'" part "'}"
#define PAIR "{'gang':{'minCount':2}}"

static struct scene *scene_serving(const char *groups, const char *workloads, int nodes)
{
    struct scene *scene = scene_create(NULL);

    server_serve(scene->rig->server, GROUPS, groups);
    server_serve(scene->rig->server, WORKLOADS, workloads);
    scene_add_nodes(scene, nodes);
    return scene;
}

static void add_pod(struct scene *scene, const char *name, const char *link)
{
    server_put(scene->rig->server, "pods",
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'%s'},'spec':{%s,"
                       "'schedulerName':'muster','containers':[{'name':'main',"
                       "'resources':{'requests':{'nvidia.com/gpu':'1'}}}]}}",
                       name, link));
}

static void add_object(struct scene *scene, const char *resource, const char *spec)
{
    server_put(scene->rig->server, resource,
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'g'},'spec':{%s}}", spec));
}

static const char *condition(struct scene *scene, const char *key)
{
    return tree_text(json_first(json_at(scene_get(scene, GROUPS, "g"), "status.conditions")), key);
}

static void assert_idle(struct scene *scene)
{
    buffer_clear(&scene->writes);
    scene_run(scene, 10 * MINUTE);
    assert_string_equal(buffer_text(&scene->writes), "");
}

static void test_a_group_starts_whole_in_each_version(void **state)
{
    static const struct {
        const char *version, *condition;
    } cases[] = {
        {"v1alpha2", "PodGroupScheduled"},
        {"v1alpha3", "PodGroupInitiallyScheduled"},
        {"v1beta1", "PodGroupInitiallyScheduled"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct scene *scene = scene_serving(cases[i].version, cases[i].version, 1);

        add_object(scene, GROUPS, "'schedulingPolicy':" PAIR);
        add_pod(scene, "a", IN_GROUP);
        add_pod(scene, "b", IN_GROUP);
        scene_start(scene);
        scene_run(scene, MINUTE);
        assert_int_equal(scene_count_bound(scene), 0);
        assert_string_equal(condition(scene, "type"), cases[i].condition);
        assert_string_equal(condition(scene, "status"), "False");
        assert_string_equal(condition(scene, "reason"), "Unschedulable");
        assert_idle(scene);

        scene_add_nodes(scene, 2);
        scene_run(scene, MINUTE);
        assert_int_equal(scene_count_bound(scene), 2);
        assert_string_equal(condition(scene, "status"), "True");

        server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "a"));
        server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "b"));
        scene_run(scene, HOUR);
        assert_string_equal(condition(scene, "status"), "True");
        scene_destroy(scene);
    }
}

static void test_the_api_is_picked_up_when_an_upgrade_brings_it(void **state)
{
    struct scene *scene = scene_serving("", "", 2);

    (void)state;
    add_pod(scene, "a", IN_GROUP);
    add_pod(scene, "b", IN_GROUP);
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_logged(scene, "WaitingForGroup"), 1);

    server_serve(scene->rig->server, GROUPS, "v1beta1");
    add_object(scene, GROUPS, "'schedulingPolicy':" PAIR);
    scene_run(scene, 5 * MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    scene_destroy(scene);
}

static void test_the_pods_of_a_basic_group_start_one_by_one(void **state)
{
    struct scene *scene = scene_serving("v1beta1", "v1beta1", 1);

    (void)state;
    add_object(scene, GROUPS, "'schedulingPolicy':{'basic':{}}");
    add_pod(scene, "a", IN_GROUP);
    add_pod(scene, "b", IN_GROUP);
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_bound(scene), 1);
    scene_destroy(scene);
}

static void test_each_part_of_a_workload_is_a_gang(void **state)
{
    struct scene *scene = scene_serving("", "v1alpha1", 3);

    (void)state;
    add_pod(scene, "x0", IN_PART("x"));
    add_pod(scene, "x1", IN_PART("x"));
    add_pod(scene, "y0", IN_PART("y"));
    add_pod(scene, "y1", IN_PART("y"));
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_bound(scene), 0);

    add_object(scene, WORKLOADS,
               "'podGroups':[{'name':'x','policy':" PAIR "},{'name':'y','policy':" PAIR "}]");
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_int_equal(count_occurrences(&scene->writes, "PATCH workloads"), 0);
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_group_starts_whole_in_each_version),
        cmocka_unit_test(test_the_api_is_picked_up_when_an_upgrade_brings_it),
        cmocka_unit_test(test_the_pods_of_a_basic_group_start_one_by_one),
        cmocka_unit_test(test_each_part_of_a_workload_is_a_gang),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
