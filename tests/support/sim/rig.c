#include "support/sim/rig.h"

#include <string.h>

#include "base/arena.h"
#include "support/unit.h"

static int64_t log_now(void *context)
{
    return WORLD_EPOCH + ((struct rig *)context)->world->now;
}

static void log_emit(void *context, const char *line)
{
    buffer_add(&((struct rig *)context)->logged, line);
}

static struct mishap on_sending(void *context, struct exchange *exchange)
{
    struct rig *rig = context;

    rig->requests++;
    buffer_printf(&rig->sent, "%s %s %s\n", exchange->method, exchange->url,
                  exchange->token ? exchange->token : "-");
    if (rig->mishaps == 0)
        return (struct mishap){0};
    rig->mishaps--;
    return rig->mishap;
}

struct rig *rig_create(const struct rig *neighbour)
{
    struct server *server = neighbour ? neighbour->server : server_create(world_create(1));
    struct rig *rig = arena_alloc(server->world->arena, 1, sizeof(*rig));

    rig->world = server->world;
    rig->server = server;
    rig->host = host_create(server, "rig");
    rig->host->sending = on_sending;
    rig->host->context = rig;
    rig->config.server = "https://cluster";
    rig->log = (struct log){.now = log_now, .emit = log_emit, .context = rig};
    return rig;
}

struct rig *rig_connect(struct rig *rig)
{
    rig->client = client_create(&rig->host->io, &rig->config, &rig->log);
    return rig;
}

void rig_spoil(struct rig *rig, int count, struct mishap mishap)
{
    rig->mishaps = count;
    rig->mishap = mishap;
}

void rig_leave(struct rig *rig)
{
    client_destroy(rig->client);
    assert_int_equal(rig->host->open_tasks, 0);
    buffer_free(&rig->logged);
    buffer_free(&rig->sent);
}

void rig_destroy(struct rig *rig)
{
    rig_leave(rig);
    world_destroy(rig->world);
}

int count_occurrences(const struct buffer *buffer, const char *part)
{
    int count = 0;

    for (const char *at = strstr(buffer_text(buffer), part); at; at = strstr(at + 1, part))
        count++;
    return count;
}
