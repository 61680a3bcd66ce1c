/* The life of Kueue's Workloads, with the real loop and engine on the server in memory. */
#include "support/unit.h"

#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/queued.h"
#include "support/stock.h"

#define FLAVORS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RUNNING "QuotaReserved Admitted PodsReady(Started)"
#define PREEMPTS "'preemption':{'withinClusterQueue':'LowerPriority'},"
#define CHECKED "'admissionChecksStrategy':{'admissionChecks':[{'name':'k'}]},"
#define A_WHILE (5 * SECOND)

static const char *conditions(struct scene *scene, const char *name)
{
    return queued_conditions(scene, queued_workload(scene, name));
}

static const char *job_text(struct scene *scene, const char *name, const char *path)
{
    return queued_text(scene, scene_get(scene, JOBS, name), path);
}

static const char *workload_text(struct scene *scene, const char *name, const char *path)
{
    return queued_text(scene, queued_workload(scene, name), path);
}

static const struct json *cluster_queue(struct scene *scene, const char *name)
{
    return server_get(scene->rig->server, CLUSTER_QUEUES, "", name);
}

/* Returns "PENDING RESERVING ADMITTED", on which the two queues of that name must agree. */
static const char *counts(struct scene *scene, const char *name)
{
    const struct json *queues[] = {cluster_queue(scene, name),
                                   scene_get(scene, LOCAL_QUEUES, name)};
    const char *texts[2];

    for (size_t i = 0; i < 2; i++)
        texts[i] = arena_printf(scene->rig->world->arena, "%s %s %s",
                                queued_text(scene, queues[i], "status.pendingWorkloads"),
                                queued_text(scene, queues[i], "status.reservingWorkloads"),
                                queued_text(scene, queues[i], "status.admittedWorkloads"));
    assert_string_equal(texts[0], texts[1]);
    return texts[0];
}

static void add_urgent_job(struct scene *scene, const char *name, int size)
{
    queued_put(scene, "workloadpriorityclasses.kueue.x-k8s.io",
               "{'metadata':{'name':'high'},'value':9}");
    queued_add_job(scene, name, "q", size);
    scene_patch(scene, JOBS, name,
                "{'metadata':{'labels':{'" KUEUE_KEY "priority-class':'high'}}}");
}

/* Returns a scene in which the Job "a" runs in the queue "q", on two of four nodes. */
static struct scene *running_scene(const char *const *flavors, const char *more)
{
    struct scene *scene = queued_create(4);

    queued_add_queue(scene, "q", 2, flavors, more);
    queued_add_job(scene, "a", "q", 2);
    scene_start(scene);
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "a"), RUNNING);
    assert_int_equal(scene_count_bound(scene), 2);
    return scene;
}

static void test_a_job_is_admitted_and_finishes_and_the_next_follows(void **state)
{
    struct scene *scene = running_scene(FLAVORS("spot"), "");

    (void)state;
    assert_string_equal(
        workload_text(scene, "a", "status.admission"),
        "{'clusterQueue':'q','podSetAssignments':[{'name':'main','count':2,"
        "'flavors':{'nvidia.com/gpu':'spot'},'resourceUsage':{'nvidia.com/gpu':'2'}}]}");
    assert_string_equal(job_text(scene, "a", "spec.template.metadata.labels"),
                        "{'own':'label','" KUEUE_KEY "podset':'main','" KUEUE_KEY
                        "local-queue-name':'q','" KUEUE_KEY "cluster-queue-name':'q'}");
    assert_string_equal(job_text(scene, "a", "spec.template.spec.nodeSelector"), "{'kind':'spot'}");
    assert_string_equal(job_text(scene, "a", "spec.template.spec.tolerations"),
                        "[{'key':'spot','operator':'Exists'}]");
    assert_string_equal(
        queued_text(scene, cluster_queue(scene, "q"), "status.flavorsUsage"),
        "[{'name':'spot','resources':[{'name':'nvidia.com/gpu','total':'2','borrowed':'0'}]}]");

    queued_add_job(scene, "b", "q", 1);
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "b"), "!QuotaReserved(Pending)");
    expect_part("why", workload_text(scene, "b", "status.conditions"), "'QuotaExceeded: ");
    assert_string_equal(counts(scene, "q"), "1 1 1");

    queued_finish(scene, "a-");
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "a"), RUNNING " Finished(Succeeded)");
    expect_part("first", queued_events(scene, "a"), "CreatedWorkload Started");
    expect_part("last", queued_events(scene, "a"), "FinishedWorkload");
    assert_string_equal(conditions(scene, "b"), RUNNING);
    assert_string_equal(counts(scene, "q"), "0 1 1");
    scene_destroy(scene);
}

