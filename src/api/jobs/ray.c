/* The RayCluster, a head and groups of workers; and the RayJob, which makes one to run on. */
#include <limits.h>
#include <string.h>

#include "api/jobs/parts.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"

static void add_workers(struct set_search *search, const struct json *group, const char *at,
                        bool scales)
{
    struct fields *fields = search->fields;
    int64_t least = field_int(fields, group, "minReplicas", 0, INT_MAX, 0);
    int64_t most = field_int(fields, group, "maxReplicas", 0, INT_MAX, INT_MAX);
    int64_t replicas =
        min64(max64(field_int(fields, group, "replicas", 0, INT_MAX, 0), least), most);
    int64_t hosts = max64(field_int(fields, group, "numOfHosts", 0, INT_MAX, 1), 1);
    int count = field_bool(fields, group, "suspend") ? 0 : (int)min64(replicas * hosts, INT_MAX);
    struct found_set *set = set_search_add(search, field_needed(fields, group, "groupName"), count,
                                           group, at, "template");

    set->plan.suffix = arena_printf(fields->scratch, "-%s-worker", set->plan.name);
    if (scales)
        set->plan.least = (int)min64(least * hosts, count);
}

static void add_cluster(struct set_search *search, const struct json *spec, const char *at)
{
    struct fields *fields = search->fields;
    const struct json *head = field_object(fields, spec, "headGroupSpec");
    const struct json *group = json_first(field_objects(fields, spec, "workerGroupSpecs"));
    bool scales = field_bool(fields, spec, "enableInTreeAutoscaling");

    if (!head)
        fields_fail(fields, spec ? spec : search->object, "headGroupSpec is missing");

    struct found_set *set = set_search_add(
        search, "head", 1, head, arena_printf(fields->scratch, "%s/headGroupSpec", at), "template");

    set->role = "headgroup";
    set->plan.unnumbered = true;
    for (size_t index = 0; group; group = json_next(group), index++)
        add_workers(search, group,
                    arena_printf(fields->scratch, "%s/workerGroupSpecs/%zu", at, index), scales);
}

void ray_cluster_find_sets(struct set_search *search)
{
    add_cluster(search, search->spec, "/spec");
}

static bool borrows_cluster(struct fields *fields, const struct json *spec)
{
    return json_first(field_object(fields, spec, "clusterSelector"));
}

/* The pod that submits the job comes once the cluster is up, and is outside the minimum. Without a
 * template of its own it names no scheduler, and so is not Muster's. */
void ray_job_find_sets(struct set_search *search)
{
    struct fields *fields = search->fields;
    const struct json *cluster = field_object(fields, search->spec, "rayClusterSpec");
    const char *mode = field_text(fields, search->spec, "submissionMode");
    bool borrows = borrows_cluster(fields, search->spec);

    if (!cluster && !borrows)
        fields_fail(fields, search->spec ? search->spec : search->object,
                    "rayClusterSpec is missing");
    if (!borrows)
        add_cluster(search, cluster, "/spec/rayClusterSpec");
    if (!json_get(search->spec, "submitterPodTemplate") ||
        (mode && strcmp(mode, "K8sJobMode") != 0))
        return;

    struct found_set *set =
        set_search_add(search, "submitter", 1, search->spec, "/spec", "submitterPodTemplate");

    set->role = NULL;
    set->plan.suffix = "";
    set->plan.unnumbered = true;
    set->plan.least = borrows;
    set->plan.early = borrows;
}

static void add_label(const struct reading *reading, struct job_record *job, const char *key,
                      enum meaning meaning, enum syntax syntax)
{
    notes_add(reading, &job->group.declaration.notes,
              (struct note){key, labels_find(&job->labels, key), meaning, syntax});
}

/* Reads the labels from which KubeRay makes a PodGroup. */
static void read_labels(const struct reading *reading, struct job_record *job)
{
    job->group.declaration.priority_class = labels_find(&job->labels, "ray.io/priority-class-name");
    job->given_scheduler = labels_find(&job->labels, "ray.io/scheduler-name");
    add_label(reading, job, "volcano.sh/queue-name", NOTE_QUEUE, SYNTAX_TEXT);
    add_label(reading, job, "volcano.sh/network-topology-highest-tier-allowed", NOTE_TIER,
              SYNTAX_NUMBER);
}

static bool status_says(const struct reading *reading, const char *key, const char *word)
{
    return strcmp(value_text(reading->fields, json_get(reading->status, key)), word) == 0;
}

/* Its operator makes any pod again at no cost, so it is suspended only to wait in a queue. */
void ray_cluster_read(const struct reading *reading, struct job_record *job)
{
    read_labels(reading, job);
    job->ignores_disruptions = true;
    job->can_suspend = job->queue;
    job->suspension_seen =
        status_says(reading, "state", "suspended") || reading_is(reading, "RayClusterSuspended");
}

/* One that leaves its cluster up has its pods until it is deleted. Its operator refuses to suspend
 * that, or one that borrows a cluster. */
void ray_job_read(const struct reading *reading, struct job_record *job)
{
    bool complete = status_says(reading, "jobDeploymentStatus", "Complete");
    bool failed = status_says(reading, "jobDeploymentStatus", "Failed") ||
                  status_says(reading, "jobDeploymentStatus", "ValidationFailed");
    bool shuts_down = field_bool(reading->fields, reading->spec, "shutdownAfterJobFinishes");

    read_labels(reading, job);
    job->shuns_queues = borrows_cluster(reading->fields, reading->spec);
    job->queue = job->shuns_queues ? NULL : job->queue;
    job->can_suspend = shuts_down && !job->shuns_queues;
    job->suspension_seen = status_says(reading, "jobDeploymentStatus", "Suspended");
    if (!job->can_suspend && job->queue)
        findings_refuse(&job->group.declaration.findings,
                        "a RayJob in a queue of Kueue's needs spec.shutdownAfterJobFinishes");
    if (!shuts_down)
        return;
    job_read_deadline(reading, job);
    job->succeeded = complete && status_says(reading, "jobStatus", "SUCCEEDED");
    job->failed = failed || (complete && !job->succeeded);
    job->finish_message =
        reading_copy(reading, value_text(reading->fields, json_get(reading->status, "message")));
}
