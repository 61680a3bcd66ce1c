/* Jobs with several pod sets in Kueue's queues, on the server in memory. Each test makes the pods
 * that the job's operator would. */
#include "support/unit.h"

#include <string.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/queued.h"
#include "support/stock.h"

#define JOB_SETS "jobsets.jobset.x-k8s.io"
#define SET_KEY "jobset.sigs.k8s.io/"
#define GROUP_KEY "leaderworkerset.sigs.k8s.io/"
#define A_WHILE (5 * SECOND)

#define ONE_RACK "'" KUEUE_KEY "podset-required-topology':'x.io/rack'"
#define RACK_EACH "'" KUEUE_KEY "podset-slice-required-topology':'x.io/rack'"
#define IN_PAIRS RACK_EACH ",'" KUEUE_KEY "podset-slice-size':'2'"
#define GPU "'containers':[{'name':'main','resources':{'limits':{'nvidia.com/gpu':'1'}}}]"
#define NO_GPU "'containers':[{'name':'main'}]"
#define TEMPLATE(notes, spec)                                                                      \
    "{'metadata':{'annotations':{" notes "}},'spec':{'schedulerName':'muster'," spec "}}"
#define SET(name, jobs, size, template)                                                            \
    "{'name':'" name "','replicas':" #jobs ",'template':{'spec':{'parallelism':" #size             \
    ",'template':" template "}}}"
#define METADATA                                                                                   \
    "'metadata':{'namespace':'default','name':'j','labels':{'" KUEUE_KEY "queue-name':'q'}}"

static struct arena *arena_of(const struct scene *scene)
{
    return scene->rig->world->arena;
}

static void add_node(struct scene *scene, char rack, int index)
{
    queued_put(scene, "nodes",
               "{'metadata':{'name':'%c%d','labels':{'x.io/rack':'%c'}},'status':{'allocatable':{"
               "'pods':'9','nvidia.com/gpu':'1'},'conditions':[{'type':'Ready','status':'True'}]}}",
               rack, index, rack);
}

/* Returns a scene that is started, with the queue "q" and the racks a, b and so on. Each has as
 * many nodes as its digit in `sizes` says. */
static struct scene *racked_scene(const char *sizes)
{
    struct scene *scene = queued_create(0);

    for (size_t rack = 0; sizes[rack]; rack++) {
        for (int i = 0; i < sizes[rack] - '0'; i++)
            add_node(scene, (char)('a' + rack), i);
    }
    queued_put(scene, "topologies.kueue.x-k8s.io",
               "{'metadata':{'name':'t'},'spec':{'levels':[{'nodeLabel':'x.io/rack'}]}}");
    queued_add_queue(scene, "q", 99, (const char *const[]){"any", NULL}, "");
    scene_start(scene);
    return scene;
}

static void add_job_set(struct scene *scene, const char *order, const char *sets)
{
    queued_put(scene, JOB_SETS,
               "{" METADATA ",'spec':{'suspend':true,'startupPolicy':{'startupPolicyOrder':'%s'},"
               "'replicatedJobs':[%s]}}",
               order, sets);
    queued_play(scene, A_WHILE);
}

static const struct json *object_at(const struct map_entry *entry)
{
    return ((const struct change *)map_value(entry))->after;
}

static const struct json *workload(struct scene *scene)
{
    return object_at(map_first(&server_collection(scene->rig->server, WORKLOADS)->objects));
}

static bool is_suspended(struct scene *scene)
{
    return json_is_true(json_at(scene_get(scene, JOB_SETS, "j"), "spec.suspend"));
}

/* Makes the pod SET-JOB-INDEX. It has the JobSet as its owner, since no Job is played. */
static void add_pod(struct scene *scene, const struct json *set, int job, int index)
{
    const char *name = tree_text(set, "name");
    const struct json *own = tree_of(
        arena_of(scene),
        "{'metadata':{'namespace':'default','name':'%s-%d-%d','labels':{'" SET_KEY
        "replicatedjob-name':'%s','" SET_KEY "job-index':'%d'},'ownerReferences':[{'apiVersion':"
        "'jobset.x-k8s.io/v1alpha2','kind':'JobSet','name':'j','uid':'%s','controller':true}]},"
        "'status':{'phase':'Pending'}}",
        name, job, index, name, job, tree_text(scene_get(scene, JOB_SETS, "j"), "metadata.uid"));

    server_put(scene->rig->server, "pods",
               tree_merge(arena_of(scene), json_at(set, "template.spec.template"), own, false));
}

/* Makes the pods of the set `name`, or with NULL those of all. */
static void add_pods(struct scene *scene, const char *name)
{
    const struct json *sets = json_at(scene_get(scene, JOB_SETS, "j"), "spec.replicatedJobs");

    assert_false(is_suspended(scene));
    for (const struct json *set = json_first(sets); set; set = json_next(set)) {
        int64_t jobs = 0;
        int64_t size = 0;

        json_int(json_get(set, "replicas"), &jobs);
        json_int(json_at(set, "template.spec.parallelism"), &size);
        for (int i = 0; i < jobs * size && (!name || tree_is(set, "name", name)); i++)
            add_pod(scene, set, i / (int)size, i % (int)size);
    }
    queued_play(scene, A_WHILE);
}

/* Returns a letter for each pod whose name begins with `prefix`: its rack, or - for none. */
static const char *racks_of(struct scene *scene, const char *prefix)
{
    struct map_entry *at = map_first(&server_collection(scene->rig->server, "pods")->objects);
    struct buffer racks = {0};

    for (; at; at = map_next(at)) {
        const char *node = tree_text(object_at(at), "spec.nodeName");

        if (strncmp(tree_text(object_at(at), "metadata.name"), prefix, strlen(prefix)) == 0)
            buffer_printf(&racks, "%c", *node ? *node : '-');
    }
    return buffer_finish(&racks, arena_of(scene));
}