static void test_quota_alone_admits_nothing(void **state)
{
    struct scene *scene = queued_create(2);

    (void)state;
    queued_add_queue(scene, "q", 8, FLAVORS("any"), "");
    queued_add_job(scene, "a", "q", 3);
    queued_add_job(scene, "lost", "nowhere", 1);
    scene_start(scene);
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "a"), "!QuotaReserved(Pending)");
    expect_part("why", workload_text(scene, "a", "status.conditions"), "'NeverFits: ");
    assert_string_equal(conditions(scene, "lost"), "!QuotaReserved(Inadmissible)");
    assert_string_equal(job_text(scene, "a", "spec.suspend"), "true");

    scene_patch(scene, JOBS, "a", "{'spec':{'parallelism':2}}");
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "a"), RUNNING);
    expect_part("count", workload_text(scene, "a", "spec.podSets"), "'count':2");
    scene_destroy(scene);
}

static void test_a_flavor_that_lacks_only_quota_is_named(void **state)
{
    struct scene *scene = queued_create(1);

    (void)state;
    queued_add_queue(scene, "q", 1, FLAVORS("spot", "fixed"), "");
    queued_add_job(scene, "a", "q", 1);
    queued_add_job(scene, "b", "q", 1);
    scene_start(scene);
    queued_play(scene, A_WHILE);
    expect_part("why", workload_text(scene, "b", "status.conditions"), "; in another flavor, ");
    scene_destroy(scene);
}

static void test_a_job_keeps_its_quota_between_its_pods(void **state)
{
    struct scene *scene = queued_create(2);

    (void)state;
    queued_add_queue(scene, "q", 1, FLAVORS("any"), "");
    queued_add_job(scene, "a", "q", 3);
    scene_patch(scene, JOBS, "a", "{'spec':{'parallelism':1}}");
    scene_start(scene);
    queued_play(scene, A_WHILE);
    add_urgent_job(scene, "b", 1);
    for (int i = 0; i < 3; i++) {
        queued_play(scene, A_WHILE);
        assert_string_equal(conditions(scene, "a"), RUNNING);
        assert_string_equal(counts(scene, "q"), "1 1 1");
        queued_finish(scene, "a-");
        scene_run(scene, 2 * SECOND);
    }
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "b"), RUNNING);
    scene_destroy(scene);
}

static void test_a_preempted_job_is_restored_and_comes_back(void **state)
{
    struct scene *scene = running_scene(FLAVORS("spot"), PREEMPTS);

    (void)state;
    add_urgent_job(scene, "b", 2);
    queued_play(scene, 3 * A_WHILE);
    assert_string_equal(conditions(scene, "b"), RUNNING);
    assert_string_equal(
        conditions(scene, "a"),
        "Evicted(Preempted) Requeued(Preempted) Preempted(InClusterQueue) "
        "!QuotaReserved(Pending) !Admitted(NoReservation) !PodsReady(WaitForStart)");
    assert_string_equal(job_text(scene, "a", "spec.template.metadata.labels"), "{'own':'label'}");
    assert_string_equal(job_text(scene, "a", "spec.template.spec.nodeSelector"), "null");
    assert_string_equal(job_text(scene, "a", "status.startTime"), "null");

    queued_add_queue(scene, "q", 2, FLAVORS("spot", "fixed"), PREEMPTS);
    queued_play(scene, A_WHILE);
    expect_part("again", conditions(scene, "a"), RUNNING " Requeued(Preempted) !Evicted(");
    assert_string_equal(job_text(scene, "a", "spec.template.spec.nodeSelector"),
                        "{'kind':'fixed'}");
    assert_int_equal(scene_count_bound(scene), 4);
    scene_destroy(scene);
}

