/* An API server in memory: objects with resourceVersions, paged lists, watches with bookmarks and
 * compaction, merge patches, bindings, and deletion with grace and preconditions. It validates
 * nothing else. It is for the faults that a real server cannot be made to show.
 *
 * A resource is named as kubectl does: "pods", "jobs.batch". Every resource is there, at every
 * version, until server_serve() says otherwise. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/list.h"
#include "base/map.h"

struct json;
struct world;

/* One request, and the way back to whoever sent it. What the URL lacks is "". */
struct exchange {
    const char *method;
    const char *url;
    const char *token;
    const char *content_type;
    const char *body;
    void *note; /* For the test's own use. */

    /* Filled in by exchange_parse(). */
    const char *resource;
    const char *version;
    const char *namespace;
    const char *name;
    const char *subresource;
    const char *query;
    bool is_watch;
    bool is_dry_run;
    bool is_write; /* A dry run is none. */

    /* A watch gets any number of `write` first. The texts last as long as the world. */
    void (*write)(struct exchange *exchange, const char *text);
    void (*end)(struct exchange *exchange, int status, const char *body);
    bool closed; /* The sender has gone. */
};

/* One change. `before` is NULL for a creation, and `after` for a removal. */
struct change {
    const char *resource;
    const struct json *before;
    const struct json *after;
    const struct exchange *cause; /* NULL if it did not come over HTTP. */
    int64_t revision;
    const char *text; /* Of the object as a watch shows it. */
};

struct collection {
    const char *resource;
    const char *only_version; /* NULL for any, and "" for none. */
    struct map objects;       /* From "namespace/name" to its latest change. */
    struct list history;
    struct list watches;
};

struct server {
    struct world *world;
    struct map collections;
    int64_t revision;
    int64_t compacted;     /* History up to this revision is gone. */
    struct list snapshots; /* What continue tokens stand for. */
    const struct exchange *serving;

    /* For tests to set. */
    size_t page_max; /* If not 0, no page is longer, whatever was asked for. */
    void (*changed)(void *context, const struct change *change); /* It must change nothing. */
    void *context;
};

/* Returns an empty server, which lasts as long as the world. */
struct server *server_create(struct world *world);

/* Returns the collection of a resource. */
struct collection *server_collection(struct server *server, const char *resource);

/* Returns an object, or NULL. `namespace` is "" for one that has none. */
const struct json *server_get(struct server *server, const char *resource, const char *namespace,
                              const char *name);

/* Creates or replaces an object, and returns it with its UID and resourceVersion. */
const struct json *server_put(struct server *server, const char *resource,
                              const struct json *object);

/* Applies a strategic merge patch to an object that exists. */
void server_patch(struct server *server, const char *resource, const struct json *object,
                  const struct json *patch);

/* Removes an object at once. */
void server_remove(struct server *server, const char *resource, const struct json *object);

/* Deletes a pod as the API does: one that a kubelet runs is only marked, unless `grace` is 0.
 * `grace` is in seconds; -1 stands for the pod's own. */
void server_delete_pod(struct server *server, const struct json *pod, int64_t grace);

/* Serves a resource at one version; or at none if that is "", as when its CRD is deleted. */
void server_serve(struct server *server, const char *resource, const char *version);

/* Forgets all history: older watches and continue tokens get 410. */
void server_compact(struct server *server);

/* Ends the watches of a resource, or with NULL of all: cleanly if `code` is 0, and else after an
 * ERROR event. */
void server_end_watches(struct server *server, const char *resource, int code);

/* Takes the URL apart. */
void exchange_parse(struct exchange *exchange, struct world *world);

/* Returns a parameter of the query, unescaped; or NULL. */
const char *exchange_parameter(const struct exchange *exchange, struct world *world,
                               const char *name);

/* Answers with a Status. */
void exchange_refuse(struct exchange *exchange, struct world *world, int code, const char *reason);

/* Serves a parsed request. */
void server_handle(struct server *server, struct exchange *exchange);
