/* Kueue's slices: runs of a pod set's pods that share a domain. Each is a segment, which the engine
 * cuts from the gang's ranks where that is the same, and which is a subgroup where it is not. */
#include <limits.h>
#include <string.h>

#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/topology.h"
#include "api/selectors.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"
#include "base/text.h"

#define SLICE_LEVEL KUEUE_PREFIX "podset-slice-required-topology"
#define SLICE_SIZE KUEUE_PREFIX "podset-slice-size"

struct slicing {
    const char *label;
    int size; /* With 0, each Job of a JobSet is a slice. */
};

static struct slicing read_constraints(const char *text, struct findings *findings)
{
    struct fields fields = {.scratch = findings->arena};
    struct error err;
    const struct json *all = json_parse(findings->arena, text, strlen(text), &err);
    struct slicing slicing = {
        .label = field_text(&fields, json_first(all), "topology"),
        .size = field_int(&fields, json_first(all), "size", 1, INT_MAX, 0),
    };

    if (fields.failed || !slicing.label || !slicing.size)
        findings_refuse(findings,
                        SLICE_LEVEL "-constraints: \"%.100s\" is not a JSON list of objects with a "
                                    "topology and a size",
                        text);
    else if (json_count(all) > 1)
        findings_refuse(findings,
                        SLICE_LEVEL "-constraints has %zu layers, and Muster supports one",
                        json_count(all));
    return slicing;
}

static bool asks_for_slices(const struct job_set *set)
{
    const struct notes *notes = &set->spec.notes;

    return notes_find(notes, NOTE_SLICE_LEVEL) || notes_find(notes, NOTE_SLICE_CONSTRAINTS);
}

static bool is_sliced(const struct job_set *set)
{
    return set->plan.count > 0 && asks_for_slices(set);
}

/* Returns whether the sets that ask for slices have no pods, as a group that is scaled to zero. */
static bool has_only_empty_slices(const struct job_record *job)
{
    bool asks = false;

    for (size_t i = 0; job && i < job->set_count; i++) {
        if (is_sliced(&job->sets[i]))
            return false;
        asks |= asks_for_slices(&job->sets[i]);
    }
    return asks;
}

/* Returns the job's first set that asks for slices, or NULL. Accepts NULL. */
static const struct job_set *first_sliced(const struct job_record *job)
{
    for (size_t i = 0; job && i < job->set_count; i++) {
        if (is_sliced(&job->sets[i]))
            return &job->sets[i];
    }
    return NULL;
}

static int size_in(const struct job_set *set, struct slicing slicing)
{
    return slicing.size ? slicing.size : set->plan.per_job;
}

static bool has_accelerator(const struct job_set *set)
{
    return set->plan.count > 0 && (set->spec.shape->accelerator || set->spec.devices.count);
}

/* The engine ranks the pods that have accelerators, or all if none has. */
static bool is_ranked(const struct job_record *job, const struct job_set *set)
{
    for (size_t i = 0; i < job->set_count; i++) {
        if (has_accelerator(&job->sets[i]))
            return has_accelerator(set);
    }
    return set->plan.count > 0;
}

/* Returns whether each slice is a run of ranks; with `only`, also whether each run is a slice. */
static bool follow_ranks(const struct job_record *job, struct slicing slicing, bool only)
{
    int size = size_in(first_sliced(job), slicing);

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        bool ranked = is_ranked(job, set);

        if (is_sliced(set) ? !ranked || size_in(set, slicing) != size
                           : ranked && (only || set->plan.count % size != 0))
            return false;
    }
    return true;
}

/* Says which pods are in which of a set's slices. Returns false if they do not show that. */
static bool make_policy(const struct parts *parts, const struct job_record *job,
                        const struct job_set *set, struct subgroup_policy *policy)
{
    const char *role = parts_intern(parts, set->spec.role);

    policy->name = role;
    if (policy->size != set->plan.per_job) {
        policy->role = role;
        return set->plan.indexed;
    }

    struct requirement of_set = requirement_of(parts, job->kind->role_label, MATCH_IN, role);
    const char *key = parts_intern(parts, LABEL_JOB_INDEX);

    policy->selector.items = arena_copy(parts->arena, &of_set, 1, sizeof(of_set));
    policy->selector.count = 1;
    policy->keys = arena_copy(parts->arena, &key, 1, sizeof(key));
    policy->key_count = 1;
    return true;
}

