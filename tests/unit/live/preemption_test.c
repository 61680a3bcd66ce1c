/* What preemption and queues show in the cluster, on the server in memory. */
#include "support/unit.h"

#include <string.h>

#include "api/pods/checkpoints.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/scene.h"
#include "support/stock.h"

#define GROUPS "podgroups.scheduling.volcano.sh"
#define QUEUES "queues.scheduling.volcano.sh"

static struct arena *arena_of(struct scene *scene)
{
    return scene->rig->world->arena;
}

static const char *metrics_text(struct scene *scene)
{
    struct buffer text = {0};

    live_write_metrics(scene->live, &text);
    return buffer_finish(&text, arena_of(scene));
}

static const char *request_to(struct scene *scene, const char *pod)
{
    const struct json *annotations = json_at(scene_get(scene, "pods", pod), "metadata.annotations");

    return json_string(json_get(annotations, ANNOTATION_CHECKPOINT_REQUESTED));
}

static bool is_going(struct scene *scene, const char *name)
{
    const struct json *pod = scene_get(scene, "pods", name);

    return !pod || json_at(pod, "metadata.deletionTimestamp");
}

/* Returns the reason and message of each event about an object, one a line. */
static const char *events_on(struct scene *scene, const char *name)
{
    struct map_entry *entry = map_first(&server_collection(scene->rig->server, "events")->objects);
    struct buffer text = {0};

    for (; entry; entry = map_next(entry)) {
        const struct json *event = ((const struct change *)map_value(entry))->after;

        if (strcmp(tree_text(event, "involvedObject.name"), name) == 0)
            buffer_printf(&text, "%s %s\n", tree_text(event, "reason"),
                          tree_text(event, "message"));
    }
    return buffer_finish(&text, arena_of(scene));
}

/* The gang "low" runs on both nodes, and `patch` is applied to its PodGroup. */
static struct scene *full_cluster(const char *owners, const char *patch)
{
    struct scene *scene = scene_create(NULL);

    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "low", 2, owners);
    scene_patch(scene, GROUPS, "low", patch);
    scene_start(scene);
    scene_run(scene, 2 * SECOND);
    scene_patch(scene, "pods", "low-0", "{'status':{'phase':'Running'}}");
    scene_patch(scene, "pods", "low-1", "{'status':{'phase':'Running'}}");
    scene_run(scene, 2 * SECOND);
    assert_int_equal(scene_count_bound(scene), 2);
    return scene;
}

static struct scene *full_of_checkpointing(void)
{
    return full_cluster(REPLICA_SET,
                        "{'metadata':{'annotations':{'muster.dev/checkpoint-grace':'5m'}}}");
}

static void add_urgent(struct scene *scene)
{
    scene_add_gang(scene, "urgent", 1, NO_OWNER);
    scene_patch(scene, "pods", "urgent-0", "{'spec':{'priority':100}}");
    scene_run(scene, 3 * SECOND);
}

static void answer(struct scene *scene, const char *pod)
{
    scene_patch(scene, "pods", pod,
                arena_printf(arena_of(scene),
                             "{'metadata':{'annotations':{'muster.dev/last-checkpoint':'%s'}}}",
                             request_to(scene, pod)));
    scene_run(scene, 2 * SECOND);
}

static struct scene *succeed(struct scene *first)
{
    struct scene *scene = scene_create(first);

    scene_leave(first);
    scene_start(scene);
    scene_run(scene, 30 * SECOND);
    assert_true(live_is_leading(scene->live));
    return scene;
}

static void test_victim_and_preemptor_are_told_of_each_other(void **state)
{
    struct scene *scene = full_cluster(NO_OWNER, "{}");

    (void)state;
    add_urgent(scene);
    assert_true(is_going(scene, "low-0") && is_going(scene, "low-1"));
    expect_part("victim", strstr(events_on(scene, "low"), "GangReleased "), "urgent");
    expect_part("preemptor", strstr(events_on(scene, "urgent"), "Preempting "), "low");
    expect_part("pods", metrics_text(scene), "muster_evictions_total{cause=\"Preemption\"} 2\n");
    expect_part("GPUs", metrics_text(scene), "muster_evicted_gpus_total{cause=\"Preemption\"} 2\n");
    scene_destroy(scene);
}

static void test_a_request_outlasts_refusals_and_its_leader(void **state)
{
    struct scene *scene = full_of_checkpointing();

    (void)state;
    scene_spoil(scene, "PATCH pods low-0", 2, (struct mishap){.status = 500});
    add_urgent(scene);

    const char *asked = request_to(scene, "low-0");

    assert_non_null(asked);
    scene = succeed(scene);
    assert_string_equal(request_to(scene, "low-1"), asked);
    assert_null(strstr(buffer_text(&scene->writes), "PATCH pods low"));
    answer(scene, "low-0");
    assert_false(is_going(scene, "low-0"));
    answer(scene, "low-1");
    assert_true(is_going(scene, "low-0") && is_going(scene, "low-1"));
    expect_part("", metrics_text(scene), "muster_checkpoints_total{result=\"answered\"} 2\n");
    scene_destroy(scene);
}

