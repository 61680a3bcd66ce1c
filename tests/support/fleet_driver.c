/* The fleet's driver: it runs rounds, and tells what they asked for. */
#include <string.h>

#include "base/arena.h"
#include "base/timestamp.h"
#include "model/ledger.h"
#include "support/fleet.h"

#define GRACE (30 * SECOND)

enum {
    ROUNDS_MAX = 1000
};

void fleet_restart(struct fleet *fleet)
{
    engine_destroy(fleet->engine);
    fleet->engine = engine_create(fleet->cluster, &fleet->settings, false);
    for (struct map_entry *entry = map_first(&fleet->records); entry; entry = map_next(entry))
        engine_restore(fleet->engine, map_key(entry), map_value(entry));
    for (struct map_entry *entry = map_first(&fleet->figures); entry; entry = map_next(entry))
        engine_restore_figure(fleet->engine, map_key(entry), *(struct figure *)map_value(entry));
}

static void keep_record(struct fleet *fleet, const struct action *action)
{
    if (!action->record) {
        map_remove(&fleet->records, action->key);
        return;
    }

    struct gang_record *record = arena_copy(fleet->arena, action->record, 1, sizeof(*record));

    record->queue = arena_strdup(fleet->arena, record->queue);
    map_put(&fleet->records, action->key, record);
}

static void keep_figure(struct fleet *fleet, const struct action *action)
{
    if (action->figure) {
        map_put(&fleet->figures, action->key,
                arena_copy(fleet->arena, action->figure, 1, sizeof(*action->figure)));
    } else {
        map_remove(&fleet->figures, action->key);
    }
}

const struct plan *fleet_round(struct fleet *fleet)
{
    if (!fleet->engine)
        fleet_restart(fleet);
    fleet->plan = engine_round(fleet->engine, fleet->now);
    for (size_t i = 0; i < fleet->plan->action_count; i++) {
        const struct action *action = &fleet->plan->actions[i];

        if (action->kind == ACTION_SAVE)
            keep_record(fleet, action);
        else if (action->kind == ACTION_SAVE_FIGURE)
            keep_figure(fleet, action);
    }
    return fleet->plan;
}

static void write_action(struct buffer *out, const struct action *action)
{
    static const char *const verbs[] = {
        [ACTION_PREPARE] = "prepare",     [ACTION_BIND] = "bind",
        [ACTION_CANCEL] = "cancel",       [ACTION_EVICT] = "evict",
        [ACTION_FORCE_DELETE] = "remove", [ACTION_STARTED] = "started",
        [ACTION_CHANGED] = "changed",     [ACTION_RELEASED] = "released",
        [ACTION_STRANDED] = "stranded",   [ACTION_AVOIDING] = "avoiding",
        [ACTION_REJECTED] = "rejected",   [ACTION_ENDING] = "ending",
        [ACTION_CHECKPOINT] = "ask",      [ACTION_REPRIEVE] = "reprieve",
        [ACTION_SHRUNK] = "shrunk",       [ACTION_WARNED] = "warned",
        [ACTION_SPARED] = "spared",       [ACTION_PREEMPTS] = "preempts",
        [ACTION_HURRY] = "hurry",
    };

    if (action->kind == ACTION_SAVE || action->kind == ACTION_SAVE_FIGURE ||
        action->kind == ACTION_ADMISSION)
        return;
    buffer_printf(out, "%s%s ", out->length ? ", " : "", verbs[action->kind]);
    if (action->pod)
        buffer_add(out, action->pod->facts.name);
    else
        buffer_add(out, action->gang ? action->gang->facts.name : action->node->name);
    if (action->kind == ACTION_BIND)
        buffer_printf(out, " %s", action->node->name);
}

const char *fleet_step(struct fleet *fleet)
{
    const struct plan *plan = fleet_round(fleet);
    struct buffer out = {0};

    for (size_t i = 0; i < plan->action_count; i++)
        write_action(&out, &plan->actions[i]);
    return buffer_finish(&out, fleet->arena);
}

static void carry_out(struct fleet *fleet, const struct action *action, struct buffer *out)
{
    if (action->kind == ACTION_PREPARE)
        engine_permit(fleet->engine, action->gang);
    else if (action->kind == ACTION_BIND)
        fleet_run(fleet, action->pod, action->node->name);
    else if (action->kind != ACTION_CANCEL)
        write_action(out, action);
    if (action->kind == ACTION_EVICT)
        fleet_terminate(fleet, action->pod, GRACE);
}

const char *fleet_settle(struct fleet *fleet)
{
    struct buffer out = {0};
    int rounds = 0;

    do {
        const struct plan *plan = fleet_round(fleet);

        for (size_t i = 0; i < plan->action_count; i++)
            carry_out(fleet, &plan->actions[i], &out);
    } while (engine_has_news(fleet->engine) && ++rounds < ROUNDS_MAX);
    if (rounds == ROUNDS_MAX)
        buffer_add(&out, ", and so on");
    return buffer_finish(&out, fleet->arena);
}

const char *fleet_after(struct fleet *fleet, int64_t duration)
{
    fleet->now += duration;
    return fleet_settle(fleet);
}

const char *fleet_nodes_of(struct fleet *fleet, const struct gang *gang)
{
    struct list pods = {
        .items = arena_copy(fleet->arena, gang->pods.items, gang->pods.count, sizeof(void *)),
        .count = gang->pods.count,
    };
    struct buffer out = {0};

    list_sort(&pods, pod_compare_rank);
    for (size_t i = 0; i < pods.count; i++) {
        const struct pod *pod = pods.items[i];

        if (pod->hold && pod->hold->kind != HOLD_TERMINATING)
            buffer_printf(&out, "%s%s", out.length ? " " : "", pod->hold->node->name);
    }
    return buffer_finish(&out, fleet->arena);
}

const char *fleet_explain(struct fleet *fleet, struct gang *gang)
{
    struct explanation said = engine_explain(fleet->engine, gang, fleet->arena);

    return arena_printf(fleet->arena, "%s%s%s: %s", decision_name(said.decision),
                        said.reason ? " " : "", reason_name(said.reason), said.message);
}

const char *fleet_says(struct fleet *fleet, struct gang *gang, const char *part)
{
    const char *said = fleet_explain(fleet, gang);

    return strstr(said, part) ? part : said;
}
