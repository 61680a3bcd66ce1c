/* Gangs that no object declares: pods that share a label, and a pod on its own. */
#include "api/gangs/groups.h"
#include "api/pods/pods.h"

static bool declare_labelled(const struct group *group, struct declaration *declaration)
{
    (void)group;
    declaration->sizing = SIZED_BY_NOTE;
    return true;
}

const struct dialect labelled_dialect = {
    .prefix = "label",
    .label = NOTE_PREFIX "gang",
    .size_key = NOTE_PREFIX "min-members",
    .declare = declare_labelled,
};

const struct dialect kueue_pods_dialect = {
    .prefix = "kueue-pods",
    .label = "kueue.x-k8s.io/pod-group-name",
    .size_key = "kueue.x-k8s.io/pod-group-total-count",
    .declare = declare_labelled,
};

static bool declare_single(const struct group *group, struct declaration *declaration)
{
    static const struct finding scattered = {
        .text = "the pods of its Job start one by one, since its template does not have "
                "schedulerName: muster",
    };

    if (group->members.count == 0)
        return false;

    const struct pod_record *pod = group->members.items[0];

    declaration->uid = pod->record.uid;
    declaration->sizing = SIZED_ALONE;
    declaration->minimum = 1;
    declaration->closed = !pod_record_is_live(pod);
    if (pod->spec.link.dialect == &upstream_dialect)
        upstream_declare_alone(group->store, pod, declaration);
    else if (pod->expanded && pod->spec.job.kind)
        declaration->findings.warnings = &scattered;
    return true;
}

const struct dialect single_dialect = {.prefix = "pod", .declare = declare_single};
