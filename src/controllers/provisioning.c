#include "controllers/provisioning.h"

#include <stdlib.h>
#include <string.h>

#include "api/pods/pods.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/json_writer.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"

#define ANNOTATION_CLASS "autoscaling.x-k8s.io/provisioning-class-name"

/* After a failure. It doubles with each further one. */
#define RETRY_FIRST MINUTE
#define RETRY_DOUBLINGS_MAX 5

static const char *request_of(const struct pod *pod)
{
    return ((const struct pod_record *)pod->record)->consumes;
}

static bool has_foreign_request(const struct pod *pod)
{
    return request_of(pod) && strncmp(request_of(pod), NEED_PREFIX, strlen(NEED_PREFIX)) != 0;
}

static bool add_to_sets(struct need *need, const struct pod *pod)
{
    size_t at = 0;

    while (at < need->set_count && need->sets[at].pod->facts.shape != pod->facts.shape)
        at++;
    if (at == NEED_SETS_MAX || has_foreign_request(pod))
        return false;
    if (at == need->set_count)
        need->sets[need->set_count++] = (struct need_set){pod, 0};
    need->sets[at].count++;
    return true;
}

bool need_measure(struct need *need)
{
    const struct gang *gang = need->gang;
    struct list waiting = {0};
    int64_t lacking = gang->facts.minimum;

    for (size_t i = 0; i < gang->pods.count; i++) {
        struct pod *pod = gang->pods.items[i];

        if (pod_is_unbound(pod) && !pod->facts.obstacle.reason)
            list_add(&waiting, pod);
        lacking -= pod_is_active(pod) ||
                   (pod->facts.phase == POD_SUCCEEDED && !gang->facts.minimum_excludes_succeeded);
    }
    /* The first ranks need not meet every role's minimum. */
    if (lacking > 0 && gang->facts.role_count)
        lacking = (int64_t)waiting.count;
    lacking = min64(lacking, (int64_t)waiting.count);
    list_sort(&waiting, pod_compare_rank);

    bool is_a_case = lacking > 1;

    for (int64_t i = 0; i < lacking && is_a_case; i++)
        is_a_case = add_to_sets(need, waiting.items[i]);
    list_free(&waiting);
    return is_a_case;
}

const char *need_identity(struct arena *arena, const struct need *need)
{
    struct buffer text = {0};

    buffer_printf(&text, "%s %s %s", need->provisioner, need->class, need->gang->facts.key);
    for (size_t i = 0; i < need->set_count; i++)
        buffer_printf(&text, " %s %d", need->sets[i].pod->facts.uid, need->sets[i].count);
    return buffer_finish(&text, arena);
}

const char *need_name_in(struct arena *arena, const struct record *object)
{
    const char *dash = strrchr(object->name, '-');

    return dash ? arena_strndup(arena, object->name, (size_t)(dash - object->name)) : object->name;
}

static struct object_ref ref_to(enum kind_id kind, const struct need *need, const char *name)
{
    return (struct object_ref){&kinds[kind], need->gang->facts.namespace, name, "", "", NULL};
}

struct object_ref need_template(struct arena *arena, const struct need *need, size_t set)
{
    return ref_to(KIND_POD_TEMPLATE, need, arena_printf(arena, "%s-t%zu", need->name, set));
}

/* Returns how many requests for the same need came before this one. */
static int64_t attempt_of(const struct provision_record *request)
{
    const char *mark = strrchr(request->record.name, 'r');

    return mark ? max64(min64(strtoll(mark + 1, NULL, 10), INT32_MAX), 0) : 0;
}

const struct provision_record *provision_newest(const struct list *objects)
{
    const struct provision_record *newest = NULL;

    for (size_t i = 0; i < objects->count; i++) {
        const struct provision_record *object = objects->items[i];

        if (object->record.kind->id == KIND_PROVISIONING_REQUEST &&
            (!newest || attempt_of(object) > attempt_of(newest)))
            newest = object;
    }
    return newest;
}

int64_t provision_retry_at(const struct provision_record *request)
{
    return request->failed_at + (RETRY_FIRST << min64(attempt_of(request), RETRY_DOUBLINGS_MAX));
}

