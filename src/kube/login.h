/* Keeps the client's credentials fresh. Files are read again every minute, and a plugin is run
 * again shortly before what it gave expires; either happens at once when the server says 401. */
#pragma once

#include <stdbool.h>

#include "kube/io.h"

struct kubeconfig;
struct log;
struct login;

struct credentials {
    struct io_peer peer;
    const char *token;
    unsigned generation; /* Goes up whenever they are replaced. */
};

/* Returns a login, which calls `settled` whenever a run of the plugin has ended. */
struct login *login_create(struct io *io, const struct kubeconfig *config, const struct log *log,
                           io_tick *settled, void *context);

/* Stops the plugin, and frees the login. Accepts NULL. */
void login_destroy(struct login *login);

/* Returns what to send now, which lasts until the next call here; or NULL if there is nothing. Then
 * `problem` says why, or is NULL if the plugin is running and `settled` will be called. */
const struct credentials *login_get(struct login *login, const char **problem);

/* Takes note of a 401, and returns whether other credentials are there or on their way. */
bool login_refused(struct login *login, unsigned generation);
