#include "model/devices/device.h"

#include <string.h>

const struct trait *traits_get(const struct traits *traits, const char *key)
{
    for (size_t i = 0; i < traits->count; i++) {
        if (traits->items[i].key == key)
            return &traits->items[i];
    }
    return NULL;
}

bool devices_agree(const struct device *a, const struct device *b, const char *key)
{
    const struct trait *first = traits_get(&a->attributes, key);
    const struct trait *second = traits_get(&b->attributes, key);

    return first && second && first->type == second->type && first->text == second->text;
}

const char *device_name_in(const char *id)
{
    return strrchr(id, '/') + 1;
}
