/* The spec of a Workload, which follows its ticket until it has quota. */
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "controllers/kueue/dossier.h"

enum {
    SETS_HASH_DIGITS = 12,
    LABEL_VALUE_MAX = 63,
};

static const char *sets_text(const struct dossier *dossier)
{
    const struct ticket *ticket = dossier->ticket;
    struct buffer text = {0};
    struct json_writer json = {.out = &text};

    json_open_array(&json, NULL);
    for (const struct ticket_set *set = ticket->sets; set < ticket->sets + ticket->set_count;
         set++) {
        json_open_object(&json, NULL);
        json_write_string(&json, "name", set->name);
        json_write_int(&json, "count", set->count);
        if (set->least)
            json_write_int(&json, "minCount", set->least);
        json_write_raw(&json, "template", set->template ? set->template : "{}");
        json_close_object(&json);
    }
    json_close_array(&json);
    return buffer_finish(&text, dossier->arena);
}

static const char *hash_of(struct arena *arena, const char *sets)
{
    struct buffer hash = {0};

    kueue_write_hash(&hash, sets, SETS_HASH_DIGITS);
    return buffer_finish(&hash, arena);
}

/* It is written as each version spells it, and a server drops what its own version lacks. */
static void write_class(struct json_writer *json, const char *name)
{
    if (name) {
        json_open_object(json, "priorityClassRef");
        json_write_string(json, "group", KUEUE_GROUP);
        json_write_string(json, "kind", kinds[KIND_WORKLOAD_CLASS].name);
        json_write_string(json, "name", name);
        json_close_object(json);
    } else {
        json_write_raw(json, "priorityClassRef", "null");
    }
    json_write_string(json, "priorityClassName", name);
    json_write_string(json, "priorityClassSource",
                      name ? KUEUE_PREFIX "workloadpriorityclass" : NULL);
}

static void write_spec(struct json_writer *json, const struct dossier *dossier, const char *sets)
{
    const struct ticket *ticket = dossier->ticket;
    const struct workload_record *workload = dossier->workload;

    json_open_object(json, "spec");
    json_write_string(json, "queueName", ticket->local_queue);
    json_write_raw(json, "podSets", sets);
    json_write_int(json, "priority", dossier->facts->priority);
    if (ticket->priority_class || (workload && workload->priority_class))
        write_class(json, ticket->priority_class);
    if (ticket->limit)
        json_write_int(json, "maximumExecutionTimeSeconds", ticket->limit);
    json_close_object(json);
}

/* Returns the object that the Workload is deleted with, or NULL. */
static const struct record *owner_of(const struct group *group)
{
    if (group->link.dialect == &single_dialect)
        return group->members.items[0];
    return group->link.part ? NULL : group->object;
}

static void write_ownership(struct json_writer *json, const struct record *owner)
{
    struct object_ref ref = record_ref(owner);

    order_write_owner(json, &ref);
    if (strlen(owner->uid) > LABEL_VALUE_MAX)
        return;
    json_open_object(json, "labels");
    json_write_string(json, KUEUE_PREFIX "job-uid", owner->uid);
    json_close_object(json);
}

static struct order *order_spec(struct dossier *dossier, enum order_verb verb,
                                struct object_ref object, const char *sets)
{
    const struct record *owner = owner_of(dossier->ticket->group);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    order_open(&json, verb, &object);
    if (owner && verb == ORDER_CREATE)
        write_ownership(&json, owner);
    json_open_object(&json, "annotations");
    json_write_string(&json, ANNOTATION_SETS_HASH, hash_of(dossier->arena, sets));
    if (!owner)
        json_write_string(&json, ANNOTATION_OF_GROUP, "true");
    json_close_object(&json);
    json_close_object(&json);
    write_spec(&json, dossier, sets);
    json_close_object(&json);
    return orders_add(dossier->orders, verb, object, buffer_finish(&body, dossier->arena));
}

static bool can_be_written(const struct dossier *dossier)
{
    const struct ticket *ticket = dossier->ticket;

    return ticket->complete && ticket->set_count <= POD_SETS_MAX && !dossier->facts->closed;
}

static struct remark remark_on(const struct dossier *dossier, const char *reason, const char *verb)
{
    const struct view *view = dossier->view;

    return dossier_remark(
        dossier, reason,
        arena_printf(dossier->arena, "%s Workload: %s/%s", verb, view->namespace, view->name));
}

void spec_create(struct dossier *dossier)
{
    const struct view *view = dossier->view;
    const struct kind *kind = &kinds[KIND_KUEUE_WORKLOAD];
    struct object_ref object = {
        .kind = kind,
        .namespace = view->namespace,
        .name = view->name,
        .served = store_served(view->store, kind),
    };

    if (can_be_written(dossier))
        order_spec(dossier, ORDER_CREATE, object, sets_text(dossier))->remark =
            remark_on(dossier, "CreatedWorkload", "Created");
}

static bool sets_agree(const struct ticket *ticket, const struct workload_record *workload)
{
    for (const struct ticket_set *set = ticket->sets; set < ticket->sets + ticket->set_count;
         set++) {
        const struct workload_set *written = workload_find_set(workload, set->name);

        if (!written || written->count != set->count || written->least != set->least ||
            written->shape->rules != set->spec->shape->rules ||
            !amounts_equal(&written->shape->requests, &set->spec->shape->requests))
            return false;
    }
    return ticket->set_count == workload->set_count;
}

static bool terms_agree(const struct ticket *ticket, const struct workload_record *workload)
{
    return strcmp(workload->queue, ticket->local_queue) == 0 &&
           workload->priority_class == ticket->priority_class &&
           (!ticket->limit || workload->limit == ticket->limit);
}

/* An older CRD may drop a part of a template. The hash shows that writing it again is no use. */
bool spec_is_outdated(const struct dossier *dossier)
{
    const struct ticket *ticket = dossier->ticket;
    const struct workload_record *workload = dossier->workload;

    if (!can_be_written(dossier))
        return false;
    if (!terms_agree(ticket, workload))
        return true;
    return !sets_agree(ticket, workload) &&
           text_compare(workload->sets_hash, hash_of(dossier->arena, sets_text(dossier))) != 0;
}

bool spec_update(struct dossier *dossier)
{
    if (!spec_is_outdated(dossier))
        return false;
    order_spec(dossier, ORDER_PATCH, record_ref(&dossier->workload->kueue.record),
               sets_text(dossier))
        ->remark = remark_on(dossier, "UpdatedWorkload", "Updated");
    return true;
}
