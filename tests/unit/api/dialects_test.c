/* From objects to gangs: each dialect, then the notes and priorities that all of them share. */
#include "support/unit.h"

#include "base/alloc.h"
#include "support/stock.h"

#define VOLCANO_JOB OBJECT("batch.volcano.sh/v1alpha1", "Job")
#define UPSTREAM_GROUP OBJECT("scheduling.k8s.io/v1beta1", "PodGroup")
#define WORKLOAD OBJECT("scheduling.k8s.io/v1alpha1", "Workload")
#define NAMESPACE OBJECT("v1", "Namespace")
#define CLASS OBJECT("scheduling.k8s.io/v1", "PriorityClass")

#define TEMPLATE "template: {spec: {" OURS "}}"
#define IN_G "scheduling.k8s.io/group-name: g"
#define GROUP(notes, spec)                                                                         \
    VOLCANO_GROUP "metadata: {name: g, annotations: {" notes "}}, spec: {" spec "}}"
#define POD_WITH(name, metadata, spec)                                                             \
    POD "metadata: {name: " name ", " metadata "}, spec: {" OURS ", " spec "}}"
#define MEMBER(name, notes) POD_WITH(name, "annotations: {" IN_G ", " notes "}", "")
#define OWNER(api_version, uid)                                                                    \
    "ownerReferences: [{apiVersion: " api_version ", kind: Job, name: j, uid: " uid                \
    ", controller: true}]"
#define OF_JOB OWNER("batch/v1", "u1")

struct row {
    const char *name, *objects, *want;
};

static void check_rows(enum store_mode mode, const char *config, const struct row *rows,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct stock stock = stock_open(mode);

        stock_configure(&stock, config);

        const char *error = stock_load(&stock, rows[i].objects);

        expect_text(rows[i].name, *error && mode == STORE_PLAN ? error : stock_gangs_text(&stock),
                    rows[i].want);
        stock_close(&stock);
    }
}

static void test_volcano(void **state)
{
    static const struct row rows[] = {
        {"a group", GROUP("", "minMember: 2, queue: default") MEMBER("b-10", "") MEMBER("b-9", ""),
         "g min=2 [b-9 b-10]"},
        {"pods before their group", MEMBER("p", ""),
         "g min=1 WaitingForGroup(its pods name the Volcano PodGroup g, which was not given) [p]"},
        {"roles, the master first",
         GROUP("", "minMember: 2, minTaskMember: {master: 1, a: 1}")
             MEMBER("p", "volcano.sh/task-spec: a") MEMBER("q", "volcano.sh/task-spec: master"),
         "g min=2 master=1 a=1 [q p]"},
        {"roles beyond the minimum", GROUP("", "minMember: 1, minTaskMember: {a: 2}"),
         "g min=1 []"},
        {"a hard tier", GROUP("", "networkTopology: {highestTierAllowed: 2}"),
         "g min=1 required=spine []"},
        {"a soft tier", GROUP("", "networkTopology: {mode: soft, highestTierName: leaf}"),
         "g min=1 preferred=leaf []"},
        {"a misspelt field", GROUP("", "minMembers: 8"),
         "g min=1 warning(spec.minMembers is not a field of a Volcano PodGroup that Muster knows) "
         "[]"},
        {"too large", GROUP("", "minMember: 20000"),
         "g min=16384 Invalid(its minimum is 20000, and a gang may have at most 16384 pods) []"},
        {"a minimum in quotes", GROUP("", "minMember: '8'"),
         "f.yaml: line 2: PodGroup default/g: spec.minMember: expected a whole number, not the "
         "text \"8\""},
        {"subgroups of nothing", GROUP("", "subGroupPolicy: [{name: a}]"),
         "g min=1 warning(spec.subGroupPolicy \"a\" selects no pods) []"},
        {"a job",
         VOLCANO_JOB "metadata: {name: j}, spec: {tasks: [{replicas: 2, minAvailable: 1, " TEMPLATE
                     "}, {name: master, replicas: 1, " TEMPLATE "}]}}",
         "j min=2 default0=1 master=1 [j-master-0 j-default0-0 j-default0-1]"},
        {"a job with its group and pods",
         VOLCANO_JOB
         "metadata: {name: j}, spec: {minAvailable: 1, tasks: [{name: w, replicas: 2, " TEMPLATE
         "}]}}" VOLCANO_GROUP
         "metadata: {name: g, " OWNER("batch.volcano.sh/v1alpha1", "u1") "}}" MEMBER("p", ""),
         "j min=1 [p]"},
        {"a job that has ended",
         VOLCANO_JOB "metadata: {name: j}, spec: {tasks: [{replicas: 2, " TEMPLATE
                     "}]}, status: {state: {phase: Completed}}}",
         ""},
        {"a job that needs more than it has",
         VOLCANO_JOB
         "metadata: {name: j}, spec: {minAvailable: 2, tasks: [{name: w, replicas: 1, " TEMPLATE
         "}]}}",
         "j min=2 w=1 Invalid(spec.minAvailable is 2, but its tasks have 1 pod) [j-w-0]"},
    };

    (void)state;
    check_rows(STORE_PLAN, "", rows, ARRAY_LEN(rows));
}

