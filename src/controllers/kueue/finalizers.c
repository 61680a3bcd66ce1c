/* Muster puts no finalizer on anything. Those of the real Kueue would keep their objects for ever,
 * so each is taken off when its object is being deleted. */
#include <string.h>

#include "api/kueue/objects.h"
#include "api/pods/pods.h"
#include "api/take_over.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "controllers/kueue/kueue.h"

/* Returns the index of the finalizer that is to go, or -1. Accepts NULL. */
static int find_due(const struct record *record)
{
    if (!record || !record->gone_by)
        return -1;
    if (record->kind->id == KIND_POD)
        return ((const struct pod_record *)record)->spec.kueue.finalizer;
    return kueue_record_of(record) ? kueue_record_of(record)->finalizer : -1;
}

static void notice(struct marks *marks, const struct record *before, const struct record *after)
{
    struct buffer name = {0};

    (void)before;
    if (find_due(after) < 0)
        return;
    record_write_key(&name, after->kind->plural, after->name);
    marks->add(marks, after->namespace, buffer_text(&name), NULL);
    buffer_free(&name);
}

static const struct record *find_object(const struct view *view)
{
    size_t length = strcspn(view->name, "/");
    const char *plural = arena_strndup(view->arena, view->name, length);

    for (const struct kind *kind = kinds; kind < kinds + KIND_COUNT; kind++) {
        if (strcmp(kind->plural, plural) == 0 &&
            (kind->id == KIND_POD || strcmp(kind->group, KUEUE_GROUP) == 0))
            return record_find(view->store, kind->id, view->namespace, view->name + length + 1);
    }
    return NULL;
}

static void reconcile(const struct view *view, struct orders *orders)
{
    const struct record *record = find_object(view);
    int index = find_due(record);

    if (index < 0)
        return;

    struct object_ref object = record_ref(record);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    order_open_steps(&json, &object);
    order_open_step(&json, "remove", arena_printf(view->arena, "/metadata/finalizers/%d", index));
    json_close_object(&json);
    json_close_array(&json);
    orders_add(orders, ORDER_JSON_PATCH, object, buffer_finish(&body, view->arena));
}

const struct controller_type kueue_finalizer_controller = {
    .name = "kueue-finalizers",
    .system = TAKE_OVER_KUEUE,
    .notice = notice,
    .reconcile = reconcile,
};
