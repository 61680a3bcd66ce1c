#include "api/gangs/guess.h"

#include <string.h>

#include "api/pods/requests.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "model/cluster.h"

/* Volcano's controller sums a job as a ResourceQuota would, which names a resource several ways. */
static bool is_request(const char *resource)
{
    static const char *const prefixes[] = {"requests.", "limits.", "count/"};

    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
        if (strncmp(resource, prefixes[i], strlen(prefixes[i])) == 0)
            return false;
    }
    return strcmp(resource, RESOURCE_PODS) != 0;
}

static struct amounts requests_among(struct arena *arena, const struct amounts *sum)
{
    struct amount *items = arena_alloc(arena, sum->count, sizeof(*items));
    size_t count = 0;

    for (size_t i = 0; i < sum->count; i++) {
        if (is_request(sum->items[i].resource))
            items[count++] = sum->items[i];
    }
    return (struct amounts){items, count};
}

/* Clouds taint GPU nodes with the resource's name, and admission has pods that ask for it tolerate
 * that. */
static const struct node_rules *rules_for(const struct reading *reading, struct arena *owner,
                                          const char *accelerator)
{
    struct parts parts = parts_in(reading, arena_create());
    struct toleration toleration = {.key = parts_intern(&parts, accelerator),
                                    .match = MATCH_EXISTS,
                                    .value = parts_intern(&parts, "")};
    struct node_rules rules = {
        .tolerations = arena_copy(parts.arena, &toleration, 1, sizeof(toleration)),
        .toleration_count = accelerator ? 1 : 0,
    };

    return node_rules_intern(&reading->store->cluster->shapes, owner, parts.arena, &rules);
}

/* Returns the shape of one of `count` members, which has one accelerator more if it is `larger`. */
static const struct shape *share_of(const struct reading *reading, const struct amounts *sum,
                                    int count, bool larger)
{
    struct parts parts = parts_in(reading, arena_create());
    const char *accelerator = requests_accelerator(sum);
    struct amount *items = arena_alloc(parts.arena, sum->count, sizeof(*items));
    struct amount itself = {parts_intern(&parts, RESOURCE_PODS), 1};
    struct amounts share = {.items = items};

    for (const struct amount *one = sum->items; one < sum->items + sum->count; one++) {
        int64_t value = one->value / count + (larger && one->resource == accelerator);

        if (value > 0)
            items[share.count++] = (struct amount){parts_intern(&parts, one->resource), value};
    }

    struct shape shape = {.requests = amounts_add(&parts, &share, &(struct amounts){&itself, 1})};

    shape.accelerator = requests_accelerator(&shape.requests);
    shape.rules = rules_for(reading, parts.arena, shape.accelerator);
    return shape_intern(&reading->store->cluster->shapes, reading->record->arena, parts.arena,
                        &shape);
}

struct gang_outline outline_guess(const struct reading *reading, const struct amounts *sum,
                                  int count)
{
    struct amounts requests = requests_among(reading->fields->scratch, sum);

    if (requests.count == 0 || count > GANG_SIZE_MAX)
        return (struct gang_outline){0};

    int larger = (int)(amounts_get(&requests, requests_accelerator(&requests)) % count);
    struct member_set *sets = arena_alloc(reading->record->arena, 2, sizeof(*sets));

    sets[0].shape = share_of(reading, &requests, count, false);
    sets[0].count = count - larger;
    if (larger) {
        sets[1].shape = share_of(reading, &requests, count, true);
        sets[1].count = larger;
    }
    return (struct gang_outline){.sets = sets, .set_count = larger ? 2 : 1, .guessed = true};
}
