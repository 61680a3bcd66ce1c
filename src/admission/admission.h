/* Admission: what the webhook says to the API server about an object that is being written.
 *
 * A hook is pure: a review in, a verdict out. Each is one row of the table in hooks.c, and from
 * that come its path on the server and its entry in the configurations that `install` prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/list.h"
#include "base/map.h"

struct arena;
struct config;
struct json;
struct kind;
struct store;

/* The names that `install` and `run` must agree on. */
#define WEBHOOK_CONFIGURATION "muster"
#define WEBHOOK_SERVICE "muster-webhook"
#define WEBHOOK_SECRET "muster-webhook"

enum operation {
    OPERATION_CREATE = 1 << 0,
    OPERATION_UPDATE = 1 << 1,
    OPERATION_DELETE = 1 << 2,
};

/* What a replica knows when it is asked. A standby knows as much as the leader. */
struct admission_context {
    struct store *store; /* To be read, and never changed: a round may be under way. */
    const struct config *config;
    unsigned take_over;    /* Those that are in force. */
    const char *scheduler; /* Muster's first own scheduler name, to route pods to. */
};

/* One request. Its texts are empty, never NULL, where it says nothing. */
struct review {
    const struct admission_context *context;
    struct arena *arena; /* Lasts until the answer is written. */
    enum operation operation;
    const struct kind *kind; /* NULL if it is not in the table of kinds. */
    const char *version;
    const char *resource;
    const char *subresource;
    const char *namespace;
    const char *name; /* Empty if the server is yet to generate it. */
    const char *user;
    const struct json *object;     /* NULL for a deletion. */
    const struct json *old_object; /* NULL for a creation. */
};

/* Untouched, it allows the object as it is. Change it through the functions below. */
struct verdict {
    const struct review *review;
    const char *refusal;
    struct list warnings;
    struct buffer patch; /* Operations of a JSON patch, with commas between them. */
    struct map made;     /* The pointers of the objects that the patch has added. */
};

/* Refuses the request, unless it is refused already. */
void verdict_refuse(struct verdict *verdict, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds a line that kubectl shows to the user. */
void verdict_warn(struct verdict *verdict, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the member `key` of the object at the JSON pointer `parent` to `value`, which is JSON.
 * Objects that are missing on the way are added. `key` is escaped, and `parent` is not:
 *     verdict_set(verdict, "/spec", "suspend", "true");  */
void verdict_set(struct verdict *verdict, const char *parent, const char *key, const char *value);

/* As verdict_set(), for a string:
 *     verdict_set_text(verdict, "/spec/template/metadata/labels", "muster.dev/gang", name);  */
void verdict_set_text(struct verdict *verdict, const char *parent, const char *key,
                      const char *text);

/* As verdict_set(), but adds `value` at the end of the array `key`, which may be missing. */
void verdict_append(struct verdict *verdict, const char *parent, const char *key,
                    const char *value);

/* Removes the member `key` of the object at `parent`, if the reviewed object has it. */
void verdict_remove(struct verdict *verdict, const char *parent, const char *key);

/* Requests that a hook is sent. */
struct hook_rule {
    const char *group;    /* Empty for the core group. NULL ends a list of rules. */
    const char *resource; /* "jobs", or "jobs/status". */
    unsigned operations;  /* A mask of enum operation. */
    const char *version;  /* NULL for any. With one, the server converts the others to it. */
};

/* No hook is sent what is written in Muster's namespace or in kube-system, or by its account. */
struct hook {
    const char *name; /* Small letters and dashes. It is NAME.muster.dev, and served at /NAME. */
    bool mutates;
    /* It is installed with one of these take-overs, and allows everything while none of them is in
     * force. 0 for always. */
    unsigned take_over;
    /* May be NULL. It allows everything while this is false. Since a config may change at any time
     * it is installed all the same, and so must not be `strict`. */
    bool (*is_on)(const struct config *config);

    const struct hook_rule *rules; /* May be NULL. */
    /* May be NULL. It is sent `operations` on each kind of api/kinds.c of which this is true. */
    bool (*covers)(const struct kind *kind);
    unsigned operations;
    const char *label;     /* If not NULL, only objects that have this label are sent. */
    const char *condition; /* If not NULL, only requests of which this CEL is true. */
    /* Requests fail while no replica answers. Only for a hook whose rules, label and condition
     * leave out all that has nothing to do with Muster. */
    bool strict;

    void (*judge)(const struct review *review, struct verdict *verdict);
};

/* Ends with NULL. The API server calls those that mutate in this order. */
extern const struct hook *const hooks[];

/* Answers the `length` bytes that were posted to `path`, and returns the HTTP status. With 200 it
 * writes JSON to the empty `out`, and with any other a line that says what is wrong. */
int admission_answer(const struct admission_context *context, const char *path, const char *body,
                     size_t length, struct buffer *out);
