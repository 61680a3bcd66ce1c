#include "live/probe_server.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "live/live.h"
#include "live/plain_server.h"
#include "live/webhook/webhook.h"

enum {
    PORT_MAX = 65535,
};

struct probe_server {
    struct plain_server *plain;
    struct live *live;
    const struct webhook *webhook; /* May be NULL. */
};

static bool is_port(const char *text)
{
    char *end = NULL;
    long port = strtol(text, &end, 10);

    return text[0] >= '0' && text[0] <= '9' && !*end && port >= 1 && port <= PORT_MAX;
}

int listen_address_parse(const char *text, struct listen_address *address, struct error *err)
{
    const char *colon = strrchr(text, ':');

    if (!colon || !is_port(colon + 1))
        return error_set(err, "\"%s\" is not ADDR:PORT, such as 127.0.0.1:8080", text);

    size_t length = (size_t)(colon - text);
    size_t bracket = length >= 2 && text[0] == '[' && colon[-1] == ']';
    char *host = must_have(strndup(text + bracket, length - 2 * bracket));
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int code = getaddrinfo(host[0] ? host : NULL, colon + 1, &hints, &found);

    free(host);
    if (code != 0)
        return error_set(err, "\"%s\": %s", text, gai_strerror(code));
    *address = (struct listen_address){.text = text, .length = (int)found->ai_addrlen};
    memcpy(&address->socket, found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return 0;
}

static bool is_ready(const struct probe_server *server, struct buffer *why)
{
    live_is_ready(server->live, why);
    if (server->webhook)
        webhook_write_problems(server->webhook, why);
    return why->length == 0;
}

static void on_request(void *context, struct evhttp_request *request, const char *path)
{
    struct probe_server *server = context;
    const char *type = "text/plain; charset=utf-8";
    struct buffer text = {0};
    int status = HTTP_OK;

    if (strcmp(path, "/metrics") == 0) {
        type = "text/plain; version=0.0.4; charset=utf-8";
        live_write_metrics(server->live, &text);
    } else if (strcmp(path, "/readyz") == 0 && !is_ready(server, &text)) {
        status = HTTP_SERVUNAVAIL;
    } else if (strcmp(path, "/readyz") == 0 || strcmp(path, "/healthz") == 0) {
        buffer_add(&text, "ok\n");
    } else {
        status = HTTP_NOTFOUND;
        buffer_add(&text, "Muster serves /healthz, /readyz and /metrics.\n");
    }
    plain_respond(request, status, type, buffer_text(&text));
    buffer_free(&text);
}

struct evhttp *listen_address_serve(struct event_base *base, const struct listen_address *address,
                                    struct error *err)
{
    unsigned flags = LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_CLOSE_ON_FREE;
    struct evconnlistener *listener =
        evconnlistener_new_bind(base, NULL, NULL, flags, SOMAXCONN,
                                (const struct sockaddr *)&address->socket, address->length);

    if (!listener) {
        error_set(err, "cannot listen on %s: %s", address->text, strerror(errno));
        return NULL;
    }

    struct evhttp *http = must_have(evhttp_new(base));

    /* Connections inherit it. Without it, each answer waits 40 ms for an acknowledgement. */
    (void)setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &(int){1},
                     sizeof(int));
    must_have(evhttp_bind_listener(http, listener));
    return http;
}

struct probe_server *probe_server_create(struct event_base *base,
                                         const struct listen_address *address, struct live *live,
                                         const struct webhook *webhook, struct error *err)
{
    struct probe_server *server = xcalloc(1, sizeof(*server));

    *server = (struct probe_server){.live = live, .webhook = webhook};
    server->plain = plain_server_create(base, address, on_request, server, err);
    if (server->plain)
        return server;
    free(server);
    return NULL;
}

void probe_server_destroy(struct probe_server *server)
{
    if (!server)
        return;
    plain_server_destroy(server->plain);
    free(server);
}
