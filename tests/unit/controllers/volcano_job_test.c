/* The life of a Volcano Job, on the server in memory. */
#include "support/unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/stock.h"
#include "support/volcano_scene.h"

#define TASKS(tasks) "'tasks':[" tasks "]"
#define TWO_WORKERS TASKS(TASK("w", 2, ""))
#define ON(event, action) "'policies':[{'event':'" event "','action':'" action "'}],"
#define BOTH_RUN " j-w-0:Running j-w-1:Running"

#define expect_summary(scene, want) assert_string_equal(volcano_summary(scene), want)

static const char *job_field(struct scene *scene, const char *path)
{
    return volcano_field(scene, VOLCANO_JOBS, "j", path);
}

static const char *uid_of(struct scene *scene, const char *resource, const char *name)
{
    return tree_text(scene_get(scene, resource, name), "metadata.uid");
}

static const char *group_field(struct scene *scene, const char *path)
{
    return volcano_field(
        scene, VOLCANO_POD_GROUPS,
        arena_printf(scene->rig->world->arena, "j-%s", uid_of(scene, VOLCANO_JOBS, "j")), path);
}

static void end_pod(struct scene *scene, const char *name, int exit_code)
{
    volcano_end_pod(scene, name, exit_code);
    volcano_settle(scene);
}

static void delete_pod(struct scene *scene, const char *name, int64_t grace)
{
    server_delete_pod(scene->rig->server, scene_get(scene, "pods", name), grace);
    volcano_settle(scene);
}

static void wait_for(struct scene *scene, int64_t duration)
{
    scene_run(scene, duration);
    volcano_settle(scene);
}

static void command(struct scene *scene, const char *action)
{
    server_put(scene->rig->server, VOLCANO_COMMANDS,
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'c'},'action':'%s','target':{"
                       "'apiVersion':'batch.volcano.sh/v1alpha1','kind':'Job','name':'j',"
                       "'uid':'%s'}}",
                       action, uid_of(scene, VOLCANO_JOBS, "j")));
    volcano_settle(scene);
    assert_null(scene_get(scene, VOLCANO_COMMANDS, "c"));
}

static void test_a_job_waits_runs_completes_and_expires(void **state)
{
    struct scene *scene = volcano_scene(1);

    (void)state;
    volcano_submit(scene, "'ttlSecondsAfterFinished':60," TWO_WORKERS);
    expect_summary(scene, "Pending/0 j-w-0:Pending j-w-1:Pending");
    assert_string_equal(job_field(scene, "status.state.reason"), "'NeverFits'");
    assert_string_equal(group_field(scene, "spec"),
                        "{'queue':'default','minMember':2,'minTaskMember':{'w':2},"
                        "'minResources':{'nvidia.com/gpu':'2','pods':'2'}}");
    assert_string_equal(volcano_field(scene, "pods", "j-w-1", "metadata.labels"),
                        "{'volcano.sh/job-name':'j','volcano.sh/queue-name':'default',"
                        "'volcano.sh/task-spec':'w','volcano.sh/task-index':'1',"
                        "'volcano.sh/job-namespace':'default'}");
    assert_string_equal(volcano_field(scene, "pods", "j-w-1", "spec.schedulerName"), "'volcano'");

    scene_add_nodes(scene, 2);
    volcano_settle(scene);
    expect_summary(scene, "Running/0" BOTH_RUN);
    assert_string_equal(group_field(scene, "status.phase"), "'Running'");
    wait_for(scene, 10 * SECOND);
    buffer_clear(&scene->writes);
    wait_for(scene, 5 * MINUTE);
    assert_string_equal(buffer_text(&scene->writes), "");

    end_pod(scene, "j-w-0", 0);
    assert_string_equal(job_field(scene, "status.taskStatusCount"),
                        "{'w':{'phase':{'Running':1,'Succeeded':1}}}");
    end_pod(scene, "j-w-1", 0);
    delete_pod(scene, "j-w-0", -1);
    expect_summary(scene, "Completed/0 j-w-1:Succeeded");
    assert_string_equal(job_field(scene, "status.succeeded"), "2");
    assert_string_equal(job_field(scene, "status.conditions.2.status"), "'Completed'");
    assert_string_equal(group_field(scene, "spec"), "");
    wait_for(scene, 50 * SECOND);
    assert_non_null(scene_get(scene, VOLCANO_JOBS, "j"));
    wait_for(scene, 10 * SECOND);
    assert_null(scene_get(scene, VOLCANO_JOBS, "j"));
    scene_destroy(scene);
}

