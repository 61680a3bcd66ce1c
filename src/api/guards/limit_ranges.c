#include "api/guards/limit_ranges.h"

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"

struct limit_range {
    struct record record;
    struct amounts defaults[SIDE_COUNT];
};

/* Of two amounts, of which one may be zero. */
static int64_t first_given(int64_t a, int64_t b)
{
    return a ? a : b;
}

static void fall_back(const struct parts *parts, struct amounts *defaults, const struct json *item,
                      const char *key)
{
    struct amounts given = amounts_read(parts, field_object(parts->fields, item, key));

    *defaults = amounts_join(parts, defaults, &given, first_given);
}

/* The API server fills in a missing default from the next of these keys. In files, nobody has. */
static void read_item(const struct parts *parts, const struct json *item, struct limit_range *range)
{
    static const char *const keys[SIDE_COUNT][5] = {
        [SIDE_REQUESTS] = {"defaultRequest", "default", "max", "min"},
        [SIDE_LIMITS] = {"default", "max"},
    };

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (const char *const *key = keys[side]; *key; key++)
            fall_back(parts, &range->defaults[side], item, *key);
    }
}

static bool read_limit_range(const struct reading *reading)
{
    struct parts parts = parts_in(reading, reading->record->arena);
    const struct json *items = field_objects(parts.fields, reading->spec, "limits");

    for (const struct json *item = json_first(items); item; item = json_next(item)) {
        if (text_compare(field_needed(parts.fields, item, "type"), "Container") == 0)
            read_item(&parts, item, (struct limit_range *)reading->record);
    }
    tie_add(reading, KIND_NAMESPACE, reading->record->namespace);
    return true;
}

/* Only a plan has pods that the API server is yet to see. */
static void announce_limit_range(struct store *store)
{
    store->all_groups_stale = true;
    store->links_stale |= store->mode == STORE_PLAN;
}

const struct record_type limit_range_type = {
    .size = sizeof(struct limit_range),
    .read = read_limit_range,
    .announce = announce_limit_range,
};

struct amounts limit_range_defaults(const struct store *store, const char *namespace,
                                    enum side side)
{
    struct parts parts = {.strings = store->strings, .arena = store->scratch};
    struct amounts defaults = {0};

    for (const struct tie *tie = tie_first(store, KIND_NAMESPACE, NULL, namespace); tie;
         tie = tie->next) {
        const struct limit_range *range = (const struct limit_range *)tie->record;

        if (tie->record->kind->id == KIND_LIMIT_RANGE && !tie->record->retired)
            defaults = amounts_join(&parts, &defaults, &range->defaults[side], max64);
    }
    return defaults;
}
