/* What an operator sees of a replica, on the server in memory. */
#include "support/unit.h"

#include <limits.h>
#include <string.h>

#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "live/config_file.h"
#include "live/probe_server.h"
#include "report/metrics.h"
#include "support/scene.h"

#define GROUPS "podgroups.scheduling.volcano.sh"

static const char *scheduled_reason(struct scene *scene, const char *pod)
{
    const struct json *conditions = json_at(scene_get(scene, "pods", pod), "status.conditions");

    return tree_text(json_first(conditions), "reason");
}

static void test_statuses_converge_and_then_cost_nothing(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 3);
    scene_add_gang(scene, "a", 2, REPLICA_SET);
    scene_add_gang(scene, "b", 2, REPLICA_SET);
    scene_spoil(scene, "PATCH pod", 8, (struct mishap){.kind = MISHAP_REFUSED, .status = 500});
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_string_equal(tree_text(scene_get(scene, GROUPS, "a"), "status.phase"), "Running");
    assert_string_equal(scheduled_reason(scene, "b-0"), "Unschedulable");
    assert_string_equal(scheduled_reason(scene, "b-1"), "Unschedulable");

    uint64_t rounds = live_metrics(scene->live)->rounds.count;

    buffer_clear(&scene->writes);
    scene_run(scene, 10 * MINUTE);
    assert_string_equal(buffer_text(&scene->writes), "");
    assert_int_equal(live_metrics(scene->live)->rounds.count, rounds);
    scene_destroy(scene);
}

static void test_a_finished_job_causes_no_write(void **state)
{
    struct scene *scene = scene_create(NULL);
    struct arena *arena = scene->rig->world->arena;
    const char *spec = "{'schedulerName':'muster','nodeName':'n0','containers':[{}]}";

    (void)state;
    scene_add_nodes(scene, 1);
    scene_start(scene);
    scene_run(scene, MINUTE);
    buffer_clear(&scene->writes);

    const struct json *job =
        server_put(scene->rig->server, "jobs.batch",
                   tree_of(arena,
                           "{'metadata':{'namespace':'default','name':'j'},'spec':{'completions':1,"
                           "'template':{'spec':%s}},'status':{'succeeded':1,'conditions':["
                           "{'type':'Complete','status':'True'}]}}",
                           spec));

    server_put(scene->rig->server, "pods",
               tree_of(arena,
                       "{'metadata':{'namespace':'default','name':'j-0','ownerReferences':[{"
                       "'apiVersion':'batch/v1','kind':'Job','name':'j','uid':'%s','controller':"
                       "true}]},'spec':%s,'status':{'phase':'Succeeded'}}",
                       tree_text(job, "metadata.uid"), spec));
    scene_run(scene, MINUTE);
    assert_string_equal(buffer_text(&scene->writes), "");
    scene_destroy(scene);
}

static size_t count_records(struct scene *scene)
{
    const struct map *all = &server_collection(scene->rig->server, "configmaps")->objects;
    size_t count = 0;

    for (struct map_entry *entry = map_first(all); entry; entry = map_next(entry)) {
        if (strstr(map_key(entry), "muster-records-"))
            count += json_count(json_get(((struct change *)map_value(entry))->after, "data"));
    }
    return count;
}

static void test_a_gang_has_no_record_while_its_pods_show_its_success(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 2);
    scene_add_gang(scene, "a", 2, NO_OWNER);
    scene_start(scene);
    scene_run(scene, 10 * SECOND);
    scene_patch(scene, "pods", "a-0", "{'status':{'phase':'Succeeded'}}");
    scene_run(scene, 10 * SECOND);
    assert_int_equal(count_records(scene), 1);
    scene_patch(scene, "pods", "a-1", "{'status':{'phase':'Succeeded'}}");
    scene_run(scene, 10 * SECOND);
    assert_int_equal(count_records(scene), 0);
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "a-0"));
    scene_run(scene, 10 * SECOND);
    assert_int_equal(count_records(scene), 1);
    scene_destroy(scene);
}

static void test_a_new_gang_is_explained_ahead_of_a_backlog(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 1);
    for (int i = 0; i < 200; i++)
        scene_add_gang(scene, arena_printf(scene->rig->world->arena, "g%d", i), 2, NO_OWNER);
    scene_spoil(scene, "PATCH pod", INT_MAX, (struct mishap){.reply_delay = 200});
    scene_start(scene);
    scene_run(scene, SECOND);
    scene_add_gang(scene, "new", 2, NO_OWNER);
    scene_run(scene, SECOND);
    assert_non_null(json_get(scene_get(scene, GROUPS, "new"), "status"));
    assert_in_range(count_occurrences(&scene->writes, "PATCH podgroups"), 1, 100);
    scene_run(scene, MINUTE);
    assert_int_equal(count_occurrences(&scene->writes, "PATCH pods/status"), 2 * 201);
    scene_destroy(scene);
}

static void test_a_dry_run_decides_and_writes_nothing(void **state)
{
    struct scene *scene = scene_create(NULL);

    (void)state;
    scene_add_nodes(scene, 3);
    scene_add_gang(scene, "a", 2, REPLICA_SET);
    scene_add_gang(scene, "b", 2, REPLICA_SET);
    scene->options.dry_run = true;

    int64_t revision = scene->rig->server->revision;

    scene_start(scene);
    scene_run(scene, 10 * MINUTE);
    assert_int_equal(scene->rig->server->revision, revision);
    assert_int_equal(scene_count_logged(scene, "would bind a pod"), 2);
    assert_int_equal(scene_count_logged(scene, "InsufficientCapacity"), 1);
    scene_destroy(scene);
}

