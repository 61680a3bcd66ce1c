#include "api/kinds.h"

#include <string.h>

#include "api/classes.h"
#include "api/devices/devices.h"
#include "api/dialects/dialect.h"
#include "api/guards/limit_ranges.h"
#include "api/guards/resource_quotas.h"
#include "api/jobs/jobs.h"
#include "api/kueue/workloads.h"
#include "api/nodes/hypernodes.h"
#include "api/nodes/nodes.h"
#include "api/nodes/reservations.h"
#include "api/pods/budgets.h"
#include "api/pods/pods.h"
#include "api/provisioning.h"
#include "api/storage/storage_classes.h"
#include "api/storage/volumes.h"
#include "api/take_over.h"
#include "api/volcano/commands.h"
#include "api/volcano/implied.h"
#include "api/volcano/queues.h"
#include "base/buffer.h"

enum {
    FOLLOW = VERB_LIST | VERB_WATCH
};

/* The row of an operator's job, which ends with its versions. */
#define OPERATOR_JOB(kind_id, kind_name, api_group, resource, ...)                                 \
    {                                                                                              \
        .id = (kind_id), .name = (kind_name), .group = (api_group), .versions = {__VA_ARGS__},     \
        .plural = (resource), .namespaced = true, .watched = true, .custom = true,                 \
        .rights = {{.verbs = FOLLOW | VERB_PATCH}}, .type = &job_type                              \
    }

/* What the rows of Kueue's kinds have in common. */
#define KUEUE_KIND(kind_id, kind_name, resource, record_type)                                      \
    .id = (kind_id), .name = (kind_name), .group = KUEUE_GROUP, .plural = (resource),              \
    .watched = true, .custom = true, .type = &(record_type)
#define FOR_KUEUE(mask, part)                                                                      \
    {                                                                                              \
        .verbs = (mask), .subresource = (part), .take_over = TAKE_OVER_KUEUE                       \
    }

