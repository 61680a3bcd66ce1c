/* Kueue's objects as the model's queues, and the tickets of gangs. */
#include "support/unit.h"

#include <inttypes.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/kueue/tickets.h"
#include "api/take_over.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "support/stock.h"

/* SHA-1 of "Job\nbatch\nj\nu1" begins so. */
#define WORKLOAD_NAME "job-j-b3065"

#define KEY "kueue.x-k8s.io/"
#define OF(version, kind, name, rest)                                                              \
    OBJECT(KEY version, kind) "metadata: {name: " name "}, " rest "}"
#define CLUSTER_QUEUE(spec) OF("v1beta2", "ClusterQueue", "c", "spec: {" spec "}")
#define OLD_QUEUE(spec) OF("v1beta1", "ClusterQueue", "c", "spec: {" spec "}")
#define LOCAL_QUEUE(name, spec)                                                                    \
    OF("v1beta2", "LocalQueue", name, "spec: {clusterQueue: c, " spec "}")
#define FLAVOR(spec) OF("v1beta2", "ResourceFlavor", "f", "spec: {" spec "}")
#define TOPOLOGY(levels) OF("v1beta2", "Topology", "t", "spec: {levels: [" levels "]}")
#define CLASS OF("v1beta2", "WorkloadPriorityClass", "high", "value: 7")
#define WORKLOAD(spec, status)                                                                     \
    OF("v1beta2", "Workload", WORKLOAD_NAME,                                                       \
       "spec: {queueName: q, podSets: [{count: 4, minCount: 2, template: {}}], " spec              \
       "}, status: {" status "}")
#define QUOTA(cpu)                                                                                 \
    "resourceGroups: [{coveredResources: [cpu], flavors: [{name: f, resources: [{name: cpu, " cpu  \
    "}]}]}], "
#define OPEN CLUSTER_QUEUE("namespaceSelector: {}") LOCAL_QUEUE("q", "")
#define BLOCKS TOPOLOGY("{nodeLabel: x.io/block}, {nodeLabel: kubernetes.io/hostname}")
#define QUEUED(labels, notes)                                                                      \
    JOB "metadata: {name: j, uid: u1, labels: {" KEY "queue-name: q, " labels                      \
        "}}, spec: {suspend: true, "                                                               \
        "parallelism: 4, template: {metadata: {annotations: {" notes                               \
        "}}, spec: {containers: []}}}}"

#define OF_TORCH                                                                                   \
    "ownerReferences: [{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: j, controller: "      \
    "true}]"
#define REQUIRES(label) KEY "podset-required-topology: " label
#define ROLE(name, count, notes)                                                                   \
    name ": {replicas: " count ", template: {metadata: {annotations: {" notes                      \
         "}}, spec: {containers: []}}}, "
#define PRIORITY(name, value)                                                                      \
    OBJECT("scheduling.k8s.io/v1", "PriorityClass") "metadata: {name: " name "}, value: " value "}"
#define TORCH(roles) TORCH_WITH("", roles)
#define TORCH_WITH(spec, roles)                                                                    \
    OBJECT("kubeflow.org/v1", "PyTorchJob")                                                        \
    "metadata: {name: j, labels: {" KEY "queue-name: q}}, "                                        \
    "spec: {" spec "pytorchReplicaSpecs: {" roles "}}}"

static struct stock stock_of(const char *objects)
{
    struct stock stock = stock_open(STORE_LIVE);

    store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_KUEUE);
    assert_string_equal(stock_load(&stock, objects), "");
    return stock;
}

