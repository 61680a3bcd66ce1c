/* The HTTP server for /healthz, /readyz and /metrics. It runs on the scheduler's own thread, so an
 * answer from /healthz shows that the loop turns. */
#pragma once

#include <sys/socket.h>

struct error;
struct event_base;
struct evhttp;
struct live;
struct probe_server;
struct webhook;

struct listen_address {
    const char *text;
    struct sockaddr_storage socket;
    int length;
};

/* Reads "127.0.0.1:8080", "[::1]:8080", "localhost:8080", or ":8080" for every IPv4 address. It
 * borrows `text`. */
int listen_address_parse(const char *text, struct listen_address *address, struct error *err);

/* Returns an HTTP server that listens at `address`, or NULL. */
struct evhttp *listen_address_serve(struct event_base *base, const struct listen_address *address,
                                    struct error *err);

/* Starts serving what `live` and `webhook`, which may be NULL, have to say; or returns NULL. */
struct probe_server *probe_server_create(struct event_base *base,
                                         const struct listen_address *address, struct live *live,
                                         const struct webhook *webhook, struct error *err);

/* Closes every connection. Accepts NULL. */
void probe_server_destroy(struct probe_server *server);
