#include "api/volcano/commands.h"

#include <string.h>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

static const char *copy_text(const struct reading *reading, const struct json *object,
                             const char *key)
{
    return reading_copy(reading, value_text(reading->fields, json_get(object, key)));
}

static bool read_command(const struct reading *reading)
{
    struct command_record *command = (struct command_record *)reading->record;
    const struct json *target = field_object(reading->fields, reading->object, "target");
    const struct kind *kind =
        kind_find(copy_text(reading, target, "apiVersion"), copy_text(reading, target, "kind"));

    if (!kind || (kind->id != KIND_VOLCANO_JOB && kind->id != KIND_VOLCANO_QUEUE))
        return false;
    command->action = copy_text(reading, reading->object, "action");
    command->reason = copy_text(reading, reading->object, "reason");
    command->message = copy_text(reading, reading->object, "message");
    command->target_kind = kind;
    command->target = copy_text(reading, target, "name");
    command->target_uid = copy_text(reading, target, "uid");
    tie_add(reading, kind->id, command->target);
    return true;
}

const struct record_type command_type = {
    .size = sizeof(struct command_record),
    .read = read_command,
};

/* Creation times are whole seconds, and within one the server's versions give the order. */
static bool is_older(const struct record *a, const struct record *b)
{
    return a->created != b->created ? a->created < b->created
                                    : text_compare(a->version, b->version) < 0;
}

const struct command_record *command_first(const struct store *store, enum kind_id kind,
                                           const char *namespace, const char *name)
{
    const struct record *first = NULL;

    for (const struct tie *tie = tie_first(store, kind, namespace, name); tie; tie = tie->next) {
        const struct record *record = tie->record;

        if (record->kind->id == KIND_VOLCANO_COMMAND && !record->retired && !record->gone_by &&
            (!first || is_older(record, first)))
            first = record;
    }
    return (const struct command_record *)first;
}
