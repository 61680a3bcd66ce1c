/* Kubernetes events. They are a courtesy: each is sent once, after all else, and when too many
 * wait the newest are dropped and counted, those about pods first. */
#pragma once

struct events;
struct gang;
struct object_ref;
struct term;

enum event_type {
    EVENT_NORMAL,
    EVENT_WARNING,
};

/* Returns a term's events, of which there are none yet. */
struct events *events_create(struct term *term);

/* Drops those that are not sent yet. */
void events_destroy(struct events *events);

/* Queues an event about an object. `reason` must be static; the rest is copied. */
void events_add(struct events *events, const struct object_ref *about, enum event_type type,
                const char *reason, const char *message);

/* As events_add(), about a gang's group object, or with none about its first pod. */
void events_add_for_gang(struct events *events, const struct gang *gang, enum event_type type,
                         const char *reason, const char *message);