static void test_what_stops_a_job_until_it_is_undone(void **state)
{
    static const struct {
        const char *resource, *stop, *go, *evicted, *requeued;
    } cases[] = {
        {WORKLOADS, "{'spec':{'active':false}}", "{'spec':{'active':true}}",
         "Evicted(Deactivated) !", "Requeued(Reactivated)"},
        {LOCAL_QUEUES, "{'spec':{'stopPolicy':'HoldAndDrain'}}", "{'spec':{'stopPolicy':'None'}}",
         "Evicted(LocalQueueStopped) !", "Requeued(LocalQueueRestarted)"},
        {CLUSTER_QUEUES, "{'spec':{'stopPolicy':'HoldAndDrain'}}", "{'spec':{'stopPolicy':'None'}}",
         "Evicted(ClusterQueueStopped) !", "Requeued(ClusterQueueRestarted)"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct scene *scene = running_scene(FLAVORS("any"), "");
        struct server *server = scene->rig->server;
        const struct map *objects = &server_collection(server, cases[i].resource)->objects;
        const struct json *object = ((const struct change *)map_value(map_first(objects)))->after;
        struct arena *arena = scene->rig->world->arena;

        server_patch(server, cases[i].resource, object, tree_of(arena, "%s", cases[i].stop));
        queued_play(scene, 2 * A_WHILE);
        expect_part(cases[i].resource, conditions(scene, "a"), cases[i].evicted);
        assert_string_equal(workload_text(scene, "a", "status.admission"), "null");
        assert_int_equal(scene_count_bound(scene), 0);
        object = ((const struct change *)map_value(map_first(objects)))->after;
        server_patch(server, cases[i].resource, object, tree_of(arena, "%s", cases[i].go));
        queued_play(scene, 2 * A_WHILE);
        expect_part(cases[i].resource, conditions(scene, "a"), cases[i].requeued);
        assert_int_equal(scene_count_bound(scene), 2);
        scene_destroy(scene);
    }
}

static void test_a_job_past_its_limit_is_deactivated(void **state)
{
    struct scene *scene = queued_create(1);

    (void)state;
    queued_add_queue(scene, "q", 1, FLAVORS("any"), "");
    queued_add_job(scene, "a", "q", 1);
    scene_patch(scene, JOBS, "a",
                "{'metadata':{'labels':{'" KUEUE_KEY "max-exec-time-seconds':'10'}}}");
    scene_start(scene);
    queued_play(scene, 5 * A_WHILE);
    expect_part("ended", conditions(scene, "a"), "Evicted(Deactivated) !");
    assert_string_equal(workload_text(scene, "a", "spec.active"), "false");
    assert_string_equal(counts(scene, "q"), "0 0 0");
    assert_int_equal(scene_count_bound(scene), 0);
    scene_destroy(scene);
}

static void test_a_job_is_admitted_in_part_and_made_whole_when_evicted(void **state)
{
    struct scene *scene = queued_create(4);

    (void)state;
    queued_add_queue(scene, "q", 3, FLAVORS("any"), "");
    queued_add_job(scene, "a", "q", 5);
    scene_patch(scene, JOBS, "a",
                "{'metadata':{'annotations':{'" KUEUE_KEY "job-min-parallelism':'2'}}}");
    scene_start(scene);
    queued_play(scene, A_WHILE);
    assert_string_equal(job_text(scene, "a", "spec.parallelism"), "3");
    assert_int_equal(scene_count_bound(scene), 3);
    queued_patch_workload(scene, "a", "{'spec':{'active':false}}");
    queued_play(scene, A_WHILE);
    assert_string_equal(job_text(scene, "a", "spec.parallelism"), "5");
    scene_destroy(scene);
}

static void test_a_job_is_admitted_again_after_its_minimum_has_succeeded(void **state)
{
    struct scene *scene = queued_create(2);

    (void)state;
    queued_add_queue(scene, "q", 2, FLAVORS("any"), PREEMPTS);
    queued_add_job(scene, "a", "q", 5);
    scene_patch(scene, JOBS, "a",
                "{'metadata':{'annotations':{'" KUEUE_KEY "job-min-parallelism':'2'}}}");
    scene_start(scene);
    queued_play(scene, A_WHILE);
    queued_finish(scene, "a-");
    queued_play(scene, A_WHILE);
    add_urgent_job(scene, "b", 2);
    queued_play(scene, 3 * A_WHILE);
    queued_finish(scene, "b-");
    for (int round = 0; round < 2; round++) {
        queued_play(scene, A_WHILE);
        expect_part("again", conditions(scene, "a"), RUNNING);
        queued_finish(scene, "a-");
    }
    queued_play(scene, A_WHILE);
    expect_part("at last", conditions(scene, "a"), "Finished(Succeeded)");
    scene_destroy(scene);
}

static void add_check(struct scene *scene)
{
    queued_put(
        scene, "admissionchecks.kueue.x-k8s.io",
        "{'metadata':{'name':'k'},'status':{'conditions':[{'type':'Active','status':'True'}]}}");
}

static void answer_check(struct scene *scene, const char *members)
{
    queued_patch_workload(scene, "a",
                          arena_printf(scene->rig->world->arena,
                                       "{'status':{'admissionChecks':[{'name':'k',%s}]}}",
                                       members));
    queued_play(scene, A_WHILE);
}

static void test_admission_checks_are_waited_for(void **state)
{
    struct scene *scene = queued_create(2);

    (void)state;
    queued_add_queue(scene, "q", 2, FLAVORS("any"), CHECKED);
    queued_add_job(scene, "a", "q", 2);
    scene_start(scene);
    queued_play(scene, A_WHILE);
    assert_string_equal(queued_conditions(scene, cluster_queue(scene, "q")),
                        "!Active(AdmissionCheckNotFound)");
    add_check(scene);
    queued_play(scene, A_WHILE);
    assert_string_equal(queued_conditions(scene, scene_get(scene, LOCAL_QUEUES, "q")),
                        "Active(Ready)");
    assert_string_equal(conditions(scene, "a"),
                        "QuotaReserved !Admitted(UnsatisfiedAdmissionChecks)");
    assert_string_equal(counts(scene, "q"), "0 1 0");

    scene_patch(scene, JOBS, "a", "{'spec':{'suspend':false}}");
    queued_play(scene, A_WHILE);
    assert_null(strstr(buffer_text(&scene->writes), "binding"));

    answer_check(scene, "'state':'Retry','requeueAfterSeconds':8");
    expect_part("retry", conditions(scene, "a"), "Evicted(AdmissionCheck) !");
    queued_play(scene, A_WHILE);
    expect_part("again", workload_text(scene, "a", "status.admissionChecks"), "'state':'Pending'");
    assert_string_equal(counts(scene, "q"), "0 1 0");

    answer_check(scene,
                 "'state':'Ready','podSetUpdates':[{'name':'main','annotations':{'a':'b'}}]");
    assert_int_equal(scene_count_bound(scene), 2);
    expect_part("update", job_text(scene, "a", "spec.template.metadata.annotations"), "'a':'b'");

    answer_check(scene, "'state':'Rejected'");
    assert_string_equal(workload_text(scene, "a", "spec.active"), "false");
    assert_int_equal(scene_count_bound(scene), 0);
    scene_destroy(scene);
}

static void test_a_job_that_is_edited_while_it_is_checked_is_checked_anew(void **state)
{
    struct scene *scene = queued_create(3);

    (void)state;
    queued_add_queue(scene, "q", 3, FLAVORS("any"), CHECKED);
    add_check(scene);
    queued_add_job(scene, "a", "q", 2);
    scene_start(scene);
    queued_play(scene, A_WHILE);
    scene_patch(scene, JOBS, "a", "{'spec':{'parallelism':3,'completions':3}}");
    queued_play(scene, A_WHILE);
    expect_part("count", workload_text(scene, "a", "status.admission"), "'count':3");
    answer_check(scene, "'state':'Ready'");
    assert_int_equal(scene_count_bound(scene), 3);
    scene_destroy(scene);
}

static void test_a_job_whose_pods_never_come_goes_back_in_line(void **state)
{
    struct scene *scene = queued_create(1);

    (void)state;
    scene->config.settings.ready_timeout = 20 * SECOND;
    queued_add_queue(scene, "q", 1, FLAVORS("any"), "");
    queued_add_job(scene, "a", "q", 1);
    scene_start(scene);
    scene_run(scene, A_WHILE);
    queued_add_job(scene, "b", "q", 1);
    scene_run(scene, 25 * SECOND);
    expect_part("out", conditions(scene, "a"), "Evicted(PodsReadyTimeout)");
    assert_string_equal(job_text(scene, "a", "spec.suspend"), "true");
    queued_play(scene, A_WHILE);
    queued_finish(scene, "b-");
    queued_play(scene, 90 * SECOND);
    expect_part("in", conditions(scene, "a"), "Admitted Requeued(BackoffFinished) PodsReady");
    scene_destroy(scene);
}

static void test_a_group_of_pods_is_let_through_together(void **state)
{
    struct scene *scene = queued_create(4);

    (void)state;
    queued_add_queue(scene, "q", 2, FLAVORS("spot"), "");
    queued_add_group(scene, "g", "q", 2);
    scene_start(scene);
    queued_play(scene, A_WHILE);
    queued_add_group(scene, "h", "q", 2);
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "g"), RUNNING);
    assert_string_equal(queued_text(scene, scene_get(scene, "pods", "g-1"), "spec.nodeSelector"),
                        "{'kind':'spot'}");
    assert_int_equal(json_count(json_at(scene_get(scene, "pods", "h-0"), "spec.schedulingGates")),
                     1);

    queued_finish(scene, "g-");
    queued_play(scene, A_WHILE);
    assert_string_equal(conditions(scene, "g"), RUNNING " Finished(Succeeded)");
    assert_string_equal(conditions(scene, "h"), RUNNING);

    queued_patch_workload(scene, "h", "{'spec':{'active':false}}");
    queued_play(scene, A_WHILE);
    assert_null(scene_get(scene, "pods", "h-1"));
    assert_null(queued_workload(scene, "h"));
    scene_destroy(scene);
}

