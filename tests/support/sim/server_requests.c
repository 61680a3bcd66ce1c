/* The server's HTTP side: URLs, and the rules of each write. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/json.h"
#include "support/sim/server.h"
#include "support/sim/server_reads.h"
#include "support/sim/tree.h"
#include "support/sim/world.h"

/* A write that is being served. */
struct write {
    struct server *server;
    struct arena *arena;
    struct exchange *exchange;
    const struct json *body;
    const struct json *stored; /* NULL for a creation. */
};

static const char *next_segment(char **rest)
{
    return *rest ? strsep(rest, "/") : "";
}

void exchange_parse(struct exchange *exchange, struct world *world)
{
    char *query = arena_strdup(world->arena, strstr(exchange->url, "/api") + 1);
    char *rest = strsep(&query, "?");
    const char *group = strcmp(next_segment(&rest), "apis") == 0 ? next_segment(&rest) : NULL;

    exchange->version = next_segment(&rest);
    exchange->resource = next_segment(&rest);
    exchange->namespace = "";
    if (rest && strchr(rest, '/') && strcmp(exchange->resource, "namespaces") == 0) {
        exchange->namespace = next_segment(&rest);
        exchange->resource = next_segment(&rest);
    }
    if (group)
        exchange->resource = arena_printf(world->arena, "%s.%s", exchange->resource, group);
    exchange->name = next_segment(&rest);
    exchange->subresource = next_segment(&rest);
    exchange->query = query ? query : "";
    exchange->is_watch = strstr(exchange->query, "watch=true") != NULL;
    exchange->is_dry_run = strstr(exchange->query, "dryRun=All") != NULL;
    exchange->is_write = strcmp(exchange->method, "GET") != 0 && !exchange->is_dry_run;
}

static const char *unescape(char *text)
{
    char *out = text;

    for (const char *in = text; *in; in++) {
        if (*in == '%') {
            *out++ = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        } else {
            *out++ = *in;
        }
    }
    *out = '\0';
    return text;
}

const char *exchange_parameter(const struct exchange *exchange, struct world *world,
                               const char *name)
{
    size_t length = strlen(name);

    for (const char *at = exchange->query; at; at = strchr(at, '&')) {
        at += *at == '&';
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            return unescape(
                arena_strndup(world->arena, at + length + 1, strcspn(at, "&") - length - 1));
    }
    return NULL;
}

void exchange_refuse(struct exchange *exchange, struct world *world, int code, const char *reason)
{
    exchange->end(exchange, code,
                  arena_printf(world->arena,
                               "{\"kind\":\"Status\",\"reason\":\"%s\",\"message\":\"%s\"}", reason,
                               reason));
}

static void refuse(const struct write *write, int code, const char *reason)
{
    exchange_refuse(write->exchange, write->server->world, code, reason);
}

/* Returns whether `wanted` names a value for `field` that the stored object does not have. */
static bool contradicts(const struct write *write, const struct json *wanted, const char *field)
{
    return !tree_is(wanted, field, "") &&
           !tree_is(json_get(write->stored, "metadata"), field, tree_text(wanted, field));
}

static bool fails_preconditions(const struct write *write, const struct json *wanted)
{
    return contradicts(write, wanted, "uid") || contradicts(write, wanted, "resourceVersion");
}

static void store(const struct write *write, const struct json *object, int status)
{
    struct exchange *exchange = write->exchange;
    const struct json *stored = write->stored;

    /* A patch that changes nothing makes no revision. */
    if (exchange->is_write &&
        (strcmp(exchange->method, "PATCH") != 0 ||
         strcmp(tree_print(write->arena, object), tree_print(write->arena, stored)) != 0))
        object = server_put(write->server, exchange->resource, object);
    exchange->end(exchange, status, tree_print(write->arena, object));
}

/* Returns the body with the namespace of the URL, and a name. */
static const struct json *placed_body(const struct write *write)
{
    const struct json *metadata = json_get(write->body, "metadata");
    const char *namespace = write->exchange->namespace;

    if (*namespace)
        metadata = tree_with(write->arena, metadata, "namespace",
                             json_make(write->arena, JSON_STRING, namespace, 0));
    if (!json_get(metadata, "name"))
        metadata = tree_with(write->arena, metadata, "name",
                             tree_of(write->arena, "'%s%" PRId64 "'",
                                     tree_text(metadata, "generateName"), write->server->revision));
    return tree_with(write->arena, write->body, "metadata", metadata);
}

static void serve_create(const struct write *write)
{
    const struct json *object = placed_body(write);

    if (strcmp(write->exchange->resource, "pods") == 0)
        object =
            tree_with(write->arena, object, "status", tree_of(write->arena, "{'phase':'Pending'}"));
    if (server_get(write->server, write->exchange->resource, write->exchange->namespace,
                   tree_text(object, "metadata.name")))
        refuse(write, 409, "AlreadyExists");
    else
        store(write, object, 201);
}