enum {
    STAYS = -1,
    DELETED = -2,
    VANISHES = -3,
};

static void test_outcomes_and_policies(void **state)
{
    static const struct {
        const char *name, *spec;
        int fates[2]; /* Of j-w-0 and then j-w-1: an exit code, or one of the above. */
        const char *want;
    } rows[] = {
        {"one fails", TWO_WORKERS, {1, STAYS}, "Running/0 j-w-0:Failed j-w-1:Running"},
        {"too few succeed", TWO_WORKERS, {1, 0}, "Failed/0 j-w-0:Failed j-w-1:Succeeded"},
        {"enough succeed",
         "'minAvailable':1," TWO_WORKERS,
         {1, 0},
         "Completed/0 j-w-0:Failed j-w-1:Succeeded"},
        {"a task misses its minimum",
         TASKS(TASK("w", 2, "") "," TASK("x", 0, "")),
         {0, 3},
         "Failed/0 j-w-0:Succeeded j-w-1:Failed"},
        {"minSuccess", "'minSuccess':1," TWO_WORKERS, {0, STAYS}, "Completed/0 j-w-0:Succeeded"},
        {"a deleted pod is made again", TWO_WORKERS, {DELETED, STAYS}, "Running/0" BOTH_RUN},
        {"each failure is one retry",
         ON("PodFailed", "RestartJob") TWO_WORKERS,
         {1, 1},
         "Running/2" BOTH_RUN},
        {"maxRetry",
         "'maxRetry':2," ON("PodFailed", "RestartJob") TWO_WORKERS,
         {1, 1},
         "Failed/2 j-w-1:Failed"},
        {"a restart sets off nothing",
         ON("*", "RestartJob") TWO_WORKERS,
         {DELETED, VANISHES},
         "Running/2" BOTH_RUN},
        {"nor does a task's",
         ON("*", "RestartTask") TWO_WORKERS,
         {DELETED, VANISHES},
         "Running/2" BOTH_RUN},
        {"abort", ON("PodFailed", "AbortJob") TWO_WORKERS, {1, STAYS}, "Aborted/0 j-w-0:Failed"},
        {"terminate",
         ON("PodEvicted", "TerminateJob") TWO_WORKERS,
         {VANISHES, STAYS},
         "Terminated/0"},
        {"a task's policy goes first",
         ON("PodFailed", "AbortJob") TASKS(TASK("w", 2, ON("PodFailed", "RestartPod"))),
         {1, STAYS},
         "Running/1" BOTH_RUN},
        {"an exit code",
         "'policies':[{'exitCode':3,'action':'TerminateJob'}]," TWO_WORKERS,
         {2, 3},
         "Terminated/0 j-w-0:Failed j-w-1:Failed"},
        {"a task completes the Job",
         TASKS(TASK("w", 2, ON("TaskCompleted", "CompleteJob")) "," TASK("x", 1, "")),
         {0, 0},
         "Completed/0 j-w-0:Succeeded j-w-1:Succeeded"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct scene *scene = volcano_scene(3);

        volcano_submit(scene, rows[i].spec);
        for (size_t at = 0; at < 2; at++) {
            const char *pod = at ? "j-w-1" : "j-w-0";
            int fate = rows[i].fates[at];

            if (fate >= 0)
                end_pod(scene, pod, fate);
            else if (fate != STAYS)
                delete_pod(scene, pod, fate == VANISHES ? 0 : -1);
        }
        expect_text(rows[i].name, volcano_summary(scene), rows[i].want);
        scene_destroy(scene);
    }
}

/* Both pods end while no replica leads, a second apart. */
static void test_a_failure_after_the_end_restarts_nothing(void **state)
{
#define MASTER_AND_WORKER(policies)                                                                \
    ON("PodFailed", "RestartJob") TASKS(TASK("m", 1, policies) "," TASK("w", 1, ""))
#define COMPLETES MASTER_AND_WORKER(ON("TaskCompleted", "CompleteJob"))
#define ONE_SUFFICES "'minSuccess':1," MASTER_AND_WORKER("")
    static const struct {
        const char *spec;
        bool fails_first;
        const char *want;
    } rows[] = {
        {COMPLETES, false, "Completed/0 j-m-0:Succeeded j-w-0:Failed"},
        {COMPLETES, true, "Running/1 j-m-0:Running j-w-0:Running"},
        {ONE_SUFFICES, false, "Completed/0 j-m-0:Succeeded j-w-0:Failed"},
        {ONE_SUFFICES, true, "Running/1 j-m-0:Running j-w-0:Running"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct scene *scene = volcano_scene(2);

        volcano_submit(scene, rows[i].spec);
        live_destroy(scene->live);
        for (int turn = 0; turn < 2; turn++) {
            bool fails = rows[i].fails_first == (turn == 0);

            volcano_end_pod(scene, fails ? "j-w-0" : "j-m-0", fails);
            scene_run(scene, SECOND);
        }
        scene_start(scene);
        wait_for(scene, MINUTE);
        expect_summary(scene, rows[i].want);
        scene_destroy(scene);
    }
}

static void test_a_restart_takes_only_its_own_pods(void **state)
{
#define PARTS(action)                                                                              \
    ON("PodFailed", action)                                                                        \
    TASKS(TASK("a", 1, "") "," TASK("w", 4,                                                        \
                                    "'partitionPolicy':{'totalPartitions':2,"                      \
                                    "'partitionSize':2},"))
    static const char *const pods[] = {"j-a-0", "j-w-0", "j-w-1", "j-w-2", "j-w-3"};
    static const char *const rows[][2] = {
        {PARTS("RestartPod"), "...x."},
        {PARTS("RestartPartition"), "...xx"},
        {PARTS("RestartTask"), ".xxxx"},
        {PARTS("RestartJob"), "xxxxx"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct scene *scene = volcano_scene(5);
        const char *before[ARRAY_LEN(pods)];
        char renewed[ARRAY_LEN(pods) + 1] = "";

        volcano_submit(scene, rows[i][0]);
        for (size_t at = 0; at < ARRAY_LEN(pods); at++)
            before[at] = uid_of(scene, "pods", pods[at]);
        end_pod(scene, "j-w-2", 1);
        for (size_t at = 0; at < ARRAY_LEN(pods); at++)
            renewed[at] = strcmp(before[at], uid_of(scene, "pods", pods[at])) != 0 ? 'x' : '.';
        assert_string_equal(renewed, rows[i][1]);
        assert_string_equal(job_field(scene, "status.running"), "5");
        assert_string_equal(job_field(scene, "status.retryCount"), "1");
        scene_destroy(scene);
    }
}

static void test_a_timeout_delays_an_action_and_may_be_called_off(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene,
                   "'policies':[{'event':'PodEvicted','action':'AbortJob','timeout':'20s'},"
                   "{'event':'PodFailed','action':'RestartPod','timeout':'20s'}]," TWO_WORKERS);
    delete_pod(scene, "j-w-0", -1);
    wait_for(scene, MINUTE);
    expect_summary(scene, "Running/0" BOTH_RUN);

    end_pod(scene, "j-w-0", 1);
    wait_for(scene, 10 * SECOND);
    expect_summary(scene, "Running/0 j-w-0:Failed j-w-1:Running");
    wait_for(scene, 7 * SECOND);
    volcano_settle(scene);
    expect_summary(scene, "Running/1" BOTH_RUN);

    server_remove(scene->rig->server, "nodes", server_get(scene->rig->server, "nodes", "", "n0"));
    server_remove(scene->rig->server, "nodes", server_get(scene->rig->server, "nodes", "", "n1"));
    delete_pod(scene, "j-w-1", 0);
    wait_for(scene, 20 * SECOND);
    expect_summary(scene, "Aborted/1");
    scene_destroy(scene);
}

static void test_pending_pods_and_restarting_containers(void **state)
{
    struct scene *scene = volcano_scene(1);

    (void)state;
    volcano_submit(scene, "'policies':[{'event':'PodPending','action':'TerminateJob',"
                          "'timeout':'1m'}]," TWO_WORKERS);
    wait_for(scene, 50 * SECOND);
    expect_summary(scene, "Pending/0 j-w-0:Pending j-w-1:Pending");
    wait_for(scene, 10 * SECOND);
    expect_summary(scene, "Terminated/0");
    scene_destroy(scene);

    scene = volcano_scene(2);
    volcano_submit(scene, ON("TaskFailed", "AbortJob") TWO_WORKERS);
    scene_patch(scene, "pods", "j-w-0", "{'status':{'containerStatuses':[{'restartCount':2}]}}");
    volcano_settle(scene);
    expect_summary(scene, "Running/0" BOTH_RUN);
    scene_patch(scene, "pods", "j-w-1", "{'status':{'containerStatuses':[{'restartCount':1}]}}");
    volcano_settle(scene);
    expect_summary(scene, "Aborted/0");
    scene_destroy(scene);
}

static void test_a_failure_without_a_policy_leaves_the_rest_running(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene, TWO_WORKERS);
    end_pod(scene, "j-w-0", 1);
    wait_for(scene, HOUR);
    expect_summary(scene, "Running/0 j-w-0:Failed j-w-1:Running");

    /* A restart needs both again, and starts neither while one has no node. */
    server_remove(scene->rig->server, "nodes", server_get(scene->rig->server, "nodes", "", "n0"));
    command(scene, "RestartJob");
    volcano_settle(scene);
    expect_summary(scene, "Pending/1 j-w-0:Pending j-w-1:Pending");
    scene_destroy(scene);
}

static void test_a_pod_that_its_kubelet_refuses_is_made_again(void **state)
{
    struct scene *scene = volcano_scene(3);

    (void)state;
    volcano_submit(scene, TWO_WORKERS);
    scene_patch(scene, "pods", "j-w-0",
                "{'status':{'phase':'Failed','reason':'UnexpectedAdmissionError'}}");
    wait_for(scene, 10 * SECOND);
    expect_summary(scene, "Running/0" BOTH_RUN);
    scene_destroy(scene);
}

/* The Job is rolled back, since one of its pods can never be bound in time. */
static void test_its_own_evictions_spend_no_retry(void **state)
{
    static const char *const specs[] = {
        "'maxRetry':1," ON("*", "RestartJob") TWO_WORKERS,
        "'maxRetry':1," ON("*", "RestartPod") TWO_WORKERS,
        ON("*", "TerminateJob") TWO_WORKERS,
        TWO_WORKERS,
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(specs); i++) {
        struct scene *scene = volcano_scene(2);

        scene_spoil(scene, "pods/binding j-w-1", 1000,
                    (struct mishap){.kind = MISHAP_REFUSED, .status = 500});
        volcano_submit(scene, specs[i]);
        wait_for(scene, 30 * SECOND);
        assert_int_equal(scene_count_logged(scene, "evicted a pod"), 1);
        scene->mishaps = 0;
        wait_for(scene, 2 * MINUTE);
        expect_summary(scene, "Running/0" BOTH_RUN);
        scene_destroy(scene);
    }
}

static void test_a_pod_that_fails_of_a_peers_eviction_is_excused_once(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene, "'minAvailable':1," ON("PodFailed", "RestartJob") TWO_WORKERS);
    scene_patch(scene, "pods", "j-w-1",
                arena_printf(scene->rig->world->arena,
                             "{'status':{'conditions':[{'type':'DisruptionTarget','status':'True',"
                             "'reason':'PreemptionByScheduler','lastTransitionTime':'%s'}]}}",
                             world_timestamp(scene->rig->world, 0)));
    delete_pod(scene, "j-w-1", -1);
    wait_for(scene, 5 * MINUTE);
    end_pod(scene, "j-w-0", 1);
    expect_summary(scene, "Running/0" BOTH_RUN);
    end_pod(scene, "j-w-0", 1);
    expect_summary(scene, "Running/1" BOTH_RUN);
    scene_destroy(scene);
}

