/* What the readers of all kinds share. */
#include <string.h>

#include "api/record.h"
#include "base/arena.h"
#include "base/intern.h"
#include "base/json.h"

struct reading reading_of(const struct reading *outer, const struct json *object)
{
    struct reading reading = *outer;

    reading.object = object;
    reading.metadata = field_object(reading.fields, object, "metadata");
    reading.labels = field_object(reading.fields, reading.metadata, "labels");
    reading.annotations = field_object(reading.fields, reading.metadata, "annotations");
    reading.spec = field_object(reading.fields, object, "spec");
    reading.status = field_object(reading.fields, object, "status");
    return reading;
}

const char *reading_copy(const struct reading *reading, const char *text)
{
    return arena_strdup(reading->record->arena, text);
}

const char *reading_intern(const struct reading *reading, const char *text)
{
    return intern(reading->store->strings, reading->record->arena, text);
}

struct controller reading_controller(const struct reading *reading)
{
    struct fields *fields = reading->fields;
    const struct json *owners = field_objects(fields, reading->metadata, "ownerReferences");

    for (const struct json *owner = json_first(owners); owner; owner = json_next(owner)) {
        if (!field_bool(fields, owner, "controller"))
            continue;
        return (struct controller){
            .api_version = reading_intern(reading, field_needed(fields, owner, "apiVersion")),
            .kind = reading_intern(reading, field_needed(fields, owner, "kind")),
            .name = reading_copy(reading, field_needed(fields, owner, "name")),
            .uid = reading_copy(reading, value_text(fields, json_get(owner, "uid"))),
        };
    }
    return (struct controller){0};
}

const struct json *reading_condition(const struct reading *reading, const char *type)
{
    const struct json *conditions = field_objects(reading->fields, reading->status, "conditions");

    for (const struct json *one = json_first(conditions); one; one = json_next(one)) {
        if (strcmp(value_text(reading->fields, json_get(one, "type")), type) == 0)
            return one;
    }
    return NULL;
}

bool reading_is(const struct reading *reading, const char *type)
{
    const struct json *status = json_get(reading_condition(reading, type), "status");

    return json_is_true(status) || strcmp(value_text(reading->fields, status), "True") == 0;
}

bool reading_is_typed(const struct reading *reading)
{
    return reading->store->mode == STORE_PLAN && !*reading->record->version;
}
