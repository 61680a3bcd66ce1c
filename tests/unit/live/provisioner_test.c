/* ProvisioningRequests, on the server in memory. */
#include "support/unit.h"

#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "live/objects.h"
#include "support/scene.h"
#include "support/stock.h"

#define REQUESTS "provisioningrequests.autoscaling.x-k8s.io"
#define CONSUMES "autoscaling.x-k8s.io/consume-provisioning-request"

static size_t count_of(struct scene *scene, const char *resource)
{
    struct map_entry *entry = map_first(&server_collection(scene->rig->server, resource)->objects);
    size_t count = 0;

    for (; entry; entry = map_next(entry))
        count += ((const struct change *)map_value(entry))->after != NULL;
    return count;
}

/* Returns the request that a pod names, or NULL if it names none. */
static const char *request_of(struct scene *scene, const char *pod)
{
    return json_string(
        json_get(json_at(scene_get(scene, "pods", pod), "metadata.annotations"), CONSUMES));
}

static struct scene *short_of_nodes(void)
{
    struct scene *scene = scene_create(NULL);

    scene->config.provisioning_class = "atomic";
    scene_add_nodes(scene, 1);
    scene_add_gang(scene, "big", 3, NO_OWNER);
    return scene;
}

static void fail_request(struct scene *scene, const char *condition)
{
    struct arena *arena = scene->rig->world->arena;
    struct io *io = &scene->rig->host->io;

    scene_patch(scene, REQUESTS, request_of(scene, "big-0"),
                arena_printf(arena,
                             "{'status':{'conditions':[{'type':'%s','status':'True',"
                             "'lastTransitionTime':'%s'}]}}",
                             condition, time_text(arena, io->wall(io))));
}

static void expect_attempt(struct scene *scene, int64_t after, const char *attempt)
{
    scene_run(scene, after);
    assert_string_equal(strrchr(request_of(scene, "big-2"), '-'), attempt);
    assert_int_equal(count_of(scene, REQUESTS), 1);
}

static void test_each_failure_doubles_the_wait(void **state)
{
    struct scene *scene = short_of_nodes();

    (void)state;
    scene_start(scene);
    expect_attempt(scene, 10 * SECOND, "-r0");
    fail_request(scene, "Failed");
    expect_attempt(scene, 55 * SECOND, "-r0");
    expect_attempt(scene, 10 * SECOND, "-r1");
    fail_request(scene, "BookingExpired");
    expect_attempt(scene, 115 * SECOND, "-r1");
    expect_attempt(scene, 10 * SECOND, "-r2");
    scene_destroy(scene);
}

static void test_a_successor_keeps_the_request_until_the_option_is_turned_off(void **state)
{
    struct scene *first = short_of_nodes();
    struct scene *scene = scene_create(first);

    (void)state;
    scene_start(first);
    scene_run(first, 10 * SECOND);
    scene_leave(first);
    scene->config.provisioning_class = "atomic";
    scene_start(scene);
    expect_attempt(scene, MINUTE, "-r0");
    assert_true(live_is_leading(scene->live));
    assert_null(strstr(buffer_text(&scene->writes), "provisioningrequests"));

    scene->config.provisioning_class = NULL;
    live_configure(scene->live, &scene->config);
    scene_run(scene, 5 * SECOND);
    assert_int_equal(count_of(scene, REQUESTS) + count_of(scene, "podtemplates"), 0);
    assert_null(request_of(scene, "big-0"));
    scene_destroy(scene);
}

static void test_pods_are_left_to_the_autoscaler_if_no_request_can_be_made(void **state)
{
    struct scene *scene = short_of_nodes();

    (void)state;
    server_serve(scene->rig->server, REQUESTS, "");
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_logged(scene, "needs the CRD of ProvisioningRequest"), 1);
    assert_int_equal(count_of(scene, "podtemplates"), 0);
    assert_null(request_of(scene, "big-0"));
    scene_destroy(scene);
}

static void test_a_request_from_elsewhere_is_left_alone(void **state)
{
    struct scene *scene = short_of_nodes();

    (void)state;
    scene_patch(scene, "pods", "big-1", "{'metadata':{'annotations':{'" CONSUMES "':'own'}}}");
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    assert_int_equal(count_of(scene, REQUESTS), 0);
    assert_string_equal(request_of(scene, "big-1"), "own");
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_failure_doubles_the_wait),
        cmocka_unit_test(test_a_successor_keeps_the_request_until_the_option_is_turned_off),
        cmocka_unit_test(test_pods_are_left_to_the_autoscaler_if_no_request_can_be_made),
        cmocka_unit_test(test_a_request_from_elsewhere_is_left_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
