#include "controllers/volcano/pod_group.h"

#include <inttypes.h>
#include <string.h>

#include "api/record.h"
#include "api/volcano/spec.h"
#include "base/arena.h"
#include "base/json.h"
#include "base/json_build.h"
#include "base/number.h"
#include "controllers/controller.h"
#include "model/shape.h"

void resource_sum_add(struct resource_sum *sum, const struct amounts *requests, int count)
{
    for (size_t i = 0; i < requests->count && count > 0; i++) {
        const struct amount *amount = &requests->items[i];
        int64_t *value = map_get(&sum->values, amount->resource);

        if (!value) {
            value = arena_alloc(sum->arena, 1, sizeof(*value));
            map_put(&sum->values, amount->resource, value);
        }
        *value = add_saturating(*value, multiply_saturating(amount->value, count));
    }
}

static const char *quantity_text(struct arena *arena, const char *resource, int64_t value)
{
    enum {
        MILLIS = 1000
    };

    if (strcmp(resource, RESOURCE_CPU) != 0)
        return arena_printf(arena, "%" PRId64, value);
    return value % MILLIS ? arena_printf(arena, "%" PRId64 "m", value)
                          : arena_printf(arena, "%" PRId64, value / MILLIS);
}

const struct json *resource_sum_finish(struct resource_sum *sum)
{
    struct arena *arena = sum->arena;
    struct json *quantities = json_of_pairs(arena, NULL);

    for (struct map_entry *entry = map_first(&sum->values); entry; entry = map_next(entry)) {
        const char *resource = arena_strdup(arena, map_key(entry));
        const int64_t *value = map_value(entry);

        json_add(arena, quantities, resource,
                 json_of_text(arena, quantity_text(arena, resource, *value)));
    }
    map_clear(&sum->values, NULL);
    return quantities;
}

const struct json *pod_group_topology(struct arena *arena, const struct tier_rule *rule)
{
    if (rule->tier < 0 && !rule->name)
        return NULL;

    struct json *topology = json_of_pairs(arena, "mode", rule->soft ? "soft" : "hard",
                                          "highestTierName", rule->name, NULL);

    if (rule->tier >= 0)
        json_add(arena, topology, "highestTierAllowed", json_of_int(arena, rule->tier));
    return topology;
}

void pod_group_order_spec(struct orders *orders, const struct record *group,
                          const struct json *spec)
{
    struct arena *arena = orders->arena;
    struct json *patch = json_of_pairs(arena, NULL);

    json_append(patch, "metadata", json_of_pairs(arena, "resourceVersion", group->version, NULL));
    json_add(arena, patch, "spec", spec);
    orders_add(orders, ORDER_PATCH, record_ref(group), json_pack(arena, patch));
}