static void test_a_preemptors_pods_say_what_they_wait_for(void **state)
{
    struct scene *scene = full_of_checkpointing();

    (void)state;
    add_urgent(scene);
    scene_run(scene, 5 * SECOND);

    const struct json *condition =
        json_first(json_at(scene_get(scene, "pods", "urgent-0"), "status.conditions"));

    assert_string_equal(tree_text(condition, "reason"), "Preempting");
    expect_part("the message", tree_text(condition, "message"), "they may checkpoint until");
    scene_destroy(scene);
}

static void test_a_request_goes_with_the_need(void **state)
{
    (void)state;
    for (int with_successor = 0; with_successor < 2; with_successor++) {
        struct scene *scene = full_of_checkpointing();

        add_urgent(scene);
        assert_non_null(request_to(scene, "low-0"));
        server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "urgent-0"));
        if (with_successor)
            scene = succeed(scene);
        scene_run(scene, 10 * MINUTE);
        assert_null(request_to(scene, "low-0"));
        assert_null(request_to(scene, "low-1"));
        assert_int_equal(scene_count_bound(scene), 2);
        scene_destroy(scene);
    }
}

static void test_a_node_that_is_ending_has_its_gang_asked(void **state)
{
    struct scene *scene = full_of_checkpointing();
    struct server *server = scene->rig->server;

    (void)state;
    server_patch(server, "nodes", server_get(server, "nodes", "", "n0"),
                 tree_of(arena_of(scene), "{'spec':{'taints':[{'key':'karpenter.sh/disrupted',"
                                          "'effect':'NoSchedule'}]}}"));
    scene_run(scene, SECOND);
    assert_non_null(request_to(scene, "low-0"));
    assert_non_null(request_to(scene, "low-1"));
    scene_destroy(scene);
}

static void give_long_grace(struct scene *scene)
{
    scene_patch(scene, "pods", "low-0", "{'spec':{'terminationGracePeriodSeconds':86400}}");
    scene_patch(scene, "pods", "low-1", "{'spec':{'terminationGracePeriodSeconds':86400}}");
}

static int64_t time_left(struct scene *scene, const char *pod)
{
    struct io *io = &scene->rig->host->io;
    int64_t deadline = 0;
    struct error err;

    assert_int_equal(
        timestamp_parse(tree_text(scene_get(scene, "pods", pod), "metadata.deletionTimestamp"),
                        &deadline, &err),
        0);
    return deadline - io->wall(io);
}

static void test_termination_grace_is_capped(void **state)
{
    struct scene *scene = full_cluster(REPLICA_SET, "{}");

    (void)state;
    give_long_grace(scene);
    add_urgent(scene);
    assert_in_range(time_left(scene, "low-0"), 29 * MINUTE, 30 * MINUTE);
    scene_destroy(scene);
}

static void test_an_owners_endless_grace_is_capped_once_a_gang_waits(void **state)
{
    struct scene *scene = full_cluster(NO_OWNER, "{}");

    (void)state;
    server_delete_pod(scene->rig->server, scene_get(scene, "pods", "low-0"), 999999);
    server_delete_pod(scene->rig->server, scene_get(scene, "pods", "low-1"), 20 * 60);
    scene_run(scene, MINUTE);
    assert_true(time_left(scene, "low-0") > DAY);
    add_urgent(scene);
    scene_run(scene, MINUTE);
    assert_in_range(time_left(scene, "low-0"), 27 * MINUTE, 30 * MINUTE);
    assert_int_equal(count_occurrences(&scene->writes, "DELETE pods"), 1);
    expect_part("the event", events_on(scene, "low-0"), "GraceShortened gangs wait");
    scene_destroy(scene);
}

static void add_job(struct scene *scene, const char *spec)
{
    const struct json *job =
        server_put(scene->rig->server, "jobs.batch",
                   tree_of(arena_of(scene),
                           "{'metadata':{'namespace':'default','name':'j'},'spec':%s}", spec));
    const char *patch = arena_printf(
        arena_of(scene),
        "{'metadata':{'ownerReferences':[{'apiVersion':'batch/v1','kind':'Job','name':'j',"
        "'uid':'%s','controller':true}]}}",
        tree_text(job, "metadata.uid"));

    scene_patch(scene, "pods", "low-0", patch);
    scene_patch(scene, "pods", "low-1", patch);
}

static bool job_is_suspended(struct scene *scene)
{
    return json_is_true(json_at(scene_get(scene, "jobs.batch", "j"), "spec.suspend"));
}

static void test_a_jobs_pod_is_hurried_only_once_the_job_has_deleted_it(void **state)
{
    struct scene *scene = full_cluster(NO_OWNER, "{}");

    (void)state;
    add_job(scene, "{}");
    give_long_grace(scene);
    add_urgent(scene);
    assert_true(job_is_suspended(scene));
    assert_null(strstr(buffer_text(&scene->writes), "DELETE pods"));
    server_delete_pod(scene->rig->server, scene_get(scene, "pods", "low-0"), -1);
    scene_run(scene, MINUTE);
    assert_int_equal(count_occurrences(&scene->writes, "DELETE pods"), 1);
    assert_in_range(time_left(scene, "low-0"), 28 * MINUTE, 30 * MINUTE);
    scene_destroy(scene);
}

