/* The lists and watches of the server in memory. */
#pragma once

#include "support/sim/server.h"

/* Answers with one page. */
void server_list(struct server *server, struct collection *collection, struct exchange *exchange);

/* Sends what has happened since the request's resourceVersion, and keeps the watch open. */
void server_watch(struct server *server, struct collection *collection, struct exchange *exchange);

/* Tells the open watches of a change. */
void server_announce(struct collection *collection, const struct change *change);