static void test_other_groups(void **state)
{
    static const struct row rows[] = {
        {"coscheduling",
         OBJECT("scheduling.x-k8s.io/v1alpha1",
                "PodGroup") "metadata: {name: g}, spec: {minMember: 2, scheduleTimeoutSeconds: "
                            "0}}" POD_WITH("p", "labels: {scheduling.x-k8s.io/pod-group: g}", ""),
         "g min=2 [p]"},
        {"its old name",
         OBJECT("scheduling.sigs.k8s.io/v1alpha1",
                "PodGroup") "metadata: {name: g}, spec: {minMember: 2}}" POD_WITH("p",
                                                                                  "labels: "
                                                                                  "{pod-group."
                                                                                  "scheduling.sigs."
                                                                                  "k8s.io: g}",
                                                                                  ""),
         "g min=2 [p]"},
        {"upstream, with a topology",
         UPSTREAM_GROUP "metadata: {name: g}, spec: {schedulingPolicy: {gang: {minCount: 2}}, "
                        "priority: 7, schedulingConstraints: {topology: [{key: k}]}}}" POD_WITH(
                            "p", "", "schedulingGroup: {podGroupName: g}"),
         "g min=2 priority=7 label=k [p]"},
        {"upstream, basic",
         UPSTREAM_GROUP "metadata: {name: g}, spec: {schedulingPolicy: {basic: {}}}}" POD_WITH(
             "p", "", "schedulingGroup: {podGroupName: g}"),
         "p min=1 [p]"},
        {"upstream, basic, with a priority",
         UPSTREAM_GROUP
         "metadata: {name: g}, spec: {schedulingPolicy: {basic: {}}, priority: 7}}" POD_WITH(
             "p", "", "schedulingGroup: {podGroupName: g}"),
         "p min=1 priority=7 [p]"},
        {"a Workload's replicas",
         WORKLOAD "metadata: {name: w}, spec: {podGroups: [{name: a, policy: {gang: {minCount: "
                  "2}}}]}}" POD_WITH("p", "", "workloadRef: {name: w, podGroup: a}") POD_WITH(
                      "q", "", "workloadRef: {name: w, podGroup: a, podGroupReplicaKey: r}"),
         "w-a min=2 [p]; w-a-r min=2 [q]"},
        {"a label",
         POD_WITH("p", "labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: 3}",
                  ""),
         "g min=3 [p]"},
        {"a label without a size", POD_WITH("p", "labels: {muster.dev/gang: g}", ""),
         "g min=1 Invalid(its pods need the annotation muster.dev/min-members, with the gang's "
         "size) [p]"},
        {"a size without a label", POD_WITH("p", "annotations: {muster.dev/min-members: 3}", ""),
         "p min=1 Invalid(muster.dev/min-members is \"3\", but the pod is in no gang: give it the "
         "label muster.dev/gang) [p]"},
        {"Kueue's pod group",
         POD_WITH("p",
                  "labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: "
                  "{kueue.x-k8s.io/pod-group-total-count: '2'}",
                  ""),
         "g min=2 [p]"},
        {"ranks by job, then by pod",
         GROUP("", "") MEMBER("a", "jobset.sigs.k8s.io/job-index: 1")
             MEMBER("b", "batch.kubernetes.io/job-completion-index: 10") MEMBER("c2", ""),
         "g min=1 [c2 b a]"},
        {"an unknown version",
         OBJECT("scheduling.volcano.sh/v2", "PodGroup") "metadata: {name: g}}",
         "f.yaml: line 2: PodGroup: apiVersion: Muster does not read \"scheduling.volcano.sh/v2\"; "
         "it reads scheduling.volcano.sh/v1beta1"},
        {"an unknown version of a kind that has several",
         OBJECT("kueue.x-k8s.io/v1", "LocalQueue") "metadata: {name: q}}",
         "f.yaml: line 2: LocalQueue: apiVersion: Muster does not read \"kueue.x-k8s.io/v1\"; "
         "it reads kueue.x-k8s.io/v1beta2 and kueue.x-k8s.io/v1beta1"},
    };

    (void)state;
    check_rows(STORE_PLAN, "", rows, ARRAY_LEN(rows));
}

