/* The store: Kubernetes objects in, the model out. Files, lists and watches all enter through put
 * and delete, in any order. Those only take note; store_sync() derives what they touched and
 * updates the cluster, which then is as a fresh load of the same objects would leave it.
 *
 * Built for 50,000 nodes and a million pods: a record is typed and small, no parsed tree outlives
 * its event, and the cost of an event does not grow with the cluster.
 *
 * The model's pods and gangs change only in store_sync() and store_destroy(). What the look-ups
 * below return is as of the last sync or newer, and lasts until the next sync. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "api/kinds.h"

struct arena;
struct cluster;
struct config;
struct error;
struct gang;
struct json;
struct list;
struct pod;
struct record;
struct store;

/* Set on a Job that Muster has suspended, until it resumes it. Any value will do. */
#define ANNOTATION_SUSPENDED "muster.dev/suspended"

/* Set, with the cause, on a Job that Muster has suspended for good. */
#define ANNOTATION_ENDED "muster.dev/ended"

enum store_mode {
    /* Objects come from an API server. A bad one is kept as well as can be, and makes its own gang
     * Invalid. Only pods that name a served scheduler are placed. */
    STORE_LIVE,
    /* Objects are as people type them. A bad one is refused. Every unbound pod is placed, and jobs
     * that have no pods yet are given some. */
    STORE_PLAN,
};

/* Returns an empty store that feeds `cluster`. It serves the scheduler name "muster", and in
 * STORE_PLAN takes over everything. `now` is the creation time of objects that have none. */
struct store *store_create(struct cluster *cluster, enum store_mode mode, int64_t now);

/* Takes all that it added out of the cluster, and frees the store. Accepts NULL. Destroy the
 * engine before it, and the cluster after it. */
void store_destroy(struct store *store);

/* Applies the topology levels and gang defaults of `config`, which it copies. */
void store_configure(struct store *store, const struct config *config);

/* Sets Muster's own scheduler names, which it copies, and the take-overs that are in force. It
 * costs a look at every pod, unless nothing changes. */
void store_serve(struct store *store, const char *const *names, size_t count, unsigned take_over);

/* Adds or replaces an object of a kind that has a `type`; its own apiVersion and kind are not
 * read. Returns -1 if something in it cannot be read, naming the object and the field. In
 * STORE_LIVE that is only to be logged: the store has made the best of it. */
int store_put(struct store *store, const struct kind *kind, const struct json *object,
              struct error *err);

/* As store_put(), for an object that an API server holds: whatever the store's mode, it is read as
 * in STORE_LIVE. */
int store_put_served(struct store *store, const struct kind *kind, const struct json *object,
                     struct error *err);

/* Reads an object as store_put() would, as far as it can be read, and keeps nothing. The record is
 * held by `owner`, which must be destroyed before the store is next changed. */
struct record *store_preview(struct store *store, const struct kind *kind,
                             const struct json *object, struct arena *owner);

/* Removes the object that has the namespace and name of `object`, if it is there. */
void store_delete(struct store *store, const struct kind *kind, const struct json *object);

/* Begins a new list of a kind. It may be called again if that list is given up. */
void store_mark(struct store *store, const struct kind *kind);

/* Ends the list: removes each object of the kind that was not put since store_mark(). */
void store_sweep(struct store *store, const struct kind *kind);

/* Says whether the API server lacks a kind altogether, which a list of no objects does not. */
void store_set_absent(struct store *store, const struct kind *kind, bool is_absent);

/* Returns what store_set_absent() last said, or false. */
bool store_is_absent(const struct store *store, const struct kind *kind);

/* Says in which of its `versions` the API server now gives a kind; NULL for none. */
void store_set_served(struct store *store, const struct kind *kind, const char *version);

/* Returns that version, in which objects are to be made; or else the kind's first. */
const char *store_served(const struct store *store, const struct kind *kind);

/* Puts every object in `length` bytes of manifests, and stops at the first error, which names
 * `file`, the line, the object and the field. */
int store_load(struct store *store, const char *file, const char *text, size_t length,
               struct error *err);

typedef void store_observer(void *context, const struct record *before, const struct record *after);

/* Has `observer`, which may be NULL, called whenever an object comes, changes or goes. */
void store_observe(struct store *store, store_observer *observer, void *context);

/* Brings the cluster up to date. Not to be called during a round. */
void store_sync(struct store *store);

/* Objects of one kind that store_load() passed over. */
struct skipped_kind {
    const char *api_version;
    const char *kind;
    size_t count;
    bool holds_pods; /* One of them seems to have a pod template. */
};

/* Returns each `struct skipped_kind`, in the order met. */
const struct list *store_skipped(const struct store *store);

/* Returns the warnings that belong to no gang, as texts. The list only grows. */
const struct list *store_remarks(const struct store *store);

/* Returns how many objects of a kind are kept. */
size_t store_count(const struct store *store, const struct kind *kind);

/* Returns the model's pod with this name, or NULL. It has none for a pod that is neither bound
 * nor Muster's to place, or that has finished and is in no gang. */
struct pod *store_find_pod(const struct store *store, const char *namespace, const char *name);

/* The object that makes a pod again. */
struct controller {
    const char *api_version;
    const char *kind;
    const char *name; /* NULL if the pod has no controller. */
    const char *uid;
};

/* Returns the reference to a pod. */
struct object_ref store_pod_ref(const struct pod *pod);

/* Returns the name of the scheduler that a pod asks for. */
const char *store_pod_scheduler(const struct pod *pod);

/* Returns the reference to a gang's PodGroup or Job. Its `kind` is NULL if the gang has none. */
struct object_ref store_gang_ref(const struct gang *gang);

/* Returns a gang whose group object or pods have changed since it was last returned, so that its
 * status may be out of date; or NULL when there is no more. Call it after a sync. */
struct gang *store_take_stale(struct store *store);

/* Returns "NAMESPACE/NAME" of a live pod of the real `system`, one enum take_over; or NULL. */
const char *store_rival_pod(const struct store *store, unsigned system);

/* What stopping and resuming a job needs to know. */
struct job_view {
    struct object_ref ref;
    const char *suspend_path; /* The JSON pointer to its suspend flag. */
    bool queued;              /* Muster admits it in Kueue's place, and only that resumes it. */
    bool suspended;
    bool suspended_by_muster; /* It carries ANNOTATION_SUSPENDED. */
    bool suspension_seen;     /* Its controller reports it as suspended. */
    bool finished;            /* It is complete, has failed or is being deleted. */
    /* When the last of its unfinished pods is past its deletion deadline: TIME_NEVER while one is
     * not being deleted, and 0 if it has none. */
    int64_t pods_gone_by;
};

/* Describes a job, at the cost of a look at its pods. Returns false if there is none. */
bool store_find_job(const struct store *store, const struct object_ref *ref, struct job_view *view);

/* Returns the top job of `pod`, which may be still to come from the API server. Its `kind` is NULL
 * if there is none that can be suspended. */
struct object_ref store_pod_job(const struct store *store, const struct pod *pod);

/* Returns how many jobs carry ANNOTATION_SUSPENDED. */
size_t store_suspended_count(const struct store *store);

/* Describes one of them. Indexes hold until the next sync. */
struct job_view store_suspended_job(const struct store *store, size_t index);
