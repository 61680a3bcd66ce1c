#include "api/volcano/member.h"

#include <limits.h>

#include "api/pods/pods.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

static void read_containers(const struct reading *reading, const char *key, bool regular,
                            struct volcano_member *member)
{
    struct fields *fields = reading->fields;
    const struct json *one = json_first(field_objects(fields, reading->status, key));

    for (; one; one = json_next(one)) {
        const struct json *end = json_at(one, "state.terminated");
        int64_t restarts = field_int(fields, one, "restartCount", 0, INT_MAX, 0);

        member->restarts = (int)min64(member->restarts + restarts, INT_MAX);
        member->ready &= !regular || json_is_true(json_get(one, "ready"));
        member->finished_at = max64(member->finished_at, field_time(fields, end, "finishedAt", 0));
        if (!member->exit_code)
            member->exit_code = field_int(fields, end, "exitCode", INT_MIN, INT_MAX, 0);
    }
}

static int64_t read_preemption(const struct reading *reading)
{
    const struct json *condition = reading_condition(reading, "DisruptionTarget");

    if (!reading_is(reading, "DisruptionTarget") ||
        text_compare(json_string(json_get(condition, "reason")), "PreemptionByScheduler") != 0)
        return 0;
    return field_time(reading->fields, condition, "lastTransitionTime", reading->record->created);
}

void volcano_member_read(const struct reading *reading, struct pod_record *pod)
{
    if (!pod_record_is_owned(pod, KIND_VOLCANO_JOB))
        return;

    struct volcano_member *member = arena_alloc(pod->record.arena, 1, sizeof(*member));
    const char *phase = json_string(json_get(reading->status, "phase"));
    int64_t version = 0;

    if (label_number(json_string(json_get(reading->annotations, ANNOTATION_JOB_VERSION)), &version))
        member->version = (int)min64(max64(version, 0), INT_MAX);
    member->dismissed = json_get(reading->annotations, ANNOTATION_DISMISSED);
    member->unknown = text_compare(phase, "Unknown") == 0;
    member->ready = pod->phase == POD_RUNNING && !member->unknown;
    member->preempted_at = read_preemption(reading);
    read_containers(reading, "containerStatuses", true, member);
    read_containers(reading, "initContainerStatuses", false, member);
    pod->volcano = member;
    tie_add(reading, KIND_VOLCANO_JOB, pod->controller.name);
    if (!pod->spec.link.dialect)
        pod->spec.link = (struct link){.dialect = &volcano_dialect, .name = pod->controller.name};
}
