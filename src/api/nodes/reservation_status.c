/* The status of a Reservation: which nodes it holds, or why it holds none. */
#include <string.h>

#include "api/gangs/status.h"
#include "api/nodes/reservations.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "model/cluster.h"

static const char *phase_of(const struct window *window, int64_t now)
{
    const struct window_facts *facts = &window->facts;

    if (facts->problem)
        return "Invalid";
    if (now >= facts->end)
        return "Ended";
    if (window->unmet)
        return "Unmet";
    if (now >= facts->start)
        return "Active";
    return now >= facts->start - facts->drain_before ? "Draining" : "Booked";
}

static const char *message_of(struct arena *arena, const struct window *window)
{
    struct buffer message = {0};

    if (window->unmet)
        return window->unmet;
    buffer_printf(&message, "holds %zu node%s%s until ", window->nodes.count,
                  plural((int64_t)window->nodes.count),
                  window->facts.namespace_count ? "" : " for maintenance");
    timestamp_write(&message, window->facts.end);
    return buffer_finish(&message, arena);
}

static const char *node_name(const struct window *window, size_t index)
{
    return ((const struct node *)window->nodes.items[index])->name;
}

static bool names_its_nodes(const struct window_facts *stored, const struct window *window)
{
    for (size_t i = 0; i < stored->held_count && i < window->nodes.count; i++) {
        if (strcmp(stored->held[i], node_name(window, i)) != 0)
            return false;
    }
    return stored->held_count == window->nodes.count;
}

bool status_patch_reservation(struct arena *arena, const struct store *store, const char *name,
                              int64_t now, struct patch *patch)
{
    const struct reservation_record *stored = record_find(store, KIND_RESERVATION, NULL, name);
    const struct window *window = map_get(&store->cluster->windows, name);

    if (!stored || !window || (!window->unmet && window->nodes.count == 0))
        return false;

    const char *phase = phase_of(window, now);
    const char *message = message_of(arena, window);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (strcmp(stored->phase, phase) == 0 && strcmp(stored->message, message) == 0 &&
        names_its_nodes(&stored->facts, window))
        return false;
    patch_open(&json, &stored->record);
    json_close_object(&json);
    json_open_object(&json, "status");
    json_write_string(&json, "phase", phase);
    json_write_string(&json, "message", message);
    json_write_int(&json, "nodeCount", (int64_t)window->nodes.count);
    json_open_array(&json, "nodes");
    for (size_t i = 0; i < window->nodes.count; i++)
        json_write_string(&json, NULL, node_name(window, i));
    json_close_array(&json);
    json_close_object(&json);
    patch_close(arena, &json, &stored->record, patch);
    patch->subresource = "status";
    return true;
}
