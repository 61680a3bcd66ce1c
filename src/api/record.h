/* Inside the store, for src/api and for the controllers to read. Each object becomes a typed record
 * in an arena of its own.
 *
 *     put     read the new record; it inherits from the old one, which is retired
 *     sync    forget the retired, derive the stale, then free the retired
 *
 * The model borrows from records, which is why a retired one lives until the sync has ended. A
 * record that depends on another object is tied to that object's name, and turns stale whenever
 * something of that name comes, changes or goes. */
#pragma once

#include "api/devices/devices.h"
#include "api/gangs/notes.h"
#include "api/kueue/state.h"
#include "api/nodes/levels.h"
#include "api/store.h"
#include "base/fields.h"
#include "base/list.h"
#include "base/map.h"

struct record {
    const struct kind *kind;
    struct arena *arena;
    struct arena *derived; /* What its last derivation made; often NULL. */
    const char *namespace; /* Interned; NULL for a kind that has none. */
    const char *name;
    const char *uid;     /* Empty if it has none. */
    const char *version; /* Likewise. */
    const char *served;  /* The API version in which the server gave it; NULL in a plan. */
    const char *fault;   /* The object and the first field that could not be read, or NULL. */
    int64_t created;
    int64_t sequence; /* Its place in the files if it has no creation time, else 0. */
    int64_t gone_by;  /* The deadline of its deletion, or 0. */
    unsigned listing; /* The list of its kind during which it was last put. */
    bool stale;
    bool retired;
};

/* An object that is being read. */
struct reading {
    struct store *store;
    struct record *record;
    struct fields *fields;
    const struct json *object;
    const struct json *metadata;
    const struct json *labels;
    const struct json *annotations;
    const struct json *spec;
    const struct json *status;
};

/* How the store treats one kind. Every function but `read` may be NULL. */
struct record_type {
    size_t size; /* Of a struct that begins with `struct record`. */
    /* Fills in the record, and changes nothing else. Returns false if it is not worth keeping. */
    bool (*read)(const struct reading *reading);
    /* Notes work for the next sync, as soon as any record of the kind has come or gone. */
    void (*announce)(struct store *store);
    /* Hands what `old` has in the model on to its successor. */
    void (*inherit)(struct record *record, struct record *old);
    void (*derive)(struct store *store, struct record *record);
    /* Undoes what a retired record still has. It may never have been derived. */
    void (*forget)(struct store *store, struct record *record);
};

struct table {
    struct map records;    /* By "NAMESPACE/NAME", or by name. */
    struct map dependents; /* By the same keys: the records that are tied to each. */
    unsigned listing;
    bool is_listing;
    bool is_absent;
    const char *served; /* As store_served() returns it, or NULL. */
};

struct store {
    struct cluster *cluster;
    struct strings *strings; /* The cluster's. */
    enum store_mode mode;
    int64_t now;
    int64_t sequence;
    struct arena *scratch; /* Emptied after each put and each sync. */
    struct table tables[KIND_COUNT];

    struct list own_names;
    unsigned take_over;
    struct arena *configured; /* Holds `defaults` and the configured levels. */
    struct notes defaults;
    const char *provisioning_class; /* May be NULL. */
    struct levels levels;
    struct device_records devices;
    struct kueue kueue;
    int default_priority;
    bool all_gpu_jobs;
    int protected_priority;

    store_observer *observer;
    void *observer_context;

    struct map groups;
    struct map tenants;    /* By namespace; see api/guards/allotments.h. */
    struct list rivals;    /* The live pods of systems that can be taken over. */
    struct list suspended; /* The Jobs that carry ANNOTATION_SUSPENDED. */
    struct list expanded;  /* The pods that were made for jobs that have none. */
    struct map marked_nodes;
    struct map asked_pods; /* Those that carry ANNOTATION_CHECKPOINT_REQUESTED. */
    struct runs *runs;     /* NULL unless they are followed. */
    struct list stale_statuses;
    struct list skipped;
    struct map skipped_by_name;
    struct list remarks;

    /* The work of the next sync. */
    struct list stale;
    struct list retired;
    struct list stale_groups;
    struct list stale_tenants;
    struct list unpublished; /* Pods that are derived, and wait for their gangs to be. */
    struct list old_gangs;
    struct list old_arenas;
    bool all_groups_stale;
    bool links_stale; /* Any pod may now be in another group. */
};

/* Reads and puts one object. On a fault, returns -1 and leaves the value to blame in `*culprit`. */
int store_read(struct store *store, const struct kind *kind, const struct json *object,
               const struct json **culprit, struct error *err);

/* Returns a reading of the template `object`, as part of the object that `outer` reads. */
struct reading reading_of(const struct reading *outer, const struct json *object);

/* Adds a copy of `text` to store_remarks(), unless it is there or there are very many. */
void store_remark(struct store *store, const char *text);

/* Returns a copy of `text` that lasts as long as the record. NULL gives NULL. */
const char *reading_copy(const struct reading *reading, const char *text);

/* As reading_copy(), but interned. */
const char *reading_intern(const struct reading *reading, const char *text);

/* Returns whether the object is as someone typed it, and no API server has checked it. */
bool reading_is_typed(const struct reading *reading);

/* Returns the object's controller. */
struct controller reading_controller(const struct reading *reading);

/* Returns the condition of this type in the object's status, or NULL. */
const struct json *reading_condition(const struct reading *reading, const char *type);

/* Returns whether the object has the condition of this type with status True. */
bool reading_is(const struct reading *reading, const char *type);

/* Returns a zeroed record of a kind, in a new arena and in no table. */
struct record *record_create(const struct kind *kind);

/* Returns the record with this name, or NULL. `namespace` is NULL for a kind that has none. */
void *record_find(const struct store *store, enum kind_id kind, const char *namespace,
                  const char *name);

/* Has the next sync derive the record, and all that is tied to it. */
void record_touch(struct store *store, struct record *record);

/* Does so for every record of a kind. */
void record_touch_all(struct store *store, enum kind_id kind);

/* Has the next sync forget and free a record that is in no table. */
void record_retire(struct store *store, struct record *record);

/* Gives the record a new `derived` arena. The old one lasts until the sync has ended. */
struct arena *record_renew(struct store *store, struct record *record);

/* Returns the reference to the record's object. */
struct object_ref record_ref(const struct record *record);

/* Returns whether two UIDs may be of one object. People leave them out of their files. */
bool uids_agree(const char *a, const char *b);

/* Appends the key under which a table keeps an object. */
void record_write_key(struct buffer *out, const char *namespace, const char *name);

/* Ties the record that is being read to an object, in its own namespace if the kind has them. */
void tie_add(const struct reading *reading, enum kind_id kind, const char *name);

/* Returns the ties to an object as a chain, or NULL. Some may be of retired records. */
const struct tie *tie_first(const struct store *store, enum kind_id kind, const char *namespace,
                            const char *name);

struct tie {
    struct record *record;
    struct tie *next;
    struct tie *previous;
    struct bundle *bundle;
};
