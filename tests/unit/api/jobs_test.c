/* From the jobs of operators to gangs, in a plan and in a cluster. */
#include "support/unit.h"

#include "api/jobs/jobs.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/timestamp.h"
#include "support/stock.h"

#define JOBSET_API "jobset.x-k8s.io/v1alpha2"
#define TRAINER_API "trainer.kubeflow.org/v1alpha1"
#define LWS_LABEL "leaderworkerset.sigs.k8s.io/"

#define OF(api_version, kind, metadata, spec)                                                      \
    OBJECT(api_version, kind) "metadata: {name: j, uid: u, " metadata "}, spec: {" spec "}"
#define JOBSET(metadata, spec) OF(JOBSET_API, "JobSet", metadata, spec) "}"
#define PYTORCH(metadata, spec) OF("kubeflow.org/v1", "PyTorchJob", metadata, spec) "}"
#define MPI(spec) OF("kubeflow.org/v2beta1", "MPIJob", "", spec) "}"
#define RAY_CLUSTER(metadata, spec) OF("ray.io/v1", "RayCluster", metadata, spec) "}"
#define RAY_JOB(spec) OF("ray.io/v1", "RayJob", "", spec) "}"
#define TRAIN(spec) OF(TRAINER_API, "TrainJob", "", "runtimeRef: {name: r}, " spec) "}"
#define LWS(spec) OF("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "", spec) "}"
#define RUNTIME(policy, jobs)                                                                      \
    OBJECT(TRAINER_API, "ClusterTrainingRuntime")                                                  \
    "metadata: {name: r}, spec: {mlPolicy: {" policy "}, template: {spec: {replicatedJobs: [" jobs \
    "]}}}}"

#define POD_SPEC "{spec: {schedulerName: muster, containers: [{name: node}]}}"
#define TEMPLATE "template: " POD_SPEC
#define ROLE(name, replicas) name ": {replicas: " #replicas ", " TEMPLATE "}, "
#define TORCH_ROLES "pytorchReplicaSpecs: {" ROLE("Worker", 2) ROLE("Master", 1) "}, "
#define JOBS(name, more, width)                                                                    \
    "{name: " name ", " more " template: {spec: {parallelism: " #width ", " TEMPLATE "}}}, "
#define CLUSTER(more)                                                                              \
    "headGroupSpec: {" TEMPLATE "}, workerGroupSpecs: [{groupName: g, " more ", " TEMPLATE "}], "
#define IN_LINE "labels: {kueue.x-k8s.io/queue-name: q}"

#define OWNER(api_version, kind, name, uid)                                                        \
    "ownerReferences: [{apiVersion: " api_version ", kind: " kind ", name: " name ", uid: " uid    \
    ", controller: true}]"
#define CHILD(name, owner)                                                                         \
    JOB "metadata: {name: " name ", uid: " name ", " owner "}, spec: {" TEMPLATE "}}"
#define POD_OF(name, labels, owner)                                                                \
    POD "metadata: {name: " name ", labels: {" labels "}, " owner "}, spec: {" OURS "}}"
#define OF_JOBSET OWNER(JOBSET_API, "JobSet", "j", "u")
#define SET_POD(set, child)                                                                        \
    POD_OF(child "-p", "jobset.sigs.k8s.io/replicatedjob-name: " set,                              \
           OWNER("batch/v1", "Job", child, child))
#define LWS_POD(group, index)                                                                      \
    POD_OF("p" #group #index,                                                                      \
           LWS_LABEL "name: j, " LWS_LABEL "group-index: " #group ", " LWS_LABEL                   \
                     "worker-index: " #index,                                                      \
           "")
#define TORCH_POD POD_OF("p", "", OWNER("kubeflow.org/v1", "PyTorchJob", "j", "u"))

#define STAGED                                                                                     \
    "warning(its operator makes some pods only once others have started; the plan places all at "  \
    "once, and a cluster each stage as it comes) "

struct row {
    const char *name, *objects, *want;
};

static void check_rows(enum store_mode mode, const struct row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stock stock = stock_open(mode);
        const char *error = stock_load(&stock, rows[i].objects);

        expect_text(rows[i].name, *error ? error : stock_gangs_text(&stock), rows[i].want);
        stock_close(&stock);
    }
}

