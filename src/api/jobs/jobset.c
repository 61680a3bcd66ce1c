/* The JobSet: sets of equal Jobs, some of which may wait for others. */
#include <limits.h>
#include <string.h>

#include "api/jobs/parts.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

#define EXCLUSIVE "alpha.jobset.sigs.k8s.io/exclusive-topology"
#define BY_SELECTOR "alpha.jobset.sigs.k8s.io/node-selector"

/* Returns an annotation of a Job's template, or else of the JobSet. */
static const char *annotation(const struct set_search *search, const struct json *template,
                              const char *key)
{
    const char *value = field_text(search->fields, json_at(template, "metadata.annotations"), key);

    return value ? value
                 : field_text(search->fields, json_at(search->object, "metadata.annotations"), key);
}

static void add_jobs(struct set_search *search, const struct json *jobs, size_t index, bool waits)
{
    struct fields *fields = search->fields;
    const struct json *template = field_object(fields, jobs, "template");
    const struct json *spec = field_object(fields, template, "spec");
    int replicas = field_int(fields, jobs, "replicas", 0, INT_MAX, 1);
    int width = batch_width(fields, spec);
    struct found_set *set = set_search_add(
        search, field_needed(fields, jobs, "name"), (int)min64((int64_t)replicas * width, INT_MAX),
        spec ? spec : jobs,
        arena_printf(fields->scratch, "/spec/replicatedJobs/%zu/template/spec", index), "template");

    if (!spec)
        set->template = NULL;
    set->plan.per_job = width;
    set->plan.indexed = replicas == 1 &&
                        text_compare(field_text(fields, spec, "completionMode"), "NonIndexed") != 0;
    set->copies = replicas;
    set->exclusive = annotation(search, template, EXCLUSIVE);
    /* Its webhook refuses a Job's other pods until the first has a node. */
    if (set->exclusive && !annotation(search, template, BY_SELECTOR))
        set->plan.early = (int)min64(replicas, set->plan.count);
    if (waits || json_first(field_objects(fields, jobs, "dependsOn")))
        set->plan.early = 0;
}

void jobset_find_sets(struct set_search *search)
{
    static const char *const orders[] = {"AnyOrder", "InOrder", NULL};
    struct fields *fields = search->fields;
    const struct json *startup = field_object(fields, search->spec, "startupPolicy");
    bool in_order = field_word(fields, startup, "startupPolicyOrder", orders, 0);
    const struct json *jobs = json_first(field_objects(fields, search->spec, "replicatedJobs"));

    if (!jobs)
        fields_fail(fields, search->spec ? search->spec : search->object,
                    "replicatedJobs is missing");
    for (size_t index = 0; jobs; jobs = json_next(jobs), index++)
        add_jobs(search, jobs, index, in_order && index > 0);
}

void jobset_read(const struct reading *reading, struct job_record *job)
{
    struct declaration *declaration = &job->group.declaration;
    const struct json *jobs = json_first(json_get(reading->spec, "replicatedJobs"));

    for (size_t i = 0; jobs && i < JOB_SETS_MAX; jobs = json_next(jobs), i++)
        job_add_notes(reading, job, json_get(jobs, "template"));
    if (json_get(reading->spec, "scheduling"))
        findings_warn(&declaration->findings,
                      "spec.scheduling is not read: all of its pods are one gang, unless its "
                      "operator puts them into PodGroups");
    if (json_first(json_get(reading->spec, "volumeClaimPolicies")) &&
        reading->store->mode == STORE_PLAN)
        findings_warn(&declaration->findings,
                      "the claims of spec.volumeClaimPolicies are left out of the plan");
}
