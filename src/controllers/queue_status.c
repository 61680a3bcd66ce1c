#include "controllers/queue_status.h"

#include <string.h>

#include "api/dialects/dialect.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"

/* A PodGroup with no phase yet is pending, which is the first. */
static size_t phase_of(const struct group_record *group)
{
    size_t phase = GROUP_PHASE_COUNT - 1;

    while (phase > 0 && strcasecmp(group_phases[phase], group->status.phase) != 0)
        phase--;
    return phase;
}

struct map queue_count_groups(const struct store *store, struct arena *arena)
{
    struct map_entry *entry = map_first(&store->tables[KIND_VOLCANO_GROUP].records);
    struct map counts = {0};

    for (; entry; entry = map_next(entry)) {
        const struct group_record *group = map_value(entry);
        const struct note *note = notes_find(&group->declaration.notes, NOTE_QUEUE);
        const char *name = note ? note->value : QUEUE_DEFAULT;
        int *groups = map_get(&counts, name);

        if (!groups) {
            groups = arena_alloc(arena, GROUP_PHASE_COUNT, sizeof(*groups));
            map_put(&counts, name, groups);
        }
        groups[phase_of(group)]++;
    }
    return counts;
}

static const char *state_of(const struct queue_record *queue, const char *problem, bool has_groups)
{
    if (queue->facts.state == QUEUE_CLOSED)
        return has_groups ? "Closing" : "Closed";
    return problem ? "Unknown" : "Open";
}

/* A sum that overflowed is no quantity. */
static bool is_shown(const struct usage *use)
{
    return use->used > 0 && use->used < INT64_MAX;
}

static bool is_in_use(const struct queue_standing *standing, const char *resource)
{
    for (size_t i = 0; i < standing->use_count; i++) {
        if (standing->uses[i].resource == resource)
            return is_shown(&standing->uses[i]);
    }
    return false;
}

static bool shows_use(const struct amounts *allocated, const struct queue_standing *standing)
{
    size_t shown = 0;

    for (const struct usage *use = standing->uses; use < standing->uses + standing->use_count;
         use++) {
        if (is_shown(use) && amounts_get(allocated, use->resource) != use->used)
            return false;
        shown += is_shown(use);
    }
    return shown == allocated->count;
}

/* Volcano's own CRD drops the message, so one that is missing is no reason to write again. */
static bool says_the_same(const struct queue_status *stored, const struct queue_status *wanted)
{
    return strcmp(stored->state, wanted->state) == 0 &&
           (!*stored->message || strcmp(stored->message, wanted->message) == 0) &&
           memcmp(stored->groups, wanted->groups, sizeof(stored->groups)) == 0;
}

static void write_use(struct json_writer *json, const struct amounts *stored,
                      const struct queue_standing *standing)
{
    struct buffer text = {0};

    json_open_object(json, "allocated");
    for (size_t i = 0; i < stored->count; i++) {
        if (!is_in_use(standing, stored->items[i].resource))
            json_write_string(json, stored->items[i].resource, NULL);
    }
    for (size_t i = 0; i < standing->use_count; i++) {
        const struct usage *use = &standing->uses[i];

        if (!is_shown(use))
            continue;
        buffer_clear(&text);
        amount_write(&text, use->resource, use->used);
        json_write_string(json, use->resource, buffer_text(&text));
    }
    json_close_object(json);
    buffer_free(&text);
}

/* The version is a precondition, so that no Queue which was closed meanwhile is opened again. */
static const char *status_patch(struct arena *arena, const struct queue_record *queue,
                                const struct queue_status *wanted,
                                const struct queue_standing *standing)
{
    struct object_ref ref = record_ref(&queue->record);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    order_open(&json, ORDER_PATCH, &ref);
    json_close_object(&json);
    json_open_object(&json, "status");
    json_write_string(&json, "state", wanted->state);
    json_write_string(&json, "message", standing->problem);
    for (size_t i = 0; i < GROUP_PHASE_COUNT; i++)
        json_write_int(&json, group_phases[i], wanted->groups[i]);
    write_use(&json, &queue->status.allocated, standing);
    json_close_object(&json);
    json_close_object(&json);
    return buffer_finish(&body, arena);
}

void queue_order_status(struct orders *orders, const struct queue_record *queue,
                        const struct queue_standing *standing, const int *groups)
{
    const struct queue_status *stored = &queue->status;
    struct queue_status wanted = {.state = state_of(queue, standing->problem, groups),
                                  .message = standing->problem ? standing->problem : ""};

    if (groups)
        memcpy(wanted.groups, groups, sizeof(wanted.groups));
    if (says_the_same(stored, &wanted) && shows_use(&stored->allocated, standing))
        return;

    struct order *order = orders_add(orders, ORDER_PATCH, record_ref(&queue->record),
                                     status_patch(orders->arena, queue, &wanted, standing));

    order->subresource = "status";
    order->alongside = true;
    if (standing->problem && strcmp(stored->state, wanted.state) != 0)
        order->remark = (struct remark){order->object, true, "QueueUnavailable",
                                        arena_strdup(orders->arena, standing->problem)};
}

void queue_order_default(struct orders *orders, const struct store *store)
{
    struct object_ref ref = {&kinds[KIND_VOLCANO_QUEUE], NULL, QUEUE_DEFAULT, "", "", NULL};
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    if (record_find(store, KIND_VOLCANO_QUEUE, NULL, QUEUE_DEFAULT))
        return;
    order_open(&json, ORDER_CREATE, &ref);
    json_close_object(&json);
    json_open_object(&json, "spec");
    json_write_int(&json, "weight", 1);
    json_close_object(&json);
    json_close_object(&json);

    struct order *order =
        orders_add(orders, ORDER_CREATE, ref, buffer_finish(&body, orders->arena));

    order->may_exist = true;
    order->alongside = true;
}
