#include "live/control/errand.h"

#include <stdlib.h>
#include <string.h>

#include "api/record.h"
#include "base/arena.h"
#include "base/json.h"
#include "controllers/controller.h"
#include "live/feeds.h"
#include "live/objects.h"
#include "live/status/events.h"
#include "live/term.h"
#include "live/writer.h"

enum {
    ERRAND_WIDTH = 8 /* So that a large job's pods do not hold up the other reports. */
};

struct dispatch {
    struct errand *errand;
    struct order *order;
    struct write write;
    bool deleted;
    uint64_t version; /* The resourceVersion that it gave its object, or 0. */
};

struct errand {
    struct term *term;
    struct arena *arena;
    struct dispatch *dispatches;
    size_t count;
    size_t sent;
    size_t answered;
    size_t seen; /* The store has what the first so many did. */
    bool failed;
    const char *refusal;
};

static const char *delete_options(const struct object_ref *object, struct arena *arena)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    json_write_string(&json, "propagationPolicy", "Background");
    json_open_object(&json, "preconditions");
    if (*object->uid)
        json_write_string(&json, "uid", object->uid);
    if (*object->version)
        json_write_string(&json, "resourceVersion", object->version);
    json_close_object(&json);
    json_close_object(&json);
    return buffer_finish(&body, arena);
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    static const enum request_verb verbs[] = {
        [ORDER_CREATE] = REQUEST_CREATE,         [ORDER_PATCH] = REQUEST_MERGE_PATCH,
        [ORDER_JSON_PATCH] = REQUEST_JSON_PATCH, [ORDER_STRATEGIC_PATCH] = REQUEST_STRATEGIC_PATCH,
        [ORDER_DELETE] = REQUEST_DELETE,
    };
    const struct order *order = ((struct dispatch *)context)->order;

    *request = ref_request(&order->object, verbs[order->verb], order->subresource, order->body);
    if (order->verb == ORDER_CREATE)
        request->name = NULL;
    if (order->verb == ORDER_DELETE)
        request->body = delete_options(&order->object, arena);
    return true;
}

static void send_more(struct errand *errand)
{
    while (!errand->failed && errand->sent < errand->count) {
        struct dispatch *next = &errand->dispatches[errand->sent];
        size_t in_flight = errand->sent - errand->answered;

        if (in_flight >= (next->order->alongside ? ERRAND_WIDTH : 1))
            return;
        errand->sent++;
        writer_add(errand->term->writer, &next->write);
    }
}

static uint64_t version_in(const struct reply *reply)
{
    struct arena *arena = arena_create();
    struct error err;
    const struct json *object = json_parse(arena, reply->body, reply->length, &err);
    const char *text = json_string(json_at(object, "metadata.resourceVersion"));
    uint64_t version = text ? strtoull(text, NULL, 10) : 0;

    arena_destroy(arena);
    return version;
}

static void take_success(struct dispatch *dispatch, const struct reply *reply)
{
    const struct remark *remark = &dispatch->order->remark;

    if (dispatch->order->verb == ORDER_DELETE)
        dispatch->deleted = true;
    else
        dispatch->version = version_in(reply);
    if (remark->about.kind)
        events_add(dispatch->errand->term->events, &remark->about,
                   remark->warning ? EVENT_WARNING : EVENT_NORMAL, remark->reason, remark->message);
}

/* A conflict or a missing object only means that the view was behind. */
static void take_failure(struct errand *errand, const struct order *order,
                         const struct reply *reply)
{
    bool overtaken = reply->status == STATUS_CONFLICT ||
                     (reply->status == STATUS_NOT_FOUND && order->verb != ORDER_CREATE);

    errand->failed = true;
    if (!errand->refusal && reply->outcome == REPLY_REFUSED && !reply->transient && !overtaken)
        errand->refusal = arena_strdup(errand->arena, reply->message);
}

static void on_reply(void *context, const struct reply *reply)
{
    struct dispatch *dispatch = context;
    struct errand *errand = dispatch->errand;
    const struct order *order = dispatch->order;

    errand->answered++;
    if (reply->outcome == REPLY_DONE)
        take_success(dispatch, reply);
    else if (order->verb == ORDER_DELETE && reply->status == STATUS_NOT_FOUND)
        dispatch->deleted = true;
    else if (!order->may_exist || strcmp(reply->reason, "AlreadyExists") != 0)
        take_failure(errand, order, reply);
    send_more(errand);
    if (errand->answered == errand->sent)
        term_wake(errand->term);
}

static struct object_ref keep_ref(struct arena *arena, struct object_ref ref)
{
    ref.uid = ref.uid ? ref.uid : "";
    ref.version = ref.version ? ref.version : "";
    return ref_copy(arena, ref);
}

struct errand *errand_create(struct term *term, struct orders *orders)
{
    struct arena *arena = orders->arena;
    struct errand *errand = arena_alloc(arena, 1, sizeof(*errand));

    *errand = (struct errand){.term = term, .arena = arena, .count = orders->items.count};
    errand->dispatches = arena_alloc(arena, errand->count, sizeof(*errand->dispatches));
    for (size_t i = 0; i < errand->count; i++) {
        struct dispatch *dispatch = &errand->dispatches[i];
        struct order *order = orders->items.items[i];

        /* These may be borrowed from records, which the next sync frees. */
        order->object = keep_ref(arena, order->object);
        order->remark.about = keep_ref(arena, order->remark.about);
        order->remark.message = arena_strdup(arena, order->remark.message);
        *dispatch = (struct dispatch){.errand = errand, .order = order};
        dispatch->write = (struct write){
            .lane = LANE_GANG, .compose = compose, .answered = on_reply, .context = dispatch};
    }
    orders_clear(orders);
    send_more(errand);
    return errand;
}

void errand_destroy(struct errand *errand)
{
    if (!errand)
        return;
    for (size_t i = 0; i < errand->sent; i++)
        write_cancel(&errand->dispatches[i].write);
    arena_destroy(errand->arena);
}

static bool is_seen(const struct dispatch *dispatch)
{
    const struct replica *replica = &dispatch->errand->term->replica;
    const struct object_ref *object = &dispatch->order->object;

    if (!dispatch->deleted)
        return feeds_have_seen(replica->feeds, object->kind, dispatch->version);

    const struct record *record =
        record_find(replica->store, object->kind->id, object->namespace, object->name);

    return !record || record->gone_by || strcmp(record->uid, object->uid) != 0;
}

enum errand_state errand_state(struct errand *errand)
{
    if (errand->answered < errand->sent)
        return ERRAND_UNDER_WAY;
    while (errand->seen < errand->sent && is_seen(&errand->dispatches[errand->seen]))
        errand->seen++;
    if (errand->seen < errand->sent)
        return ERRAND_UNDER_WAY;
    return errand->failed ? ERRAND_FAILED : ERRAND_DONE;
}

const char *errand_refusal(const struct errand *errand)
{
    return errand->refusal;
}
