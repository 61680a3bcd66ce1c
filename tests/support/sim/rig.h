/* What a test of the client needs: a world, a server, and one process with a client and a log. */
#pragma once

#include "base/buffer.h"
#include "base/log.h"
#include "kube/client.h"
#include "kube/kubeconfig.h"
#include "support/sim/host.h"
#include "support/sim/tree.h"
#include "support/sim/world.h"

struct rig {
    struct world *world;
    struct server *server;
    struct host *host;
    struct kubeconfig config; /* It may be changed until rig_connect(). */
    struct client *client;
    struct log log;
    struct buffer logged;
    struct buffer sent; /* "METHOD URL TOKEN\n" for each request that left. */
    int requests;
    struct mishap mishap; /* It befalls the next `mishaps` requests. */
    int mishaps;
};

/* Returns a process that is not connected yet, beside `neighbour` or, with NULL, in a new world. */
struct rig *rig_create(const struct rig *neighbour);

/* Makes the client, and returns `rig`. */
struct rig *rig_connect(struct rig *rig);

/* Makes the next `count` requests go wrong. */
void rig_spoil(struct rig *rig, int count, struct mishap mishap);

/* Frees the client, checks that it left no task behind, and frees the rig but not its world. */
void rig_leave(struct rig *rig);

/* As rig_leave(), and frees the world. */
void rig_destroy(struct rig *rig);

/* Returns how often `part` occurs in a buffer. */
int count_occurrences(const struct buffer *buffer, const char *part);
