/* From the pod sets that are found in an object to those of its record. */
#include <string.h>

#include "api/jobs/parts.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"

/* The most Jobs or groups of one set that a plan gives a domain each. */
enum {
    APART_MAX = 1024
};

static struct job_link link_to(const struct job_record *job)
{
    return (struct job_link){job->kind, job->group.record.name, job->group.record.uid};
}

/* Reads a template as its operator completes it. */
static struct pod_spec read_template(const struct reading *reading, const struct job_record *job,
                                     const struct found_set *found)
{
    const struct job_kind *kind = job->kind;
    struct reading template = reading_of(reading, found->template);
    const char *name = job->group.record.name;
    struct label implied[2] = {{kind->name_label, name}};
    size_t count = 1;

    if (kind->dialect.kind == KIND_JOB)
        implied[count++] = (struct label){"job-name", name};
    else if (kind->role_label && found->role)
        implied[count++] = (struct label){kind->role_label, found->role};

    struct pod_spec spec = pod_spec_read(&template, implied, count);

    if (found->role) {
        spec.role = reading_intern(reading, found->role);
        spec.rank.leads = role_leads(spec.role);
    }
    spec.job = link_to(job);
    if (!spec.link.dialect)
        spec.link = (struct link){.dialect = &kind->dialect, .name = name};
    return spec;
}

static const struct pod_spec *set_apart(const struct reading *reading, struct job_record *job,
                                        const struct found_set *found)
{
    const struct record *record = &job->group.record;
    struct arena *scratch = reading->fields->scratch;

    if (found->copies > APART_MAX) {
        findings_refuse(&job->group.declaration.findings,
                        "it wants %d domains of %.100s, and a plan gives a job at most %d",
                        found->copies, found->exclusive, APART_MAX);
        return NULL;
    }

    struct pod_spec *specs =
        arena_alloc(reading->record->arena, (size_t)found->copies, sizeof(*specs));
    struct found_set copy = *found;

    for (int i = 0; i < found->copies; i++) {
        struct label label = {job->kind->apart_label,
                              arena_printf(scratch, "%s.%s%s-%d", record->namespace, record->name,
                                           found->plan.suffix, i)};

        copy.template = template_set_apart(scratch, found->template, found->exclusive, label);
        specs[i] = read_template(reading, job, &copy);
    }
    return specs;
}

static struct job_set take_set(const struct reading *reading, struct job_record *job,
                               const struct found_set *found)
{
    struct job_set set = {.plan = found->plan};

    if (!found->template && (reading->store->mode == STORE_PLAN || reading->record->kind->custom))
        fields_fail(reading->fields, found->holder, "%s is missing",
                    strrchr(found->plan.path, '/') + 1);
    set.spec = read_template(reading, job, found);
    if (found->exclusive && reading->store->mode == STORE_PLAN && !reading->fields->failed)
        set.apart = set_apart(reading, job, found);
    set.plan.name = reading_intern(reading, set.plan.name);
    set.plan.path = reading_intern(reading, set.plan.path);
    set.plan.suffix = reading_intern(reading, set.plan.suffix);
    if (job->queue)
        set.template = json_pack(reading->record->arena, found->template);
    return set;
}

/* A role's minimum has only the pods that are sure to be there from the start. */
static void set_roles(struct arena *arena, struct job_record *job)
{
    struct declaration *declaration = &job->group.declaration;
    struct role_minimum *roles = arena_alloc(arena, job->set_count, sizeof(*roles));
    size_t count = 0;

    for (size_t i = 0; i < job->set_count && job->set_count > 1; i++) {
        const struct set_plan *plan = &job->sets[i].plan;
        int least = plan->least < plan->early ? plan->least : plan->early;

        if (job->sets[i].spec.role && least > 0)
            roles[count++] = (struct role_minimum){job->sets[i].spec.role, least};
    }
    declaration->roles = roles;
    declaration->role_count = count;
}

static void note_stages(const struct store *store, struct job_record *job)
{
    struct declaration *declaration = &job->group.declaration;
    struct findings *findings = &declaration->findings;

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++)
        declaration->is_staged |= set->plan.early < set->plan.least;
    if (declaration->is_staged && !job->queue && store->mode == STORE_PLAN)
        findings_warn(findings, "its operator makes some pods only once others have started; the "
                                "plan places all at once, and a cluster each stage as it comes");
}

void job_take_sets(const struct reading *reading, struct job_record *job,
                   const struct found_set *found, size_t count)
{
    struct arena *arena = reading->record->arena;
    struct job_set *sets = arena_alloc(arena, count, sizeof(*sets));

    for (size_t i = 0; i < count; i++)
        sets[i] = take_set(reading, job, &found[i]);
    job->sets = sets;
    job->set_count = count;
    set_roles(arena, job);
    note_stages(reading->store, job);
}

int64_t job_pod_count(const struct job_record *job)
{
    int64_t count = 0;

    for (size_t i = 0; i < job->set_count; i++)
        count += job->sets[i].plan.count;
    return count;
}
