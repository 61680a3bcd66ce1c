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

bool traits_agree(const struct trait *a, const struct trait *b)
{
    return a && b && a->type == b->type && a->text == b->text;
}

bool devices_agree(const struct device *a, const struct device *b, const char *key)
{
    return traits_agree(traits_get(&a->attributes, key), traits_get(&b->attributes, key));
}

const char *device_name_in(const char *id)
{
    return strrchr(id, '/') + 1;
}
