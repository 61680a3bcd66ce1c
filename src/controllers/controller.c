#include "controllers/controller.h"

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "controllers/kueue/kueue.h"
#include "controllers/volcano/volcano.h"

const struct controller_type *const controllers[] = {
    &kueue_workload_controller,        &kueue_queue_controller,
    &kueue_finalizer_controller,       &volcano_job_controller,
    &volcano_group_controller,         &volcano_idle_group_controller,
    &volcano_queue_command_controller, NULL,
};

struct order *orders_add(struct orders *orders, enum order_verb verb, struct object_ref object,
                         const char *body)
{
    struct order *order = arena_alloc(orders->arena, 1, sizeof(*order));

    *order = (struct order){.verb = verb, .object = object, .body = body};
    list_add(&orders->items, order);
    return order;
}

void orders_remark(struct orders *orders, struct remark remark)
{
    list_add(&orders->remarks, arena_copy(orders->arena, &remark, 1, sizeof(remark)));
}

void orders_wake(struct orders *orders, int64_t time)
{
    orders->wake = min64(orders->wake, time);
}

void orders_clear(struct orders *orders)
{
    list_free(&orders->items);
    list_free(&orders->remarks);
}

static void write_kind(struct json_writer *json, const struct object_ref *ref)
{
    struct buffer api_version = {0};

    ref_write_api_version(&api_version, ref);
    json_write_string(json, "apiVersion", buffer_text(&api_version));
    json_write_string(json, "kind", ref->kind->name);
    buffer_free(&api_version);
}

static void write_if_set(struct json_writer *json, const char *key, const char *value)
{
    if (value && *value)
        json_write_string(json, key, value);
}

void order_open(struct json_writer *json, enum order_verb verb, const struct object_ref *object)
{
    json_open_object(json, NULL);
    if (verb == ORDER_CREATE)
        write_kind(json, object);
    json_open_object(json, "metadata");
    if (verb == ORDER_CREATE) {
        write_if_set(json, "namespace", object->namespace);
        json_write_string(json, "name", object->name);
    } else {
        write_if_set(json, "uid", object->uid);
        write_if_set(json, "resourceVersion", object->version);
    }
}

void order_open_steps(struct json_writer *json, const struct object_ref *object)
{
    json_open_array(json, NULL);
    order_open_step(json, "replace", "/metadata/resourceVersion");
    json_write_string(json, "value", object->version);
    json_close_object(json);
}

void order_open_step(struct json_writer *json, const char *operation, const char *pointer)
{
    json_open_object(json, NULL);
    json_write_string(json, "op", operation);
    json_write_string(json, "path", pointer);
}

void order_write_owner(struct json_writer *json, const struct object_ref *owner)
{
    json_open_array(json, "ownerReferences");
    json_open_object(json, NULL);
    write_kind(json, owner);
    json_write_string(json, "name", owner->name);
    json_write_string(json, "uid", owner->uid);
    json_write_bool(json, "controller", true);
    json_write_bool(json, "blockOwnerDeletion", true);
    json_close_object(json);
    json_close_array(json);
}