static void test_a_job_is_admitted_only_where_its_sets_and_slices_fit(void **state)
{
    static const struct {
        const char *name, *sets, *racks, *want;
    } cases[] = {
        {"a rack for each set",
         SET("v", 1, 3, TEMPLATE(ONE_RACK, GPU)) "," SET("w", 1, 2, TEMPLATE(ONE_RACK, GPU)), "131",
         "aa"},
        {"slices of one Job",
         SET("v", 1, 1, TEMPLATE("", GPU)) "," SET("w", 1, 4, TEMPLATE(IN_PAIRS, GPU)), "131",
         "aabb"},
        {"a slice for each Job",
         SET("v", 1, 1, TEMPLATE("", GPU)) "," SET("w", 2, 2, TEMPLATE(RACK_EACH, GPU)), "131",
         "aabb"},
    };

    (void)state;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct scene *scene = racked_scene(cases[i].racks);

        add_job_set(scene, "AnyOrder", cases[i].sets);
        expect_text(cases[i].name, queued_conditions(scene, workload(scene)),
                    "!QuotaReserved(Pending)");
        add_node(scene, 'a', 1);
        queued_play(scene, A_WHILE);
        add_pods(scene, NULL);
        expect_text(cases[i].name, racks_of(scene, "w"), cases[i].want);
        scene_destroy(scene);
    }
}

static void test_a_stage_before_the_slices_is_placed(void **state)
{
    struct scene *scene = racked_scene("122");

    (void)state;
    add_job_set(
        scene, "InOrder",
        SET("head", 1, 1, TEMPLATE("", NO_GPU)) "," SET("w", 1, 4, TEMPLATE(IN_PAIRS, GPU)));
    add_pods(scene, "head");
    assert_int_equal(scene_count_bound(scene), 1);
    add_pods(scene, "w");
    assert_string_equal(racks_of(scene, "w"), "bbcc");
    scene_destroy(scene);
}

/* Returns a scene in which the first of two stages has succeeded, after `duration`. */
static struct scene *prepared_scene(int64_t duration)
{
    struct scene *scene = racked_scene("2");

    add_job_set(scene, "InOrder",
                SET("init", 1, 1, TEMPLATE("", NO_GPU)) "," SET("w", 1, 2, TEMPLATE("", GPU)));
    add_pods(scene, "init");
    scene_run(scene, duration);
    queued_finish(scene, "init");
    queued_play(scene, A_WHILE);
    return scene;
}

static void test_a_job_is_admitted_again_after_a_stage_has_succeeded(void **state)
{
    struct scene *scene = prepared_scene(SECOND);
    const char *name = tree_text(workload(scene), "metadata.name");

    (void)state;
    add_pods(scene, "w");
    scene_patch(scene, WORKLOADS, name, "{'spec':{'active':false}}");
    queued_play(scene, A_WHILE);
    assert_true(is_suspended(scene));
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "w-0-0"));
    server_remove(scene->rig->server, "pods", scene_get(scene, "pods", "w-0-1"));
    queued_play(scene, A_WHILE);
    scene_patch(scene, WORKLOADS, name, "{'spec':{'active':true}}");
    queued_play(scene, A_WHILE);
    add_pods(scene, "w");
    assert_string_equal(racks_of(scene, "w"), "aa");
    expect_part("again", queued_conditions(scene, workload(scene)), "QuotaReserved Admitted");
    scene_destroy(scene);
}

static void test_a_stage_follows_one_that_took_long(void **state)
{
    struct scene *scene = prepared_scene(HOUR);

    (void)state;
    add_pods(scene, "w");
    assert_string_equal(racks_of(scene, "w"), "aa");
    assert_string_equal(queued_conditions(scene, workload(scene)),
                        "QuotaReserved Admitted PodsReady(Started)");
    scene_destroy(scene);
}

static void test_a_leader_with_no_template_is_in_its_workers_set(void **state)
{
    struct scene *scene = racked_scene("22");

    (void)state;
    queued_put(scene, "leaderworkersets.leaderworkerset.x-k8s.io",
               "{" METADATA ",'spec':{'leaderWorkerTemplate':{'size':3,'workerTemplate':" TEMPLATE(
                   ONE_RACK, GPU) "}}}");
    for (int i = 0; i < 3; i++)
        queued_put(scene, "pods",
                   "{'metadata':{'namespace':'default','name':'j-0-%d','labels':{'" KUEUE_KEY
                   "queue-name':'q','" GROUP_KEY "name':'j','" GROUP_KEY "group-index':'0'},"
                   "'annotations':{'" KUEUE_KEY "role-hash':'main'," ONE_RACK "}},'spec':{"
                   "'schedulerName':'muster','schedulingGates':[{'name':'" KUEUE_KEY
                   "admission'}]," GPU "},'status':{'phase':'Pending'}}",
                   i);
    queued_play(scene, A_WHILE);
    assert_string_equal(racks_of(scene, "j"), "---");
    add_node(scene, 'b', 2);
    queued_play(scene, A_WHILE);
    assert_string_equal(racks_of(scene, "j"), "bbb");
    expect_part("one set", queued_text(scene, workload(scene), "status.admission"),
                "[{'name':'main','count':3,");
    scene_destroy(scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_job_is_admitted_only_where_its_sets_and_slices_fit),
        cmocka_unit_test(test_a_stage_before_the_slices_is_placed),
        cmocka_unit_test(test_a_job_is_admitted_again_after_a_stage_has_succeeded),
        cmocka_unit_test(test_a_stage_follows_one_that_took_long),
        cmocka_unit_test(test_a_leader_with_no_template_is_in_its_workers_set),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
