/* Values, and the device as one. */
#include <string.h>

#include "model/cel/tree.h"

static const struct value absent = {.type = VALUE_ABSENT, .optional = true};

struct value value_bool(bool truth)
{
    return (struct value){.type = VALUE_BOOL, .number = truth};
}

const char *value_describe(struct value value)
{
    static const char *const names[] = {
        [VALUE_ERROR] = "an error",  [VALUE_BOOL] = "a bool",       [VALUE_INT] = "an int",
        [VALUE_STRING] = "a string", [VALUE_VERSION] = "a version", [VALUE_QUANTITY] = "a quantity",
        [VALUE_LIST] = "a list",     [VALUE_DEVICE] = "the device", [VALUE_DOMAINS] = "a map",
        [VALUE_DOMAIN] = "a map",
    };

    return value.optional ? "an optional" : names[value.type];
}

static struct value field_of_device(const struct device *device, const char *name)
{
    if (strcmp(name, "driver") == 0)
        return (struct value){.type = VALUE_STRING, .text = device->driver};
    if (strcmp(name, "attributes") == 0)
        return (struct value){.type = VALUE_DOMAINS, .traits = &device->attributes};
    if (strcmp(name, "capacity") == 0)
        return (struct value){.type = VALUE_DOMAINS, .traits = &device->capacity};
    /* No device that allows them is offered. */
    return strcmp(name, "allowMultipleAllocations") == 0 ? value_bool(false) : absent;
}

static struct value trait_in(struct value domain, const char *name)
{
    static const enum value_type types[] = {
        [TRAIT_BOOL] = VALUE_BOOL,         [TRAIT_INT] = VALUE_INT,
        [TRAIT_STRING] = VALUE_STRING,     [TRAIT_VERSION] = VALUE_VERSION,
        [TRAIT_QUANTITY] = VALUE_QUANTITY,
    };
    size_t length = strlen(domain.text);

    for (size_t i = 0; i < domain.traits->count; i++) {
        const struct trait *trait = &domain.traits->items[i];

        if (strncmp(trait->key, domain.text, length) == 0 && trait->key[length] == '/' &&
            strcmp(trait->key + length + 1, name) == 0)
            return (struct value){
                .type = types[trait->type], .number = trait->number, .text = trait->text};
    }
    return absent;
}

struct value value_look_up(struct run *run, struct value container, struct value key)
{
    bool is_name = key.type == VALUE_STRING && !key.optional;

    if (container.type == VALUE_ABSENT)
        return absent;
    if (container.type == VALUE_LIST && key.type == VALUE_INT && !key.optional)
        return key.number >= 0 && key.number < container.number ? container.items[key.number]
                                                                : absent;
    if (container.type == VALUE_DEVICE && is_name)
        return field_of_device(run->device, key.text);
    /* A domain that the device lacks is empty, not absent. */
    if (container.type == VALUE_DOMAINS && is_name)
        return (struct value){.type = VALUE_DOMAIN, .text = key.text, .traits = container.traits};
    if (container.type == VALUE_DOMAIN && is_name)
        return trait_in(container, key.text);
    return run_fail(run, "%s cannot be looked up in %s", value_describe(key),
                    value_describe(container));
}