static void test_a_plan_makes_each_operators_pods(void **state)
{
    static const struct row rows[] = {
        {"a PyTorchJob", PYTORCH("", TORCH_ROLES),
         "j min=3 master=1 worker=2 [j-master-0 j-worker-0 j-worker-1]"},
        {"its own minimum and priority",
         PYTORCH("",
                 TORCH_ROLES "runPolicy: {schedulingPolicy: {minAvailable: 2, priorityClass: c}}")
             OBJECT("scheduling.k8s.io/v1", "PriorityClass") "metadata: {name: c}, value: 9}",
         "j min=2 priority=9 [j-master-0 j-worker-0 j-worker-1]"},
        {"the PodGroup that its operator made",
         PYTORCH("", TORCH_ROLES) VOLCANO_GROUP "metadata: {name: j}, spec: {minMember: 2}}",
         "j min=2 [j-master-0 j-worker-0 j-worker-1]"},
        {"an MPIJob", MPI("mpiReplicaSpecs: {" ROLE("Launcher", 1) ROLE("Worker", 2) "}"),
         "j min=3 launcher=1 worker=2 [j-launcher j-worker-0 j-worker-1]"},
        {"a JobSet",
         JOBSET("", "replicatedJobs: [" JOBS("a", "", 1) JOBS("b", "replicas: 2,", 2) "]"),
         "j min=5 a=1 b=4 [j-a-0-0 j-b-0-0 j-b-0-1 j-b-1-0 j-b-1-1]"},
        {"a JobSet with its Jobs and no pods",
         JOBSET("", "replicatedJobs: [" JOBS("a", "", 1) "]") CHILD("j-a-0", OF_JOBSET),
         "j min=1 [j-a-0-0]"},
        {"a Job whose JobSet was not given", CHILD("c", OF_JOBSET), "c min=1 [c-0]"},
        {"a RayCluster", RAY_CLUSTER("", CLUSTER("replicas: 1, numOfHosts: 2")),
         "j min=3 headgroup=1 g=2 [j-head j-g-worker-0 j-g-worker-1]"},
        {"one whose label has its operator name the scheduler",
         RAY_CLUSTER("labels: {ray.io/scheduler-name: volcano}",
                     "headGroupSpec: {template: {spec: {containers: []}}}"),
         "j min=1 [j-head]"},
        {"one that scales",
         RAY_CLUSTER(
             "",
             CLUSTER(
                 "replicas: 9, minReplicas: 1, maxReplicas: 2") "enableInTreeAutoscaling: true"),
         "j min=2 headgroup=1 g=1 [j-head j-g-worker-0 j-g-worker-1]"},
        {"a RayJob, without its submitter",
         RAY_JOB("rayClusterSpec: {" CLUSTER("replicas: 1") "}, submitterPodTemplate: " POD_SPEC),
         "j min=2 headgroup=1 g=1 [j-head j-g-worker-0]"},
        {"a LeaderWorkerSet",
         LWS("replicas: 2, leaderWorkerTemplate: {size: 2, workerTemplate: " POD_SPEC "}"),
         "j-0 min=2 leader=1 worker=1 [j-0 j-0-1]; j-1 min=2 leader=1 worker=1 [j-1 j-1-1]"},
        {"a TrainJob", TRAIN("trainer: {numNodes: 2}") RUNTIME("numNodes: 5", JOBS("node", "", 1)),
         "j min=2 [j-node-0-0 j-node-0-1]"},
        {"a launcher that is one of the nodes",
         RUNTIME("numNodes: 3, mpi: {runLauncherAsNode: true}",
                 JOBS("node", "", 1) JOBS("launcher", "dependsOn: [{name: node}],", 1)) TRAIN(""),
         "j min=3 node=2 " STAGED "[j-launcher-0-0 j-node-0-0 j-node-0-1]"},
        {"one that has ended",
         OF(JOBSET_API, "JobSet", "",
            "replicatedJobs: [" JOBS(
                "a", "", 1) "]") ", status: {conditions: [{type: Completed, status: 'True'}]}}",
         ""},
    };

    (void)state;
    check_rows(STORE_PLAN, rows, ARRAY_LEN(rows));
}

