#include "api/kueue/topology.h"

#include <string.h>

#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/kueue/objects.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/text.h"

const char *kueue_level_of(const struct store *store, const char *label, struct arena *arena)
{
    const struct levels *levels = &store->levels;
    const char *name = NULL;

    if (strcmp(label, LABEL_HOSTNAME) == 0)
        name = "node";
    else if (strcmp(label, ZONE_LABEL) == 0)
        name = "zone";
    else if (strcmp(label, levels->clique_label ? levels->clique_label : "nvidia.com/gpu.clique") ==
             0)
        name = "clique";
    for (size_t i = 0; i < levels->configured_count; i++) {
        if (strcmp(label, levels->configured[i].alias) == 0)
            name = levels->configured[i].name;
    }
    return intern(store->strings, arena, name);
}

/* Returns the name of the pods that share a domain with this set's, or NULL if it asks for none. */
static const char *company_of(const struct job_set *set, struct arena *arena)
{
    const struct note *company = notes_find(&set->spec.notes, NOTE_SET_GROUP);

    if (!notes_find(&set->spec.notes, NOTE_REQUIRED_LABEL) || (!company && set->plan.count <= 1))
        return NULL;
    return company ? arena_printf(arena, "group %s", company->value) : set->plan.name;
}

static bool is_one_company(const struct job_record *job, struct arena *arena)
{
    const char *first = company_of(&job->sets[0], arena);

    for (size_t i = 1; i < job->set_count; i++) {
        if (text_compare(first, company_of(&job->sets[i], arena)) != 0)
            return false;
    }
    return true;
}

/* Kueue requires a level of each pod set by itself, so each becomes a segment. Where segments are
 * taken, or the label makes no level, the whole gang shares the label, which meets every set's. */
static void require_of_each_set(struct group *group, struct gang_rules *rules, struct arena *arena)
{
    const struct job_record *job = kueue_job_of_group(group);
    const char *level = kueue_level_of(group->store, rules->required_label, arena);

    if (!job || job->set_count < 2 || !level || rules->segment_size || is_one_company(job, arena))
        return;

    struct subgroup_policy *policies = arena_alloc(arena, job->set_count, sizeof(*policies));

    group->subgroups = (struct subgroups){policies, 0};
    for (const struct job_set *set = job->sets; set < job->sets + job->set_count; set++) {
        const char *company = company_of(set, arena);

        if (company && set->spec.role) {
            policies[group->subgroups.count++] = (struct subgroup_policy){
                .name = arena_strdup(arena, company),
                .role = intern(group->store->strings, arena, set->spec.role),
            };
        }
    }
    rules->required_label = NULL;
    rules->segment_level = level;
    rules->segment_size = 1;
    rules->segments_are_implied = true;
}

void kueue_topology_apply(struct group *group, const struct kueue_notes *notes,
                          struct gang_rules *rules, struct findings *findings)
{
    kueue_slices_apply(group, notes, rules, findings);
    if (rules->required_label)
        require_of_each_set(group, rules, findings->arena);
    if (!notes->preferred)
        return;

    const char *level = kueue_level_of(group->store, notes->preferred, findings->arena);

    /* Kueue does not wait for what is only preferred, so a default patience does not apply. */
    if (level && !notes->patient)
        rules->patience = 0;
    if (level)
        rules->preferred = level;
    else
        findings_warn(findings,
                      KUEUE_PREFIX "podset-preferred-topology has no effect: \"%.100s\" is the "
                                   "label of no level of the topology",
                      notes->preferred);
}
