#include "report/roll.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "engine/explain/span.h"
#include "model/cluster.h"
#include "report/plan.h"

static void add_members(struct roll_entry *entry, const struct shape *shape, int count)
{
    int64_t each = shape->accelerator ? amounts_get(&shape->requests, shape->accelerator) : 0;

    entry->pods += count;
    entry->gpus = add_saturating(entry->gpus, multiply_saturating(each, count));
}

struct roll_entry roll_entry_begin(struct gang *gang)
{
    const struct gang_outline *outline = &gang->facts.outline;
    struct roll_entry entry = {.gang = gang, .queued = gang->facts.created};

    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_active(pod) || pod_is_unbound(pod)) {
            add_members(&entry, pod->facts.shape, 1);
            entry.placed += pod->node || pod->hold;
        }
    }
    if (entry.pods > 0)
        return entry;
    for (size_t i = 0; i < outline->set_count; i++)
        add_members(&entry, outline->sets[i].shape, outline->sets[i].count);
    return entry;
}

/* One that lies in no named domain is told by how many it takes at the widest level. */
static const char *find_placement(struct arena *arena, struct cluster *cluster,
                                  const struct gang *gang)
{
    struct span span = span_measure(cluster, gang, arena);
    const struct level *levels = span.topology->levels;
    int level = span.within;

    if (span.pods == 0)
        return NULL;
    if (level == CLUSTER_LEVEL)
        return arena_printf(arena, "%d %ss", span.counts[level + 1], levels[level + 1].name);
    return arena_printf(arena, "%s %s", levels[level].name,
                        topology_domain(span.topology, level, span.firsts[level][0])->name);
}

struct roll_entry roll_entry_make(struct arena *arena, struct cluster *cluster,
                                  struct engine *engine, struct gang *gang)
{
    struct roll_entry entry = roll_entry_begin(gang);
    struct run_times times = engine_run_times(engine, gang);

    entry.said = engine_explain(engine, gang, arena);
    entry.expected = engine_expected_start(engine, gang);
    entry.queued = times.queued ? times.queued : entry.queued;
    entry.started = times.started;
    entry.limit = time_earlier(times.limit, gang->facts.timing.run_limit);
    entry.ends = roll_entry_waits(&entry) ? 0 : gang->ends_at;
    entry.placement = find_placement(arena, cluster, gang);
    return entry;
}

struct roll roll_call(struct arena *arena, struct cluster *cluster, struct engine *engine,
                      int64_t now)
{
    struct roll roll = {
        .now = now,
        .cluster = cluster,
        .engine = engine,
        .entries = arena_alloc(arena, cluster->gangs.count, sizeof(*roll.entries)),
        .queue_count = engine_queue_count(engine),
    };

    for (size_t i = 0; i < cluster->gangs.count; i++) {
        struct gang *gang = cluster->gangs.items[i];

        if (!gang_is_past(gang))
            roll.entries[roll.entry_count++] = roll_entry_make(arena, cluster, engine, gang);
    }
    roll.queues = arena_alloc(arena, roll.queue_count, sizeof(*roll.queues));
    for (size_t i = 0; i < roll.queue_count; i++)
        roll.queues[i] = engine_queue(engine, i, arena);
    roll_sort(&roll);
    return roll;
}

/* First those that have nodes, then those for which room is being made, the line, and the rest. */
static int turn_of(const struct roll_entry *entry)
{
    if (!roll_entry_waits(entry))
        return -1;
    if (entry->said.decision == DECISION_PREEMPT)
        return 0;
    return entry->expected.place ? entry->expected.place : INT_MAX;
}

static int64_t time_of(const struct roll_entry *entry)
{
    if (!roll_entry_waits(entry))
        return entry->started ? entry->started : TIME_NEVER;
    return entry->expected.certainty == START_UNKNOWN ? TIME_NEVER : entry->expected.time;
}

static int compare_entries(const void *first, const void *second)
{
    const struct roll_entry *a = first;
    const struct roll_entry *b = second;

    if (turn_of(a) != turn_of(b))
        return compare64(turn_of(a), turn_of(b));
    if (time_of(a) != time_of(b))
        return compare64(time_of(a), time_of(b));
    if (a->queued != b->queued)
        return compare64(a->queued, b->queued);
    return gang_compare_names(a->gang, b->gang);
}

void roll_sort(struct roll *roll)
{
    qsort(roll->entries, roll->entry_count, sizeof(*roll->entries), compare_entries);
}

bool roll_entry_waits(const struct roll_entry *entry)
{
    return entry->said.decision == DECISION_WAIT || entry->said.decision == DECISION_PREEMPT;
}

const char *roll_state_name(enum decision decision)
{
    static const char *const names[] = {
        [DECISION_WAIT] = "Waiting",       [DECISION_ADMIT] = "Starting",
        [DECISION_PREEMPT] = "Preempting", [DECISION_RUNNING] = "Running",
        [DECISION_RELEASE] = "Stopping",
    };

    return names[decision];
}

const char *roll_entry_state(const struct roll_entry *entry)
{
    return engine_state(entry->gang) == GANG_ENDED ? "Ended"
                                                   : roll_state_name(entry->said.decision);
}

const char *roll_entry_queue(const struct roll_entry *entry)
{
    return entry->gang->facts.queue ? entry->gang->facts.queue : QUEUE_DEFAULT;
}

const char *roll_entry_queue_key(const struct roll_entry *entry)
{
    return entry->gang->facts.queue_key ? entry->gang->facts.queue_key : QUEUE_DEFAULT;
}

const struct queue_view *roll_find_queue(const struct roll *roll, const char *key)
{
    for (size_t i = 0; key && i < roll->queue_count; i++) {
        if (strcmp(roll->queues[i].key, key) == 0)
            return &roll->queues[i];
    }
    return NULL;
}

enum ink roll_entry_ink(const struct roll_entry *entry)
{
    enum reason reason = entry->said.reason;

    if (entry->said.decision == DECISION_RUNNING || entry->said.decision == DECISION_ADMIT)
        return INK_GOOD;
    if (reason == REASON_INVALID || reason == REASON_NOT_ALLOWED || reason == REASON_NEVER_FITS ||
        reason == REASON_QUEUE_UNAVAILABLE || reason == REASON_VOLUME_UNAVAILABLE)
        return INK_BAD;
    return INK_WARY;
}
