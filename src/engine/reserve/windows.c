#include "engine/reserve/windows.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "engine/life/life.h"
#include "engine/reserve/window_nodes.h"
#include "engine/state.h"
#include "model/cluster.h"
#include "model/ledger.h"

/* Those that hold nodes already come first, so that a new window takes none from them. */
static int compare_windows(const void *first, const void *second)
{
    const struct window *a = first;
    const struct window *b = second;
    int order =
        compare64(!a->nodes.count && !a->facts.held_count, !b->nodes.count && !b->facts.held_count);

    if (order == 0)
        order = compare64(a->facts.start, b->facts.start);
    return order ? order : text_compare(a->name, b->name);
}

static bool holds_just(const struct window *window, const struct list *nodes)
{
    return window->nodes.count == nodes->count && nodes->count > 0 &&
           memcmp(window->nodes.items, nodes->items, nodes->count * sizeof(void *)) == 0;
}

static uint64_t unused_bit(const struct cluster *cluster)
{
    uint64_t used = 0;

    for (struct map_entry *entry = map_first(&cluster->windows); entry; entry = map_next(entry))
        used |= ((const struct window *)map_value(entry))->bit;
    return ~used & (used + 1);
}

static void settle(struct engine *engine, struct window *window)
{
    struct cluster *cluster = engine->cluster;
    struct list nodes = {0};
    const char *unmet = window->facts.problem;

    if (!unmet && window->facts.end <= engine->now)
        unmet = "it has ended";
    if (!unmet && !window->bit && !unused_bit(cluster))
        unmet = arena_printf(engine->scratch, "%d other reservations hold nodes, which is the most",
                             WINDOWS_MAX);
    if (!unmet)
        unmet = window_nodes_choose(engine, window, &engine->calendar.open, &nodes);
    if (!holds_just(window, &nodes)) {
        cluster_vacate_window(cluster, window);
        window->unmet = xstrdup(unmet);
        window->bit = unmet ? 0 : unused_bit(cluster);
        for (size_t i = 0; i < nodes.count; i++)
            cluster_book_node(cluster, window, nodes.items[i]);
    }
    if (!unmet)
        list_add(&engine->calendar.open, window);
    list_free(&nodes);
}

static void touch_members(struct cluster *cluster)
{
    for (size_t i = 0; i < cluster->gangs.count; i++) {
        struct gang *gang = cluster->gangs.items[i];

        if (gang->facts.timing.window)
            cluster_touch_gang(cluster, gang);
    }
}

/* A window that has moved in time leaves its nodes to gangs that it used to keep off. */
static void announce_nodes(struct engine *engine)
{
    for (size_t i = 0; i < engine->calendar.open.count; i++) {
        const struct window *window = engine->calendar.open.items[i];

        for (size_t n = 0; n < window->nodes.count; n++)
            cluster_announce_node(engine->cluster, window->nodes.items[n]);
    }
}

void windows_review(struct engine *engine)
{
    struct cluster *cluster = engine->cluster;
    struct calendar *calendar = &engine->calendar;
    bool edited = calendar->window_revision != cluster->window_revision;
    struct list all = {0};

    if (!edited && engine->now < calendar->next_time &&
        (calendar->node_revision == cluster->node_revision || !map_first(&cluster->windows)))
        return;
    for (struct map_entry *entry = map_first(&cluster->windows); entry; entry = map_next(entry))
        list_add(&all, map_value(entry));
    list_sort(&all, compare_windows);
    calendar->open.count = 0;
    calendar->next_time = TIME_NEVER;
    for (size_t i = 0; i < all.count; i++) {
        const struct window *window = all.items[i];
        int64_t next = window->facts.start > engine->now ? window->facts.start : window->facts.end;

        settle(engine, all.items[i]);
        arena_reset(engine->scratch);
        if (next > engine->now)
            calendar->next_time = min64(calendar->next_time, next);
    }
    if (edited)
        announce_nodes(engine);
    touch_members(cluster);
    calendar->window_revision = cluster->window_revision;
    calendar->node_revision = cluster->node_revision;
    calendar->to_enforce = true;
    list_free(&all);
}

static bool is_intruder(const struct engine *engine, const struct window *window,
                        const struct hold *hold)
{
    const struct gang *gang = hold->gang;

    if (!gang || !gang->life || !hold->pod || hold->kind == HOLD_TERMINATING ||
        gang->life->state == GANG_STOPPING)
        return false;
    if (text_compare(gang->facts.timing.window, window->name) == 0 &&
        window_admits(window, gang->facts.namespace))
        return false;
    return roster_take(gang->life, engine->now).bare == 0;
}