/* In the order of enum kind_id. */
const struct kind kinds[KIND_COUNT] = {
    {
        .id = KIND_NODE,
        .name = "Node",
        .group = "",
        .versions = {"v1"},
        .plural = "nodes",
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH}},
        .type = &node_type,
    },
    {
        .id = KIND_POD,
        .name = "Pod",
        .group = "",
        .versions = {"v1"},
        .plural = "pods",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_GET | VERB_PATCH | VERB_DELETE},
                   {.verbs = VERB_CREATE, .subresource = "binding"},
                   {.verbs = VERB_PATCH, .subresource = "status"},
                   {.verbs = VERB_CREATE, .take_over = TAKE_OVER_VOLCANO}},
        .type = &pod_type,
    },
    {
        .id = KIND_NAMESPACE,
        .name = "Namespace",
        .group = "",
        .versions = {"v1"},
        .plural = "namespaces",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &namespace_type,
    },
    {
        .id = KIND_PRIORITY_CLASS,
        .name = "PriorityClass",
        .group = "scheduling.k8s.io",
        .versions = {"v1"},
        .plural = "priorityclasses",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &priority_class_type,
    },
    {
        .id = KIND_RUNTIME_CLASS,
        .name = "RuntimeClass",
        .group = "node.k8s.io",
        .versions = {"v1"},
        .plural = "runtimeclasses",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &runtime_class_type,
    },
    {
        .id = KIND_LIMIT_RANGE,
        .name = "LimitRange",
        .group = "",
        .versions = {"v1"},
        .plural = "limitranges",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &limit_range_type,
    },
    {
        .id = KIND_RESOURCE_QUOTA,
        .name = "ResourceQuota",
        .group = "",
        .versions = {"v1"},
        .plural = "resourcequotas",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &resource_quota_type,
    },
    {
        .id = KIND_CLAIM,
        .name = "PersistentVolumeClaim",
        .group = "",
        .versions = {"v1"},
        .plural = "persistentvolumeclaims",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH},
                   {.verbs = VERB_CREATE, .take_over = TAKE_OVER_VOLCANO}},
        .type = &claim_type,
    },
    {
        .id = KIND_VOLUME,
        .name = "PersistentVolume",
        .group = "",
        .versions = {"v1"},
        .plural = "persistentvolumes",
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH}},
        .type = &volume_type,
    },
    {
        .id = KIND_STORAGE_CLASS,
        .name = "StorageClass",
        .group = "storage.k8s.io",
        .versions = {"v1"},
        .plural = "storageclasses",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &storage_class_type,
    },
    {
        .id = KIND_CSI_DRIVER,
        .name = "CSIDriver",
        .group = "storage.k8s.io",
        .versions = {"v1"},
        .plural = "csidrivers",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &csi_driver_type,
    },
    {
        .id = KIND_CSI_CAPACITY,
        .name = "CSIStorageCapacity",
        .group = "storage.k8s.io",
        .versions = {"v1"},
        .plural = "csistoragecapacities",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &csi_capacity_type,
    },
    {
        .id = KIND_CSI_NODE,
        .name = "CSINode",
        .group = "storage.k8s.io",
        .versions = {"v1"},
        .plural = "csinodes",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &csi_node_type,
    },
    {
        .id = KIND_SLICE,
        .name = "ResourceSlice",
        .group = "resource.k8s.io",
        .versions = {"v1", "v1beta2", "v1beta1"},
        .plural = "resourceslices",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &slice_type,
    },
    {
        .id = KIND_DEVICE_CLASS,
        .name = "DeviceClass",
        .group = "resource.k8s.io",
        .versions = {"v1", "v1beta2", "v1beta1"},
        .plural = "deviceclasses",
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &device_class_type,
    },
    {
        .id = KIND_DEVICE_CLAIM,
        .name = "ResourceClaim",
        .group = "resource.k8s.io",
        .versions = {"v1", "v1beta2", "v1beta1"},
        .plural = "resourceclaims",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH},
                   {.verbs = VERB_PATCH, .subresource = "status"},
                   {.verbs = VERB_PATCH, .subresource = "binding"}},
        .type = &device_claim_type,
    },
    {
        .id = KIND_DEVICE_TEMPLATE,
        .name = "ResourceClaimTemplate",
        .group = "resource.k8s.io",
        .versions = {"v1", "v1beta2", "v1beta1"},
        .plural = "resourceclaimtemplates",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &device_template_type,
    },
    {
        .id = KIND_JOB,
        .name = "Job",
        .group = "batch",
        .versions = {"v1"},
        .plural = "jobs",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH}, FOR_KUEUE(VERB_PATCH, "status")},
        .type = &job_type,
    },
    OPERATOR_JOB(KIND_JOBSET, "JobSet", "jobset.x-k8s.io", "jobsets", "v1alpha2"),
    OPERATOR_JOB(KIND_TRAIN_JOB, "TrainJob", "trainer.kubeflow.org", "trainjobs", "v1alpha1"),
    OPERATOR_JOB(KIND_MPI_JOB, "MPIJob", "kubeflow.org", "mpijobs", "v2beta1", "v1", "v1alpha2"),
    OPERATOR_JOB(KIND_PYTORCH_JOB, "PyTorchJob", "kubeflow.org", "pytorchjobs", "v1"),
    OPERATOR_JOB(KIND_TF_JOB, "TFJob", "kubeflow.org", "tfjobs", "v1"),
    OPERATOR_JOB(KIND_XGBOOST_JOB, "XGBoostJob", "kubeflow.org", "xgboostjobs", "v1"),
    OPERATOR_JOB(KIND_PADDLE_JOB, "PaddleJob", "kubeflow.org", "paddlejobs", "v1"),
    OPERATOR_JOB(KIND_JAX_JOB, "JAXJob", "kubeflow.org", "jaxjobs", "v1"),
    OPERATOR_JOB(KIND_RAY_CLUSTER, "RayCluster", "ray.io", "rayclusters", "v1", "v1alpha1"),
    OPERATOR_JOB(KIND_RAY_JOB, "RayJob", "ray.io", "rayjobs", "v1", "v1alpha1"),
    OPERATOR_JOB(KIND_LEADER_WORKER_SET, "LeaderWorkerSet", "leaderworkerset.x-k8s.io",
                 "leaderworkersets", "v1"),
    {
        .id = KIND_TRAINING_RUNTIME,
        .name = "TrainingRuntime",
        .group = "trainer.kubeflow.org",
        .versions = {"v1alpha1"},
        .plural = "trainingruntimes",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &train_runtime_type,
    },
    {
        .id = KIND_CLUSTER_RUNTIME,
        .name = "ClusterTrainingRuntime",
        .group = "trainer.kubeflow.org",
        .versions = {"v1alpha1"},
        .plural = "clustertrainingruntimes",
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &train_runtime_type,
    },
    {
        .id = KIND_VOLCANO_GROUP,
        .name = "PodGroup",
        .group = "scheduling.volcano.sh",
        .versions = {"v1beta1"},
        .plural = "podgroups",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH},
                   {.verbs = VERB_CREATE | VERB_DELETE, .take_over = TAKE_OVER_VOLCANO}},
        .type = &volcano_group_type,
    },
    {
        .id = KIND_VOLCANO_JOB,
        .name = "Job",
        .group = "batch.volcano.sh",
        .versions = {"v1alpha1"},
        .plural = "jobs",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH | VERB_DELETE, .take_over = TAKE_OVER_VOLCANO},
                   {.verbs = VERB_PATCH, .subresource = "status", .take_over = TAKE_OVER_VOLCANO},
                   {.verbs = VERB_UPDATE,
                    .subresource = "finalizers",
                    .take_over = TAKE_OVER_VOLCANO}},
        .type = &volcano_job_type,
    },
    {
        .id = KIND_VOLCANO_QUEUE,
        .name = "Queue",
        .group = "scheduling.volcano.sh",
        .versions = {"v1beta1"},
        .plural = "queues",
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW},
                   {.verbs = VERB_CREATE, .take_over = TAKE_OVER_VOLCANO},
                   {.verbs = VERB_PATCH, .subresource = "status", .take_over = TAKE_OVER_VOLCANO}},
        .type = &queue_type,
    },
    {
        .id = KIND_VOLCANO_COMMAND,
        .name = "Command",
        .group = "bus.volcano.sh",
        .versions = {"v1alpha1"},
        .plural = "commands",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW | VERB_DELETE, .take_over = TAKE_OVER_VOLCANO}},
        .type = &command_type,
    },
    {
        .id = KIND_HYPERNODE,
        .name = "HyperNode",
        .group = "topology.volcano.sh",
        .versions = {"v1alpha1"},
        .plural = "hypernodes",
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &hypernode_type,
    },
    {
        .id = KIND_COSCHEDULING_GROUP,
        .name = "PodGroup",
        .group = "scheduling.x-k8s.io",
        .versions = {"v1alpha1"},
        .plural = "podgroups",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH}, {.verbs = VERB_PATCH, .subresource = "status"}},
        .type = &coscheduling_group_type,
    },
    {
        .id = KIND_OLD_COSCHEDULING_GROUP,
        .name = "PodGroup",
        .group = "scheduling.sigs.k8s.io",
        .versions = {"v1alpha1"},
        .plural = "podgroups",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH}},
        .type = &coscheduling_group_type,
    },
    {
        .id = KIND_UPSTREAM_WORKLOAD,
        .name = "Workload",
        .group = "scheduling.k8s.io",
        .versions = {"v1beta1", "v1alpha3", "v1alpha2", "v1alpha1"},
        .plural = "workloads",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &workload_type,
    },
    {
        .id = KIND_UPSTREAM_GROUP,
        .name = "PodGroup",
        .group = "scheduling.k8s.io",
        .versions = {"v1beta1", "v1alpha3", "v1alpha2"},
        .plural = "podgroups",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_PATCH}, {.verbs = VERB_PATCH, .subresource = "status"}},
        .type = &upstream_group_type,
    },
    {
        KUEUE_KIND(KIND_CLUSTER_QUEUE, "ClusterQueue", "clusterqueues", cluster_queue_type),
        .versions = {"v1beta2", "v1beta1"},
        .rights = {FOR_KUEUE(FOLLOW | VERB_PATCH, NULL), FOR_KUEUE(VERB_PATCH, "status")},
    },
    {
        KUEUE_KIND(KIND_COHORT, "Cohort", "cohorts", cohort_type),
        .versions = {"v1beta2", "v1beta1", "v1alpha1"},
        .rights = {FOR_KUEUE(FOLLOW, NULL)},
    },
    {
        KUEUE_KIND(KIND_LOCAL_QUEUE, "LocalQueue", "localqueues", local_queue_type),
        .versions = {"v1beta2", "v1beta1"},
        .namespaced = true,
        .rights = {FOR_KUEUE(FOLLOW, NULL), FOR_KUEUE(VERB_PATCH, "status")},
    },
    {
        KUEUE_KIND(KIND_FLAVOR, "ResourceFlavor", "resourceflavors", flavor_type),
        .versions = {"v1beta2", "v1beta1"},
        .rights = {FOR_KUEUE(FOLLOW | VERB_PATCH, NULL)},
    },
    {
        KUEUE_KIND(KIND_KUEUE_TOPOLOGY, "Topology", "topologies", kueue_topology_type),
        .versions = {"v1beta2", "v1beta1", "v1alpha1"},
        .rights = {FOR_KUEUE(FOLLOW | VERB_PATCH, NULL)},
    },
    {
        KUEUE_KIND(KIND_ADMISSION_CHECK, "AdmissionCheck", "admissionchecks", admission_check_type),
        .versions = {"v1beta2", "v1beta1"},
        .rights = {FOR_KUEUE(FOLLOW | VERB_PATCH, NULL)},
    },
    {
        KUEUE_KIND(KIND_WORKLOAD_CLASS, "WorkloadPriorityClass", "workloadpriorityclasses",
                   workload_class_type),
        .versions = {"v1beta2", "v1beta1"},
        .rights = {FOR_KUEUE(FOLLOW, NULL)},
    },
    {
        KUEUE_KIND(KIND_KUEUE_WORKLOAD, "Workload", "workloads", kueue_workload_type),
        .versions = {"v1beta2", "v1beta1"},
        .namespaced = true,
        .rights = {FOR_KUEUE(FOLLOW | VERB_CREATE | VERB_PATCH | VERB_DELETE, NULL),
                   FOR_KUEUE(VERB_PATCH, "status")},
    },
    {
        .id = KIND_BUDGET,
        .name = "PodDisruptionBudget",
        .group = "policy",
        .versions = {"v1"},
        .plural = "poddisruptionbudgets",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW}},
        .type = &budget_type,
    },
    {
        .id = KIND_RESERVATION,
        .name = "Reservation",
        .group = "muster.dev",
        .versions = {"v1alpha1"},
        .plural = "reservations",
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW}, {.verbs = VERB_PATCH, .subresource = "status"}},
        .type = &reservation_type,
    },
    {
        .id = KIND_POD_TEMPLATE,
        .name = "PodTemplate",
        .group = "",
        .versions = {"v1"},
        .plural = "podtemplates",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW | VERB_CREATE | VERB_DELETE}},
        .type = &provision_type,
    },
    {
        .id = KIND_PROVISIONING_REQUEST,
        .name = "ProvisioningRequest",
        .group = "autoscaling.x-k8s.io",
        .versions = {"v1", "v1beta1"},
        .plural = "provisioningrequests",
        .namespaced = true,
        .watched = true,
        .custom = true,
        .rights = {{.verbs = FOLLOW | VERB_CREATE | VERB_DELETE}},
        .type = &provision_type,
    },
    {
        .id = KIND_REPLICA_SET,
        .name = "ReplicaSet",
        .group = "apps",
        .versions = {"v1"},
        .plural = "replicasets",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW, .take_over = TAKE_OVER_VOLCANO}},
        .type = &pod_owner_type,
    },
    {
        .id = KIND_STATEFUL_SET,
        .name = "StatefulSet",
        .group = "apps",
        .versions = {"v1"},
        .plural = "statefulsets",
        .namespaced = true,
        .watched = true,
        .rights = {{.verbs = FOLLOW, .take_over = TAKE_OVER_VOLCANO}},
        .type = &pod_owner_type,
    },
    {
        .id = KIND_SERVICE,
        .name = "Service",
        .group = "",
        .versions = {"v1"},
        .plural = "services",
        .namespaced = true,
        .rights = {{.verbs = VERB_CREATE, .take_over = TAKE_OVER_VOLCANO}},
    },
    {
        .id = KIND_NETWORK_POLICY,
        .name = "NetworkPolicy",
        .group = "networking.k8s.io",
        .versions = {"v1"},
        .plural = "networkpolicies",
        .namespaced = true,
        .rights = {{.verbs = VERB_CREATE, .take_over = TAKE_OVER_VOLCANO}},
    },
    {
        .id = KIND_EVENT,
        .name = "Event",
        .group = "",
        .versions = {"v1"},
        .plural = "events",
        .namespaced = true,
        .rights = {{.verbs = VERB_CREATE}},
    },
    {
        .id = KIND_LEASE,
        .name = "Lease",
        .group = "coordination.k8s.io",
        .versions = {"v1"},
        .plural = "leases",
        .namespaced = true,
        .rights = {{.verbs = VERB_GET | VERB_CREATE | VERB_UPDATE, .reach = REACH_OWN_NAMESPACE},
                   {.verbs = FOLLOW, .reach = REACH_RIVAL_LEASES, .take_over = TAKE_OVER_ALL}},
    },
    {
        .id = KIND_CONFIG_MAP,
        .name = "ConfigMap",
        .group = "",
        .versions = {"v1"},
        .plural = "configmaps",
        .namespaced = true,
        .rights = {{.verbs = FOLLOW | VERB_GET | VERB_CREATE | VERB_PATCH,
                    .reach = REACH_OWN_NAMESPACE},
                   {.verbs = VERB_CREATE | VERB_PATCH, .take_over = TAKE_OVER_VOLCANO}},
    },
    {
        .id = KIND_VALIDATING_WEBHOOKS,
        .name = "ValidatingWebhookConfiguration",
        .group = "admissionregistration.k8s.io",
        .versions = {"v1"},
        .plural = "validatingwebhookconfigurations",
        .rights = {{.verbs = FOLLOW | VERB_PATCH, .name = "muster"}},
    },
    {
        .id = KIND_MUTATING_WEBHOOKS,
        .name = "MutatingWebhookConfiguration",
        .group = "admissionregistration.k8s.io",
        .versions = {"v1"},
        .plural = "mutatingwebhookconfigurations",
        .rights = {{.verbs = FOLLOW | VERB_PATCH, .name = "muster"}},
    },
    {
        .id = KIND_SECRET,
        .name = "Secret",
        .group = "",
        .versions = {"v1"},
        .plural = "secrets",
        .namespaced = true,
        .rights = {{.verbs = FOLLOW | VERB_UPDATE,
                    .reach = REACH_OWN_NAMESPACE,
                    .name = "muster-webhook"},
                   {.verbs = VERB_CREATE, .reach = REACH_OWN_NAMESPACE},
                   {.verbs = VERB_CREATE | VERB_PATCH, .take_over = TAKE_OVER_VOLCANO}},
    },
};

