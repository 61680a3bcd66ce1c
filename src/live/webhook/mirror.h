/* A mirror: the latest state of one named object, and one write to it at a time. */
#pragma once

#include "kube/backoff.h"
#include "kube/client.h"
#include "kube/trouble.h"

struct arena;
struct json;
struct kind;

/* Set the fields of the first group, and leave the rest zeroed. Its texts are borrowed. */
struct mirror {
    struct client *client;
    const struct kind *kind;
    const char *namespace; /* NULL for a kind that has none. */
    const char *name;
    io_tick *changed; /* Called when `object` has changed, or is first known. */
    void *context;

    bool loaded;
    const struct json *object; /* NULL if there is none. It lasts until `changed` is next called. */

    struct arena *arena;
    char *selector;
    struct follower *follower;
    bool listed; /* The list under way has shown it. */
    struct call *write;
    int64_t quiet_until; /* On the monotonic clock. */
    struct backoff backoff;
    struct trouble trouble;
};

/* Starts following the object. */
void mirror_start(struct mirror *mirror);

/* Stops, and frees what it holds. */
void mirror_stop(struct mirror *mirror);

/* Returns whether it is loaded, and neither waits for a write to show nor backs off. */
bool mirror_may_write(const struct mirror *mirror);

/* Sends a write, which should carry the object's resourceVersion. A conflict is no trouble: another
 * replica was first, and its write will show. */
void mirror_write(struct mirror *mirror, enum request_verb verb, const char *body);

/* Returns why it cannot be read or written, or NULL. */
const char *mirror_problem(const struct mirror *mirror);
