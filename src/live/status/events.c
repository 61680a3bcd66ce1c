#include "live/status/events.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "live/objects.h"
#include "live/term.h"
#include "live/writer.h"
#include "model/cluster.h"
#include "report/metrics.h"

enum {
    POD_EVENTS_MAX = 8192,
    EVENTS_MAX = 16384,
    NAME_PREFIX_MAX = 200,
    MESSAGE_MAX = 1000,
};

struct event {
    struct term *term;
    struct arena *arena;
    struct write write;
    TAILQ_ENTRY(event) link;
    struct event_facts facts;
};

struct events {
    struct term *term;
    TAILQ_HEAD(, event) all;
    size_t count;
};

struct events *events_create(struct term *term)
{
    struct events *events = xcalloc(1, sizeof(*events));

    events->term = term;
    TAILQ_INIT(&events->all);
    return events;
}

static void free_event(struct event *event)
{
    struct events *events = event->term->events;

    write_cancel(&event->write);
    TAILQ_REMOVE(&events->all, event, link);
    events->count--;
    arena_destroy(event->arena);
}

void events_destroy(struct events *events)
{
    struct event *next = NULL;

    for (struct event *event = TAILQ_FIRST(&events->all); event; event = next) {
        next = TAILQ_NEXT(event, link);
        free_event(event);
    }
    free(events);
}

static const char *unique_name(const struct event_facts *event, struct io *io, struct arena *arena)
{
    const char *name = event->about.name;

    return arena_printf(arena, "%s.%016" PRIx64, strlen(name) > NAME_PREFIX_MAX ? "muster" : name,
                        io->random(io));
}

static void write_involved_object(struct json_writer *json, const struct object_ref *about)
{
    struct buffer api_version = {0};

    ref_write_api_version(&api_version, about);
    json_open_object(json, "involvedObject");
    json_write_string(json, "apiVersion", buffer_text(&api_version));
    json_write_string(json, "kind", about->kind->name);
    json_write_string(json, "namespace", about->namespace);
    json_write_string(json, "name", about->name);
    json_write_string(json, "uid", about->uid);
    json_close_object(json);
    buffer_free(&api_version);
}

struct request event_request(struct arena *arena, struct io *io, const struct event_facts *event)
{
    const char *time = time_text(arena, event->time);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};
    struct object_ref collection = {
        .kind = &kinds[KIND_EVENT],
        .namespace = event->about.namespace ? event->about.namespace : "default",
    };

    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", "v1");
    json_write_string(&json, "kind", "Event");
    json_open_object(&json, "metadata");
    json_write_string(&json, "name", unique_name(event, io, arena));
    json_close_object(&json);
    write_involved_object(&json, &event->about);
    json_write_string(&json, "type", event->type == EVENT_WARNING ? "Warning" : "Normal");
    json_write_string(&json, "reason", event->reason);
    json_write_string(&json, "message",
                      arena_strndup(arena, event->message, strnlen(event->message, MESSAGE_MAX)));
    json_write_string(&json, "firstTimestamp", time);
    json_write_string(&json, "lastTimestamp", time);
    json_write_int(&json, "count", 1);
    json_write_string(&json, "reportingComponent", "muster");
    json_open_object(&json, "source");
    json_write_string(&json, "component", "muster");
    json_close_object(&json);
    json_close_object(&json);
    return ref_request(&collection, REQUEST_CREATE, NULL, buffer_finish(&body, arena));
}

static bool compose(void *context, struct arena *arena, struct request *request)
{
    const struct event *event = context;

    *request = event_request(arena, event->term->replica.io, &event->facts);
    return true;
}

static void on_reply(void *context, const struct reply *reply)
{
    struct event *event = context;

    if (reply->outcome == REPLY_REFUSED && reply->transient) {
        writer_add(event->term->writer, &event->write);
        return;
    }
    if (reply->outcome != REPLY_DONE)
        event->term->replica.metrics->counters[COUNT_EVENTS_DROPPED]++;
    free_event(event);
}

void events_add(struct events *events, const struct object_ref *about, enum event_type type,
                const char *reason, const char *message)
{
    struct term *term = events->term;
    bool of_pod = about->kind->id == KIND_POD;

    if (term->dry_run)
        return;
    if (events->count >= (of_pod ? POD_EVENTS_MAX : EVENTS_MAX)) {
        term->replica.metrics->counters[COUNT_EVENTS_DROPPED]++;
        return;
    }

    struct arena *arena = arena_create();
    struct event *event = arena_alloc(arena, 1, sizeof(*event));

    *event = (struct event){
        .term = term,
        .arena = arena,
        .write = {.lane = of_pod ? LANE_EVENT : LANE_GANG,
                  .compose = compose,
                  .answered = on_reply,
                  .context = event},
        .facts = {ref_copy(arena, *about), type, reason, arena_strdup(arena, message),
                  term_now(term)},
    };
    TAILQ_INSERT_TAIL(&events->all, event, link);
    events->count++;
    writer_add(term->writer, &event->write);
}

struct object_ref event_subject(const struct gang *gang)
{
    struct object_ref about = store_gang_ref(gang);
    const struct pod *first = NULL;

    for (size_t i = 0; !about.kind && i < gang->pods.count; i++) {
        if (!first || pod_compare_rank(gang->pods.items[i], first) < 0)
            first = gang->pods.items[i];
    }
    return first ? store_pod_ref(first) : about;
}

void events_add_for_gang(struct events *events, const struct gang *gang, enum event_type type,
                         const char *reason, const char *message)
{
    struct object_ref about = event_subject(gang);

    if (about.kind)
        events_add(events, &about, type, reason, message);
}
