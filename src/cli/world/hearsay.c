#include "cli/world/hearsay.h"

#include "api/gangs/told.h"
#include "base/arena.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "live/status/outlook.h"
#include "model/cluster.h"
#include "report/plan.h"

/* Returns how many members have succeeded. */
static int note_members(struct roll_entry *entry, struct arena *arena)
{
    const struct list *pods = &entry->gang->pods;
    struct map nodes = {0};
    int succeeded = 0;

    for (size_t i = 0; i < pods->count; i++) {
        const struct pod *pod = pods->items[i];

        succeeded += pod->facts.phase == POD_SUCCEEDED;
        if (pod_is_active(pod)) {
            map_put(&nodes, pod->facts.node, entry);
            entry->started = time_earlier(entry->started, pod->facts.started);
        }
    }
    if (map_count(&nodes) == 1)
        entry->placement = arena_printf(arena, "node %s", map_key(map_first(&nodes)));
    else if (map_count(&nodes) > 1)
        entry->placement = arena_printf(arena, "%zu nodes", map_count(&nodes));
    map_clear(&nodes, NULL);
    return succeeded;
}

static struct roll_entry hear(struct arena *arena, struct gang *gang)
{
    struct roll_entry entry = roll_entry_begin(gang);
    int succeeded = note_members(&entry, arena);
    struct obstacle told = told_obstacle(gang, arena);

    entry.limit = time_earlier(gang->facts.timing.limit, gang->facts.timing.run_limit);
    if (entry.placed > 0 && entry.placed + succeeded >= gang->facts.minimum) {
        entry.said.decision = DECISION_RUNNING;
        entry.said.message = arena_printf(arena, "%d pod%s on %s", entry.placed,
                                          plural(entry.placed), entry.placement);
        return entry;
    }
    entry.started = 0;
    entry.said.reason = told.reason;
    entry.said.message = told.message ? outlook_split(arena, told.message, &entry.expected)
                                      : "Muster has not said yet why it waits";
    return entry;
}

static bool has_finished(const struct roll_entry *entry)
{
    return entry->gang->pods.count > 0 && entry->pods == 0;
}

struct roll hearsay_roll(struct arena *arena, struct cluster *cluster, int64_t now)
{
    struct roll roll = {
        .now = now,
        .cluster = cluster,
        .entries = arena_alloc(arena, cluster->gangs.count, sizeof(*roll.entries)),
    };

    for (size_t i = 0; i < cluster->gangs.count; i++) {
        struct roll_entry entry = hear(arena, cluster->gangs.items[i]);

        if (!gang_is_past(entry.gang) && !has_finished(&entry))
            roll.entries[roll.entry_count++] = entry;
    }
    roll_sort(&roll);
    return roll;
}
