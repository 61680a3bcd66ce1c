/* MPIJob, PyTorchJob and its siblings: a map from roles to templates, and a run policy. */
#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "api/jobs/parts.h"
#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/json.h"

static const char *lower_case(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);

    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

static void add_role(struct set_search *search, const struct json *role)
{
    struct fields *fields = search->fields;
    const char *key = json_key(role);

    if (json_type(role) != JSON_OBJECT || strpbrk(key, "/~")) {
        fields_fail(fields, role, "is not a role with replicas and a template");
        return;
    }

    struct found_set *set = set_search_add(
        search, lower_case(fields->scratch, key),
        field_int(fields, role, "replicas", 0, INT_MAX, 1), role,
        arena_printf(fields->scratch, "/spec/%s/%s", search->kind->replica_specs, key), "template");

    /* An MPI launcher that is a worker too has the workers' index 0. */
    set->plan.indexed = !field_bool(fields, search->spec, "runLauncherAsWorker");
}

void kubeflow_find_sets(struct set_search *search)
{
    const char *key = search->kind->replica_specs;
    const struct json *roles = field_object(search->fields, search->spec, key);

    if (!json_first(roles))
        fields_fail(search->fields, search->spec ? search->spec : search->object, "%s is missing",
                    key);
    for (const struct json *role = json_first(roles); role; role = json_next(role)) {
        if (role_leads(json_key(role)))
            add_role(search, role);
    }
    for (const struct json *role = json_first(roles); role; role = json_next(role)) {
        if (!role_leads(json_key(role)))
            add_role(search, role);
    }
}

void mpi_find_sets(struct set_search *search)
{
    static const char *const policies[] = {"AtStartup", "WaitForWorkersReady", NULL};
    bool waits = field_word(search->fields, search->spec, "launcherCreationPolicy", policies, 0);
    const struct json *workers = json_at(search->spec, "mpiReplicaSpecs.Worker");

    kubeflow_find_sets(search);
    for (struct found_set *set = search->sets; set < search->sets + search->count; set++) {
        if (set->holder == workers && !json_get(workers, "replicas"))
            set_resize(set, 0);
        if (strcmp(set->plan.name, "launcher") != 0)
            continue;
        set->plan.unnumbered = set->plan.count == 1;
        if (waits)
            set->plan.early = 0;
    }
}

static void read_scheduling(const struct reading *reading, struct job_record *job,
                            const struct json *policy)
{
    struct fields *fields = reading->fields;
    struct declaration *declaration = &job->group.declaration;
    struct parts parts = parts_in(reading, reading->record->arena);
    int64_t pods = job_pod_count(job);

    job->minimum = field_int(fields, policy, "minAvailable", 0, INT_MAX, 0);
    if (job->minimum > pods)
        findings_refuse(&declaration->findings,
                        "spec.runPolicy.schedulingPolicy.minAvailable is %d, and it has only %d",
                        job->minimum, (int)pods);
    declaration->min_resources = amounts_read(&parts, field_object(fields, policy, "minResources"));
    declaration->priority_class =
        reading_copy(reading, field_text(fields, policy, "priorityClass"));
    notes_add(reading, &declaration->notes,
              (struct note){"spec.runPolicy.schedulingPolicy.queue",
                            field_text(fields, policy, "queue"), NOTE_QUEUE, SYNTAX_TEXT});
    if (field_int(fields, policy, "scheduleTimeoutSeconds", 0, INT_MAX, 0) > 0)
        findings_warn(&declaration->findings,
                      "spec.runPolicy.schedulingPolicy.scheduleTimeoutSeconds has no effect: no "
                      "pod holds room while it waits for the others");
}

void kubeflow_read(const struct reading *reading, struct job_record *job)
{
    struct reading policy = *reading;

    policy.spec = field_object(reading->fields, reading->spec, "runPolicy");
    job_read_deadline(&policy, job);
    read_scheduling(reading, job, field_object(reading->fields, policy.spec, "schedulingPolicy"));
}
