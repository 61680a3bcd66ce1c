/* A pod's role and rank, as the operators of training jobs mark them. */
#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "api/pods/pods.h"
#include "base/alloc.h"
#include "base/json.h"

enum mark {
    MARK_ROLE,
    MARK_JOB_INDEX,
    MARK_POD_INDEX,
    MARK_COUNT,
};

/* Each may be an annotation or a label. Of those that a pod has, the first of each sort counts. */
static const struct {
    const char *key;
    enum mark mark;
} keys[] = {
    {"volcano.sh/task-spec", MARK_ROLE},
    {"training.kubeflow.org/replica-type", MARK_ROLE},
    {"training.kubeflow.org/job-role", MARK_ROLE},
    {"jobset.sigs.k8s.io/replicatedjob-name", MARK_ROLE},
    {"ray.io/group", MARK_ROLE},
    {"ray.io/node-type", MARK_ROLE},
    {"spark-role", MARK_ROLE},
    {"jobset.sigs.k8s.io/job-index", MARK_JOB_INDEX},
    {"leaderworkerset.sigs.k8s.io/group-index", MARK_JOB_INDEX},
    {"batch.kubernetes.io/job-completion-index", MARK_POD_INDEX},
    {"training.kubeflow.org/replica-index", MARK_POD_INDEX},
    {"volcano.sh/task-index", MARK_POD_INDEX},
    {"leaderworkerset.sigs.k8s.io/worker-index", MARK_POD_INDEX},
    {"kueue.x-k8s.io/pod-group-pod-index", MARK_POD_INDEX},
    {"apps.kubernetes.io/pod-index", MARK_POD_INDEX},
};

bool role_leads(const char *role)
{
    static const char *const leaders[] = {"master", "chief",     "leader",
                                          "head",   "headgroup", "launcher"};

    for (size_t i = 0; role && i < ARRAY_LEN(leaders); i++) {
        if (strcasecmp(role, leaders[i]) == 0)
            return true;
    }
    return false;
}

static int index_in(const char *text, int otherwise)
{
    int64_t index = 0;

    return label_number(text, &index) && index >= 0 && index <= INT_MAX ? (int)index : otherwise;
}

static int trailing_number(const char *name)
{
    const char *digits = name + strlen(name);

    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    return index_in(digits, 0);
}

void rank_read(const struct reading *reading, struct pod_spec *spec)
{
    const char *found[MARK_COUNT] = {0};

    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        const char **value = &found[keys[i].mark];

        if (!*value)
            *value = field_text(reading->fields, reading->annotations, keys[i].key);
        if (!*value)
            *value = labels_find(&spec->labels, keys[i].key);
    }
    spec->role = reading_intern(reading, found[MARK_ROLE]);
    spec->rank = (struct rank){
        .leads = role_leads(spec->role),
        .job_index = index_in(found[MARK_JOB_INDEX], 0),
        .pod_index = index_in(found[MARK_POD_INDEX], trailing_number(reading->record->name)),
    };
}
