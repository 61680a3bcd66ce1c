#include "api/jobs/job_kinds.h"

#include <string.h>

#include "api/jobs/parts.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/json.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DIALECT(id, key_prefix, name)                                                              \
    .prefix = (key_prefix), .object = (name), .kind = (id), .resolve = job_resolve,                \
    .declare = job_declare, .expand = job_expand

/* What the kinds of Kubeflow's first API have in common. */
#define KUBEFLOW(specs)                                                                            \
    .replica_specs = (specs), .suspend = "/spec/runPolicy/suspend",                                \
    .succeeded = WORDS("Succeeded"), .failed = WORDS("Failed"),                                    \
    .name_label = "training.kubeflow.org/job-name",                                                \
    .role_label = "training.kubeflow.org/replica-type", .pod_group = "*", .read = kubeflow_read

const struct job_kind job_kinds[] = {
    {
        .dialect = {DIALECT(KIND_JOB, "job", "Job")},
        .suspend = "/spec/suspend",
        .succeeded = WORDS("Complete", "SuccessCriteriaMet"),
        .failed = WORDS("Failed", "FailureTarget"),
        .known = WORDS("template", "parallelism", "completions", "suspend", "activeDeadlineSeconds",
                       "podFailurePolicy", "scheduling", "completionMode", "backoffLimit",
                       "backoffLimitPerIndex", "maxFailedIndexes", "successPolicy",
                       "podReplacementPolicy", "selector", "manualSelector",
                       "ttlSecondsAfterFinished", "managedBy"),
        .name_label = "batch.kubernetes.io/job-name",
        .find_sets = batch_find_sets,
        .read = batch_read,
    },
    {
        .dialect = {DIALECT(KIND_JOBSET, "jobset", "JobSet")},
        .suspend = "/spec/suspend",
        .succeeded = WORDS("Completed"),
        .failed = WORDS("Failed"),
        .known = WORDS("replicatedJobs", "startupPolicy", "suspend", "scheduling",
                       "volumeClaimPolicies", "network", "successPolicy", "failurePolicy",
                       "coordinator", "managedBy", "ttlSecondsAfterFinished"),
        .name_label = "jobset.sigs.k8s.io/jobset-name",
        .role_label = "jobset.sigs.k8s.io/replicatedjob-name",
        .apart_label = "jobset.sigs.k8s.io/job-key",
        .find_sets = jobset_find_sets,
        .read = jobset_read,
    },
    {
        .dialect = {DIALECT(KIND_TRAIN_JOB, "trainjob", "TrainJob")},
        .suspend = "/spec/suspend",
        .succeeded = WORDS("Complete"),
        .failed = WORDS("Failed"),
        .known = WORDS("runtimeRef", "trainer", "annotations", "podSpecOverrides",
                       "podTemplateOverrides", "runtimePatches", "suspend", "activeDeadlineSeconds",
                       "labels", "initializer", "managedBy"),
        .name_label = "jobset.sigs.k8s.io/jobset-name",
        .role_label = "jobset.sigs.k8s.io/replicatedjob-name",
        .apart_label = "jobset.sigs.k8s.io/job-key",
        .sized_by = &kinds[KIND_JOBSET],
        .pod_group = "*",
        .find_sets = train_find_sets,
        .read = train_read,
        .derive = train_derive,
    },
    {
        .dialect = {DIALECT(KIND_MPI_JOB, "mpijob", "MPIJob")},
        KUBEFLOW("mpiReplicaSpecs"),
        .known = WORDS("mpiReplicaSpecs", "runPolicy", "launcherCreationPolicy",
                       "runLauncherAsWorker", "slotsPerWorker", "sshAuthMountPath",
                       "mpiImplementation", "cleanPodPolicy", "mainContainer"),
        .find_sets = mpi_find_sets,
    },
    {
        .dialect = {DIALECT(KIND_PYTORCH_JOB, "pytorchjob", "PyTorchJob")},
        KUBEFLOW("pytorchReplicaSpecs"),
        .known = WORDS("pytorchReplicaSpecs", "runPolicy", "elasticPolicy", "nprocPerNode"),
        .find_sets = kubeflow_find_sets,
    },
    {
        .dialect = {DIALECT(KIND_TF_JOB, "tfjob", "TFJob")},
        KUBEFLOW("tfReplicaSpecs"),
        .known = WORDS("tfReplicaSpecs", "runPolicy", "successPolicy", "enableDynamicWorker"),
        .find_sets = kubeflow_find_sets,
    },
    {
        .dialect = {DIALECT(KIND_XGBOOST_JOB, "xgboostjob", "XGBoostJob")},
        KUBEFLOW("xgbReplicaSpecs"),
        .known = WORDS("xgbReplicaSpecs", "runPolicy"),
        .find_sets = kubeflow_find_sets,
    },
    {
        .dialect = {DIALECT(KIND_PADDLE_JOB, "paddlejob", "PaddleJob")},
        KUBEFLOW("paddleReplicaSpecs"),
        .known = WORDS("paddleReplicaSpecs", "runPolicy", "elasticPolicy"),
        .find_sets = kubeflow_find_sets,
    },
    {
        .dialect = {DIALECT(KIND_JAX_JOB, "jaxjob", "JAXJob")},
        KUBEFLOW("jaxReplicaSpecs"),
        .known = WORDS("jaxReplicaSpecs", "runPolicy"),
        .find_sets = kubeflow_find_sets,
    },
    {
        .dialect = {DIALECT(KIND_RAY_CLUSTER, "raycluster", "RayCluster")},
        .suspend = "/spec/suspend",
        .known = WORDS("headGroupSpec", "workerGroupSpecs", "enableInTreeAutoscaling", "suspend",
                       "autoscalerOptions", "rayVersion", "headServiceAnnotations",
                       "gcsFaultToleranceOptions", "authOptions", "upgradeStrategy", "managedBy"),
        .name_label = "ray.io/cluster",
        .role_label = "ray.io/group",
        .pod_group = "ray-*-pg",
        .find_sets = ray_cluster_find_sets,
        .read = ray_cluster_read,
    },
    {
        .dialect = {DIALECT(KIND_RAY_JOB, "rayjob", "RayJob")},
        .suspend = "/spec/suspend",
        .known = WORDS("rayClusterSpec", "clusterSelector", "submitterPodTemplate",
                       "submissionMode", "shutdownAfterJobFinishes", "suspend",
                       "activeDeadlineSeconds", "backoffLimit", "entrypoint", "entrypointNumCpus",
                       "entrypointNumGpus", "entrypointResources", "runtimeEnv", "runtimeEnvYAML",
                       "metadata", "jobId", "submitterConfig", "deletionPolicy", "deletionStrategy",
                       "preRunningDeadlineSeconds", "ttlSecondsAfterFinished", "managedBy"),
        .name_label = "ray.io/cluster",
        .role_label = "ray.io/group",
        .pod_group = "ray-*-pg",
        .find_sets = ray_job_find_sets,
        .read = ray_job_read,
    },
    {
        .dialect = {DIALECT(KIND_LEADER_WORKER_SET, "lws", "LeaderWorkerSet"), .names_parts = true},
        .known = WORDS("replicas", "leaderWorkerTemplate", "startupPolicy", "rolloutStrategy",
                       "networkConfig"),
        .name_label = "leaderworkerset.sigs.k8s.io/name",
        .group_label = "leaderworkerset.sigs.k8s.io/group-index",
        .by_label = true,
        .apart_label = "leaderworkerset.sigs.k8s.io/group-key",
        .find_sets = leader_worker_find_sets,
        .role_of = leader_worker_role,
        .read = leader_worker_read,
    },
};