static void preempt_with_one_pod(struct scene *scene)
{
    server_put(scene->rig->server, "pods",
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'urgent'},'spec':" GPU_POD
                       ",'schedulerName':'muster','priority':9},'status':{'phase':'Pending'}}"));
}

static void test_a_preemption_spends_no_retry(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene, "'maxRetry':2," ON("*", "RestartJob") TWO_WORKERS);
    preempt_with_one_pod(scene);
    wait_for(scene, SECOND);
    wait_for(scene, HOUR);
    expect_summary(scene, "Pending/0 j-w-0:Pending j-w-1:Pending urgent:Running");
    delete_pod(scene, "urgent", 0);
    expect_summary(scene, "Running/0" BOTH_RUN);
    end_pod(scene, "j-w-0", 1);
    expect_summary(scene, "Running/1" BOTH_RUN);
    scene_destroy(scene);
}

/* The successor finds no trace on the Job or on any pod, only a peer that has failed. */
static void test_nor_does_one_whose_leader_crashes_half_way(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene, "'maxRetry':1," ON("*", "RestartJob") TWO_WORKERS);
    scene_spoil(scene, " j", 1000, (struct mishap){.kind = MISHAP_REQUEST_LOST});
    preempt_with_one_pod(scene);
    scene_run(scene, SECOND);
    assert_non_null(strstr(buffer_text(&scene->writes), "PATCH pods/status j-w-0"));
    live_destroy(scene->live);
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "j-w-0"));
    volcano_end_pod(scene, "j-w-1", 1);
    scene->mishaps = 0;
    scene_start(scene);
    wait_for(scene, MINUTE);
    expect_summary(scene, "Pending/0 j-w-0:Pending j-w-1:Pending urgent:Running");
    scene_destroy(scene);
}

