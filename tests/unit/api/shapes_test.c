/* What a pod's spec becomes: its requests, its constraints and its volumes. */
#include "support/unit.h"

#include "api/pods/shapes.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "support/stock.h"

#define CPU(amount) "resources: {requests: {cpu: " amount "}}"
#define SIDECAR "restartPolicy: Always"
#define NONE "containers: [], "
#define NODE_TERMS(terms)                                                                          \
    NONE "affinity: {nodeAffinity: {" KEY_REQUIRED ": {nodeSelectorTerms: [" terms "]}}}"

#define CLAIM OBJECT("v1", "PersistentVolumeClaim")
#define VOLUME OBJECT("v1", "PersistentVolume")
#define BOUND "annotations: {pv.kubernetes.io/bind-completed: 'yes'}"
#define BOUND_CLAIM CLAIM "metadata: {name: c, " BOUND "}, spec: {volumeName: v}}"
#define MOUNTS NONE "volumes: [{name: d, persistentVolumeClaim: {claimName: c}}]"

struct row {
    const char *name;
    const char *spec;
    const char *want;   /* The pod's shape, else its obstacle's message, else part of the error. */
    const char *status; /* These two may be NULL. */
    const char *others;
};

static void check_rows(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct stock stock = stock_open(STORE_PLAN);
        const char *error = stock_load(
            &stock, arena_printf(
                        stock.arena,
                        POD "metadata: {name: p, labels: {app: x}}, spec: {%s}, status: {%s}}%s",
                        row->spec, row->status ? row->status : "", row->others ? row->others : ""));
        const struct pod *pod = store_find_pod(stock.store, "default", "p");

        if (*error)
            expect_part(row->name, error, row->want);
        else if (pod->facts.obstacle.reason)
            expect_text(row->name, pod->facts.obstacle.message, row->want);
        else
            expect_text(row->name, stock_shape_text(&stock, pod->facts.shape), row->want);
        stock_close(&stock);
    }
}

#define ROW(its_name, its_spec, wanted)                                                            \
    {                                                                                              \
        .name = (its_name), .spec = (its_spec), .want = (wanted)                                   \
    }

