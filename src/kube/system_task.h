/* What the parts of the real io share. Nothing outside kube/system_*.c includes this. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/list.h"
#include "kube/io.h"

struct event;
struct event_base;
struct http;

struct system_io {
    struct io io; /* First, so that one converts to the other. */
    struct event_base *base;
    struct http *http;
    struct list tasks;
};

/* The first member of each kind of task. */
struct io_task {
    struct system_io *system;
    size_t index;                          /* In `system->tasks`. */
    void (*destroy)(struct io_task *task); /* Stops it, and frees it. */
};

/* Registers a task, so that system_io_destroy() can end it. */
void task_enter(struct io_task *task, struct io *io, void (*destroy)(struct io_task *task));

/* Takes a task off the register. */
void task_leave(struct io_task *task);

/* Makes `event` time out after `delay`. */
void event_add_after(struct event *event, int64_t delay);

/* Returns the state that all requests share, or NULL. */
struct http *http_create(struct system_io *system, struct error *err);

/* Closes the connections; every request must have ended. Accepts NULL. */
void http_destroy(struct http *http);

/* Implements io.stream, and with no `data`, io.send. */
struct io_task *http_start(struct io *io, const struct io_request *request, io_data *data,
                           io_done *done, void *context);

/* Implements io.spawn. */
struct io_task *child_start(struct io *io, const struct io_command *command, io_done *done,
                            void *context);