/* Returns false, and leaves the group as it is, unless all slices can be subgroups. */
static bool make_subgroups(struct group *group, const struct job_record *job,
                           struct slicing slicing, struct arena *arena)
{
    struct fields fields = {.scratch = group->store->scratch};
    struct parts parts = {&fields, group->store->strings, arena};
    struct subgroup_policy *policies = arena_alloc(arena, job->set_count, sizeof(*policies));
    size_t count = 0;

    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        if (!is_sliced(set))
            continue;
        policies[count].size = size_in(set, slicing);
        if (!make_policy(&parts, job, set, &policies[count++]))
            return false;
    }
    group->subgroups = (struct subgroups){policies, count};
    return true;
}

/* Returns whether pods are being placed that come before a set which has slices. */
static bool is_in_early_stage(const struct group *group, const struct job_record *job)
{
    bool has_begun = false;

    for (size_t i = 0; i < group->members.count; i++) {
        const struct pod_record *pod = group->members.items[i];

        has_begun |= pod_record_is_live(pod) && !pod->spec.kueue.gated;
    }
    for (size_t i = 0; has_begun && i < job->set_count; i++) {
        if (is_sliced(&job->sets[i]) && job_set_is_to_come(group, &job->sets[i]))
            return true;
    }
    return false;
}

/* Returns the size of the gang's segments, which is 1 where ranks do not make them. */
static int slice_job(struct group *group, const struct job_record *job, struct slicing slicing,
                     struct findings *findings)
{
    if (!follow_ranks(job, slicing, true) && make_subgroups(group, job, slicing, findings->arena))
        return 1;
    if (!follow_ranks(job, slicing, false))
        findings_refuse(findings,
                        "its slices cannot be told from its other pods: that takes a set whose "
                        "pods are numbered from 0, or a JobSet's with one slice for each Job");
    return is_in_early_stage(group, job) ? 1 : size_in(first_sliced(job), slicing);
}

static void apply(struct group *group, struct slicing slicing, struct gang_rules *rules,
                  struct findings *findings)
{
    const struct job_record *job = kueue_job_of_group(group);
    const struct job_set *sliced = first_sliced(job);
    const char *level = kueue_level_of(group->store, slicing.label, findings->arena);

    if (!(sliced ? size_in(sliced, slicing) : slicing.size)) {
        findings_refuse(findings, SLICE_LEVEL " needs " SLICE_SIZE);
    } else if (!level) {
        findings_refuse(
            findings, SLICE_LEVEL " is \"%.100s\", which is the label of no level of the topology",
            slicing.label);
    } else {
        rules->segment_level = level;
        rules->segment_size = sliced ? slice_job(group, job, slicing, findings) : slicing.size;
        rules->segments_are_implied = true;
    }
}

void kueue_slices_apply(struct group *group, const struct kueue_notes *notes,
                        struct gang_rules *rules, struct findings *findings)
{
    struct slicing slicing = {notes->slice_level, notes->slice_size};

    if (has_only_empty_slices(kueue_job_of_group(group)))
        return;
    if (notes->slice_constraints)
        slicing = read_constraints(notes->slice_constraints, findings);
    if (slicing.label)
        apply(group, slicing, rules, findings);
    else if (slicing.size)
        findings_refuse(findings, SLICE_SIZE " needs " SLICE_LEVEL);
}

int kueue_slice_size(const struct group *group, const char *role)
{
    for (size_t i = 0; i < group->subgroups.count; i++) {
        if (text_compare(group->subgroups.items[i].name, role) == 0)
            return group->subgroups.items[i].size;
    }
    return 0;
}