static void test_what_is_wrong_with_a_job_is_said(void **state)
{
    static const struct row rows[] = {
        {"no roles", PYTORCH("", "tfReplicaSpecs: {}"),
         "f.yaml: line 2: PyTorchJob default/j: spec: pytorchReplicaSpecs is missing"},
        {"no template", PYTORCH("", "pytorchReplicaSpecs: {Worker: {}}"),
         "f.yaml: line 2: PyTorchJob default/j: spec.pytorchReplicaSpecs.Worker: template is "
         "missing"},
        {"two sets of one name",
         JOBSET("", "replicatedJobs: [" JOBS("a", "", 1) JOBS("a", "", 1) "]"),
         "f.yaml: line 2: JobSet default/j: spec.replicatedJobs[1].template.spec: another pod set "
         "is called \"a\" too"},
        {"a misplaced field", MPI("mpiReplicaSpecs: {" ROLE("Worker", 1) "}, minAvailable: 1"),
         "j min=1 warning(spec.minAvailable is not a field of a MPIJob that Muster knows) "
         "[j-worker-0]"},
        {"a minimum beyond its pods",
         MPI("mpiReplicaSpecs: {" ROLE("Worker",
                                       1) "}, runPolicy: {schedulingPolicy: {minAvailable: 2}}"),
         "j min=2 Invalid(spec.runPolicy.schedulingPolicy.minAvailable is 2, and it has only 1) "
         "[j-worker-0]"},
        {"too many groups",
         LWS("replicas: 2000000000, leaderWorkerTemplate: {workerTemplate: " POD_SPEC "}"),
         "j min=1 leader=1 Invalid(it has too many pods: a job may have 16384, and all jobs of a "
         "plan 1000000) []"},
        {"no runtime", TRAIN("trainer: {numNodes: 2}"),
         "j min=2 warning(its pods reach Muster only if its templates have schedulerName: muster, "
         "or its operator gives them a scheduler that is taken over) warning(there is no "
         "ClusterTrainingRuntime \"r\", so only spec.trainer is counted) [j-node-0-0 j-node-0-1]"},
    };

    (void)state;
    check_rows(STORE_PLAN, rows, ARRAY_LEN(rows));
}

static void test_pods_are_traced_to_their_top_job(void **state)
{
#define DONE(name)                                                                                 \
    POD "metadata: {name: " name ", labels: {jobset.sigs.k8s.io/replicatedjob-name: a}, " OWNER(   \
        "batch/v1", "Job", "c", "c") "}, spec: {nodeName: n, " OURS                                \
                                     "}, status: {phase: Succeeded}}"
#define TWO_STAGES                                                                                 \
    JOBSET("", "replicatedJobs: [" JOBS("a", "", 1) JOBS("b", "dependsOn: [{name: a}],", 2) "]")   \
    CHILD("c", OF_JOBSET) SET_POD("a", "c")
    static const struct row rows[] = {
        {"through Jobs",
         JOBSET("", "replicatedJobs: [" JOBS("a", "replicas: 2,", 1) "]") CHILD("c", OF_JOBSET)
             CHILD("d", OF_JOBSET) SET_POD("a", "c") SET_POD("a", "d"),
         "j min=2 [c-p d-p]"},
        {"before the JobSet", CHILD("c", OF_JOBSET) SET_POD("a", "c"),
         "j min=1 WaitingForGroup(its pods name the JobSet j, which does not exist) [c-p]"},
        {"a first stage", TWO_STAGES, "j min=1 a=1 [c-p]"},
        {"the next stage", TWO_STAGES CHILD("d", OF_JOBSET) SET_POD("b", "d"),
         "j min=3 a=1 [c-p d-p]"},
        {"one after more completions than run at once",
         TWO_STAGES DONE("x") DONE("y") DONE("z") CHILD("d", OF_JOBSET) SET_POD("b", "d"),
         "j min=5 a=1 [c-p x@n y@n z@n d-p]"},
        {"first pods that want a domain each",
         JOBSET("annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: pool}",
                "replicatedJobs: [" JOBS("a", "replicas: 2,", 4) "]"),
         "j min=2 []"},
        {"a TrainJob goes by its JobSet, whatever its runtime says by now",
         TRAIN("") RUNTIME("numNodes: 5", JOBS("node", "", 1)) JOBSET(
             OWNER(TRAINER_API, "TrainJob", "j", "u"), "replicatedJobs: [" JOBS("node", "", 2) "]")
             CHILD("c", OF_JOBSET) SET_POD("node", "c"),
         "j min=2 [c-p]"},
        {"through a RayCluster",
         RAY_JOB("rayClusterSpec: {" CLUSTER("replicas: 1") "}")
             OBJECT("ray.io/v1", "RayCluster") "metadata: {name: c, " OWNER(
                 "ray.io/v1", "RayJob", "j",
                 "u") "}, spec: {" CLUSTER("replicas: 1") "}}" POD_OF("p", "ray.io/group: g",
                                                                      OWNER("ray.io/v1",
                                                                            "RayCluster", "c",
                                                                            "c")),
         "j min=2 headgroup=1 g=1 [p]"},
        {"by label",
         LWS("leaderWorkerTemplate: {size: 2, workerTemplate: " POD_SPEC "}") LWS_POD(0, 1)
             LWS_POD(0, 0) LWS_POD(1, 0),
         "j-0 min=2 leader=1 worker=1 [p00 p01]; j-1 min=2 leader=1 worker=1 [p10]"},
        {"a leader that must be ready first",
         LWS("startupPolicy: LeaderReady, leaderWorkerTemplate: {size: 2, workerTemplate: " POD_SPEC
             "}") LWS_POD(0, 0),
         "j-0 min=1 leader=1 [p00]"},
        {"a job for another scheduler",
         PYTORCH("", "pytorchReplicaSpecs: {Worker: {template: {spec: {}}}}"), ""},
    };

    (void)state;
    check_rows(STORE_LIVE, rows, ARRAY_LEN(rows));
}