/* Returns the version in `api_version` if its group is that of `kind`, else NULL. */
static const char *version_in(const struct kind *kind, const char *api_version)
{
    const char *slash = strchr(api_version, '/');
    size_t length = slash ? (size_t)(slash - api_version) : 0;

    if (strncmp(kind->group, api_version, length) != 0 || kind->group[length])
        return NULL;
    return slash ? slash + 1 : api_version;
}

const struct kind *kind_find(const char *api_version, const char *name)
{
    for (size_t id = 0; id < KIND_COUNT; id++) {
        if (strcmp(kinds[id].name, name) == 0 && version_in(&kinds[id], api_version))
            return &kinds[id];
    }
    return NULL;
}

bool kind_has_version(const struct kind *kind, const char *api_version)
{
    const char *version = version_in(kind, api_version);

    return version && word_index(version, kind->versions) >= 0;
}

bool kind_is_followed(const struct kind *kind, unsigned take_over)
{
    for (const struct right *right = kind->rights; kind->watched && right->verbs; right++) {
        if ((right->verbs & VERB_LIST) && (!right->take_over || (right->take_over & take_over)))
            return true;
    }
    return false;
}

const char *ref_served(const struct object_ref *ref)
{
    return ref->served ? ref->served : ref->kind->versions[0];
}

void ref_write_api_version(struct buffer *out, const struct object_ref *ref)
{
    buffer_printf(out, "%s%s%s", ref->kind->group, *ref->kind->group ? "/" : "", ref_served(ref));
}

void kind_write_api_version(struct buffer *out, const struct kind *kind)
{
    ref_write_api_version(out, &(struct object_ref){.kind = kind});
}

const char *verb_name(enum verb verb)
{
    static const char *const names[VERB_COUNT] = {"get",    "list",  "watch", "create",
                                                  "update", "patch", "delete"};

    return names[__builtin_ctz(verb)];
}