static void test_a_missing_right_is_named_and_nothing_is_decided(void **state)
{
    struct scene *scene = scene_create(NULL);
    struct buffer why = {0};

    (void)state;
    scene_add_nodes(scene, 1);
    scene_add_gang(scene, "a", 1, NO_OWNER);
    scene_spoil(scene, "GET jobs", INT_MAX, (struct mishap){.kind = MISHAP_REFUSED, .status = 403});
    scene_start(scene);
    scene_run(scene, MINUTE);
    assert_false(live_is_ready(scene->live, &why));
    assert_non_null(strstr(buffer_text(&why), "list jobs"));
    assert_int_equal(scene_count_bound(scene), 0);
    scene->mishaps = 0;
    scene_run(scene, 15 * SECOND);
    assert_true(live_is_ready(scene->live, &why));
    assert_int_equal(scene_count_bound(scene), 1);
    buffer_free(&why);
    scene_destroy(scene);
}

static void test_take_over_waits_until_the_lease_runs_out(void **state)
{
    struct scene *scene = scene_create(NULL);
    struct world *world = scene->rig->world;

    (void)state;
    scene_add_nodes(scene, 1);
    scene_add_gang(scene, "a", 1, NO_OWNER);
    scene_patch(scene, "pods", "a-0", "{'spec':{'schedulerName':'volcano'}}");
    server_put(
        scene->rig->server, "leases.coordination.k8s.io",
        tree_of(world->arena,
                "{'metadata':{'namespace':'v','name':'volcano'},'spec':{'holderIdentity':'x',"
                "'leaseDurationSeconds':20,'renewTime':'%s'}}",
                world_timestamp(world, 0)));
    scene->options.take_over = TAKE_OVER_VOLCANO;
    scene_start(scene);
    scene_run(scene, 19 * SECOND);
    assert_int_equal(scene_count_bound(scene), 0);
    assert_int_equal(scene_count_logged(scene, "it holds the Lease v/volcano"), 1);
    scene_run(scene, 2 * SECOND);
    assert_int_equal(scene_count_bound(scene), 1);
    scene_destroy(scene);
}

static void set_flag(void *context)
{
    *(bool *)context = true;
}

static void test_shutting_down_ends_its_binds_and_hands_over(void **state)
{
    struct scene *first = scene_create(NULL);
    struct scene *second = scene_create(first);
    bool stopped = false;

    (void)state;
    scene_add_nodes(first, 2);
    scene_start(first);
    scene_run(first, SECOND);
    scene_start(second);
    scene_spoil(first, "pods/binding a-1", 1, (struct mishap){.request_delay = SECOND});
    scene_add_gang(first, "a", 2, REPLICA_SET);
    scene_run(first, SECOND / 2);
    assert_int_equal(scene_count_bound(first), 1);
    live_shut_down(first->live, set_flag, &stopped);
    scene_run(first, 3 * SECOND);
    assert_true(stopped);
    assert_int_equal(scene_count_logged(first, "bound a pod"), 2);
    assert_true(live_is_leading(second->live));
    scene_leave(first);
    scene_destroy(second);
}

static void test_a_bad_config_leaves_the_old_in_force(void **state)
{
    struct scene *scene = scene_create(NULL);
    struct host *host = scene->rig->host;
    struct error err;

    (void)state;
    host_write_file(host, "c.yaml", "paused: true");

    struct config_file *file = config_file_open(&host->io, "c.yaml", &err);

    scene->options.config = config_file_config(file);
    scene_add_nodes(scene, 1);
    scene_add_gang(scene, "a", 1, NO_OWNER);
    scene_start(scene);
    config_file_follow(file, scene->live, &scene->rig->log);
    host_write_file(host, "c.yaml", "pausd: false");
    scene_run(scene, MINUTE);
    assert_int_equal(scene_count_logged(scene, "keeping the old config"), 1);
    assert_int_equal(scene_count_bound(scene), 0);
    host_write_file(host, "c.yaml", "paused: false");
    scene_run(scene, 3 * SECOND);
    assert_int_equal(scene_count_bound(scene), 1);
    config_file_close(file);
    scene_destroy(scene);
}

static void test_listen_addresses(void **state)
{
    static const struct {
        const char *text;
        int family; /* 0 if it is refused. */
    } cases[] = {
        {"127.0.0.1:8080", AF_INET}, {"[::1]:8080", AF_INET6}, {"8080", 0},
        {"127.0.0.1:", 0},           {"127.0.0.1:65536", 0},   {"127.0.0.1:80x", 0},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct listen_address address = {0};
        struct error err;

        (void)listen_address_parse(cases[i].text, &address, &err);
        if (address.socket.ss_family != cases[i].family)
            fail_msg("%s: got family %d", cases[i].text, address.socket.ss_family);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_statuses_converge_and_then_cost_nothing),
        cmocka_unit_test(test_a_finished_job_causes_no_write),
        cmocka_unit_test(test_a_gang_has_no_record_while_its_pods_show_its_success),
        cmocka_unit_test(test_a_new_gang_is_explained_ahead_of_a_backlog),
        cmocka_unit_test(test_a_dry_run_decides_and_writes_nothing),
        cmocka_unit_test(test_a_missing_right_is_named_and_nothing_is_decided),
        cmocka_unit_test(test_take_over_waits_until_the_lease_runs_out),
        cmocka_unit_test(test_shutting_down_ends_its_binds_and_hands_over),
        cmocka_unit_test(test_a_bad_config_leaves_the_old_in_force),
        cmocka_unit_test(test_listen_addresses),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
