/* Follows one resource: a paged list, then a watch, for ever. Whatever goes wrong is logged and
 * retried with back-off. A resource that the server does not have is looked for every few seconds.
 *
 * A list is for mark and sweep: what was not put between `list_begin` and `list_end` is gone. A
 * list that breaks off has no `list_end`; another `list_begin` follows. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct client;
struct follower;
struct json;

/* The texts are borrowed for the follower's life. The last three may be NULL. */
struct follow_target {
    const char *group;           /* NULL or "" for the core group. */
    const char *const *versions; /* NULL last. The first that the server has is used. */
    const char *resource;
    const char *namespace;
    const char *label_selector;
    const char *field_selector;
};

/* An object lasts until the handler returns; a listed one may lack `kind` and `apiVersion`.
 * A handler may call follower_relist(), but not follower_destroy(). Any may be NULL. */
struct follow_handlers {
    void (*list_begin)(void *context);
    void (*put)(void *context, const struct json *object);
    void (*remove)(void *context, const struct json *object); /* With its last state. */
    void (*list_end)(void *context);
    /* The server has no such resource, so none of its objects is left. It takes the place of a
     * whole list, and is not repeated until the resource has been seen or a relist is asked for. */
    void (*absent)(void *context);
};

/* Starts following. Both structs are copied. */
struct follower *follower_create(struct client *client, const struct follow_target *target,
                                 const struct follow_handlers *handlers, void *context);

/* Stops, and frees the follower. Accepts NULL. */
void follower_destroy(struct follower *follower);

/* Drops the watch or list under way, and lists afresh. That list shows every write that the server
 * had finished before this call, however far behind the watch was. */
void follower_relist(struct follower *follower);

/* Returns whether the handlers have been given a whole state: the latest list has ended, or the
 * resource is absent. It is false from follower_relist(), or the loss of the watch's place, until
 * just before the next `list_end` or `absent`. */
bool follower_is_loaded(const struct follower *follower);

/* Returns the version of the latest list, also while it runs; NULL if absent or not yet known. */
const char *follower_version(const struct follower *follower);

/* Returns the resourceVersion up to which the handlers have been told, or 0 if it is not loaded. */
uint64_t follower_position(const struct follower *follower);

/* Returns why its latest request failed, or NULL if all is well. An absent resource is well. */
const char *follower_problem(const struct follower *follower);

/* Returns the HTTP status behind follower_problem(), or 0. */
int follower_problem_status(const struct follower *follower);