/* A pod owns the object, so that it goes with the gang even if Muster has gone first. */
static void open_object(struct json_writer *json, const struct object_ref *object,
                        const char *provisioner, const char *pod_name, const char *pod_uid)
{
    order_open(json, ORDER_CREATE, object);
    json_open_object(json, "labels");
    json_write_string(json, LABEL_PROVISIONER, provisioner);
    json_close_object(json);
    json_open_array(json, "ownerReferences");
    json_open_object(json, NULL);
    json_write_string(json, "apiVersion", "v1");
    json_write_string(json, "kind", "Pod");
    json_write_string(json, "name", pod_name);
    json_write_string(json, "uid", pod_uid);
    json_close_object(json);
    json_close_array(json);
    json_close_object(json);
}

static void write_copy(struct json_writer *json, const char *key, const struct json *value)
{
    struct buffer text = {0};

    if (!value)
        return;
    json_print(&text, value);
    json_write_raw(json, key, buffer_text(&text));
    buffer_free(&text);
}

void provision_order_template(struct orders *orders, const struct object_ref *template,
                              const char *provisioner, const struct json *pod)
{
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    open_object(&json, template, provisioner, json_string(json_at(pod, "metadata.name")),
                json_string(json_at(pod, "metadata.uid")));
    json_open_object(&json, "template");
    json_open_object(&json, "metadata");
    write_copy(&json, "labels", json_at(pod, "metadata.labels"));
    json_close_object(&json);
    write_copy(&json, "spec", json_get(pod, "spec"));
    json_close_object(&json);
    json_close_object(&json);
    orders_add(orders, ORDER_CREATE, *template, buffer_finish(&body, orders->arena));
}

static void write_sets(struct json_writer *json, struct arena *arena, const struct need *need)
{
    json_open_array(json, "podSets");
    for (size_t i = 0; i < need->set_count; i++) {
        json_open_object(json, NULL);
        json_open_object(json, "podTemplateRef");
        json_write_string(json, "name", need_template(arena, need, i).name);
        json_close_object(json);
        json_write_int(json, "count", need->sets[i].count);
        json_close_object(json);
    }
    json_close_array(json);
}

static struct remark remark_on(struct arena *arena, const struct need *need, const char *name,
                               const struct provision_record *failed)
{
    struct object_ref about = store_gang_ref(need->gang);

    return (struct remark){
        .about = about.kind ? about : store_pod_ref(need->sets[0].pod),
        .warning = failed,
        .reason = "NodesRequested",
        .message = arena_printf(arena, "made the ProvisioningRequest %s%s%s", name,
                                failed ? ", since the last one ended as " : "",
                                failed ? failed->failure : ""),
    };
}

void provision_order_request(struct orders *orders, const struct need *need,
                             const struct provision_record *failed)
{
    struct arena *arena = orders->arena;
    const char *name =
        arena_printf(arena, "%s-r%lld", need->name, failed ? (long long)attempt_of(failed) + 1 : 0);
    struct object_ref request = ref_to(KIND_PROVISIONING_REQUEST, need, name);
    const struct pod_facts *owner = &need->sets[0].pod->facts;
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    open_object(&json, &request, need->provisioner, owner->name, owner->uid);
    json_open_object(&json, "spec");
    json_write_string(&json, "provisioningClassName", need->class);
    write_sets(&json, arena, need);
    json_close_object(&json);
    json_close_object(&json);
    orders_add(orders, ORDER_CREATE, request, buffer_finish(&body, arena))->remark =
        remark_on(arena, need, name, failed);
}

static void order_mark(struct orders *orders, const struct pod *pod, const char *request,
                       const char *class)
{
    struct object_ref ref = store_pod_ref(pod);
    struct buffer body = {0};
    struct json_writer json = {.out = &body};

    ref.version = "";
    order_open(&json, ORDER_PATCH, &ref);
    json_open_object(&json, "annotations");
    json_write_string(&json, ANNOTATION_CONSUMES, request);
    json_write_string(&json, ANNOTATION_CLASS, request ? class : NULL);
    json_close_object(&json);
    json_close_object(&json);
    json_close_object(&json);
    orders_add(orders, ORDER_PATCH, ref, buffer_finish(&body, orders->arena))->alongside = true;
}

/* A pod that has room is about to be bound, and a new version of it would make that bind fail. */
void provision_order_marks(struct orders *orders, const struct gang *gang, const char *request,
                           const char *class)
{
    for (size_t i = 0; i < gang->pods.count; i++) {
        const struct pod *pod = gang->pods.items[i];

        if (pod_is_unbound(pod) && !pod->hold && !has_foreign_request(pod) &&
            text_compare(request_of(pod), request) != 0)
            order_mark(orders, pod, request, class);
    }
}