static void test_jobs_in_a_plan(void **state)
{
    static const struct row rows[] = {
        {"its parallelism", JOB "metadata: {name: j}, spec: {parallelism: 2, " TEMPLATE "}}",
         "j min=2 [j-0 j-1]"},
        {"what is left to do",
         JOB "metadata: {name: j}, spec: {parallelism: 4, completions: 9, " TEMPLATE
             "}, status: {succeeded: 4, failedIndexes: '1,3-4'}}",
         "j min=2 counts-down [j-0 j-1]"},
        {"min-members",
         JOB "metadata: {name: j, annotations: {muster.dev/min-members: '1'}}, spec: {parallelism: "
             "2, completions: 2, " TEMPLATE "}}",
         "j min=1 [j-0 j-1]"},
        {"real pods",
         JOB "metadata: {name: j}, spec: {parallelism: 2, " TEMPLATE "}}" POD_WITH("p", OF_JOB, ""),
         "j min=2 [p]"},
        {"pods in a PodGroup",
         GROUP("", "minMember: 2") JOB
         "metadata: {name: j}, spec: {parallelism: 2, template: {metadata: {annotations: {" IN_G
         "}}, spec: {" OURS "}}}}",
         "g min=2 [j-0 j-1]"},
        {"another scheduler's",
         JOB "metadata: {name: j}, spec: {template: {spec: {containers: []}}}}",
         "j-0 min=1 warning(the pods of its Job start one by one, since its template does not have "
         "schedulerName: muster) [j-0]"},
        {"suspended", JOB "metadata: {name: j}, spec: {suspend: true, " TEMPLATE "}}",
         "j min=1 [j-0 SchedulingGated(Job j is suspended)]"},
        {"complete",
         JOB "metadata: {name: j}, spec: {" TEMPLATE
             "}, status: {conditions: [{type: Complete, status: 'True'}]}}",
         ""},
        {"too large to expand",
         JOB "metadata: {name: j}, spec: {parallelism: 2000000000, " TEMPLATE "}}",
         "j min=16384 Invalid(it has too many pods: a job may have 16384, and all jobs of a plan "
         "1000000) []"},
        {"given twice",
         JOB "metadata: {name: j}, spec: {parallelism: 3, " TEMPLATE "}}" JOB
             "metadata: {name: j}, spec: {" TEMPLATE "}}",
         "j min=1 [j-0]"},
    };

    (void)state;
    check_rows(STORE_PLAN, "", rows, ARRAY_LEN(rows));
}

