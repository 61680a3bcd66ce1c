/* An HTTPS server for POSTs. It shares the scheduler's thread and never waits for a client: what is
 * too large, too slow or one too many is cut off before it is parsed. */
#pragma once

#include <stddef.h>

struct buffer;
struct credential;
struct error;
struct event_base;
struct listen_address;
struct tls_server;

/* Room for an object and its old version, each as large as etcd takes. */
#define TLS_BODY_MAX ((size_t)4 << 20)

/* For a handshake with its first request, and for each later request from its first byte. */
#define TLS_REQUEST_SECONDS 5

/* Writes the answer to `out`, and returns its status: JSON with 200, and else plain text. */
typedef int tls_handler(void *context, const char *path, const char *body, size_t length,
                        struct buffer *out);

/* Starts listening, or returns NULL. Handshakes fail until it has a credential. */
struct tls_server *tls_server_create(struct event_base *base, const struct listen_address *address,
                                     tls_handler *handler, void *context, struct error *err);

/* Closes every connection. Accepts NULL. */
void tls_server_destroy(struct tls_server *server);

/* Shows `credential`, which it copies, to new connections. On failure it keeps the one it has. */
int tls_server_present(struct tls_server *server, const struct credential *credential,
                       struct error *err);