static void test_surplus_goes_without_suspending_its_job(void **state)
{
    struct scene *scene = full_cluster(NO_OWNER, "{'spec':{'minMember':1}}");

    (void)state;
    add_job(scene, "{'podFailurePolicy':{'rules':[{'action':'Ignore',"
                   "'onPodConditions':[{'type':'DisruptionTarget'}]}]}}");
    add_urgent(scene);
    assert_false(job_is_suspended(scene));
    assert_false(is_going(scene, "low-0"));
    expect_part("the condition first", strstr(buffer_text(&scene->writes), "pods/status low-1"),
                "DELETE pods low-1");
    expect_part("victim", strstr(events_on(scene, "low"), "GangShrunk "), "urgent");
    scene_destroy(scene);
}

static const struct json *queue(struct scene *scene, const char *name)
{
    return server_get(scene->rig->server, QUEUES, "", name);
}

static void put_queue(struct scene *scene, const char *name, const char *spec)
{
    server_put(scene->rig->server, QUEUES,
               tree_of(arena_of(scene), "{'metadata':{'name':'%s'},'spec':%s}", name, spec));
}

static void test_a_queue_says_how_it_stands_and_then_is_left_alone(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene->options.take_over = TAKE_OVER_VOLCANO;
    put_queue(scene, "a", "{'capability':{'nvidia.com/gpu':'4'}}");
    put_queue(scene, "orphan", "{'parent':'nobody'}");
    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "g", 2, NO_OWNER);
    scene_patch(scene, GROUPS, "g", "{'spec':{'queue':'a'}}");
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    assert_string_equal(tree_text(queue(scene, "default"), "status.state"), "Open");
    expect_part("counts", tree_print(arena_of(scene), queue(scene, "a")), "\"running\":1");
    expect_part("use", tree_print(arena_of(scene), queue(scene, "a")), "\"nvidia.com/gpu\":\"2\"");
    assert_string_equal(tree_text(queue(scene, "orphan"), "status.state"), "Unknown");
    expect_part("cause", tree_text(queue(scene, "orphan"), "status.message"), "nobody");
    expect_part("event", events_on(scene, "orphan"), "nobody");
    expect_part("metric", metrics_text(scene),
                "muster_queue_used{queue=\"a\",flavor=\"\",resource=\"nvidia.com/gpu\"} 2\n");

    buffer_clear(&scene->writes);
    scene_run(scene, HOUR / 4);
    assert_null(strstr(buffer_text(&scene->writes), "queues"));
    put_queue(scene, "nobody", "{}");
    scene_run(scene, 5 * SECOND);
    assert_string_equal(tree_text(queue(scene, "orphan"), "status.state"), "Open");
    assert_null(json_at(queue(scene, "orphan"), "status.message"));
    scene_destroy(scene);
}

static void test_a_successor_knows_what_the_breaker_has_counted(void **state)
{
    struct scene *first = scene_create(NULL);

    (void)state;
    first->config.settings.preemption.max_gpus_per_hour = 1;
    scene_add_nodes(first, 2);
    scene_add_gang(first, "a", 1, NO_OWNER);
    scene_add_gang(first, "b", 1, NO_OWNER);
    scene_start(first);
    scene_run(first, 2 * SECOND);
    add_urgent(first);
    assert_int_equal(is_going(first, "a-0") + is_going(first, "b-0"), 1);

    struct scene *scene = scene_create(first);

    scene->config = first->config;
    scene_leave(first);
    scene_start(scene);
    scene_add_gang(scene, "next", 1, NO_OWNER);
    scene_patch(scene, "pods", "next-0", "{'spec':{'priority':100}}");
    scene_run(scene, 30 * SECOND);
    assert_true(live_is_leading(scene->live));
    assert_int_equal(is_going(scene, "a-0") + is_going(scene, "b-0"), 1);
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_victim_and_preemptor_are_told_of_each_other),
        cmocka_unit_test(test_a_request_outlasts_refusals_and_its_leader),
        cmocka_unit_test(test_a_preemptors_pods_say_what_they_wait_for),
        cmocka_unit_test(test_a_request_goes_with_the_need),
        cmocka_unit_test(test_a_node_that_is_ending_has_its_gang_asked),
        cmocka_unit_test(test_termination_grace_is_capped),
        cmocka_unit_test(test_an_owners_endless_grace_is_capped_once_a_gang_waits),
        cmocka_unit_test(test_a_jobs_pod_is_hurried_only_once_the_job_has_deleted_it),
        cmocka_unit_test(test_surplus_goes_without_suspending_its_job),
        cmocka_unit_test(test_a_queue_says_how_it_stands_and_then_is_left_alone),
        cmocka_unit_test(test_a_successor_knows_what_the_breaker_has_counted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
