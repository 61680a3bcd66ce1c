#include "ab/manifest.h"

#include <string.h>

#include "api/store.h"
#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/documents.h"
#include "base/fields.h"
#include "base/json.h"
#include "base/json_edit.h"
#include "base/timestamp.h"
#include "model/cluster.h"

enum {
    OBJECTS_MAX = GANG_SIZE_MAX + 64
};

bool is_pod_template(const struct json *value)
{
    return json_type(json_at(value, "spec.containers")) == JSON_ARRAY;
}

static bool has_template(const struct json *value)
{
    bool found = is_pod_template(value);

    for (const struct json *child = json_first(value); child && !found; child = json_next(child))
        found = has_template(child);
    return found;
}

/* A dump of a Job selects its pods by its old UID. */
static const struct json *without_selector(struct arena *arena, const struct json *job)
{
    static const char *const holders[] = {"metadata.labels", "spec.template.metadata.labels"};

    for (size_t i = 0; i < ARRAY_LEN(holders); i++) {
        const struct json *labels = json_at(job, holders[i]);

        labels = json_without(arena, labels, "controller-uid");
        labels = json_without(arena, labels, "batch.kubernetes.io/controller-uid");
        job = json_with(arena, job, holders[i], labels);
    }
    return json_without_at(arena, job, "spec.selector");
}

static const struct json *as_new(struct arena *arena, const struct job_object *object)
{
    /* With the times after which a finished job would go, and its logs with it. */
    static const char *const dropped[] = {
        "status",
        "metadata.uid",
        "metadata.resourceVersion",
        "metadata.generation",
        "metadata.generateName",
        "metadata.creationTimestamp",
        "metadata.deletionTimestamp",
        "metadata.managedFields",
        "metadata.ownerReferences",
        "metadata.finalizers",
        "spec.ttlSecondsAfterFinished",
        "spec.runPolicy.ttlSecondsAfterFinished",
    };
    const struct json *tree = object->tree;

    for (size_t i = 0; i < ARRAY_LEN(dropped); i++)
        tree = json_without_at(arena, tree, dropped[i]);
    if (kind_find(object->api_version, object->kind) == &kinds[KIND_JOB] &&
        !json_is_true(json_at(tree, "spec.manualSelector")))
        tree = without_selector(arena, tree);
    tree = json_with_text(arena, tree, "apiVersion", object->api_version);
    tree = json_with_text(arena, tree, "kind", object->kind);
    return json_with(arena, tree, "metadata.name", json_make(arena, JSON_STRING, object->name, 0));
}

static int read_object(struct arena *arena, const struct document *document,
                       struct job_object *object, struct error *err)
{
    static const char *const groups[] = {"PodGroup", "Workload", NULL};
    struct buffer text = {0};

    json_print(&text, document->root);
    object->tree = json_parse(arena, buffer_text(&text), text.length, err);
    buffer_free(&text);

    const char *stem = json_string(json_at(object->tree, "metadata.generateName"));

    object->api_version = arena_strdup(arena, document->api_version);
    object->kind = arena_strdup(arena, document->kind);
    object->name = json_scalar_text(arena, json_at(object->tree, "metadata.name"));
    object->namespace = json_scalar_text(arena, json_at(object->tree, "metadata.namespace"));
    object->is_of_job = has_template(object->tree) || word_index(object->kind, groups) >= 0;
    if (!object->name && stem)
        object->name = arena_printf(arena, "%sab", stem);
    if (!object->name || !*object->name)
        return error_set(err, "%.100s: metadata.name is missing", object->kind);
    if (kind_find(object->api_version, object->kind) == &kinds[KIND_NODE])
        return error_set(err, "a Node is no part of a job; give a cluster's nodes with --nodes");
    object->tree = as_new(arena, object);
    return 0;
}

static int add_object(void *context, const struct document *document, struct error *err)
{
    struct job_manifest *manifest = context;
    struct job_object *object = arena_alloc(manifest->arena, 1, sizeof(*object));

    if (manifest->objects.count == OBJECTS_MAX)
        return error_set(err, "a job may have %d objects", OBJECTS_MAX);
    if (read_object(manifest->arena, document, object, err) < 0)
        return error_wrap(err, "line %d", document_line(document, NULL));
    list_add(&manifest->objects, object);
    return 0;
}

/* Refuses what `plan` would, in the same words. */
static int check_fields(const char *file, const char *text, size_t length, struct error *err)
{
    struct cluster *cluster = cluster_create();
    struct store *store = store_create(cluster, STORE_PLAN, SECOND);
    int rc = store_load(store, file, text, length, err);

    store_destroy(store);
    cluster_destroy(cluster);
    return rc;
}

struct job_manifest *manifest_create(struct arena *arena)
{
    struct job_manifest *manifest = arena_alloc(arena, 1, sizeof(*manifest));

    manifest->arena = arena;
    list_free_with(&manifest->objects, arena);
    return manifest;
}

int manifest_read(struct job_manifest *manifest, const char *file, const char *text, size_t length,
                  struct error *err)
{
    if (documents_read(text, length, add_object, manifest, err) < 0)
        return error_wrap(err, "%s", file);
    return check_fields(file, text, length, err);
}

int manifest_check(const struct job_manifest *manifest, struct error *err)
{
    for (size_t i = 0; i < manifest->objects.count; i++) {
        if (has_template(((const struct job_object *)manifest->objects.items[i])->tree))
            return 0;
    }
    return error_set(err, "the manifest has no pod template that could be pinned to nodes");
}

int manifest_choose_namespace(struct job_manifest *manifest, const char *asked,
                              const char *otherwise, struct error *err)
{
    const char *chosen = asked;

    for (size_t i = 0; i < manifest->objects.count; i++) {
        const struct job_object *object = manifest->objects.items[i];

        if (!object->namespace || !*object->namespace)
            continue;
        if (chosen && strcmp(chosen, object->namespace) != 0)
            return error_set(err, "the %s %s is in the namespace %s, but the job is to run in %s",
                             object->kind, object->name, object->namespace, chosen);
        chosen = object->namespace;
    }
    manifest->namespace = chosen ? chosen : otherwise;
    return 0;
}

const struct job_object *manifest_job(const struct job_manifest *manifest)
{
    for (size_t i = 0; i < manifest->objects.count; i++) {
        const struct job_object *object = manifest->objects.items[i];

        if (object->is_of_job)
            return object;
    }
    return NULL;
}
