/* A machine in the simulated world: the `struct io` of one process, with its own clocks and files,
 * and a network to the server on which things can go wrong. Using a task's handle after its end
 * aborts the test. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "base/map.h"
#include "kube/io.h"
#include "support/sim/server.h"

enum mishap_kind {
    MISHAP_NONE,
    MISHAP_UNREACHABLE,  /* The connection is refused. */
    MISHAP_REFUSED,      /* The server answers `status`, and does nothing. */
    MISHAP_FAILED_AFTER, /* It does what was asked, and still answers `status`. */
    MISHAP_REQUEST_LOST, /* Silence, until the timeout. */
    MISHAP_REPLY_LOST,   /* The same, but the server has acted. */
    MISHAP_RESET,        /* The connection breaks at once, and the server still acts. */
    MISHAP_REPEATED,     /* It breaks after the server has acted, and the request is sent again. */
};

/* What befalls one request. Zeroed, nothing does. */
struct mishap {
    enum mishap_kind kind;
    int status;
    int64_t retry_after;
    int64_t request_delay; /* A request that would arrive after its timeout never does... */
    bool straggles;        /* ...unless this is set. */
    int64_t reply_delay;
};

/* Returns any mishap but a straggling request. */
struct mishap mishap_draw(struct world *world);

struct host {
    struct io io; /* First, so that one converts to the other. */
    struct world *world;
    struct server *server;
    const char *name;
    struct list streams;
    struct list held; /* Tasks with something to deliver when the freeze ends. */
    struct map files;
    bool frozen;
    int open_tasks;

    /* For tests to set. */
    int64_t wall_skew;
    int64_t latency;          /* The most that a message takes, mishaps aside. */
    struct io_result program; /* What spawn() gives, after `program_time`. */
    int64_t program_time;
    int programs_run;
    /* Is asked as a request leaves the machine, and told of what comes back. Each may be NULL. */
    struct mishap (*sending)(void *context, struct exchange *exchange);
    void (*received)(void *context, const struct exchange *exchange, int status, const char *text);
    void *context;
};

/* Returns a machine, which lasts as long as the world. */
struct host *host_create(struct server *server, const char *name);

/* Creates or replaces a file. Both texts are borrowed. */
void host_write_file(struct host *host, const char *path, const char *text);

/* Stops the process, as SIGSTOP does: nothing leaves it or is delivered to it. */
void host_freeze(struct host *host);

/* Lets it go on. What came meanwhile is delivered in any order between tasks. */
void host_thaw(struct host *host);

/* Holds back what the open watches of a resource, or with NULL of all, are sent from now on. */
void host_stall_watches(struct host *host, const char *resource, int64_t duration);

/* Breaks every open watch, as a server that is killed does. */
void host_break_watches(struct host *host);