static void test_requests(void **state)
{
    static const struct row rows[] = {
        ROW("containers add up, and round once",
            "containers: [{" CPU("500u") "}, {" CPU("1500u") "}]", "cpu=2 pods=1"),
        ROW("a limit stands in for a request",
            "containers: [{resources: {requests: {cpu: 1, memory: 0}, limits: {cpu: 2, memory: "
            "1Gi, nvidia.com/gpu: 4}}}]",
            "cpu=1000 nvidia.com/gpu=4 pods=1 accelerator=nvidia.com/gpu"),
        ROW("a sidecar before an init container",
            "containers: [{" CPU("2") "}], overhead: {cpu: 250m}, initContainers: [{" SIDECAR
                                      ", " CPU("1") "}, {" CPU("3") "}]",
            "cpu=4250 pods=1"),
        ROW("a sidecar after it",
            "containers: [{" CPU("1") "}], initContainers: [{" CPU("3") "}, {" SIDECAR
                                                                        ", " CPU("1") "}]",
            "cpu=3000 pods=1"),
        ROW("pod-level requests replace those of the containers",
            "containers: [{" CPU("1") "}], resources: {requests: {cpu: 8}}", "cpu=8000 pods=1"),
        ROW("pod-level limits fill in what no container asks for",
            "containers: [{" CPU("1") "}], resources: {limits: {cpu: 8, memory: 1Ki}}",
            "cpu=1000 memory=1024 pods=1"),
        ROW("a sum that overflows", "containers: [&c {resources: {limits: {memory: 5Ei}}}, *c]",
            "memory=9223372036854775807 pods=1"),
        ROW("MIG is an accelerator, and a NIC is not",
            "containers: [{resources: {limits: {nvidia.com/hostdev: 1, nvidia.com/mig-1g.5gb: "
            "1}}}]",
            "nvidia.com/hostdev=1 nvidia.com/mig-1g.5gb=1 pods=1 "
            "accelerator=nvidia.com/mig-1g.5gb"),
        {"a pod that shrinks still holds what it has", "containers: [{name: a, " CPU("1") "}]",
         "cpu=4000 pods=1", "containerStatuses: [{name: a, " CPU("4") "}]", NULL},
        {"a resize that cannot happen", "containers: [{name: a, " CPU("99") "}]", "cpu=4000 pods=1",
         "conditions: [{type: PodResizePending, reason: Infeasible}], containerStatuses: [{name: "
         "a, " CPU("4") "}]",
         NULL},
        {"a RuntimeClass", "containers: [{" CPU("1") "}], runtimeClassName: kata",
         "cpu=1250 pods=1; node selector vm=true", NULL,
         OBJECT("node.k8s.io/v1",
                "RuntimeClass") "metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}}, "
                                "scheduling: {nodeSelector: {vm: 'true'}}}"},
        ROW("a bad quantity", "containers: [{}, {" CPU("2 cores") "}]",
            "f.yaml: line 2: Pod default/p: spec.containers[1].resources.requests.cpu: \"2 cores\" "
            "is not a quantity"),
        ROW("a negative one", "containers: [{" CPU("-1") "}]", "\"-1\" is negative"),
        ROW("a template", "containers: [{" CPU("'{{ .Values.cpu }}'") "}]", "unrendered template"),
        ROW("a resource that is indented too little",
            "containers: [{resources: {limits: {}, nvidia.com/gpu: 8}}]",
            "resources.nvidia.com/gpu: expected only requests, limits and claims"),
        ROW("containers as a mapping", "containers: {name: a}",
            "spec.containers: expected a list, not a mapping"),
        ROW("no containers", "restartPolicy: Never", "spec: containers is missing"),
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_constraints(void **state)
{
    static const struct row rows[] = {
        ROW("node selector", NONE "nodeSelector: {gen: 8}", "pods=1; node selector gen=8"),
        ROW("node affinity",
            NODE_TERMS("{matchExpressions: [{key: gen, operator: Gt, values: ['9']}, {key: a, "
                       "operator: DoesNotExist}]}, "
                       "{matchFields: [{key: metadata.name, operator: In, values: [n2]}]}, {}"),
            "pods=1; node affinity gen>9,!a | metadata.name=n2 | <nothing>"),
        ROW("a preference",
            NONE "affinity: {nodeAffinity: {" KEY_PREFERRED
                 ": [{weight: 5, preference: {matchExpressions: [{key: a, operator: Exists}]}}]}}",
            "pods=1; likes 5 a"),
        ROW("tolerations",
            NONE "tolerations: [{operator: Exists}, {key: k, value: v, effect: NoExecute}]",
            "pods=1; tolerates match=2; tolerates key=k value=v effect=3"),
        ROW("host ports, a sidecar's too",
            "containers: [{ports: [{containerPort: 1}, {hostPort: 53, protocol: UDP, hostIP: "
            "10.0.0.1}]}], "
            "initContainers: [{ports: [{hostPort: 2}]}, {" SIDECAR
            ", ports: [{hostPort: 3, hostIP: 0.0.0.0}]}]",
            "pods=1; port 3/TCP; port 53/UDP at=10.0.0.1"),
        ROW("the host's network", "hostNetwork: true, containers: [{ports: [{containerPort: 22}]}]",
            "pods=1; port 22/TCP"),
        ROW("label keys are merged once",
            NONE "affinity: {podAntiAffinity: {" KEY_REQUIRED
                 ": [{topologyKey: z, labelSelector: {}, mismatchLabelKeys: [app, absent]}]}, "
                 "podAffinity: {" KEY_REQUIRED
                 ": [{topologyKey: z, namespaceSelector: {}, labelSelector: {matchLabels: {app: "
                 "x}}, matchLabelKeys: [app]}]}}",
            "pods=1; near app=x in <everything> by=z; far app!=x in=default by=z"),
        ROW("hard and soft spread",
            NONE "topologySpreadConstraints: [{topologyKey: z, maxSkew: 2, labelSelector: {}, "
                 "nodeTaintsPolicy: Honor}, "
                 "{topologyKey: h, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: "
                 "{a: b}}}]",
            "pods=1; prefers a=b in=default by=h weight=-50; spread <nothing> in=default by=z "
            "skew=2 domains=1 affinity taints"),
        ROW("a gate", NONE "schedulingGates: [{name: g}]", "pod p has the scheduling gate g"),
        ROW("a device claim that names nothing", NONE "resourceClaims: [{name: gpu}]",
            "resourceClaims[0]: needs either resourceClaimName or resourceClaimTemplateName"),
        ROW("an unknown operator",
            NODE_TERMS("{matchExpressions: [{key: a, operator: in, values: [b]}]}"),
            "matchExpressions[0].operator: \"in\" is not In, NotIn, Exists, DoesNotExist, Gt or "
            "Lt"),
        ROW("no values", NODE_TERMS("{matchExpressions: [{key: a, operator: In}]}"),
            "In needs values"),
        ROW("a bound that is no number",
            NODE_TERMS("{matchExpressions: [{key: a, operator: Lt, values: [x]}]}"),
            "Lt needs one value that is a whole number"),
        ROW("a selector without matchLabels",
            NONE "affinity: {podAffinity: {" KEY_REQUIRED
                 ": [{topologyKey: z, labelSelector: {app: x}}]}}",
            "labelSelector.app: expected only matchLabels and matchExpressions"),
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

static void test_volumes(void **state)
{
    static const struct row rows[] = {
        {"no claim", MOUNTS, "pod p needs the claim c, which does not exist", NULL, NULL},
        {"an unbound claim", MOUNTS, "pod p needs the claim c, which is not bound to a volume",
         NULL, CLAIM "metadata: {name: c}}"},
        {"no volume", MOUNTS,
         "pod p needs the claim c, which is bound to the volume v, which does not exist", NULL,
         BOUND_CLAIM},
        {"a volume that is everywhere", MOUNTS, "pods=1", NULL,
         BOUND_CLAIM VOLUME "metadata: {name: v}}"},
        {"a local volume, mounted twice",
         NONE "volumes: [&v {persistentVolumeClaim: {claimName: c}}, *v]",
         "pods=1; volume's node affinity h=n1", NULL,
         BOUND_CLAIM VOLUME
         "metadata: {name: v}, spec: {nodeAffinity: {required: {nodeSelectorTerms: "
         "[{matchExpressions: [{key: h, operator: In, values: [n1]}]}]}}}}"},
        {"a volume in two zones", MOUNTS,
         "pods=1; volume's zone topology.kubernetes.io/zone in (a,b) | "
         "failure-domain.beta.kubernetes.io/zone in (a,b) | "
         "!topology.kubernetes.io/zone,!failure-domain.beta.kubernetes.io/"
         "zone,!topology.kubernetes.io/region,!failure-domain.beta.kubernetes.io/region",
         NULL,
         BOUND_CLAIM VOLUME
         "metadata: {name: v, labels: {failure-domain.beta.kubernetes.io/zone: a__b}}}"},
        {"another's ephemeral claim", NONE "volumes: [{name: d, ephemeral: {}}]",
         "pod p needs the claim p-d, which belongs to something else", NULL,
         CLAIM "metadata: {name: p-d}}"},
    };

    (void)state;
    check_rows(rows, ARRAY_LEN(rows));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_requests),
        cmocka_unit_test(test_constraints),
        cmocka_unit_test(test_volumes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