static void test_a_time_limit_fails_the_job(void **state)
{
    struct scene *scene = volcano_scene(1);

    (void)state;
    volcano_submit(scene, ON("*", "RestartJob") TASKS(
                              "{'name':'w','replicas':1,'template':{'metadata':{'annotations':{"
                              "'muster.dev/time-limit':'1m'}},'spec':" GPU_POD "}}}"));
    wait_for(scene, MINUTE);
    expect_summary(scene, "Failed/0");
    assert_string_equal(job_field(scene, "status.state.reason"), "'TimeLimit'");
    scene_destroy(scene);
}

static void test_commands(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene, TWO_WORKERS);
    command(scene, "ResumeJob");
    command(scene, "Dance");
    expect_summary(scene, "Running/0" BOTH_RUN);
    command(scene, "AbortJob");
    expect_summary(scene, "Aborted/0");
    command(scene, "ResumeJob");
    expect_summary(scene, "Running/1" BOTH_RUN);
    scene_spoil(scene, "DELETE commands", 2,
                (struct mishap){.kind = MISHAP_REFUSED, .status = 500});
    command(scene, "RestartJob");
    volcano_settle(scene);
    expect_summary(scene, "Running/2" BOTH_RUN);
    command(scene, "CompleteJob");
    expect_summary(scene, "Completed/2");
    scene_destroy(scene);
}

