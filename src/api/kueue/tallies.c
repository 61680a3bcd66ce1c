#include "api/kueue/tallies.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/number.h"

/* No sum of so much overflows, so that each can be taken back exactly. */
#define GRANT_MAX (INT64_MAX >> 12)

/* It goes with the last of its Workloads. */
struct tally {
    struct tally_counts counts;
    struct map uses; /* From "FLAVOR/RESOURCE" to a struct tally_use. */
};

static void *find(const struct map *map, const char *first, const char *second)
{
    struct buffer key = {0};

    record_write_key(&key, first, second);

    void *found = map_get(map, buffer_text(&key));

    buffer_free(&key);
    return found;
}

/* Replaces an entry, and with NULL removes it. Returns `value`. */
static void *set(struct map *map, const char *first, const char *second, void *value)
{
    struct buffer key = {0};

    record_write_key(&key, first, second);
    free(value ? map_put(map, buffer_text(&key), value) : map_remove(map, buffer_text(&key)));
    buffer_free(&key);
    return value;
}

static void add_grant(struct tally *tally, const struct grant *grant, int sign, bool admitted)
{
    struct tally_use *use = find(&tally->uses, grant->flavor, grant->resource);
    int64_t amount = sign * min64(grant->amount, GRANT_MAX);

    if (!use)
        use = set(&tally->uses, grant->flavor, grant->resource, xcalloc(1, sizeof(*use)));
    use->reserved = add_saturating(use->reserved, amount);
    use->admitted = add_saturating(use->admitted, admitted ? amount : 0);
}

static void add(struct map *tallies, const char *namespace, const char *name,
                const struct workload_record *workload, int sign)
{
    struct tally *tally = find(tallies, namespace, name);

    if (!tally)
        tally = set(tallies, namespace, name, xcalloc(1, sizeof(*tally)));
    tally->counts.pending += workload->cluster_queue ? 0 : sign;
    tally->counts.reserving += workload->cluster_queue ? sign : 0;
    tally->counts.admitted += workload->admitted ? sign : 0;
    for (size_t i = 0; workload->cluster_queue && i < workload->grant_count; i++)
        add_grant(tally, &workload->grants[i], sign, workload->admitted);
    if (tally->counts.pending || tally->counts.reserving)
        return;
    map_clear(&tally->uses, free);
    set(tallies, namespace, name, NULL);
}

void tallies_count(struct store *store, struct workload_record *workload, bool counted)
{
    struct map *tallies = &store->kueue.tallies;
    int sign = counted ? 1 : -1;

    if (workload->tallied == counted || workload->finished ||
        (!workload->active && !workload->cluster_queue))
        return;
    workload->tallied = counted;
    add(tallies, workload->kueue.record.namespace, workload->queue, workload, sign);
    if (workload->cluster_queue)
        add(tallies, NULL, workload->cluster_queue, workload, sign);
}

struct tally_counts tallies_counts(const struct store *store, const struct record *queue)
{
    const struct tally *tally = find(&store->kueue.tallies, queue->namespace, queue->name);
    struct tally_counts counts = tally ? tally->counts : (struct tally_counts){0};
    const struct tie *tie = tie_first(store, queue->kind->id, queue->namespace, queue->name);

    for (; tie; tie = tie->next) {
        if (!tie->record->retired && tie->record->kind->id == KIND_LOCAL_QUEUE)
            counts.pending += tallies_counts(store, tie->record).pending;
    }
    return counts;
}

struct tally_use tallies_use(const struct store *store, const struct record *queue,
                             const struct quota *quota)
{
    const struct tally *tally = find(&store->kueue.tallies, queue->namespace, queue->name);
    const struct tally_use *use = tally ? find(&tally->uses, quota->flavor, quota->resource) : NULL;

    return use ? *use : (struct tally_use){0};
}
