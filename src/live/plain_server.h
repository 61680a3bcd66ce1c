/* A server of plain HTTP for GET and HEAD, which a client cannot tie up. A request must be whole
 * within seconds and has no body, each connection gets one answer, and only so many are open: a
 * newcomer takes the place of the one that has dawdled longest. */
#pragma once

struct error;
struct evbuffer;
struct event_base;
struct evhttp_request;
struct listen_address;
struct plain_server;

enum {
    PLAIN_REQUEST_SECONDS = 5,
    PLAIN_ANSWER_SECONDS = 90, /* To make the answer, and for the client to take it. */
    PLAIN_CONNECTIONS_MAX = 64,
};

/* Must lead to one plain_respond(), at once or later, but before the server is destroyed. */
typedef void plain_handler(void *context, struct evhttp_request *request, const char *path);

/* Starts serving, or returns NULL. */
struct plain_server *plain_server_create(struct event_base *base,
                                         const struct listen_address *address,
                                         plain_handler *handler, void *context, struct error *err);

/* Closes every connection. Accepts NULL. */
void plain_server_destroy(struct plain_server *server);

/* Answers a request, even one whose client has gone, with a copy of `text`. */
void plain_respond(struct evhttp_request *request, int status, const char *type, const char *text);

/* Likewise with `body`, whose bytes are shared and not copied. */
void plain_respond_shared(struct evhttp_request *request, int status, const char *type,
                          struct evbuffer *body);