static void test_a_task_waits_for_those_that_it_depends_on(void **state)
{
    static const char spec[] =
        TASKS(TASK("m", 1, "'dependsOn':{'name':['w']},") "," TASK("w", 2, ""));
    struct scene *scene = volcano_scene(1);

    (void)state;
    volcano_submit(scene, spec);
    expect_summary(scene, "Pending/0 j-w-0:Pending j-w-1:Pending");
    scene_add_nodes(scene, 3);
    volcano_settle(scene);
    expect_summary(scene, "Running/0 j-m-0:Running" BOTH_RUN);
    scene_destroy(scene);

    scene = volcano_scene(0);
    volcano_submit(scene, spec);
    volcano_end_pod(scene, "j-w-0", 1);
    end_pod(scene, "j-w-1", 0);
    expect_summary(scene, "Failed/0 j-w-0:Failed j-w-1:Succeeded");
    scene_destroy(scene);
}

static void test_a_later_task_is_not_stuck_behind_a_gang_that_waits_for_its_job(void **state)
{
    struct scene *scene = volcano_scene(3);

    (void)state;
    server_put(scene->rig->server, VOLCANO_JOBS,
               tree_of(scene->rig->world->arena,
                       "{'metadata':{'namespace':'default','name':'j'},'spec':{%s}}",
                       TASKS(TASK("m", 1, "'dependsOn':{'name':['w']},") "," TASK("w", 2, ""))));
    scene_run(scene, 2 * SECOND);
    scene_add_gang(scene, "big", 3, REPLICA_SET);
    scene_run(scene, HOUR / 4);
    volcano_settle(scene);
    volcano_settle(scene);
    assert_string_equal(tree_text(scene_get(scene, "pods", "j-m-0"), "status.phase"), "Running");
    scene_destroy(scene);
}