/* Its pods are the default scheduler's, one still waits, and its queue has no quota left for it. */
static void test_what_the_real_kueue_started_is_adopted_undisturbed(void **state)
{
    struct scene *scene = queued_create(2);

    (void)state;
    queued_add_queue(scene, "q", 0, FLAVORS("any"), CHECKED);
    queued_add_job(scene, "a", "q", 3);
    scene_patch(scene, JOBS, "a",
                "{'spec':{'suspend':false,'template':{'spec':{'schedulerName':null}}}}");
    queued_play(scene, SECOND);

    struct map_entry *at = map_first(&server_collection(scene->rig->server, "pods")->objects);

    for (int i = 0; i < 2; i++, at = map_next(at))
        server_patch(scene->rig->server, "pods", ((const struct change *)map_value(at))->after,
                     tree_of(scene->rig->world->arena, "{'spec':{'nodeName':'n%d'}}", i));
    queued_put(scene, WORKLOADS,
               "{'metadata':{'namespace':'default','name':'old','finalizers':['other','" KUEUE_KEY
               "resource-in-use'],"
               "'deletionTimestamp':'2026-01-01T00:00:00Z'},'spec':{'podSets':[{'template':{}}]}}");
    queued_put(
        scene, WORKLOADS,
        "{'metadata':{'namespace':'default','name':'made'},'spec':{'podSets':[{'template':{}}]}}");
    scene_start(scene);
    for (int minute = 0; minute < 10; minute++) {
        queued_play(scene, SECOND);
        scene_run(scene, MINUTE);
    }
    assert_string_equal(conditions(scene, "a"), RUNNING);
    assert_int_equal(scene_count_bound(scene), 2);
    assert_null(strstr(queued_events(scene, "a"), "Stopped"));
    assert_string_equal(workload_text(scene, "old", "metadata.finalizers"), "['other']");
    assert_string_equal(conditions(scene, "made"), "!QuotaReserved(Inadmissible)");
    scene_destroy(scene);
}

