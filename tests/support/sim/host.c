#include "support/sim/host.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/number.h"
#include "base/timestamp.h"
#include "support/sim/world.h"

/* Something on its way to the process. Those of one task arrive in order. */
struct message {
    struct io_task *task;
    const char *data; /* NULL for the task's result. */
    struct io_result result;
    struct message *next;
};

struct io_task {
    struct exchange exchange; /* First, so that one converts to the other. */
    struct host *host;
    struct mishap mishap;
    int64_t send_by;
    int64_t deadline;
    int64_t arrival; /* Of its latest message. */
    bool unsent;
    bool muted;            /* The server's answer goes nowhere. */
    struct message *inbox; /* What has arrived and has not been delivered. */
    struct message *inbox_last;
    io_tick *tick;
    io_data *data;
    io_done *done;
    void *context;
};

static int64_t host_wall(struct io *io)
{
    struct host *host = (struct host *)io;

    return WORLD_EPOCH + host->world->now + host->wall_skew;
}

static int64_t host_monotonic(struct io *io)
{
    return HOUR + ((struct host *)io)->world->now;
}

static uint64_t host_random(struct io *io)
{
    return world_random(((struct host *)io)->world);
}

static void host_cancel(struct io *io, struct io_task *task)
{
    struct host *host = (struct host *)io;

    if (!task)
        return;
    assert(!task->exchange.closed);
    task->exchange.closed = true;
    host->open_tasks--;
    if (task->data)
        list_remove(&host->streams, task);
}

static struct io_task *task_create(struct io *io, io_done *done, void *context)
{
    struct host *host = (struct host *)io;
    struct io_task *task = arena_alloc(host->world->arena, 1, sizeof(*task));

    task->host = host;
    task->done = done;
    task->context = context;
    host->open_tasks++;
    return task;
}

/* Returns whether the task's process can act now. If it is frozen, the task is resumed later. */
static bool may_act(struct io_task *task)
{
    if (task->exchange.closed)
        return false;
    if (task->host->frozen && !list_has(&task->host->held, task))
        list_add(&task->host->held, task);
    return !task->host->frozen;
}

static void deliver_data(struct io_task *task, const char *data)
{
    struct world *world = task->host->world;
    size_t length = strlen(data);
    size_t cut = world_chance(world, 10) ? (size_t)world_between(world, 0, (int64_t)length) : 0;

    if (task->host->received)
        task->host->received(task->host->context, &task->exchange, 200, data);
    if (cut > 0)
        task->data(task->context, data, cut);
    if (!task->exchange.closed)
        task->data(task->context, data + cut, length - cut);
}

static void deliver_result(struct io_task *task, struct io_result result)
{
    struct host *host = task->host;

    host_cancel(&host->io, task);
    if (task->tick) {
        task->tick(task->context);
        return;
    }
    result.body = result.body ? result.body : "";
    result.length = strlen(result.body);
    if (host->received && task->exchange.url)
        host->received(host->context, &task->exchange, result.status, result.body);
    task->done(task->context, &result);
}

static void empty_inbox(struct io_task *task)
{
    while (task->inbox && may_act(task)) {
        struct message *message = task->inbox;

        task->inbox = message->next;
        if (message->data)
            deliver_data(task, message->data);
        else
            deliver_result(task, message->result);
    }
}

static void on_arrival(void *context)
{
    struct message *message = context;
    struct io_task *task = message->task;

    if (task->inbox)
        task->inbox_last->next = message;
    else
        task->inbox = message;
    task->inbox_last = message;
    empty_inbox(task);
}

static void post(struct io_task *task, int64_t delay, struct message message)
{
    struct world *world = task->host->world;

    message.task = task;
    world_after(world, delay, on_arrival, arena_copy(world->arena, &message, 1, sizeof(message)));
}

static void post_failure(struct io_task *task, int64_t delay, enum io_outcome outcome,
                         const char *problem)
{
    post(task, delay, (struct message){.result = {.outcome = outcome, .problem = problem}});
}

static void post_from_server(struct io_task *task, struct message message)
{
    struct world *world = task->host->world;
    int64_t delay = world_between(world, 1, task->host->latency) + task->mishap.reply_delay;

    if (task->muted || task->exchange.closed)
        return;
    task->arrival = max64(task->arrival, world->now + delay);
    post(task, task->arrival - world->now, message);
}

static void on_server_write(struct exchange *exchange, const char *text)
{
    post_from_server((struct io_task *)exchange, (struct message){.data = text});
}

static void on_server_end(struct exchange *exchange, int status, const char *body)
{
    struct io_task *task = (struct io_task *)exchange;
    struct io_result result = {
        .status = status,
        .repeated = task->mishap.kind == MISHAP_REPEATED,
        .retry_after = task->mishap.retry_after,
        .body = body,
    };

    if (status >= 300 || (exchange->is_write && !strstr(exchange->resource, "leases")))
        world_trace(task->host->world, task->host->name, "%s %s%s%s %s%s -> %d%s", exchange->method,
                    exchange->resource, *exchange->subresource ? "/" : "", exchange->subresource,
                    exchange->name, exchange->is_dry_run ? " (dry run)" : "", status,
                    task->muted ? " (unheard)" : "");
    post_from_server(task, (struct message){.result = result});
}

