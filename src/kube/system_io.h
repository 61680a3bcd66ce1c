/* The real `struct io`: libcurl and libevent on one thread. Requests go over HTTP/1.1, each on a
 * connection of its own that is kept alive for the next. */
#pragma once

struct error;
struct event_base;
struct io;

/* Returns an io with its own event loop, or NULL. It makes the process ignore SIGPIPE. */
struct io *system_io_create(struct error *err);

/* Ends every task without a callback, and frees the loop, from which others must have removed
 * their events. Accepts NULL. */
void system_io_destroy(struct io *io);

/* Returns the loop, to dispatch it and to put servers and signals on it. */
struct event_base *system_io_base(struct io *io);