static void serve_update(const struct write *write)
{
    if (fails_preconditions(write, json_get(write->body, "metadata")))
        refuse(write, 409, "Conflict");
    else
        store(write, placed_body(write), 200);
}

static const struct json *patched(const struct write *write)
{
    const char *type = write->exchange->content_type;

    if (strstr(type, "json-patch"))
        return tree_patch(write->arena, write->stored, write->body);
    return tree_merge(write->arena, write->stored, write->body, strstr(type, "strategic") != NULL);
}

static void serve_patch(const struct write *write)
{
    const struct json *merged = patched(write);
    const struct json *metadata = json_get(merged, "metadata");
    bool to_status = strcmp(write->exchange->subresource, "status") == 0;
    const char *untouched = to_status ? "spec" : "status";
    /* Volcano's PodGroup has no status subresource. */
    bool is_split = strcmp(write->exchange->resource, "podgroups.scheduling.volcano.sh") != 0;

    if (is_split)
        merged = tree_with(write->arena, merged, untouched, json_get(write->stored, untouched));
    if (contradicts(write, metadata, "resourceVersion"))
        refuse(write, 409, "Conflict");
    else if (contradicts(write, metadata, "uid"))
        refuse(write, 422, "Invalid");
    else
        store(write, merged, 200);
}

static void serve_binding(const struct write *write)
{
    const struct json *pod = write->stored;
    const struct json *annotations = json_at(write->body, "metadata.annotations");

    if (fails_preconditions(write, json_get(write->body, "metadata")) ||
        json_at(pod, "spec.nodeName") || json_at(pod, "metadata.deletionTimestamp") ||
        json_first(json_at(pod, "spec.schedulingGates"))) {
        refuse(write, 409, "Conflict");
        return;
    }
    if (write->exchange->is_write)
        server_patch(
            write->server, "pods", pod,
            tree_merge(write->arena,
                       tree_of(write->arena,
                               "{'spec':{'nodeName':'%s'},'status':{'conditions':[{'type':"
                               "'PodScheduled','status':'True','reason':null,'message':"
                               "null,'lastTransitionTime':'%s'}]}}",
                               tree_text(write->body, "target.name"),
                               world_timestamp(write->server->world, 0)),
                       tree_with(write->arena, NULL, "metadata",
                                 tree_with(write->arena, NULL, "annotations", annotations)),
                       false));
    write->exchange->end(write->exchange, 201, "{\"kind\":\"Status\",\"status\":\"Success\"}");
}

static void serve_delete(const struct write *write)
{
    struct exchange *exchange = write->exchange;
    int64_t grace = -1;

    if (fails_preconditions(write, json_get(write->body, "preconditions"))) {
        refuse(write, 409, "Conflict");
        return;
    }
    (void)json_int(json_get(write->body, "gracePeriodSeconds"), &grace);
    if (exchange->is_write && strcmp(exchange->resource, "pods") == 0)
        server_delete_pod(write->server, write->stored, grace);
    else if (exchange->is_write)
        server_remove(write->server, exchange->resource, write->stored);
    exchange->end(exchange, 200, tree_print(write->arena, write->stored));
}

static void serve_write(struct server *server, struct exchange *exchange)
{
    struct write write = {.server = server, .arena = server->world->arena, .exchange = exchange};
    const char *body = exchange->body ? exchange->body : "{}";
    struct error err;

    write.body = json_parse(write.arena, body, strlen(body), &err);
    write.stored = server_get(server, exchange->resource, exchange->namespace, exchange->name);
    if (!write.body)
        refuse(&write, 400, "BadRequest");
    else if (!*exchange->name)
        serve_create(&write);
    else if (!write.stored)
        refuse(&write, 404, "NotFound");
    else if (strcmp(exchange->subresource, "binding") == 0)
        serve_binding(&write);
    else if (strcmp(exchange->method, "PUT") == 0)
        serve_update(&write);
    else if (strcmp(exchange->method, "PATCH") == 0)
        serve_patch(&write);
    else if (strcmp(exchange->method, "DELETE") == 0)
        serve_delete(&write);
    else
        refuse(&write, 405, "MethodNotAllowed");
}

static void serve_get(struct server *server, struct collection *collection,
                      struct exchange *exchange)
{
    const struct change *latest =
        map_get(&collection->objects,
                arena_printf(server->world->arena, "%s/%s", exchange->namespace, exchange->name));

    if (latest)
        exchange->end(exchange, 200, latest->text);
    else
        exchange_refuse(exchange, server->world, 404, "NotFound");
}

void server_handle(struct server *server, struct exchange *exchange)
{
    struct collection *collection = server_collection(server, exchange->resource);

    server->serving = exchange;
    if (collection->only_version && strcmp(collection->only_version, exchange->version) != 0)
        exchange->end(exchange, 404, "404 page not found");
    else if (strcmp(exchange->method, "GET") != 0)
        serve_write(server, exchange);
    else if (exchange->is_watch)
        server_watch(server, collection, exchange);
    else if (*exchange->name)
        serve_get(server, collection, exchange);
    else
        server_list(server, collection, exchange);
    server->serving = NULL;
}
