#include "report/dossier.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "model/cluster.h"
#include "model/ledger.h"
#include "report/phrases.h"
#include "report/span.h"

static struct list list_in(struct arena *arena, size_t capacity)
{
    return (struct list){.items = arena_alloc(arena, capacity, sizeof(void *))};
}

static void add_members(struct dossier *dossier, struct map *known, struct member_set set)
{
    const char *requests = phrase_requests(dossier->arena, &set.shape->requests);
    const char *key = arena_printf(dossier->arena, "%s %s", set.role ? set.role : "", requests);
    struct member_kind *kind = map_get(known, key);

    if (!kind) {
        kind = arena_alloc(dossier->arena, 1, sizeof(*kind));
        *kind = (struct member_kind){.role = set.role, .requests = requests};
        map_put(known, key, kind);
        dossier->kinds.items[dossier->kinds.count++] = kind;
    }
    kind->count += set.count;
}

static void list_members(struct dossier *dossier)
{
    const struct gang *gang = dossier->entry.gang;
    const struct gang_outline *outline = &gang->facts.outline;
    struct list pods = {
        .items = arena_copy(dossier->arena, gang->pods.items, gang->pods.count, sizeof(void *)),
        .count = gang->pods.count,
    };
    struct map known = {0};

    dossier->kinds = list_in(dossier->arena, pods.count + outline->set_count);
    dossier->placed = list_in(dossier->arena, pods.count);
    list_sort(&pods, pod_compare_rank);
    for (size_t i = 0; i < pods.count; i++) {
        struct pod *pod = pods.items[i];

        if (!pod_is_active(pod) && !pod_is_unbound(pod))
            continue;
        add_members(
            dossier, &known,
            (struct member_set){.role = pod->facts.role, .shape = pod->facts.shape, .count = 1});
        if (pod->node || pod->hold)
            dossier->placed.items[dossier->placed.count++] = pod;
    }
    for (size_t i = 0, had = dossier->kinds.count; had == 0 && i < outline->set_count; i++)
        add_members(dossier, &known, outline->sets[i]);
    map_clear(&known, NULL);
}

static void list_ahead(struct dossier *dossier)
{
    const struct roll *roll = dossier->roll;

    dossier->ahead = list_in(dossier->arena, roll->entry_count);
    for (struct roll_entry *other = roll->entries; other < roll->entries + roll->entry_count;
         other++) {
        if (other->expected.place && other->expected.place < dossier->entry.expected.place)
            dossier->ahead.items[dossier->ahead.count++] = other;
    }
}

static void list_queues(struct dossier *dossier)
{
    const struct roll *roll = dossier->roll;
    const struct queue_view *queue = roll_find_queue(roll, roll_entry_queue_key(&dossier->entry));

    dossier->queues = arena_alloc(dossier->arena, roll->queue_count, sizeof(*dossier->queues));
    while (queue && dossier->queue_count < roll->queue_count) {
        dossier->queues[dossier->queue_count++] = *queue;
        queue = roll_find_queue(roll, queue->parent);
    }
}

static void look_into_wait(struct dossier *dossier)
{
    struct engine *engine = dossier->roll->engine;
    const struct roll_entry *entry = &dossier->entry;
    struct reservation held = engine_reservation(engine);

    dossier->inquiry = engine_inquire(engine, entry->gang, dossier->arena);
    if (entry->said.reason == REASON_NEVER_FITS)
        dossier->inquiry.occupant_count = 0;
    if (held.gang == entry->gang || (held.gang && entry->expected.place > 0))
        dossier->held = held;
    list_ahead(dossier);
}

struct dossier dossier_make(struct arena *arena, const struct roll *roll,
                            const struct roll_entry *entry)
{
    struct dossier dossier = {.arena = arena, .roll = roll, .entry = *entry};
    struct buffer crossing = {0};

    list_members(&dossier);
    if (!roll->engine)
        return dossier;
    list_queues(&dossier);
    if (roll_entry_waits(entry))
        look_into_wait(&dossier);
    if (span_write_crossing(&crossing, roll->cluster, entry->gang)) {
        dossier.crossing = buffer_finish(&crossing, arena);
        dossier.why_crossed = engine_why_crossed(roll->engine, entry->gang, arena);
    }
    return dossier;
}

const char *dossier_node_of(const struct pod *pod)
{
    return pod->node ? pod->node->name : pod->hold->node->name;
}
