/* A controller does the work of one of a replaced system's own: it makes pods for a job, or keeps a
 * status. Each is a row of the table in controller.c, and runs only on the leader, while its system
 * is taken over.
 *
 * A controller is pure and level-triggered. It is shown a key and the store, and says what to
 * write. It is shown the key again once the store has those writes, until it asks for none; so it
 * may take one step at a time. It remembers nothing, and so a successor carries on from any write.
 * A write may land twice or late: give each a name or a precondition that makes that harmless.
 *
 * It reads the store through api/record.h, and changes nothing there. live/control/reconciler.h
 * drives it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api/kinds.h"
#include "base/list.h"
#include "model/reason.h"

struct arena;
struct gang;
struct node;
struct record;
struct store;

/* In the order of enum gang_state. */
enum stage {
    STAGE_WAITING,
    STAGE_PREPARING,
    STAGE_BINDING,
    STAGE_RUNNING,
    STAGE_STOPPING,
    STAGE_ENDED,
};

/* The members with one role, as they are admitted. */
struct seating {
    const char *role; /* May be NULL. */
    int count;
    const struct node *const *nodes; /* One for each. */
    const char *const *flavors;
    size_t flavor_count;
};

/* What a gang or a queue has of one resource. */
struct usage {
    const char *flavor; /* May be NULL. */
    const char *resource;
    int64_t used;
    int64_t share; /* Of a queue: use above it is borrowed. May be QUOTA_UNSET. */
};

/* Where a gang stands as of the last round; engine/admission.h says more. */
struct progress {
    enum stage stage;
    bool
        stopped; /* It was made to let go, and has not started since. A successor knows this too. */
    bool invited;  /* It holds nothing, but its pods should appear. */
    bool admitted; /* It has quota and nodes, and the rest of this group is set. */
    const struct seating *seatings;
    size_t seating_count;
    const struct usage *uses;
    size_t use_count;

    enum reason reason;  /* Why it waits, as its pods are told; this follows a little later. */
    const char *message; /* May be NULL. */
};

/* What a controller is shown. All that it returns lives in `arena`. */
struct view {
    const struct store *store;
    struct arena *arena;
    const char *namespace; /* The key: NULL for an object that has none. */
    const char *name;
    int64_t now;

    /* These three last until a pass has had all its writes taken. A successor has none of them. */
    struct list hints;   /* The texts that were given to marks->add(), oldest first, each once. */
    const char *refusal; /* What the server said of a write that it would not take; or NULL. */
    struct release {
        const char *cause; /* The key's gang was made to let go, for this: "Preemption". Or NULL. */
        const char *message;
    } release;

    /* What the driver can tell. */
    void *driver;
    struct progress (*progress)(const struct view *view, const struct gang *gang);
    /* Returns what the queue with this key has in use, and sets `*count`. */
    const struct usage *(*queue_uses)(const struct view *view, const char *key, size_t *count);
    uint64_t (*random)(const struct view *view);
    /* Makes an RSA key, as PKCS #1 in PEM and as a line of authorized_keys. It takes long. */
    void (*make_ssh_key)(const struct view *view, const char **private, const char **public);
};

enum order_verb {
    ORDER_CREATE,
    ORDER_PATCH, /* A JSON merge patch, whose body holds its preconditions: see order_open(). */
    ORDER_STRATEGIC_PATCH,
    ORDER_JSON_PATCH, /* For what is inside an array: see order_open_steps(). */
    ORDER_DELETE,     /* On the precondition of the UID and version that `object` has. */
};

/* An event, which is a courtesy: it may be lost. */
struct remark {
    struct object_ref about; /* Its `kind` is NULL where there is no event. */
    bool warning;
    const char *reason; /* Static. */
    const char *message;
};

/* One write. To delete what is gone counts as success. */
struct order {
    enum order_verb verb;
    struct object_ref object;
    const char *subresource; /* "status", or NULL. */
    const char *body;        /* NULL for ORDER_DELETE. */
    bool may_exist;          /* Of ORDER_CREATE: AlreadyExists counts as success. */
    bool alongside;          /* It need not wait for the order before it. */
    struct remark remark;    /* Made if it succeeds. */
};

/* What a controller wants. Orders are sent one after the other, and a failure drops those that are
 * not sent yet; the key is then shown again, after a back-off or as soon as it is marked. */
struct orders {
    struct arena *arena; /* The view's. */
    struct list items;   /* Each a `struct order`. */
    struct list remarks; /* Each a `struct remark`, made at once: so only for what happens once. */
    int64_t wake;        /* When to be shown the key again; TIME_NEVER at first. */
};

/* Where a controller says which of its keys are stale. */
struct marks {
    const struct store *store;
    /* Copies all three. A `hint`, which may be NULL, tells of what the store will not show. */
    void (*add)(struct marks *marks, const char *namespace, const char *name, const char *hint);
};

struct controller_type {
    const char *name; /* For the log. */
    unsigned system;  /* The enum take_over that turns it on. */
    /* Marks the keys that a change to any object concerns, in a time that does not grow with the
     * cluster. Either record may be NULL, and `after` is not derived yet. When the controller is
     * turned on, every object comes as new. */
    void (*notice)(struct marks *marks, const struct record *before, const struct record *after);
    /* Likewise when a gang's progress, group object or pods have changed. May be NULL. */
    void (*notice_gang)(struct marks *marks, const struct gang *gang);
    /* The key's object may be gone. */
    void (*reconcile)(const struct view *view, struct orders *orders);
};

/* Ends with NULL. */
extern const struct controller_type *const controllers[];

/* Adds an order, and returns it for the caller to set more. */
struct order *orders_add(struct orders *orders, enum order_verb verb, struct object_ref object,
                         const char *body);

/* Adds an event that goes with no write. */
void orders_remark(struct orders *orders, struct remark remark);

/* Asks to be shown the key again at `time`, or earlier. */
void orders_wake(struct orders *orders, int64_t time);

/* Frees the lists, and not the arena. */
void orders_clear(struct orders *orders);

struct json_writer;

/* Opens a body and its metadata, and the caller closes both. For ORDER_CREATE it writes the kind,
 * namespace and name; for a patch, the UID and the version as preconditions, each if it is set. */
void order_open(struct json_writer *json, enum order_verb verb, const struct object_ref *object);

/* Opens the array of a JSON patch, which the caller closes, with the version as precondition. */
void order_open_steps(struct json_writer *json, const struct object_ref *object);

/* Opens one of its operations, which the caller gives any `value` and closes. */
void order_open_step(struct json_writer *json, const char *operation, const char *pointer);

/* Writes `ownerReferences` with `owner` as the controller, into metadata that is open. */
void order_write_owner(struct json_writer *json, const struct object_ref *owner);