static const char *queue_text(const struct stock *stock)
{
    const struct queue_facts *facts = map_get(&stock->cluster->queues, "ClusterQueue/c");
    const struct preemption_policy *policy = &facts->preemption;
    struct buffer out = {0};

    buffer_printf(&out, "under %s weight=%" PRId64 " state=%d prey=%d/%d/%d/%d%s%s%s",
                  facts->parent ? facts->parent : "nothing", facts->weight, (int)facts->state,
                  (int)policy->within, (int)policy->reclaim, (int)policy->borrowing,
                  policy->borrowing_up_to, facts->strict ? " strict" : "",
                  facts->flavoring.shuns_borrowing ? " shuns" : "",
                  facts->flavoring.preempts_first ? " preempts" : "");
    for (const struct quota *one = facts->quotas; one < facts->quotas + facts->quota_count; one++)
        buffer_printf(&out, " %s.%s=%" PRId64 "+%" PRId64 "-%" PRId64, one->flavor, one->resource,
                      one->deserved, one->borrowing_limit, one->lending_limit);
    buffer_printf(&out, "; %s", facts->problem ? facts->problem : "usable");
    return buffer_finish(&out, stock->arena);
}

static void test_a_cluster_queue_is_a_queue(void **state)
{
    static const struct {
        const char *name, *objects, *want;
    } cases[] = {
        {"nothing said", CLUSTER_QUEUE(""),
         "under nothing weight=1000 state=0 prey=0/0/0/2147483647; usable"},
        {"limits",
         FLAVOR("") CLUSTER_QUEUE(
             "cohortName: all, " QUOTA("nominalQuota: 4, borrowingLimit: 500m, lendingLimit: '1'")),
         " f.cpu=4000+500-1000; usable"},
        {"a cohort in v1beta1", OLD_QUEUE("cohort: all"), "under Cohort/all "},
        {"a weight", CLUSTER_QUEUE("fairSharing: {weight: 0.5}"), "weight=500 "},
        {"strict and draining",
         CLUSTER_QUEUE("queueingStrategy: StrictFIFO, stopPolicy: HoldAndDrain"),
         "state=2 prey=0/0/0/2147483647 strict;"},
        {"preemption",
         CLUSTER_QUEUE("preemption: {withinClusterQueue: LowerOrNewerEqualPriority, "
                       "reclaimWithinCohort: Any, "
                       "borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 9}}"),
         "prey=2/3/1/9;"},
        {"fungibility",
         CLUSTER_QUEUE(
             "flavorFungibility: {whenCanBorrow: TryNextFlavor, whenCanPreempt: MayStopSearch}"),
         " shuns preempts;"},
        {"fungibility in v1beta1",
         OLD_QUEUE("flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}"),
         "2147483647 preempts;"},
        {"no flavor", CLUSTER_QUEUE(QUOTA("nominalQuota: 4")), "; ResourceFlavor f does not exist"},
        {"no topology",
         FLAVOR("nodeLabels: {a: b}, topologyName: t") CLUSTER_QUEUE(QUOTA("nominalQuota: 4")),
         "; Topology t does not exist"},
        {"a topology in v1alpha1",
         OF("v1alpha1", "Topology", "t", "spec: {levels: [{nodeLabel: a}]}")
             FLAVOR("nodeLabels: {a: b}, topologyName: t") CLUSTER_QUEUE(QUOTA("nominalQuota: 4")),
         "; usable"},
        {"no check in v1beta1", OLD_QUEUE("admissionChecks: [k]"),
         "; AdmissionCheck k does not exist"},
        {"an inactive check",
         OF("v1beta2", "AdmissionCheck", "k", "spec: {}")
             CLUSTER_QUEUE("admissionChecksStrategy: {admissionChecks: [{name: k}]}"),
         "; AdmissionCheck k is not active"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_of(cases[i].objects);

        expect_part(cases[i].name, queue_text(&stock), cases[i].want);
        stock_close(&stock);
    }
}

static void test_a_bad_object_is_refused_by_its_field(void **state)
{
    static const struct {
        const char *objects, *want;
    } cases[] = {
        {CLUSTER_QUEUE(QUOTA("nominalQuota: lots")), "resources[0].nominalQuota: \"lots\""},
        {CLUSTER_QUEUE(QUOTA("")), "nominalQuota is missing"},
        {CLUSTER_QUEUE(QUOTA("nominalQuota: 1, borrowingLimit: 1")), "needs a cohort"},
        {CLUSTER_QUEUE("cohort: a, " QUOTA("nominalQuota: 1, lendingLimit: 2")),
         "lendingLimit: is more than"},
        {CLUSTER_QUEUE("resourceGroups: [{coveredResources: [cpu, memory], flavors: [{name: f, "
                       "resources: [{name: cpu, nominalQuota: 1}]}]}]"),
         "lacks memory"},
        {CLUSTER_QUEUE("resourceGroups: [{coveredResources: [cpu], flavors: []}]"),
         "flavors: must have from 1"},
        {CLUSTER_QUEUE("cohort: a, cohortName: b"), "spec.cohort: differs from cohortName"},
        {CLUSTER_QUEUE("queueingStrategy: Fifo"), "spec.queueingStrategy: "},
        {CLUSTER_QUEUE("preemption: {borrowWithinCohort: {policy: LowerPriority}}"),
         "needs a reclaimWithinCohort"},
        {OF("v1beta2", "Cohort", "a", "spec: {parentName: a}"), "cannot be its own parent"},
        {OF("v1alpha1", "Cohort", "a", "spec: {parent: a}"), "cannot be its own parent"},
        {OF("v1beta2", "LocalQueue", "q", "spec: {}"), "clusterQueue is missing"},
        {OF("v1beta2", "WorkloadPriorityClass", "p", "description: x"), "value is missing"},
        {FLAVOR("topologyName: t"), "needs nodeLabels"},
        {TOPOLOGY(""), "spec.levels: must have from 1"},
        {TOPOLOGY("{nodeLabel: kubernetes.io/hostname}, {nodeLabel: a}"), "can only be the last"},
        {TOPOLOGY("{nodeLabel: a}, {nodeLabel: a}"), "\"a\" is given twice"},
        {OF("v1beta2", "Workload", "w", "spec: {podSets: [{count: 1, minCount: 2}]}"),
         "minCount: "},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_open(STORE_PLAN);
        const char *error = stock_load(&stock, cases[i].objects);

        expect_part(cases[i].objects, error, cases[i].want);
        expect_part(cases[i].objects, error, "f.yaml");
        stock_close(&stock);
    }
}

static void test_what_a_ticket_says_of_its_gang(void **state)
{
    static const struct {
        const char *name, *objects, *want;
    } cases[] = {
        {"in line", OPEN QUEUED("", ""), "j min=4 queue=q counts-down []"},
        {"no LocalQueue", QUEUED("", ""), "QueueUnavailable(LocalQueue default/q does not exist)"},
        {"no ClusterQueue", LOCAL_QUEUE("q", "") QUEUED("", ""),
         "ClusterQueue c of LocalQueue q does not"},
        {"no selector", CLUSTER_QUEUE("") LOCAL_QUEUE("q", "") QUEUED("", ""),
         "is missing, and so leaves out"},
        {"another team",
         CLUSTER_QUEUE("namespaceSelector: {matchLabels: {team: a}}") LOCAL_QUEUE("q", "")
             QUEUED("", ""),
         "does not match namespace default"},
        {"stopped", OPEN LOCAL_QUEUE("q", "stopPolicy: Hold") QUEUED("", ""),
         "LocalQueue q is stopped"},
        {"a class", OPEN CLASS QUEUED(KEY "priority-class: high", ""),
         "j min=4 priority=7 queue=q counts-down []"},
        {"no such class", OPEN QUEUED(KEY "priority-class: high", ""),
         "Invalid(there is no WorkloadPriorityClass \"high\")"},
        {"a class above the guard",
         OBJECT("v1",
                "Namespace") "metadata: {name: default, annotations: {muster.dev/max-priority: "
                             "'3'}}}" OPEN CLASS QUEUED(KEY "priority-class: high", ""),
         "priority=3 queue=q counts-down NotAllowed("},
        {"a queue that the guard allows",
         OBJECT("v1",
                "Namespace") "metadata: {name: default, annotations: {muster.dev/queues: q}}}" OPEN
             QUEUED("", ""),
         "j min=4 queue=q counts-down []"},
        {"a job's class before its templates'",
         OPEN PRIORITY("low", "1") PRIORITY("high", "5")
             TORCH_WITH("runPolicy: {schedulingPolicy: {priorityClass: high}}, ",
                        "Worker: {template: {spec: {priorityClassName: low}}}"),
         "priority=5 "},
        {"its Workload's priority", OPEN QUEUED("", "") WORKLOAD("priority: 12", ""),
         "priority=12 "},
        {"deactivated", OPEN QUEUED("", "") WORKLOAD("active: false", ""),
         "NotAllowed(Workload " WORKLOAD_NAME " is deactivated)"},
        {"a required level", OPEN QUEUED("", KEY "podset-required-topology: x.io/block"),
         "=x.io/block "},
        {"a leader's own level",
         OPEN TORCH(ROLE("Master", "1", REQUIRES("a")) ROLE("Worker", "2", REQUIRES("b"))),
         "=b []"},
        {"a leader in a group",
         OPEN TORCH(ROLE("Master", "1", REQUIRES("a") ", " KEY "podset-group-name: g")
                        ROLE("Worker", "2", "")),
         "=a []"},
        {"sets at odds",
         OPEN TORCH(ROLE("Master", "2", REQUIRES("a")) ROLE("Worker", "2", REQUIRES("b"))),
         "Invalid(its pods disagree on"},
        {"a preferred level", OPEN BLOCKS QUEUED("", KEY "podset-preferred-topology: x.io/block"),
         "preferred=block "},
        {"a preferred level of none", OPEN QUEUED("", KEY "podset-preferred-topology: x.io/block"),
         "podset-preferred-topology has no effect"},
        {"slices",
         OPEN BLOCKS QUEUED("", KEY "podset-slice-required-topology: x.io/block, " KEY
                                    "podset-slice-size: '2'"),
         "segment=2 per=block"},
        {"slices as JSON",
         OPEN QUEUED("", KEY "podset-slice-required-topology-constraints: '[{\"topology\": "
                             "\"kubernetes.io/hostname\", \"size\": 2}]'"),
         "segment=2 per=node"},
        {"slices that are no JSON",
         OPEN QUEUED("", KEY "podset-slice-required-topology-constraints: x"),
         "is not a JSON list"},
        {"what its queue does not honour",
         CLUSTER_QUEUE("namespaceSelector: {}, concurrentAdmissionPolicy: {}") LOCAL_QUEUE("q", "")
             QUEUED("", ""),
         "warning(spec.concurrentAdmissionPolicy of ClusterQueue c is not honoured)"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct stock stock = stock_of(cases[i].objects);

        expect_part(cases[i].name, stock_gangs_text(&stock), cases[i].want);
        stock_close(&stock);
    }
}

static void test_an_admitted_job_keeps_its_outline_and_flavor(void **state)
{
    struct stock stock = stock_of(OPEN QUEUED("", ""));
    const struct gang_facts *facts = &stock_gang(&stock, "j")->facts;
    const struct shape *shape = facts->outline.sets->shape;

    (void)state;
    assert_non_null(ticket_find(stock.store, "default", WORKLOAD_NAME));
    stock_load(
        &stock,
        WORKLOAD("", "admission: {clusterQueue: c, podSetAssignments: [{flavors: {cpu: f}}]}") JOB
        "metadata: {name: j, uid: u1, labels: {" KEY "queue-name: q}}, spec: {parallelism: 3, "
        "template: {spec: {nodeSelector: {a: b}, containers: []}}}}");
    assert_ptr_equal(facts->outline.sets->shape, shape);
    assert_int_equal(facts->outline.sets->count, 4);
    assert_int_equal(facts->pick_count, 1);
    assert_string_equal(facts->picks->flavor, "f");
    stock_close(&stock);
}

static void test_sets_have_names_that_a_workload_allows(void **state)
{
    struct stock stock = stock_of(OPEN OBJECT(
        "ray.io/v1", "RayCluster") "metadata: {name: j, labels: {" KEY "queue-name: q}}, "
                                   "spec: {headGroupSpec: {template: {}}, workerGroupSpecs: ["
                                   "{groupName: gpuGroup_a, template: {}}, {groupName: gpugroup-a, "
                                   "template: {}}]}}");
    const struct group *group = stock_gang(&stock, "j")->record;

    (void)state;
    assert_string_equal(group->ticket->sets[1].name, "gpugroup-a");
    assert_string_equal(group->ticket->sets[2].name, "gpugroup-a-2");
    stock_close(&stock);
}

static void test_a_job_is_one_gang_whatever_group_its_operator_makes(void **state)
{
    struct stock stock = stock_of(
        OPEN TORCH(ROLE("Worker", "2", "")) VOLCANO_GROUP
        "metadata: {name: g, " OF_TORCH "}, spec: {minMember: 2, minResources: {cpu: 2}}}" POD
        "metadata: {name: p, annotations: {scheduling.k8s.io/group-name: g}, " OF_TORCH
        "}, spec: {containers: []}}");

    (void)state;
    store_serve(stock.store, (const char *[]){"muster"}, 1, TAKE_OVER_ALL);
    store_sync(stock.store);
    assert_int_equal(stock_gang(&stock, "j")->pods.count, 1);
    assert_int_equal(stock_gang(&stock, "g")->facts.outline.set_count, 0);
    stock_close(&stock);
}

static void test_without_the_take_over_or_the_crds_nothing_is_queued(void **state)
{
    struct stock stock = stock_of(OPEN BLOCKS QUEUED("", ""));

    (void)state;
    assert_string_equal(stock.cluster->levels[1].name, "block");
    store_set_absent(stock.store, &kinds[KIND_KUEUE_WORKLOAD], true);
    store_sync(stock.store);
    assert_null(stock_gang(&stock, "j"));
    store_set_absent(stock.store, &kinds[KIND_KUEUE_WORKLOAD], false);
    store_sync(stock.store);
    assert_non_null(stock_gang(&stock, "j"));
    store_serve(stock.store, (const char *[]){"muster"}, 1, 0);
    store_sync(stock.store);
    assert_null(stock_gang(&stock, "j"));
    assert_null(map_get(&stock.cluster->queues, "ClusterQueue/c"));
    assert_string_equal(stock.cluster->levels[1].name, "spine");
    stock_close(&stock);
}

static void test_a_plan_does_what_the_webhook_would(void **state)
{
    struct stock stock = stock_open(STORE_PLAN);

    (void)state;
    stock_load(
        &stock, OPEN LOCAL_QUEUE("default", "") JOB
        "metadata: {name: j}, spec: {parallelism: 2, template: {spec: {containers: []}}}}" POD
        "metadata: {name: p, labels: {" KEY "queue-name: q}}, spec: {containers: [], "
        "schedulingGates: [{name: " KEY "admission}]}}");
    assert_string_equal(stock_gangs_text(&stock), "j min=2 [j-0 j-1]; p min=1 queue=q [p]");
    assert_string_equal(stock_gang(&stock, "j")->facts.queue_key, "ClusterQueue/c");
    stock_close(&stock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_cluster_queue_is_a_queue),
        cmocka_unit_test(test_a_bad_object_is_refused_by_its_field),
        cmocka_unit_test(test_what_a_ticket_says_of_its_gang),
        cmocka_unit_test(test_an_admitted_job_keeps_its_outline_and_flavor),
        cmocka_unit_test(test_sets_have_names_that_a_workload_allows),
        cmocka_unit_test(test_a_job_is_one_gang_whatever_group_its_operator_makes),
        cmocka_unit_test(test_without_the_take_over_or_the_crds_nothing_is_queued),
        cmocka_unit_test(test_a_plan_does_what_the_webhook_would),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