static void test_what_is_a_gang_in_a_cluster(void **state)
{
    static const struct row rows[] = {
        {"no pods are made", JOB "metadata: {name: j}, spec: {parallelism: 2, " TEMPLATE "}}",
         "j min=2 []"},
        {"a pod succeeds before its Job says so",
         JOB "metadata: {name: j}, spec: {parallelism: 3, completions: 3, " TEMPLATE "}}" POD
             "metadata: {name: p, " OF_JOB "}, spec: {" OURS "}, status: {phase: Succeeded}}",
         "j min=2 counts-down [p]"},
        {"suspended by its user",
         JOB "metadata: {name: j}, spec: {suspend: true, " TEMPLATE "}}" POD_WITH("p", OF_JOB, ""),
         "j min=1 closed [p SchedulingGated(Job j is suspended)]"},
        {"suspended by Muster",
         JOB "metadata: {name: j, annotations: {muster.dev/suspended: x}}, spec: {suspend: "
             "true, " TEMPLATE "}}",
         "j min=1 []"},
        {"the pod of an earlier Job",
         JOB "metadata: {name: j, uid: u2}, spec: {" TEMPLATE "}}" POD_WITH("p", OF_JOB, ""),
         "j min=1 []; j min=1 WaitingForGroup(its pods name the Job j, which does not exist) [p]"},
        {"another scheduler's group",
         GROUP("", "") POD "metadata: {name: p, annotations: {" IN_G
                           "}}, spec: {schedulerName: volcano}}",
         ""},
        {"an empty group that Muster once placed", GROUP("muster.dev/placement: '{}'", ""),
         "g min=1 []"},
        {"an empty group whose Job names Muster",
         GROUP("", "minMember: 2") JOB
         "metadata: {name: j}, spec: {template: {metadata: {annotations: {" IN_G "}}, spec: {" OURS
         "}}}}",
         "g min=2 []"},
        {"a finished pod",
         POD "metadata: {name: p}, spec: {" OURS ", nodeName: n}, status: {phase: Succeeded}}", ""},
        {"a pod that its kubelet refused",
         POD "metadata: {name: p}, spec: {" OURS
             ", nodeName: n}, status: {phase: Failed, reason: OutOfcpu}}",
         "p min=1 closed [p@n]"},
        {"a bad pod", POD_WITH("q", "", "") POD_WITH("p", "", "overhead: {cpu: x}"),
         "p min=1 [p Invalid(Pod default/p: spec.overhead.cpu: \"x\" is not a quantity, such as 8, "
         "250m, 1.5G or 64Gi)]; q min=1 [q]"},
        {"a bad group", MEMBER("p", "") GROUP("", "minMember: -1"),
         "g min=1 Invalid(PodGroup default/g: spec.minMember: -1 is not a whole number from 0 to "
         "2147483647) [p]"},
    };

    (void)state;
    check_rows(STORE_LIVE, "", rows, ARRAY_LEN(rows));
}

