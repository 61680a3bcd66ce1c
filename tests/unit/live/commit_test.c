/* Binds, rollbacks and records, on the server in memory. */
#include "support/unit.h"

#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "live/stored/record_format.h"
#include "support/scene.h"

#define BIND_OF_LAST "POST pods/binding g-2"

static const struct mishap denied = {.kind = MISHAP_REFUSED, .status = STATUS_INVALID};

static struct scene *gang_of_three(const char *owners)
{
    struct scene *scene = scene_create(NULL);

    scene_add_nodes(scene, 3);
    scene_add_gang(scene, "g", 3, owners);
    return scene;
}

static void assert_before(const struct buffer *text, const char *first, const char *second)
{
    const char *a = strstr(buffer_text(text), first);
    const char *b = strstr(buffer_text(text), second);

    if (!a || !b || a > b)
        fail_msg("\"%s\" is not before \"%s\" in:\n%s", first, second, buffer_text(text));
}

static void test_each_bind_lands_and_is_logged_once(void **state)
{
    static const struct {
        const char *name;
        struct mishap mishap;
    } cases[] = {
        {"unreachable", {.kind = MISHAP_UNREACHABLE}},
        {"throttled", {.kind = MISHAP_REFUSED, .status = 429, .retry_after = SECOND}},
        {"a conflict", {.kind = MISHAP_REFUSED, .status = 409}},
        {"refused once", {.kind = MISHAP_REFUSED, .status = 403}},
        {"an error before", {.kind = MISHAP_REFUSED, .status = 500}},
        {"an error after", {.kind = MISHAP_FAILED_AFTER, .status = 500}},
        {"the request is lost", {.kind = MISHAP_REQUEST_LOST}},
        {"the reply is lost", {.kind = MISHAP_REPLY_LOST}},
        {"the connection breaks", {.kind = MISHAP_RESET}},
        {"sent twice", {.kind = MISHAP_REPEATED}},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct scene *scene = gang_of_three(REPLICA_SET);

        scene_spoil(scene, BIND_OF_LAST, 1, cases[i].mishap);
        scene_start(scene);
        scene_run(scene, MINUTE);
        if (scene->mishaps != 0 || scene_count_bound(scene) != 3 ||
            scene_count_logged(scene, "bound a pod") != 3)
            fail_msg("%s:\n%s", cases[i].name, buffer_text(&scene->rig->logged));
        scene_destroy(scene);
    }
}

static void test_a_bind_in_doubt_is_fenced_before_it_is_given_up(void **state)
{
    struct scene *scene = gang_of_three(REPLICA_SET);

    (void)state;
    scene_spoil(scene, BIND_OF_LAST, INT_MAX,
                (struct mishap){.kind = MISHAP_REFUSED, .status = STATUS_SERVER_ERROR});
    scene_start(scene);
    while (scene_count_logged(scene, "could not bind a pod") == 0)
        assert_true(world_step(scene->rig->world, 25 * SECOND));

    const struct json *pod = scene_get(scene, "pods", "g-2");

    assert_string_equal(tree_text(json_first(json_at(pod, "status.conditions")), "reason"),
                        "SchedulerError");
    scene_destroy(scene);
}

static void test_a_rollback_saves_then_marks_then_deletes(void **state)
{
    struct scene *scene = gang_of_three(REPLICA_SET);

    (void)state;
    scene_spoil(scene, BIND_OF_LAST, INT_MAX, denied);
    scene_start(scene);
    scene_run(scene, 2 * SECOND);
    assert_int_equal(scene_count_logged(scene, "could not bind a pod"), 1);
    scene_run(scene, 25 * SECOND);
    assert_int_equal(scene_count_bound(scene), 2);
    buffer_clear(&scene->writes);
    scene_run(scene, 10 * SECOND);
    assert_int_equal(scene_count_bound(scene), 0);
    assert_before(&scene->writes, " configmaps", "PATCH pods/status g-0");
    assert_before(&scene->writes, "PATCH pods/status g-0", "DELETE pods g-0");
    assert_int_equal(scene_count_logged(scene, "released a gang"), 1);
    assert_int_equal(scene_count_logged(scene, "evicted a pod"), 2);
    scene_destroy(scene);
}

static void test_records_that_cannot_be_saved_do_not_stop_a_rollback(void **state)
{
    struct scene *scene = gang_of_three(REPLICA_SET);

    (void)state;
    scene_patch(scene, "pods", "g-0", "{'spec':{'nodeName':'n0'}}");
    scene_patch(scene, "pods", "g-2", "{'spec':{'nodeSelector':{'no':'such'}}}");
    scene_spoil(scene, "POST configmaps", INT_MAX, denied);
    scene_start(scene);
    scene_run(scene, 40 * SECOND);
    assert_int_equal(scene_count_bound(scene), 0);
    assert_int_equal(scene_count_logged(scene, "the records are not saved"), 1);
    scene_destroy(scene);
}

