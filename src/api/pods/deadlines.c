#include "api/pods/deadlines.h"

#include <limits.h>

#include "api/gangs/groups.h"
#include "api/jobs/jobs.h"
#include "api/pods/pods.h"
#include "base/json.h"
#include "base/number.h"
#include "base/timestamp.h"

struct deadline deadline_read(const struct reading *reading, int64_t since)
{
    static const char key[] = "activeDeadlineSeconds";
    int64_t seconds = 0;

    /* A Job may give any number, and people write a huge one for "never". */
    if (json_int(json_get(reading->spec, key), &seconds) && seconds > INT_MAX)
        return (struct deadline){0};

    int64_t after = field_int(reading->fields, reading->spec, key, 0, INT_MAX, 0) * SECOND;

    return (struct deadline){after, after && since ? since + after : 0};
}

struct deadline deadline_of_pod(const struct store *store, const struct pod_record *pod)
{
    struct deadline of_job = job_deadline(store, pod);

    return (struct deadline){
        .after = time_earlier(pod->spec.deadline.after, of_job.after),
        .at = time_earlier(pod->spec.deadline.at, of_job.at),
    };
}

void deadlines_apply(const struct group *group, struct gang_timing *timing)
{
    int64_t longest = 0;
    int64_t latest = 0;

    for (size_t i = 0; i < group->members.count && longest != TIME_NEVER; i++) {
        const struct pod_record *pod = group->members.items[i];

        if (pod_record_is_finished(pod))
            continue;

        int64_t after = deadline_of_pod(group->store, pod).after;
        /* A pod's own says nothing of the pod that may replace it. */
        int64_t at = job_deadline(group->store, pod).at;

        longest = max64(longest, after ? after : TIME_NEVER);
        latest = max64(latest, at ? at : TIME_NEVER);
    }
    timing->run_limit = longest == TIME_NEVER ? 0 : longest;
    timing->deadline = latest == TIME_NEVER ? 0 : latest;
}