const size_t job_kind_count = ARRAY_LEN(job_kinds);

const struct job_kind *job_kind_of(const struct kind *kind)
{
    for (size_t i = 0; kind && kind->type == &job_type && i < job_kind_count; i++) {
        if (job_kinds[i].dialect.kind == kind->id)
            return &job_kinds[i];
    }
    return NULL;
}

bool kind_is_job(const struct kind *kind)
{
    return job_kind_of(kind);
}

const struct job_kind *job_kind_of_owner(const struct controller *owner)
{
    return owner->name ? job_kind_of(kind_find(owner->api_version, owner->kind)) : NULL;
}

const struct found_set *job_kind_find_sets(const struct job_kind *kind, const struct json *object,
                                           struct fields *fields, size_t *count)
{
    struct set_search search = {
        .kind = kind,
        .fields = fields,
        .object = object,
        .spec = field_object(fields, object, "spec"),
    };

    kind->find_sets(&search);
    *count = search.count;
    return search.sets;
}

/* Returns room for one more set. Past the limit it is room that is not kept. */
static struct found_set *next_set(struct set_search *search, const struct json *holder)
{
    struct arena *arena = search->fields->scratch;

    if (search->count == JOB_SETS_MAX) {
        fields_fail(search->fields, holder, "a job may have at most %d pod sets", JOB_SETS_MAX);
        return arena_alloc(arena, 1, sizeof(*search->sets));
    }

    struct found_set *sets = arena_alloc(arena, search->count + 1, sizeof(*sets));

    for (size_t i = 0; i < search->count; i++)
        sets[i] = search->sets[i];
    search->sets = sets;
    return &sets[search->count++];
}

struct found_set *set_search_add(struct set_search *search, const char *name, int count,
                                 const struct json *holder, const char *at, const char *key)
{
    struct fields *fields = search->fields;
    const struct json *template = field_object(fields, holder, key);

    for (size_t i = 0; i < search->count; i++) {
        if (strcmp(search->sets[i].plan.name, name) == 0)
            fields_fail(fields, holder, "another pod set is called \"%.100s\" too", name);
    }

    struct found_set *set = next_set(search, holder);

    *set = (struct found_set){
        .plan =
            {
                .name = name,
                .path = arena_printf(fields->scratch, "%s/%s", at, key),
                .suffix = arena_printf(fields->scratch, "-%s", name),
            },
        .holder = holder ? holder : search->object,
        .template = template,
        .role = name,
    };
    set_resize(set, count);
    return set;
}

void set_resize(struct found_set *set, int count)
{
    set->plan.count = count;
    set->plan.least = count;
    set->plan.early = count;
}

const struct json *job_field(struct fields *fields, const struct json *object, const char *pointer)
{
    while (*pointer == '/') {
        size_t length = strcspn(++pointer, "/");

        object = json_get(object, arena_strndup(fields->scratch, pointer, length));
        pointer += length;
    }
    return object;
}
