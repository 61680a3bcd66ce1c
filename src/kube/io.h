/* The one seam to the world. Everything above it (lists, watches, retries, the Lease, the live
 * loop) is the same code against a real cluster (kube/system_io.h) and on the tests' virtual clock.
 *
 * There is one thread. A callback never runs inside the call that asked for it, and may start or
 * cancel any task. A task's handle lasts until it is cancelled or its last callback begins. Times
 * and durations are milliseconds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer;
struct error;
struct io_task;

/* The most that read_file() reads, and that spawn() takes from a program. */
#define IO_FILE_MAX ((size_t)4 << 20)

/* The most of one answer that is gathered in memory. */
#define IO_BODY_MAX ((size_t)256 << 20)

/* How to reach a server and whom to trust. Each text may be NULL; certificates and keys are PEM. */
struct io_peer {
    const char *authority; /* NULL trusts the system's. */
    const char *certificate;
    const char *key;
    const char *server_name; /* Expected in the server's certificate, in place of the URL's host. */
    const char *proxy_url;   /* NULL obeys $HTTPS_PROXY and $NO_PROXY. */
    bool insecure;
};

/* It is copied: nothing in it need outlast the call. */
struct io_request {
    const struct io_peer *peer;
    const char *method;
    const char *url;
    const char *token;        /* A bearer token, or NULL. */
    const char *content_type; /* Of `body`, which may be NULL. */
    const char *body;
    int64_t timeout; /* For the whole exchange. */
    int64_t send_by; /* If not 0, it is not sent once the monotonic clock has reached this. */
};

enum io_outcome {
    IO_ANSWERED,
    IO_NOT_SENT, /* The server never saw it. */
    IO_LOST,     /* The server may have seen it, and may yet act on it. */
};

/* It lasts until the callback returns. */
struct io_result {
    enum io_outcome outcome;
    int status;    /* The HTTP status, or a program's exit status. */
    bool repeated; /* A connection broke and it was sent again: the server may have seen both. */
    int64_t retry_after; /* From the Retry-After header, or 0. */
    const char *body;    /* Terminated, and never NULL. */
    size_t length;
    const char *problem; /* Why there is no answer. It holds no credential. */
};

typedef void io_done(void *context, const struct io_result *result);
typedef void io_data(void *context, const char *bytes, size_t length);
typedef void io_tick(void *context);

/* A program to run. It is copied. */
struct io_command {
    const char *const *arguments;   /* The program first, NULL last. $PATH is searched. */
    const char *const *environment; /* "NAME=value" to add to the process's own, NULL last. */
    int64_t timeout;
};

struct io {
    /* Sends one HTTP request, and gathers the answer. */
    struct io_task *(*send)(struct io *io, const struct io_request *request, io_done *done,
                            void *context);

    /* As send(), but the body of a 200 goes to `data` as it arrives, in pieces of any size.
     * The first comes with the headers, and may be empty. */
    struct io_task *(*stream)(struct io *io, const struct io_request *request, io_data *data,
                              io_done *done, void *context);

    /* Runs a program with no input, and gathers its standard output. */
    struct io_task *(*spawn)(struct io *io, const struct io_command *command, io_done *done,
                             void *context);

    /* Calls `tick` once, after `delay`. Even with no delay, waiting I/O is served first. */
    struct io_task *(*timer)(struct io *io, int64_t delay, io_tick *tick, void *context);

    /* Ends a task, with no further callback. A request may still take effect. Accepts NULL. */
    void (*cancel)(struct io *io, struct io_task *task);

    /* Returns the time since the Unix epoch. It may jump, and differs between machines. */
    int64_t (*wall)(struct io *io);

    /* Returns a positive time that never goes back, and runs on while the process is stopped. */
    int64_t (*monotonic)(struct io *io);

    /* Returns random bits, for jitter and names. */
    uint64_t (*random)(struct io *io);

    /* Appends a small file to `out`. On failure the error names the file, and errno is set. */
    int (*read_file)(struct io *io, const char *path, struct buffer *out, struct error *err);
};
