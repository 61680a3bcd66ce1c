/* The PodGroup of the Coscheduling plugin, which pods join by a label. It has had two API groups,
 * each with its own label. */
#include <limits.h>

#include "api/dialects/dialect.h"
#include "api/gangs/status.h"
#include "api/pods/requests.h"
#include "api/take_over.h"

static bool read_group(const struct reading *reading)
{
    static const char *const known[] = {"minMember", "minResources", "scheduleTimeoutSeconds",
                                        NULL};
    struct fields *fields = reading->fields;
    bool is_old = reading->record->kind->id == KIND_OLD_COSCHEDULING_GROUP;
    struct group_record *group =
        group_record_read(reading, is_old ? &old_coscheduling_dialect : &coscheduling_dialect);
    struct declaration *declaration = &group->declaration;
    struct parts parts = parts_in(reading, reading->record->arena);

    declaration->minimum = field_int(fields, reading->spec, "minMember", 0, INT_MAX, 1);
    declaration->min_resources =
        amounts_read(&parts, field_object(fields, reading->spec, "minResources"));
    if (field_int(fields, reading->spec, "scheduleTimeoutSeconds", 0, INT_MAX, 0) > 0)
        findings_warn(&declaration->findings,
                      "spec.scheduleTimeoutSeconds has no effect: no pod holds room while it waits "
                      "for the others");
    group_record_check_spec(reading, known);
    group_status_read(reading, &group->status);
    return true;
}

const struct record_type coscheduling_group_type = {
    .size = sizeof(struct group_record),
    .read = read_group,
    .derive = group_record_touch,
    .forget = group_record_touch,
};

static void describe(const struct gang *gang, const struct standing *standing,
                     struct group_status *status)
{
    int minimum = gang->facts.minimum;
    int finished = status->succeeded + status->failed;
    bool all_finished = (size_t)finished == gang->pods.count;

    (void)standing;
    if (status->succeeded >= minimum)
        status->phase = "Finished";
    else if (status->running + status->succeeded >= minimum)
        status->phase = "Running";
    else if (finished >= minimum && all_finished)
        status->phase = "Failed";
    else
        status->phase = gang->pods.count >= (size_t)minimum ? "Scheduling" : "Pending";
}

const struct dialect coscheduling_dialect = {
    .prefix = "coscheduling",
    .object = "Coscheduling PodGroup",
    .label = "scheduling.x-k8s.io/pod-group",
    .kind = KIND_COSCHEDULING_GROUP,
    .system = TAKE_OVER_COSCHEDULING,
    .status_subresource = "status",
    .declare = group_record_declare,
    .describe = describe,
};

const struct dialect old_coscheduling_dialect = {
    .prefix = "coscheduling-sigs",
    .object = "scheduling.sigs.k8s.io PodGroup",
    .label = "pod-group.scheduling.sigs.k8s.io",
    .kind = KIND_OLD_COSCHEDULING_GROUP,
    .system = TAKE_OVER_COSCHEDULING,
    .declare = group_record_declare,
    .describe = describe,
};