static void test_scaling(void **state)
{
    struct scene *scene = volcano_scene(3);

    (void)state;
    volcano_submit(scene, "'plugins':{'svc':[]}," ON("*", "TerminateJob") TWO_WORKERS);
    scene_patch(scene, VOLCANO_JOBS, "j", "{'spec':{" TASKS(TASK("w", 3, "")) "}}");
    volcano_settle(scene);
    expect_summary(scene, "Running/0" BOTH_RUN " j-w-2:Running");
    assert_string_equal(group_field(scene, "spec.minMember"), "3");
    scene_patch(scene, VOLCANO_JOBS, "j", "{'spec':{" TASKS(TASK("w", 1, "")) "}}");
    volcano_settle(scene);
    expect_summary(scene, "Running/0 j-w-0:Running");
    assert_string_equal(volcano_field(scene, "configmaps", "j-svc", "data.VC_W_NUM"), "'1'");

    /* A bad edit is reported, and costs the Job nothing. */
    scene_patch(scene, VOLCANO_JOBS, "j", "{'spec':{'minAvailable':5}}");
    wait_for(scene, HOUR);
    expect_summary(scene, "Running/0 j-w-0:Running");
    assert_string_equal(job_field(scene, "status.state.message"),
                        "'spec.minAvailable is 5, but its tasks have 1 pod'");
    scene_destroy(scene);
}

static void test_a_job_has_no_pods_until_its_queue_lets_it_in(void **state)
{
    static const char queues[] = "queues.scheduling.volcano.sh";
    struct scene *scene = volcano_scene(2);
    struct arena *arena = scene->rig->world->arena;
    const struct json *queue =
        server_put(scene->rig->server, queues,
                   tree_of(arena, "{'metadata':{'name':'q'},"
                                  "'spec':{'capability':{'nvidia.com/gpu':1}}}"));

    (void)state;
    volcano_submit(scene, "'queue':'q'," TWO_WORKERS);
    expect_summary(scene, "Pending/0");
    assert_string_equal(job_field(scene, "status.state.reason"), "'NotAdmitted'");
    assert_non_null(strstr(job_field(scene, "status.state.message"), "queue q"));
    server_patch(scene->rig->server, queues, queue, tree_of(arena, "{'spec':{'capability':null}}"));
    volcano_settle(scene);
    expect_summary(scene, "Running/0" BOTH_RUN);
    scene_destroy(scene);
}

static void test_a_waiting_job_says_what_stops_it_now(void **state)
{
    static const char queues[] = "queues.scheduling.volcano.sh";
    struct scene *scene = volcano_scene(2);
    struct arena *arena = scene->rig->world->arena;
    const struct json *queue =
        server_put(scene->rig->server, queues,
                   tree_of(arena, "{'metadata':{'name':'q'},"
                                  "'spec':{'capability':{'nvidia.com/gpu':1}}}"));

    (void)state;
    volcano_submit(scene, "'queue':'q'," TWO_WORKERS);
    server_patch(scene->rig->server, queues, queue,
                 tree_of(arena, "{'spec':{'capability':{'nvidia.com/gpu':null,'pods':1}}}"));
    wait_for(scene, MINUTE);
    expect_part("quota", job_field(scene, "status.state.message"), "it needs 2 pods");

    scene_patch(scene, VOLCANO_JOBS, "j", "{'metadata':{'annotations':{'muster.dev/pin':'a'}}}");
    wait_for(scene, MINUTE);
    scene_patch(scene, VOLCANO_JOBS, "j", "{'metadata':{'annotations':{'muster.dev/pin':'b'}}}");
    wait_for(scene, MINUTE);
    expect_part("invalid", job_field(scene, "status.state.message"), "'b\\' is not LEVEL=DOMAIN");
    scene_destroy(scene);
}

