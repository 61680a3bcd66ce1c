#include "live/objects.h"

#include <string.h>

#include "api/gangs/status.h"
#include "api/store.h"
#include "base/arena.h"
#include "base/timestamp.h"
#include "model/pod.h"

struct object_ref ref_copy(struct arena *arena, struct object_ref ref)
{
    ref.namespace = arena_strdup(arena, ref.namespace);
    ref.name = arena_strdup(arena, ref.name);
    ref.uid = arena_strdup(arena, ref.uid);
    ref.version = arena_strdup(arena, ref.version);
    return ref;
}

struct pod *ref_find_pod(const struct store *store, const struct object_ref *ref)
{
    struct pod *pod = store_find_pod(store, ref->namespace, ref->name);

    return pod && strcmp(pod->facts.uid, ref->uid) == 0 ? pod : NULL;
}

struct request ref_request(const struct object_ref *ref, enum request_verb verb,
                           const char *subresource, const char *body)
{
    return (struct request){
        .verb = verb,
        .group = ref->kind->group,
        .version = ref_served(ref),
        .resource = ref->kind->plural,
        .namespace = ref->namespace,
        .name = ref->name,
        .subresource = subresource,
        .body = body,
    };
}

struct request patch_request(const struct patch *patch)
{
    enum request_verb verb = patch->strategic ? REQUEST_STRATEGIC_PATCH : REQUEST_MERGE_PATCH;

    return ref_request(&patch->object, verb, patch->subresource, patch->body);
}

void ref_open_metadata(struct json_writer *json, const struct object_ref *ref)
{
    json_open_object(json, "metadata");
    if (ref->uid[0])
        json_write_string(json, "uid", ref->uid);
    if (ref->version[0])
        json_write_string(json, "resourceVersion", ref->version);
}

struct request pod_binding(struct arena *arena, const struct object_ref *pod, const char *node,
                           int64_t now)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    json_write_string(&json, "apiVersion", "v1");
    json_write_string(&json, "kind", "Binding");
    ref_open_metadata(&json, pod);
    json_write_string(&json, "name", pod->name);
    json_open_object(&json, "annotations");
    json_write_string(&json, ANNOTATION_BOUND_AT, time_text(arena, now));
    json_close_object(&json);
    json_close_object(&json);
    json_open_object(&json, "target");
    json_write_string(&json, "kind", "Node");
    json_write_string(&json, "name", node);
    json_close_object(&json);
    json_close_object(&json);
    return ref_request(pod, REQUEST_CREATE, "binding", buffer_finish(&body, arena));
}

struct request pod_condition_patch(struct arena *arena, const struct object_ref *pod,
                                   const struct pod_condition *condition)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    json_open_object(&json, NULL);
    ref_open_metadata(&json, pod);
    json_close_object(&json);
    json_open_object(&json, "status");
    json_open_array(&json, "conditions");
    json_open_object(&json, NULL);
    json_write_string(&json, "type", condition->type);
    json_write_string(&json, "status", condition->status);
    json_write_string(&json, "reason", condition->reason);
    json_write_string(&json, "message", condition->message);
    json_write_string(&json, "lastTransitionTime", time_text(arena, condition->now));
    json_close_object(&json);
    json_close_array(&json);
    json_close_object(&json);
    json_close_object(&json);
    return ref_request(pod, REQUEST_STRATEGIC_PATCH, "status", buffer_finish(&body, arena));
}

const char *time_text(struct arena *arena, int64_t time)
{
    struct buffer text = {0};

    timestamp_write(&text, time);
    return buffer_finish(&text, arena);
}
