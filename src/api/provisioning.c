#include "api/provisioning.h"

#include "base/arena.h"
#include "base/json.h"

static bool read_provision(const struct reading *reading)
{
    static const char *const ends[] = {"Failed", "CapacityRevoked", "BookingExpired", NULL};
    struct provision_record *provision = (struct provision_record *)reading->record;
    struct fields *fields = reading->fields;

    provision->provisioner =
        reading_copy(reading, field_text(fields, reading->labels, LABEL_PROVISIONER));
    for (const char *const *end = ends; *end && !provision->failure; end++) {
        const struct json *condition = reading_condition(reading, *end);

        if (!reading_is(reading, *end))
            continue;
        provision->failure = arena_printf(reading->record->arena, "%s: %.500s", *end,
                                          value_text(fields, json_get(condition, "message")));
        provision->failed_at =
            field_time(fields, condition, "lastTransitionTime", reading->record->created);
    }
    return provision->provisioner;
}

const struct record_type provision_type = {
    .size = sizeof(struct provision_record),
    .read = read_provision,
};
