#include "live/webhook/tls_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/list.h"
#include "live/probe_server.h"
#include "live/webhook/certificate.h"

enum {
    HEADERS_MAX = 16 * 1024,
    IDLE_SECONDS = 120,    /* Longer than Go's 90, so that it is the API server that hangs up. */
    CONNECTIONS_MAX = 512, /* Half of the usual limit on open files. */
    UNFINISHED_MAX = 32 << 20, /* The bytes of all requests that are not complete yet. */
};

struct tls_server {
    struct evhttp *http;
    SSL_CTX *tls;
    int slot; /* Where an SSL keeps its connection. */
    tls_handler *handler;
    void *context;
    struct list connections; /* The one that was answered longest ago is first. */
    size_t unfinished;
};

/* evhttp has no deadline for a whole request, and does not say when a connection ends. So this is
 * tied to the connection's SSL, and goes with it. */
struct connection {
    struct tls_server *server;
    struct bufferevent *stream;
    SSL *ssl;
    struct event *deadline;
    size_t received; /* Of the request under way. */
};

static void end_request(struct connection *connection)
{
    connection->server->unfinished -= connection->received;
    connection->received = 0;
    evtimer_del(connection->deadline);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context);

static void release(struct connection *connection)
{
    end_request(connection);
    list_remove(&connection->server->connections, connection);
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    event_free(connection->deadline);
    free(connection);
}

static void on_ssl_freed(void *ssl, void *connection, CRYPTO_EX_DATA *all, int slot, long number,
                         void *pointer)
{
    (void)ssl;
    (void)all;
    (void)slot;
    (void)number;
    (void)pointer;
    if (connection)
        release(connection);
}

/* evhttp then reads the end of the stream, and frees the rest. */
static void cut_off(struct connection *connection)
{
    (void)shutdown(SSL_get_fd(connection->ssl), SHUT_RDWR);
    SSL_set_ex_data(connection->ssl, connection->server->slot, NULL);
    release(connection);
}

static void on_deadline(evutil_socket_t none, short what, void *connection)
{
    (void)none;
    (void)what;
    cut_off(connection);
}

static void start_clock(struct connection *connection)
{
    if (!evtimer_pending(connection->deadline, NULL))
        evtimer_add(connection->deadline, &(struct timeval){.tv_sec = TLS_REQUEST_SECONDS});
}

static struct connection *largest_request(const struct tls_server *server)
{
    struct connection *largest = server->connections.items[0];

    for (size_t i = 1; i < server->connections.count; i++) {
        struct connection *connection = server->connections.items[i];

        if (connection->received > largest->received)
            largest = connection;
    }
    return largest;
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct connection *connection = context;
    struct tls_server *server = connection->server;

    (void)input;
    if (change->n_added == 0)
        return;
    connection->received += change->n_added;
    server->unfinished += change->n_added;
    start_clock(connection);
    if (server->unfinished > UNFINISHED_MAX)
        cut_off(largest_request(server));
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
    struct tls_server *server = context;
    struct connection *connection = xcalloc(1, sizeof(*connection));

    if (server->connections.count == CONNECTIONS_MAX)
        cut_off(server->connections.items[0]);
    connection->server = server;
    connection->ssl = must_have(SSL_new(server->tls));
    connection->stream = must_have(bufferevent_openssl_socket_new(
        base, -1, connection->ssl, BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE));
    connection->deadline = must_have(evtimer_new(base, on_deadline, connection));
    SSL_set_ex_data(connection->ssl, server->slot, connection);
    must_have(evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection));
    list_add(&server->connections, connection);
    start_clock(connection);
    return connection->stream;
}

static void note_complete(struct tls_server *server, struct evhttp_request *request)
{
    struct bufferevent *stream =
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    struct connection *connection =
        SSL_get_ex_data(bufferevent_openssl_get_ssl(stream), server->slot);

    if (!connection)
        return;
    end_request(connection);
    list_remove(&server->connections, connection);
    list_add(&server->connections, connection);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct tls_server *server = context;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const char *body = (const char *)evbuffer_pullup(input, -1);
    struct buffer out = {0};
    int status = server->handler(server->context, path ? path : "", body ? body : "",
                                 evbuffer_get_length(input), &out);

    note_complete(server, request);
    evhttp_add_header(headers, "Content-Type",
                      status == HTTP_OK ? "application/json" : "text/plain; charset=utf-8");
    evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    evbuffer_add(evhttp_request_get_output_buffer(request), buffer_text(&out), out.length);
    evhttp_send_reply(request, status, NULL, NULL);
    buffer_free(&out);
}

static SSL_CTX *make_tls(void)
{
    SSL_CTX *tls = must_have(SSL_CTX_new(TLS_server_method()));

    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION);
    return tls;
}

struct tls_server *tls_server_create(struct event_base *base, const struct listen_address *address,
                                     tls_handler *handler, void *context, struct error *err)
{
    struct evhttp *http = listen_address_serve(base, address, err);

    if (!http)
        return NULL;

    struct tls_server *server = xcalloc(1, sizeof(*server));

    *server = (struct tls_server){
        .http = http,
        .tls = make_tls(),
        .slot = SSL_get_ex_new_index(0, NULL, NULL, NULL, on_ssl_freed),
        .handler = handler,
        .context = context,
    };
    evhttp_set_allowed_methods(http, EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http, HEADERS_MAX);
    evhttp_set_max_body_size(http, TLS_BODY_MAX);
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_bevcb(http, on_connection, server);
    evhttp_set_gencb(http, on_request, server);
    return server;
}

void tls_server_destroy(struct tls_server *server)
{
    if (!server)
        return;
    while (server->connections.count)
        cut_off(list_pop(&server->connections));
    evhttp_free(server->http);
    SSL_CTX_free(server->tls);
    list_free(&server->connections);
    free(server);
}

int tls_server_present(struct tls_server *server, const struct credential *credential,
                       struct error *err)
{
    BIO *certificate_text = must_have(BIO_new_mem_buf(credential->certificate, -1));
    BIO *key_text = must_have(BIO_new_mem_buf(credential->key, -1));
    X509 *certificate = PEM_read_bio_X509(certificate_text, NULL, NULL, (void *)"");
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_text, NULL, NULL, (void *)"");
    SSL_CTX *tls = make_tls();
    bool usable =
        certificate && key && SSL_CTX_use_cert_and_key(tls, certificate, key, NULL, 1) == 1;

    SSL_CTX_free(usable ? server->tls : tls);
    if (usable)
        server->tls = tls;
    EVP_PKEY_free(key);
    X509_free(certificate);
    BIO_free(key_text);
    BIO_free(certificate_text);
    ERR_clear_error();
    return usable ? 0 : error_set(err, "OpenSSL will not serve its certificate");
}
