/* A cluster as a one-shot command sees it: each request blocks until it is answered. */
#pragma once

#include "cli/command.h"
#include "kube/client.h"

struct arena;
struct error;
struct json;
struct kind;
struct kubeconfig;
struct remote;

/* --kubeconfig, --context and --muster-namespace, which remote_open() reads. */
extern const struct flag_set remote_flags;

/* Finds the cluster and the login as kubectl does, and sends nothing. NULL is bad input. */
struct remote *remote_open(const struct arguments *arguments, struct error *err);

/* Accepts NULL. */
void remote_close(struct remote *remote);

/* Returns its clocks and random numbers. */
struct io *remote_io(const struct remote *remote);

/* Returns the namespace of the context, or "default". */
const char *remote_namespace(const struct remote *remote);

/* Returns the namespace in which Muster keeps its config and records. */
const char *remote_home(const struct remote *remote);

/* Returns a request for one object, or with a NULL `name` for the collection. `namespace` may be
 * NULL, for all. The caller may add a body, a query or a subresource. */
struct request remote_request(const struct kind *kind, enum request_verb verb,
                              const char *namespace, const char *name);

/* Sends a request, and returns the answer, parsed into `arena`; or NULL. It asks again, a few
 * times, only of a server that says it is too busy. */
const struct json *remote_call(struct remote *remote, struct arena *arena,
                               const struct request *request, struct error *err);

/* As remote_call(), for an answer that is not JSON. It lasts until the next request. */
const struct buffer *remote_fetch(struct remote *remote, const struct request *request,
                                  struct error *err);

/* Is given an object, which lasts until it returns and may lack `kind` and `apiVersion`. */
typedef void remote_take(void *context, const struct json *object);

/* Lists a collection page by page, and passes on each object. The request's verb is not read. A
 * resource that the server does not have fails with STATUS_NOT_FOUND. */
int remote_list(struct remote *remote, const struct request *request, remote_take *take,
                void *context, struct error *err);

/* Returns the HTTP status of the latest answer, or 0 if there was none. */
int remote_status(const struct remote *remote);
