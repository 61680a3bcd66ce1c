#include "support/sim/server_reads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/json.h"
#include "base/timestamp.h"
#include "support/sim/tree.h"
#include "support/sim/world.h"

/* Which objects a request is about. */
struct filter {
    const char *namespace;
    const char *labels;
    const char *fields;
};

/* The rest of a list, as it was at its first page. */
struct snapshot {
    const char **texts;
    size_t count;
    int64_t revision;
};

struct watch {
    struct server *server;
    struct collection *collection;
    struct exchange *exchange;
    struct filter filter;
};

static int64_t number_parameter(struct server *server, const struct exchange *exchange,
                                const char *name)
{
    const char *text = exchange_parameter(exchange, server->world, name);

    return text ? strtoll(text, NULL, 10) : 0;
}

static struct filter filter_of(struct server *server, const struct exchange *exchange)
{
    return (struct filter){
        .namespace = exchange->namespace,
        .labels = exchange_parameter(exchange, server->world, "labelSelector"),
        .fields = exchange_parameter(exchange, server->world, "fieldSelector"),
    };
}

/* Knows `key`, `key=value` and `key!=value`, joined by commas. */
static bool selects(struct arena *arena, const char *selector, const struct json *object,
                    const struct json *(*find)(const struct json *object, const char *key))
{
    char *rest = arena_strdup(arena, selector);

    while (rest) {
        char *wanted = strsep(&rest, ",");
        bool negated = strchr(wanted, '!') != NULL;
        const char *value = json_string(find(object, strsep(&wanted, "!=")));

        if (wanted ? (strcmp(value ? value : "", wanted + negated) == 0) == negated : !value)
            return false;
    }
    return true;
}

static bool passes(struct server *server, const struct filter *filter, const struct json *object)
{
    struct arena *arena = server->world->arena;

    return object &&
           (!*filter->namespace || tree_is(object, "metadata.namespace", filter->namespace)) &&
           selects(arena, filter->labels, json_at(object, "metadata.labels"), json_get) &&
           selects(arena, filter->fields, object, json_at);
}

static struct snapshot take_snapshot(struct server *server, const struct collection *collection,
                                     const struct exchange *exchange)
{
    struct filter filter = filter_of(server, exchange);
    struct snapshot snapshot = {
        .texts = arena_alloc(server->world->arena, map_count(&collection->objects), sizeof(char *)),
        .revision = server->revision,
    };

    for (struct map_entry *at = map_first(&collection->objects); at; at = map_next(at)) {
        const struct change *latest = map_value(at);

        if (passes(server, &filter, latest->after))
            snapshot.texts[snapshot.count++] = latest->text;
    }
    return snapshot;
}

void server_list(struct server *server, struct collection *collection, struct exchange *exchange)
{
    struct arena *arena = server->world->arena;
    int64_t token = number_parameter(server, exchange, "continue");
    size_t limit = (size_t)number_parameter(server, exchange, "limit");
    struct snapshot rest = token ? *(struct snapshot *)server->snapshots.items[token - 1]
                                 : take_snapshot(server, collection, exchange);
    struct buffer page = {0};

    if (rest.revision < server->compacted) {
        exchange_refuse(exchange, server->world, 410, "Expired");
        return;
    }
    if (server->page_max && limit > server->page_max)
        limit = server->page_max;
    buffer_add(&page, "{\"items\":[");
    for (size_t i = 0; rest.count > 0 && (limit == 0 || i < limit); i++, rest.count--) {
        buffer_add(&page, i > 0 ? "," : "");
        buffer_add(&page, *rest.texts++);
    }
    buffer_printf(&page, "],\"metadata\":{\"resourceVersion\":\"%" PRId64 "\"", rest.revision);
    if (rest.count > 0)
        buffer_printf(&page, ",\"continue\":\"%zu\"",
                      1 + list_add(&server->snapshots, arena_copy(arena, &rest, 1, sizeof(rest))));
    buffer_add(&page, "}}");
    exchange->end(exchange, 200, buffer_finish(&page, arena));
}

static void send_event(struct watch *watch, const char *type, const char *object)
{
    struct buffer line = {0};

    buffer_add(&line, "{\"type\":\"");
    buffer_add(&line, type);
    buffer_add(&line, "\",\"object\":");
    buffer_add(&line, object);
    buffer_add(&line, "}\n");
    watch->exchange->write(watch->exchange, buffer_finish(&line, watch->server->world->arena));
}

static void send_change(struct watch *watch, const struct change *change)
{
    bool was = passes(watch->server, &watch->filter, change->before);

    if (passes(watch->server, &watch->filter, change->after))
        send_event(watch, was ? "MODIFIED" : "ADDED", change->text);
    else if (was)
        send_event(watch, "DELETED", change->text);
}

static void end_watch(struct watch *watch, int code)
{
    list_remove(&watch->collection->watches, watch);
    if (code)
        send_event(watch, "ERROR",
                   arena_printf(watch->server->world->arena,
                                "{\"kind\":\"Status\",\"message\":\"simulated\",\"code\":%d}",
                                code));
    watch->exchange->end(watch->exchange, 200, "");
}

static void on_watch_timeout(void *context)
{
    struct watch *watch = context;

    if (!list_has(&watch->collection->watches, watch))
        return;
    send_event(watch, "BOOKMARK",
               arena_printf(watch->server->world->arena,
                            "{\"metadata\":{\"resourceVersion\":\"%" PRId64 "\"}}",
                            watch->server->revision));
    end_watch(watch, 0);
}

void server_watch(struct server *server, struct collection *collection, struct exchange *exchange)
{
    struct watch *watch = arena_alloc(server->world->arena, 1, sizeof(*watch));
    int64_t since = number_parameter(server, exchange, "resourceVersion");

    *watch = (struct watch){server, collection, exchange, filter_of(server, exchange)};
    exchange->write(exchange, "");
    if (since < server->compacted) {
        end_watch(watch, 410);
        return;
    }
    for (size_t i = 0; i < collection->history.count; i++) {
        const struct change *change = collection->history.items[i];

        if (change->revision > since)
            send_change(watch, change);
    }
    list_add(&collection->watches, watch);
    world_after(server->world, number_parameter(server, exchange, "timeoutSeconds") * SECOND,
                on_watch_timeout, watch);
}

void server_announce(struct collection *collection, const struct change *change)
{
    for (size_t i = 0; i < collection->watches.count; i++) {
        struct watch *watch = collection->watches.items[i];

        if (!watch->exchange->closed)
            send_change(watch, change);
    }
}

void server_end_watches(struct server *server, const char *resource, int code)
{
    for (struct map_entry *at = map_first(&server->collections); at; at = map_next(at)) {
        struct collection *collection = map_value(at);

        while (collection->watches.count > 0 &&
               (!resource || strcmp(resource, collection->resource) == 0))
            end_watch(collection->watches.items[0], code);
    }
}
