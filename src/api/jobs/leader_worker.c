/* The LeaderWorkerSet: equal groups of a leader and its workers, each of which is a gang. */
#include <limits.h>

#include "api/jobs/parts.h"
#include "base/json.h"
#include "base/text.h"

#define EXCLUSIVE "leaderworkerset.sigs.k8s.io/exclusive-topology"
#define SUBGROUP_EXCLUSIVE "leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology"

static int count_groups(struct fields *fields, const struct json *spec)
{
    return field_int(fields, spec, "replicas", 0, INT_MAX, 1);
}

/* Returns the set that has the workers. Kueue has a leader without a template in it too. */
static struct found_set *add_sets(struct set_search *search)
{
    static const char at[] = "/spec/leaderWorkerTemplate";
    struct fields *fields = search->fields;
    const struct json *group = field_object(fields, search->spec, "leaderWorkerTemplate");
    bool is_uniform = !json_get(group, "leaderTemplate");
    int size = field_int(fields, group, "size", 1, INT_MAX, 1);

    if (is_uniform && json_get(json_at(search->object, "metadata.labels"), LABEL_KUEUE_QUEUE))
        return set_search_add(search, POD_SET_MAIN, size, group, at, "workerTemplate");
    set_search_add(search, "leader", 1, group, at,
                   is_uniform ? "workerTemplate" : "leaderTemplate");

    struct found_set *workers =
        set_search_add(search, "worker", size - 1, group, at, "workerTemplate");

    workers->plan.first_index = 1;
    return workers;
}

void leader_worker_find_sets(struct set_search *search)
{
    static const char *const policies[] = {"LeaderCreated", "LeaderReady", NULL};
    struct fields *fields = search->fields;
    const char *exclusive =
        field_text(fields, json_at(search->object, "metadata.annotations"), EXCLUSIVE);
    struct found_set *workers = add_sets(search);

    search->sets->plan.unnumbered = true;
    /* For a domain of their own, workers are made only once their leader has a node. */
    if (field_word(fields, search->spec, "startupPolicy", policies, 0) || exclusive)
        workers->plan.early = workers == search->sets ? 1 : 0;
    for (struct found_set *set = search->sets; set < search->sets + search->count; set++) {
        set->plan.suffix = "";
        set->exclusive = exclusive;
        set->copies = count_groups(fields, search->spec);
    }
}

void leader_worker_read(const struct reading *reading, struct job_record *job)
{
    const struct json *claims = json_at(reading->spec, "leaderWorkerTemplate.volumeClaimTemplates");

    job->groups = count_groups(reading->fields, reading->spec);
    job->ignores_disruptions = true;
    if (reading->store->mode != STORE_PLAN)
        return;
    if (json_first(claims))
        findings_warn(&job->group.declaration.findings,
                      "the claims of spec.leaderWorkerTemplate.volumeClaimTemplates are left out "
                      "of the plan");
    if (json_get(reading->annotations, SUBGROUP_EXCLUSIVE))
        findings_warn(&job->group.declaration.findings,
                      SUBGROUP_EXCLUSIVE " is left out of the plan; in a cluster its operator "
                                         "turns it into affinity, which is honoured");
}

const char *leader_worker_role(const struct pod_spec *spec)
{
    if (text_compare(spec->kueue.role_hash, POD_SET_MAIN) == 0)
        return POD_SET_MAIN;
    return spec->rank.pod_index == 0 ? "leader" : "worker";
}