/* Its node has the labels of the first flavor too, so only its Workload says which it has. */
static void test_an_admitted_workload_is_carried_on_as_it_is(void **state)
{
    struct scene *scene = running_scene(FLAVORS("spot"), "");
    struct server *server = scene->rig->server;
    const struct map *records = &server_collection(server, "configmaps")->objects;

    (void)state;
    while (map_first(records))
        server_remove(server, "configmaps",
                      ((const struct change *)map_value(map_first(records)))->after);
    queued_add_queue(scene, "q", 2, FLAVORS("any", "spot"), "");
    queued_add_job(scene, "b", "q", 2);
    scene = queued_restart(scene);
    queued_play(scene, 6 * A_WHILE);
    expect_part("the other flavor", workload_text(scene, "b", "status.admission"), ":'any'");
    assert_int_equal(scene_count_bound(scene), 4);
    assert_null(strstr(buffer_text(&scene->writes), " job-a-"));
    assert_null(strstr(buffer_text(&scene->writes), JOBS " a\n"));
    scene_destroy(scene);
}

static void count_write(void *context, const struct change *change)
{
    *(int *)context -= change->cause && !strstr(change->resource, "leases") &&
                       strcmp(change->resource, "events") != 0;
}

/* Plays on, and kills the replica as soon as the server has taken `*left` more writes. */
static struct scene *play_to_crash(struct scene *scene, int *left, int64_t duration)
{
    struct world *world = scene->rig->world;

    for (int64_t end = world->now + duration; world->now < end;) {
        int64_t turn = world->now + 100;

        while (*left != 0 && world_step(world, turn))
            ;
        if (*left == 0) {
            *left = -1;
            scene = queued_restart(scene);
            end += 30 * SECOND;
        }
        queued_play(scene, 1);
    }
    return scene;
}