static void find_intruders(struct engine *engine, const struct window *window, struct map *found)
{
    struct stop stop = {
        .cause = CAUSE_RESERVATION,
        .why = arena_printf(engine->scratch, "the reservation %s has begun on its nodes",
                            window->name),
    };

    for (size_t n = 0; n < window->nodes.count; n++) {
        const struct node *node = window->nodes.items[n];
        const struct list *holds = &engine->cluster->ledger->accounts[node->id].holds;

        for (size_t i = 0; i < holds->count; i++) {
            const struct hold *hold = holds->items[i];

            if (!is_intruder(engine, window, hold))
                continue;

            struct sentence sentence = {.life = hold->gang->life, .stop = stop};

            map_put(found, sentence.life->key,
                    arena_copy(engine->scratch, &sentence, 1, sizeof(sentence)));
        }
    }
}

void windows_enforce(struct engine *engine)
{
    struct calendar *calendar = &engine->calendar;
    struct map found = {0};
    size_t count = 0;

    if (!calendar->to_enforce)
        return;
    for (size_t i = 0; i < calendar->open.count; i++) {
        const struct window *window = calendar->open.items[i];

        if (window->facts.start <= engine->now)
            find_intruders(engine, window, &found);
    }

    struct sentence *all = arena_alloc(engine->scratch, map_count(&found), sizeof(*all));

    for (struct map_entry *entry = map_first(&found); entry; entry = map_next(entry))
        all[count++] = *(const struct sentence *)map_value(entry);
    notices_serve(engine, (struct issuer){.reminder = &calendar->to_enforce}, all, count);
    calendar->to_enforce = false;
    map_clear(&found, NULL);
    arena_reset(engine->scratch);
    promise_check_holder(engine);
}

struct access windows_access(const struct engine *engine, const struct terms *terms, int64_t start)
{
    struct access access = {.confined = terms->window};
    int64_t end = terms_end(terms, start);

    for (size_t i = 0; i < engine->calendar.open.count; i++) {
        const struct window *window = engine->calendar.open.items[i];
        bool reaches = end ? max64(end, start + 1) > window->facts.start
                           : start >= window->facts.start - window->facts.drain_before;

        if (reaches && start < window->facts.end && window->bit != terms->window)
            access.barred |= window->bit;
    }
    return access;
}

struct obstacle windows_check(struct engine *engine, const struct gang *gang)
{
    const char *name = gang->facts.timing.window;
    const struct window *window = name ? map_get(&engine->cluster->windows, name) : NULL;
    struct obstacle obstacle = {REASON_RESERVED, NULL};
    struct buffer message = {0};

    if (!name || (window && window->bit && window->facts.start <= engine->now &&
                  window_admits(window, gang->facts.namespace)))
        return (struct obstacle){0};
    buffer_printf(&message, "the reservation \"%s\" ", name);
    if (!window) {
        obstacle.reason = REASON_INVALID;
        buffer_add(&message, "does not exist");
    } else if (!window->facts.problem && !window_admits(window, gang->facts.namespace)) {
        obstacle.reason = REASON_NOT_ALLOWED;
        buffer_printf(&message, "does not admit the namespace %s", gang->facts.namespace);
    } else if (window->unmet) {
        obstacle.reason = REASON_INVALID;
        buffer_printf(&message, "holds no nodes: %s", window->unmet);
    } else {
        buffer_add(&message, "begins at ");
        timestamp_write(&message, window->facts.start);
    }
    obstacle.message = buffer_finish(&message, engine->scratch);
    return obstacle;
}

int64_t windows_next_end(const struct engine *engine, int64_t time)
{
    int64_t next = TIME_NEVER;

    for (size_t i = 0; i < engine->calendar.open.count; i++) {
        const struct window *window = engine->calendar.open.items[i];

        if (window->facts.end > time)
            next = min64(next, window->facts.end);
    }
    return next;
}

const char *windows_describe(struct engine *engine, uint64_t bits)
{
    struct buffer message = {0};

    for (size_t i = 0; i < engine->calendar.open.count; i++) {
        const struct window *window = engine->calendar.open.items[i];

        if (!(window->bit & bits))
            continue;
        buffer_printf(&message, "%s the reservation %s from ",
                      message.length ? ", and for" : "the room is held for", window->name);
        timestamp_write(&message, window->facts.start);
        buffer_add(&message, " to ");
        timestamp_write(&message, window->facts.end);
    }
    return buffer_finish(&message, engine->scratch);
}

void windows_clear(struct engine *engine)
{
    struct cluster *cluster = engine->cluster;

    for (struct map_entry *entry = map_first(&cluster->windows); entry; entry = map_next(entry))
        cluster_vacate_window(cluster, map_value(entry));
    list_free(&engine->calendar.open);
}
