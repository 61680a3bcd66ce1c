#include "support/sim/server.h"

#include <inttypes.h>

#include "base/arena.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/sim/server_reads.h"
#include "support/sim/tree.h"
#include "support/sim/world.h"

static void collection_release(void *context)
{
    struct collection *collection = context;

    map_clear(&collection->objects, NULL);
    list_free(&collection->history);
    list_free(&collection->watches);
}

static void server_release(void *context)
{
    struct server *server = context;

    map_clear(&server->collections, collection_release);
    list_free(&server->snapshots);
}

struct server *server_create(struct world *world)
{
    struct server *server = arena_alloc(world->arena, 1, sizeof(*server));

    server->world = world;
    server->revision = 1;
    arena_defer(world->arena, server_release, server);
    return server;
}

struct collection *server_collection(struct server *server, const char *resource)
{
    struct collection *collection = map_get(&server->collections, resource);

    if (!collection) {
        collection = arena_alloc(server->world->arena, 1, sizeof(*collection));
        collection->resource = arena_strdup(server->world->arena, resource);
        map_put(&server->collections, resource, collection);
    }
    return collection;
}

static const char *object_key(struct server *server, const struct json *object)
{
    return arena_printf(server->world->arena, "%s/%s", tree_text(object, "metadata.namespace"),
                        tree_text(object, "metadata.name"));
}

static const struct json *find(struct server *server, const char *resource, const char *key)
{
    const struct change *latest = map_get(&server_collection(server, resource)->objects, key);

    return latest ? latest->after : NULL;
}

const struct json *server_get(struct server *server, const char *resource, const char *namespace,
                              const char *name)
{
    return find(server, resource, arena_printf(server->world->arena, "%s/%s", namespace, name));
}

/* Gives `object` the next revision and, from `before` or afresh, its identity. */
static const struct json *stamp(struct server *server, const struct json *object,
                                const struct json *before)
{
    struct arena *arena = server->world->arena;
    const char *revision = arena_printf(arena, "%" PRId64, ++server->revision);
    const struct json *metadata = json_get(object, "metadata");
    const struct json *uid = json_at(before, "metadata.uid");
    const struct json *created = json_at(before, "metadata.creationTimestamp");

    if (!before) {
        uid = json_make(arena, JSON_STRING, arena_printf(arena, "uid-%s", revision), 0);
        created = json_make(arena, JSON_STRING, world_timestamp(server->world, 0), 0);
    }
    if (!before || !json_get(metadata, "creationTimestamp")) {
        metadata = tree_with(arena, metadata, "uid", uid);
        metadata = tree_with(arena, metadata, "creationTimestamp", created);
    }
    metadata =
        tree_with(arena, metadata, "resourceVersion", json_make(arena, JSON_STRING, revision, 0));
    return tree_with(arena, object, "metadata", metadata);
}

static const struct json *commit(struct server *server, const char *resource,
                                 const struct json *object, bool removed)
{
    struct collection *collection = server_collection(server, resource);
    struct change *change = arena_alloc(server->world->arena, 1, sizeof(*change));
    const char *key = object_key(server, object);

    change->resource = collection->resource;
    change->before = find(server, resource, key);
    object = stamp(server, object, change->before);
    change->after = removed ? NULL : object;
    change->cause = server->serving;
    change->revision = server->revision;
    change->text = tree_print(server->world->arena, object);
    if (removed)
        map_remove(&collection->objects, key);
    else
        map_put(&collection->objects, key, change);
    list_add(&collection->history, change);
    server_announce(collection, change);
    if (server->changed)
        server->changed(server->context, change);
    return object;
}

const struct json *server_put(struct server *server, const char *resource,
                              const struct json *object)
{
    return commit(server, resource, object, false);
}

void server_patch(struct server *server, const char *resource, const struct json *object,
                  const struct json *patch)
{
    const struct json *latest = find(server, resource, object_key(server, object));

    server_put(server, resource, tree_merge(server->world->arena, latest, patch, true));
}

void server_remove(struct server *server, const char *resource, const struct json *object)
{
    commit(server, resource, find(server, resource, object_key(server, object)), true);
}

void server_delete_pod(struct server *server, const struct json *pod, int64_t grace)
{
    int64_t given = INT64_MAX; /* A second delete can only shorten it. */

    json_int(json_at(pod, "metadata.deletionGracePeriodSeconds"), &given);
    if (grace < 0 && !json_int(json_at(pod, "spec.terminationGracePeriodSeconds"), &grace))
        grace = 30;
    if (grace == 0 || !json_at(pod, "spec.nodeName") || tree_is(pod, "status.phase", "Failed") ||
        tree_is(pod, "status.phase", "Succeeded"))
        server_remove(server, "pods", pod);
    else if (grace < given)
        server_patch(server, "pods", pod,
                     tree_of(server->world->arena,
                             "{'metadata':{'deletionTimestamp':'%s',"
                             "'deletionGracePeriodSeconds':%" PRId64 "}}",
                             world_timestamp(server->world, grace * SECOND), grace));
}

void server_serve(struct server *server, const char *resource, const char *version)
{
    struct collection *collection = server_collection(server, resource);

    collection->only_version = version;
    while (!*version && map_first(&collection->objects)) {
        const struct change *latest = map_value(map_first(&collection->objects));

        server_remove(server, resource, latest->after);
    }
    server_end_watches(server, resource, 0);
}

void server_compact(struct server *server)
{
    server->compacted = ++server->revision;
}