static void test_a_crash_after_any_write_changes_nothing(void **state)
{
    int crashes = 0;

    (void)state;
    for (int left = 0; left <= 0; crashes++) {
        struct scene *scene = queued_create(4);

        left = crashes + 1;
        scene->rig->server->changed = count_write;
        scene->rig->server->context = &left;
        queued_add_queue(scene, "q", 2, FLAVORS("spot"), PREEMPTS);
        queued_add_job(scene, "a", "q", 2);
        scene_start(scene);
        scene = play_to_crash(scene, &left, A_WHILE);
        add_urgent_job(scene, "b", 2);
        scene = play_to_crash(scene, &left, 2 * A_WHILE);

        const char *row = arena_printf(scene->rig->world->arena, "after write %d", crashes + 1);

        expect_text(row, conditions(scene, "b"), RUNNING);
        expect_text(row, job_text(scene, "a", "spec.template.spec.tolerations"), "null");
        queued_finish(scene, "b-");
        scene = play_to_crash(scene, &left, A_WHILE);
        expect_part(row, conditions(scene, "a"), RUNNING);
        expect_part(row, conditions(scene, "b"), "Finished(Succeeded)");
        expect_text(row, job_text(scene, "a", "spec.template.spec.tolerations"),
                    "[{'key':'spot','operator':'Exists'}]");
        expect_text(row, counts(scene, "q"), "0 1 1");
        assert_int_equal(map_count(&server_collection(scene->rig->server, WORKLOADS)->objects), 2);
        scene_destroy(scene);
    }
    assert_true(crashes > 30);
}

/* Returns the writes that one more job causes, behind `waiting` others, once all is quiet. */
static int count_arrival(int waiting)
{
    struct scene *scene = running_scene(FLAVORS("any"), "");

    for (int i = 0; i < waiting; i++)
        queued_add_job(scene, arena_printf(scene->rig->world->arena, "w%d", i), "q", 1 + i % 2);
    scene_run(scene, HOUR);
    assert_string_equal(counts(scene, "q"),
                        arena_printf(scene->rig->world->arena, "%d 1 1", waiting));
    buffer_clear(&scene->writes);
    scene_run(scene, 10 * MINUTE);
    assert_string_equal(buffer_text(&scene->writes), "");
    queued_add_job(scene, "last", "q", 1);
    scene_run(scene, 10 * MINUTE);
    assert_string_equal(conditions(scene, "last"), "!QuotaReserved(Pending)");

    int writes = count_occurrences(&scene->writes, "\n");

    scene_destroy(scene);
    return writes;
}

static void test_an_arrival_costs_the_same_behind_ten_thousand_and_idling_nothing(void **state)
{
    int writes = count_arrival(100);

    (void)state;
    assert_int_equal(writes, 6);
    assert_int_equal(count_arrival(10000), writes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_job_is_admitted_and_finishes_and_the_next_follows),
        cmocka_unit_test(test_quota_alone_admits_nothing),
        cmocka_unit_test(test_a_flavor_that_lacks_only_quota_is_named),
        cmocka_unit_test(test_a_job_keeps_its_quota_between_its_pods),
        cmocka_unit_test(test_a_preempted_job_is_restored_and_comes_back),
        cmocka_unit_test(test_what_stops_a_job_until_it_is_undone),
        cmocka_unit_test(test_a_job_past_its_limit_is_deactivated),
        cmocka_unit_test(test_a_job_is_admitted_in_part_and_made_whole_when_evicted),
        cmocka_unit_test(test_a_job_is_admitted_again_after_its_minimum_has_succeeded),
        cmocka_unit_test(test_admission_checks_are_waited_for),
        cmocka_unit_test(test_a_job_that_is_edited_while_it_is_checked_is_checked_anew),
        cmocka_unit_test(test_a_job_whose_pods_never_come_goes_back_in_line),
        cmocka_unit_test(test_a_group_of_pods_is_let_through_together),
        cmocka_unit_test(test_what_the_real_kueue_started_is_adopted_undisturbed),
        cmocka_unit_test(test_an_admitted_workload_is_carried_on_as_it_is),
        cmocka_unit_test(test_a_crash_after_any_write_changes_nothing),
        cmocka_unit_test(test_an_arrival_costs_the_same_behind_ten_thousand_and_idling_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