static void test_a_job_that_volcano_was_running_is_left_as_it_is(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    volcano_submit(scene, "'plugins':{'svc':[]}," ON("*", "RestartJob") TWO_WORKERS);
    live_destroy(scene->live);
    scene_patch(scene, VOLCANO_JOBS, "j",
                "{'status':{'controlledResources':{'muster.v1/sizes':null}}}");
    buffer_clear(&scene->writes);
    scene_start(scene);
    wait_for(scene, MINUTE);
    expect_summary(scene, "Running/0" BOTH_RUN);
    assert_int_equal(count_occurrences(&scene->writes, "PATCH jobs.batch.volcano.sh/status"), 1);
    assert_int_equal(count_occurrences(&scene->writes, " pods"), 0);
    scene_destroy(scene);
}

static void test_an_invalid_job_fails_alone(void **state)
{
    static const char *const rows[][2] = {
        {"'plugins':{'own':[]}," TWO_WORKERS, "Muster has no plugin"},
        {"'plugins':{'ray':[]}," TWO_WORKERS, "it has no head task"},
        {TASKS(TASK("w", 1, "") "," TASK("w", 1, "")), "spec.tasks[1]: another task is called"},
        {TASKS(TASK("w", 2000000000, "")), "too many pods"},
        {"'tasks':7", "spec.tasks: expected"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct scene *scene = volcano_scene(1);

        scene_add_gang(scene, "other", 1, NO_OWNER);
        volcano_submit(scene, rows[i][0]);
        assert_int_equal(strncmp(volcano_summary(scene), "Failed/0 other-0:", 17), 0);
        assert_int_equal(scene_count_bound(scene), 1);
        assert_non_null(strstr(job_field(scene, "status.state.message"), rows[i][1]));
        scene_destroy(scene);
    }
}

static void test_a_refused_pod_is_reported_and_tried_again(void **state)
{
    struct scene *scene = volcano_scene(2);

    (void)state;
    scene_spoil(scene, "POST pods \n", 1000,
                (struct mishap){.kind = MISHAP_REFUSED, .status = 403});
    volcano_submit(scene, TWO_WORKERS);
    wait_for(scene, MINUTE);
    assert_string_equal(job_field(scene, "status.state.reason"), "'FailedCreate'");
    assert_in_range(count_occurrences(&scene->writes, "POST pods \n"), 2, 40);
    scene->mishaps = 0;
    wait_for(scene, 40 * SECOND);
    expect_summary(scene, "Running/0" BOTH_RUN);
    assert_string_equal(job_field(scene, "status.state.reason"), "''");
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_job_waits_runs_completes_and_expires),
        cmocka_unit_test(test_outcomes_and_policies),
        cmocka_unit_test(test_a_failure_after_the_end_restarts_nothing),
        cmocka_unit_test(test_a_restart_takes_only_its_own_pods),
        cmocka_unit_test(test_a_timeout_delays_an_action_and_may_be_called_off),
        cmocka_unit_test(test_pending_pods_and_restarting_containers),
        cmocka_unit_test(test_a_failure_without_a_policy_leaves_the_rest_running),
        cmocka_unit_test(test_a_pod_that_its_kubelet_refuses_is_made_again),
        cmocka_unit_test(test_its_own_evictions_spend_no_retry),
        cmocka_unit_test(test_a_pod_that_fails_of_a_peers_eviction_is_excused_once),
        cmocka_unit_test(test_a_time_limit_fails_the_job),
        cmocka_unit_test(test_a_preemption_spends_no_retry),
        cmocka_unit_test(test_nor_does_one_whose_leader_crashes_half_way),
        cmocka_unit_test(test_commands),
        cmocka_unit_test(test_a_task_waits_for_those_that_it_depends_on),
        cmocka_unit_test(test_a_later_task_is_not_stuck_behind_a_gang_that_waits_for_its_job),
        cmocka_unit_test(test_scaling),
        cmocka_unit_test(test_a_job_has_no_pods_until_its_queue_lets_it_in),
        cmocka_unit_test(test_a_waiting_job_says_what_stops_it_now),
        cmocka_unit_test(test_a_job_that_volcano_was_running_is_left_as_it_is),
        cmocka_unit_test(test_an_invalid_job_fails_alone),
        cmocka_unit_test(test_a_refused_pod_is_reported_and_tried_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