static void on_request_arrival(void *context)
{
    struct io_task *task = context;
    struct host *host = task->host;
    enum mishap_kind kind = task->mishap.kind;

    task->muted = kind != MISHAP_NONE;
    if (kind != MISHAP_REFUSED && !(task->muted && task->exchange.is_watch))
        server_handle(host->server, &task->exchange);
    task->muted = false;
    if (kind == MISHAP_REFUSED || kind == MISHAP_FAILED_AFTER)
        exchange_refuse(&task->exchange, host->world, task->mishap.status, "Simulated");
    else if (kind == MISHAP_REPEATED)
        server_handle(host->server, &task->exchange);
}

/* Sends the request if that has still to be done, and delivers what has come. */
static void resume(void *context)
{
    struct io_task *task = context;
    struct host *host = task->host;
    int64_t left = task->deadline - host->world->now;
    int64_t delay;

    empty_inbox(task);
    if (!task->unsent || !may_act(task))
        return;
    task->unsent = false;
    if (left <= 0 || (task->send_by && host_monotonic(&host->io) >= task->send_by)) {
        post_failure(task, 0, IO_NOT_SENT, "the time to send it ran out");
        return;
    }
    if (host->sending)
        task->mishap = host->sending(host->context, &task->exchange);
    delay = world_between(host->world, 1, host->latency) + task->mishap.request_delay;
    post_failure(task, left, IO_LOST, "timed out");
    if (task->mishap.kind == MISHAP_RESET)
        post_failure(task, 1, IO_LOST, "connection reset");
    if (task->mishap.kind == MISHAP_UNREACHABLE)
        post_failure(task, 1, IO_NOT_SENT, "connection refused");
    else if (task->mishap.kind != MISHAP_REQUEST_LOST && (delay < left || task->mishap.straggles))
        world_after(host->world, delay, on_request_arrival, task);
}

static struct io_task *host_stream(struct io *io, const struct io_request *request, io_data *data,
                                   io_done *done, void *context)
{
    struct io_task *task = task_create(io, done, context);
    struct world *world = task->host->world;

    task->exchange = (struct exchange){
        .method = arena_strdup(world->arena, request->method),
        .url = arena_strdup(world->arena, request->url),
        .token = arena_strdup(world->arena, request->token),
        .content_type = arena_strdup(world->arena, request->content_type),
        .body = arena_strdup(world->arena, request->body),
        .write = on_server_write,
        .end = on_server_end,
    };
    exchange_parse(&task->exchange, world);
    task->data = data;
    task->unsent = true;
    task->send_by = request->send_by;
    task->deadline = world->now + request->timeout;
    if (data)
        list_add(&task->host->streams, task);
    world_after(world, 0, resume, task);
    return task;
}

static struct io_task *host_send(struct io *io, const struct io_request *request, io_done *done,
                                 void *context)
{
    return host_stream(io, request, NULL, done, context);
}

static struct io_task *host_spawn(struct io *io, const struct io_command *command, io_done *done,
                                  void *context)
{
    struct io_task *task = task_create(io, done, context);

    task->host->programs_run++;
    post(task, task->host->program_time, (struct message){.result = task->host->program});
    post_failure(task, command->timeout, IO_LOST, "it took too long");
    return task;
}

static struct io_task *host_timer(struct io *io, int64_t delay, io_tick *tick, void *context)
{
    struct io_task *task = task_create(io, NULL, context);

    task->tick = tick;
    post(task, delay, (struct message){0});
    return task;
}

static int host_read_file(struct io *io, const char *path, struct buffer *out, struct error *err)
{
    const char *text = map_get(&((struct host *)io)->files, path);

    if (text) {
        buffer_add(out, text);
        return 0;
    }
    error_set(err, "%s: No such file or directory", path);
    errno = ENOENT;
    return -1;
}

static void host_release(void *context)
{
    struct host *host = context;

    list_free(&host->streams);
    list_free(&host->held);
    map_clear(&host->files, NULL);
}

struct host *host_create(struct server *server, const char *name)
{
    struct host *host = arena_alloc(server->world->arena, 1, sizeof(*host));

    host->io = (struct io){
        .send = host_send,
        .stream = host_stream,
        .spawn = host_spawn,
        .timer = host_timer,
        .cancel = host_cancel,
        .wall = host_wall,
        .monotonic = host_monotonic,
        .random = host_random,
        .read_file = host_read_file,
    };
    host->world = server->world;
    host->server = server;
    host->name = name;
    host->latency = 5;
    arena_defer(server->world->arena, host_release, host);
    return host;
}

void host_write_file(struct host *host, const char *path, const char *text)
{
    map_put(&host->files, path, (void *)text);
}

void host_freeze(struct host *host)
{
    host->frozen = true;
}

void host_thaw(struct host *host)
{
    host->frozen = false;
    while (host->held.count > 0)
        world_after(host->world, world_between(host->world, 0, 3), resume, list_pop(&host->held));
}

void host_stall_watches(struct host *host, const char *resource, int64_t duration)
{
    for (size_t i = 0; i < host->streams.count; i++) {
        struct io_task *task = host->streams.items[i];

        if (!resource || strcmp(task->exchange.resource, resource) == 0)
            task->arrival = max64(task->arrival, host->world->now + duration);
    }
}

void host_break_watches(struct host *host)
{
    for (size_t i = 0; i < host->streams.count; i++)
        post_failure(host->streams.items[i], 1, IO_LOST, "connection reset");
}