/* Its own timeout has ended by then, and a round runs while its permit is awaited. */
static void test_a_deadlocked_gang_is_completed_however_late_its_rival_goes(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene->config.settings.permit_timeout = 5 * SECOND;
    scene_add_nodes(scene, 3);
    scene_add_gang(scene, "a", 3, REPLICA_SET);
    scene_add_gang(scene, "b", 3, REPLICA_SET);
    scene_patch(scene, "pods", "a-0", "{'spec':{'nodeName':'n0'}}");
    scene_patch(scene, "pods", "b-0", "{'spec':{'nodeName':'n1'}}");
    scene_start(scene);
    scene_run(scene, 8 * SECOND);
    scene->rig->host->latency = 200;
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "b-0"));
    for (int i = 0; i < 100; i++) {
        scene_patch(
            scene, "pods", "b-1",
            arena_printf(scene->rig->world->arena, "{'metadata':{'labels':{'n':'%d'}}}", i));
        scene_run(scene, 20);
    }
    assert_int_equal(scene_count_logged(scene, "released a gang"), 1);
    assert_int_equal(scene_count_bound(scene), 3);
    scene_destroy(scene);
}

static const struct json *add_job(struct scene *scene, const char *spec)
{
    return server_put(scene->rig->server, "jobs.batch",
                      tree_of(scene->rig->world->arena,
                              "{'metadata':{'namespace':'default','name':'job'},'spec':%s}", spec));
}

static bool job_is_suspended(struct scene *scene)
{
    return json_is_true(json_at(scene_get(scene, "jobs.batch", "job"), "spec.suspend"));
}

static void test_a_job_is_suspended_and_a_successor_resumes_it(void **state)
{
    static const char *const pods[] = {"g-0", "g-1", "g-2"};
    struct scene *first = scene_create(NULL);
    struct scene *second = scene_create(first);
    const struct json *job = add_job(first, "{'parallelism':3}");

    (void)state;
    scene_add_nodes(first, 3);
    scene_add_gang(first, "g", 3,
                   arena_printf(first->rig->world->arena,
                                "[{'apiVersion':'batch/v1','kind':'Job','name':'job','uid':'%s',"
                                "'controller':true}]",
                                tree_text(job, "metadata.uid")));
    scene_spoil(first, BIND_OF_LAST, INT_MAX, denied);
    scene_start(first);
    scene_run(first, 40 * SECOND);
    assert_true(job_is_suspended(first));
    assert_int_equal(count_occurrences(&first->writes, "DELETE"), 0);
    scene_leave(first);

    scene_start(second);
    scene_run(second, 20 * SECOND);
    assert_true(job_is_suspended(second));
    for (size_t i = 0; i < ARRAY_LEN(pods); i++)
        server_remove(second->rig->server, "pods", scene_get(second, "pods", pods[i]));
    scene_run(second, 5 * SECOND);
    assert_true(job_is_suspended(second));
    scene_patch(second, "jobs.batch", "job",
                "{'status':{'conditions':[{'type':'Suspended','status':'True'}]}}");
    scene_run(second, 5 * SECOND);
    assert_false(job_is_suspended(second));
    job = scene_get(second, "jobs.batch", "job");
    assert_null(json_get(json_at(job, "metadata.annotations"), "muster.dev/suspended"));
    scene_destroy(second);
}

static void test_a_job_that_its_user_suspended_stays_so(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    add_job(scene, "{'suspend':true,'template':{'spec':{'schedulerName':'muster'}}}");
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_true(job_is_suspended(scene));
    scene_destroy(scene);
}

static void damage_records(struct scene *scene)
{
    struct arena *arena = scene->rig->world->arena;

    for (size_t shard = 0; shard < RECORD_SHARDS; shard++) {
        const char *name = record_shard_name(arena, shard);
        const struct json *data = json_get(scene_get(scene, "configmaps", name), "data");

        for (const struct json *entry = json_first(data); entry; entry = json_next(entry))
            scene_patch(scene, "configmaps", name,
                        arena_printf(arena, "{'data':{'%s':'damaged'}}", json_key(entry)));
    }
}

/* Only its record tells this gang from one that is partly bound. */
static void test_a_successor_leaves_a_finishing_gang_alone(void **state)
{
    (void)state;
    for (int damaged = 0; damaged <= 1; damaged++) {
        struct scene *first = gang_of_three(REPLICA_SET);
        struct scene *second = scene_create(first);

        scene_start(first);
        scene_run(first, 5 * SECOND);
        scene_patch(first, "pods", "g-0", "{'status':{'phase':'Running'}}");
        scene_patch(first, "pods", "g-1", "{'status':{'phase':'Running'}}");
        scene_patch(first, "pods", "g-2", "{'status':{'phase':'Succeeded'}}");
        scene_run(first, 5 * SECOND);
        server_remove(first->rig->server, "pods", scene_get(first, "pods", "g-2"));
        scene_run(first, 5 * SECOND);
        scene_leave(first);
        if (damaged)
            damage_records(second);
        scene_start(second);
        scene_run(second, 10 * MINUTE);
        assert_true(live_is_leading(second->live));
        assert_int_equal(scene_count_bound(second), 2);
        assert_int_equal(scene_count_logged(second, "cannot read a record"), damaged);
        scene_destroy(second);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_bind_lands_and_is_logged_once),
        cmocka_unit_test(test_a_bind_in_doubt_is_fenced_before_it_is_given_up),
        cmocka_unit_test(test_a_rollback_saves_then_marks_then_deletes),
        cmocka_unit_test(test_records_that_cannot_be_saved_do_not_stop_a_rollback),
        cmocka_unit_test(test_a_deadlocked_gang_is_completed_however_late_its_rival_goes),
        cmocka_unit_test(test_a_job_is_suspended_and_a_successor_resumes_it),
        cmocka_unit_test(test_a_job_that_its_user_suspended_stays_so),
        cmocka_unit_test(test_a_successor_leaves_a_finishing_gang_alone),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