static void test_a_kind_that_the_cluster_lacks_is_not_waited_for(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, CHILD("c", OF_JOBSET) SET_POD("a", "c") LWS_POD(0, 0));
    store_set_absent(stock.store, &kinds[KIND_JOBSET], true);
    store_set_absent(stock.store, &kinds[KIND_LEADER_WORKER_SET], true);
    store_sync(stock.store);
    assert_string_equal(stock_gangs_text(&stock), "c min=1 [c-p]; p00 min=1 [p00]");
    stock_close(&stock);
}

static void test_the_top_job_is_the_one_to_suspend(void **state)
{
    struct stock stock = stock_open(STORE_LIVE);
    struct job_view view;

    (void)state;
    stock_load(&stock, JOBSET("", "replicatedJobs: [" JOBS("a", "", 1) "]") CHILD("c", OF_JOBSET)
                           SET_POD("a", "c") LWS_POD(0, 0));

    struct object_ref top =
        store_pod_job(stock.store, store_find_pod(stock.store, "default", "c-p"));

    assert_ptr_equal(top.kind, &kinds[KIND_JOBSET]);
    assert_true(store_find_job(stock.store, &top, &view));
    assert_int_equal(view.pods_gone_by, TIME_NEVER);
    assert_null(store_pod_job(stock.store, store_find_pod(stock.store, "default", "p00")).kind);

    stock_load(&stock, PYTORCH("", TORCH_ROLES "runPolicy: {suspend: true}") TORCH_POD);
    assert_string_equal(store_find_pod(stock.store, "default", "p")->facts.obstacle.message,
                        "PyTorchJob j is suspended");
    stock_close(&stock);
}

static void test_a_suspended_job_in_a_queue_has_an_outline(void **state)
{
    static const char *const names[] = {"muster"};
    struct stock stock = stock_open(STORE_LIVE);

    (void)state;
    stock_load(&stock, PYTORCH(IN_LINE, TORCH_ROLES "runPolicy: {suspend: true}"));
    assert_null(stock_gang(&stock, "j"));
    store_serve(stock.store, names, 1, TAKE_OVER_KUEUE);
    store_sync(stock.store);

    const struct gang *gang = stock_gang(&stock, "j");
    const struct job_record *job = record_find(stock.store, KIND_PYTORCH_JOB, "default", "j");

    assert_int_equal(gang->facts.outline.set_count, 2);
    assert_string_equal(gang->facts.outline.sets[1].role, "worker");
    assert_int_equal(gang->facts.outline.sets[1].count, 2);
    assert_string_equal(job->sets[0].plan.path, "/spec/pytorchReplicaSpecs/Master/template");
    assert_string_equal(
        job->sets[0].template,
        "{\"spec\":{\"schedulerName\":\"muster\",\"containers\":[{\"name\":\"node\"}]}}");
    stock_close(&stock);
}

static void test_a_train_job_changes_its_runtimes_template(void **state)
{
    struct stock stock = stock_open(STORE_PLAN);

    (void)state;
    stock_load(
        &stock,
        TRAIN("trainer: {resourcesPerNode: {limits: {nvidia.com/gpu: 4}}}, podTemplateOverrides: "
              "[{targetJobs: [{name: node}], spec: {nodeSelector: {a: b}}}]"));
    stock_load(&stock, RUNTIME("numNodes: 2", JOBS("node", "", 1)));

    const struct gang *gang = stock_gang(&stock, "j");
    const struct pod *pod = gang->pods.items[0];

    assert_int_equal(gang->pods.count, 2);
    assert_string_equal(stock_shape_text(&stock, pod->facts.shape),
                        "nvidia.com/gpu=4 pods=1 accelerator=nvidia.com/gpu; node selector a=b");
    stock_close(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_plan_makes_each_operators_pods),
        cmocka_unit_test(test_what_is_wrong_with_a_job_is_said),
        cmocka_unit_test(test_pods_are_traced_to_their_top_job),
        cmocka_unit_test(test_a_kind_that_the_cluster_lacks_is_not_waited_for),
        cmocka_unit_test(test_the_top_job_is_the_one_to_suspend),
        cmocka_unit_test(test_a_suspended_job_in_a_queue_has_an_outline),
        cmocka_unit_test(test_a_train_job_changes_its_runtimes_template),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