static void test_notes(void **state)
{
    static const struct row rows[] = {
        {"all rules",
         GROUP("muster.dev/topology-required: spine, muster.dev/topology-preferred: rack, "
               "muster.dev/topology-patience: 2m, "
               "muster.dev/segment-size: 4, muster.dev/segment-level: clique, muster.dev/pin: "
               "zone=a=b, muster.dev/spread: node, muster.dev/exclusive: true",
               ""),
         "g min=1 required=spine preferred=rack patience=120000 segment=4 per=clique pin=zone "
         "to=a=b spread=node exclusive []"},
        {"the newest pod counts",
         GROUP("", "") MEMBER("p", "muster.dev/spread: rack")
             POD_WITH("q",
                      "creationTimestamp: '2020-01-01T00:00:00Z', annotations: {" IN_G
                      ", muster.dev/spread: node}",
                      ""),
         "g min=1 spread=rack [p q]"},
        {"pods disagree",
         GROUP("", "") MEMBER("p", "muster.dev/spread: rack")
             MEMBER("q", "muster.dev/spread: node"),
         "g min=1 spread=node Invalid(its pods disagree on muster.dev/spread: \"node\" and "
         "\"rack\") [p q]"},
        {"a bad value", GROUP("muster.dev/exclusive: sure", ""),
         "g min=1 Invalid(muster.dev/exclusive: \"sure\" is not \"true\" or \"false\") []"},
        {"a bad value on the Namespace",
         NAMESPACE "metadata: {name: default, annotations: {muster.dev/pin: r1}}}" GROUP("", ""),
         "g min=1 Invalid(muster.dev/pin on the Namespace: \"r1\" is not LEVEL=DOMAIN, such as "
         "rack=r1) []"},
        {"half a segment", GROUP("muster.dev/segment-size: 4", ""),
         "g min=1 segment=4 Invalid(muster.dev/segment-size needs muster.dev/segment-level) []"},
        {"what is not honoured",
         GROUP("muster.dev/topology-requierd: rack", "") MEMBER("p", "")
             MEMBER("q", "muster.dev/bound-at: x"),
         "g min=1 warning(muster.dev/topology-requierd is not an annotation that Muster knows) [p "
         "q]"},
        {"a queue", GROUP("", "queue: a"), "g min=1 queue=a []"},
        {"a slice without a size", GROUP("kueue.x-k8s.io/podset-slice-required-topology: r", ""),
         "g min=1 Invalid(kueue.x-k8s.io/podset-slice-required-topology needs "
         "kueue.x-k8s.io/podset-slice-size) []"},
    };

    (void)state;
    check_rows(STORE_PLAN, "", rows, ARRAY_LEN(rows));
}

static void test_fallbacks_of_notes(void **state)
{
#define ON_NAMESPACE                                                                               \
    NAMESPACE "metadata: {name: default, annotations: {muster.dev/spread: namespace}}}"
    static const struct row rows[] = {
        {"config", GROUP("", ""), "g min=1 spread=config []"},
        {"Namespace", GROUP("", "") ON_NAMESPACE, "g min=1 spread=namespace []"},
        {"pods", GROUP("", "") MEMBER("p", "") MEMBER("q", "muster.dev/spread: pod") ON_NAMESPACE,
         "g min=1 spread=pod [p q]"},
        {"group", GROUP("muster.dev/spread: group", "") MEMBER("p", "muster.dev/spread: pod"),
         "g min=1 spread=group [p]"},
        {"turned off", GROUP("muster.dev/spread: ''", "") ON_NAMESPACE, "g min=1 []"},
    };

    (void)state;
    check_rows(STORE_PLAN, "gangs: {defaults: {spread: config}}", rows, ARRAY_LEN(rows));
}

static void test_priorities(void **state)
{
#define CLASSES                                                                                    \
    CLASS "metadata: {name: high}, value: 100}" CLASS                                              \
          "metadata: {name: usual}, value: 5, globalDefault: true}"
#define MEMBER_WITH(name, spec) POD_WITH(name, "annotations: {" IN_G "}", spec)
    static const struct row rows[] = {
        {"the group's class",
         GROUP("", "priorityClassName: high") MEMBER_WITH("p", "priority: 200") CLASSES,
         "g min=1 priority=100 [p]"},
        {"the highest pod's",
         GROUP("", "") MEMBER_WITH("p", "priority: 7") MEMBER_WITH("q", "priorityClassName: high")
             CLASSES,
         "g min=1 priority=100 [p q]"},
        {"below zero", GROUP("", "") MEMBER_WITH("p", "priority: -7") CLASSES,
         "g min=1 priority=-7 [p]"},
        {"the default", GROUP("", "") MEMBER("p", "") CLASSES, "g min=1 priority=5 [p]"},
        {"a missing class", GROUP("", "priorityClassName: top"),
         "g min=1 warning(there is no PriorityClass \"top\", so its priority is 0) []"},
    };

    (void)state;
    check_rows(STORE_PLAN, "", rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_volcano),        cmocka_unit_test(test_other_groups),
        cmocka_unit_test(test_jobs_in_a_plan), cmocka_unit_test(test_what_is_a_gang_in_a_cluster),
        cmocka_unit_test(test_notes),          cmocka_unit_test(test_fallbacks_of_notes),
        cmocka_unit_test(test_priorities),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
