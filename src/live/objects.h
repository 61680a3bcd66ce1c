/* Work that outlasts a change to the model names its objects, and finds them again when it needs
 * them. These are the references for that, and the requests that are made from them. */
#pragma once

#include "api/kinds.h"
#include "base/buffer.h"
#include "base/json_writer.h"
#include "kube/client.h"

struct arena;
struct patch;
struct pod;
struct store;

/* Returns a reference whose strings live in `arena`. */
struct object_ref ref_copy(struct arena *arena, struct object_ref ref);

/* Returns the pod that `ref` names, or NULL if it has gone or another has its name. */
struct pod *ref_find_pod(const struct store *store, const struct object_ref *ref);

/* Returns a request for one object, which borrows the strings of `ref`. `body` may be NULL. */
struct request ref_request(const struct object_ref *ref, enum request_verb verb,
                           const char *subresource, const char *body);

/* Returns the request that sends a patch, whose strings it borrows. */
struct request patch_request(const struct patch *patch);

/* Opens `metadata` with the preconditions of a write: the UID and the version, each if `ref` has
 * one. The caller may add members, and closes it. */
void ref_open_metadata(struct json_writer *json, const struct object_ref *ref);

/* Returns the request that binds a pod to `node`, on the preconditions of `pod`. */
struct request pod_binding(struct arena *arena, const struct object_ref *pod, const char *node,
                           int64_t now);

struct pod_condition {
    const char *type;
    const char *status;
    const char *reason;
    const char *message;
    int64_t now;
};

/* Returns the request that sets one condition of a pod, on the preconditions of `pod`. */
struct request pod_condition_patch(struct arena *arena, const struct object_ref *pod,
                                   const struct pod_condition *condition);

/* Returns a time as Kubernetes writes it. */
const char *time_text(struct arena *arena, int64_t time);
