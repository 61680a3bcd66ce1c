/* One replica, with its real client, store, engine and loop, against the API server in memory. */
#pragma once

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/config.h"
#include "base/apart.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "kube/kubeconfig.h"
#include "live/live.h"
#include "report/metrics.h"
#include "support/sim/host.h"
#include "support/sim/tree.h"
#include "support/sim/world.h"
#include "timing.h"

#define MIB (1024.0 * 1024.0)

struct solo {
    struct world *world;
    struct arena *arena; /* The world's. */
    struct server *server;
    struct host *host;
    struct kubeconfig kubeconfig;
    struct config config;
    struct live *live;
    int writes; /* Those of the Lease aside. */
};

static inline struct mishap solo_on_sending(void *context, struct exchange *exchange)
{
    struct solo *solo = context;

    solo->writes += strcmp(exchange->method, "GET") != 0 && !strstr(exchange->resource, "leases");
    return (struct mishap){0};
}

/* Returns an empty cluster, with no replica yet. */
static inline struct solo *solo_create(void)
{
    struct world *world = world_create(1);
    struct solo *solo = arena_alloc(world->arena, 1, sizeof(*solo));

    solo->world = world;
    solo->arena = world->arena;
    solo->server = server_create(world);
    solo->host = host_create(solo->server, "solo");
    solo->host->sending = solo_on_sending;
    solo->host->context = solo;
    solo->kubeconfig.server = "https://cluster";
    solo->config = config_default();
    return solo;
}

/* Starts the replica, and lets a minute pass. */
static inline void solo_start(struct solo *solo)
{
    struct live_options options = {
        .kubeconfig = &solo->kubeconfig,
        .config = &solo->config,
        .namespace = "muster-system",
        .identity = "solo",
    };

    solo->live = live_create(&solo->host->io, &options);
    world_run(solo->world, MINUTE);
    if (!live_is_leading(solo->live)) {
        (void)fputs("the replica did not become the leader\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static inline void solo_destroy(struct solo *solo)
{
    live_destroy(solo->live);
    world_destroy(solo->world);
}

/* Lets `duration` pass, and returns the CPU time that this took. */
static inline double solo_run(struct solo *solo, int64_t duration)
{
    double began = cpu_seconds();

    world_run(solo->world, duration);
    return cpu_seconds() - began;
}

static inline double heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return (double)(heap.uordblks + heap.hblkhd);
}

static inline void solo_weigh(void *live, struct buffer *out)
{
    double before = heap_bytes();

    live_destroy(live);
    buffer_printf(out, "%.0f", before - heap_bytes());
}

/* Returns the bytes of heap that are the replica's and not the server's: what destroying it frees
 * in a copy of the process. What nothing frees is for the sanitizers of `make test` to find. */
static inline double solo_bytes(const struct solo *solo)
{
    struct buffer text = {0};
    struct error err;

    if (apart_run(solo_weigh, solo->live, &text, &err) < 0) {
        (void)fprintf(stderr, "%s\n", err.message);
        exit(EXIT_FAILURE);
    }

    double bytes = strtod(buffer_text(&text), NULL);

    buffer_free(&text);
    return bytes;
}

/* Creates the node nINDEX, of 8 GPUs, on top of `base`, which may be NULL. */
static inline const struct json *solo_add_node(struct solo *solo, int index,
                                               const struct json *base)
{
    const struct json *node = tree_of(
        solo->arena,
        "{'metadata':{'name':'n%d','labels':{'kubernetes.io/hostname':'n%d','muster.dev/rack':"
        "'r%d','muster.dev/spine':'s%d'}},'status':{'allocatable':{'cpu':'96','memory':'1Ti',"
        "'pods':'110','nvidia.com/gpu':'8'},'conditions':[{'type':'Ready','status':'True'}]}}",
        index, index, index / 16, index / 256);

    return server_put(solo->server, "nodes", tree_merge(solo->arena, base, node, true));
}

/* Has a kubelet post its status, with no change but the time. */
static inline void solo_beat(struct solo *solo, const struct json *node)
{
    server_patch(solo->server, "nodes", node,
                 tree_of(solo->arena,
                         "{'status':{'conditions':[{'type':'Ready','lastHeartbeatTime':'%s'}]}}",
                         world_timestamp(solo->world, 0)));
}
