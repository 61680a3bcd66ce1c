#include "api/gangs/told.h"

#include <string.h>

#include "api/gangs/groups.h"
#include "api/gangs/status.h"
#include "api/kueue/tickets.h"
#include "api/pods/pods.h"
#include "base/json.h"
#include "base/json_build.h"

/* Where the condition's reason has to be another system's word, Muster's begins the message. */
static struct obstacle read_condition(const char *reason, const char *message)
{
    for (enum reason known = REASON_NONE + 1; known < REASON_COUNT; known++) {
        const char *name = reason_name(known);
        size_t length = strlen(name);

        if (strncmp(message, name, length) == 0 && strncmp(message + length, ": ", 2) == 0)
            return (struct obstacle){known, message + length + 2};
        if (strcmp(reason, name) == 0)
            return (struct obstacle){known, message};
    }
    return (struct obstacle){REASON_NONE, message};
}

static struct obstacle told_to_pod(const struct pod *pod)
{
    const struct pod_record *record = pod->record;

    if (!pod_is_unbound(pod) || !record || !record->waiting_reason)
        return (struct obstacle){0};
    return read_condition(record->waiting_reason, record->waiting_message);
}

static struct obstacle told_to_group(const struct gang *gang)
{
    const struct group_record *object = status_object_of(gang);

    if (!object || !object->status.message || !*object->status.message)
        return (struct obstacle){0};
    if (strcmp(object->status.reason, "NotEnoughTasks") == 0)
        return (struct obstacle){REASON_WAITING_FOR_PODS, object->status.message};
    return read_condition(object->status.reason, object->status.message);
}

static struct obstacle told_to_workload(const struct group *group, struct arena *arena)
{
    const struct workload_record *workload =
        group && group->ticket ? group->ticket->workload : NULL;
    const struct json *status = workload ? json_unpack(arena, workload->kueue.status) : NULL;

    for (const struct json *one = json_first(json_get(status, "conditions")); one;
         one = json_next(one)) {
        const char *type = json_string(json_get(one, "type"));
        const char *message = json_string(json_get(one, "message"));

        if (type && message && strcmp(type, "QuotaReserved") == 0)
            return read_condition("", message);
    }
    return (struct obstacle){0};
}

/* As in the engine, the first reason that applies to any pod is the gang's. */
struct obstacle told_obstacle(const struct gang *gang, struct arena *arena)
{
    struct obstacle first = told_to_workload(gang->record, arena);

    if (first.reason)
        return first;
    for (size_t i = 0; i < gang->pods.count; i++) {
        struct obstacle told = told_to_pod(gang->pods.items[i]);

        if (told.message && (!first.reason || (told.reason && told.reason < first.reason)))
            first = told;
    }
    return first.message ? first : told_to_group(gang);
}
