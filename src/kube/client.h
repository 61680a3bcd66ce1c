/* Requests to the API server, logged in. The client sends each request once and at once: callers
 * decide what to retry, and how many to have in flight (CLIENT_WRITES_IN_FLIGHT is a good number).
 * Only a 401 is retried here, once, with fresh credentials. Callbacks run as in kube/io.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kube/io.h"

struct call;
struct client;
struct kubeconfig;
struct log;

#define CLIENT_WRITES_IN_FLIGHT 32

enum http_status {
    STATUS_OK = 200,
    STATUS_BAD_REQUEST = 400,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_TIMEOUT = 408,
    STATUS_CONFLICT = 409,
    STATUS_GONE = 410,
    STATUS_INVALID = 422,
    STATUS_TOO_MANY_REQUESTS = 429,
    STATUS_SERVER_ERROR = 500,
};

enum request_verb {
    REQUEST_GET,
    REQUEST_LIST,
    REQUEST_WATCH,
    REQUEST_CREATE,
    REQUEST_UPDATE,
    REQUEST_MERGE_PATCH,
    REQUEST_JSON_PATCH,
    REQUEST_STRATEGIC_PATCH, /* Built-in kinds only. It merges conditions by their type. */
    REQUEST_DELETE,          /* The body, if any, is DeleteOptions. */
};

/* It is copied: nothing in it need outlast the call. What does not apply is NULL or 0. */
struct request {
    enum request_verb verb;
    const char *group; /* NULL or "" for the core group. */
    const char *version;
    const char *resource; /* "pods" */
    const char *namespace;
    const char *name;
    const char *subresource; /* "binding", "status" */
    const char *query;       /* Escaped already, without the "?". */
    const char *body;        /* JSON. */
    bool dry_run;
    int64_t timeout; /* 0 is 30 seconds. The server is told too, and gives up no later. */
    int64_t send_by; /* As in `struct io_request`. A leader's write gives lease_deadline(). */
};

enum reply_outcome {
    REPLY_DONE,
    REPLY_REFUSED, /* It certainly had no effect: a 4xx, or it was never sent. */
    REPLY_UNKNOWN, /* A 5xx, or no answer. It may take effect until its timeout: read it back. */
};

/* It lasts until the callback returns. */
struct reply {
    enum reply_outcome outcome;
    int status;          /* 0 if the server did not answer. */
    bool transient;      /* The same request may well work later: no answer, 401, 408, 429, 5xx. */
    int64_t retry_after; /* How long the server asked to be left alone, or 0. */
    const char *reason;  /* The Status's: "AlreadyExists". Never NULL. */
    const char *message; /* Unless done: the verb, the resource, and what went wrong. Never NULL. */
    const char *body;    /* Terminated, and never NULL. */
    size_t length;
};

typedef void reply_handler(void *context, const struct reply *reply);

/* Returns a client. It borrows all three; `log` may be NULL. */
struct client *client_create(struct io *io, const struct kubeconfig *config, const struct log *log);

/* Cancels every call and frees the client; not from inside a callback. Accepts NULL. */
void client_destroy(struct client *client);

/* Sends a request, and calls `done` once unless that is NULL. The handle lasts until then. */
struct call *client_send(struct client *client, const struct request *request, reply_handler *done,
                         void *context);

/* As client_send(), but the body of a 200 goes to `data` as it arrives. */
struct call *client_stream(struct client *client, const struct request *request, io_data *data,
                           reply_handler *done, void *context);

/* Ends a call with no further callback. It may still take effect. Accepts NULL. */
void client_cancel(struct call *call);

/* Returns the io that it was made with. */
struct io *client_io(const struct client *client);

/* Returns the log that it was made with. */
const struct log *client_log(const struct client *client);

/* Counts for metrics. Dry runs count too, and a watch counts when it ends. */
struct client_counts {
    uint64_t done;
    uint64_t refused;    /* 4xx but 429. */
    uint64_t throttled;  /* 429. */
    uint64_t failed;     /* 5xx. */
    uint64_t unanswered; /* Not sent, or lost. */
};

/* Returns how the calls so far have ended. */
struct client_counts client_count(const struct client *client);
