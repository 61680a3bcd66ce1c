/* The TrainJob, whose templates are in the runtime that it names. Both keep their spec as text,
 * and the job's sets are derived whenever either changes. */
#include <limits.h>

#include "api/dialects/volcano.h"
#include "api/jobs/parts.h"
#include "api/pods/requests.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/json_edit.h"

/* What is taken for a runtime that is not there: pods that ask for what the job says. */
static const char plain_runtime[] =
    "{\"template\":{\"spec\":{\"replicatedJobs\":[{\"name\":\"node\",\"template\":{\"spec\":{"
    "\"template\":{\"spec\":{\"containers\":[{\"name\":\"node\"}]}}}}}]}}}";

struct runtime {
    struct record record;
    const char *spec;
};

struct train {
    const char *spec;
    enum kind_id runtime_kind;
    const char *runtime_name;
    struct declaration declared; /* Before the runtime had its say. */
};

static bool read_runtime(const struct reading *reading)
{
    const struct json *jobset = field_object(reading->fields, reading->spec, "template");
    size_t count = 0;

    if (jobset)
        job_kind_find_sets(job_kind_of(&kinds[KIND_JOBSET]), jobset, reading->fields, &count);
    else
        fields_fail(reading->fields, reading->object, "spec.template is missing");
    ((struct runtime *)reading->record)->spec = json_pack(reading->record->arena, reading->spec);
    return true;
}

const struct record_type train_runtime_type = {.size = sizeof(struct runtime),
                                               .read = read_runtime};

void train_find_sets(struct set_search *search)
{
    (void)search;
}

/* It is read here too, so that a fault is told with its line. */
static void check_trainer(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *trainer = field_object(fields, reading->spec, "trainer");
    const struct json *resources = field_object(fields, trainer, "resourcesPerNode");
    struct parts parts = parts_in(reading, fields->scratch);

    field_int(fields, trainer, "numNodes", 0, INT_MAX, 0);
    amounts_read(&parts, field_object(fields, resources, "requests"));
    amounts_read(&parts, field_object(fields, resources, "limits"));
}

void train_read(const struct reading *reading, struct job_record *job)
{
    static const char *const runtimes[] = {"ClusterTrainingRuntime", "TrainingRuntime", NULL};
    struct fields *fields = reading->fields;
    struct train *train = arena_alloc(reading->record->arena, 1, sizeof(*train));
    const struct json *ref = field_object(fields, reading->spec, "runtimeRef");

    if (!ref)
        fields_fail(fields, reading->spec ? reading->spec : reading->object,
                    "runtimeRef is missing");
    check_trainer(reading);
    job_read_deadline(reading, job);
    train->spec = json_pack(reading->record->arena, reading->spec);
    train->runtime_name = reading_copy(reading, field_needed(fields, ref, "name"));
    train->runtime_kind =
        field_word(fields, ref, "kind", runtimes, 0) ? KIND_TRAINING_RUNTIME : KIND_CLUSTER_RUNTIME;
    train->declared = job->group.declaration;
    tie_add(reading, train->runtime_kind, train->runtime_name);
    job->own = train;
}

static const struct json *find_runtime(struct store *store, struct job_record *job)
{
    const struct train *train = job->own;
    const struct kind *kind = &kinds[train->runtime_kind];
    const struct runtime *runtime =
        record_find(store, kind->id, kind->namespaced ? job->group.record.namespace : NULL,
                    train->runtime_name);
    struct findings *findings = &job->group.declaration.findings;

    if (!runtime)
        findings_warn(findings, "there is no %s \"%.100s\", so only spec.trainer is counted",
                      kind->name, train->runtime_name);
    else if (runtime->record.fault)
        findings_refuse(findings, "%s", runtime->record.fault);
    return json_unpack(store->scratch, runtime ? runtime->spec : plain_runtime);
}

static void take_jobset(const struct reading *reading, struct job_record *job)
{
    size_t count = 0;
    const struct found_set *found = job_kind_find_sets(job_kind_of(&kinds[KIND_JOBSET]),
                                                       reading->object, reading->fields, &count);

    job_take_sets(reading, job, found, count);
    for (size_t i = 0; i < job->set_count; i++)
        job->sets[i].plan.path = NULL;
    job_add_notes(reading, job, reading->object);
    jobset_read(reading, job);
}

void train_derive(struct store *store, struct job_record *job)
{
    const struct train *train = job->own;
    struct declaration *declaration = &job->group.declaration;
    struct arena *arena = record_renew(store, &job->group.record);
    /* Readers keep what they make in a record's arena. This one's is the derivation's. */
    struct record *keeper = arena_copy(arena, &job->group.record, 1, sizeof(*keeper));
    struct fields fields = {.scratch = store->scratch};
    struct reading reading = {.store = store, .record = keeper, .fields = &fields};
    struct error err;

    keeper->arena = arena;
    keeper->retired = true;
    *declaration = train->declared;
    declaration->findings.arena = arena;

    const struct json *runtime = find_runtime(store, job);
    const struct json *jobset =
        train_make_jobset(&fields, json_unpack(store->scratch, train->spec), runtime);

    reading = reading_of(&reading, jobset);
    take_jobset(&reading, job);
    reading.spec = json_at(runtime, "podGroupPolicy.volcano");
    volcano_read_common(&reading, declaration);
    if (fields.failed && fields_report(&fields, jobset, &err) < 0)
        findings_refuse(&declaration->findings, "the JobSet that it makes: %s", err.message);
}
