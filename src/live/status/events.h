/* Kubernetes events. They are a courtesy: each is sent once, after all else, and when too many
 * wait the newest are dropped and counted, those about pods first. */
#pragma once

#include "api/kinds.h"
#include "kube/client.h"

struct arena;
struct events;
struct gang;
struct term;

enum event_type {
    EVENT_NORMAL,
    EVENT_WARNING,
};

struct event_facts {
    struct object_ref about;
    enum event_type type;
    const char *reason;
    const char *message;
    int64_t time;
};

/* Returns the request that creates an event, under a random name from `io`. */
struct request event_request(struct arena *arena, struct io *io, const struct event_facts *event);

/* Returns what a gang's events are about: its group object, or with none its first pod. */
struct object_ref event_subject(const struct gang *gang);

/* Returns a term's events, of which there are none yet. */
struct events *events_create(struct term *term);

/* Drops those that are not sent yet. */
void events_destroy(struct events *events);

/* Queues an event about an object. `reason` must be static; the rest is copied. */
void events_add(struct events *events, const struct object_ref *about, enum event_type type,
                const char *reason, const char *message);

/* As events_add(), about a gang's event_subject(). */
void events_add_for_gang(struct events *events, const struct gang *gang, enum event_type type,
                         const char *reason, const char *message);
