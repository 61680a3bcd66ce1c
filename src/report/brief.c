#include "report/brief.h"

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

static void add_members(struct brief *brief, struct map *known, struct member_set set)
{
    const char *requests = phrase_requests(brief->arena, &set.shape->requests);
    const char *key = arena_printf(brief->arena, "%s %s", set.role ? set.role : "", requests);
    struct member_kind *kind = map_get(known, key);

    if (!kind) {
        kind = arena_alloc(brief->arena, 1, sizeof(*kind));
        *kind = (struct member_kind){.role = set.role, .requests = requests};
        map_put(known, key, kind);
        brief->kinds.items[brief->kinds.count++] = kind;
    }
    kind->count += set.count;
}

static void list_members(struct brief *brief)
{
    const struct gang *gang = brief->entry.gang;
    const struct gang_outline *outline = &gang->facts.outline;
    struct list pods = {
        .items = arena_copy(brief->arena, gang->pods.items, gang->pods.count, sizeof(void *)),
        .count = gang->pods.count,
    };
    struct map known = {0};

    brief->kinds = list_in(brief->arena, pods.count + outline->set_count);
    brief->placed = list_in(brief->arena, pods.count);
    list_sort(&pods, pod_compare_rank);
    for (size_t i = 0; i < pods.count; i++) {
        struct pod *pod = pods.items[i];

        if (!pod_is_active(pod) && !pod_is_unbound(pod))
            continue;
        add_members(
            brief, &known,
            (struct member_set){.role = pod->facts.role, .shape = pod->facts.shape, .count = 1});
        if (pod->node || pod->hold)
            brief->placed.items[brief->placed.count++] = pod;
    }
    for (size_t i = 0, had = brief->kinds.count; had == 0 && i < outline->set_count; i++)
        add_members(brief, &known, outline->sets[i]);
    map_clear(&known, NULL);
}

static void list_ahead(struct brief *brief)
{
    const struct roll *roll = brief->roll;

    brief->ahead = list_in(brief->arena, roll->entry_count);
    for (struct roll_entry *other = roll->entries; other < roll->entries + roll->entry_count;
         other++) {
        if (other->expected.place && other->expected.place < brief->entry.expected.place)
            brief->ahead.items[brief->ahead.count++] = other;
    }
}

static void list_queues(struct brief *brief)
{
    const struct roll *roll = brief->roll;
    const struct queue_view *queue = roll_find_queue(roll, roll_entry_queue_key(&brief->entry));

    brief->queues = arena_alloc(brief->arena, roll->queue_count, sizeof(*brief->queues));
    while (queue && brief->queue_count < roll->queue_count) {
        brief->queues[brief->queue_count++] = *queue;
        queue = roll_find_queue(roll, queue->parent);
    }
}

static void look_into_wait(struct brief *brief)
{
    struct engine *engine = brief->roll->engine;
    const struct roll_entry *entry = &brief->entry;
    struct reservation held = engine_reservation(engine);

    brief->inquiry = engine_inquire(engine, entry->gang, brief->arena);
    if (entry->said.reason == REASON_NEVER_FITS)
        brief->inquiry.occupant_count = 0;
    if (held.gang == entry->gang || (held.gang && entry->expected.place > 0))
        brief->held = held;
    list_ahead(brief);
}

struct brief brief_make(struct arena *arena, const struct roll *roll,
                        const struct roll_entry *entry)
{
    struct brief brief = {.arena = arena, .roll = roll, .entry = *entry};
    struct buffer crossing = {0};

    list_members(&brief);
    if (!roll->engine)
        return brief;
    list_queues(&brief);
    if (roll_entry_waits(entry))
        look_into_wait(&brief);
    if (span_write_crossing(&crossing, roll->cluster, entry->gang)) {
        brief.crossing = buffer_finish(&crossing, arena);
        brief.why_crossed = engine_why_crossed(roll->engine, entry->gang, arena);
    }
    return brief;
}

const char *brief_node_of(const struct pod *pod)
{
    return pod->node ? pod->node->name : pod->hold->node->name;
}
