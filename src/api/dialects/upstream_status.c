#include "api/dialects/upstream_status.h"

#include <string.h>

#include "api/gangs/status.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/timestamp.h"

/* Kubernetes 1.37 renamed it. */
static const char *condition_type(const struct record *record)
{
    return text_compare(record->served, "v1alpha2") == 0 ? "PodGroupScheduled"
                                                         : "PodGroupInitiallyScheduled";
}

void upstream_status_read(const struct reading *reading, struct group_status *status)
{
    struct fields *fields = reading->fields;
    const char *type = condition_type(reading->record);
    const struct json *condition = reading_condition(reading, type);

    *status = (struct group_status){
        .phase = "",
        .condition = reading_is(reading, type) ? type : "",
        .reason = reading_copy(reading, value_text(fields, json_get(condition, "reason"))),
        .message = reading_copy(reading, value_text(fields, json_get(condition, "message"))),
        .since = field_time(fields, condition, "lastTransitionTime", 0),
    };
}

static void write_condition(struct json_writer *json, const struct group_record *group, bool placed,
                            const char *message, int64_t since)
{
    struct buffer time = {0};

    timestamp_write(&time, since);
    json_open_object(json, NULL);
    json_write_string(json, "type", condition_type(&group->record));
    json_write_string(json, "status", placed ? "True" : "False");
    json_write_string(json, "reason", placed ? "Scheduled" : "Unschedulable");
    json_write_string(json, "message", message);
    json_write_string(json, "lastTransitionTime", buffer_text(&time));
    json_close_object(json);
    buffer_free(&time);
}

bool upstream_status_patch(struct arena *arena, const struct group_record *group,
                           const struct standing *standing, struct patch *patch)
{
    const struct group_status *status = &group->status;
    bool placed = standing->placed;
    const char *message = !placed && standing->message ? standing->message : "";
    bool is_news = placed || (standing->reason != REASON_NONE &&
                              (!*status->reason || strcmp(message, status->message) != 0));
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (*status->condition || !is_news)
        return false;
    patch_open(&json, &group->record);
    json_close_object(&json);
    json_open_object(&json, "status");
    json_open_array(&json, "conditions");
    write_condition(&json, group, placed, message,
                    placed || !status->since ? standing->now : status->since);
    json_close_array(&json);
    json_close_object(&json);
    patch_close(arena, &json, &group->record, patch);
    patch->subresource = "status";
    patch->strategic = true;
    return true;
}
