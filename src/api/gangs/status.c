#include "api/gangs/status.h"

#include <string.h>

#include "api/gangs/groups.h"
#include "api/pods/pods.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/timestamp.h"

/* Returns the record of the gang's group object, or NULL if that is gone or on its way out. */
static const struct group_record *object_of(const struct gang *gang)
{
    const struct group *group = gang->record;

    if (!group || !group->object || group->object->gone_by)
        return NULL;
    return (const struct group_record *)group->object;
}

const struct group_record *status_object_of(const struct gang *gang)
{
    const struct group_record *object = object_of(gang);

    return object && object->dialect->status_holder ? object->dialect->status_holder(gang->record)
                                                    : object;
}

void patch_open(struct json_writer *json, const struct record *record)
{
    json_open_object(json, NULL);
    json_open_object(json, "metadata");
    if (*record->uid)
        json_write_string(json, "uid", record->uid);
}

void patch_close(struct arena *arena, struct json_writer *json, const struct record *record,
                 struct patch *patch)
{
    json_close_object(json);
    *patch = (struct patch){.object = record_ref(record), .body = buffer_finish(json->out, arena)};
}

static void write_time(struct json_writer *json, const char *key, int64_t time)
{
    struct buffer text = {0};

    timestamp_write(&text, time);
    json_write_string(json, key, buffer_text(&text));
    buffer_free(&text);
}

/* While the real system is alive, the status of every PodGroup is its to write. */
static bool writes_status(const struct group *group)
{
    unsigned system = group->link.dialect->system;

    return (group->store->take_over & system) ||
           (group->served && !store_rival_pod(group->store, system));
}

static struct group_status wanted_status(const struct gang *gang, const struct group_record *object,
                                         const struct standing *standing)
{
    struct group_status status = {.condition = "", .reason = "", .message = ""};

    for (size_t i = 0; i < gang->pods.count; i++) {
        enum pod_phase phase = ((const struct pod *)gang->pods.items[i])->facts.phase;

        status.running += phase == POD_RUNNING;
        status.succeeded += phase == POD_SUCCEEDED;
        status.failed += phase == POD_FAILED;
    }
    object->dialect->describe(gang, standing, &status);
    status.since = object->status.since && strcmp(status.condition, object->status.condition) == 0
                       ? object->status.since
                       : standing->now;
    return status;
}

static bool says_the_same(const struct group_status *a, const struct group_status *b)
{
    return strcmp(a->phase, b->phase) == 0 && a->running == b->running &&
           a->succeeded == b->succeeded && a->failed == b->failed &&
           (!*a->condition ||
            (strcmp(a->condition, b->condition) == 0 && strcmp(a->reason, b->reason) == 0 &&
             strcmp(a->message, b->message) == 0));
}

static void write_status(struct json_writer *json, const struct group_status *status)
{
    json_open_object(json, "status");
    json_write_string(json, "phase", status->phase);
    json_write_int(json, "running", status->running);
    json_write_int(json, "succeeded", status->succeeded);
    json_write_int(json, "failed", status->failed);
    if (*status->condition) {
        json_open_array(json, "conditions");
        json_open_object(json, NULL);
        json_write_string(json, "type", status->condition);
        json_write_string(json, "status", "True");
        json_write_string(json, "reason", status->reason);
        json_write_string(json, "message", status->message);
        write_time(json, "lastTransitionTime", status->since);
        json_close_object(json);
        json_close_array(json);
    }
    json_close_object(json);
}

static bool has_unfinished_pod(const struct gang *gang)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        if (!pod_is_finished(gang->pods.items[i]))
            return true;
    }
    return false;
}

bool status_patch_group(struct arena *arena, const struct gang *gang,
                        const struct standing *standing, struct patch *patch)
{
    static const char *const last_phases[] = {"Completed", "Finished", "Failed", NULL};
    const struct group_record *object = status_object_of(gang);

    if (object && object->dialect->patch_status)
        return object->dialect->patch_status(arena, object, standing, patch);
    if (!object || !object->dialect->describe || !writes_status(gang->record))
        return false;
    /* Deleting the pods of a group that has ended does not bring it back. */
    if (word_index(object->status.phase, last_phases) >= 0 && !has_unfinished_pod(gang))
        return false;

    struct group_status status = wanted_status(gang, object, standing);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (says_the_same(&status, &object->status))
        return false;
    patch_open(&json, &object->record);
    json_close_object(&json);
    write_status(&json, &status);
    patch_close(arena, &json, &object->record, patch);
    patch->subresource = object->dialect->status_subresource;
    return true;
}

bool status_patch_placement(struct arena *arena, const struct gang *gang,
                            const struct standing *standing, struct patch *patch)
{
    const struct group_record *object = object_of(gang);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    /* An object that has several gangs has no one placement. */
    if (!object || !standing->placement || object->dialect->names_parts ||
        (object->placement && strcmp(object->placement, standing->placement) == 0))
        return false;
    patch_open(&json, &object->record);
    json_open_object(&json, "annotations");
    json_write_string(&json, ANNOTATION_PLACEMENT, standing->placement);
    json_close_object(&json);
    json_close_object(&json);
    patch_close(arena, &json, &object->record, patch);
    return true;
}

static void write_waiting(struct json_writer *json, const struct pod_record *record,
                          const char *reason, const char *message, int64_t now)
{
    json_open_object(json, "status");
    json_open_array(json, "conditions");
    json_open_object(json, NULL);
    json_write_string(json, "type", "PodScheduled");
    json_write_string(json, "status", "False");
    json_write_string(json, "reason", reason);
    json_write_string(json, "message", message);
    if (!record->waiting_reason)
        write_time(json, "lastTransitionTime", now);
    json_close_object(json);
    json_close_array(json);
    json_close_object(json);
}

/* Where the condition's reason has to be Unschedulable, Muster's own begins the message. */
static const char *pod_message(struct arena *arena, enum reason cause, const char *message)
{
    return reason_wants_nodes(cause) ? arena_printf(arena, "%s: %s", reason_name(cause), message)
                                     : message;
}

static const char *pod_reason(enum reason cause)
{
    if (cause == REASON_NONE)
        return "Preempting";
    return reason_wants_nodes(cause) ? "Unschedulable" : reason_name(cause);
}

bool status_patch_pod(struct arena *arena, const struct pod *pod, const struct standing *standing,
                      struct patch *patch)
{
    const struct pod_record *record = pod->record;
    const struct obstacle *own = &pod->facts.obstacle;
    /* More nodes would not help a pod that has an obstacle of its own. */
    enum reason cause = own->reason ? own->reason : standing->reason;
    const char *given = own->reason ? own->message : standing->message;
    const char *reason = pod_reason(cause);
    const char *message = pod_message(arena, cause, given ? given : "");
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (cause == REASON_NONE && !standing->preempts)
        return false;
    /* The API server keeps the condition of a pod with gates. */
    if (record->node || !pod_record_is_live(record) || record->spec.gate)
        return false;
    if (record->waiting_reason && strcmp(record->waiting_reason, reason) == 0 &&
        strcmp(record->waiting_message, message) == 0)
        return false;
    patch_open(&json, &record->record);
    if (*record->record.version)
        json_write_string(&json, "resourceVersion", record->record.version);
    json_close_object(&json);
    write_waiting(&json, record, reason, message, standing->now);
    patch_close(arena, &json, &record->record, patch);
    patch->subresource = "status";
    patch->strategic = true;
    return true;
}
