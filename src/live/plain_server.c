#include "live/plain_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/list.h"
#include "live/probe_server.h"

enum {
    HEADERS_MAX = 16 * 1024
};

struct plain_server {
    struct evhttp *http;
    plain_handler *handler;
    void *context;
    struct list connections; /* The oldest first. */
    struct event *tick;      /* Each second, while there are any. */
};

/* evhttp has no deadline for a whole request, and does not say when a connection ends. So this
 * keeps a reference to the stream, and with it the socket. */
struct connection {
    struct bufferevent *stream;
    bool has_asked;
    int seconds_left;
};

/* evhttp takes its callbacks away when it lets go. */
static bool is_over(const struct connection *connection)
{
    bufferevent_event_cb on_event = NULL;

    bufferevent_getcb(connection->stream, NULL, NULL, &on_event, NULL);
    return !on_event;
}

/* The socket is closed at once, since libevent would wait for a burst of accepts to end. */
static void hang_up(struct plain_server *server, struct connection *connection)
{
    evutil_socket_t socket = bufferevent_getfd(connection->stream);

    if (!is_over(connection))
        bufferevent_trigger_event(connection->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
    bufferevent_setfd(connection->stream, -1);
    if (socket >= 0)
        (void)close(socket);
    bufferevent_decref(connection->stream);
    list_remove(&server->connections, connection);
    free(connection);
}

static void sweep(struct plain_server *server, int seconds_passed)
{
    for (size_t i = server->connections.count; i > 0; i--) {
        struct connection *connection = server->connections.items[i - 1];

        connection->seconds_left -= seconds_passed;
        if (connection->seconds_left < 0 || is_over(connection))
            hang_up(server, connection);
    }
}

static void keep_ticking(struct plain_server *server)
{
    if (server->connections.count > 0 && !evtimer_pending(server->tick, NULL))
        evtimer_add(server->tick, &(struct timeval){.tv_sec = 1});
}

static void on_tick(evutil_socket_t none, short what, void *server)
{
    (void)none;
    (void)what;
    sweep(server, 1);
    keep_ticking(server);
}

static struct connection *find_dawdler(const struct plain_server *server)
{
    for (size_t i = 0; i < server->connections.count; i++) {
        struct connection *connection = server->connections.items[i];

        if (!connection->has_asked)
            return connection;
    }
    return server->connections.items[0];
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct plain_server *server = context;
    struct connection *connection = xcalloc(1, sizeof(*connection));

    sweep(server, 0);
    if (server->connections.count == PLAIN_CONNECTIONS_MAX)
        hang_up(server, find_dawdler(server));
    connection->stream = must_have(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
    connection->seconds_left = PLAIN_REQUEST_SECONDS;
    bufferevent_incref(connection->stream);
    bufferevent_setwatermark(connection->stream, EV_READ, 0, 2 * HEADERS_MAX);
    list_add(&server->connections, connection);
    keep_ticking(server);
    return connection->stream;
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct plain_server *server = context;
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    struct bufferevent *stream =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));

    for (size_t i = 0; i < server->connections.count; i++) {
        struct connection *connection = server->connections.items[i];

        if (connection->stream == stream)
            *connection = (struct connection){stream, true, PLAIN_ANSWER_SECONDS};
    }
    bufferevent_disable(stream, EV_READ);
    server->handler(server->context, request, path ? path : "");
}

struct plain_server *plain_server_create(struct event_base *base,
                                         const struct listen_address *address,
                                         plain_handler *handler, void *context, struct error *err)
{
    struct evhttp *http = listen_address_serve(base, address, err);

    if (!http)
        return NULL;

    struct plain_server *server = xcalloc(1, sizeof(*server));

    *server = (struct plain_server){.http = http, .handler = handler, .context = context};
    server->tick = must_have(evtimer_new(base, on_tick, server));
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, HEADERS_MAX);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, PLAIN_ANSWER_SECONDS);
    evhttp_set_bevcb(http, on_connection, server);
    evhttp_set_gencb(http, on_request, server);
    return server;
}

void plain_server_destroy(struct plain_server *server)
{
    if (!server)
        return;
    while (server->connections.count)
        hang_up(server, server->connections.items[0]);
    evhttp_free(server->http);
    event_free(server->tick);
    list_free(&server->connections);
    free(server);
}

static bool wants_body(const struct evhttp_request *request)
{
    return evhttp_request_get_command(request) != EVHTTP_REQ_HEAD;
}

static void send_reply(struct evhttp_request *request, int status, const char *type)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evhttp_add_header(headers, "Cache-Control", "no-store");
    evhttp_add_header(headers, "Connection", "close");
    evhttp_send_reply(request, status, NULL, NULL);
}

void plain_respond(struct evhttp_request *request, int status, const char *type, const char *text)
{
    if (wants_body(request))
        evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
    send_reply(request, status, type);
}

void plain_respond_shared(struct evhttp_request *request, int status, const char *type,
                          struct evbuffer *body)
{
    if (wants_body(request))
        evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request), body);
    send_reply(request, status, type);
}
