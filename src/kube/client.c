#include "kube/client.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/list.h"
#include "base/timestamp.h"
#include "kube/alarm.h"
#include "kube/kubeconfig.h"
#include "kube/login.h"
#include "kube/wire.h"

#define DEFAULT_TIMEOUT (30 * SECOND)

struct client {
    struct io *io;
    const struct kubeconfig *config;
    const struct log *log;
    struct login *login;
    struct list calls;
    struct list waiting; /* For credentials, oldest first. */
    struct client_counts counts;
};

struct call {
    struct client *client;
    struct arena *arena; /* Holds the call itself. */
    size_t index;        /* In `client->calls`. */
    struct request request;
    int64_t deadline;
    struct io_task *task;
    struct alarm give_up; /* While it has not been sent. */
    const char *unsent_for;
    unsigned generation; /* Of the credentials that it was sent with. */
    bool retried;
    bool repeated;
    io_data *data;
    reply_handler *done;
    void *context;
};

static void call_detach(struct call *call)
{
    struct client *client = call->client;
    struct call *moved = list_swap_out(&client->calls, call->index);

    if (moved)
        moved->index = call->index;
    list_remove(&client->waiting, call);
    alarm_stop(&call->give_up);
    client->io->cancel(client->io, call->task);
}

static void count_reply(struct client_counts *counts, const struct reply *reply)
{
    if (reply->outcome == REPLY_DONE)
        counts->done++;
    else if (reply->status == 0)
        counts->unanswered++;
    else if (reply->status == STATUS_TOO_MANY_REQUESTS)
        counts->throttled++;
    else if (reply->status >= STATUS_SERVER_ERROR)
        counts->failed++;
    else
        counts->refused++;
}

static void call_finish(struct call *call, struct io_result result)
{
    struct reply reply;

    result.repeated |= call->repeated;
    reply = wire_reply(call->arena, &call->request, &result);
    count_reply(&call->client->counts, &reply);
    call_detach(call);
    if (call->done)
        call->done(call->context, &reply);
    arena_destroy(call->arena);
}

static void on_give_up(void *context)
{
    struct call *call = context;

    call_finish(
        call, (struct io_result){.outcome = IO_NOT_SENT, .body = "", .problem = call->unsent_for});
}

static void on_data(void *context, const char *bytes, size_t length)
{
    struct call *call = context;

    call->data(call->context, bytes, length);
}

static void call_start(struct call *call);

static void on_result(void *context, const struct io_result *result)
{
    struct call *call = context;

    call->task = NULL;
    if (result->outcome == IO_ANSWERED && result->status == STATUS_UNAUTHORIZED &&
        login_refused(call->client->login, call->generation) && !call->retried) {
        call->retried = true;
        call->repeated = result->repeated;
        call_start(call);
        return;
    }
    call_finish(call, *result);
}

static void call_transmit(struct call *call, const struct credentials *credentials, int64_t timeout)
{
    struct io *io = call->client->io;
    struct buffer url = {0};
    struct io_request request = {
        .peer = &credentials->peer,
        .method = wire_method(call->request.verb),
        .token = credentials->token,
        .content_type = wire_content_type(call->request.verb),
        .body = call->request.body,
        .timeout = timeout,
        .send_by = call->request.send_by,
    };

    buffer_add(&url, call->client->config->server);
    wire_add_path(&url, &call->request, timeout);
    request.url = buffer_text(&url);
    call->generation = credentials->generation;
    if (call->data)
        call->task = io->stream(io, &request, on_data, on_result, call);
    else
        call->task = io->send(io, &request, on_result, call);
    buffer_free(&url);
}

static void call_start(struct call *call)
{
    struct client *client = call->client;
    int64_t left = call->deadline - client->io->monotonic(client->io);
    const char *problem;
    const struct credentials *credentials = login_get(client->login, &problem);

    if (credentials && left > 0) {
        alarm_stop(&call->give_up);
        call_transmit(call, credentials, left);
    } else if (problem) {
        call->unsent_for = arena_strdup(call->arena, problem);
        alarm_set(&call->give_up, 0);
    } else {
        call->unsent_for = "no credentials came in time";
        list_add(&client->waiting, call);
        alarm_set(&call->give_up, left);
    }
}

static void on_login_settled(void *context)
{
    struct client *client = context;
    struct list waiting = client->waiting;

    client->waiting = (struct list){0};
    for (size_t i = 0; i < waiting.count; i++)
        call_start(waiting.items[i]);
    list_free(&waiting);
}

static struct request request_copy(struct arena *arena, const struct request *request)
{
    struct request copy = *request;

    copy.group = arena_strdup(arena, request->group);
    copy.version = arena_strdup(arena, request->version);
    copy.resource = arena_strdup(arena, request->resource);
    copy.namespace = arena_strdup(arena, request->namespace);
    copy.name = arena_strdup(arena, request->name);
    copy.subresource = arena_strdup(arena, request->subresource);
    copy.query = arena_strdup(arena, request->query);
    copy.body = arena_strdup(arena, request->body);
    return copy;
}

struct call *client_stream(struct client *client, const struct request *request, io_data *data,
                           reply_handler *done, void *context)
{
    struct arena *arena = arena_create();
    struct call *call = arena_alloc(arena, 1, sizeof(*call));
    int64_t timeout = request->timeout > 0 ? request->timeout : DEFAULT_TIMEOUT;

    *call = (struct call){
        .client = client,
        .arena = arena,
        .index = list_add(&client->calls, call),
        .request = request_copy(arena, request),
        .deadline = client->io->monotonic(client->io) + timeout,
        .give_up = {.io = client->io, .ring = on_give_up, .context = call},
        .data = data,
        .done = done,
        .context = context,
    };
    call_start(call);
    return call;
}

struct call *client_send(struct client *client, const struct request *request, reply_handler *done,
                         void *context)
{
    return client_stream(client, request, NULL, done, context);
}

void client_cancel(struct call *call)
{
    if (!call)
        return;
    call_detach(call);
    arena_destroy(call->arena);
}

struct client *client_create(struct io *io, const struct kubeconfig *config, const struct log *log)
{
    struct client *client = xcalloc(1, sizeof(*client));

    client->io = io;
    client->config = config;
    client->log = log;
    client->login = login_create(io, config, log, on_login_settled, client);
    return client;
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    while (client->calls.count > 0)
        client_cancel(client->calls.items[0]);
    login_destroy(client->login);
    list_free(&client->calls);
    list_free(&client->waiting);
    free(client);
}

struct io *client_io(const struct client *client)
{
    return client->io;
}

const struct log *client_log(const struct client *client)
{
    return client->log;
}

struct client_counts client_count(const struct client *client)
{
    return client->counts;
}
